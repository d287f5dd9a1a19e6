"""A Histogram's statistics, and its Categories for each sample."""

import pickle
from fractions import Fraction

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

ALL = ["var", "min", "max"]


def growing(**options):
    return bt.Histogram(
        bt.Categories(grow=True, name="kind"), bt.Even(4, 0, 1, name="x"), **options
    )


@pytest.fixture
def events(rng):
    """Labels, samples, values and weights."""
    labels = rng.choice(["mu", "e", "tau", "π"], 400)
    return labels, rng.random(400) * 1.2, 1e9 + rng.normal(size=400), rng.random(400)


def test_a_weighted_profile_is_as_whole_numbers_give_it(events, library):
    labels, x, values, weights = events
    own = list(map(library.put, events[1:]))
    h = growing(statistics=ALL).fill(labels, own[0], sample=own[1], weights=own[2])["e", :]
    chosen = (labels == "e") & (x < 0.25)
    v, w = (np.array(list(map(Fraction, each[chosen]))) for each in (values, weights))
    mean = (w * v).sum() / w.sum()
    spread = (w * (v - mean) ** 2).sum()
    assert (h.kind, h[0], h.statistic("sum")[0]) == ("MEAN", float(mean), float((w * v).sum()))
    assert h.statistic("var")[0] == float(spread / w.sum())
    assert h.statistic("var", ddof=1)[0] == float(spread / (w.sum() - (w * w).sum() / w.sum()))
    assert [h.statistic(name)[0] for name in ("count", "min", "max")] == [len(v), min(v), max(v)]


def test_nothing_depends_on_chunks_or_their_order(events, tmp_path):
    labels, x, values, weights = events
    values[:5] = np.nan
    whole = growing(statistics=ALL).fill(labels, x, sample=values, weights=weights)
    assert (list(whole.axes[0]), whole.totals().missing) == (["e", "mu", "tau", "π"], 5)
    parts, one = [], growing(statistics=ALL)
    for label in "π", "mu", "tau", "e":
        own = labels == label
        how = {"sample": values[own], "weights": weights[own]}
        parts.append(growing(statistics=ALL).fill(label, x[own], **how))
        one.fill(labels, x, sample=values, weights=weights, where=own)
    assert sum(parts) == sum(parts[::-1]) == whole == pickle.loads(pickle.dumps(whole))
    assert_array_equal(one.statistic("std", flow=True), whole.statistic("std", flow=True))
    whole.save(tmp_path / "profile.json")
    assert bt.Histogram.load(tmp_path / "profile.json") == whole


def test_the_tool_merges_by_label(events, tool):
    labels, x, values, _ = events
    for name, own in ("a", labels < "n"), ("b", labels >= "n"):
        growing(statistics="mean").fill(labels[own], x[own], sample=values[own]).save(
            tool.folder / name
        )
    tool("merge", "b", "a", "-o", "both.json")
    whole = growing(statistics="mean").fill(labels, x, sample=values)
    assert bt.Histogram.load(tool.folder / "both.json") == whole
    assert tool("show", "both.json").floats("mean") == whole.statistic("mean").ravel().tolist()


def test_labels_come_in_any_container():
    pandas, polars, pyarrow = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))
    labels, x = ["b", None, "a", "b"], [0.1, 0.1, 0.3, 0.9]
    wanted = growing().fill(labels, x)
    assert (wanted.values().tolist(), wanted.totals().missing) == ([[0, 1, 0, 0], [1, 0, 0, 1]], 1)
    for each in (
        np.array(labels),
        pandas.Series(labels),
        pandas.Series(labels, dtype="string"),
        pandas.Categorical(labels, ["unused", "b", "a"]),
        pandas.Series(labels, dtype="category"),
        polars.Series(labels),
        polars.Series(labels, dtype=polars.Categorical),
        pyarrow.array(labels),
        pyarrow.array(labels).dictionary_encode(),
        pyarrow.chunked_array([labels[:1], labels[1:]]),
    ):
        assert growing().fill(each, x) == wanted
    assert growing().fill([None], [0.5]).fill(labels, x).totals().missing == 2


def test_integer_labels_with_variations_and_two_axes(rng, library):
    runs, flags, x = rng.choice([7, -3, 2**40], 500), rng.random(500) < 0.5, rng.random(500)
    weights = rng.integers(0, 9, (2, 500))
    axes = bt.Categories(["up", "down"]), bt.Categories([7], grow=True), bt.Categories([1, 0])
    h = bt.Histogram(*axes, bt.Even(1, 0, 1))
    h.fill(*map(library.put, (runs, flags, x)), weights=library.put(weights))
    assert list(h.axes[1]) == [7, -3, 2**40]
    wanted = [
        [[w[(runs == r) & (flags == f)].sum() for f in (1, 0)] for r in h.axes[1]] for w in weights
    ]
    assert h.values()[..., 0].tolist() == wanted


def test_categories_alone_count_and_average(tmp_path):
    h = bt.Histogram(bt.Categories(grow=True), statistics="mean").fill(
        ["b", "a", "b"], sample=[1, 5, 2]
    )
    assert (h.values().tolist(), h.counts().tolist(), h["b"]) == ([5, 1.5], [1, 2], 1.5)
    h.save(tmp_path / "means.json")
    assert bt.Histogram.load(tmp_path / "means.json") == h
    assert bt.Histogram(bt.Categories([3, 4])).fill([4, 4]).values().tolist() == [0, 2]


def test_fixed_categories_are_added_by_label():
    ab, ba = (
        bt.Histogram(bt.Categories(each), bt.Integer(1)).fill(each[0], [0]) for each in ("ab", "ba")
    )
    assert (ab + ba + ba).values().tolist() == [[1], [2]]


def test_dask_fills_profiles_and_grows_categories(events):
    da = pytest.importorskip("dask.array")
    labels, x, values, weights = (da.from_array(each, 70) for each in events)
    h = (
        growing(statistics=ALL)
        .fill(labels, x, sample=values, weights=weights)
        .fill("new", x, sample=1)
    )
    plain = growing(statistics=ALL).fill(*events[:2], sample=events[2], weights=events[3])
    assert h == plain.fill("new", events[1], sample=1)


def test_dask_fills_variations(events):
    da = pytest.importorskip("dask.array")
    labels, x, _, weights = events
    blank = bt.Histogram(bt.Categories(["up", "down"]), *growing().axes)
    both = np.stack([weights, -weights])
    lazy = blank.copy().fill(labels, da.from_array(x, 70), weights=da.from_array(both, (1, 99)))
    assert lazy == blank.fill(labels, x, weights=both)


def test_samples_without_a_label_belong_to_no_category():
    first, second = (["b", None, "c"], [0.1] * 3), ("a", [0.5])
    h = growing().fill(*first).fill(*second)
    assert h == growing().fill(*second).fill(*first) != h.copy().fill([None], [0.1])
    assert (h.totals().missing, h["b", :].totals().missing, h[::sum, :].totals().missing) == (
        1,
        0,
        1,
    )


def test_nulls_are_missing_beside_labels():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    wanted = growing().fill([1, None, 2], [0.1, 0.2, 0.9])
    assert wanted.totals().missing == 1
    for labels in polars.Series([1, None, 2]), pandas.Series([1, None, 2]):
        assert growing().fill(labels, [0.1, 0.2, 0.9]) == wanted
    assert growing().fill([1, 1, 2], polars.Series([0.1, None, 0.9])) == wanted
    h = growing(statistics="mean").fill(["a", "b"], [0, 0], sample=polars.Series([1, None]))
    assert (list(h.axes[0]), h.totals().missing) == (["a", "b"], 1)


@pytest.mark.parametrize("weight", [1e200, 1e-200])
def test_an_effective_count_that_doubles_cannot_give_is_nan(weight):
    h = bt.Histogram(bt.Integer(2), statistics="var").fill([0, 0], sample=[1, 3], weights=weight)
    assert_array_equal([h.counts(), h.statistic("var", ddof=1)], [[np.nan, 0], [2, np.nan]])


def test_categories_of_other_names_are_not_mixed():
    one, other = (bt.Categories(grow=True, name=name) for name in ("lepton", "region"))
    with pytest.raises(ValueError, match="named 'lepton', and the other 'region'"):
        bt.Histogram(one, other).fill("e", ["sr"]) + bt.Histogram(other, one).fill("sr", ["e"])


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (lambda h: h.fill("a", [0.5]), TypeError, "sample="),
        (lambda h: h.fill("new", [0.5], sample=[1, 2]), ValueError, "sample has the shape"),
        (lambda h: h.fill(["new", "a"], [0.5] * 3, sample=1), ValueError, "labels has the shape"),
        (lambda h: h.fill("new", [0.5], sample=1, weights=[[1], [2]]), ValueError, "variations"),
        (lambda h: h.fill([1], [0.5], sample=1, weights=2), ValueError, "Categories differ"),
        (lambda h: h.fill([0.5], [0.5], sample=1), TypeError, "strings or integers"),
        (lambda h: h.fill([0.5], sample=1), ValueError, "need labels"),
        (lambda h: h.__iadd__(growing().fill("new", [0.5], weights=2)), ValueError, "statistics"),
        (lambda h: h.__imul__(2), TypeError, "profile cannot be scaled"),
        (lambda h: h.statistic("max"), ValueError, "does not keep 'max'"),
        (lambda h: h.statistic("median"), ValueError, "grouped"),
    ],
)
def test_an_error_leaves_the_histogram_as_it_was(change, error, words):
    h = growing(statistics="mean").fill("a", [0.5], sample=3)
    before = h.copy()
    with pytest.raises(error, match=words):
        change(h)
    assert h == before


def test_labels_are_refused_past_their_limits():
    fixed = bt.Histogram(bt.Categories(["a"], name="kind"), bt.Integer(1))
    with pytest.raises(ValueError, match="'b' is not among the labels of kind"):
        fixed.fill(["a", "b"], [0, 0])
    assert fixed.fill(["a", "b"], [0, 0], where=[True, False]).totals().masked == 1
    h = bt.Histogram(bt.Categories([-1], grow=True))
    for count in 2**20, 2**20 + 1:
        with pytest.raises(ValueError, match="1048576"):
            h.fill(np.arange(count))
    assert list(h.axes[0]) == [-1]


def test_the_unit_of_the_values_is_kept():
    units = pytest.importorskip("astropy.units")
    h = bt.Histogram(bt.Integer(2), statistics="mean").fill([0], sample=[1] * units.m)
    for each in h, h[:1], bt.Histogram.from_uhi(h):
        with pytest.raises(ValueError, match="'m' and 'km'"):
            each.fill([0], sample=[1] * units.km)


@pytest.mark.parametrize("weighted", [False, True])
def test_profiles_go_to_hist_and_come_from_it(events, weighted):
    hist = pytest.importorskip("hist")
    labels, x, values, weights = events
    values, weights = values - 1e9, weights if weighted else None
    ours = growing(statistics="var").fill(labels, x, sample=values, weights=weights)
    axes = hist.axis.StrCategory(list(ours.axes[0]), growth=True), hist.axis.Regular(4, 0, 1)
    theirs = hist.Hist(
        *axes, storage=hist.storage.WeightedMean() if weighted else hist.storage.Mean()
    )
    theirs.fill(labels, x, sample=values, weight=weights)
    taken = bt.Histogram.from_uhi(theirs)
    assert_allclose(hist.Hist(ours).variances(), theirs.variances(), 1e-11)
    for each in ours, taken, taken[:, :: bt.rebin(1)]:
        assert each.kind == "MEAN"
        assert_allclose(each.values(), theirs.values(), 1e-11)
        assert_allclose(each.counts(), theirs.counts(), 1e-11)
        # Boost divides by the sum of the weights, so its errors depend on their scale.
        assert_allclose(each.variances(), theirs.view().variance / theirs.counts(), 1e-11)
    assert_array_equal(taken.values(), theirs.values())
    assert_allclose(taken[sum, :].variances(), ours[sum, :].variances(), 1e-11)
    assert taken.axes[0].grow
    assert bt.Histogram.from_uhi(hist.Hist(ours))._exported() == ours._exported()
