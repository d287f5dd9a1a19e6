"""Saved histograms: merge, show and --like, and both directions with hist and uhi."""

import json
import math

import hist
import numpy as np
import pytest
import uhi.io.json
import uhi.schema
from PIL import Image


def strictly(text):
    return json.loads(text, parse_constant=pytest.fail)


def opened(tool, name):
    text = (tool.folder / name).read_text()
    uhi.schema.validate(strictly(text))
    return hist.Hist(json.loads(text, object_hook=uhi.io.json.object_hook)["histogram"])


def save(tool, name, content):
    return tool.write(name, json.dumps(content, default=uhi.io.json.default))


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        (["--bins", 8, "--range", "0:4"], "regular"),
        (["--bins", 8, "--range", "-4:4"], "variable"),
        (["--bins", 10, "--range", "0:1"], "variable"),
        (["--bins", 7, "--range", "0.1:3", "--log"], "variable"),
        (["--edges", "-inf,0,1,inf"], "variable"),
    ],
)
def test_hist_gets_the_same_bins(tool, rng, options, kind):
    values = np.round(rng.standard_normal(3000), 1)
    values = values[~np.isin(values, [0, 1, 3, 4])]
    values = np.append(values, np.nextafter(values, -9))
    tool("hist", tool.write("in.npy", values), *options, "-o", "out.json")
    saved = opened(tool, "out.json")
    assert strictly((tool.folder / "out.json").read_text())["histogram"]["axes"][0]["type"] == kind
    assert np.array_equal(
        saved.values(flow=True), saved.copy().reset().fill(values).values(flow=True)
    )


def test_hist_gets_weights_names_and_channels(tool):
    text = 'x,"y ""\\é",w\n0,1,0.5\n0,1,2\n9,0,1\n'
    tool(
        "hist",
        "-c",
        "x",
        "-c",
        'y "\\é',
        "--weight",
        "w",
        "--range",
        "0:1",
        "-o",
        "out.json",
        stdin=text,
    )
    saved = opened(tool, "out.json")
    assert saved.axes.name == ("x", 'y "\\é')
    assert (saved[0, 1].value, saved[0, 1].variance, saved[hist.overflow, 0].value) == (
        2.5,
        4.25,
        1,
    )
    Image.new("RGB", (3, 2), (1, 2, 3)).save(tool.folder / "in.png")
    tool("hist", "in.png", "--per", "file", "-o", "out.json")
    assert opened(tool, "out.json")["in.png", "green", 2] == 6
    tool("hist", "--range", "0:23", "--wrap", "-o", "out.json", stdin="25\n-23")
    assert opened(tool, "out.json")[1] == 2


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--edges", "-inf,1,1,2,inf"],
        ["--per", "file"],
        ["--bins", 3, "--wrap"],
        ["--weight", "w"],
        ["-c", "w", "--bins", 2],
    ],
)
def test_saving_loses_nothing(tool, options):
    tool.write("in.csv", f"x,w\n1,inf\n2,NA\nNA,1\n{2**60},3\n{2**60 + 1},1e-300\n")
    direct = tool("hist", "in.csv", "-c", "x", *options)
    tool("hist", "in.csv", "-c", "x", *options, "-o", "out.json")
    opened(tool, "out.json")
    assert tool("show", "out.json") == direct
    assert (
        tool("show", "out.json", "--format", "json").raw == (tool.folder / "out.json").read_bytes()
    )


def test_merging_equals_one_run(tool):
    weights = [["1e300", "0.1"], ["1", "2"], ["-1e300", "1e-30"]]
    for i, part in enumerate(weights):
        tool.write(f"{i}.csv", "x,w\nNA,1\n9,1\n" + "".join(f"{i / 4},{w}\n" for w in part))
        bins = ["--like", "0.json"] if i else ["--edges", "0,1,2"]
        tool("hist", f"{i}.csv", "-c", "x", "--weight", "w", *bins, "-o", f"{i}.json")
    whole = tool(
        "hist",
        "0.csv",
        "1.csv",
        "2.csv",
        "-c",
        "x",
        "--weight",
        "w",
        "--like",
        "0.json",
        "--format",
        "json",
    )
    assert tool("merge", "1.json", "0.json", "2.json", "--format", "json") == whole
    assert tool("show", stdin=whole.raw).floats("sumw") == [math.fsum([0.1, 1, 2, 1e-30]), 0]


def test_merging_different_axes_shows_the_difference(tool):
    for name, options in (
        ("a", ["0,1,2"]),
        ("b", ["0,1.5,2"]),
        ("c", ["0,2"]),
        ("d", ["0,1,2", "--per", "file"]),
    ):
        tool("hist", "--edges", *options, "-o", f"{name}.json", stdin="1")
    assert "edge 1 is 1 against 1.5" in tool("merge", "a.json", "b.json", status=1).err
    assert "2 bins against 1" in tool("merge", "a.json", "c.json", "-o", "a.json", status=1).err
    assert "'standard input'" in tool("merge", "a.json", "d.json", status=1).err
    assert tool("merge", "a.json", "a.json").ints() == [0, 2]
    assert "--like" in tool("hist", "--like", "a.json", "--bins", 2, stdin="1", status=2).err


@pytest.mark.parametrize("form", ["bare", "wrapped", "sparse"])
@pytest.mark.parametrize("storage", ["Double", "Int64", "Weight"])
def test_histograms_of_hist(tool, rng, storage, form):
    axes = [
        hist.axis.Regular(5, 0, 1, name="x", underflow=False),
        hist.axis.StrCategory(["a", "b"], name="kind", overflow=False),
        hist.axis.Variable([0, 0.1, 1], name="y"),
    ]
    theirs = hist.Hist(*axes, storage=getattr(hist.storage, storage)())
    weight = rng.random(99) if storage == "Weight" else None
    theirs.fill(1.2 * rng.random(99), rng.choice(["a", "b"], 99), rng.random(99), weight=weight)
    forms = {
        "bare": theirs,
        "wrapped": {"h": theirs},
        "sparse": uhi.io.to_sparse(theirs._to_uhi_()),
    }
    result = tool("show", save(tool, "in.json", forms[form]))
    assert result.header[:3] == ["kind", "x_lo", "x_hi"]
    assert result.floats("count" if weight is None else "sumw") == list(
        theirs.values().swapaxes(0, 1).flat
    )
    tool("merge", "in.json", "in.json", "-o", "out.json")
    assert (
        opened(tool, "out.json").project("x", "kind", "y")[:, :, :].values().tolist()
        == (2 * theirs).values().tolist()
    )


def test_ours_merges_with_theirs(tool):
    tool("hist", "--bins", 4, "--range", "0:2", "-o", "ours.json", stdin="0\n2\n3")
    save(tool, "theirs.json", hist.Hist.new.Regular(4, 0, 2).Double().fill([0, 1, -1]))
    for names in (["ours.json", "theirs.json"], ["theirs.json", "ours.json"]):
        result = tool("merge", *names)
        assert result.ints() == [2, 0, 1, 1]
        assert "1 below, 1 above" in result.err
    assert tool("hist", "--like", "theirs.json", stdin="0.5\n2").ints() == [0, 1, 0, 0]


def test_whole_sums_merge_with_others(tool):
    for name, weight in (("a.json", 2), ("b.json", 0.5)):
        save(tool, name, hist.Hist.new.Regular(1, 0, 1).Double().fill([0], weight=weight))
    assert tool("merge", "a.json", "b.json", "a.json").floats("sumw") == [4.5]


def test_percentiles_are_estimates_with_their_bins(tool):
    tool("hist", "--edges", "0,1,2,4", "-o", "in.json", stdin="-1\n0\n2\n3\nNA")
    rows = tool("show", "in.json", "-p", "0,50,75,100").out.split("\n")
    assert rows[0] == "percentile\testimate\tlo\thi"
    assert rows[1:5] == ["0\tnan\t-inf\t0", "50\t1\t0\t1", "75\t3\t2\t4", "100\t4\t2\t4"]


def test_an_edited_file_is_taken_as_it_stands(tool):
    saved = strictly(tool("hist", "--format", "json", stdin="1\n2").out)
    saved["histogram"]["storage"]["values"][1] = 7
    result = tool("show", save(tool, "in.json", saved))
    assert result.ints() == [7, 1]
    assert "was changed" in result.err


def test_one_of_several_is_chosen_by_name(tool):
    save(
        tool,
        "in.json",
        {name: hist.Hist.new.Regular(n, 0, 1).Double() for name, n in (("a", 1), ("b", 2))},
    )
    assert "a, b" in tool("show", "in.json", status=1).err
    assert tool("show", "in.json", "-c", "b").ints() == [0, 0]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[0, 1, 1, 0]", "[0, 1, 1]", "a list of 3 where axis 0 has 4"),
        ("[0, 1, 1, 0]", '[0, 1, "x", 0]', "other than a number"),
        ('"bins": 2', '"bins": 1000000000', "a list of 4"),
        ('"int"', '"mean"', "has no counts"),
        ('"int"', '"mode"', "not int, double"),
        ('"uhi_schema": 1', '"uhi_schema": 2', "uhi_schema"),
        ('"format": 2', '"format": 3', "does not know"),
        ('"state": "QklOVEFMTFkCAAAAAQ', '"state": "QklOVEFMTFkCAAAAAg', "checksum"),
        ("\n}}", "", "JSON"),
        ('{"histogram": ', "[" * 9999, "depth"),
    ],
    ids=range(10),
)
def test_damaged_files(tool, old, new, words):
    text = tool("hist", "--format", "json", stdin="1\n2").out
    assert old in text
    assert words in tool("show", stdin=text.replace(old, new), status=1).err


@pytest.mark.parametrize(
    "axis",
    [
        hist.axis.Variable([-math.inf, 0, 1, math.inf]),
        hist.axis.Regular(3, 3, 0),
        hist.axis.Regular(2, 3, 0.25, underflow=False),
    ],
    ids=["infinite", "descending", "descending-without-flow"],
)
def test_boosts_odd_axes(tool, axis):
    theirs = hist.Hist(axis).fill([-1, -1, 0.5, 0.5, 0.5, 2.5])
    result = tool("show", save(tool, "in.json", theirs))
    rows = zip(result.floats("lo"), result.floats("hi"), result.ints(), strict=True)
    assert list(rows) == sorted(
        (*sorted(ends), count) for ends, count in zip(axis, theirs.values(), strict=True)
    )
    assert f"{2 * (axis.edges[0] > 0)} below, 0 above" in result.err


def test_empty_categories(tool):
    save(
        tool,
        "in.json",
        hist.Hist.new.Regular(2, 0, 1).StrCategory([], growth=True, name="k").Double(),
    )
    assert tool("show", "in.json").out == "k\tlo\thi\tcount\n"
    tool("merge", "in.json", "in.json", "-o", "out.json")
    assert tool("show", "out.json").ints() == []
    assert "no categories" in tool("show", "in.json", "--format", "svg", status=1).err
