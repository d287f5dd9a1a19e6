"""From the options to the bins."""

import pytest


def lines(*values):
    return "".join(f"{value}\n" for value in values)


@pytest.mark.parametrize(
    ("options", "values", "edges", "counts"),
    [
        ("", [3, 5, 5], "3 4 5 6", [1, 0, 2]),
        ("--range 1:3", [0, 1, 3, 4], "1 2 3 4", [1, 0, 1]),
        ("--range 0:10 --bins 4", range(10), "0 2.5 5 7.5 10", [3, 2, 3, 2]),
        ("--range -2:2 --bins 4", [-0.25, -1.25], "-2 -1 0 1 2", [1, 1, 0, 0]),
        ("--range 0:0.3 --width 0.1", [0.1, 0.2, 0.3], "0 0.1 0.2 0.3", [0, 1, 2]),
        ("--width 5", [-1, 0, 9], "-5 0 5 10", [1, 1, 1]),
        ("--edges -inf,0,0.5,inf", [-9, 0, "inf"], "-inf 0 0.5 inf", [1, 1, 1]),
        ("--log --bins 3", [0, 1, 10, 1000], "1 10 100 1000", [1, 1, 1]),
        ("--wrap --bins 3", [-1, 0, 3, 7], "0 1 2 3", [2, 1, 1]),
        ("--wrap --range 0:23 --width 12", [11, 12, 24], "0 12 24", [2, 1]),
        ("--bins 2", [2**60 + i for i in range(4)], f"{2**60} {2**60 + 2} {2**60 + 4}", [2, 2]),
        ("", [2**64 - 1], f"{2**64 - 1} {2**64}", [1]),
        ("--bins 2", [-1.5e308, -1, 1.5e308], "-1.5e+308 0 1.5e+308", [2, 1]),
        ("--bins 3 --range 0:3", [], "0 1 2 3", [0, 0, 0]),
    ],
)
def test_edges_and_counts(tool, options, values, edges, counts):
    result = tool("hist", *options.split(), stdin=lines(*values))
    assert result.header == ["lo", "hi", "count"]
    assert [*result.text("lo"), result.text("hi")[-1]] == edges.split()
    assert result.ints() == counts


def test_every_sample_is_accounted_for(tool):
    values = lines(1, "nan", 3, "inf", "-inf")
    result = tool("hist", "--bins", 2, "--range", "0:4", stdin=values)
    assert result.err == "5 samples: 2 in range, 1 below, 1 above, 1 missing\n"


def test_an_outlier_gets_a_bounded_number_of_bins(tool):
    counts = tool("hist", stdin=lines(*range(7), 10**6)).ints()
    assert len(counts) <= 100
    assert (counts[0], counts[-1]) == (7, 1)


def test_cumulative_and_density(tool):
    def run(*options):
        return tool("hist", "--edges", "0,1,3", *options, stdin=lines(0, 1, 2, 2))

    assert run("--cumulative").ints("cumulative") == [1, 4]
    assert run("--density").floats("density") == [0.25, 0.375]
    assert run("--cumulative", "--density").floats("cdf") == [0.25, 1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--bins 0", "--bins is 0"),
        ("--bins many", "'many' is not a number"),
        ("--bins", "needs a value"),
        ("--bins 2 --bins 3", "given twice"),
        ("--bins 2 --width 1", "only one of"),
        ("--range 3:1", "LO must not exceed HI"),
        ("--range 3", "LO:HI"),
        ("--range 0:1e15", "give --bins"),
        ("--edges 2,1", "must not decrease"),
        ("--log --range 0:1", "above 0"),
        ("--wrap", "needs --bins or --range"),
        ("--bins x=3", "which no -c names"),
        ("--colour", "no option --colour"),
        ("--device tpu", "auto, cpu, cuda"),
        ("--dtype u7", "u8, i8"),
        ("--per frame", "must be file"),
        ("-o out.doc", "tsv, csv"),
    ],
)
def test_bad_usage(tool, options, words):
    assert words in tool("hist", *options.split(), stdin="1\n", status=2).err
