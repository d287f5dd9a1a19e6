"""generate, info, bench, and what all commands share."""

import csv

import numpy as np
import pytest


@pytest.mark.parametrize(
    "command",
    [
        "hist",
        "count",
        "stats",
        "sort",
        "equalize",
        "stretch",
        "median",
        "generate",
        "info",
        "bench",
    ],
)
def test_help(tool, command):
    assert command in tool("--help").out
    assert f"  bintally {command}" in tool(command, "--help").out


def test_unknown_commands(tool):
    assert "not a command" in tool("frobnicate", status=2).err
    assert "usage" in tool(status=2).err


@pytest.mark.parametrize("dist", ["uniform", "constant", "normal", "zipf", "sorted"])
@pytest.mark.parametrize("dtype", ["i8", "u64", "f16", "f32", "f64"])
def test_generated_text_and_npy_agree(tool, dtype, dist):
    options = ["generate", "--n", 1000, "--dtype", dtype, "--dist", dist, "--range", "3:90"]
    tool(*options, "-o", "out.npy")
    array = tool.load("out.npy")
    assert array.shape == (1000,)
    assert 3 <= array.min() <= array.max() <= 90
    assert (len(set(array)) == 1) == (dist == "constant")
    assert np.array_equal(np.array(tool(*options).out.split(), array.dtype), array)


def test_seeds(tool):
    first, again, other = (
        tool("generate", "--n", 9, "--dtype", "u32", "--seed", seed).out for seed in (1, 1, 2)
    )
    assert first == again != other


def test_generate_refuses_a_range_beyond_the_type(tool):
    result = tool("generate", "--n", 1, "--dtype", "u8", "--range", "0:256", status=2)
    assert "0 to 255" in result.err


def test_info_on_a_file(tool):
    out = tool("info", tool.write("in.npy", np.array([[0.1, np.nan, -2]], "f4"))).out
    facts = dict(line.split(maxsplit=1) for line in out.splitlines())
    wanted = {"type": "f32", "shape": "1 x 3", "samples": "3", "min": "-2", "max": "0.1"}
    assert wanted.items() <= facts.items()


def test_a_missing_gpu(tool):
    assert "no GPU" in tool("hist", "--device", "cuda:99", stdin="1\n", status=1).err


@pytest.mark.parametrize("options", ["", "--bins 7", "--dtype f32 --dist zipf --n 1001"])
def test_bench_checks_its_answers(tool, device, options):
    result = tool("bench", "hist", "--strategy", "all", *options.split(), *device)
    assert set(result.text("matched")) == {"yes"}
    assert len(result.text("ms")) == 6 if "cuda" in device else "portable" in result.out


@pytest.mark.usefixtures("gpu")
def test_bench_with_any_launch_and_too_many_bins(tool):
    launch = ["--grid", 10, "--block", 20, "--coarsen", 3]
    assert tool("bench", "hist", "--strategy", "all", *launch).text("matched") == ["yes"] * 6
    result = tool("bench", "hist", "--strategy", "all", "--dtype", "i32", "--bins", "2^22")
    assert result.text("matched") == ["yes", *["does not fit"] * 4, "yes"]


@pytest.mark.parametrize(
    ("options", "stages"),
    [
        ("--range -500:500 --fill-block 96 --count-block 64", {"range", "count", "scan", "fill"}),
        ("--range -2000000000:2000000000 --dist normal", {"radix"}),
    ],
)
def test_bench_sort_reports_the_stages_that_ran(tool, device, options, stages):
    out = tool("bench", "sort", "--n", 100001, *options.split(), *device).out
    (row,) = csv.DictReader(out.splitlines())
    assert (row.pop("n"), row.pop("verified")) == ("100001", "yes")
    # The CPU needs no range once a sample has shown that counting would not pay.
    stages = stages | {"total"} | ({"upload", "range", "download"} if "cuda" in device else set())
    assert {name for name, ms in row.items() if float(ms) > 0} == {f"{s}_ms" for s in stages}


def test_bench_refuses_the_wrong_options(tool):
    assert "bench hist" in tool("bench", "sort", "--bins", 3, status=2).err
    assert "multiple of 32" in tool("bench", "sort", "--scan-block", 33, status=2).err
