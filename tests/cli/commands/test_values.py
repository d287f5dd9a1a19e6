"""sort, count and stats."""

from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

CODES = ["?", "i1", "u2", ">i4", "u8", "f2", "f4", "f8"]
LARGE = 2**63 + 1


def samples(rng, code, shape=5000):
    return np.abs(rng.normal(0, 30, shape)).round(1).clip(0, 120).astype(code)


@pytest.mark.parametrize("code", CODES)
def test_sort(tool, rng, code):
    array = np.asfortranarray(samples(rng, code, (50, 70)))
    tool("sort", tool.write("in.npy", array), "-o", "out.npy")
    assert np.array_equal(tool.load("out.npy"), np.sort(array, axis=None))
    order = tool("sort", "in.npy", "--argsort", "--reverse").out.split()
    assert list(map(int, order)) == list(np.argsort(-array.astype("f8"), axis=None, kind="stable"))


def test_sort_text(tool, device):
    text = "time\n3\nNA\n-1.5\n\n2\n"
    assert tool("sort", *device, stdin=text).out == "-1.5\n2\n3\nnan\n"
    assert tool("sort", "--argsort", "--descending", *device, stdin=text).out == "1\n0\n3\n2\n"
    assert tool("sort", *device, stdin=f"{LARGE}\n7\n").out == f"7\n{LARGE}\n"
    assert tool("sort", *device).out == ""


@pytest.mark.parametrize(
    ("text", "words"),
    [(f"{LARGE}\n-1\n", "no one type"), (f"{LARGE}\n0.5\n", "exactly"), ("1\n2\noops", "line 3")],
)
@pytest.mark.parametrize("command", ["sort", "count", "stats"])
def test_nothing_is_rounded_or_dropped_in_silence(tool, command, text, words):
    kept = tool.write("out.csv", "kept")
    assert words in tool(command, "-o", kept, stdin=text, status=1).err
    assert kept.read_text() == "kept"


@pytest.mark.parametrize("code", CODES)
def test_count(tool, rng, code):
    array = samples(rng, code)
    values, counts = np.unique(array, return_counts=True)
    result = tool("count", tool.write("in.npy", array))
    assert result.header == ["value", "count"]
    assert np.array_equal(np.array(result.floats("value")).astype(code), values)
    assert result.ints() == list(counts)
    tool("count", "in.npy", "-o", "out.npy")
    assert tool.load("out.npy").tolist() == list(zip(values, counts, strict=True))


def test_count_merges_batches_and_files(tool, rng, device):
    first, second = rng.integers(-9, 3e5, 9_000_000, "i4"), rng.integers(0, 200, 100, "u1")
    files = tool.write("a.npy", first), tool.write("b.npy", second), tool.write("c.txt", "7\nNA")
    result = tool("count", *files, "-o", "out.npy", *device)
    values, counts = np.unique(np.concatenate([first, second, [7]]), return_counts=True)
    assert np.array_equal(tool.load("out.npy")["value"], values)
    assert np.array_equal(tool.load("out.npy")["count"], counts)
    assert "9000102 samples: 9000101 counted, 1 missing" in result.err


def test_count_top_and_missing_values(tool):
    result = tool("count", "--top", 2, stdin=f"5\n{LARGE}\nNA\n{LARGE}\n3\nNaN\nnull\n")
    assert result.out == f"value\tcount\n{LARGE}\t2\n3\t1\n"
    assert "3 missing" in result.err
    assert tool("count", stdin="0.0\n-0.0\nnan\n").out == "value\tcount\n0\t2\n"
    assert tool("count").out == "value\tcount\n"


def test_channels_and_files_are_kept_apart(tool):
    Image.new("RGB", (3, 2), (9, 8, 7)).save(tool.folder / "a.png")
    tool.write("b.txt", "0.5\n")
    out = tool("count", "a.png", "b.txt", "--per", "file", "--format", "csv").out
    assert out.split() == [
        *["file,channel,value,count", "a.png,0,9,6", "a.png,1,8,6", "a.png,2,7,6"],
        "b.txt,0,0.5,1",
    ]
    assert tool("stats", "a.png", "b.txt", "--per", "file").floats("mean") == [9, 8, 7, 0.5]
    assert "--per file" in tool("stats", "a.png", "b.txt", status=1).err
    assert "-c" in tool("sort", "a.png", status=1).err
    assert tool("sort", "a.png", "-c", "green").out == "8\n" * 6
    assert tool("count", "a.png", "--format", "plot").out.startswith("red: count\n9  6 │███")


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest", "inverted_cdf"])
@pytest.mark.parametrize("code", ["i1", "u8", "f8"])
def test_stats(tool, rng, code, method):
    array = samples(rng, code, 1002)
    result = tool("stats", tool.write("in.npy", array), "-p", "0,12.5,75", "--method", method)
    assert result.header == ["n", "missing", "min", "max", "mean", "p0", "p12.5", "p75"]
    found = list(map(float, result.out.split()[8:]))
    mean = float(sum(map(Fraction, array.tolist())) / array.size)
    assert found[:5] == [1002, 0, array.min(), array.max(), mean]
    assert found[5:] == pytest.approx(np.percentile(array, [0, 12.5, 75], method=method), 1e-15)


def test_stats_rereads_a_long_pipe(tool, rng, device):
    array = rng.normal(size=17_000_001).astype("f4")
    result = tool("stats", "--dtype", "f32", "-p", 50, *device, stdin=array.tobytes())
    assert np.float32(result.text("p50")[0]) == np.median(array)


def test_percentiles_are_exact_decimals(tool):
    result = tool("stats", "-p", "99.9%, 10,.05", stdin="0\nNA\n1\n")
    assert result.out.split()[5:] == [
        "p99.9",
        "p10",
        "p0.05",
        "2",
        "1",
        "0",
        "1",
        "0.5",
        "0.999",
        "0.1",
        "0.0005",
    ]
    assert tool("stats", "--method", "lower", stdin=f"{LARGE}\n").ints("p50") == [LARGE]
    assert tool("stats", "--otsu", stdin="NA\n").out.split()[9:] == ["0", "1", *["nan"] * 7]
    tiny = "0." + "0" * 30 + "1"
    assert tool("stats", "-p", tiny, "--method", "higher", stdin="1\n2\n").out.split()[-1] == "2"
    for bad in ("101", "-1", "5,", "1e1", "half"):
        assert "percentages" in tool("stats", "-p", bad, status=2).err


def test_otsu(tool):
    assert tool("stats", "--otsu", stdin="-10\n-11\n-12\n200\n201\n").ints("otsu") == [-10]
    assert tool("stats", "--otsu", stdin="4\n4\n").ints("otsu") == [4]
    assert tool("stats", "--otsu", stdin="0\n1.5\n255\n256\n").floats("otsu") == [1.5]
    assert tool("stats", "--otsu", stdin=f"0\n5\n{LARGE}\n").ints("otsu") == [5]


def test_cumulative_weights_are_rounded_once(tool):
    weights = tool.write("w.npy", np.array([2.0**53, 1, 1]))
    result = tool("hist", "--weight", weights, "--cumulative", stdin="0\n1\n2\n")
    assert result.floats("cumulative")[-1] == 2**53 + 2
