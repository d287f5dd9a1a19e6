"""Reads the TSV files that `scoreboard all` has written."""

import csv
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

Case = dict[str, str]


def _badness(case: Case) -> float:
    """The ratios of the CPU, of lines, of groups and of windows are of speeds, and the others of
    times."""
    ratio = float(case["ratio"] or 0)
    return -ratio if case["table"].startswith(("cpu", "lines", "groups", "windows")) else ratio


@dataclass
class Result:
    """One row, on each distribution."""

    cases: list[Case]

    def on(self, dist: str) -> Case:
        return next(case for case in self.cases if case["dist"] == dist)

    @property
    def uniform(self) -> Case:
        return self.on("uniform")

    @property
    def worst(self) -> Case:
        return max(self.cases, key=_badness)

    @property
    def slowest(self) -> Case:
        return max(self.cases, key=lambda case: float(case["ms"]))


def read_results(path: Path) -> dict[str, Result]:
    with path.open() as file:
        rows = groupby(csv.DictReader(file, delimiter="\t"), lambda case: case["row"])
        results = {name: Result(list(cases)) for name, cases in rows}
    for name, result in results.items():
        if any(case["right"] != "yes" for case in result.cases):
            sys.exit(f"{path}: {name} has a wrong answer")
    return results
