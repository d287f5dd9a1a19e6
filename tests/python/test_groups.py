"""grouped, digitize, unique_inverse, SciPy's binned statistics, and variations of the weights."""

import math
from fractions import Fraction

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

stats = pytest.importorskip("scipy.stats")
STATISTICS = ["count", "sum", "mean", "std", "min", "max", "median"]


@pytest.mark.parametrize("ddof", [0, 1])
@pytest.mark.parametrize("scale", [1, 1e-310, 1e140])
def test_groups_are_as_whole_numbers_give_them(rng, library, scale, ddof):
    keys = rng.integers(0, 5, 200)
    values = (1e15 + rng.integers(0, 9, 200)) * scale
    names = ["count", "sum", "mean", "var"]
    found = bt.grouped(library.put(keys), library.put(values), names, ddof=ddof)
    for key, (count, total, mean, variance) in enumerate(
        zip(*map(library.get, found), strict=True)
    ):
        own = list(map(Fraction, values[keys == key]))
        exact = sum(own) / len(own)
        assert (count, total, mean) == (len(own), float(sum(own)), float(exact))
        assert variance == float(sum((each - exact) ** 2 for each in own) / (len(own) - ddof))


def test_a_deviation_is_right_where_its_square_is_no_double():
    assert bt.grouped([0, 0, 1, 1], [1e300, -1e300, 0, 2e-300], "std").tolist() == [1e300, 1e-300]


def test_missing_values_are_skipped_and_empty_groups_are_nan():
    pyarrow = pytest.importorskip("pyarrow")
    keys, wanted = [0, 0, 2, 3], [[1, 0, 0, 1], [4, 0, 0, 7], *[[4, np.nan, np.nan, 7]] * 3]
    for values in (
        [4, np.nan, np.nan, 7],
        np.ma.array([4.0, 1, 1, 7], mask=[0, 1, 1, 0]),
        pyarrow.array([4.0, None, None, 7]),
    ):
        assert_array_equal(
            bt.grouped(keys, values, ["count", "sum", "mean", "min", "median"]), wanted
        )
        assert_array_equal(bt.grouped(keys, values, "count"), wanted[0])
    assert bt.grouped([], [], "max").shape == (0,)
    assert_array_equal(bt.grouped([], [], "median", 2), [np.nan] * 2)


def test_a_label_image_with_channels(rng):
    labels, image = (
        rng.integers(0, 6, (30, 20), np.uint16),
        rng.integers(0, 256, (3, 30, 20), np.uint8),
    )
    sums, quantiles = bt.grouped(labels, image, ["sum", "quantile"], 4, q=[0.25, 0.5])
    assert (sums.dtype, quantiles.shape) == (np.uint64, (2, 3, 4))
    for label in range(4):
        assert_array_equal(sums[:, label], image[:, labels == label].sum(1))
        assert_array_equal(
            quantiles[..., label], np.quantile(image[:, labels == label], [0.25, 0.5], 1)
        )


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (([0.5], [1]), TypeError, "unique_inverse"),
        (([-1], [1]), ValueError, "keys holds -1"),
        (([2**40], [1]), ValueError, "2\\^30"),
        (([0, 1], [1, 2, 3]), ValueError, "values has the shape"),
        (([0], [1], "mode"), ValueError, "invalid statistic 'mode'"),
        (([0], [1], "quantile"), TypeError, "q goes with"),
        (([0], None, "sum"), TypeError, "needs no values"),
        (([0], [1], "var", None, None, -1), ValueError, "ddof"),
        (([0], [1], "sum", -1), ValueError, "length"),
        (([0, 0], [2**62] * 2, "sum"), OverflowError, "does not fit"),
    ],
)
def test_grouped_names_the_cause(arguments, error, words):
    with pytest.raises(error, match=words):
        bt.grouped(*arguments)


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
def test_binned_statistics_treat_nan_as_scipy_does(rng, library, statistic, dtype):
    points, values = (rng.normal(size=(300, 2)) * 9).astype(dtype), rng.normal(size=(2, 300))
    values[rng.random(values.shape) < 0.15] = np.nan
    values[0, :9] = np.inf
    for how in {"bins": 7}, {"bins": [[-9, 0, 2, 30], 3], "range": [(0, 1), (-5, 5)]}:
        with np.errstate(invalid="ignore"):
            wanted = stats.binned_statistic_dd(points, values, statistic, **how)
        got = bt.binned_statistic_dd(library.put(points), library.put(values), statistic, **how)
        assert_allclose(library.get(got.statistic), wanted.statistic, 1e-12, 1e-14)
        assert_array_equal(library.get(got.binnumber), wanted.binnumber)
        for edges, own in zip(got.bin_edges, wanted.bin_edges, strict=True):
            assert_array_equal(library.get(edges), own, strict=True)


def test_binned_statistics_beyond_scipy():
    x = np.ma.array([0, 1, 1, 99], mask=[0, 0, 0, 1])
    (counts, variances), edges, _ = bt.binned_statistic(x, [5, 1, 2, 9], ["count", "var"], 2)
    assert (counts.tolist(), variances.tolist(), edges.tolist()) == ([1, 2], [0, 0.25], [0, 0.5, 1])
    assert bt.binned_statistic(x, [5, 1, 2, 9], len, 2).statistic.tolist() == [1, 2]
    assert bt.binned_statistic([0, 2**63 - 2**10 + 1], None, "count", 2).statistic.tolist() == [
        1,
        1,
    ]
    assert bt.binned_statistic([1 + 2**-52], [1], "count", [0, 1]).binnumber == [2]


def test_digitize_is_exact_and_takes_dates():
    assert bt.digitize(2**53 + 1, [2.0**53], right=True) == 1
    assert bt.digitize([np.nan, -np.inf], [0, np.inf]).tolist() == [2, 0]
    days = np.array(["2026-03-11", "NaT", "2026-01-01"], "M8[D]")
    assert bt.digitize(days, ["2026-02-01", "2026-04-01"]).tolist() == [1, 2, 0]
    values, indices = bt.unique_inverse(days)
    assert_array_equal(values[indices], days)


def test_digitize_refuses_edges_out_of_order(library):
    x = library.put(np.arange(3.0))
    for edges in [0, 2, 1], library.put(np.array([0, 2, 1])):
        with pytest.raises(ValueError, match="monotonically"):
            bt.digitize(x, edges)


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "f8"])
def test_unique_inverse_is_numpys(rng, library, dtype):
    x = (rng.normal(size=(40, 50)) ** 2 * 9).astype(dtype)
    if dtype[0] == "f":
        x[0, :4] = np.nan, -0.0, 0.0, -np.nan
    values, indices = map(library.get, bt.unique_inverse(library.put(x)))
    assert_array_equal(values, np.unique(x), strict=True)
    assert_array_equal(values[indices], x)


@pytest.mark.parametrize("order", "CF")
def test_each_variation_is_as_if_alone(rng, library, order):
    x, weights = rng.normal(size=3000), np.asarray(rng.normal(size=(6, 3000)), order=order)
    weights[2, 77] = 1e-200
    sums, edges = bt.histogram(library.put(x), 9, weights=library.put(weights))
    assert_array_equal(library.get(sums), [bt.histogram(x, 9, weights=w)[0] for w in weights])
    assert_array_equal(library.get(edges), bt.histogram_bin_edges(x, 9))
    h = bt.Histogram(bt.Categories(range(6)), bt.Edges([0, np.inf]))
    h.fill(library.put(x), weights=library.put(weights))
    assert h.values()[:, 0].tolist() == [math.fsum(w[x >= 0]) for w in weights]
    with pytest.raises(ValueError, match="variations go along the first dimension"):
        bt.histogram(x, weights=weights.T)


def test_dask_is_lazy_and_exact(rng):
    da = pytest.importorskip("dask.array")
    x, y, values = rng.normal(size=(3, 1000))
    values[:3], keys = np.nan, rng.integers(-1, 7, 1000)
    lazy_x, lazy_y, lazy_values, lazy_keys = (da.from_array(a, 170) for a in (x, y, values, keys))
    names = STATISTICS[:-1]
    calls = [
        lambda x, y, v, k: bt.grouped(k, v, names, 6, ddof=1, where=x > -1),
        lambda x, y, v, k: [bt.grouped(k, k, "sum", 6), bt.digitize(x, [-1, 1])],
        lambda x, y, v, k: bt.binned_statistic(x, v, names, 5).statistic,
        lambda x, y, v, k: bt.binned_statistic_2d(x, y, v, "mean", [4, [0, 1, 2]], None, True),
        lambda x, y, v, k: bt.binned_statistic_dd([x[1:], y[1:]], v[1:], "sum", 3)[::2],
        lambda x, y, v, k: bt.binned_statistic_2d(x, y, y, "max", 3, [None, (0, 1)]),
        lambda x, y, v, k: bt.binned_statistic(x, np.stack([v, y]), names, 5).statistic,
        lambda x, y, v, k: bt.grouped(k, np.stack([v, y]), names, 6, where=x > -1),
        lambda x, y, v, k: bt.histogram(x, 4, weights=np.stack([x, y]), density=True),
        lambda x, y, v, k: [bt.bincount(k[None], np.stack([x, y])[:, None], length=6, axis=1)],
    ]
    for call in calls:
        pairs = zip(
            call(lazy_x, lazy_y, lazy_values, lazy_keys), call(x, y, values, keys), strict=True
        )
        for lazy, wanted in pairs:
            assert isinstance(lazy, da.Array)
            assert_array_equal(lazy.compute(), wanted, strict=True)
    with pytest.raises(TypeError, match="'median' needs the whole array"):
        bt.binned_statistic(lazy_x, lazy_values, "median")
    with pytest.raises(TypeError, match="needs a length"):
        bt.grouped(lazy_keys, lazy_values)


def test_dask_leaves_out_masked_samples_and_values(rng):
    da = pytest.importorskip("dask.array")
    x, values = (np.ma.masked_greater(each, 1) for each in rng.normal(size=(2, 100)))
    lazy = bt.binned_statistic(da.from_array(x, 7), da.from_array(values, 30), STATISTICS[:-1], 3)
    wanted = bt.binned_statistic(x, values, STATISTICS[:-1], 3)
    for found, own in zip(da.compute(*lazy), wanted, strict=True):
        assert_array_equal(found, own)


def test_a_key_whose_values_are_all_null_keeps_its_group():
    polars = pytest.importorskip("polars")
    for values in polars.Series([1.0, None]), np.ma.array([1.0, 2], mask=[0, 1]), [1.0, np.nan]:
        assert_array_equal(bt.grouped([0, 1], values), [1, np.nan])


def test_a_range_in_another_unit_is_refused():
    u = pytest.importorskip("astropy.units")
    with pytest.raises(ValueError, match="unit"):
        bt.binned_statistic([1, 2] * u.m, [1, 2], range=(0 * u.cm, 400 * u.cm))


def test_gradients(rng, device):
    torch = pytest.importorskip("torch")
    keys, x = (
        torch.tensor(each, device=device) for each in (np.arange(24) % 5 - 1, rng.random(24))
    )
    values = torch.tensor(rng.normal(size=(2, 24)), device=device, requires_grad=True)
    names = ["sum", "mean", "var", "std", "min", "max"]
    for call in (
        lambda v: tuple(bt.grouped(keys, v, names, 3, ddof=1)),
        lambda v: bt.binned_statistic_2d(x, keys, v, "mean", 2, expand_binnumbers=True)[0],
        lambda v: bt.binned_statistic(x, v[0], "max", [0.1, 0.5, 0.9])[0],
        lambda v: bt.histogram(x, 3, (0, 1), weights=v)[0],
    ):
        assert torch.autograd.gradcheck(call, values)
    with pytest.raises(NotImplementedError, match="no gradient"):
        bt.grouped(keys, values, "median", 3).sum().backward()
