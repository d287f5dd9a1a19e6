"""The median filter of images, sounds and columns."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage
from scipy.io import wavfile


def test_colours_are_filtered_apart_and_alpha_is_kept(tool, rng, device):
    pixels = rng.integers(0, 256, (20, 30, 4), "u1")
    Image.fromarray(pixels).save(tool.folder / "in.png", dpi=(254, 254))
    tool("median", "in.png", "--size", 5, "-o", "out.png", *device)
    out = Image.open(tool.folder / "out.png")
    wanted = np.dstack([ndimage.median_filter(pixels[..., :3], (5, 5, 1)), pixels[..., 3]])
    assert_array_equal(out, wanted)
    assert out.info["dpi"] == (254, 254)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    ("size", "sizes"), [("4", (1, 4, 4)), ("1x7", (1, 1, 7)), ("3X2x21", (3, 2, 21))]
)
def test_sizes_count_from_the_last_dimension(tool, rng, order, size, sizes):
    stack = rng.normal(size=(4, 9, 11)).astype("f4", order=order)
    options = "--size", size, "-p", 30, "--mode", "wrap"
    tool("median", tool.write("in.npy", stack), *options, "-o", "out.npy")
    assert_array_equal(
        tool.load("out.npy"), ndimage.percentile_filter(stack, 30, sizes, mode="wrap")
    )


def test_the_colours_of_an_array_are_not_columns(tool, rng):
    pixels = rng.integers(0, 256, (8, 9, 3), "u1")
    tool("median", tool.write("in.npy", pixels), "-o", "out.npy")
    assert_array_equal(tool.load("out.npy"), ndimage.median_filter(pixels, (3, 3, 1)))


def test_a_calibrated_stack_keeps_its_calibration(tool, rng):
    tifffile = pytest.importorskip("tifffile")
    stack = rng.integers(0, 999, (3, 5, 6), "u2")
    about = {"axes": "ZYX", "unit": "um", "min": 3.0, "max": 900.0}
    tifffile.imwrite(tool.folder / "in.tif", stack, imagej=True, metadata=about)
    tool("median", "in.tif", "-o", "out.tif")
    with tifffile.TiffFile(tool.folder / "out.tif") as out:
        assert [out.imagej_metadata[name] for name in ("unit", "min", "max")] == ["um", 3, 900]
        assert_array_equal(out.asarray(), ndimage.median_filter(stack, (1, 3, 3)))


@pytest.mark.parametrize("code", ["i2", "i4", "f4"])
def test_nodata_stays_and_is_left_out_of_the_windows(tool, rng, code):
    rasterio = pytest.importorskip("rasterio")
    heights = rng.integers(0, 900, (12, 13)).astype(code)
    missing = rng.random(heights.shape) < 0.4
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}
    form = {"width": 13, "height": 12, "count": 1, "dtype": heights.dtype, "nodata": -9999}
    with rasterio.open(tool.folder / "in.tif", "w", **place, **form) as raster:
        raster.write(np.where(missing, -9999, heights), 1)
    tool("median", "in.tif", "-o", "out.tif")

    def upper_median(window):
        return np.sort(window)[np.isfinite(window).sum() // 2]

    wanted = ndimage.generic_filter(np.where(missing, np.nan, heights), upper_median, 3)
    with rasterio.open(tool.folder / "out.tif") as out:
        assert (out.nodata, out.crs, out.transform) == (-9999, *place.values())
        assert out.dtypes == (heights.dtype.name,)
        assert_array_equal(out.read(1), np.where(missing, -9999, wanted))


@pytest.mark.parametrize(("nodata", "code"), [("0", "u2"), ("0", "f4"), ("nan", "f4")])
def test_nodata_is_still_declared_and_never_spreads(tool, nodata, code):
    tifffile = pytest.importorskip("tifffile")
    pixels = np.full((4, 4), 7, code)
    tifffile.imwrite(tool.folder / "in.tif", pixels, extratags=[(42113, "s", 0, nodata, True)])
    tool("median", "in.tif", "--mode", "constant" if nodata == "0" else "wrap", "-o", "out.tif")
    with tifffile.TiffFile(tool.folder / "out.tif") as out:
        assert out.pages[0].tags["GDAL_NODATA"].value == nodata
        assert_array_equal(out.asarray(), pixels)


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_the_volumes_of_a_hyperstack_are_filtered_apart(tool, rng, kind):
    tifffile = pytest.importorskip("tifffile")
    stack = rng.integers(0, 99, (2, 5, 6, 7), "u1")
    tifffile.imwrite(tool.folder / "in.tif", stack, metadata={"axes": "TZYX"}, **{kind: True})
    tool("median", "in.tif", "--size", "3x1x2", "-o", "out.tif")
    wanted = ndimage.median_filter(stack, (1, 3, 1, 2))
    assert_array_equal(tifffile.imread(tool.folder / "out.tif"), wanted)


def test_a_sound_of_bytes_has_silence_outside_it(tool):
    wavfile.write(tool.folder / "in.wav", 8000, np.full(3, 200, "u1"))
    tool("median", "in.wav", "-p", 0, "--mode", "constant", "-o", "out.wav")
    assert wavfile.read(tool.folder / "out.wav")[1].tolist() == [128, 200, 128]


def test_a_sound_gets_a_running_median(tool, rng):
    soundfile = pytest.importorskip("soundfile")
    sound = rng.integers(-9999, 9999, (500, 2), "i2")
    soundfile.write(tool.folder / "in.wav", sound, 8000)
    tool("median", "in.wav", "--size", 11, "-o", "out.wav")
    got, rate = soundfile.read(tool.folder / "out.wav", dtype="int16")
    assert rate == 8000
    assert_array_equal(got, ndimage.median_filter(sound, (11, 1)))


def test_a_column_with_a_gap(tool):
    table = "t,v\n1,5\n2,90\n3,6\n4,NA\n5,7\n6,8\n"
    out = tool("median", "-c", "v", "--format", "txt", stdin=table).out
    assert out.split() == ["5", "6", "90", "nan", "8", "8"]


def test_refusals(tool):
    line = tool.write("line.npy", np.zeros(4, "u1"))
    for size in "0", "3x", "-1", "1.5", "3x3x3x3", "big":
        assert "--size" in tool("median", line, "--size", size, "-o", "out.npy", status=2).err
    assert "1 dimension" in tool("median", line, "--size", "3x3", "-o", "out.npy", status=1).err
    assert "-p" in tool("median", line, "-p", "10,20", "-o", "out.npy", status=2).err
    assert not list(tool.folder.glob("out*"))
