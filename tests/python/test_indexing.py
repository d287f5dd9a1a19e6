"""UHI's indexing, projections, scaling and plots of a Histogram."""

import pickle
import unittest
import xml.etree.ElementTree as ET
from fractions import Fraction

import bintally as bt
import numpy as np
import pytest

suite = pytest.importorskip("uhi.testing.indexing")


def from_the_suite(name):
    """Bins cannot be assigned to."""
    theirs = getattr(suite, name)
    members = {
        test: unittest.skip("assignment is not offered")(lambda _: None)
        for test in dir(theirs)
        if test.startswith("test_setting")
    }
    members["make_histogram"] = classmethod(lambda cls: bt.Histogram.from_uhi(cls.get_uhi()))
    return type(name, (theirs,), members)


TestIndexing1D, TestIndexing2D, TestIndexing3D = (from_the_suite(f"Indexing{n}D") for n in "123")


@pytest.fixture
def filler(rng):
    """Fills any axes named x, y and kind with the same events."""
    columns = {"x": rng.normal(0.5, 0.4, 900).round(2), "y": rng.integers(-2, 14, 900)}
    columns["kind"] = rng.choice(["a", "b", "c"], 900)
    weights, values = (
        np.ldexp(rng.normal(size=900), rng.integers(-99, 99, 900)),
        rng.normal(size=900),
    )

    def fill(*axes, where=None):
        histogram = bt.Histogram(*axes, statistics=["var", "max"])
        own = slice(None) if where is None else where(columns)
        arrays = (columns[axis.name][own] for axis in axes)
        return histogram.fill(*arrays, sample=values[own], weights=weights[own])

    return fill


KIND = bt.Categories("abc", name="kind")
X, Y = bt.Even(10, 0, 1, name="x", label="x / m"), bt.Integer(12, name="y")


def test_a_part_is_what_a_fill_of_its_axes_gives(filler):
    h = filler(KIND, X, Y)
    narrow = bt.Even(3, 0.2, 0.8, open_end=True, name="x", label="x / m")
    assert h[:, bt.loc(0.2) : bt.loc(0.8) : bt.rebin(2), 1 :: bt.rebin(5)] == filler(
        KIND, narrow, bt.Integer(2, 1, 5, name="y")
    )
    assert h["b", :, ::sum] == filler(X, where=lambda c: c["kind"] == "b")
    assert h[{"x": sum, "y": bt.loc(3)}] == filler(KIND, where=lambda c: c["y"] == 3)
    assert h[::sum, 0:len:sum, :] == filler(Y, where=lambda c: (c["x"] >= 0) & (c["x"] <= 1))
    assert h[["c", "a"], ...] == filler(
        bt.Categories("ca", name="kind"), X, Y, where=lambda c: c["kind"] != "b"
    )
    assert h.project("y", "x") == filler(Y, X)
    assert h.project(0, "y") == filler(KIND, Y)
    assert h[..., : bt.loc(99)][:, : bt.loc(1.0), :] == h


@pytest.mark.parametrize(
    "axis",
    [
        bt.Even(7, 0, 1, name="x"),
        bt.Log(9, 0.01, 2, name="x"),
        bt.Edges([0, 2, 5, 9, 2**60 + 1], name="y"),
    ],
)
def test_a_slice_keeps_the_very_edges(filler, axis):
    part = filler(axis)[1:4]
    assert part.axes[0].edges.tolist() == axis.edges[1:5].tolist()
    assert part == filler(*part.axes)


def test_parts_and_pickles_keep_the_unit_of_an_axis():
    days = np.arange("2020-01-01", "2020-01-06", dtype="M8[D]")
    h = bt.Histogram(bt.Edges(days)).fill(days)
    for each in h, h[1:], pickle.loads(pickle.dumps(h)):
        assert each[bt.loc(np.datetime64("2020-01-03T00:00")) :: sum] == 3


def test_missing_samples_stay_with_parts_that_have_every_bin():
    h = bt.Histogram(X, Y).fill([np.nan, 0.5, 1.0], [1, 1, 1])
    assert (h[2:, ::sum].totals().missing, h[:, 1].totals().missing) == (1, 0)
    assert (h[bt.loc(1.0), 1], h[bt.overflow, 1], h[-1, bt.underflow], h.project()) == (1, 0, 0, 2)


def test_a_part_of_a_periodic_axis_cannot_be_filled():
    hours = bt.Histogram(bt.Integer(24, periodic=True)).fill([25, 3])
    assert hours[:: bt.rebin(12)].fill([37]).values().tolist() == [2, 1]
    assert hours[bt.loc(49)] == 1
    with pytest.raises(ValueError, match="circular"):
        hours[:12].fill([25])


@pytest.mark.parametrize(
    ("index", "error", "words"),
    [
        ((0, 0), IndexError, "2 indices were given for 3 axes"),
        (("z", ...), KeyError, "'z' is not among the labels of kind"),
        ((..., 0.5, 0), TypeError, "bintally.loc"),
        ((..., slice(5, 5)), IndexError, "make none"),
        ((..., slice(None, None, 2)), TypeError, "the step is 2"),
        ((bt.rebin(2), ...), TypeError, "the step"),
        ((bt.overflow, ...), IndexError, "outside"),
        ({"w": 0}, KeyError, "0 axes are named 'w'"),
        ((["a", "a"], ...), IndexError, "twice"),
    ],
)
def test_a_bad_index_names_the_cause(index, error, words):
    with pytest.raises(error, match=words):
        bt.Histogram(KIND, X, Y)[index]


def test_scaling_rounds_each_sum_once():
    h = bt.Histogram(bt.Integer(1)).fill([0, 0], weights=[2.0**53, 1])
    for scaled, factor in (h * 0.1, Fraction(0.1)), (np.float64(3) * h, 3), (h / 3, Fraction(1, 3)):
        assert scaled[0] == float((2**53 + 1) * factor)
        assert scaled.variances()[0] == float((2**106 + 1) * factor**2)
        assert scaled.counts() == [2]
    same = h
    h *= 2
    assert same[0] == 2.0**54
    with pytest.raises(ValueError, match="not finite"):
        h *= np.inf
    with pytest.raises(ZeroDivisionError):
        h /= 0
    assert same[0] == 2.0**54


def test_many_cells_keep_only_the_limbs_in_use(rng):
    x, y = rng.random((2, 50000))
    weights = np.ldexp(1 + rng.random(50000), rng.integers(-20, 20, 50000))
    weights[0] = 1e-300
    h = bt.Histogram(bt.Even(400, 0, 1), bt.Even(400, 0, 1)).fill(x, y, weights=weights)
    for each in h, h + h, pickle.loads(pickle.dumps(h)), h[:, :: bt.rebin(1)], h * 3:
        assert each.nbytes <= 96 * 402**2


def texts_of(histogram):
    picture = ET.fromstring(histogram._repr_svg_())
    assert "nan" not in histogram._repr_svg_()
    return [each.text for each in picture.iter("{http://www.w3.org/2000/svg}text")]


def test_a_notebook_gets_a_picture_in_which_labels_stay_text(filler):
    nasty = "<b>&\x1b"
    h = bt.Histogram(bt.Categories(grow=True), bt.Log(10**5, 1, 9, label=nasty))
    assert h._repr_svg_() is None
    assert texts_of(h.fill(nasty, [2, 3], weights=[np.inf, -1e308])).count("<b>&\ufffd") == 2
    assert {"x / m", "y", "mean"} <= set(texts_of(filler(X, Y)))
    assert {"a", "c", "kind"} <= set(texts_of(filler(KIND)))
    assert "count" in texts_of(bt.Histogram(bt.Edges([-np.inf, 0, np.inf])))
    assert filler(KIND, X, Y)._repr_svg_() is None


def test_hist_and_mplhep_take_the_results(filler):
    hist, mplhep, figure = map(pytest.importorskip, ("hist", "mplhep", "matplotlib.figure"))
    profile = filler(KIND, X, Y)["a", 2:8, ::sum]
    counts = bt.Histogram(KIND, X).fill(["a", "c"], [0.1, 0.9])
    assert hist.Hist(profile).axes[0].label == "x / m"
    assert bt.Histogram.from_uhi(hist.Hist(profile)) == profile
    plain = bt.Histogram(X, statistics="var").fill([0.1, 0.1, 0.5], sample=[1, 2, 3])
    for each in plain, counts["c", :: hist.rebin(2)] * 0.5, counts.project("kind"):
        assert np.array_equal(hist.Hist(each).values(), np.nan_to_num(each.values()))
        axes = figure.Figure().subplots()
        mplhep.histplot(each, ax=axes)
        assert axes.get_xlabel() == each.axes[0].label
