"""equalize and stretch."""

import numpy as np
import pytest
from PIL import Image


def equalized(plane):
    cdf = np.cumsum(np.bincount(plane.ravel()))
    darkest = cdf[plane.min()]
    return np.rint((cdf[plane] - darkest) * np.iinfo(plane.dtype).max / (plane.size - darkest))


def through_png(tool, pixels, *command):
    Image.fromarray(pixels).save(tool.folder / "in.png")
    tool(*command, "in.png", "-o", "out.png")
    return np.asarray(Image.open(tool.folder / "out.png"))


@pytest.mark.parametrize("code", ["u1", "u2"])
def test_grey_png(tool, rng, device, code):
    pixels = rng.integers(20, 90, (31, 47), code)
    assert np.array_equal(through_png(tool, pixels, "equalize", *device), equalized(pixels))


def test_colours_are_mapped_apart_and_alpha_is_kept(tool, rng):
    pixels = (rng.integers(0, 50, (20, 30, 4)) + np.arange(4) * 40).astype("u1")
    wanted = [*(equalized(pixels[..., i]) for i in range(3)), pixels[..., 3]]
    assert np.array_equal(through_png(tool, pixels, "equalize"), np.dstack(wanted))


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_stack_shares_one_mapping_unless_asked(tool, rng, order):
    stack = (rng.integers(0, 900, (3, 9, 11)) * [[[1]], [[2]], [[3]]]).astype("u2", order=order)
    tool("equalize", tool.write("in.npy", stack), "-o", "out.npy")
    assert np.array_equal(tool.load("out.npy"), equalized(stack))
    tool("equalize", "in.npy", "--per", 0, "-o", "out.npy")
    assert np.array_equal(tool.load("out.npy"), [equalized(page) for page in stack])


def test_stretch(tool, device):
    ramp = np.arange(101, dtype="u1")[None]
    wanted = np.rint((ramp.clip(10, 61) - 10.0) * 5)
    assert np.array_equal(through_png(tool, ramp, "stretch", "--clip", "10,61", *device), wanted)
    assert np.array_equal(through_png(tool, ramp * 0 + 7, "stretch", *device), ramp * 0 + 7)


def test_refusals(tool):
    Image.new("P", (3, 2)).save(tool.folder / "palette.png")
    floats = tool.write("floats.npy", np.zeros((2, 2), "f4"))
    line = tool.write("line.npy", np.zeros(4, "u1"))
    assert "palette" in tool("equalize", "palette.png", "-o", "out.png", status=1).err
    assert "f32" in tool("stretch", floats, "-o", "out.png", status=1).err
    assert "pixels" in tool("stretch", line, "-o", "out.png", status=1).err
    assert "rising" in tool("stretch", line, "--clip", "9,1", "-o", "out.png", status=2).err
    assert "-o" in tool("equalize", line, status=2).err
    assert not list(tool.folder.glob("out*"))
