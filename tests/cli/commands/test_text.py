"""count and sort on text, and how keys are written."""

import csv
import gzip
import io
import re
from collections import Counter

import numpy as np
import pytest

ESCAPES = {b"t": b"\t", b"n": b"\n", b"r": b"\r", b"\\": b"\\"}
HOSTILE = [
    *[b"=1+1", b"+x", b"-x", b"@x", b"'=x", b"-5", b'"', b'a"b', b"a,b", b"a\tb", b"a\nb", b"\\t"],
    *[b"\x1b[2J", b"\x1b]0;x\x07", b"\xc2\x9b1m", b"\xff", b"<b>&amp;", b" a ", "日本".encode()],
]


def restored(cell):
    """Undoes what docs/cli.md says is done to text."""
    cell = re.sub(rb"^'(?='*[=+@-])", b"", cell.encode())
    return re.sub(
        rb"\\(x..|[tnr\\])", lambda m: ESCAPES.get(m[1]) or bytes.fromhex(m[1][1:].decode()), cell
    )


def pairs(result, separator="\t"):
    rows = list(csv.reader(io.StringIO(result.out, newline=""), delimiter=separator))
    return [(restored(value), int(count)) for value, count in rows[1:]]


def random_lines(rng, count):
    """Of every length round the sizes of a slot and of a digit, with long common starts."""
    stems = [b"", b"a", b"a" * 7, b"prefix/" * 3, b"x" * 60]
    letters = np.frombuffer(b"ab\0\xff", "u1")
    return [
        b"k" * (index % 2) + stems[index % 5] + rng.choice(letters, index % 7).tobytes()
        for index in map(int, rng.integers(0, 70, count))
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_lines_are_counted_and_sorted_as_bytes(tool, rng, threads, device):
    lines = random_lines(rng, 6000) * 9
    tool.write("in", b"\n".join(lines) + b"\n")
    options = "in", "--lines", "--threads", threads, *device
    assert pairs(tool("count", *options)) == sorted(Counter(lines).items())
    assert tool("sort", *options).raw.split(b"\n")[:-1] == sorted(lines)
    order = sorted(range(len(lines)), key=lines.__getitem__, reverse=True)
    assert list(map(int, tool("sort", *options, "--argsort", "--reverse").out.split())) == order


@pytest.mark.parametrize("threads", [1, 5])
def test_many_keys_in_several_files(tool, rng, threads):
    lines = [b"/item/%d" % each for each in rng.zipf(1.1, 400_000)]
    files = [
        tool.write("a", b"\n".join(lines[:300_000])),
        tool.write("b.gz", gzip.compress(b"\r\n".join(lines[300_000:]), 1)),
        tool.write("c", ""),
    ]
    wanted = sorted(Counter(lines).items())
    assert pairs(tool("count", *files, "--threads", threads)) == wanted
    top = pairs(tool("count", *files[::-1], "--top", 5000, "--threads", threads))
    assert top == sorted(wanted, key=lambda pair: -pair[1])[:5000]


def test_keys_with_a_megabyte_in_common(tool):
    lines = [b"x" * 2**20 + b"%d" % each for each in (2, 10, 2, 1)]
    assert tool("sort", stdin=b"\n".join(lines)).raw.split() == sorted(lines)
    assert (
        "line 2: the line is over 4 MiB"
        in tool("count", stdin="a\n" + "b" * 5 * 2**20, status=1).err
    )


@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        ("b\na\nb\n", [], {"a": 1, "b": 2}),
        ("\ufeffb\r\na\r\nb", [], {"a": 1, "b": 2}),
        ("b\ra\rb\r", [], {"a": 1, "b": 2}),
        ('a b, "c\n\n#d\nNA\n a\n', [], {"": 1, " a": 1, "#d": 1, "NA": 1, 'a b, "c': 1}),
        ("#fff\n#000\n", [], {"#000": 1, "#fff": 1}),
        ("one\n", [], {"one": 1}),
        ("10.0.0.1\n10.0.0.2\n", [], {"10.0.0.1": 1, "10.0.0.2": 1}),
        ("a\n1\nb\nc\n2\nd\n", [], dict.fromkeys("12abcd", 1)),
        ("a\nb\ntotal\n", [], {"a": 1, "b": 1, "total": 1}),
        ("name\na\nb\n-\nend\n", ["--header", 1, "--footer", 1, "--na", "-"], {"a": 1, "b": 1}),
        ("10\n9\n09\n", ["--lines"], {"09": 1, "10": 1, "9": 1}),
        ('{"a": 1}\n{"a": 1}\n', ["--lines"], {'{"a": 1}': 2}),
        ("zip\n007\n7\n7.0\n", ["--text"], {"007": 1, "7": 1, "7.0": 1}),
        ("zip,n\n007,1\n7,2\nK1A,3\n", ["-c", "zip", "--text"], {"007": 1, "7": 1, "K1A": 1}),
        ("land,n\nNA,1\n,2\nnull,3\n", ["-c", "land", "--text"], {"NA": 1, "null": 1}),
        ("land,n\nNA,1\nDE,2\n?,3\n", ["-c", "land", "--na", "?"], {"DE": 1, "NA": 1}),
        ('k,n\n"a ""b""",1\n a ,2\n" a",3\n', ["-c", "k"], {" a": 1, "a": 1, 'a "b"': 1}),
        ("k,v\nx,a\nk,b\nx,k\n", ["-c", "k"], {"k": 1, "x": 2}),
        ("name\nAnn Lee\nBo Ek\nAnn Lee\n", ["-c", "name"], {"Ann Lee": 2, "Bo Ek": 1}),
        ("name\na;\na\n", ["-c", "name"], {"a": 1, "a;": 1}),
        ("k;v\na;x\n;\nb;y\n", ["-c", "k"], {"a": 1, "b": 1}),
        ("| k | v |\n|---|---|\n| a | x |\n", ["-c", "k"], {"a": 1}),
        ("k,n\na,1\nb,2\n", ["-c", 1], {"a": 1, "b": 1}),
        ("GET /a\nPUT /b\n", ["-c", 1], {"GET": 1, "PUT": 1}),
        ("a,x\nb,x\n", ["-c", 1], {"a": 1, "b": 1}),
        ("op,n\nsum,1\nmul,2\nsum,9\n", ["-c", "op"], {"mul": 1, "sum": 2}),
        ("product\niPhone 12\nPixel 7\n", ["-c", "product"], {"Pixel 7": 1, "iPhone 12": 1}),
        ("k,a,b\nx,none,-\ny,1,2\ny,3,4\n", ["-c", "k"], {"x": 1, "y": 2}),
        ("k,a,b\nname,s,kg\ny,1,2\ny,3,4\n", ["-c", "k"], {"y": 2}),
        ("pear\nfig\npear\nplum\n42\n", [], {"42": 1, "fig": 1, "pear": 2, "plum": 1}),
        ("10.0.0.1 GET\n10.0.0.2 PUT\n", ["-c", 2], {"GET": 1, "PUT": 1}),
        ("k,v\na,x\nsum,y\n", ["-c", "k"], {"a": 1, "sum": 1}),
        ("#k,n\na,1\n", ["-c", "k"], {"a": 1}),
        ("k,n\na\x01b,1\n", ["-c", "k"], {"a\x01b": 1}),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_is_taken_as_text(tool, text, options, wanted):
    found = pairs(tool("count", *options, stdin=text))
    assert found == [(key.encode(), count) for key, count in wanted.items()]


@pytest.mark.parametrize("separator", [",", "\t", ";", " "])
def test_the_quick_way_through_rows_agrees_with_the_slow_one(tool, rng, separator):
    """A number given to --na sends every row the slow way."""
    cells = ["a", '"b c"', '"d""e"', "#f", "-", "é", '""', "g" * 40]
    cells += [] if separator == " " else ["", " h", "i ", "j k"]
    rows = [separator.join(["r", *rng.choice(cells, 2)]) for _ in range(3000)]
    rows[::50] = [separator * 2] * 60
    tool.write("in", "\n".join([separator.join("xyz"), *rows]))
    for column in "yz":
        options = "count", "in", "-c", column, "--sep", separator
        quick, slow = tool(*options), tool(*options, "--na", "12345")
        assert (quick.out, quick.err) == (slow.out, slow.err)
        assert len(quick.ints()) >= 7


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("1\n2\n3\noops\n", [], "line 4: 'oops' is not a number.*--lines"),
        ("k,v\na,1\nb,2\nc,-\n", ["-c", "v"], "line 4: '-'.*--text"),
        ("1 2 a\n3 4 b\n", [], "--lines.*-c"),
        ("name,city\nAnn,Rome\nBo,Oslo\n", ["-c", 2], "could be a header or a row"),
        ("name,city\nAnn,Rome\nBo,Oslo\n", ["-c", "town"], "no column 'town'"),
        ("k,n\na,1\nb,2\nTotal,3\n", ["-c", "k"], "line 4.*--footer"),
        ("k,n\na,1\n#b,2\n", ["-c", "k"], "could be a row or a comment"),
        ("k,v\n#a,x\n#b,y\n", ["-c", "v"], "line 2.*could be a row or a comment"),
        ("#a,1\n#b,3\nc,3\nd,4\n", ["-c", 1], "line 1.*could be a row or a comment"),
        ("a,none\nb,1\na,2\n", ["-c", 1], "could be a header or a row"),
        ("@time,level\n10:00,INFO\n10:01,WARN\n", ["-c", 2], "could be a header or a row"),
        ("k,v\n" + "a,x\n" * 99 + "Total,99\n", ["-c", "v"], "--footer"),
        ("k,v\n" + "a,-\n" * 300 + "a,1\n" * 301, ["-c", "v"], "'-'.*--na.*--text"),
        ("10:00 INFO a b\n10:00 WARN c\n10:01 INFO d e f\n", ["-c", 2], "no column.*--sep"),
        ("a\n\x01\n", [], "--lines"),
    ],
    ids=range(15),
)
def test_what_is_in_doubt(tool, text, options, words):
    assert re.search(words, tool("count", *options, stdin=text, status=1).err)


@pytest.mark.parametrize("missing", [300, 30000])
def test_numbers_after_many_missing_values_are_numbers(tool, missing):
    result = tool("count", stdin="ms\n" + "NA\n" * missing + "10\n9\n9.0\n")
    assert result.out.split() == ["value", "count", "9", "2", "10", "1"]


def test_a_word_above_spelt_numbers_gets_a_remark(tool):
    assert "'timeout'" in tool("count", "--text", stdin="timeout\n200\n404\n").err


def test_files_must_agree_in_any_order(tool):
    files = tool.write("a", "id\n1\n2\n"), tool.write("b", "id\nx\ny\n"), tool.write("c", "id\n")
    for order in files, files[::-1]:
        assert "'x' is not a number" in tool("count", *order, "-c", "id", status=1).err
        assert tool("count", *order, "-c", "id", "--text").text("value") == ["1", "2", "x", "y"]
    assert tool("count", files[2], files[0]).text("value") == ["1", "2"]
    assert tool("count", files[1], files[2], "-c", "id", "--per", "file").header[0] == "file"


@pytest.mark.parametrize("command", ["count", "sort"])
def test_an_array_cannot_hold_text(tool, command):
    assert "text" in tool(command, "-o", "out.npy", stdin="a\n", status=2).err
    assert not (tool.folder / "out.npy").exists()
    assert "--lines" in tool(command, "--lines", "-c", 1, status=2).err


def test_rows_are_sorted_by_text(tool):
    rows = ['"b\r\nc";1\r\n', "# of B\r\nB;2\r\n", "é;3\r\n", ";4\r\n", "B;5\r\n"]
    text = "name;n\r\n" + "".join(rows)
    for options, order in ([], [3, 1, 4, 0, 2]), (["--reverse"], [2, 0, 1, 4, 3]):
        found = tool("sort", "-c", "name", *options, stdin=text).out
        assert found == "name;n\r\n" + "".join(rows[index] for index in order)
    assert tool("sort", "-c", "n", "--text", stdin="n\n9\n10\n").out == "n\n10\n9\n"


def hostile_table():
    return b"key,x\n" + b"".join(b'"%s",1\n' % key.replace(b'"', b'""') for key in HOSTILE)


@pytest.mark.parametrize(("form", "separator"), [("tsv", "\t"), ("csv", ",")])
def test_keys_stay_text_in_tables(tool, form, separator):
    result = tool("count", "-c", "key", "--format", form, stdin=hostile_table())
    assert pairs(result, separator) == [(key, 1) for key in sorted(HOSTILE)]
    for command in "stats", "hist", "count":
        out = tool(command, "-c", "x", "--by", "key", "--format", form, stdin=hostile_table()).out
        rows = list(csv.reader(out.splitlines()[1:], delimiter=separator))
        assert [restored(row[0]) for row in rows] == sorted(HOSTILE)
        assert [row[0] for row in rows if row[0][0] in "=+-@"] == ["-5"]


@pytest.mark.parametrize("options", [["count", "-c", "key"], ["hist", "-c", "x", "--by", "key"]])
def test_keys_stay_text_in_plots(tool, options):
    out = tool(*options, "--format", "plot", stdin=hostile_table()).out
    assert out.replace("\n", "").isprintable()
    assert "\\x1b[2J" in out


def test_bars_line_up_beside_wide_and_long_keys(tool):
    out = tool("count", "--format", "plot", stdin="ab\n日本\n日本\n").out
    assert [line.split("│")[0] for line in out.splitlines()[1:]] == ["ab    1 ", "日本  2 "]
    out = tool("count", "--format", "plot", stdin="x" * 500 + "end\n").out
    assert max(map(len, out.splitlines())) <= 80
    assert "xend  1 │" in out
