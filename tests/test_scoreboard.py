"""The scoreboard's report, on made-up results."""

from dataclasses import replace
from pathlib import Path

import pytest
from scoreboard.headlines import rewrite_headlines
from scoreboard.line import HEADER, Line
from scoreboard.report import TABLE, rewrite_tables
from scoreboard.tables import KINDS

ROOT = Path(__file__).parents[1]
UNIFORM = Line(
    table="cpu",
    machine="avx2 x1",
    group="histograms",
    row="u8-256",
    dist="uniform",
    samples=8_000_000,
    ms=2.0,
    floor_ms=1.0,
    peer="zstd",
    peer_ms=5.0,
    against="",
    ratio=2.5,
    target=2.0,
    met=True,
    right=True,
    all_peers="zstd 5",
)
ZIPF = replace(UNIFORM, dist="zipf", ms=4.0, ratio=1.25, met=False)
STALE = "| old |\n|---|\n\nAfter.\n"


def write_run(folder, name, *lines):
    (folder / f"{name}.tsv").write_text("".join(f"{each}\n" for each in (HEADER, *lines)))


def rewritten(folder, marker):
    return rewrite_tables(f"<!-- scoreboard: {marker} -->\n{STALE}", folder).splitlines()[3:]


def test_the_worst_distribution_is_shown_and_a_miss_is_bold(tmp_path):
    write_run(tmp_path, "cpu-1-of-2", UNIFORM, ZIPF, replace(UNIFORM, row="sort", group="arrays"))
    row = "| u8-256 | 2 | 1 | zstd 5 | 2 | 2.5 | **1.25** zipf |"
    assert rewritten(tmp_path, "rows histograms cpu-1-of-2") == [row, "", "After."]


def test_the_gpus_worst_ratio_is_its_highest(tmp_path):
    write_run(tmp_path, "gpu", *(replace(each, table="gpu") for each in (ZIPF, UNIFORM)))
    assert rewritten(tmp_path, "rows histograms gpu")[0].endswith("| 2.5 uniform |")


def test_the_worst_ratio_of_groups_is_their_lowest_on_the_gpu_too(tmp_path):
    write_run(tmp_path, "run", *(replace(each, table="groups-gpu") for each in (UNIFORM, ZIPF)))
    assert rewritten(tmp_path, "lines uniform run")[0].endswith("| **1.25** zipf |")


def test_a_row_that_one_run_lacks_is_left_empty(tmp_path):
    write_run(tmp_path, "one", UNIFORM, ZIPF)
    write_run(tmp_path, "two", replace(UNIFORM, row="other"))
    row = "| u8-256 | 4; 2 | 2.5; **1.25** |  |  |"
    assert rewritten(tmp_path, "threads histograms one two")[0] == row


def test_a_sweep_of_lines_is_summed_up(tmp_path):
    shapes = {"8x2-1": 0.5, "4x4-0": 2.0, "2x8-1": 3.0}
    sweep = [replace(UNIFORM, row=f"sort-u8-{name}", ratio=each) for name, each in shapes.items()]
    write_run(tmp_path, "sweep", *sweep)
    assert (
        rewritten(tmp_path, "lengths uniform sweep")[0] == "| sort-u8 | 3 | 1 | 2 | 0.5 | 8x2-1 |"
    )


def test_text_has_a_figure_for_each_run_and_contender(tmp_path):
    line = replace(UNIFORM, all_peers="sort | uniq 5", remark="MB: bintally 9, sort | uniq 700")
    write_run(tmp_path, "one", line)
    write_run(tmp_path, "two", replace(line, ms=1.0, ratio=1.5, met=False))
    assert rewritten(tmp_path, "text all one two")[0] == "| u8-256 | 2 | 2; 2.5 | 1; **1.5** |"
    assert rewritten(tmp_path, "contenders ms one two")[0] == "| u8-256 | 2; 1 | 5; 5 |"
    assert rewritten(tmp_path, "contenders MB one")[0] == "| u8-256 | 9 | 700 |"


def test_a_table_without_results_is_kept(tmp_path):
    page = f"<!-- scoreboard: rows histograms gpu -->\n{STALE}"
    assert rewrite_tables(page, tmp_path) == page


def test_a_wrong_answer_is_never_reported(tmp_path):
    write_run(tmp_path, "gpu", UNIFORM, replace(ZIPF, right=False))
    with pytest.raises(SystemExit, match="u8-256 has a wrong answer"):
        rewritten(tmp_path, "rows histograms gpu")


def test_every_marker_in_the_manual_has_its_table():
    page = (ROOT / "docs/scoreboard.md").read_text()
    tables = list(TABLE.finditer(page))
    assert len(tables) == page.count("<!-- scoreboard") > 0
    assert all(found[2] in KINDS and found[5] for found in tables)


def test_the_headlines_are_the_scoreboards():
    page, tables = (
        (ROOT / f"docs/{name}.md").read_text() for name in ("performance", "scoreboard")
    )
    assert rewrite_headlines(page, tables) == page
    assert rewrite_headlines(page, tables.replace("| u8-256 | ", "| u8-256 | 1")) != page


def test_a_sweep_of_windows_has_a_column_for_each_type(tmp_path):
    rows = [replace(ZIPF, table="windows", row=f"median-{name}-3") for name in ("u8", "f32")]
    write_run(tmp_path, "sweep", *rows)
    assert rewritten(tmp_path, "widths all sweep")[0].count("; **1.25** zstd |") == 2
