"""Each rule of docs/files.md for tables: what it reads, and what it leaves in doubt."""

import gzip
import io
import re
import zipfile

import numpy as np
import pytest

TAILS = pytest.mark.parametrize("tail", ["", "\n" * 200], ids=["short", "long"])


def values(tool, text, *options):
    tool("sort", *options, "-o", "values.npy", stdin=text)
    return tool.load("values.npy")


@TAILS
@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        # Totals
        ("k,v\na,1\nb,2\nTotal,3\n", [], [1, 2]),
        ("k;v\na;1,26\nb;2,5\nGRAND TOTAL:;3,8\n", [], [1.26, 2.5]),
        ("a 1\nb 2\nGrand total 3\n", [], [1, 2]),
        ("  1 a.txt\n  2 b.txt\n  3 total\n", [], [1, 2]),
        ("1\n2\nSum: 3\n", [], [1, 2]),
        ('k,v\na,"$1,000.50"\nb,$2.00\n"Total","$1,002.50"\n,\n', [], [2, 1000.5]),
        ("k,v,w\na,1,5\nb,2,6\nTotal,,11\n", ["-c", "v"], [1, 2]),
        (f"k,v\na,{2**60}\nb,{-(2**60)}\nc,1\nsum,1\n", [], [-(2**60), 1, 2**60]),
        ("k,v\na,1\nb,2\nc,3\n", [], [1, 2, 3]),
        ("k,v\na,1\nb,2\nTotal assets,3\n", [], [1, 2, 3]),
        ("k,v\na,1\nb,2\nTotal,4\n", ["--footer", 0], [1, 2, 4]),
        ("k,v\na,1\nb,2\nMean,1.5\n\nSource: none\n", ["--footer", 2], [1, 2]),
        ('v,k\n1,a\n2,"b\nsum,x"\n', ["-c", "v"], [1, 2]),
        # Numbered headers
        ("1 2\n2 4\n3 6\n", ["-c", 2], [2, 4, 6]),
        ("0,1,2\n5,7,9\n3,4,4\n", ["-c", 3], [2, 4, 9]),
        ("a,1,2\nb,5,9\nc,3,3\n", ["-c", 3], [2, 3, 9]),
        ("0\n0.5\n0.25\n", [], [0, 0.25, 0.5]),
        ("k,2000,2010\na,1,2\nb,3,4\n", ["-c", 2010], [2, 4]),
        ("0,1,2\n.5,.6,.7\n", ["-c", 3, "--header", 1], [0.7]),
        # Headings and columns
        (
            "Host name   Size   Note\nalpha   100   not full\nbeta   200   not full\n",
            ["-c", "size"],
            [100, 200],
        ),
        ("City       Size\nNew York   5\nRome       7\n", ["-c", "size"], [5, 7]),
        ("load time   ms\n1   5\n2   7\n", ["-c", "load time"], [1, 2]),
        ("date time  a\n2026-01-01 10:00  5\n2026-01-02 10:00  7\n", ["-c", 3], [5, 7]),
        ('"x" "y"\n"1" 5 50\n"2" 6 60\n', ["-c", "x"], [5, 6]),
        ("x\ty\ng1\t5\t50\ng2\t6\t60\n", ["-c", "y"], [50, 60]),
        ("     x   y\n0  0.5  50\n1  0.6  60\n", ["-c", "x"], [0.5, 0.6]),
        ("id|load time|ms\n1|a b|12\n2|c d|15\n", ["-c", "ms"], [12, 15]),
        ("| k | ms |\n|---|---:|\n| a | 12 |\n| b | 15 |\n", ["-c", "ms"], [12, 15]),
        ("+---+----+\n| k | ms |\n+---+----+\n| a | 12 |\n+---+----+\n", [], [12]),
        ("-log10(p)\n1.5\n2\n", [], [1.5, 2]),
        ("v,+/-\n1.5,0.1\n2,0.2\n", ["-c", 2], [0.1, 0.2]),
        ("Report,,\n\na,1,2\nb,3,4\n", ["-c", 2], [1, 3]),
        ("a,,\nb,3,4\n", ["-c", 2], [3, np.nan]),
        ("Run of today\nms\n1\n2\n", [], [1, 2]),
        ("2theta\n1.5\n2\n", [], [1.5, 2]),
        ("length, cm\n1,5\n2,25\n", ["--decimal", ","], [1.5, 2.25]),
        ("x, y\n1,5\n2,25\n", ["-c", "y"], [5, 25]),
        # Grouped digits
        ('k,v\na,"1,234.50"\nb,99\nc,"2,000"\n', [], [99, 1234.5, 2000]),
        ("k;v\na;1.234,5\nb;2.000\n", [], [1234.5, 2000]),
        ("k\tv\na\t1.000.000\nb\t2.500\n", [], [2500, 1000000]),
        ("k;v\na;1 234,5\nb;12\u00a0000\nc;3\u202f000\n", [], [1234.5, 3000, 12000]),
        ("k;v\na;1'234.5\nb;\u22122\u2019000\n", [], [-2000, 1234.5]),
        ("k\tv\na\t12,34,567\nb\t1,000\n", [], [1000, 1234567]),
        ("1,234,567\n950\n12,000\n", [], [950, 12000, 1234567]),
        ('"1,5"\n"2,25"\n', [], [1.5, 2.25]),
        ("k\tv\na\t1.234\nb\t12.500\n", [], [1.234, 12.5]),
        ("k;v\na;12,000\nb;950\n", ["--decimal", "."], [950, 12000]),
        ("ip,ms\n192.168.100.200,1.250\n192.168.100.201,3\n", [], [1.25, 3]),
        # Units
        ("12%\n7.5%\n0\nNA\n", ["--nodata", 0], [7.5, 12, np.nan, np.nan]),
        ("k,v\na,$5.00\nb,-$12.50\nc,($1)\nd,$-2\n", [], [-12.5, -2, -1, 5]),
        ("k;v\na;1,5 €\nb;2 €\n", [], [1.5, 2]),
        ("12ms\n1e3ms\n", [], [12, 1000]),
        ("time\n12 ms\n15 ms\n", ["-c", "time"], [12, 15]),
        ("  12 apple\n  15 pear\n", [], [12, 15]),
        ("12 A\n15 B\n3 C\n", [], [3, 12, 15]),
        ("12 USD\n5 EUR\n", ["--sep", "space"], [5, 12]),
    ],
)
def test_what_is_read(tool, text, options, wanted, tail):
    np.testing.assert_array_equal(values(tool, text + tail, *options), wanted)


@TAILS
@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("k,v\na,10\nb,20\nTotal,35\n", [], "line 4: 'Total,35' is labelled.*30.*--footer"),
        ("k,v\na,1.26\nb,2.5\nsum,3.75\n", [], "adds up to 3.76"),
        (f"k,v\na,{2**60}\nb,1\nsum,{2**60}\n", [], "labelled"),
        ("0,1,2\n0.5,0.25,0.75\n0.1,0.3,0.6\n", ["-c", 3], "could be a header or a row"),
        ("Run\n0\t1\n0.5\t0.25\n", ["-c", 1], "--header 2"),
        ("k,1990,2000,2010\na,5,6,7\n", ["-c", 3], "could be a header or a row"),
        ("nm,400,410,420\na,.5,.6,.7\n", ["-c", 3], "could be a header or a row"),
        ("id,7\n1,3.5\n2,4.5\n", ["-c", 2], "could be a header or a row"),
        ("1,5,3\n7,8,9\n4,2,6\n", ["-c", 5], "no column '5'"),
        ("Host name Size\nalpha 100\nbeta 200\n", ["-c", "size"], "3 headings but the rows have 2"),
        ("a b name\n1 2 New York\n2 5 Los Angeles\n", ["-c", "a"], "cannot be matched"),
        ("x,y\n1,5,50\n2,6,60\n", ["-c", "x"], "cannot be matched"),
        ("a,b\n1,2\n3\n", ["-c", "a"], "line 3: '3' has 1 cells"),
        ("a,b\n1\n3,4\n", ["-c", "a"], "line 2: '1' has 1 cells"),
        ("a,b\n1,2,3\n4,5\n", ["-c", "a"], "line 2: '1,2,3' has 3 cells"),
        ("a,1\nb,2,3\nc,4,5\n", ["-c", 2], "line 1: 'a,1' has 2 cells"),
        ("length, cm\n1,5\n2,25\n", ["-c", 1], "one number or two"),
        ("k;v\na;12,000\nb;950\n", [], "line 2: '12,000' in column 2 is in doubt"),
        ("12.000\n950\n1.250\n", [], "line 1: '12.000' is in doubt"),
        ("k\tv\ts\na\t12.000\t0,5\nb\t950\t0,25\n", ["-c", "v"], "--decimal"),
        ("10\n100 200\n30\n", [], "line 2: '100 200' is in doubt"),
        ("k;v\na;1,23,4\nb;5\nc;6\n", [], "line 2: '1,23,4' in column 2 is not a number"),
        ("12 ms\n1.2 s\n15 ms\n", [], "line 2: the unit is 's', but line 1 has 'ms'"),
        ("12 ms\n" * 999 + "1 s\n" + "12 ms\n" * 99, [], "line 1000: the unit is 's'"),
        ("k,v\na,$5\nb,€6\n", [], "line 3: the unit is '€', but line 2 has '\\$'"),
        ("5%\n6%\n0.07\n", [], "line 3: '0.07' has no unit"),
        ("5\n6\n7K\n", [], "line 3: the unit is 'K', but other rows have none"),
        ("mass\n#DIV/0!\n1\n2\n", [], "line 2: '#DIV/0!'"),
        ("ms\ntimeout\n1\n2\n", [], "line 2: 'timeout'"),
        ("\uff11\uff12\n1\n2\n", [], "line 1"),
        ("0x1F\n0x20\n", [], "numbers|not a number"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_is_refused(tool, text, options, words, tail):
    assert re.search(words, tool("stats", *options, stdin=text + tail, status=1).err)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("form", ["file", "pipe", "gzip"])
def test_totals_after_many_pieces(tool, rng, form, threads):
    cents = rng.integers(-(10**6), 10**6, 900000)
    text = "k,v\n" + "".join(f"a,{x / 100}\n" for x in cents)
    for error, status in (0, 0), (1, 1):
        whole = (text + f"Total,{(cents.sum() + error) / 100:.2f}\n").encode()
        name = (
            "-"
            if form == "pipe"
            else tool.write("in", gzip.compress(whole, 1) if form == "gzip" else whole)
        )
        result = tool(
            "stats", name, "--threads", threads, stdin=whole * (form == "pipe"), status=status
        )
        assert "line 900002" in result.err
        assert status or result.ints("n") == [len(cents)]


def test_sorting_leaves_the_totals_last(tool):
    assert (
        tool("sort", "-c", "v", stdin="k,v\nb,2\na,1\nTotal,3\n").out == "k,v\na,1\nb,2\nTotal,3\n"
    )


@pytest.mark.parametrize("encoding", ["latin1", "cp1252", "utf-16", "utf-16le", "utf-32"])
@pytest.mark.parametrize("rows", [2, 999999])
def test_encodings(tool, encoding, rows):
    text = ("Größe;n\n" + "1,5;1\n" * rows).encode(encoding)
    options = ["-c", "Größe", "--encoding", encoding]
    assert "--encoding" in tool("stats", "-c", "Größe", stdin=text, status=1).err
    assert tool("stats", *options, stdin=text).ints("n") == [rows]
    assert tool(
        "hist", tool.write("in.gz", gzip.compress(text, 1)), *options, "--bins", 1
    ).ints() == [rows]


def test_a_wrong_encoding(tool):
    assert "iconv -l" in tool("count", "--encoding", "none", stdin="1", status=2).err
    assert "--encoding" in tool("count", "--encoding", "ascii", stdin="é\n1", status=1).err


def test_zeros_after_gzip_are_padding(tool):
    assert tool("count", stdin=gzip.compress(b"1\n1\n") + bytes(999)).ints() == [2]


def test_members_have_utf8_names_in_any_locale(tool):
    np.savez(tool.folder / "in.npz", größe=np.zeros(3), other=np.ones(2))
    assert tool("count", "in.npz", "-c", "größe", env={"LC_ALL": "C"}).ints() == [3]


def workbook():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.writestr("xl/workbook.xml", "")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"PAR1\x15\x04\x15", "Parquet"),
        (b"ARROW1\0\0", "Arrow"),
        (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        (b"SIMPLE  =                    T".ljust(2880), "FITS"),
        (gzip.compress(b"\x5c\x01".ljust(344, b"\0") + b"n+1\0"), "NIfTI"),
        (bytes(128) + b"DICM", "DICOM"),
        (workbook(), "xlsx"),
        (b"fLaC\0\0\0\x22", "FLAC"),
        (b'{"ms": 1}\n{"ms": 2}\n', "JSON Lines"),
    ],
    ids=range(9),
)
def test_other_formats_are_named(tool, content, name):
    message = tool("count", stdin=content, status=1).err
    assert name in message
    assert "which bintally does not read; " in message


def test_a_table_may_start_as_another_format_does(tool):
    assert tool("count", "-c", "root", stdin="root,PAR1\n1,2\n").ints() == [1]


def test_a_percentile_that_is_a_value_prints_as_it(tool):
    result = tool("stats", "-p", "0,50,75,100", stdin=f"{2**53 + 1}\n{2**53 + 3}\n{2**53 + 3}\n")
    assert result.out.split()[-4:] == [str(2**53 + 1), *[str(2**53 + 3)] * 3]
    assert tool("stats", tool.write("in.npy", np.float32([0.1]))).text("p50") == ["0.1"]
