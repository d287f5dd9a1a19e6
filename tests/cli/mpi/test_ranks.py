"""bintally-mpi gives what bintally gives, and fails as one program."""

import gzip
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def files(tool, rng):
    reals = rng.normal(size=(60, 50)).astype(np.float32)
    reals[rng.random(reals.shape) < 0.01] = np.nan
    tool.write("reals.npy", reals)
    tool.write("fortran.npy", np.asfortranarray(rng.integers(-999, 999, (11, 5, 4))))
    tool.write("swapped.npy", rng.integers(-(2**40), 2**40, 5001).astype(">i8"))
    tool.write("weights.npy", np.ldexp(rng.normal(size=(60, 50)), rng.integers(-99, 99, (60, 50))))
    tool.write("mask.npy", rng.random((60, 50)) < 0.7)
    tool.write("records.npy", np.rec.fromarrays(rng.random((3, 999)), names="x,y,w"))
    tool.write("two.npy", np.array([5, 3], np.int8))
    tool.write("empty.npy", np.zeros((4, 0)))
    tool.write("levels.raw", rng.integers(0, 300, 70_001, np.uint16).tobytes())
    tool.write("packed.npy.gz", gzip.compress((tool.folder / "reals.npy").read_bytes()))
    for i in range(5):
        pixels = rng.integers(0, 50 * (i + 1), (9 + 20 * i, 14, 3), np.uint8)
        Image.fromarray(pixels).save(tool.folder / f"photo{i}.png")
        cells = [*rng.integers(-5, 10 ** (i + 1), 200), "NA", 0.5 if i == 3 else 1]
        tool.write(f"words{i}.txt", "".join(f"word{cell}\n" for cell in cells[: 50 * i]))
        tool.write(f"table{i}.csv", "v,w\n" + "".join(f"{cell},{i}\n" for cell in cells))


def arguments_of(line, folder):
    words = shlex.split(line)
    matches = [sorted(path.name for path in folder.glob(w)) if "*" in w else [w] for w in words]
    return [word for match in matches for word in match]


def check_same(tool, ranked, line):
    arguments = arguments_of(line, tool.folder)
    output = tool.folder / arguments[-1] if "-o" in arguments else None
    alone = tool(*arguments)
    wanted = output.read_bytes() if output else b""
    if output:
        output.write_text("an earlier result")
    names = set(os.listdir(tool.folder))
    together = ranked(*arguments)
    assert (together.raw, together.err) == (alone.raw, alone.err)
    assert not output or output.read_bytes() == wanted
    assert set(os.listdir(tool.folder)) == names


COMMON = [
    "hist reals.npy --weight weights.npy --mask mask.npy -o out.json",
    "count photo*.png --per file",
    "stats table*.csv -c v -p 0.5,50,99.9 --otsu",
    "stats table*.csv --by w --sum --std",
    "sort reals.npy --argsort --reverse -o out.npy",
    "convolve levels.raw --dtype u16 --taps 1,4,6,4,1 -o out.raw",
]
OTHERS = [
    "hist levels.raw --dtype u16",
    "hist reals.npy --crop 7:41,3:-3 --per 1 --bins 4",
    "hist records.npy -c x -c y --weight w --bins 3",
    "hist fortran.npy -c 2 --bins 5",
    "hist photo*.png --format plot",
    "hist photo*.png --per file --bins 3",
    "hist table*.csv -c v --weight w",
    "hist reals.npy packed.npy.gz weights.npy --mask mask.npy --log",
    "hist two.npy",
    "count levels.raw --dtype u16 --nodata 7 --top 5",
    "count table0.csv table4.csv -c v -o out.npy",
    "count photo*.png",
    "count two.npy photo1.png --per file --format plot",
    "count empty.npy",
    "stats swapped.npy two.npy --method nearest",
    "stats photo*.png --otsu",
    "stats table*.csv --per file -c v -o out.csv",
    "stats reals.npy --per file",
    "count words*.txt",
    "count words*.txt --per file --top 2 --format plot",
    "count table*.csv -c v --by w",
    "count table*.csv -c v --text",
    "stats table*.csv --sum --std",
    "stats records.npy -c x -c y",
    "stats swapped.npy --sum --std",
    "stats table*.csv --by v --per file",
    "hist table*.csv -c w --by v --stat mean:w -o out.json",
    "hist table*.csv -c v --by w -o out.svg",
    "hist fortran.npy -c 0 --by 1 --bins 2",
    "sort levels.raw --dtype u16 -o out.raw",
    "sort swapped.npy",
    "sort fortran.npy --argsort",
    "sort two.npy -o out.npy",
    "sort empty.npy -o out.npy",
    "correlate reals.npy --taps .1,.2,.7 --axis 0 --mode mirror --origin centre -o out.npy",
    "correlate reals.npy --taps .1,.2,.7 -o out.csv",
    "convolve fortran.npy --taps two.npy --axis 0 --mode constant --constant 3 -o out.tif",
    "correlate two.npy --taps 1,2,3,4,5,6,7",
    "correlate empty.npy --taps 1,2 -o out.npy",
]


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("count", "line"),
    [(count, line) for count in (1, 2, 3, 7) for line in COMMON]
    + [((3, 7, 2)[i % 3], line) for i, line in enumerate(OTHERS)],
)
def test_the_result_is_that_of_one_process(tool, on_ranks, count, line):
    check_same(tool, on_ranks(count), line)


@pytest.mark.usefixtures("files", "gpu")
@pytest.mark.parametrize("line", COMMON)
def test_two_ranks_share_a_gpu(tool, on_ranks, line):
    command, rest = line.split(" ", 1)
    check_same(tool, on_ranks(2), f"{command} --device cuda {rest}")


def test_long_text_is_relayed_in_order(tool, on_ranks, rng):
    tool.write("keys.npy", rng.integers(0, 9, 5_000_000, np.int8))
    check_same(tool, on_ranks(3), "sort keys.npy -o out.txt")


def test_a_large_group_stays_on_the_ranks(tool, on_ranks, rng):
    keys = np.where(rng.random(2_500_000) < 0.9, 5, rng.integers(0, 9, 2_500_000))
    tool.write("in.npy", np.stack([keys, rng.integers(0, 2**60, keys.size)], 1))
    check_same(tool, on_ranks(3), "stats in.npy -c 1 --by 0 --sum --std")


def test_real_files(tool, on_ranks, data):
    tables = " ".join(str(path) for path in sorted(data.glob("tables/cms_*.csv")))
    check_same(tool, on_ranks(3), f"hist {tables} -c M --weight pt1 --log --bins 50 --range 2:200")


def test_what_cannot_be_divided_is_left_to_one_rank(tool, on_ranks):
    piped = on_ranks(3)("count", stdin="2\n1\n2\n")
    assert piped.out == "value\tcount\n1\t1\n2\t2\n"
    assert "rank 0 works alone, as a pipe" in piped.err
    tool.write("signal.txt", "1\n2\n3\n4\n5\n6\n")
    text = on_ranks(2)("correlate", "signal.txt", "--taps", "1,10")
    assert text.out.split() == ["21", "32", "43", "54", "65", "16"]
    assert "rank 0 works alone" in text.err
    assert on_ranks(2)("sort", tool.write("words.txt", "b\na\n")).out == "a\nb\n"


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("hist photo*.png absent.png -o out.tsv", 1, "rank 2: absent.png: No such file"),
        ("stats photo*.png cut.png photo*.png -o out.tsv", 1, "cut.png"),
        ("count table*.csv bad.csv -c v --per file -o out.tsv", 1, "bad.csv"),
        ("hist photo0.png reals.npy -o out.tsv", 1, "has 1 channels"),
        ("hist reals.npy --weight two.npy -o out.tsv", 1, "fewer values"),
        ("hist two.npy --weight swapped.npy -o out.tsv", 1, "more values"),
        ("sort cut.npy -o out.npy", 1, "cut.npy is cut short"),
        ("correlate long.npy --taps 1,2 -o out.npy", 1, "more bytes than its header"),
        ("sort reals.npy -o absent/out.npy", 1, "cannot write"),
        ("sort reals.npy --format raw -o /dev/full", 1, "No space left"),
        ("correlate reals.npy --taps oops -o out.npy", 2, "neither a file nor a list"),
        ("hist reals.npy --bins 0 -o out.tsv", 2, "--bins"),
        ("equalize photo0.png", 2, "not a command"),
    ],
)
def test_a_failure_is_told_once_and_leaves_outputs_whole(tool, on_ranks, line, status, words):
    array, photo = ((tool.folder / name).read_bytes() for name in ("reals.npy", "photo4.png"))
    tool.write("cut.npy", array[:-9])
    tool.write("long.npy", array + bytes(4))
    tool.write("cut.png", photo[:-500])
    tool.write("bad.csv", "v,w\n1,1\noops,1\n")
    outputs = [tool.write(name, "an earlier result") for name in ("out.tsv", "out.npy")]
    names = set(os.listdir(tool.folder))
    failed = on_ranks(3)(*arguments_of(line, tool.folder), status=status)
    (message,) = (text for text in failed.err.splitlines() if text.startswith("bintally"))
    assert words in message
    assert failed.out == ""
    assert [path.read_text() for path in outputs] == ["an earlier result"] * 2
    assert set(os.listdir(tool.folder)) == names


def test_one_ranks_write_fails(tool, on_ranks):
    tool.write("keys.npy", np.zeros(3 << 20, np.uint8))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))

    arguments = "sort", "keys.npy", "--argsort", "-o", "out.npy"
    failed = on_ranks(3)(*arguments, status=1, preexec_fn=limit_files)
    assert "rank 2: cannot write out.npy: File too large" in failed.err
    assert os.listdir(tool.folder) == ["keys.npy"]


@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_rank_leaves_nothing(tool, on_ranks, victim):
    tool.write("signal.npy", np.ones(1 << 22))
    tool.write("taps.npy", np.ones(1 << 20))
    ranked = on_ranks(2)
    arguments = "correlate", "signal.npy", "--taps", "taps.npy", "--method", "direct"
    command = [*ranked.launcher, ranked.program, *arguments, "-o", "out.npy"]
    with subprocess.Popen(command, cwd=tool.folder, stderr=subprocess.DEVNULL) as job:
        while not list(tool.folder.glob(".bintally-*")):
            assert job.poll() is None
            time.sleep(0.01)
        children = Path(f"/proc/{job.pid}/task").glob("*/children")
        pids = sorted(int(pid) for path in children for pid in path.read_text().split())
        os.kill(pids[victim], signal.SIGKILL)
        assert job.wait(timeout=60) != 0
    # The janitor that removes the file may outlive the launcher.
    deadline = time.monotonic() + 60
    while list(tool.folder.glob(".bintally-*")) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert sorted(os.listdir(tool.folder)) == ["signal.npy", "taps.npy"]


# One write each, so that the ranks' lines cannot mingle.
PEAK = """
import os, resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
os.write(2, b"peak %d\\n" % resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def test_a_ranks_memory_follows_its_slice(tool, on_ranks):
    tool.write("keys.raw", bytes(range(256)) * (1 << 19))
    peaks = []
    for count in (2, 7):
        ranked = on_ranks(count)
        ranked.launcher = [*ranked.launcher, sys.executable, "-c", PEAK]
        lines = ranked("sort", "keys.raw", "--dtype", "u8", "-o", "out.raw").err.splitlines()
        peaks.append(max(int(line.split()[1]) for line in lines if line.startswith("peak")))
    assert peaks[1] < peaks[0] - 64 * 1024


@pytest.mark.parametrize(
    "line",
    ["hist --dtype f32", "sort --range 0:99", "sort --dtype f64 --n 5", "correlate --taps 300"],
)
def test_bench(on_ranks, device, line):
    result = on_ranks(2 if "cuda" in device else 7)("bench", *line.split(), *device)
    assert result.text("matched") == ["yes"]
    assert result.text("device") == [device[1]]
