"""Tables as people save and type them, read on several threads and through compression."""

import gzip
import lzma
import math
from decimal import Decimal

import numpy as np
import pytest
import zstandard

PACKERS = {
    "gz": gzip.compress,
    "xz": lambda text: lzma.compress(text, preset=0),
    "zst": zstandard.ZstdCompressor(write_checksum=True).compress,
}


@pytest.mark.parametrize(
    "text",
    [
        "name,mass,n\na,1.5,1\nb,,2\nc,-20,3\n",
        "name\tmass\tn\na a\t1.5\t1\nb\t\t2\nc\t-20\t3",
        "name;mass;n\na;1,5;1\nb;NA;2\nc;-20;3\n",
        "name;mass;n\na;1.5;1\nb;NA;2\nc;-20;3\n",
        "name\tmass\na\t1,5\nb\tnull\nc\t-20\n",
        'name,mass\na,"1,5"\nb,\nc,-20\n',
        "  name   mass  n\n  a      1.5   1\n  b      NaN   2\n  c      -20\t3 \n",
        "name, MASS , n\na, 1.5, 1\nb, n/a, 2\nc, -2e1, 3\n",
        '\ufeff"name","mass"\r\n"a, ""the"" first\r\nof all","1.5"\r\n"b",""\r\n"c","-20"\r\n',
        "Run 7, as measured\n\nname,mass,n\n\na,1.5,1\n,,\nb,,2\nc,-20,3\n\n",
        "sep=;\nResults;;\n;;\nname;mass;n\na;1,5;1\nb;#N/A;2\nc;-20;3\n",
        "mass,of the samples,\nname,mass,n\na,1.5,1\nb,,2\nc,-20,3\n",
        "# made, today\nname,mass\n# out,7\na,1.5\nb,\nc,-20\n",
        "# n mass\n1 1.5\n2 nan\n#2 7\n3 -20\n",
        "name,mass\na,1.5,\nb,,\nc,-20,\n",
        "t,mass\ns,kg\n1,1.5\n2,\n3,-20\n",
        "t mass\n0,5 1,5\n1,5 NA\n2,5 -20,0\n",
        "name,mass,,\ra,1.5\rb,\rc,-20\r",
    ],
)
@pytest.mark.parametrize("tail", ["", "\n" * 200], ids=["short", "long"])
def test_the_same_table_in_many_forms(tool, text, tail):
    """Rows near the end of the text never take the quick path."""
    result = tool("count", "-c", "mass", stdin=text + tail)
    assert result.text("value") == ["-20", "1.5"]
    assert "2 counted, 1 missing" in result.err


def test_the_only_column_of_numbers_needs_no_option(tool):
    result = tool("count", stdin="when,ms\n2026-01-01 10:00,7\n2026-01-01 10:05,7\n")
    assert result.out.split() == ["value", "count", "7", "2"]
    assert "column 2, ms" in result.err


def test_lines_that_are_no_rows_are_mentioned(tool):
    assert "skipped 2 blank or comment lines" in tool("count", stdin="1\n\n# 2\n3\n\n\n").err
    assert "skipped" not in tool("count", stdin="# a\n\n1\n3\n\n").err
    assert "skipped" not in tool("count", stdin="ms\n1\n").err
    assert "quotes join 1 line" in tool("count", "-c", "v", stdin='s\tv\n"a\t1\nb"\t2\n').err


def test_columns_are_found_in_each_file(tool):
    tool.write("a.csv", "x,y\n1,5\n")
    tool.write("b.tsv", "Y\tz\tx\n5\t0\t2\n")
    assert tool("count", "a.csv", "b.tsv", "-c", "y").ints() == [2]
    assert tool("count", "a.csv", "b.tsv", "-c", 1).text("value") == ["1", "5"]


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("ms\n1,5\n2\n3,25\n", ["--decimal", ","], ["1.5", "2", "3.25"]),
        ("a|b\n1|2\n", ["--sep", "|", "-c", "b"], ["2"]),
        ("land,2019,2020\nA,1,2\n", ["-c", "2020"], ["2"]),
        ("land,2019,2020\nA,1,2\n", ["-c", 2, "--header", 1], ["1"]),
        ("1;1.234\n2;5\n", ["-c", 2, "--decimal", "."], ["1.234", "5"]),
        ("id,n\n#fff,1\n", ["-c", "n", "--no-comments"], ["1"]),
        ("1,2\n3,4\n", ["-c", 2], ["2", "4"]),
        ("id,v\n01001,-999\n", ["-c", "id"], ["1001"]),
        ("id,v\n1,-999\n2,3\n", ["-c", "v", "--nodata", "-999"], ["3"]),
    ],
)
def test_options_settle_what_is_in_doubt(tool, text, options, values):
    assert tool("count", *options, stdin=text).text("value") == values


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("ms\n1,5\n2,25\n", [], "line 3: '2,25' could be one number or two"),
        ("ms\n1,5\n2,25\n", ["-c", "ms"], "--decimal"),
        ("a;b\n1;1.234\n2;5\n", ["-c", "b"], "line 2: '1.234' in column 2"),
        ("a;b\n1,5;7\n2,5;1.234\n", ["-c", "b"], "decimal commas"),
        ('a,b\n1,"1,234"\n', ["-c", "b"], "grouping"),
        ("a,b\n1,2\n3\n4,5\n6,7\n", ["-c", "a"], "line 3: '3' has 1 cells"),
        ("a,b\n1,2\n3,4,5\n4,5\n6,7\n", ["-c", "a"], "has 3 cells"),
        ('a,b\n1,2\n3,"x\n4,y\n', ["-c", "a"], "line 3: a quote"),
        ('a,b\n1,2\n3,"x\n4,5" y\n6,7\n8,9\n', ["-c", "a"], "line 3: a quote"),
        ('a,b\n1,"two\nlines"\noops,x\n2,y\n', ["-c", "a"], "line 4: 'oops'"),
        ("id,ms\na,timeout\nb,12\nc,13\n", ["-c", "2"], "line 2: 'timeout'"),
        ("a,b\nERR,ERR\n1,2\n3,4\n", ["-c", "a"], "line 2: 'ERR'"),
        ("id,n\nfff,1\n#000,2\n", ["-c", "n"], "line 3: '#000,2' could be a row or a comment"),
        ("land,2019,2020\nA,1,7\nB,3,9\n", ["-c", "2"], "could be a header or a row"),
        (",0\n0,1.5\n1,2.5\n", ["-c", "2"], "--header 1"),
        ("v\n1,234.5\n2,345.5\n", ["-c", "1"], "one number or two"),
        ("1\n#NV\n2\n", [], "line 2"),
        ('{"histogram": 1}', [], "bintally show"),
        ("1\n#DIV/0!\n2\n", [], "line 2"),
        ("m,M\n1,2\n", ["-c", " m"], "could be column 1 or 2"),
        ("a,b\n1,2\n", ["-c", "c"], "no column 'c'; it has a, b"),
        ("1\n" + "2" * (5 << 20), [], "line 2: the line is over 4 MiB"),
    ],
    ids=range(22),
)
@pytest.mark.parametrize("tail", ["", "\n" * 200], ids=["short", "long"])
def test_nothing_is_guessed_or_dropped(tool, text, options, words, tail):
    result = tool("hist", *options, stdin=text + tail, status=1)
    assert words in result.err
    assert result.out == ""


def test_floats_are_correctly_rounded(tool, rng):
    values = rng.standard_normal(4000) * 10.0 ** rng.integers(-30, 30, 4000)
    texts = [f"{x:{form}}" for x in values for form in ("", ".18e", ".16g", ".6f", ".25g")]
    halves = [(Decimal(x) + Decimal(math.nextafter(x, 0))) / 2 for x in values]
    texts += [f"{x:.{digits}e}" for x in halves for digits in (17, 18)]
    texts += ["9007199254740993.0", "4503599627370496.5", "0.000000000000000000000000001", "1e-400"]
    texts = [text for text in texts if not text.lstrip("-").isdigit()]
    tool("sort", "-o", "out.npy", stdin="\n".join(texts))
    assert np.array_equal(tool.load("out.npy"), sorted(map(float, texts)))


@pytest.mark.parametrize("form", ["{}\n", "{}\r\n", 'a,"{}",1.5\n', " {};b\n"])
def test_columns_of_plain_decimals_are_correctly_rounded(tool, rng, form):
    """These are read several at a time, among some that are not."""
    values = rng.standard_normal(3000) * 10.0 ** rng.integers(-4, 12, 3000)
    halves = [(Decimal(x) + Decimal(math.nextafter(x, 0))) / 2 for x in values]
    texts = [f"{x:.{rng.integers(1, 12)}f}" for x in values]
    texts += [f"{x:.{digits}}" for x in halves for digits in (16, 17, 19, 22, 23, 24)]
    texts += [f"{2**52 + i}.5" for i in range(9)] + [f"{2**53 + i}.0" for i in range(9)]
    odd = [
        "-0.0",
        "-0",
        "5.",
        ".5",
        "-.5",
        "007",
        "-12",
        "NA",
        "1e3",
        "+2.5",
        "0." + "0" * 30 + "1",
    ]
    texts += [each for i in range(60) for each in (*texts[:i], odd[i % len(odd)])]
    mark, column = ("," if ";" in form else "."), 1 + form.startswith("a")
    text = "".join(form.format(each.replace(".", mark)) for each in texts)
    tool("sort", "-c", column, "-o", "out.npy", stdin=text)
    wanted = np.array([{"NA": np.nan, "-0": 0}.get(each, each) for each in texts], float)
    assert tool.load("out.npy").tobytes() == np.sort(wanted, kind="stable").tobytes()
    for bad in "1.2.3", "1-2", "-", ".", "1.5x":
        spoiled = text + form.format(bad.replace(".", mark)) + text
        assert f"line {len(texts) + 1}:" in tool("stats", "-c", column, stdin=spoiled, status=1).err


def test_integers_of_every_length_keep_their_bits(tool):
    values = sorted([10**n + d for n in range(20) for d in (-1, 0, 1)] + [2**64 - 1, 2**63])
    assert tool("sort", stdin="\n".join(map(str, values)) + "\n" * 200).out.split() == list(
        map(str, values)
    )


def long_table(rng):
    """Its quoted cells hold lines that look like rows, wherever the text is cut."""
    values = rng.integers(0, 50, 300000)
    notes = ["plain", '"' + "\n7,x" * 9 + '"', '"a ""b"""']
    return values, "v,note\n" + "".join(f"{x},{notes[x % 3]}\n" for x in values)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_pieces_may_be_cut_inside_quotes(tool, rng, threads):
    values, text = long_table(rng)
    options = ["-c", "v", "--threads", threads]
    assert tool("hist", tool.write("in.csv", text), *options).ints() == np.bincount(values).tolist()
    line = text.count("\n") + 1
    assert f"line {line}: 'x'" in tool("hist", *options, stdin=text + "x,y\n", status=1).err


@pytest.mark.parametrize("ending", PACKERS)
def test_compressed_files_and_pipes(tool, rng, ending):
    values, text = long_table(rng)
    packed = PACKERS[ending](text[:1000].encode()) + PACKERS[ending](text[1000:].encode())
    wanted = np.bincount(values).tolist()
    assert tool("hist", tool.write(f"in.csv.{ending}", packed), "-c", "v").ints() == wanted
    assert tool("count", "-c", "v", stdin=packed).ints() == wanted


@pytest.mark.parametrize("ending", PACKERS)
def test_damage_to_compressed_data_is_found(tool, ending):
    packed = PACKERS[ending]("".join(f"{i}\n" for i in range(9999)).encode())
    assert tool("count", stdin=PACKERS[ending](b"")).ints() == []
    for damaged in (
        packed[:-3],
        packed[: len(packed) // 2],
        packed[:-2] + bytes([packed[-2] ^ 1]) + packed[-1:],
    ):
        assert "cut short or damaged" in tool("count", stdin=damaged, status=1).err


def test_sorting_a_table_keeps_its_text(tool):
    head = '\ufeffTitle\r\nname;"mass"\r\n'
    rows = ['"a\r\nb";2,50\r\n', "# of c\r\nc;NA\r\n", "d; 1,0\r\n", "e;2,5\r\n"]
    text = head + "".join(rows)[:-2]
    assert tool("sort", "-c", "mass", stdin=text).out == head + "".join(
        rows[i] for i in (2, 0, 3, 1)
    )
    tool("sort", tool.write("in.csv", text), "-c", 2, "--reverse", "-o", "in.csv")
    assert (tool.folder / "in.csv").read_bytes().decode() == head + "".join(
        rows[i] for i in (1, 0, 3, 2)
    )
    assert tool("sort", "-c", "mass", "--argsort", stdin=text).out.split() == ["2", "0", "3", "1"]


def test_sorting_a_long_table_from_a_pipe(tool, rng):
    _, text = long_table(rng)
    rows = [f"{x},{i}\n" for i, x in enumerate(rng.integers(0, 50, len(text) // 8))]
    wanted = sorted(rows, key=lambda row: int(row.split(",")[0]))
    assert tool("sort", "-c", 1, stdin="".join(rows) + "# end\n").out == "".join(wanted) + "# end\n"
