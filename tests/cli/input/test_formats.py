"""Reading text, .npy, raw and PNG files, from disk and from a pipe."""

import io

import numpy as np
import pytest
from PIL import Image

TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


@pytest.mark.parametrize(
    "text",
    [
        "1\n2.0\n2\n-1",
        "1\r\n2.0\r\n2\r\n-1\r\n",
        "1\r2.0\r2\r-1\r",
        "\ufeff1\n2.0\n2\n-1\n",
        "\n 1 \n\n\t2.0\n02\n-1\n\n",
        "# a comment\n+1\n2e0\n0.2E1\n-1\n",
        "Latency report, 2026\n\nms\n1\n2.0\n2\n-1\n",
        '"ms"\n"1"\n"2.0"\n"2"\n"-1"\n',
        "ms;;\n1;;\n2.0;;\n;;\n2;;\n-1;;\n",
    ],
)
def test_text_as_people_save_it(tool, text):
    assert tool("hist", "--edges", "-1,0,2,3", stdin=text).ints() == [1, 1, 2]


def test_missing_values_keep_integers_in_unit_bins(tool):
    result = tool("hist", "--na", "-999", stdin="1\nNA\nn/a\nNaN\nnull\n-999\n2\n")
    assert result.text("lo") == ["1", "2"]
    assert "5 missing" in result.err


def test_text_keeps_all_64_bits_beside_floats(tool):
    edges = f"0,{2**60 + 1},{2**60 + 2},{2**60 + 3}"
    text = f"0.5\n{2**60}\n{2**60 + 1}\n1.5\n{2**60 + 2}\n"
    assert tool("hist", "--edges", edges, stdin=text).ints() == [3, 1, 1]


@pytest.mark.parametrize("token", ["oops", "1,5", "1 2", "12abc", "0x10", "1e999", "--3"])
def test_a_bad_token_names_its_line(tool, token):
    tool.write("in.txt", "1\n" * 100 + f"{token}\n2\n")
    result = tool("hist", "in.txt", status=1)
    assert f"in.txt, line 101: '{token}'" in result.err
    assert result.out == ""


def test_a_long_pipe_is_read_twice(tool, rng):
    values = rng.integers(100000, 100200, 1500000)
    result = tool("hist", stdin="\n".join(map(str, values)))
    assert result.ints() == np.bincount(values - 100000).tolist()


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("code", TYPES)
def test_npy_of_each_type(tool, rng, code, byte_order):
    array = rng.integers(0, 100, (7, 11)).astype(byte_order + code)
    result = tool("hist", tool.write("in.npy", array), "--bins", 100, "--range", "0:100")
    assert result.ints() == np.bincount(array.ravel().astype(int), minlength=100).tolist()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(tool, version):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.array([4, 6, 6]), version)
    assert tool("hist", stdin=stream.getvalue()).ints() == [1, 0, 2]


def test_npy_without_dimensions_or_samples(tool):
    assert tool("hist", tool.write("one.npy", np.array(7))).ints() == [1]
    assert sum(tool("hist", tool.write("none.npy", np.zeros((0, 3)))).ints()) == 0


def test_a_field_named_like_a_key_of_the_header(tool):
    records = np.array([(1, 5), (1, 7)], np.dtype([("shape", "u1"), ("descr", "i8")], align=True))
    assert tool("hist", tool.write("in.npy", records), "-c", 2).ints() == [1, 0, 1]


@pytest.mark.parametrize("name", ["u16", "uint16", "U16"])
def test_raw(tool, name):
    raw = np.array([300, 302, 302], "<u2").tobytes()
    assert tool("hist", "--dtype", name, stdin=raw).ints() == [1, 0, 2]


@pytest.mark.parametrize(("code", "shape"), [("u1", (5, 9)), ("u2", (5, 9)), ("u1", (5, 9, 4))])
def test_png(tool, rng, code, shape):
    pixels = rng.integers(0, np.iinfo(code).max, shape, code)
    Image.fromarray(pixels).save(tool.folder / "in.png")
    tool("hist", "in.png", "--range", "0:65535", "-o", "out.npy")
    wanted = [np.bincount(each, minlength=65536) for each in pixels.reshape(45, -1).T]
    assert np.array_equal(tool.load("out.npy"), np.squeeze(wanted))


def test_a_palette_gives_its_indices(tool):
    image = Image.new("P", (3, 2), 1)
    image.putpalette([9, 9, 9, 200, 100, 50])
    image.save(tool.folder / "in.png")
    result = tool("hist", "in.png")
    assert result.ints()[1] == 6
    assert result.err.count("palette") == 1


def saved(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (saved(np.arange(9))[:-8], "cut short"),
        (saved(np.arange(9))[:40], "cut short"),
        (saved(np.arange(9)) + b"x", "more bytes"),
        (saved(np.arange(9)).replace(b"(9,), }" + b" " * 19, b"(" + b"9" * 21 + b",), }"), "shape"),
        (saved(np.zeros(2, complex)), "complex"),
        (saved(np.array([None])), "pickled"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "damaged PNG"),
        (bytes(range(20)), "--dtype"),
        ("1\n2\n".encode("utf-16"), "UTF-16"),
        (b"a,b\n1,2\n", "choose with -c: a, b"),
    ],
    ids=range(10),
)
def test_unreadable_content(tool, content, words):
    message = tool("hist", tool.write("input", content).name, status=1).err
    assert "input" in message
    assert words in message


def test_unreadable_files(tool):
    assert "absent.npy: No such file" in tool("hist", "absent.npy", status=1).err
    assert "is a folder" in tool("hist", ".", status=1).err
    assert "part of the way" in tool("hist", "--dtype", "u32", stdin=bytes(7), status=1).err
