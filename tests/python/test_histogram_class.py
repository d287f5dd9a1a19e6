import copy
import json
import math
import os
import pickle
import sys

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

AXES = [
    (bt.Even(7, -1, 1, name="x"),),
    (bt.Even(4, 0, 1, open_end=True), bt.Log(3, 0.1, 10)),
    (bt.Integer(3, -1, periodic=True), bt.Edges([-np.inf, 0, 0, 0.3, np.inf], name="é")),
    (bt.Integer(2, 2**63, 5), bt.Edges([0, 2**63 + 1, 2**64 - 1])),
    (bt.Categories(["a", "b"], name="channel"), bt.Edges([-3, 0, 2**60 + 1])),
]


def fill(histogram, values, weights=None):
    arrays = [values] * sum(not isinstance(axis, bt.Categories) for axis in histogram.axes)
    axis = 0 if len(arrays) < len(histogram.axes) else None
    return histogram.fill(*arrays, weights=weights, where=values != values[0, 0], axis=axis)


@pytest.fixture
def values(rng):
    return np.where(rng.random((900, 2)) < 0.02, np.nan, rng.normal(size=(900, 2)))


@pytest.fixture
def weights(rng):
    return np.ldexp(rng.normal(size=(900, 2)), rng.integers(-200, 200, (900, 2)))


@pytest.fixture(params=[(axes, weighted) for axes in AXES for weighted in (0, 1)], ids=repr)
def filled(request, values, weights):
    axes, weighted = request.param
    return fill(bt.Histogram(*axes), values, weights if weighted else None)


def test_chunks_and_sums_give_the_bits_of_one_fill(values, weights):
    x, w = values.ravel(), weights.ravel()
    axis = bt.Edges([-1, 0, 1])
    whole = bt.Histogram(axis).fill(x, weights=w)
    parts = [bt.Histogram(axis).fill(x[i::7], weights=w[i::7]) for i in range(7)]
    assert sum(parts) == sum(parts[::-1]) == whole != parts[0]
    inside = (x >= -1) & (x < 0)
    assert whole.values()[0] == math.fsum(w[inside])
    assert whole.variances()[0] == math.fsum(w[inside] ** 2)
    assert whole.counts()[0] == inside.sum()
    assert whole.totals() == (
        1800,
        (abs(x) <= 1).sum(),
        (x < -1).sum(),
        (x > 1).sum(),
        np.isnan(x).sum(),
        0,
    )
    whole += whole
    assert whole.counts()[0] == 2 * inside.sum()
    whole.clear()
    assert whole == bt.Histogram(axis)


@pytest.mark.parametrize("axes", AXES, ids=repr)
def test_a_sample_without_a_weight_has_the_weight_one(axes, values, weights):
    plain, weighted = fill(bt.Histogram(*axes), values), fill(bt.Histogram(*axes), values, weights)
    wanted = fill(weighted.copy(), values, np.ones(2))
    assert plain + weighted == weighted + plain == wanted
    assert fill(plain.copy(), values, weights) == fill(weighted, values) == wanted
    assert not plain.weighted


def test_a_failed_fill_or_sum_changes_nothing():
    histogram = bt.Histogram(bt.Even(2, 0, 1)).fill([0.1])
    before = histogram.copy()
    with pytest.raises(ValueError, match="broadcast"):
        histogram.fill([0.1, 0.2], weights=[1, 2, 3])
    with pytest.raises(TypeError, match="by name"):
        histogram.fill([0.1], [2.0])
    with pytest.raises(ValueError, match="Categories"):
        histogram.fill([[0.1]], axis=0)
    with pytest.raises(ValueError, match=r"edge 1 is 0\.5 against 1"):
        histogram += bt.Histogram(bt.Even(2, 0, 2)).fill([1], weights=2)
    assert histogram == before
    with pytest.raises(ValueError, match="Categories differ"):
        bt.Histogram(bt.Categories("a"), bt.Integer(1)) + bt.Histogram(
            bt.Categories("b"), bt.Integer(1)
        )


@pytest.mark.parametrize(
    "make",
    [
        lambda: bt.Even(0, 0, 1),
        lambda: bt.Even(2, 1, 0),
        lambda: bt.Log(2, 0, 1),
        lambda: bt.Integer(2, 2**64),
        lambda: bt.Integer(2, 0, 0),
        lambda: bt.Edges([1]),
        lambda: bt.Edges([2, 1]),
        lambda: bt.Categories(["a", "a"]),
    ],
)
def test_a_bad_axis_is_refused_at_once(make):
    with pytest.raises(ValueError, match=r"\w"):
        make()


def test_pickles_and_copies_are_exact(filled):
    text = pickle.dumps(filled, 0)
    assert b"bintally._" not in text
    assert pickle.loads(text) == copy.deepcopy(filled) == copy.copy(filled) == filled


def test_saving_loses_nothing(filled, tmp_path, tool):
    filled.save(tmp_path / "h.json")
    assert bt.Histogram.load(tmp_path / "h.json") == filled
    assert os.listdir(tmp_path) == ["h.json"]
    tool("merge", "h.json", "h.json", "-o", "twice.json")
    assert bt.Histogram.load(tmp_path / "twice.json") == filled + filled


def test_files_of_the_command_line_open_whole(tool, rng):
    image = rng.integers(0, 9, (5, 6, 3), np.uint8)
    pytest.importorskip("PIL.Image").fromarray(image).save(tool.folder / "a.png")
    tool.write("w.npy", np.full((5, 6), 2**53 + 1))
    tool("hist", "a.png", "--per", "file", "--range", "0:8", "--weight", "w.npy", "-o", "h.json")
    histogram = bt.Histogram.load(tool.folder / "h.json")
    assert [list(axis) for axis in histogram.axes[:2]] == [["a.png"], ["red", "green", "blue"]]
    counts = bt.bincount(image, axis=(0, 1), length=9)[np.newaxis]
    assert_array_equal(histogram.counts(), counts)
    assert_array_equal(histogram.values(), (counts * (2**53 + 1)).astype(float))


@pytest.mark.parametrize("axis", [bt.Log(9, 0.01, 2), bt.Even(9, -1, 1), bt.Integer(3, -2, 2)])
def test_quantile_estimates_are_the_command_lines(axis, values, tool):
    histogram = bt.Histogram(bt.Categories([0, 1], name="slice"), axis).fill(values, axis=0)
    histogram.save(tool.folder / "h.json")
    shown = tool("show", "h.json", "-p", "0,10,60,80.5,100")
    estimate = histogram.quantile([0, 0.1, 0.6, 0.805, 1])
    for got, name in zip(estimate, ("estimate", "lo", "hi"), strict=True):
        assert_allclose(got.T.ravel(), shown.floats(name), rtol=1e-14)
    assert np.isnan(bt.Histogram(axis).quantile(0.5)).all()


def test_hist_takes_it_and_gives_it_back(filled):
    hist, schema = pytest.importorskip("hist"), pytest.importorskip("uhi.schema")
    import uhi.io.json
    from uhi.typing.plottable import PlottableHistogram

    assert isinstance(filled, PlottableHistogram)
    schema.validate({"h": json.loads(json.dumps(filled, default=uhi.io.json.default))})
    theirs = hist.Hist(filled)
    assert_array_equal(theirs.values(), filled.values())
    assert_array_equal(theirs.variances(), filled.variances())
    assert_array_equal(bt.Histogram.from_uhi(theirs).values(flow=True), filled.values(flow=True))


def test_a_round_trip_through_hist_loses_nothing(filled):
    theirs = pytest.importorskip("hist").Hist(filled)
    assert bt.Histogram.from_uhi(theirs) + filled == filled + filled
    tripled = bt.Histogram.from_uhi(theirs + theirs) + filled
    assert_allclose(tripled.values(), 3 * filled.values(), rtol=1e-15)


def test_unknown_variances_stay_unknown(tmp_path):
    hist = pytest.importorskip("hist")
    ours = bt.Histogram(bt.Integer(2), variances=False).fill([0], weights=3)
    ours.save(tmp_path / "h.json")
    saved = json.loads((tmp_path / "h.json").read_text())["histogram"]
    assert hist.Hist(ours).variances() is hist.Hist(saved).variances() is None
    converted = bt.Histogram.from_uhi(hist.Hist.new.Reg(2, 0, 2).Double().fill([0], weight=3))
    assert converted.values().tolist() == [3, 0]
    assert converted.variances() is converted.counts() is None


def test_sums_that_are_not_finite_reach_hist():
    ours = bt.Histogram(bt.Integer(2)).fill([0, 1], weights=[np.inf, np.nan])
    theirs = pytest.importorskip("hist").Hist(ours)
    assert_array_equal(theirs.values(), [np.inf, np.nan])
    assert bt.Histogram.from_uhi(theirs) == ours


def test_converted_axes_bin_as_boosts_do():
    boost = pytest.importorskip("boost_histogram")
    axis, samples = boost.axis, [-1, 0, 1, 2, 3, 4, 5, 9]
    for own in (
        *(axis.Regular(bins, 0, 4, overflow=flow) for bins in (2, 8) for flow in (False, True)),
        *(axis.Variable([0, 1, 4], overflow=flow) for flow in (False, True)),
        axis.Integer(0, 4, overflow=False),
        axis.Regular(2, 0, 4, circular=True),
        axis.Integer(0, 4, circular=True),
    ):
        theirs = boost.Histogram(own)
        ours = bt.Histogram.from_uhi(theirs).fill(samples)
        assert_array_equal(ours.values(), theirs.fill(samples).values(), str(own))
    angles = bt.Histogram.from_uhi(boost.Histogram(axis.Regular(4, 0, 6.28, circular=True)).fill(7))
    assert angles.values().tolist() == [1, 0, 0, 0]
    with pytest.raises(ValueError, match="circular"):
        pickle.loads(pickle.dumps(angles)).fill([7])


def test_histograms_of_hist(tmp_path, values):
    hist = pytest.importorskip("hist")
    import uhi.io
    import uhi.io.json

    theirs = hist.Hist.new.Reg(4, -1, 1, name="x", underflow=False).StrCat(["a", "b"]).Double()
    theirs.fill(values[:, 0], "b", weight=0.5)
    for description in theirs._to_uhi_(), uhi.io.to_sparse(theirs._to_uhi_()):
        text = json.dumps({"one": description, "two": description}, default=uhi.io.json.default)
        (tmp_path / "h.json").write_text(text, encoding="utf-8-sig")
        ours = bt.Histogram.load(tmp_path / "h.json", "two")
        assert ours.axes == (
            bt.Categories(["a", "b", "(other)"]),
            bt.Even(4, -1, 1, open_end=True, name="x"),
        )
        assert_array_equal(ours.values(flow=True)[:, 1:], theirs.values(flow=True).T)
        assert ours.counts() is ours.variances() is None
    with pytest.raises(ValueError, match="one, two"):
        bt.Histogram.load(tmp_path / "h.json")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("{", "", "JSON"),
        ('"values": [0, 1, 0, 0]', '"values": [0, 1, 0]', "shape"),
        ('"values": [0, 1, 0, 0]', '"values": [0, "1", 0, 0]', "numbers"),
        ('"values": [0, 1, 0, 0]', '"values": [1], "index": [[9]]', "invalid entry"),
        ('"bins": 2', '"bins": 2.5', "not a UHI"),
        ('"bins": 2', '"bins": 1000000000', "shape"),
        ('"int"', '"mean"', "storage"),
        ('"storage"', '"store"', "lacks"),
        ('"format": 2', '"format": 3', "format"),
        ('"state": "Qk', '"state": "Qj', "."),
    ],
)
def test_a_damaged_file(tmp_path, old, new, words):
    path = tmp_path / "h.json"
    bt.Histogram(bt.Integer(2)).fill([0]).save(path)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=f"h.json: .*{words}"):
        bt.Histogram.load(path)


def test_an_edited_file_gives_its_visible_numbers(tmp_path):
    path = tmp_path / "h.json"
    bt.Histogram(bt.Integer(2)).fill([0]).save(path)
    path.write_text(path.read_text().replace("[0, 1, 0, 0]", "[0, 5, 0, 0]"))
    with pytest.warns(UserWarning, match="changed after"):
        assert bt.Histogram.load(path).values().tolist() == [5, 0]


def test_mplhep_plots_it(values):
    mplhep = pytest.importorskip("mplhep")
    from matplotlib.figure import Figure

    x, y = values.T
    line, grid = Figure().subplots(2)
    histogram = bt.Histogram(bt.Even(5, -9, 9, name="mass")).fill(x, weights=0.5)
    (drawn,) = mplhep.histplot(histogram, ax=line, yerr=True)
    assert_array_equal(drawn.stairs.get_data().values, histogram.values())
    assert line.get_xlabel() == "mass"
    joint = bt.Histogram(bt.Even(5, -1, 1), bt.Log(3, 0.1, 9)).fill(x, y)
    mesh = mplhep.hist2dplot(joint, ax=grid, cbar=False, flow=None).pcolormesh
    assert_array_equal(mesh.get_array().T, joint.values())


def part_of(seed):
    rng = np.random.default_rng(seed)
    return bt.Histogram(bt.Even(5, 0, 1)).fill(rng.random(99), weights=rng.normal(size=99) ** 31)


def test_dask_sums_it():
    bag = pytest.importorskip("dask.bag")
    parts = bag.from_sequence([part_of(seed) for seed in range(6)], npartitions=3)
    assert parts.sum().compute(scheduler="processes", num_workers=2) == sum(map(part_of, range(6)))


ALLREDUCE = """
import pickle, sys
from mpi4py.MPI import COMM_WORLD as world
total = world.allreduce(pickle.load(open("parts", "rb"))[world.rank])
pickle.dump(total, open(f"total{world.rank}", "wb"))
"""


def test_mpi4py_sums_it(on_ranks, tmp_path):
    parts = [part_of(seed) for seed in range(3)]
    (tmp_path / "parts").write_bytes(pickle.dumps(parts))
    on_ranks(3, sys.executable)("-c", ALLREDUCE)
    assert [pickle.loads(path.read_bytes()) for path in tmp_path.glob("total*")] == [sum(parts)] * 3


@pytest.mark.parametrize(
    ("labels", "name"), [([5, 3], None), ("ab", None), ([0, 5], "channel"), ([0, 1], "channel")]
)
def test_the_tool_merges_categories_as_they_are(tool, labels, name):
    histogram = bt.Histogram(bt.Categories(labels, name=name), bt.Even(2, 0, 1))
    histogram.fill([[0.1], [0.7]], axis=1).save(tool.folder / "h.json")
    tool("merge", "h.json", "h.json", "-o", "sum.json")
    assert bt.Histogram.load(tool.folder / "sum.json") == histogram + histogram


def test_a_file_remembers_that_no_variances_are_wanted(tmp_path):
    histogram = bt.Histogram(bt.Integer(2), variances=False).fill([1])
    histogram.save(tmp_path / "h.json")
    loaded = bt.Histogram.load(tmp_path / "h.json")
    assert loaded.fill([0], weights=2) == histogram.fill([0], weights=2)


def test_adding_axes_of_other_names_warns():
    with pytest.warns(UserWarning, match="'y' to 'x'"):
        bt.Histogram(bt.Integer(2, name="x")) + bt.Histogram(bt.Integer(2, name="y"))


@pytest.mark.parametrize(
    "categories",
    [
        [bt.Categories(["a\tb", "a\nb", "a\0b", "a\0c", "\udce9", "\ud800", "\U0001f600", ""])],
        [bt.Categories([2**64 - 1, -(2**63)], name="page"), bt.Categories([1, 0], name="channel")],
        [bt.Categories(["r", "g"], name="channel"), bt.Categories("ab"), bt.Categories("xyz")],
        [bt.Categories("ab"), bt.Categories([])],
    ],
)
def test_the_tool_opens_whatever_is_saved(tool, categories):
    ours = bt.Histogram(*categories, bt.Even(2, 0, 1, name="x\t"), variances=False)
    shape = tuple(map(len, categories))
    if all(shape):
        ours.fill(np.zeros((*shape, 3)), axis=-1, weights=0.5)
    ours.save(tool.folder / "h.json")
    assert len(tool("show", "h.json").out.splitlines()) == 1 + 2 * np.prod(shape)
    tool("merge", "h.json", "h.json", "-o", "twice.json")
    twice = bt.Histogram.load(tool.folder / "twice.json")
    assert twice == ours + ours
    assert twice.values().shape == (*shape, 2)


def test_the_tool_keeps_and_checks_units(tool):
    units = pytest.importorskip("astropy.units")
    for name in ("m", "km"):
        bt.Histogram(bt.Integer(2)).fill([1] * units.Unit(name)).save(tool.folder / f"{name}.json")
    tool("merge", "m.json", "m.json", "-o", "twice.json")
    assert "'m' and 'km'" in tool("merge", "twice.json", "km.json", status=1).err


def test_saving_leaves_a_file_as_the_shell_would(tmp_path):
    ours = bt.Histogram(bt.Integer(2))
    (tmp_path / "link").symlink_to("n" * 255)
    (tmp_path / "first").touch()
    os.link(tmp_path / "first", tmp_path / "second")
    for name in ("link", "first"):
        ours.save(tmp_path / name)
    assert [bt.Histogram.load(path) for path in tmp_path.iterdir()] == [ours] * 4
    assert (tmp_path / "link").is_symlink()
