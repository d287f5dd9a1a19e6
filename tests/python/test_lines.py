"""Along an axis and over ragged lines, against NumPy and exact arithmetic."""

import math
import tracemalloc
from fractions import Fraction
from itertools import pairwise

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

# Hyndman and Fan's alpha and beta.
CONTINUOUS = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (Fraction(1, 2),) * 2,
    "weibull": (0, 0),
    "linear": (1, 1),
    "median_unbiased": (Fraction(1, 3),) * 2,
    "normal_unbiased": (Fraction(3, 8),) * 2,
}
OTHERS = "lower higher nearest midpoint inverted_cdf averaged_inverted_cdf closest_observation"
AXES = [None, 0, 1, -1, (0, 2), (2, 1), ()]


def same(got, wanted):
    assert_array_equal(got, wanted, strict=True)


def exact_quantile(line, q, alpha, beta):
    values = sorted(map(Fraction, line.tolist()))
    position = min(max(q * (len(values) + 1 - alpha - beta) + alpha - 1, 0), len(values) - 1)
    low, high = values[math.floor(position)], values[math.ceil(position)]
    return low + (high - low) * (position % 1)


def is_nearest(found, exact):
    others = (np.nextafter(found, found.dtype.type(end)) for end in (-np.inf, np.inf))
    error = abs(Fraction(float(found)) - exact)
    return all(error <= abs(Fraction(float(other)) - exact) for other in others)


@pytest.mark.parametrize("method", CONTINUOUS)
@pytest.mark.parametrize("code", ["u1", "i4", "i8", "f4", "f8"])
def test_interpolation_is_exact_and_rounded_once(rng, method, code):
    if code[0] == "f":
        values = (rng.normal(size=(40, 7)) * 10.0 ** rng.integers(-1, 2, (40, 7)) ** 3).astype(code)
        values[:5] *= 10.0 ** rng.integers(-30, 30, (5, 7))
    else:
        values = rng.integers(np.iinfo(code).min, np.iinfo(code).max, (40, 7), code)
    shares = [*map(Fraction, ["0", "1", "1/2", "9/10", "1/3", "1e-30", "0.123456789012345678"])]
    shares.append(Fraction(2**62, 2**63 + 1))
    wide = bt.quantile(values, shares, 1, method=method)
    narrow = bt.quantile(values, shares, 1, method=method, dtype="f4")
    for index, line in np.ndindex(wide.shape):
        exact = exact_quantile(values[line], shares[index], *CONTINUOUS[method])
        assert wide[index, line] == float(exact)
        assert is_nearest(narrow[index, line], exact)


@pytest.mark.parametrize("method", [*CONTINUOUS, *OTHERS.split()])
@pytest.mark.parametrize("axis", AXES[:-1])
def test_shapes_and_methods_are_numpys(rng, method, axis):
    values = rng.normal(size=(8, 5, 9))
    values[rng.random(values.shape) < 0.02] = np.nan
    for name, q in ("quantile", [[0, 0.25], [0.5, 1]]), ("nanpercentile", 62.5):
        how = {"axis": axis, "method": method, "keepdims": name == "quantile"}
        got, wanted = (getattr(each, name)(values, q, **how) for each in (bt, np))
        assert_allclose(got, wanted, atol=1e-14, strict=True)


@pytest.mark.parametrize("axis", AXES)
def test_sums_means_and_extremes(rng, axis):
    values, shown = rng.integers(-99, 99, (6, 40, 3), "i2"), rng.random((40, 3)) < 2
    shown[1:-1, 1] &= (rng.random(38) < 0.5) | (axis in (0, ()))
    for name in "sum", "mean":
        how = {"axis": axis, "where": shown, "keepdims": axis == 1}
        same(getattr(bt, name)(values, **how), getattr(np, name)(values, **how))
    ends = (
        np.min(values, axis, initial=99, where=shown),
        np.max(values, axis, initial=-99, where=shown),
    )
    same(bt.minmax(values, axis, where=shown), ends)


@pytest.mark.parametrize("depth", [2, 3, 6, 16])
@pytest.mark.parametrize("scale", [-1060, -820, 0, 1018])
def test_means_of_columns_are_rounded_once(rng, depth, scale):
    """Many of these lie halfway between two doubles, or miss that by one tiny value."""
    values = np.ldexp(rng.uniform(-1, 2, (depth, 1200)), scale)
    values[0, ::3] *= 2.0 ** rng.integers(-200, -40, 400)
    values[0, ::12] = 0
    wanted = [float(sum(map(Fraction, column)) / depth) for column in values.T]
    same(bt.mean(values, axis=0), np.array(wanted))
    same(bt.mean(values.T.copy(), axis=1), np.array(wanted))


@pytest.mark.parametrize("binades", range(22, 32))
def test_float32_sums_whose_last_bit_a_double_would_lose(binades):
    """The great values cancel, but only after the small one has been added to many of them."""
    great = np.nextafter(np.float32(2), np.float32(0))
    small = great * np.float32(2.0**-binades)
    line = np.float32([*[great] * 15, small, *[-great] * 15, 0])
    same(bt.sum(np.tile(line, (40, 1)), 1), np.full(40, float(small)))


def test_sums_are_exact(rng):
    values = rng.normal(size=(50, 300)) * 2.0 ** rng.integers(-200, 200, (50, 300))
    values[:, 1::2] = -values[:, ::2] + 1
    same(bt.sum(values, 1), np.array([math.fsum(line) for line in values]))
    means = [float(sum(map(Fraction, line)) / 300) for line in values.tolist()]
    same(bt.mean(values.T.copy(), 0), np.array(means))
    assert np.isnan(bt.sum([1, np.nan]))
    assert bt.mean([1e308, 1e308]) == 1e308
    assert bt.sum(np.uint64([2**63, 2**63 - 1])) == 2**64 - 1
    same(bt.sum(np.float32([1, 2**-24, 2**-60]), dtype="f4"), np.float32(1 + 2**-23))


def test_ragged_lines_equal_the_lines_alone(library, rng):
    ends = np.cumsum([0, 0, 1, 5, 0, 70, 600, 9000, 2, 0])
    values = rng.integers(0, 999, ends[-1], "i2")
    lines = [values[begin:end] for begin, end in pairwise(ends)]
    array = library.put(values)
    for offsets in library.put(ends), ends.tolist(), ends.astype("i2"):
        for function in bt.sort, bt.argsort, bt.cumsum:
            wanted = np.concatenate([function(line) for line in lines])
            same(library.get(function(array, offsets=offsets)), wanted)
        for function in bt.median, bt.sum, bt.mean:
            same(library.get(function(array, offsets=offsets)), np.array([*map(function, lines)]))
    inner = ends[[2, 3, 5, 6]]
    wanted = [bt.otsu(values[begin:end]) for begin, end in pairwise(inner)]
    same(library.get(bt.otsu(array, offsets=inner)), np.array(wanted))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: bt.minmax(x, offsets=[0, 2, 2]), ValueError, "line 1 has no values"),
        (lambda x: bt.quantile(x, 1, method="lower", offsets=[0, 0]), ValueError, "line 0"),
        (lambda x: bt.sum(x, offsets=[0, 1, 3]), OverflowError, "line 1"),
        (lambda x: bt.median(x, offsets=[0, 2, 1]), ValueError, "line 1 fall"),
        (lambda x: bt.mean(x, offsets=[0, 4]), ValueError, "outside"),
        (lambda x: bt.sort(x, offsets=[0, 2]), ValueError, "end at"),
        (lambda x: bt.sort(x, offsets=[0.0, 3.0]), TypeError, "integers"),
        (lambda x: bt.sort(x, offsets=[]), ValueError, "one more"),
        (lambda x: bt.sort(x.reshape(1, 3), offsets=[0, 3]), ValueError, "vector"),
        (lambda x: bt.median(x, dtype="i8"), TypeError, "floats"),
        (lambda x: bt.quantile(x, 1, method="inverted_cdf", weights=-x), ValueError, "negative"),
    ],
)
def test_errors(library, call, error, words):
    array = library.put(np.array([1, 2**62, 2**62]))
    with pytest.raises(error, match=words):
        call(array)
    assert library.get(bt.cumsum(array[:2])).tolist() == [1, 2**62 + 1]


def test_a_line_with_nothing_left_gives_nan():
    values = np.ma.array([[1.0, 2, 4], [np.nan, 5, 6]], mask=[[0, 1, 0], [0, 1, 1]])
    same(bt.median(values, 1), np.array([2.5, np.nan]))
    same(bt.minmax(values, 0)[1], np.array([1, np.nan, 4]))
    same(bt.sum(values, 0), np.array([np.nan, 0, 4]))
    with pytest.warns(RuntimeWarning, match="All-NaN"):
        same(bt.nanmedian(values, 0), np.array([1, np.nan, 4]))


@pytest.mark.parametrize("code", ["u1", "i4", "f4"])
@pytest.mark.parametrize("length", [30, 20000])
def test_otsu_along_an_axis(rng, code, length):
    values = rng.normal(rng.choice([60, 150], (4, length)), 15).astype(code)
    same(bt.otsu(values, 1), np.array([bt.otsu(line) for line in values]))


def test_arrays_of_many_dimensions(library, rng):
    values = rng.integers(0, 99, (2, 3, 1, 2, 2, 2, 3, 2, 2, 2))
    same(library.get(bt.sort(library.put(values), 4)), np.sort(values, 4))
    same(library.get(bt.median(library.put(values), (1, 2, 3))), np.median(values, (1, 2, 3)))
    same(bt.sum(values, (0, 3, 5, 7, 9)), values.sum((0, 3, 5, 7, 9)))


def test_out_may_be_part_of_the_input(rng):
    values = rng.normal(size=(9, 500))
    wanted = np.median(values, 0)
    same(bt.median(values, 0, out=values[4]), wanted)


def test_nothing_but_the_result_is_allocated(rng):
    values = rng.random((200, 100, 100), "f4")
    tracemalloc.start()
    bt.nanmedian(values, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 50


@pytest.mark.parametrize("shape", [(3000, 9), (300, 700), (3, 200_000)])
@pytest.mark.parametrize("axis", [0, 1])
def test_regular_lines_can_be_captured_in_a_graph(gpu, shape, axis):
    """A call that waited would be refused."""
    torch = pytest.importorskip("torch")
    x = torch.zeros(shape, dtype=torch.int32, device="cuda")
    many = np.linspace(0, 1, 11)

    def calls(x):
        reductions = bt.median(x, axis), bt.quantile(x, many, axis), bt.mean(x, axis)
        return (
            bt.sort(x, axis),
            bt.argsort(x, axis),
            bt.cumsum(x, axis),
            *bt.minmax(x, axis),
            *reductions,
        )

    calls(x)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        results = calls(x)
    x.random_(-1000, 1000)
    graph.replay()
    for got, wanted in zip(results, calls(x.cpu().numpy()), strict=True):
        same(got.cpu().numpy(), wanted)


@pytest.mark.parametrize("count", [29, 700, 20_000])
@pytest.mark.parametrize("code", ["i4", "u8", "f4", "f8"])
def test_many_quantiles_of_one_long_array(rng, code, count):
    """The keys crowd into a few buckets, and also reach both ends of their type."""
    values = np.frombuffer(rng.bytes(300_000 * int(code[1])), code).copy()
    values[::2] = abs(rng.normal(size=150_000) * 1000).astype(code)
    values[:5000] = np.inf if code[0] == "f" else np.iinfo(code).max
    ordered = np.sort(values)[: (values == values).sum()]
    ranks = np.arange(count + 1) * (len(ordered) - 1) // count
    shares = [Fraction(i, count) for i in range(count + 1)]
    assert_array_equal(bt.nanquantile(values, shares, method="lower"), ordered[ranks])
