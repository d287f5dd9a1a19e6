"""Images and sounds mean here what they mean to their own programs, when read and when written."""

import io
import itertools
import struct
import zlib

import numpy as np
import pytest
import rasterio
import soundfile
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from scipy import ndimage, signal

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

GEOREFERENCE = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}


def samples_of(tool, name):
    tool("correlate", name, "--taps", 1, "-o", "samples.npy")
    return tool.load("samples.npy")


def write_pages(path, pages, description, **options):
    with tifffile.TiffWriter(path) as out:
        for i, page in enumerate(pages):
            out.write(page, description=description if i == 0 else None, metadata=None, **options)


def write_geotiff(path, bands, mask=None, **options):
    count, height, width = bands.shape
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
        rasterio.open(
            path, "w", "GTiff", width, height, count, dtype=bands.dtype, **GEOREFERENCE, **options
        ) as out,
    ):
        out.write(bands)
        out.update_tags(1, STATISTICS_MEAN="7", sensor="x")
        out.scales = [0.5] * count
        if mask is not None:
            out.write_mask(mask)


@pytest.mark.parametrize("order", ["".join(each) for each in itertools.permutations("czt")])
def test_imagejs_order_places_the_pages(tool, rng, order):
    stack = rng.integers(0, 999, (4, 3, 2, 5, 6), "u2")
    stored = stack.transpose(*("tzc".index(dim) for dim in order[::-1]), 3, 4)
    text = f"ImageJ=1.54\nimages=24\nchannels=2\nslices=3\nframes=4\norder={order}\n"
    write_pages(tool.folder / "in.tif", stored.reshape(24, 5, 6), text)
    assert_array_equal(samples_of(tool, "in.tif"), np.moveaxis(stack.reshape(12, 2, 5, 6), 1, -1))
    tool("convolve", "in.tif", "--taps", 1, "-o", "out.tif")
    assert_array_equal(tifffile.imread(tool.folder / "out.tif"), stack)


def ome(*images):
    sizes = 'SizeC="2" SizeT="1" SizeX="6" SizeY="5" SizeZ="2" Type="uint16"'
    pixels = f'<Image ID="Image:0"><Pixels DimensionOrder="XYZCT" {sizes}>{{}}</Pixels></Image>'
    return f'<?xml version="1.0"?><OME UUID="urn:a">{"".join(map(pixels.format, images))}</OME>'


def test_tiffdata_places_the_pages(tool, rng):
    stack = rng.integers(0, 999, (2, 2, 2, 5, 6), "u2")  # image, z, c
    places = rng.permutation(list(np.ndindex(2, 2, 2)))
    data = [
        "".join(
            f"<TiffData IFD='{i}' FirstZ='{z}' FirstC='{c}'/>"
            for i, (own, z, c) in enumerate(places)
            if own == image
        )
        for image in (0, 1)
    ]
    write_pages(tool.folder / "in.tif", [stack[tuple(place)] for place in places], ome(*data))
    assert_array_equal(samples_of(tool, "in.tif"), np.moveaxis(stack.reshape(4, 2, 5, 6), 1, -1))


def test_planes_in_other_files_are_not_looked_for(tool):
    data = (
        '<TiffData FirstC="{}" IFD="0" PlaneCount="2"><UUID FileName="x">urn:{}</UUID></TiffData>'
    )
    pages = np.zeros((3, 5, 6), "u2")
    write_pages(tool.folder / "in.tif", pages[:2], ome(data.format(0, "b") + data.format(1, "a")))
    assert tool("stats", "in.tif").ints("n") == [60]
    write_pages(tool.folder / "in.tif", pages, ome("<TiffData/>"))
    assert "the same channels" in tool("stats", "in.tif", status=1).err


@pytest.mark.parametrize(
    ("code", "nodata"),
    [
        ("f4", "-3.40282e+38"),
        ("f4", "-3.4028234663852886e+38"),
        ("f4", "0.1"),
        ("f8", "-9999.0001"),
        ("i2", "-9999.0"),
        ("u1", "-1"),
    ],
)
def test_nodata_is_matched_as_gdal_matches_it(tool, code, nodata):
    candidates = {"f": [np.finfo("f4").min, 0.1, 0.1001, -9999], "i": [-9999], "u": [255]}[code[0]]
    pixels = np.array([[1, 2, *candidates]], code)
    tifffile.imwrite(tool.folder / "in.tif", pixels, extratags=[(42113, "s", 0, nodata)])
    with rasterio.open(tool.folder / "in.tif") as image:
        assert_array_equal(np.isnan(samples_of(tool, "in.tif")), image.read_masks(1) == 0)


@pytest.mark.parametrize("options", [{}, {"tiled": True, "blockxsize": 16, "blockysize": 16}])
def test_a_mask_makes_pixels_missing_and_is_kept(tool, rng, options):
    bands, mask = rng.integers(0, 99, (2, 37, 45), "u1"), rng.random((37, 45)) < 0.7
    write_geotiff(tool.folder / "in.tif", bands, mask, **options)
    assert_array_equal(np.isnan(samples_of(tool, "in.tif")[..., 1]), ~mask)
    assert tool("stats", "in.tif", "--nodata", "none").ints("missing") == [0, 0]
    tool("equalize", "in.tif", "-o", "out.tif")
    with rasterio.open(tool.folder / "out.tif") as out:
        assert_array_equal(out.read_masks(2) > 0, mask)
        assert out.read(masked=True).max() == 255


def test_a_slides_smaller_images_are_not_pooled(tool):
    pages = [np.full((side, side, 3), side, "u1") for side in (64, 8, 32)]
    write_pages(tool.folder / "in.tif", pages, "Aperio Image Library v11\n64x64|AppMag = 20")
    assert tool("stats", "in.tif").ints("min") == [64] * 3


@pytest.mark.parametrize(
    "options", [{}, {"rowsperstrip": 3, "predictor": True, "byteorder": ">"}, {"tile": (16, 16)}]
)
def test_a_wrong_checksum_is_found(tool, rng, options):
    path = tool.folder / "in.tif"
    tifffile.imwrite(path, rng.integers(0, 999, (20, 30), "u2"), compression="zlib", **options)
    assert sum(tool("count", path).ints()) == 600
    with tifffile.TiffFile(path) as file:
        end = file.pages[0].dataoffsets[-1] + file.pages[0].databytecounts[-1]
    content = bytearray(path.read_bytes())
    content[end - 1] ^= 1
    assert "damaged" in tool("count", stdin=bytes(content), status=1).err


@pytest.mark.parametrize("order", "<>")
def test_24_bits_in_either_byte_order(tool, order):
    pixels = b"".join(x.to_bytes(3, "little" if order == "<" else "big") for x in (1, 70000))
    tags = {256: 2, 257: 1, 258: 24, 262: 1, 273: 98, 278: 1, 279: 6}
    entries = b"".join(struct.pack(order + "HHII", tag, 4, 1, value) for tag, value in tags.items())
    head = (b"II" if order == "<" else b"MM") + struct.pack(order + "HIH", 42, 8, len(tags))
    assert tool("count", stdin=head + entries + bytes(4) + pixels).ints("value") == [1, 70000]


def png(bits, rows, damage=0):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    packed = zlib.compress(b"".join(b"\0" + row for row in rows))
    header = struct.pack(">IIBBBBB", len(rows[0]) * 8 // bits, len(rows), bits, 0, 0, 0, 0)
    parts = chunk(b"IDAT", packed[:-4]) + chunk(
        b"IDAT", packed[-4:-1] + bytes([packed[-1] ^ damage])
    )
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + parts + chunk(b"IEND", b"")


def test_pngs_that_would_lose_something_are_refused(tool):
    assert "damaged PNG" in tool("count", stdin=png(8, [b"abc"], damage=1), status=1).err
    frames = [Image.new("L", (3, 2), level) for level in (5, 7)]
    frames[0].save(tool.folder / "in.png", save_all=True, append_images=frames[1:])
    assert "animated" in tool("count", "in.png", status=1).err


def wav(data, container, valid, size=None, channels=1, tail=b""):
    form = struct.pack(
        "<HHIIHHHHI", 0xFFFE, channels, 8000, 0, channels * container // 8, container, 22, valid, 0
    )
    form += bytes.fromhex("0100000000001000800000aa00389b71")
    body = (
        b"WAVEfmt "
        + struct.pack("<I", 40)
        + form
        + b"data"
        + struct.pack("<I", len(data) if size is None else size)
    )
    return (
        b"RIFF" + struct.pack("<I", len(body + data) if size is None else size) + body + data + tail
    )


@pytest.mark.parametrize("size", [0, 0x7FFFEFFF, 0x7FFF0000, 0x80000000, 0xFFFFFFFF])
@pytest.mark.parametrize("tail", [b"", b"\0", b"\0LIST\4\0\0\0INFO"])
def test_a_placeholder_means_to_the_end(tool, size, tail):
    data = b"".join(x.to_bytes(3, "little", signed=True) for x in (-5, 0, 70000))
    assert tool("count", stdin=wav(data, 24, 24, size, tail=tail)).ints("value") == [-5, 0, 70000]


def test_a_stream_longer_than_its_placeholder(tool):
    with open(tool.folder / "in.wav", "wb") as out:
        out.write(wav(b"", 32, 32, 0x7FFFF000))
        out.truncate(out.tell() + 2**31)
    assert tool("info", "in.wav").out.count(str(2**29)) == 2


@pytest.mark.parametrize(("container", "valid"), [(32, 24), (24, 20), (16, 12)])
def test_valid_bits(tool, container, valid):
    def sound(*samples):
        return wav(
            b"".join(x.to_bytes(container // 8, "little", signed=True) for x in samples),
            container,
            valid,
        )

    shift = container - valid
    path = tool.write("in.wav", sound(-5 << shift, 700 << shift))
    assert tool("count", path).ints("value") == [-5, 700]
    tool("convolve", path, "--taps", 1, "-o", "out.wav")
    assert_array_equal(
        soundfile.read(tool.folder / "out.wav")[0], np.array([-5, 700]) / 2 ** (valid - 1)
    )
    assert "valid" in tool("count", stdin=sound(1, 2), status=1).err


@pytest.mark.parametrize("command", [["equalize"], ["stretch"], ["convolve", "--taps", "1,2,1"]])
@pytest.mark.parametrize(("code", "nodata"), [("u1", 0), ("u2", 65535), ("i2", -9999)])
def test_a_geotiff_keeps_its_place_and_its_nodata(tool, rng, command, code, nodata):
    bands = rng.integers(10, 99, (2, 20, 30)).astype(code)
    bands[rng.random(bands.shape) < 0.1] = nodata
    write_geotiff(tool.folder / "in.tif", bands, nodata=nodata, compress="lzw", predictor=2)
    assert tool(*command, "in.tif", "-o", "out.tif").err == ""
    filters = len(command) > 1
    with rasterio.open(tool.folder / "out.tif") as out:
        assert (out.crs, out.transform) == (GEOREFERENCE["crs"], GEOREFERENCE["transform"])
        assert (out.compression.name, out.tags(1), out.scales[0]) == (
            "lzw",
            {"sensor": "x"},
            0.5 if filters else 1,
        )
        missing = ndimage.maximum_filter1d(bands == nodata, 3 if filters else 1)
        assert_array_equal(out.read_masks() == 0, missing)
        levels = out.read(masked=True)
        assert filters or int(levels.max()) - int(levels.min()) >= 256 ** int(code[1]) - 2
    assert "lacks the input's georeference" in tool(*command, "in.tif", "-o", "out.npy").err


@pytest.mark.parametrize("order", "<>")
def test_an_imagej_stack_keeps_its_calibration(tool, rng, order):
    stack = rng.integers(0, 999, (2, 3, 2, 5, 6), "u2")
    about = {
        "axes": "TZCYX",
        "unit": "um",
        "spacing": 2.5,
        "min": 3,
        "Info": "made up",
        "Ranges": (0, 9, 0, 9),
    }
    tifffile.imwrite(
        tool.folder / "in.tif",
        stack,
        imagej=True,
        resolution=(4, 5),
        metadata=about,
        byteorder=order,
    )
    tool("stretch", "in.tif", "-o", "out.tif")
    tool("stretch", "in.tif", "-o", "out.npy")
    with tifffile.TiffFile(tool.folder / "out.tif") as out:
        kept = out.imagej_metadata
        assert (kept["unit"], kept["spacing"], kept["Info"], kept.get("min")) == (
            "um",
            2.5,
            "made up",
            None,
        )
        assert kept["Ranges"] == (0, 65535, 0, 65535)
        assert (out.series[0].axes, out.pages[0].resolution) == ("TZCYX", (4, 5))
        assert_array_equal(
            np.moveaxis(out.asarray(), 2, -1).reshape(6, 5, 6, 2), tool.load("out.npy")
        )
        # ImageJ reads on from the first page's pixels.
        assert np.diff([page.dataoffsets[0] for page in out.pages]).tolist() == [60] * 11


@pytest.mark.parametrize("axes", ["TCZYX", "CZTYX", "ZCYXS"])
def test_an_ome_stack_keeps_its_description(tool, rng, axes):
    stack = rng.integers(0, 255, (2, 4, 5, 6, 3 if "S" in axes else 7), "u1")
    tifffile.imwrite(
        tool.folder / "in.tif", stack, ome=True, metadata={"axes": axes, "PhysicalSizeX": 0.25}
    )
    assert tool("convolve", "in.tif", "--taps", 2, "-o", "out.tif").err == ""
    with tifffile.TiffFile(tool.folder / "out.tif") as out:
        series = out.series[0]
        assert 'PhysicalSizeX="0.25"' in out.ome_metadata
        assert 'Type="double"' in out.ome_metadata
        assert_array_equal(
            series.asarray().transpose([series.axes.index(dim) for dim in axes]), 2.0 * stack
        )


@pytest.mark.parametrize("source", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_keeps_its_resolution_profile_and_orientation(tool, rng, source, orientation):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif[274] = orientation
    name = tool.folder / f"in.{source}"
    Image.fromarray(rng.integers(0, 256, (5, 7, 3), "u1")).save(
        name, dpi=(300, 300), icc_profile=profile, exif=exif
    )
    for result in ("out.png", "out.tif"):
        assert tool("equalize", name, "-o", result).err == ""
        with Image.open(tool.folder / result) as out:
            assert_allclose(np.array(out.info["dpi"], float), 300, 1e-4)
            assert (out.info["icc_profile"], out.getexif().get(274, 1)) == (profile, orientation)
    assert "colour profile, resolution" in tool("equalize", name, "-o", "out.npy").err
    assert_array_equal(
        tool.load("out.npy"), ImageOps.exif_transpose(Image.open(tool.folder / "out.png"))
    )


def test_a_png_keeps_its_text_and_gamma(tool):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Title", "é")
    chunks.add(b"gAMA", struct.pack(">I", 50000))
    Image.new("L", (3, 2)).save(tool.folder / "in.png", pnginfo=chunks)
    tool("convolve", "in.png", "--taps", 1, "-o", "out.png")
    assert Image.open(tool.folder / "out.png").info == {"Title": "é", "gamma": 0.5}


def saved(image, form):
    stream = io.BytesIO()
    image.save(stream, form)
    return stream.getvalue()


def white_is_zero():
    stream = io.BytesIO()
    tifffile.imwrite(stream, np.uint8([[0, 10, 255]]), photometric="miniswhite")
    return stream.getvalue()


INKS = Image.new("CMYK", (8, 8), (10, 20, 200, 40))


@pytest.mark.parametrize(
    "content",
    [
        white_is_zero(),
        saved(INKS, "JPEG"),
        saved(INKS, "TIFF"),
        png(4, [b"\x0f\x73"]),
        png(1, [b"\x53"]),
        b"P1 2 1 0 1",
        b"P5 2 1 100\n\x64\x14",
    ],
    ids=range(7),
)
def test_an_image_looks_as_it_did(tool, content):
    tool("convolve", "--taps", 1, "-o", "out.png", stdin=content)
    before, after = (
        np.asarray(Image.open(each).convert("RGB"), int)
        for each in (io.BytesIO(content), tool.folder / "out.png")
    )
    assert abs(before - after).max() <= 1


def test_cmyk_is_ink(tool):
    assert tool("stats", stdin=saved(INKS, "JPEG")).ints("max") == [10, 20, 200, 40]


@pytest.mark.parametrize("command", ["correlate", "convolve"])
def test_an_image_is_centred_and_reflected(tool, rng, command):
    pixels = rng.integers(0, 256, (6, 9), "u1")
    tool(command, "--taps", "1,2,3,4", "-o", "out.npy", stdin=saved(Image.fromarray(pixels), "PNG"))
    assert_array_equal(
        tool.load("out.npy"), getattr(ndimage, command + "1d")(pixels, [1, 2, 3, 4], output=float)
    )


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize(("channels", "tap_channels"), [(1, 1), (2, 1), (2, 2), (1, 2)])
def test_an_echo_keeps_its_tail(tool, rng, subtype, channels, tap_channels):
    for name, shape in ("in.wav", (500, channels)), ("room.wav", (30, tap_channels)):
        with soundfile.SoundFile(tool.folder / name, "w", 8000, shape[1], subtype) as out:
            out.title = name
            out.write(rng.uniform(-0.2, 0.2, shape))
    tool("convolve", "in.wav", "--taps", "room.wav", "-o", "out.wav")
    sound, room, echo = (
        soundfile.read(tool.folder / name, always_2d=True)[0]
        for name in ("in.wav", "room.wav", "out.wav")
    )
    assert_allclose(
        echo,
        signal.fftconvolve(sound, room, axes=0),
        atol=2 ** (-8 if subtype == "PCM_U8" else -16) + 1e-9,
    )
    assert soundfile.SoundFile(tool.folder / "out.wav").title == "in.wav"


def test_taps_must_suit_the_sound(tool):
    for name, rate, channels in ("in.wav", 8000, 2), ("fast.wav", 9000, 1), ("wide.wav", 8000, 3):
        soundfile.write(tool.folder / name, np.zeros((9, channels)), rate)
    assert "9000 Hz" in tool("convolve", "in.wav", "--taps", "fast.wav", status=1).err
    assert "3 channels" in tool("convolve", "in.wav", "--taps", "wide.wav", status=1).err


@pytest.mark.parametrize("command", ["correlate", "convolve"])
@pytest.mark.parametrize(("shape", "taps"), [((5, 3), 9), ((4194300, 1), 11), ((2, 4194305), 2)])
def test_full_is_numpys(tool, rng, command, shape, taps):
    array, weights = rng.integers(0, 9, shape, "u1"), rng.integers(1, 9, taps)
    tool(
        command,
        tool.write("in.npy", array),
        "--taps",
        tool.write("taps.npy", weights),
        "--axis",
        0,
        "--mode",
        "full",
        "-o",
        "out.npy",
    )
    wanted = getattr(signal, command)(array.astype(int), weights[:, None], method="direct")
    assert_array_equal(tool.load("out.npy"), wanted)
