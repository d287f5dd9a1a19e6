"""The programs of examples/."""

import subprocess

import numpy as np
import pytest


def lines_of(build, name):
    done = subprocess.run([build / "examples" / name], capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def test_counting_sort(build):
    rising, falling = lines_of(build, "counting_sort")
    assert rising == "-8 -3 -3 0 0 5 5 5 7 12"
    assert falling.split() == rising.split()[::-1]


def test_image_histogram(build):
    before = ["3072 0 0 0", "0 3072 0 0", "0 0 3072 0"]
    assert lines_of(build, "image_histogram") == before + ["768 768 768 768"] * 3


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_hybrid_histogram(on_ranks, has_gpu, count):
    done = on_ranks(count, "examples/hybrid_histogram")()
    *rows, verdict = done.out.splitlines()
    values = np.arange(300_000, dtype=np.uint32) ** 2 * np.uint32(2654435761) >> 24
    assert rows == [f"{value}\t{found}" for value, found in enumerate(np.bincount(values))]
    assert verdict == "verified"
    assert done.err.count("on its GPU" if has_gpu else "on its cores") == count


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_distributed_correlation(on_ranks, count):
    lines = on_ranks(count, "examples/distributed_correlation")().out.splitlines()
    steps = ["allocate", "scatter", "compute", "gather", "free", "verified"]
    assert [line.split()[0] for line in lines] == steps
