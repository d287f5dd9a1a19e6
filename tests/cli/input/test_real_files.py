"""Public files, against what independent libraries read in them."""

import csv
import math
import shlex
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest


def expected_rows(data):
    with open(data / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) > 150
    for row in rows:
        # The table has this file's pixels without its mask.
        row["options"] += " --nodata none" * ("goes_satellite" in row["file"])
    return [(row, [data / row["file"], *shlex.split(row["options"])]) for row in rows]


def test_masks_and_nodata_are_gdals(tool, data):
    rasterio = pytest.importorskip("rasterio")
    for name in ("goes_satellite.tif", "sea_ice_f32_lzw.tif"):
        with rasterio.open(data / "images" / name) as image:
            wanted = (image.read_masks() == 0).sum(axis=(1, 2)).tolist()
        assert min(wanted) > 0
        assert tool("stats", data / "images" / name).ints("missing") == wanted


def test_every_file_is_counted_as_others_read_it(tool, data):
    for row, arguments in expected_rows(data):
        result = tool("count", *arguments)
        assert f"{row['values']} counted, {row['missing']} missing" in result.err, row["file"]
        if not row["distinct"]:
            continue
        parse = {"int": int, "f32": lambda text: float(np.float32(text)), "f64": float}[row["type"]]
        counts = list(zip(map(parse, result.text("value")), result.ints(), strict=True))
        values = {value for value, _ in counts}
        total = sum(Fraction(value) * count for value, count in counts if math.isfinite(value))
        found = [len(values), min(values), max(values), float(total)]
        assert found == [float(row[name]) for name in ("distinct", "min", "max", "sum")], row[
            "file"
        ]


def test_hist_and_stats_agree(tool, data):
    for row, arguments in expected_rows(data):
        stats = tool("stats", *arguments)
        assert [sum(stats.ints("n")), sum(stats.ints("missing"))] == [
            int(row["values"]),
            int(row["missing"]),
        ]
        if row["distinct"]:
            result = tool("hist", *arguments, "--edges", f"{row['min']},{row['max']}")
            assert sum(result.ints()) == int(row["values"]), row["file"]


def test_a_microscope_image(tool, data):
    result = tool("stats", data / "images/cells_bbbc022_u16.tif", "-p", "0.5,50,99.5", "--otsu")
    assert result.ints("channel") == [0, 1, 2]
    assert result.out.split()[-4:] == ["169", "194", "1157.14", "1918"]


def test_weighted_events_in_any_order(tool, data):
    files = sorted(data.glob("tables/cms_*.csv"))
    options = ["-c", "M", "--weight", "pt1", "--log", "--bins", 50, "--range", "2:200"]
    result = tool("hist", *files, *options)
    assert "15197 samples: 15072 in range, 0 below, 125 above" in result.err
    assert tool("hist", *files[::-1], *options, "--threads", 1).out == result.out


def test_an_integer_filter_wraps(tool, data):
    result = tool(
        "convolve", data / "audio/overdrive_1khz.wav", "--taps", "1,4,6,4,1", "--mode", "wrap"
    )
    assert result.out.split()[:4] == ["-266574", "-159525", "16591", "184900"]


def test_percentiles_are_the_files_own_values(tool, data):
    latencies = data / "tables/ec2_latency.csv"
    result = tool("stats", latencies, "-c", "value", "-p", "50,99,99.9", "--method", "inverted_cdf")
    wanted = ["45.01600000000001", "50.163999999999994", "56.571999999999996"]
    assert result.out.split()[-3:] == wanted


def test_ids_with_leading_zeros(tool, data):
    assert tool("count", data / "tables/species.csv", "-c", "county_id").ints() == [4] * 3090


def test_decimal_rates_land_in_their_own_bins(tool, data):
    with open(data / "tables/unemployment.tsv") as table:
        rates = [row["rate"] for row in csv.DictReader(table, delimiter="\t")]
    wanted = Counter(int(Decimal(rate) * 1000) for rate in rates)
    result = tool("hist", table.name, "-c", "rate", "--bins", 400, "--range", "0:0.4")
    assert result.ints() == [wanted[i] for i in range(400)]


def test_a_photo_is_plotted_by_channel(tool, data):
    plot = tool("hist", data / "images/chelsea.png", "--format", "plot").out
    titles = [line.split(":")[0] for line in plot.splitlines() if ":" in line]
    assert titles == ["red", "green", "blue"]


def test_tables_saved_in_other_ways(tool, data):
    for row, (path, *options) in expected_rows(data):
        if not row["file"].startswith("tables/"):
            continue
        lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
        cells = csv.reader(lines, delimiter="\t" if path.suffix == ".tsv" else ",")
        with open(tool.folder / "other.csv", "w", encoding="utf-8-sig", newline="") as other:
            other.write("Export, final\r\n\r\n")
            writer = csv.writer(other, delimiter=";")
            for i, each in enumerate(cells):
                writer.writerows([[cell.replace(".", ",") for cell in each]] + [[]] * (i % 50 == 0))
        assert tool("count", "other.csv", *options).out == tool("count", path, *options).out
