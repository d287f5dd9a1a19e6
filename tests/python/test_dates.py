"""Dates and durations keep their unit, and NaT is to them what NaN is to floats."""

import datetime

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_array_equal

DAYS = np.array(["2026-03-05", "NaT", "2026-03-01", "2026-03-11", "2026-03-01"], "M8[D]")


def days(*numbers):
    return np.array([f"2026-03-{each:02}" if each else "NaT" for each in numbers], "M8[D]")


def same(got, wanted):
    assert_array_equal(np.asarray(got), wanted, strict=True)


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[s]", ">M8[D]"])
def test_they_are_treated_as_floats_are(rng, dtype):
    """The numbers are multiples of four, so that their quartiles are whole."""
    reals = np.where(rng.random((9, 5)) < 0.3, np.nan, 4.0 * rng.integers(-99, 99, (9, 5)))
    reals[3], mask = np.nan, rng.random((9, 5)) < 0.7
    dates = reals.astype(dtype)
    for call in (
        lambda a: [bt.sort(a, 0), bt.sort(a, None, descending=True), bt.argsort(a)],
        lambda a: [*bt.unique_counts(a), *bt.minmax(a), *bt.minmax(a, 1, where=mask)],
        lambda a: [bt.median(a), bt.median(a, 1), bt.quantile(a, [0.25, 1], 1, where=mask)],
        lambda a: [bt.nanmedian(a), bt.nanpercentile(a, 75, 0, keepdims=True)],
        lambda a: [bt.quantile(a.ravel(), [0.5, 1], offsets=[2, 2, 3, 4, 9, 9, 15, 16, 18])],
    ):
        for got, wanted in zip(call(dates), call(reals), strict=True):
            same(got, wanted.astype(dtype.lstrip(">")) if wanted.dtype.kind == "f" else wanted)


def test_nanoseconds_are_exact_and_ties_go_to_even():
    times = np.array([2**62 + 1, 2**62 + 4, 2**62 + 7], "M8[ns]")
    same(bt.quantile(times, [0.25, 0.5, 0.75]), np.array([1, 3, 5], "m8[ns]") + times[0])
    out = np.empty_like(times)
    assert bt.sort(times[::-1], out=out) is out
    same(out, times)


def test_histograms():
    for arguments, counts, edges in (
        ((2,), [3, 1], days(1, 6, 11)),
        ((3,), [2, 1, 1], days(1, 5, 8, 11)),
        (("sturges",), [2, 1, 1], days(1, 5, 8, 11)),
        ((2, ("2026-03-03", datetime.date(2026, 3, 7))), [0, 1], days(3, 5, 7)),
        (
            (np.array(["2026-03", "2026-04"], "M8[M]"),),
            [4],
            np.array(["2026-03", "2026-04"], "M8[D]"),
        ),
    ):
        got = bt.histogram(DAYS, *arguments)
        assert got[0].tolist() == counts
        same(got[1], edges)
        same(bt.histogram_bin_edges(DAYS, *arguments), edges)
    counts, first, second = bt.histogram2d(DAYS, [0, 9, 1, 2, 2], 2)
    assert (counts.tolist(), second.tolist()) == ([[1, 2], [0, 1]], [0, 1, 2])
    same(first, days(1, 6, 11))
    assert bt.histogram(DAYS[:1], 2)[0].tolist() == [1, 0]
    assert bt.histogram(DAYS[1:2], 2)[0].tolist() == [0, 0]


def test_a_histogram_counts_nat_as_missing():
    histogram = bt.Histogram(bt.Edges(days(1, 4, 8))).fill(DAYS)
    assert histogram.totals() == (5, 3, 0, 1, 1, 0)
    with pytest.raises(ValueError, match="one unit"):
        histogram.fill(DAYS.astype("M8[s]"))


@pytest.mark.parametrize("name", ["pandas", "polars", "pyarrow", "xarray", "dask.array"])
def test_other_libraries_dates(name):
    library, times = pytest.importorskip(name), DAYS.astype("M8[ms]")
    make = {"pyarrow": "array", "xarray": "DataArray", "dask.array": "from_array"}.get(
        name, "Series"
    )
    column = getattr(library, make)(times, *[2] * (name == "dask.array"))
    for function in (
        bt.nanmedian,
        lambda a: bt.minmax(a)[1],
        lambda a: bt.histogram(a, 2)[1],
    ):
        same(function(column), function(times))
    assert np.asarray(bt.histogram(column, 2)[0]).tolist() == [3, 1]


@pytest.mark.parametrize(("name", "make"), [("polars", "Series"), ("pyarrow", "array")])
def test_null_dates_are_nulls(name, make):
    column = getattr(pytest.importorskip(name), make)(DAYS)
    same(bt.median(column), days(3)[0])
    same(bt.unique_counts(column).values, days(1, 5, 11))
    same(bt.sort(column[2:]), days(1, 1, 11))
    with pytest.raises(ValueError, match="has nulls"):
        bt.sort(column)
    with pytest.raises(TypeError, match="datetime64"):
        bt.sum(column)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: bt.sum(DAYS), TypeError, "datetime64"),
        (lambda: bt.histogram([1] * 5, weights=DAYS), TypeError, "datetime64"),
        (lambda: bt.histogram([1], days(1, 2)), TypeError, "datetime64"),
        (lambda: bt.histogram(DAYS, [0, 1]), TypeError, "samples are of datetime64"),
        (lambda: bt.histogram(DAYS, ["2026-03-01T12", "2027"]), ValueError, "cannot hold"),
        (
            lambda: bt.histogram(DAYS, 2, [datetime.datetime.now(datetime.UTC)] * 2),
            TypeError,
            "zone",
        ),
        (lambda: bt.histogram(DAYS, 11), ValueError, "Too many bins"),
        (lambda: bt.median(DAYS, dtype=float), TypeError, "as the samples are"),
        (lambda: bt.minmax(DAYS[1:2]), ValueError, "no numbers"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
