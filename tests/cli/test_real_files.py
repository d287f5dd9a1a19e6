"""Public files, against what independent libraries read in them."""

import csv
import shlex
from collections import Counter
from decimal import Decimal


def readable_rows(data):
    with open(data / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return [row for row in rows if row["file"].endswith((".png", ".npy"))]


def test_integer_files(tool, data):
    rows = [row for row in readable_rows(data) if row["type"] == "int"]
    assert len(rows) > 100
    for row in rows:
        options = [*shlex.split(row["options"]), "--range", f"{row['min']}:{row['max']}"]
        tool("hist", data / row["file"], *options, "-o", "out.npy")
        counts = tool.load("out.npy")
        counts = counts.reshape(-1, counts.shape[-1]).sum(axis=0)
        values = int(row["min"]) + counts.nonzero()[0]
        found = [counts.sum(), len(values), values[0], values[-1], values @ counts[counts > 0]]
        wanted = [int(row[name]) for name in ("values", "distinct", "min", "max", "sum")]
        assert found == wanted, row["file"]


def test_float_files(tool, data):
    rows = [row for row in readable_rows(data) if row["type"] != "int"]
    assert rows
    for row in rows:
        path = data / row["file"]
        result = tool("hist", path, "--edges", f"{row['min']},{row['max']}", "--weight", path)
        assert result.ints() == [int(row["values"])]
        assert f"{row['missing']} missing" in result.err
        if row["max"] != "inf":
            assert result.floats("sumw") == [float(row["sum"])]


def test_distinct_values_and_stats(tool, data):
    for row in readable_rows(data):
        arguments = [data / row["file"], *shlex.split(row["options"])]
        parse = int if row["type"] == "int" else float
        counted, stats = tool("count", *arguments), tool("stats", *arguments)
        values = set(map(parse, counted.text("value")))
        assert [sum(counted.ints()), len(values)] == [int(row["values"]), int(row["distinct"])]
        assert sum(stats.ints("missing")) == int(row["missing"])
        assert min(values) == min(map(parse, stats.text("min"))) == parse(row["min"])
        assert max(values) == max(map(parse, stats.text("max"))) == parse(row["max"])


def column_of(path, name):
    with open(path) as table:
        return "\n".join(row[name] for row in csv.DictReader(table))


def test_percentiles_are_the_files_own_values(tool, data):
    latencies = column_of(data / "tables/ec2_latency.csv", "value")
    result = tool("stats", "-p", "50,99,99.9", "--method", "inverted_cdf", stdin=latencies)
    wanted = ["45.01600000000001", "50.163999999999994", "56.571999999999996"]
    assert result.out.split()[-3:] == wanted


def test_ids_with_leading_zeros(tool, data):
    ids = column_of(data / "tables/species.csv", "county_id")
    assert tool("count", stdin=ids).ints() == [4] * 3090


def test_decimal_rates_land_in_their_own_bins(tool, data):
    with open(data / "tables/unemployment.tsv") as table:
        rates = [row["rate"] for row in csv.DictReader(table, delimiter="\t")]
    wanted = Counter(int(Decimal(rate) * 1000) for rate in rates)
    result = tool("hist", "--bins", 400, "--range", "0:0.4", stdin="\n".join(rates))
    assert result.ints() == [wanted[i] for i in range(400)]


def test_a_photo_is_plotted_by_channel(tool, data):
    plot = tool("hist", data / "images/chelsea.png", "--format", "plot").out
    titles = [line.split(":")[0] for line in plot.splitlines() if ":" in line]
    assert titles == ["red", "green", "blue"]
