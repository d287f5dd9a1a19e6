"""--by, all columns at once, --sum, --std and --stat."""

import json
import math
from collections import Counter, defaultdict
from fractions import Fraction
from xml.etree import ElementTree

import hist
import numpy as np
import pytest

TABLE = "host,code,ms\nb,200,1.5\na,404,4\nb,200,2.5\na,9,NA\nb,404,8\n,200,3\n"


def rows_of(result):
    return [line.split("\t") for line in result.out.splitlines()[1:]]


def rounded_root(square):
    shift = 200
    return float(Fraction(math.isqrt(int(square * 4**shift)), 2**shift))


def exact_figures(cells, ddof):
    """n, missing, min, max, mean, p50, p90, p99, sum and std, each rounded once."""
    values = sorted(Fraction(cell) for cell in cells if cell == cell)
    n, total = len(values), sum(values)
    if n == 0:
        return [0, len(cells), *[np.nan] * 6, 0, np.nan]
    places = (divmod((n - 1) * Fraction(p, 100), 1) for p in (50, 90, 99))
    percentiles = [values[i] + part * (values[min(i + 1, n - 1)] - values[i]) for i, part in places]
    squares = sum((each - total / n) ** 2 for each in values)
    deviation = rounded_root(squares / (n - ddof)) if n > ddof else np.nan
    figures = [n, len(cells) - n, values[0], values[-1], total / n, *percentiles, total, deviation]
    return list(map(float, figures))


@pytest.mark.parametrize("kind", ["floats", "integers", "gaps", "far"])
@pytest.mark.parametrize("groups", [1, 7, 5000])
def test_stats_of_groups_are_exact(tool, rng, groups, kind, device):
    count, ddof = 9000, groups % 2
    keys = [f"k{each}" for each in rng.integers(0, groups, count)]
    values = {
        "floats": rng.normal(size=count) * 10.0 ** rng.integers(-9, 9, count),
        "far": 1e15 + rng.normal(size=count).round(1),
    }.get(kind, rng.integers(-99999, 99999, count)).tolist()
    values = [np.nan if kind == "gaps" and each % 3 == 0 else each for each in values]
    members = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        members[key].append(value)
    text = "k,v\n" + "".join(f"{key},{value}\n" for key, value in zip(keys, values, strict=True))
    result = tool("stats", "--by", "k", "--sum", "--std", "--ddof", ddof, *device, stdin=text)
    assert " ".join(result.header) == "k n missing min max mean p50 p90 p99 sum std"
    assert result.text("k") == sorted(members)
    wanted = [exact_figures(members[key], ddof) for key in sorted(members)]
    np.testing.assert_array_equal(np.array([row[1:] for row in rows_of(result)], float), wanted)


def test_a_large_group_beside_many_small_ones(tool, rng, device):
    keys = np.where(rng.random(3_000_000) < 0.8, 77, rng.integers(0, 9000, 3_000_000))
    values = rng.integers(-(2**40), 2**40, keys.size)
    np.savez(tool.folder / "in.npz", k=keys, v=values)
    options = "-c", "v", "--by", "k", "-p", 30, "--method", "lower", "--sum", "--std", *device
    result = tool("stats", "in.npz", *options, "--threads", 3)
    assert result.out == tool("stats", "in.npz", *options, "--threads", 1).out
    assert result.ints("k") == list(range(9000))
    assert result.ints("n") == np.bincount(keys).tolist()
    for key in 0, 76, 77, 78, 4096, 8999:
        own = values[keys == key]
        assert result.ints("p30")[key] == np.percentile(own, 30, method="lower")
        assert result.ints("sum")[key] == own.sum()
        assert result.floats("std")[key] == pytest.approx(own.std(), 1e-13)


def test_every_way_to_a_row_gives_the_same_figures(tool, rng):
    array = rng.normal(size=(1, 999)).astype("f4")
    np.savez(tool.folder / "in.npz", k=np.zeros(array.shape, "u1"), v=array)
    options = "in.npz", "-c", "v", "--sum", "--std", "--otsu"
    (whole,) = rows_of(tool("stats", *options))
    assert rows_of(tool("stats", *options, "--by", "k")) == [["0", *whole]]
    assert rows_of(tool("stats", *options, "--per", 0)) == [["0", *whole]]


@pytest.mark.parametrize("by", [[], ["--by", "k"]])
@pytest.mark.parametrize("values", [[2**64 - 1] * 3, [-(2**63), -(2**63), 1], [2**53 + 1, 0]])
def test_sums_of_integers_keep_every_digit(tool, values, by):
    text = "k,v\n" + "".join(f"a,{each}\n" for each in [*values, ""])
    result = tool("stats", "-c", "v", "--sum", "-p", 100, *by, stdin=text)
    assert (result.ints("sum"), result.ints("p100")) == ([sum(values)], [max(values)])
    assert result.ints("missing") == [1]


@pytest.mark.parametrize(
    ("keys", "order"),
    [
        (["10", "9", "-1.5", "NA", "", "09"], ["-1.5", "09", "9", "10", "", "NA"]),
        (["10", "9", "X"], ["10", "9", "X"]),
        ([str(-(2**60)), str(-(2**60) - 1)], [str(-(2**60) - 1), str(-(2**60))]),
    ],
)
def test_keys_keep_their_spelling_and_numbers_their_order(tool, keys, order):
    text = "k,v\n" + "".join(f"{key},1\n" for key in keys)
    assert tool("stats", "-c", "v", "--by", "k", stdin=text).text("k") == order


def test_several_keys(tool):
    result = tool("stats", "--by", 1, "--by", "CODE", stdin=TABLE)
    assert result.header[:3] == ["host", "code", "n"]
    assert [row[:4] for row in rows_of(result)] == [
        *[["", "200", "1", "0"], ["a", "9", "0", "1"], ["a", "404", "1", "0"]],
        *[["b", "200", "2", "0"], ["b", "404", "1", "0"]],
    ]
    long = "x" * 300
    text = f"a,b,v\nab,c,1\na,bc,2\n{long},{long},3\n"
    assert tool("stats", "--by", "a", "--by", "b", stdin=text).text("b") == ["bc", "c", long]


def test_all_columns_of_numbers(tool):
    result = tool("stats", stdin=TABLE)
    assert (result.header[0], result.text("column")) == ("column", ["code", "ms"])
    assert result.text("max") == ["404", "8"]
    assert tool("stats", "-c", "ms", "-c", 2, stdin=TABLE).text("column") == ["ms", "code"]
    grouped = tool("stats", "--by", "host", stdin=TABLE)
    assert grouped.header[:2] == ["column", "host"]
    assert grouped.ints("n") == [1, 2, 3, 1, 1, 3]
    assert tool("stats", stdin="k,v\na,1\n").header[0] == "n"
    assert tool("stats", stdin="1 5\n2 7\n").text("column") == ["1", "2"]
    assert tool("stats", stdin="a,a,\n1,2,3\n").ints("max") == [1, 2, 3]
    assert tool("stats", stdin=f"id,x\n{2**63 + 1},0.5\n").text("max") == [str(2**63 + 1), "0.5"]
    assert tool("stats", stdin="k,a,b\nx,1,2\ny,3,4\nTotal,4,6\n").ints("n") == [2, 2]
    assert "'note'" in tool("stats", stdin="a,note\n1,\n").err
    assert "one number or two" in tool("stats", stdin="1,5\n2,25\n", status=1).err


def test_columns_are_matched_by_name_in_any_order(tool):
    files = tool.write("a.csv", "x,y,z\n1,10,\n"), tool.write("b.tsv", "z\ty\tx\n7\t20\t2\n")
    result = tool("stats", *files, "--sum")
    assert dict(zip(result.text("column"), result.ints("sum"), strict=True)) == {
        "x": 3,
        "y": 30,
        "z": 7,
    }
    assert tool("stats", *files[::-1], "--sum").out == result.out
    shouted = tool.write("d", "X,Y,Z\n1,2,3\n")
    assert tool("stats", files[0], shouted).text("column") == ["X", "Y", "Z"]
    assert tool("stats", stdin="m,M\n1,2\n").text("column") == ["m", "M"]
    halves = tool.write("e", "x,y\n1,\n"), tool.write("f", "x,y\n,2\n")
    assert tool("stats", *halves).ints("max") == [1, 2]
    assert tool("stats", *files, "--per", "file").header[:2] == ["column", "file"]
    assert "no column" in tool("stats", *files, tool.write("c", "x,y\n1,2\n"), status=1).err


@pytest.mark.parametrize("threads", [1, 3])
def test_a_wide_table(tool, rng, threads):
    table = rng.integers(0, 999, (400, 700))
    np.savetxt(tool.folder / "in", table, "%d", ",", header=",".join(f"c{i}" for i in range(700)))
    assert tool("stats", "in", "--sum", "--threads", threads).ints("sum") == table.sum(0).tolist()


def test_count_in_groups(tool, rng, device):
    rows = list(zip(rng.choice(list("abc"), 90000), rng.integers(-3, 12, 90000), strict=True))
    text = "k,v\na,NA\n" + "".join(f"{k},{v}{'.0' * (v % 2)}\n" for k, v in rows)
    result = tool("count", "--by", "k", *device, stdin=text)
    assert result.header == ["k", "value", "count"]
    assert [((k, int(v)), int(n)) for k, v, n in rows_of(result)] == sorted(Counter(rows).items())
    assert "90000 counted, 1 missing" in result.err
    assert tool("count", "-c", 2, "--by", 1, stdin="a,x\nb,x\n").header[0] == "1"
    top = tool("count", "-c", "host", "--by", "code", "--top", 1, stdin=TABLE)
    assert rows_of(top) == [["9", "a", "1"], ["200", "b", "2"], ["404", "a", "1"]]


def events(rng, count=20000):
    keys = rng.choice([2, 10, 33], count)
    x, y = rng.normal(keys, 5), rng.normal(1e9, 1, count)
    return keys, x, y, "k,x,y\n" + "".join(map("{},{},{}\n".format, keys, x, y))


def test_groups_share_their_bins(tool, rng, device):
    keys, x, _, text = events(rng)
    whole = tool("hist", "-c", "x", stdin=text)
    result = tool("hist", "-c", "x", "--by", "k", *device, stdin=text)
    assert result.text("lo") == whole.text("lo") * 3
    edges = [*whole.floats("lo"), whole.floats("hi")[-1]]
    wanted = [np.histogram(x[keys == key], edges)[0] for key in (2, 10, 33)]
    assert result.ints() == np.ravel(wanted).tolist()
    tool("hist", "-c", "x", "--by", "k", "-o", "out.npy", stdin=text)
    assert np.array_equal(tool.load("out.npy"), wanted)
    assert tool("hist", "-c", "x", "--by", "k", stdin="k,x\n").out == "k\tlo\thi\tcount\n"


def test_a_profile(tool, rng, device):
    keys, x, y, text = events(rng)
    options = "-c", "x", "--edges", "-99,-90,5,99", "--stat", "mean,std:y", "--stat", "max", *device
    result = tool("hist", *options, "--by", "k", stdin=text)
    assert result.header == ["k", "lo", "hi", "count", "mean", "std", "max"]
    for key, lo, hi, _, *found in np.array(rows_of(result), float):
        wanted = exact_figures(y[(keys == key) & (lo <= x) & (x < hi)].tolist(), 0)
        np.testing.assert_array_equal(found, [wanted[4], wanted[9], wanted[3]])
    weighted = "x,y,w\n1,2,1\n1,6,3\n1,NA,1\n"
    result = tool("hist", "-c", "x", "--stat", "mean:y", "--weight", "w", stdin=weighted)
    assert result.floats("mean") == [5]
    assert "1 missing" in result.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("hist -c ms --stat mean", "needs a column"),
        ("hist -c ms --stat mode:ms", "mean, std"),
        ("hist -c ms --stat mean:ms --stat std:code", "one column"),
        ("hist -c ms --stat mean:ms --density", "--density"),
        ("hist -c ms --stat max:ms --error-bars", "mean"),
        ("stats --by host --per page", "--by"),
        ("count -c ms --by host -o out.npy", "--by"),
    ],
)
def test_options_that_do_not_go_together(tool, arguments, words):
    assert words in tool(*arguments.split(), stdin=TABLE, status=2).err


@pytest.mark.parametrize("extra", [[], ["--stat", "mean:y"], ["--by", "j"]])
def test_saved_groups_merge_into_one_run(tool, extra):
    tool.write("a.csv", "k,j,x,y\n10,p,1,1\n9,q,2,0.5\n")
    tool.write("b.csv", "k,j,x,y\n100,p,1,7\n9,r,2,3\n")
    options = "-c", "x", "--range", "0:2", "--by", "k", *extra
    for name in "ab":
        tool("hist", f"{name}.csv", *options, "-o", f"{name}.json")
    whole = tool("hist", "a.csv", "b.csv", *options, "--format", "json").out
    assert tool("merge", "b.json", "a.json", "--format", "json").out == whole
    shown = rows_of(tool("show", stdin=whole))
    direct = rows_of(tool("hist", "a.csv", "b.csv", *options))
    assert [row for row in shown if row in direct] == direct
    opened = hist.Hist(json.loads(whole)["histogram"])
    assert (list(opened.axes[0]), opened.axes[0].name) == (["10", "100", "9"], "k")


def test_any_key_survives_saving(tool):
    text = b"channel,x\n" + b"b,1\n" * 2000 + b'"a\0\n\xff",1\n'
    options = "hist", "-c", "x", "--by", "channel"
    tool(*options, "-o", "out.json", stdin=text)
    assert tool("show", "out.json").out == tool(*options, stdin=text).out
    assert "--stat std:COL" in tool("show", "out.json", "--stat", "std", status=1).err


def test_groups_are_plotted_side_by_side_on_one_scale(tool):
    text = "k,x\n" + "a,1\n" * 8 + "b,1\n" * 2
    title, names, bars = tool("hist", "--by", "k", "--title", "T", stdin=text).out.splitlines()
    assert (title, names.split()) == ("T", ["a:", "count", "b:", "count"])
    first, second = bars[:40].count("█"), bars[40:].count("█")
    assert first // 4 == second > 0


def texts_of(svg):
    tree = ElementTree.fromstring(svg)
    assert {each.tag.split("}")[1] for each in tree.iter()} <= {
        "svg",
        "title",
        "g",
        "rect",
        "path",
        "text",
    }
    return [each.text for each in tree.iter() if each.tag.endswith("text")]


def test_svg_is_titled_and_labelled_from_its_input(tool):
    tool.write("t.csv", 'host,"<ms>",y\n<script>,1,5\n"a\x1b&",2,-3\n')
    options = "hist", "t.csv", "-c", 2, "--format", "svg"
    found = texts_of(tool(*options, "--by", "host").raw)
    assert found[0] == "<ms> by host in t.csv"
    assert {"<ms>", "count", "<script>", "a\\x1b&"} <= set(found)
    title = "</text> & " * 20
    assert texts_of(tool(*options, "--title", title).raw)[0] == title
    assert "mean of y" in texts_of(tool(*options, "--stat", "mean:y", "--error-bars").raw)
    assert texts_of(tool("hist", "--format", "svg", stdin="mass\n1\n").raw).count("mass") == 2
