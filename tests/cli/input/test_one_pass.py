"""What a later pass needs is kept as binary values: in memory, and past 256 MiB in TMPDIR."""

import gzip
import os
import subprocess
import sys

import numpy as np
import pytest
import zstandard

NOWHERE = {**os.environ, "TMPDIR": "/no/such/folder"}
PEAK = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2][2])"


@pytest.mark.parametrize("command", ["hist", "stats", "count", "sort", "sort -c v", "stats --by k"])
def test_a_pipe_needs_no_temporary_file(tool, command):
    text = b"k,v\n" + b"".join(b"a,%d\n" % (each % 999) for each in range(2000)) * 900 + b"a,0.5\n"
    wanted = tool(*command.split(), tool.write("in", text)).raw
    assert tool(*command.split(), stdin=text, env=NOWHERE).raw == wanted
    assert tool(*command.split(), stdin=gzip.compress(text, 1), env=NOWHERE).raw == wanted


@pytest.mark.parametrize("threads", [1, 4])
def test_values_whose_types_change_along_the_text(tool, rng, threads):
    runs = [rng.integers(-top, top, 70_000) for top in (99, 2**20, 99, 2**40, 99)]
    text = "\nNA\n".join("\n".join(map(str, run)) for run in runs)
    values = np.concatenate(runs)
    options = tool.write("in", text), "--threads", threads
    result = tool("stats", *options, "--sum", "-p", 10, "--method", "lower")
    assert result.ints("sum") + result.ints("missing") == [values.sum(), 4]
    assert result.ints("p10") == [np.percentile(values, 10, method="lower")]
    assert tool("count", *options).ints() == np.unique_counts(values).counts.tolist()
    edges = "--range", f"{-(2**40)}:{2**40}", "--width", 2**39
    assert tool("hist", *options, *edges).ints()[:4] == np.bincount((values >> 39) + 2).tolist()


def test_long_identifiers_among_empty_cells_stay_with_their_rows(tool, rng):
    rows = [(i % 3, [2**60 + i, 2**63 + i, ""][rng.integers(3)], i) for i in range(30000)]
    tool.write("in", "k,id,x\n" + "".join("{},{},{}\n".format(*row) for row in rows))
    sums = [sum(row[i] or 0 for row in rows if row[0] == k) for i in (1, 2) for k in range(3)]
    assert tool("stats", "in", "--by", "k", "--sum").ints("sum") == sums
    tool.write("x", "".join(f"{row[2]}\n" for row in rows))
    wanted = [sum(x for _, each, x in rows if each and each >> 63 == top) for top in (0, 1)]
    for weights in "x", "./x":
        options = "-c", "id", "--edges", f"0,{2**63},{2**64 - 1}", "--weight", weights
        assert tool("hist", "in", *options).ints("sumw") == wanted


def test_remarks_are_made_once(tool):
    tool.write("in", "Title\n\nv\n" + "5%\n\n6%\n" * 9)
    tool.write("w", "Weights\n\nw\n" + "1\n" * 18)
    for arguments in ["stats"], ["count"], ["sort"], ["hist", "--weight", "w"]:
        said = tool(*arguments, "in").err
        assert [said.count(each) for each in ("'Title'", "the unit", "blank")] == [1, 1, 1]
    assert said.count("'Weights'") == 1


@pytest.mark.parametrize("ending", [[], [7.5]])
def test_mostly_distinct_values_then_repeats(tool, rng, ending):
    values = np.concatenate([rng.random(300_000), np.tile(rng.random(999), 600), ending])
    tool("count", "-o", "out.npy", stdin="\n".join(map(str, values)))
    found = tool.load("out.npy")
    assert all(map(np.array_equal, (found["value"], found["count"]), np.unique_counts(values)))


def test_past_the_budget(tool, build):
    """Each frame has 2^20 rows and 8 MiB of values. Two keys in three are of one large group."""
    values = np.arange(2**20) % 1024 + 0.5
    keys = np.where(np.arange(2**20) % 3, 0, np.arange(2**20) % 997)
    frame = zstandard.compress("".join(map("{} {}\n".format, keys, values)).encode(), 1)
    tool.write("fits", frame * 32)
    tool.write("spills", frame * 64)
    by = "-c", 2, "--by", 1, "-p", 50, "--method", "inverted_cdf"
    assert tool("stats", "fits", "-c", 2, env=NOWHERE).ints("n") == [2**25]
    assert "TMPDIR" in tool("hist", "spills", "-c", 2, env=NOWHERE, status=1).err
    result = tool("stats", "spills", *by, env={**os.environ, "TMPDIR": str(tool.folder)})
    assert result.ints("n") == (64 * np.bincount(keys)).tolist()
    medians = [np.percentile(values[keys == key], 50, method="inverted_cdf") for key in range(997)]
    assert result.floats("p50") == medians
    assert sorted(os.listdir(tool.folder)) == ["fits", "spills"]
    measured = [sys.executable, "-S", "-c", PEAK, tool.program, "hist", "spills", "-c", "2"]
    *rows, peak = subprocess.check_output(
        [*measured, "--width", "512"], cwd=tool.folder
    ).splitlines()
    assert [int(row.split()[-1]) for row in rows[1:]] == [2**25, 2**25]
    assert int(peak) < 350 * 1024 or "sanitize" in build.name
