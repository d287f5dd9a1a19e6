"""TIFF, JPEG, PNM, WAV and .npz, against the libraries that wrote them."""

import io
import resource
import struct
import wave

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import wavfile


def samples_of(tool, name, *options):
    """As they are stored, by way of a filter that changes nothing."""
    tool("correlate", name, "--taps", 1, *options, "-o", "samples.npy")
    return tool.load("samples.npy")


def random_array(rng, shape, code, bits=0):
    if code[0] == "f":
        return rng.standard_normal(shape).astype(code)
    most = 1 << min(bits or 8 * int(code[1]), 53)
    return rng.integers(
        -most // 2 if code[0] == "i" else 0, most // (2 if code[0] == "i" else 1), shape
    ).astype(code)


@pytest.mark.parametrize("code", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 7},
        {"byteorder": ">", "bigtiff": True, "compression": "zlib"},
        {"tile": (16, 32), "compression": "lzw"},
        {"planarconfig": "separate", "tile": (16, 16)},
        {"planarconfig": "separate", "compression": "zstd"},
    ],
    ids=["strips", "big", "tiles", "planar-tiles", "planar-strips"],
)
def test_tiff(tool, rng, code, options):
    pages = random_array(rng, (2, 37, 45, 3), code)
    stored = np.moveaxis(pages, -1, 1) if "planarconfig" in options else pages
    tifffile.imwrite(tool.folder / "in.tif", stored, photometric="rgb", **options)
    assert np.array_equal(samples_of(tool, "in.tif"), pages)


def bare_tiff(width, height, bits, pixels, signed=False):
    tags = {
        256: width,
        257: height,
        258: bits,
        262: 1,
        273: 110,
        278: height,
        279: len(pixels),
        339: 1 + signed,
    }
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + pixels


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 5, 12, 14, 24, 31, 45])
def test_tiff_of_any_depth(tool, rng, bits, signed):
    pixels = random_array(rng, (3, 11), "i8" if signed else "u8", bits)
    packed = b""
    for row in pixels.tolist():
        digits = "".join(f"{value % (1 << bits):0{bits}b}" for value in row)
        whole = int(digits + "0" * (-len(digits) % 8), 2).to_bytes((len(digits) + 7) // 8)
        packed += b"".join(whole[i : i + 3][::-1] for i in range(0, 33, 3)) if bits == 24 else whole
    tool.write("in.tif", bare_tiff(11, 3, bits, packed, signed))
    assert np.array_equal(samples_of(tool, "in.tif"), pixels)


def test_imagej_channels_are_read_and_written(tool, rng):
    stack = rng.integers(0, 4096, (4, 2, 5, 6), "u2")
    tifffile.imwrite(tool.folder / "in.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    assert np.array_equal(samples_of(tool, "in.tif"), np.moveaxis(stack, 1, -1))
    for name in ("out.tif", "out.npy"):
        tool("equalize", "in.tif", "--per", "page", "-o", name)
    written = tifffile.imread(tool.folder / "out.tif")
    assert np.array_equal(np.moveaxis(written, 1, -1), tool.load("out.npy"))
    assert (written.max(axis=(2, 3)) == 65535).all()


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("TZCYX", {"ome": True}),
        ("TCZYX", {"ome": True}),
        ("CTZYX", {"ome": True}),
    ],
)
def test_channels_of_other_stacks(tool, rng, axes, options):
    stack = rng.integers(0, 4096, (2, 3, 4, 5, 6), "u2")
    tifffile.imwrite(tool.folder / "in.tif", stack, metadata={"axes": axes}, **options)
    wanted = np.moveaxis(stack, axes.index("C"), -1)
    assert np.array_equal(samples_of(tool, "in.tif"), wanted.reshape(-1, *wanted.shape[-3:]))


@pytest.mark.parametrize("option", ["volumetric", "truncate"])
def test_planes_that_cannot_be_reached_are_refused(tool, option):
    tifffile.imwrite(tool.folder / "in.tif", np.zeros((5, 16, 16), "u1"), **{option: True})
    assert "save it" in tool("count", "in.tif", status=1).err


@pytest.mark.parametrize("shape", [(5, 6), (3, 5, 4), (2, 5, 6, 3), (5, 6, 4)])
def test_a_written_tiff_keeps_pages_and_channels(tool, rng, shape):
    pixels = rng.random(shape, "f4")
    photometric = "rgb" if shape[-2] == 6 else "minisblack"
    tifffile.imwrite(tool.folder / "in.tif", pixels, photometric=photometric)
    tool("convolve", "in.tif", "--taps", 2, "-o", "out.tif")
    with tifffile.TiffFile(tool.folder / "out.tif") as written:
        assert np.array_equal(written.asarray(), 2 * pixels)
        assert written.pages[0].photometric.name.lower() == photometric


def test_pages_overviews_and_masks(tool):
    with tifffile.TiffWriter(tool.folder / "in.tif") as out:
        out.write(np.full((1, 2, 3), 6, "u1"), subfiletype=1)
        out.write(np.full((4, 4), 7, "u1"))
        out.write(np.full((2, 2), 8, "u1"), subfiletype=1)
        out.write(np.ones((4, 4), bool), subfiletype=4)
        out.write(np.full((3, 5), 9, "u1"))
    assert tool("count", "in.tif").ints() == [16, 15]
    for command, name in (("count", "value"), ("stats", "max")):
        result = tool(command, "in.tif", "--per", "page")
        assert (result.ints("page"), result.ints(name)) == ([0, 1], [7, 9])
    tool("hist", "in.tif", "in.tif", "--per", "page", "--range", "7:9", "-o", "out.npy")
    assert tool.load("out.npy").tolist() == [[32, 0, 0], [0, 0, 30]]
    assert "differ in size" in tool("equalize", "in.tif", "-o", "out.tif", status=1).err


def test_one_mask_serves_every_page(tool, rng):
    stack = rng.integers(0, 4, (5, 6, 7), "u1")
    mask = rng.random((6, 7)) < 0.5
    tifffile.imwrite(tool.folder / "in.tif", stack)
    result = tool("hist", "in.tif", "--mask", tool.write("mask.npy", mask), "--range", "0:3")
    assert result.ints() == np.bincount(stack[:, mask].ravel()).tolist()


@pytest.mark.parametrize(("code", "nodata"), [("i2", "-9999"), ("f4", "-3.4028235e+38")])
def test_nodata_is_missing(tool, code, nodata):
    marker = float(nodata)
    pixels = np.array([[[1, 2, marker], [marker, 2, 3], [1, 5, marker]]]).astype(code)
    tifffile.imwrite(
        tool.folder / "in.tif", pixels, photometric="rgb", extratags=[(42113, "s", 0, nodata)]
    )
    result = tool("stats", "in.tif")
    assert (result.ints("missing"), result.floats("mean")) == ([1, 0, 2], [1, 3, 3])
    assert "3 missing" in tool("hist", "in.tif").err
    assert tool("stats", "in.tif", "--nodata", "none").ints("missing") == [0, 0, 0]
    assert tool("stats", "in.tif", "--nodata", 2).ints("missing") == [0, 2, 0]


def test_many_files_give_the_same_on_any_threads(tool, rng):
    stack = rng.integers(0, 999, (23, 40, 50), "u2")
    names = [f"{i}.tif" for i in range(len(stack))]
    for name, page in zip(names, stack, strict=True):
        tifffile.imwrite(tool.folder / name, page, compression="zlib", rowsperstrip=3)
    for threads in (1, 5):
        assert (
            tool("hist", *names, "--width", 1, "--threads", threads).ints()
            == np.bincount(stack.ravel()).tolist()
        )
        apart = tool("stats", *names, "--per", "file", "--threads", threads)
        assert (apart.text("file"), apart.floats("p50")) == (names, list(np.median(stack, (1, 2))))
        assert (
            tool("count", *names, "--per", "file", "--top", 1, "--threads", threads).text("file")
            == names
        )
    tool.write("11.tif", (tool.folder / "11.tif").read_bytes()[:-99])
    assert tool("hist", *names, "--threads", 5, status=1).err.count("11.tif") == 1


def saved_image(image, **options):
    stream = io.BytesIO()
    image.save(stream, **options)
    return stream.getvalue()


@pytest.mark.parametrize(("mode", "progressive"), [("L", False), ("RGB", True)])
def test_jpeg(tool, mode, progressive):
    image = Image.linear_gradient("L").convert(mode)
    path = tool.write("in.jpg", saved_image(image, format="JPEG", progressive=progressive))
    padded = path.read_bytes().replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
    assert tool("count", stdin=padded).out == tool("count", path).out
    assert np.abs(samples_of(tool, path) - np.asarray(Image.open(path))).max() <= 1


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (b"P1\n# c\n3 2\n011\n1 0 0", [[0, 1, 1], [1, 0, 0]]),
        (b"P4 3 2\n\x7f\x80", [[0, 1, 1], [1, 0, 0]]),
        (b"P2\r\n2 1 # c\r\n1000\r\n7 1000\r\n", [[7, 1000]]),
        (b"P5 2 1 100\n\n#", [[10, 35]]),
        (b"P5 1 1 4095\n\x01\x02", [[258]]),
        (b"P3 1 1 9 1 2 3", [[[1, 2, 3]]]),
        (b"P6 1 1 255\nabc\n", [[[97, 98, 99]]]),
    ],
)
def test_pnm(tool, content, wanted):
    assert samples_of(tool, tool.write("in.pnm", content)).tolist() == wanted


def saved_wav(samples, depth):
    stream = io.BytesIO()
    with wave.open(stream, "wb") as out:
        out.setparams((samples.shape[1], depth, 22050, 0, "NONE", ""))
        out.writeframes(
            b"".join(int(x).to_bytes(depth, "little", signed=depth > 1) for x in samples.flat)
        )
    return stream.getvalue()


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_wav_keeps_its_depth_channels_and_rate(tool, rng, depth):
    samples = random_array(rng, (500, 2), "i8" if depth > 1 else "u8", 8 * depth)
    path = tool.write("in.wav", saved_wav(samples, depth))
    assert np.array_equal(samples_of(tool, path), samples)
    result = tool("convolve", path, "--taps", 2, "-o", "out.wav")
    least = -(1 << 8 * depth - 1) if depth > 1 else 0
    doubled = 2 * samples.astype(int) - 128 * (depth == 1)
    clipped = np.clip(doubled, least, least + (1 << 8 * depth) - 1)
    assert (tool.folder / "out.wav").read_bytes() == saved_wav(clipped, depth)
    assert f"{np.sum(clipped != doubled)} of 1000 samples were clipped" in result.err


def test_float_wav_is_not_clipped(tool):
    wavfile.write(tool.folder / "in.wav", 8000, np.array([0.75, -1], "f4"))
    tool("convolve", "in.wav", "--taps", 2, "-o", "out.wav")
    assert samples_of(tool, "out.wav").tolist() == [1.5, -2]
    assert "sample rate" in tool("convolve", "--taps", 1, "-o", "x.wav", stdin="1", status=1).err
    assert "pipe" in tool("convolve", "in.wav", "--taps", 1, "--format", "wav", status=2).err


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_members_of_npz_are_columns(tool, rng, save):
    x, y, w = (
        rng.integers(0, 3, 700000),
        rng.integers(0, 2, 700000, "u1"),
        np.full(700000, 0.5, ">f4"),
    )
    save(tool.folder / "in.npz", x=x, y=y, w=w, other=np.zeros(3))
    result = tool("hist", "in.npz", "-c", "x", "-c", "Y", "--range", "Y=0:1", "--weight", "w")
    assert result.floats("sumw") == (np.bincount(2 * x + y) / 2).tolist()
    assert "x, y, w, other" in tool("hist", "in.npz", status=1).err
    assert "differ in shape" in tool("hist", "in.npz", "-c", "x", "-c", "other", status=1).err
    save(tool.folder / "one.npz", y)
    assert tool("count", "one.npz").ints() == np.bincount(y).tolist()


def test_raw_in_either_byte_order(tool):
    assert tool("count", "--dtype", "u16be", stdin=b"\1\2").text("value") == ["258"]
    assert tool("count", "--dtype", "uint16le", stdin=b"\1\2").text("value") == ["513"]
    assert sum(tool("count", tool.write("in.raw", b"II*\0"), "--dtype", "u8").ints()) == 4


@pytest.mark.parametrize("name", ["out.tif", "out.wav", "out.png"])
def test_a_full_disk_leaves_the_output_whole(tool, rng, name):
    noise = rng.integers(0, 256, (300, 300), "u1")
    tool.write(
        "in",
        saved_wav(noise[:, :200].reshape(-1, 1), 1)
        if name == "out.wav"
        else saved_image(Image.fromarray(noise), format="PNG"),
    )
    kept = tool.write(name, "earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))

    result = tool("convolve", "in", "--taps", 1, "-o", name, status=1, preexec_fn=limit)
    assert "File too large" in result.err
    assert kept.read_text() == "earlier"
    assert len(list(tool.folder.iterdir())) == 2


def saved_npz():
    stream = io.BytesIO()
    np.savez(stream, np.arange(999))
    return stream.getvalue()


NOISE = Image.effect_noise((64, 64), 50)
WAV = saved_wav(np.zeros((99, 1)), 2)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (saved_image(NOISE, format="JPEG")[:-99], "JPEG"),
        (saved_image(NOISE, format="TIFF")[:-99], "TIFF"),
        (saved_image(NOISE, format="TIFF", compression="tiff_lzw")[:999], "TIFF"),
        (
            saved_image(NOISE, format="TIFF", description="ImageJ=1.5\nimages=9\n"),
            "1 of the 9 images",
        ),
        (bare_tiff(2**31, 2**31, 8, bytes(9)), "input"),
        (bare_tiff(2**24, 2**31, 16, bytes(9)), "TIFF"),
        (bare_tiff(1, 1, 128, bytes(16)), "128 bits"),
        (b"P5 16000000 2000000000 255\nabc", "cut short"),
        (b"P5 99999999999 1 255\n", "width"),
        (b"P2 1 1 9 10", "a sample"),
        (b"P5 1 1 255\naP5 1 1 255\nb", "more than the one image"),
        (WAV[:-2], "cut short"),
        (WAV[:40] + bytes(4) + WAV[44:], "never finished"),
        (WAV[:22] + bytes(2) + WAV[24:], "WAV"),
        (saved_npz()[:-99], "cut short or damaged"),
        (saved_npz()[:999] + b"x" + saved_npz()[1000:], "CRC"),
    ],
    ids=range(16),
)
def test_damage_leaves_the_output_whole(tool, content, words):
    kept = tool.write("out.tsv", "earlier")
    message = tool("count", tool.write("input", content).name, "-o", kept, status=1).err
    assert "input" in message
    assert words in message
    assert kept.read_text() == "earlier"
    assert len(list(tool.folder.iterdir())) == 2
