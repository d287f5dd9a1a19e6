"""project, and stats --per DIM."""

import os
import subprocess

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

STATS = {
    "median": np.median,
    "mean": np.mean,
    "min": np.min,
    "max": np.max,
    "sum": np.sum,
    "p25": lambda stack, axis: np.percentile(stack, 25, axis),
}
NODATA = [(42113, "s", 0, "9", True)]


@pytest.mark.parametrize("stat", STATS)
@pytest.mark.parametrize("order", ["C", "F"])
def test_an_array(tool, rng, device, stat, order):
    stack = rng.integers(0, 5000, (6, 7, 11)).astype("u2", order=order)
    tool.write("in.npy", stack)
    for axis, given in (0, ()), (1, ("--axis", 1)), (2, ("--axis", -1)):
        tool("project", "in.npy", "--stat", stat, *given, "-o", "out.npy", *device)
        assert_array_equal(tool.load("out.npy"), STATS[stat](stack, axis), strict=True)


def test_several_colour_images(tool, rng):
    stack = rng.integers(0, 256, (5, 9, 8, 3), "u1")
    names = [f"{index}.png" for index in range(5)]
    for name, pixels in zip(names, stack, strict=True):
        Image.fromarray(pixels).save(tool.folder / name)
    tool("project", *names, "-o", "out.png")
    assert_array_equal(np.asarray(Image.open(tool.folder / "out.png")), np.median(stack, 0))
    Image.fromarray(stack[0, :, :7]).save(tool.folder / "3.png")
    assert (
        "3.png is 9 x 7, but 0.png is 9 x 8" in tool("project", *names, "-o", "x.png", status=1).err
    )
    assert "one image" in tool("project", "0.png", "-o", "x.png", status=1).err
    assert not (tool.folder / "x.png").exists()


def test_an_imagej_stack_keeps_its_channels_and_scale(tool, rng):
    stack = rng.integers(0, 999, (4, 2, 9, 8), "u2")
    about = {"axes": "ZCYX", "unit": "um", "spacing": 3, "Labels": list("abcdefgh")}
    for name in "a.tif", "b.tif":
        tifffile.imwrite(tool.folder / name, stack, imagej=True, resolution=(2, 2), metadata=about)
    tool("project", "a.tif", "b.tif", "--stat", "max", "-o", "out.tif")
    with tifffile.TiffFile(tool.folder / "out.tif") as out:
        assert_array_equal(out.asarray(), stack.max(0), strict=True)
        assert (out.series[0].axes, out.imagej_metadata["unit"]) == ("CYX", "um")
        assert not {"slices", "Labels"} & set(out.imagej_metadata)
        assert out.pages[0].resolution == (2, 2)


@pytest.mark.parametrize(("stat", "wanted"), [("median", 2), ("sum", 4), ("max", 3)])
def test_nodata_is_left_out(tool, stat, wanted):
    stack = np.int16([[[1, 9]], [[9, 9]], [[3, 9]]])
    tifffile.imwrite(tool.folder / "in.tif", stack, photometric="minisblack", extratags=NODATA)
    tool("project", "in.tif", "--stat", stat, "-o", "out.tif")
    with tifffile.TiffFile(tool.folder / "out.tif") as out:
        assert_array_equal(out.asarray(), [[wanted, np.nan]])
        assert out.pages[0].tags[42113].value == "nan"


def test_memory_follows_a_band(tool, rng):
    """The stack has 200 MiB, and is decoded to a temporary file."""
    page = rng.integers(0, 9, (1024, 1024), "u2")
    with tifffile.TiffWriter(tool.folder / "in.tif") as file:
        for index in range(100):
            file.write(page // 8 + index, compression="zlib", compressionargs={"level": 1})
    peaks = []
    for arguments in ["--help"], ["project", "in.tif", "-o", "out.npy"]:
        child = subprocess.Popen(
            [tool.program, *arguments], cwd=tool.folder, stdout=subprocess.DEVNULL
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        peaks.append(usage.ru_maxrss << 10)
    assert_array_equal(tool.load("out.npy"), page // 8 + 49.5)
    if b"libasan" not in tool.program.read_bytes():  # which keeps what is freed
        assert peaks[1] < peaks[0] + (120 << 20)


@pytest.mark.parametrize("stat", ["p", "p101", "p1,2", "mode"])
def test_a_wrong_statistic(tool, stat):
    tool.write("in.npy", np.zeros((2, 2)))
    assert "--stat" in tool("project", "in.npy", "--stat", stat, "-o", "out.npy", status=2).err


@pytest.mark.parametrize("code", ["i8", "u1", "f4"])
@pytest.mark.parametrize("dim", [0, 1, -1])
def test_stats_of_each_slice_are_those_of_the_slice_alone(tool, rng, device, code, dim):
    arrays = (rng.integers(0, 200, (2, 3, 4, 2)) + (2**62 if code == "i8" else 0)).astype(code)
    if code == "f4":
        arrays[:, 1, :2] = arrays[..., 0] = np.nan
    names = [tool.write(f"{index}.npy", array) for index, array in enumerate(arrays)]
    result = tool("stats", *names, "--per", dim, "--otsu", *device)
    assert result.header[:3] == ["slice", "n", "missing"]
    rows = result.out.splitlines()[1:]
    assert len(rows) == arrays[0].shape[dim]
    for index, row in enumerate(rows):
        alone = tool.write("alone.npy", np.take(arrays, index, dim + (dim >= 0)).ravel())
        assert row == f"{index}\t" + tool("stats", alone, "--otsu").out.splitlines()[1]


def test_stats_of_each_row_and_channel(tool, rng):
    pixels = rng.integers(0, 256, (3000, 5, 3), "u1")
    Image.fromarray(pixels).save(tool.folder / "in.png")
    result = tool("stats", "in.png", "--per", 0)
    assert result.text("channel")[:4] == ["0", "1", "2", "0"]
    assert_allclose(result.floats("p90"), np.percentile(pixels, 90, 1).ravel())
    assert "array of 1 to" in tool("stats", "--per", 0, stdin="1\n2\n", status=1).err
