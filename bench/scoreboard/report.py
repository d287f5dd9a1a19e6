"""Rewrites the tables and the chart in docs/ from a folder of results.

A table follows a comment that names its kind, its subject and its runs. If one of those runs is not
in the folder, the table stays as it is.
"""

import argparse
import re
import sys
from pathlib import Path

from .chart import draw_chart
from .headlines import rewrite_headlines
from .results import read_results
from .tables import Runs, markdown

DOCS = Path(__file__).parents[2] / "docs"
TABLE = re.compile(r"(<!-- scoreboard: (\S+) (\S+) (.*) -->\n)(\|.*\n)*")
CHARTED = "gpu", "cpu-1-of-2"


def read_runs(folder: Path, names: list[str]) -> Runs | None:
    paths = {name: folder / f"{name}.tsv" for name in names}
    if missing := [str(path) for path in paths.values() if not path.exists()]:
        print(f"kept what needs {', '.join(missing)}", file=sys.stderr)
        return None
    return {name: read_results(path) for name, path in paths.items()}


def rewrite_tables(page: str, folder: Path) -> str:
    def table(found: re.Match[str]) -> str:
        runs = read_runs(folder, found[4].split())
        return found[1] + markdown(found[2], found[3], runs) if runs else found[0]

    return TABLE.sub(table, page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scoreboard.report", description=__doc__)
    parser.add_argument("results", type=Path)
    results = parser.parse_args().results
    tables, summary = DOCS / "scoreboard.md", DOCS / "performance.md"
    tables.write_text(rewrite_tables(tables.read_text(), results))
    summary.write_text(rewrite_headlines(summary.read_text(), tables.read_text()))
    if charted := read_runs(results, list(CHARTED)):
        draw_chart(DOCS / "speed.svg", charted)
