"""Random calls, against NumPy, SciPy, scikit-image and exact arithmetic."""

import math
import warnings
from fractions import Fraction
from itertools import pairwise

import bintally as bt
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

INTEGERS = st.sampled_from(["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", ">i4"])
FLOATS = st.sampled_from(["f2", "f4", "f8", ">f8"])
SHAPES = hnp.array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=7)
FULL_SHAPES = hnp.array_shapes(min_dims=1, max_dims=3, max_side=7)
RULES = ["auto", "fd", "rice", "sqrt", "sturges", "scott", "doane"]
same = lambda got, wanted: assert_array_equal(got, wanted, strict=True)  # noqa: E731


@st.composite
def samples(draw, shapes=SHAPES):
    """Modest values, on which NumPy's own arithmetic is exact."""
    dtype = np.dtype(draw(INTEGERS | st.sampled_from(["f4", "f8"])))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    values = rng.normal(50, draw(st.sampled_from([0, 0.5, 10])), draw(shapes)).clip(0, 120)
    return values.round(draw(st.integers(0, 5))).astype(dtype)


def outcome(function, *arguments, **options):
    try:
        with warnings.catch_warnings(action="ignore"):
            return function(*arguments, **options)
    except (TypeError, ValueError) as error:
        return type(error)


RANGES = st.none() | st.tuples(st.integers(0, 60), st.floats(40, 99))
BINS = st.integers(-1, 40) | st.lists(st.integers(30, 70) | st.floats(0, 99), max_size=6).map(
    sorted
)


@given(samples(SHAPES | st.integers(1, 3000)), BINS | st.sampled_from(RULES), RANGES, st.booleans())
def test_histogram(a, bins, ends, density):
    wanted = outcome(np.histogram, a, bins, ends, density)
    got = outcome(bt.histogram, a, bins, ends, density)
    if isinstance(wanted, type):
        assert got is wanted
        return
    assume(a.dtype != np.float32 or wanted[1].dtype == np.float32 or isinstance(bins, list))
    same(got[0], wanted[0])
    same(got[1], wanted[1])
    same(bt.histogram_bin_edges(a, bins, ends), wanted[1])


@pytest.mark.parametrize("rule", RULES[:5])
@given(samples(st.integers(1, 3000)))
def test_rules(rule, a):
    wanted = outcome(np.histogram_bin_edges, a, rule)
    same(outcome(bt.histogram_bin_edges, a, rule), wanted)


@given(samples(st.tuples(st.integers(0, 99), st.integers(1, 3))), st.data(), st.booleans())
def test_histogramdd(points, data, density):
    each = {"min_size": points.shape[1], "max_size": points.shape[1]}
    some_bins = BINS.filter(lambda bins: not isinstance(bins, list) or len(bins) > 1)
    bins = data.draw(st.integers(1, 5) | st.lists(some_bins, **each))
    ranges = data.draw(st.none() | st.lists(RANGES, **each))
    wanted = outcome(np.histogramdd, points, bins, ranges, density)
    got = outcome(bt.histogramdd, points, bins, ranges, density)
    if isinstance(wanted, type):
        assert got is wanted
        return
    for ours, theirs in zip([got[0], *got[1]], [wanted[0], *wanted[1]], strict=True):
        same(ours, theirs)


@given(hnp.arrays(INTEGERS | FLOATS, SHAPES), st.lists(st.floats(allow_nan=False), min_size=2))
def test_any_sample_meets_the_edges_exactly(a, edges):
    edges = sorted(edges)
    values = a.ravel().tolist()
    wanted = [sum(lo <= x < hi for x in values) for lo, hi in pairwise(edges)]
    wanted[-1] += values.count(edges[-1])
    assert bt.histogram(a, edges)[0].tolist() == wanted


@given(st.lists(st.tuples(st.integers(0, 3), st.floats()), min_size=1))
def test_few_weights_give_the_bits_of_many(pairs):
    keys, weights = (np.array(column) for column in zip(*pairs, strict=True))
    assert bt.bincount(keys, weights).tobytes() == bt.bincount(keys, weights, axis=0).tobytes()


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-1e300, 1e300)), min_size=1))
def test_weights_are_summed_as_fsum_does(pairs):
    keys, weights = (np.array(column) for column in zip(*pairs, strict=True))
    wanted = [math.fsum(weights[keys == key]) for key in range(4)]
    assert bt.bincount(keys, weights, 4).tolist() == wanted
    assert bt.bincount(keys[::-1], weights[::-1], length=3).tolist() == wanted[:3]
    assert bt.histogram(keys, 4, (0, 4), weights=weights)[0].tolist() == wanted
    assert bt.histogram2d(keys, keys, range(5), weights=weights)[0].diagonal().tolist() == wanted


@given(samples(st.integers(0, 9000)), st.integers(0, 200), st.sampled_from([1, -1, 3]))
def test_bincount(x, minlength, step):
    assume(x.dtype.kind != "f")
    x = x[::step]
    same(bt.bincount(x, minlength=minlength), np.bincount(x.astype(int), minlength=minlength))
    wanted = np.bincount(x.astype(int), minlength=minlength)[:minlength]
    same(bt.bincount(x, length=minlength), wanted)


@given(samples(FULL_SHAPES), st.data())
def test_axis_and_where(a, data):
    axis = data.draw(hnp.valid_tuple_axes(a.ndim))
    where = data.draw(hnp.arrays(bool, a.shape[data.draw(st.integers(0, a.ndim)) :]))
    mask = np.broadcast_to(where, a.shape)
    edges = outcome(np.histogram_bin_edges, a[mask], 5)
    assume(not isinstance(edges, type))
    counts, own_edges = bt.histogram(a, 5, axis=axis, where=where)
    same(own_edges, edges)
    last = range(-len(axis), 0)
    groups, masks = np.moveaxis(a, axis, last), np.moveaxis(mask, axis, last)
    assert counts.shape == (*groups.shape[: a.ndim - len(axis)], 5)
    for index in np.ndindex(counts.shape[:-1]):
        same(counts[index], np.histogram(groups[*index, ...][masks[*index, ...]], edges)[0])


@given(hnp.arrays(INTEGERS | FLOATS | st.just("?"), SHAPES), st.data())
def test_sorts_and_distinct_values(a, data):
    axis = data.draw(st.none() | st.integers(-a.ndim, a.ndim - 1))
    native = a.astype(a.dtype.newbyteorder("="))
    same(bt.argsort(a, axis), np.argsort(a, axis, kind="stable"))
    same(bt.sort(a, axis), np.sort(native, axis, kind="stable"))
    same(bt.sort(a, None, descending=True), np.sort(native, None)[::-1])
    for got, wanted in zip(bt.unique_counts(a), np.unique(native, return_counts=True), strict=True):
        same(got, wanted)
    numbers = native[native == native]
    wanted = (numbers.min(), numbers.max()) if numbers.size else ValueError
    assert outcome(bt.minmax, a) == wanted


@given(samples(), st.data())
def test_cumsum(a, data):
    assume(a.dtype.kind != "f")
    axis = data.draw(st.none() | st.integers(0, a.ndim - 1))
    wanted = np.cumsum(a, axis)
    same(bt.cumsum(a, axis), wanted)
    assert_array_equal(bt.cumsum(a, axis, exclusive=True), wanted - a.reshape(wanted.shape))


@given(
    samples(FULL_SHAPES),
    hnp.arrays(int, hnp.array_shapes(min_dims=0, max_dims=2), elements=st.integers(0, 64)),
    st.sampled_from(["linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf"]),
    st.data(),
)
def test_quantile(a, sixty_fourths, method, data):
    if a.dtype.kind == "f" and data.draw(st.booleans()):
        a.flat[0] = np.nan
    options = {
        "axis": data.draw(st.none() | hnp.valid_tuple_axes(a.ndim, min_size=1)),
        "keepdims": data.draw(st.booleans()),
        "method": method,
    }
    wanted = np.quantile(a.astype(float), sixty_fourths / 64, **options)
    got = bt.quantile(a, sixty_fourths / 64, **options)
    assert np.shape(got) == np.shape(wanted)
    assert_allclose(got, wanted, rtol=1e-15)


@given(st.lists(st.floats(-1e300, 1e300), min_size=2), st.integers(0, 999))
def test_an_interpolation_is_rounded_once(values, thousandths):
    position, part = divmod(Fraction(thousandths, 1000) * (len(values) - 1), 1)
    lo, hi = map(Fraction, sorted(values)[position : position + 2])
    assert bt.quantile(values, thousandths / 1000) == float(lo + (hi - lo) * part)


@given(
    samples(FULL_SHAPES),
    st.lists(st.integers(-9, 9), min_size=1, max_size=12),
    st.sampled_from(["wrap", "reflect", "mirror", "nearest", "constant", "grid-mirror"]),
    st.sampled_from(["correlate1d", "convolve1d"]),
    st.sampled_from(["auto", "direct", "fft"]),
    st.data(),
)
def test_filters(a, weights, mode, name, method, data):
    options = {
        "axis": data.draw(st.integers(-a.ndim, a.ndim - 1)),
        "origin": data.draw(st.integers(-3, 3)),
        "mode": mode,
        "cval": 2.5,
    }
    wanted = outcome(getattr(ndimage, name), a.astype(float), weights, **options)
    got = outcome(getattr(bt, name), a, weights, method=method, **options)
    if isinstance(wanted, type):
        assert got is wanted
        return
    assert got.dtype == (np.float32 if a.dtype == np.float32 else np.float64)
    assert_allclose(got, wanted, rtol=0, atol=0.01 if a.dtype == np.float32 else 1e-10)


@given(samples(st.integers(1, 20)), st.lists(st.integers(-9, 9), min_size=1), st.integers(-50, 50))
def test_circular_filters(x, w, origin):
    assume(x.dtype.kind != "f")
    for function, sign in (bt.circular_correlate, -1), (bt.circular_convolve, 1):
        wanted = sum(np.roll(x, sign * (p - origin)) * np.float64(tap) for p, tap in enumerate(w))
        same(function(x, w, origin=origin), wanted)


@given(samples(st.tuples(st.integers(1, 40), st.just(3))))
def test_levels(image):
    filters = pytest.importorskip("skimage.filters")
    if image.dtype.kind != "f":
        assert bt.otsu(image) == filters.threshold_otsu(image.astype(np.int16))
    pixels = image.astype(np.uint8)
    for function in bt.equalize, bt.stretch:
        apart = np.stack([function(channel) for channel in pixels.T], axis=-1)
        same(function(pixels, channel_axis=-1), apart)
    cdf = np.bincount(pixels.ravel()).cumsum()
    least, span = int(cdf[pixels.min()]), int(pixels.size - cdf[pixels.min()])
    wanted = [
        round(Fraction((int(cdf[v]) - least) * 255, span)) if span else v for v in pixels.flat
    ]
    assert bt.equalize(pixels).ravel().tolist() == wanted
