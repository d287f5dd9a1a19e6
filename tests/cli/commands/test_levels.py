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


def write_raster(tool, pixels, nodata):
    tifffile = pytest.importorskip("tifffile")
    tifffile.imwrite(tool.folder / "in.tif", pixels, extratags=[(42113, "s", 0, nodata, True)])


def read_raster(tool):
    tifffile = pytest.importorskip("tifffile")
    with tifffile.TiffFile(tool.folder / "out.tif") as out:
        return out.asarray(), out.pages[0].tags["GDAL_NODATA"].value


@pytest.mark.parametrize("code", ["u1", "u2"])
def test_tiles_are_opencvs(tool, rng, device, code):
    cv2 = pytest.importorskip("cv2")
    pixels = rng.integers(20, 90, (61, 47), code)
    wanted = cv2.createCLAHE(3.5, (2, 5)).apply(pixels).astype(int)
    got = through_png(tool, pixels, "equalize", "--tiles", "5x2", "--clip", 3.5, *device)
    assert np.abs(got - wanted).max() <= 1
    usual = through_png(tool, pixels, "equalize", "--tiles", 8)
    assert np.array_equal(usual, through_png(tool, pixels, "equalize", "--clip", 2))


def test_tiles_leave_nodata_out(tool, rng):
    pixels = rng.integers(20, 90, (20, 20), "u1")
    pixels[:, :10] = 255
    write_raster(tool, pixels, "255")
    tool("equalize", "in.tif", "--tiles", 1, "--clip", 0, "-o", "out.tif")
    got, nodata = read_raster(tool)
    alone = through_png(tool, pixels[:, 10:], "equalize", "--tiles", 1, "--clip", 0)
    assert (nodata, got[:, :10].min()) == ("255", 255)
    assert np.array_equal(got[:, 10:], alone.clip(0, 254))


@pytest.mark.parametrize("channels", [3, 1])
def test_like_matches_each_colour_and_keeps_alpha(tool, rng, channels):
    match_histograms = pytest.importorskip("skimage.exposure").match_histograms
    pixels = rng.integers(0, 50, (20, 30, 4), "u1")
    like = (rng.integers(0, 80, (9, 7, channels)) + np.arange(channels) * 80).astype("u1")
    Image.fromarray(like.squeeze()).save(tool.folder / "like.png")
    got = through_png(tool, pixels, "equalize", "--like", "like.png")
    for i in range(3):
        wanted = match_histograms(pixels[..., i], like[..., i % channels])
        assert np.abs(got[..., i] - wanted).max() <= 0.5 + 1e-9
    assert np.array_equal(got[..., 3], pixels[..., 3])


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize("gain", [np.uint8(1), np.uint16(257)])
def test_a_picture_that_looks_the_same_changes_nothing(tool, rng, photometric, gain):
    pixels = rng.integers(0, 99, (20, 30), "u1")
    like = (255 - pixels if photometric == "miniswhite" else pixels) * gain
    pytest.importorskip("tifffile").imwrite(tool.folder / "like.tif", like, photometric=photometric)
    assert np.array_equal(through_png(tool, pixels, "equalize", "--like", "like.tif"), pixels)


def test_like_takes_floats_pages_and_a_reference_with_nodata(tool, rng):
    write_raster(tool, np.array([[10, 20, -9], [30, 40, -9]], "i2"), "-9")
    stack = np.array([[[4, 3, np.nan, 2, 1]], [[5, 6, 7, 8, np.nan]]], "f4")
    tool("equalize", tool.write("in.npy", stack), "--like", "in.tif", "--per", 0, "-o", "out.npy")
    wanted = [[[40, 30, np.nan, 20, 10]], [[10, 20, 30, 40, np.nan]]]
    assert np.array_equal(tool.load("out.npy"), wanted, equal_nan=True)


def test_stretch_to_another_type(tool, device):
    ramp = np.arange(101, dtype="u2")[None] * 300
    wanted = np.rint((ramp.clip(3000, 18300) - 3000.0) / 60)
    got = through_png(tool, ramp, "stretch", "--clip", "10,61", "--to", "u8", *device)
    assert (got.dtype, got.tolist()) == (np.uint8, wanted.tolist())


@pytest.mark.parametrize(
    ("to", "nodata", "wanted"),
    [("u8", "0", [0, 1, 51, 255, 0]), ("f32", "nan", [np.nan, 0, 0.2, 1, np.nan])],
)
def test_nodata_has_a_new_value_in_a_new_type(tool, to, nodata, wanted):
    write_raster(tool, np.array([[-9999, 1.5, 2.5, 6.5, np.nan]], "f4"), "-9999")
    tool("stretch", "in.tif", "--clip", "0,100", "--to", to, "-o", "out.tif")
    got, marker = read_raster(tool)
    assert marker == nodata
    assert np.array_equal(got[0], np.array(wanted, got.dtype), equal_nan=True)


def test_alpha_keeps_its_meaning_in_a_new_type(tool, rng):
    pixels = rng.integers(0, 256, (5, 6, 4), "u1")
    Image.fromarray(pixels).save(tool.folder / "in.png")
    tool("stretch", "in.png", "--to", "u16", "-o", "out.npy")
    assert np.array_equal(tool.load("out.npy")[..., 3], pixels[..., 3].astype(int) * 257)


@pytest.mark.parametrize("options", [[], ["--per", "0"]])
@pytest.mark.parametrize("code", ["u1", "f8"])
def test_several_thresholds(tool, rng, code, options):
    threshold_multiotsu = pytest.importorskip("skimage.filters").threshold_multiotsu
    pixels = (rng.normal(rng.choice([40, 110, 200], (1, 9000)), 9)).astype(code)
    got = tool("stats", tool.write("in.npy", pixels), "--otsu", "--classes", 3, *options)
    assert [*got.floats("otsu1"), *got.floats("otsu2")] == pytest.approx(
        threshold_multiotsu(pixels), abs=1e-9
    )


def test_refusals(tool):
    Image.new("P", (3, 2)).save(tool.folder / "palette.png")
    floats = tool.write("floats.npy", np.zeros((2, 2), "f4"))
    line = tool.write("line.npy", np.zeros(4, "u1"))
    assert "palette" in tool("equalize", "palette.png", "-o", "out.png", status=1).err
    assert "f32" in tool("stretch", floats, "-o", "out.png", status=1).err
    assert "pixels" in tool("stretch", line, "-o", "out.png", status=1).err
    assert "rising" in tool("stretch", line, "--clip", "9,1", "-o", "out.png", status=2).err
    assert "--to" in tool("stretch", floats, "-o", "out.png", status=1).err
    assert "rows" in tool("equalize", line, "--tiles", 2, "-o", "out.npy", status=1).err
    for bad in ["--tiles", "0x2"], ["--tiles", "2x2x2"], ["--clip", "-1"]:
        assert bad[0] in tool("equalize", line, *bad, "-o", "out.npy", status=2).err
    both = "--like", line, "--tiles", 2
    assert "--like" in tool("equalize", line, *both, "-o", "out.npy", status=2).err
    assert "-o" in tool("equalize", line, status=2).err
    assert not list(tool.folder.glob("out*"))
