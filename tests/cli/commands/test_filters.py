"""correlate, convolve and their benchmark."""

import os

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

MODES = ["wrap", "reflect", "mirror", "nearest", "constant"]


def test_circular_by_default(tool, device):
    signal = "1\n2\n3\n4\n5\n6\n"
    assert (
        tool("correlate", "--taps", "1,10", *device, stdin=signal).out == "21\n32\n43\n54\n65\n16\n"
    )
    assert (
        tool("convolve", "--taps", "1,10", *device, stdin=signal).out == "61\n12\n23\n34\n45\n56\n"
    )


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("command", ["correlate", "convolve"])
def test_each_mode_and_axis_as_scipy_has_it(tool, rng, command, mode):
    array = np.asfortranarray(rng.integers(-999, 999, (5, 6, 7), "i2"))
    tool.write("in.npy", array)
    constant = ["--constant", 4] * (mode == "constant")
    for axis, method in enumerate(["auto", "direct", "fft"]):
        options = ["--origin", "centre", "--mode", mode, "--axis", axis, "--method", method]
        tool(command, "in.npy", "--taps", "3,-1,4,1", *options, *constant, "-o", "out.npy")
        wanted = getattr(ndimage, command + "1d")(array, [3, -1, 4, 1], axis, float, mode, 4)
        assert np.array_equal(tool.load("out.npy"), wanted)


@pytest.mark.parametrize(
    ("given", "result"), [("f2", "f4"), ("f4", "f4"), ("f8", "f8"), ("u1", "f8")]
)
def test_the_type_of_the_result(tool, given, result):
    tool("correlate", tool.write("in.npy", np.ones(3, given)), "--taps", 2, "-o", "out.npy")
    assert tool.load("out.npy").dtype == result


@pytest.mark.parametrize(
    "taps",
    ["1\n.5\n2", "tap\r\n1\r\n0.5\r\n2\r\n", "1, .5, 2\n", "[1 .5 2]", np.array([1, 0.5, 2])],
)
def test_taps_in_a_file(tool, taps):
    name = tool.write("taps.npy" if isinstance(taps, np.ndarray) else "taps.txt", taps)
    assert tool("convolve", "--taps", name, stdin="1\n0\n0\n0").out.split() == [
        "1",
        "0.5",
        "2",
        "0",
    ]


@pytest.mark.parametrize(("shape", "axis"), [((9000011,), 0), ((2, 4500007), 0), ((2, 4500007), 1)])
def test_a_long_signal_is_filtered_in_slabs(tool, rng, shape, axis):
    array = rng.integers(0, 1000, shape).astype(">i8" if len(shape) == 1 else "i4")
    taps = np.zeros(300 if shape[axis] > 2 else 3, int)
    taps[[0, -1]] = 1, 1000
    options = ["--taps", tool.write("taps.npy", taps), "--axis", axis, "--origin", 1]
    tool("correlate", tool.write("in.npy", array), *options, "-o", "out.npy")
    wanted = np.roll(array, 1, axis) + 1000 * np.roll(array, 2 - len(taps), axis)
    assert np.array_equal(tool.load("out.npy"), wanted)


def test_a_mapped_signal_needs_no_copy(tool):
    tool("generate", "--n", "2e7", "--dtype", "f32", "-o", "in.npy")
    tool(
        "convolve",
        "in.npy",
        "--taps",
        "0,1",
        "-o",
        "out.npy",
        env=os.environ | {"TMPDIR": "absent"},
    )
    assert np.array_equal(tool.load("out.npy"), np.roll(tool.load("in.npy"), 1))


def test_a_missing_value_spoils_its_windows_only(tool):
    assert tool("correlate", "--taps", "1,1", stdin="1\nNA\n3\n4").out.split() == [
        "nan",
        "nan",
        "7",
        "5",
    ]


def test_an_image_is_rounded_and_clipped(tool, rng):
    pixels = rng.integers(0, 256, (6, 9, 3), "u1")
    Image.fromarray(pixels).save(tool.folder / "in.png")
    result = tool("convolve", "in.png", "--taps", "-.5,2,-.5", "--origin", 1, "-o", "out.png")
    wanted = ndimage.convolve1d(pixels, [-0.5, 2, -0.5], 1, float, "reflect").round()
    assert np.array_equal(Image.open(tool.folder / "out.png"), wanted.clip(0, 255))
    assert f"{np.sum(wanted != wanted.clip(0, 255))} of 162 samples were clipped" in result.err


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ([], 2, "--taps"),
        (["--taps", "0,25 0,5"], 2, "neither a file nor a list"),
        (["--taps", "1,,2"], 2, "neither a file nor a list"),
        (["--taps", "empty.txt"], 1, "no taps"),
        (["--taps", "square.npy"], 1, "one dimension"),
        (["--taps", "1", "--mode", "edge"], 2, "nearest"),
        (["--taps", "1", "--constant", "1"], 2, "--mode constant"),
        (["--taps", "1", "--axis", "1"], 2, "--axis"),
    ],
)
def test_refusals(tool, options, status, words):
    tool.write("empty.txt", "")
    tool.write("square.npy", np.ones((2, 2)))
    assert words in tool("correlate", *options, stdin="1\n2\n", status=status).err


@pytest.mark.parametrize("dtype", ["f32", "i16"])
def test_bench(tool, device, dtype):
    result = tool("bench", "correlate", "--n", 20011, "--taps", 300, "--dtype", dtype, *device)
    assert result.text("used")[1:] == ["direct", "fft"]
    assert result.text("matched") == ["yes"] * 3
