"""Known answers, refusals, and the documented examples."""

import array
import doctest
import math
import runpy
import tracemalloc
from fractions import Fraction
from pathlib import Path

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def test_hard_cases():
    assert bt.histogram([49, 98, 147], 4, (0, 196))[0].tolist() == [0, 1, 1, 1]
    assert bt.histogram([0.3, 0.6, 0.7], 10, (0, 1))[0].nonzero()[0].tolist() == [2, 5, 6]
    assert bt.Histogram(bt.Even(10, 0, 1)).fill([0.3, 0.6, 0.7]).values().nonzero()[0].tolist() == [
        3,
        6,
        7,
    ]
    assert bt.histogram(np.float32([0.7]), [0.7, 1])[0].tolist() == [0]
    assert bt.histogram(2**60 + np.arange(4), 2**60 + np.array([0, 2, 3]))[0].tolist() == [2, 2]
    assert bt.histogram([1, np.nan, 3, np.inf], 2, (0, 4))[0].tolist() == [1, 1]
    assert bt.histogram(5, 1)[0].tolist() == [1]
    assert bt.histogram(np.ones((1,) * 12), 1)[0].tolist() == [1]
    assert bt.histogram([True, False, True], 2)[0].tolist() == [1, 2]
    assert bt.bincount([0, 0], [2**53, 1.5]).tolist() == [2**53 + 2]
    assert bt.bincount(np.array([5, 10**8]))[-1] == 1
    assert bt.quantile([0, 10], 0.1) == bt.quantile([0, 10], np.float32(0.1)) == 1
    assert bt.otsu([0.0, 0.1, 0.9, 1.0]) == 25.5 / 256
    assert bt.otsu([0, 1, 2**62, 2**62 + 1]) == 1


@pytest.mark.parametrize(
    ("weights", "total"),
    [
        (np.float32([2**24, 1, 1, 1, 1]), np.float64(16777220)),
        (np.uint8([200, 100]), np.int64(300)),
        ([2**53, 1], np.int64(9007199254740993)),
        ([1e308, 1e308, -1e308], np.float64(1e308)),
        ([2**53 + 1j, 1, -(2**53)], np.complex128(1 + 1j)),
    ],
)
def test_weights_are_not_narrow(weights, total):
    sums, _ = bt.histogram(np.zeros(len(weights)), 1, weights=weights)
    assert_array_equal(sums, [total], strict=True)


@pytest.mark.parametrize("length", [1, 2, 99, 4095, 4096, 4097, 8193, 1 << 17])
def test_short_sums_are_exact(rng, length):
    keys, normal = rng.integers(0, 3, length), rng.normal(size=length)
    cancelling = np.where(np.arange(length) % 2, -np.roll(normal, 1), normal * (1 + 2.0**-52))
    for weights in normal, 1 + rng.random(length) / 2**30, normal**9, cancelling, normal * 0:
        for own in keys, keys * 0:
            wanted = [math.fsum(weights[own == key]) for key in range(2)]
            assert bt.bincount(own, weights, length=2).tolist() == wanted
            assert bt.bincount(own[::-1], weights[::-1], length=2).tolist() == wanted


def test_out_is_overwritten_and_returned():
    x = np.array([3, 1, 1, 0])
    for call in (
        lambda out: bt.bincount(x, out=out),
        lambda out: bt.histogram(x, 4, out=out)[0],
        lambda out: bt.histogram(x, 4, density=True, out=out)[0],
        lambda out: bt.histogram2d(x, x, 2, out=out)[0],
        lambda out: bt.sort(x.reshape(2, 2), 0, out=out),
        lambda out: bt.cumsum(x, out=out),
        lambda out: bt.quantile(x, [0.5], out=out),
        lambda out: bt.correlate1d(x, [1, 2], output=out),
    ):
        wanted = call(None)
        out = np.full_like(wanted, 77)
        assert call(out) is out
        assert_array_equal(out, wanted)
    signal = np.arange(6.0)
    assert bt.circular_correlate(signal, [0, 1], out=signal).tolist() == [1, 2, 3, 4, 5, 0]
    assert bt.sort(signal, out=signal).tolist() == [0, 1, 2, 3, 4, 5]


READ_ONLY = np.zeros(2, int)
READ_ONLY.flags.writeable = False


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: bt.bincount(np.array([1, -1])), ValueError, "holds -1"),
        (lambda: bt.bincount(np.array([0.5])), TypeError, "integers"),
        (lambda: bt.bincount(np.array([2**63], np.uint64)), ValueError, "."),
        (lambda: bt.bincount([1], [1, 2]), ValueError, "same shape"),
        (lambda: bt.bincount([1], minlength=3, length=2), ValueError, "at least minlength"),
        (lambda: bt.bincount([1], out=READ_ONLY), ValueError, "read-only"),
        (lambda: bt.bincount([1], out=np.zeros(4, int)[::2]), ValueError, "not contiguous"),
        (lambda: bt.bincount([1], out=np.zeros(3, int)), ValueError, "shape"),
        (lambda: bt.bincount([1], out=np.zeros(2)), TypeError, "float64, not int64"),
        (lambda: bt.bincount([1], out=[0, 0]), TypeError, "list"),
        (lambda: bt.bincount([1], where=[1]), TypeError, "bools"),
        (lambda: bt.bincount([1], axis=1), np.exceptions.AxisError, "out of bounds"),
        (lambda: bt.histogram(["a"]), TypeError, "<U1"),
        (lambda: bt.histogram([1, np.nan]), ValueError, "not finite"),
        (lambda: bt.histogram([1, -np.nan]), ValueError, "not finite"),
        (lambda: bt.histogram([1], [0, np.nan]), ValueError, "NaN"),
        (lambda: bt.histogram_bin_edges([1], [2, 1]), ValueError, "edge"),
        (lambda: bt.histogram([0, 0], 1, weights=[2**62, 2**62]), OverflowError, "i64"),
        (lambda: bt.histogramdd(np.zeros((1, 17)), 1), ValueError, "17 axes"),
        (lambda: bt.Histogram(*[bt.Even(100_000, 0, 1)] * 3), ValueError, "cells"),
        (lambda: bt.cumsum([2**62, 2**62]), OverflowError, "prefix sum"),
        (lambda: bt.cumsum([0.5]), TypeError, "integers"),
        (lambda: bt.quantile([], 0.5), ValueError, "empty"),
        (lambda: bt.quantile([1], 50), ValueError, r"\[0, 1\]"),
        (lambda: bt.quantile([1], 0.5, method="hasen"), ValueError, "inverted_cdf"),
        (lambda: bt.equalize([0.5]), TypeError, "16-bit"),
        (lambda: bt.otsu([1, np.inf]), ValueError, "infinity"),
        (lambda: bt.correlate1d([1], []), ValueError, "at least one"),
        (lambda: bt.correlate1d([1], [1], output=np.uint8), TypeError, "float32 or float64"),
        (lambda: bt.sort(np.broadcast_to(1.0, 2**45)), MemoryError, "."),
        (lambda: bt.sort(np.ma.masked_equal([3, -9], -9)), ValueError, "a has masked elements"),
        (lambda: bt.sort([1], out=np.zeros(1, ">i8")), TypeError, "byte order"),
        (lambda: bt.bincount(np.uint64([2**63 + 1])), ValueError, "x holds 9223372036854775809"),
        (lambda: bt.histogram([1, 2], where=[True] * 3), ValueError, "where has the shape"),
        (lambda: bt.stretch(np.uint8([1]), (90, 10)), ValueError, "clip must"),
        (lambda: bt.Histogram(bt.Integer(1)).save("no/x.json"), FileNotFoundError, "x.json'"),
        (lambda: bt.set_threads(0), ValueError, "at least 1"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_range_holds_its_ends_when_they_are_huge_integers(rng, sign):
    for _ in range(20):
        times = sign * (17 * 10**17 + rng.integers(0, 10**9, 100))
        ends = np.sort(times)[[1, -2]]
        for bins, given in (7, None), ("auto", None), ("scott", None), (7, ends):
            for got, wanted in zip(
                *(m.histogram(times, bins, given) for m in (bt, np)), strict=True
            ):
                assert_array_equal(got, wanted, strict=True)
        assert bt.histogram2d(times, times, 3)[0].sum() == 100
    assert bt.histogram(np.uint64([1, 2**64 - 1]), 2)[0].tolist() == [1, 1]


@pytest.mark.parametrize("x", [np.float32([0, 0.7, 1]), np.float16([1000, 1001, 1002])])
@pytest.mark.parametrize("y", [[0.0, 0, 1], np.int8([0, 0, 1]), np.int32([5, 5, 5])])
def test_dimensions_of_different_types_get_numpys_edges(x, y):
    for got, wanted in zip(bt.histogram2d(x, y, 10), np.histogram2d(x, y, 10), strict=True):
        assert_array_equal(got, wanted, strict=True)


def test_a_quantile_may_be_a_fraction():
    assert bt.quantile(range(4), Fraction(1, 3), method="lower") == 1
    assert bt.quantile(range(4), [Fraction(2, 3), 0.5]).tolist() == [2, 1.5]


def test_empty_lists_and_many_dimensions():
    assert bt.cumsum([]).tolist() == []
    deep = np.arange(512).reshape((2,) * 9).T
    assert bt.sort(deep, None).tolist() == bt.unique_counts(deep).values.tolist() == [*range(512)]
    assert (*bt.minmax(deep), bt.quantile(deep, 0.5)) == (0, 511, 255.5)


def test_the_buffer_protocol():
    for source in b"\1\1\3", bytearray(b"\1\1\3"), array.array("i", [1, 1, 3]), range(4)[1::2]:
        assert bt.bincount(source).nonzero()[0].tolist() == [1, 3]
    packed = np.array([(0, 2.5), (0, 0.5)], "u1,f8")
    assert bt.sort(packed["f1"]).tolist() == [0.5, 2.5]


@pytest.mark.parametrize("kind", ["strided", "mapped", "pandas", "polars"])
def test_inputs_are_not_copied(kind, tmp_path):
    values = np.arange(2_000_000.0)
    values.tofile(tmp_path / "values")
    source = {
        "strided": lambda: np.repeat(values, 2).reshape(1000, -1).T[::-2],
        "mapped": lambda: np.memmap(tmp_path / "values", float, "r"),
        "pandas": lambda: pytest.importorskip("pandas").DataFrame({"v": values})["v"],
        "polars": lambda: pytest.importorskip("polars").Series(values),
    }[kind]()
    bt.quantile(source, 0.5)
    tracemalloc.start()
    counts, median = bt.histogram(source, 4)[0], bt.quantile(source, 0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (counts.tolist(), median) == ([500_000] * 4, 999_999.5)
    assert peak < values.nbytes / 100


@pytest.mark.parametrize("name", ["pandas", "polars"])
def test_missing_cells_are_missing_samples(name):
    frames = pytest.importorskip(name)
    column = frames.Series([1, None, 1], **({"dtype": "Int64"} if name == "pandas" else {}))
    assert bt.Histogram(bt.Integer(2)).fill(column).totals() == (3, 2, 0, 0, 1, 0)
    table = frames.DataFrame({"x": [0, 2, 2], "y": [0.0, 2.0, 0.0]})
    assert bt.histogramdd(table, 2)[0].tolist() == [[1, 0], [1, 1]]


def test_every_public_name_has_an_example_that_runs():
    finder, runner = doctest.DocTestFinder(), doctest.DocTestRunner()
    names = {"np": np, "bt": bt, **vars(bt)}
    for test in finder.find(bt, globs=names):
        runner.run(test)
    without = {name for name in bt.__all__ if ">>>" not in getattr(bt, name).__doc__}
    plain = "__version__", "Estimate", "Totals", "UniqueCounts", "get_threads"
    plain += "UniqueInverse", "BinnedStatistic", "BinnedStatistic2d", "underflow", "overflow"
    assert without == {*plain, "register_torch_operators"}
    assert (runner.failures, runner.tries > 30) == (0, True)


@pytest.mark.parametrize("page", ["python", "libraries", "statistics", "histogram", "images"])
def test_the_manuals_examples(tmp_path, monkeypatch, page):
    if page == "libraries":
        pytest.importorskip("xarray")
    monkeypatch.chdir(tmp_path)
    text = (Path(__file__).parents[2] / f"docs/{page}.md").read_text().replace("```", "\n")
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "", "", 0))
    assert (result.failed, result.attempted >= 5) == (0, True)


def test_the_reference_is_that_of_the_docstrings():
    root = Path(__file__).parents[2]
    reference = runpy.run_path(str(root / "scripts/write_reference.py"))["reference"]
    assert (root / "docs/reference.md").read_text() == reference()
