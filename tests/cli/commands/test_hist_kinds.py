"""Weights, masks, several axes, slices and regions, on each device."""

import math

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def photo(tool, rng):
    pixels = rng.integers(0, 256, (1500, 1001, 3), np.uint8)  # more than one chunk
    Image.fromarray(pixels).save(tool.folder / "photo.png", compress_level=0)
    return pixels


def by_channel(pixels):
    return np.array([np.bincount(pixels[..., i].ravel(), minlength=256) for i in range(3)])


def test_channels_mask_and_crop(tool, photo, rng, device):
    mask = rng.integers(0, 2, photo.shape[:2]).astype(np.float32)
    tool.write("mask.npy", mask)
    options = ["--mask", "mask.npy", "--crop", "7:-3,100:", "-o", "out.npy", *device]
    result = tool("hist", "photo.png", *options)
    wanted = mask[7:-3, 100:] != 0
    assert np.array_equal(tool.load("out.npy"), by_channel(photo[7:-3, 100:][wanted]))
    assert f"{3 * (~wanted).sum()} masked" in result.err


def test_rows_of_an_image(tool, photo):
    tool("hist", "photo.png", "--per", 0, "--crop", "1390:1400", "-o", "out.npy")
    assert np.array_equal(tool.load("out.npy"), [by_channel(row) for row in photo[1390:1400]])
    result = tool("hist", "photo.png", "--per", 1, "--crop", ":,5:7", "--bins", 1)
    assert result.ints("slice") == [5, 5, 5, 6, 6, 6]
    assert result.ints("channel") == [0, 1, 2] * 2


def test_two_channels_jointly(tool, photo, device):
    tool("hist", "photo.png", "-c", "Blue", "-c", 0, "-o", "out.npy", *device)
    wanted = np.histogram2d(photo[..., 2].ravel(), photo[..., 0].ravel(), [range(257)] * 2)[0]
    assert np.array_equal(tool.load("out.npy"), wanted)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dim", [0, 1, -1])
def test_slices_of_a_region_from_a_pipe(tool, rng, order, dim):
    array = np.asarray(rng.integers(0, 9, (61, 170, 203)), ">i4", order=order)
    array[0, 0, 0] = 1000  # outside the region, so it must not widen the range
    stored = tool.write("in.npy", array).read_bytes()
    tool("hist", "--per", dim, "--crop", "1:60,:,-50:", "-o", "out.npy", stdin=stored)
    slices = np.moveaxis(array[1:60, :, -50:], dim, 0)
    assert np.array_equal(tool.load("out.npy"), [np.bincount(each.ravel()) for each in slices])


def test_a_million_short_rows(tool, rng, device):
    array = rng.integers(0, 3, (10**6, 4), np.int16)
    tool("hist", tool.write("in.npy", array), "--per", 0, "-o", "out.npy", *device)
    assert np.array_equal(tool.load("out.npy"), (array[..., None] == range(3)).sum(axis=1))


@pytest.mark.parametrize("order", ["C", "F"])
def test_columns_of_an_array_from_a_pipe(tool, rng, order):
    array = np.asarray(rng.integers(0, 5, (400000, 4)), order=order)
    stored = tool.write("in.npy", array).read_bytes()
    tool("hist", "-c", 3, "-c", 1, "--weight", 0, "-o", "out.npy", stdin=stored)
    wanted = np.histogram2d(array[:, 3], array[:, 1], [range(6)] * 2, weights=array[:, 0])[0]
    assert tool.load("out.npy").dtype == np.int64
    assert np.array_equal(tool.load("out.npy"), wanted)


def test_eight_axes_of_mixed_kinds_and_types(tool, rng, device):
    types = ["u1", "<f4", ">i2", "<f8", "<u8", "<f2", "?", ">i4"]
    records = np.zeros(50000, [("label", "U3"), *zip("abcdefgh", types, strict=True)])
    for name in "abcdefgh":
        records[name] = rng.integers(0, 9, len(records))
    columns = [word for name in "abcdefgh" for word in ("-c", name)]
    own = "--log=b --range b=1:100 --edges c=0,1,5 --wrap=e --range e=0:1 --width h=3"
    options = [*columns, "--bins", 2, "--range", "0:8", *own.split(), *device]
    tool("hist", tool.write("in.npy", records), *options, "-o", "out.npy")
    records["e"] %= 2
    edges = dict.fromkeys("adfg", (0, 4, 8))
    edges |= {"b": (1, 10, 100), "c": (0, 1, 5), "e": (0, 1, 2), "h": (0, 3, 6, 9)}
    points = np.array([records[name].astype(float) for name in "abcdefgh"]).T
    wanted = np.histogramdd(points, [edges[name] for name in "abcdefgh"])[0]
    assert np.array_equal(tool.load("out.npy"), wanted)


def test_a_joint_table_names_its_axes(tool):
    tool.write("in.npy", np.array([(0, 0), (2, 2), (2, 0)], [("x", "f8"), ("y", "f4")]))
    result = tool("hist", "in.npy", "-c", "x", "-c", "y", "--bins", 2, "--density")
    assert result.header == ["x_lo", "x_hi", "y_lo", "y_hi", "count", "density"]
    assert result.ints() == [1, 0, 1, 1]
    assert result.floats("density") == [1 / 3, 0, 1 / 3, 1 / 3]


def test_sums_are_those_of_fsum(tool, rng, device):
    keys = rng.integers(0, 5, 100000)
    weights = rng.normal(size=keys.size) * 10.0 ** rng.integers(-150, 150, keys.size)
    files = [tool.write("keys.npy", keys), "--weights", tool.write("weights.npy", weights)]
    result = tool("hist", *files, *device)
    groups = [weights[keys == key] for key in range(5)]
    assert result.floats("sumw") == [math.fsum(group) for group in groups]
    assert result.floats("error") == [math.sqrt(math.fsum(group**2)) for group in groups]


@pytest.mark.parametrize(
    ("weights", "total"),
    [
        (f"{2**53}\n1\n0\n", "9007199254740993"),
        ("1e300\n1e-300\n-1e300\n", "1e-300"),
        ("1\nNA\n2\n", "nan"),
    ],
)
def test_weights_as_text(tool, weights, total):
    tool.write("keys.txt", "0\n0\n0\n")
    assert tool("hist", "keys.txt", "--weight", "-", stdin=weights).text("sumw") == [total]


def test_files_are_pooled_or_kept_apart(tool):
    files = [tool.write("a.txt", "1\n2\n").name, tool.write("b.npy", np.array([2, 3], "u2")).name]
    assert tool("hist", *files).ints() == [1, 2, 1]
    result = tool("hist", *files, "--per", "file")
    assert result.text("file") == ["a.txt"] * 3 + ["b.npy"] * 3
    assert result.ints() == [1, 1, 0, 0, 1, 1]


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("name", ["naive", "privatized", "aggregated", "coarsened", "per-thread"])
def test_strategies(tool, photo, name):
    tool("hist", "photo.png", "--strategy", name, "-o", "out.npy")
    assert np.array_equal(tool.load("out.npy"), by_channel(photo))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("grid.npy --weight three.txt", "fewer values"),
        ("three.txt --mask grid.npy", "more values"),
        ("grid.npy --mask turned.npy", "is 3 x 2, but grid.npy is 2 x 3"),
        ("grid.npy -c 3", "no column '3'; it has 0 to 2"),
        ("grid.npy -c 0 --weight w", "neither a column of grid.npy nor a file"),
        ("grid.npy --crop 0:3", "reaches outside grid.npy, which is 2 x 3"),
        ("grid.npy --crop :,:,:", "more dimensions"),
        ("grid.npy turned.npy --per 0", "3 slices"),
        ("three.txt --per 0", "needs an image"),
        ("three.txt --weight huge.txt", "does not fit in 64 bits"),
        ("records.npy", "choose a field with -c: x, X, or 1 to 2"),
    ],
)
def test_inputs_that_do_not_go_together(tool, options, words):
    tool.write("grid.npy", np.zeros((2, 3)))
    tool.write("turned.npy", np.zeros((3, 2)))
    tool.write("records.npy", np.zeros(2, [("x", "f8"), ("X", "f8")]))
    tool.write("three.txt", "1\n1\n1\n")
    tool.write("huge.txt", f"{2**62}\n" * 3)
    assert words in tool("hist", *options.split(), status=1).err
