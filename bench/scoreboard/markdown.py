"""Turns the TSV of the cpu or gpu table into Markdown: a line for each row, with its worst case."""

import csv
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby

HEADER = "row", "ms", "floor, ms", "fastest peer, ms", "target", "uniform", "worst"
Line = dict[str, str]


def _ratio(line: Line) -> str:
    return f"**{line['ratio']}**" if line["met"] == "NO" else line["ratio"]


def _time(text: str) -> str:
    return f"{float(f'{float(text):.3g}'):g}"


def _shortfall(line: Line) -> float:
    """The CPU's ratios are of speeds, and the GPU's of times."""
    share = float(line["ratio"]) / float(line["target"] or 1)
    return -share if line["table"] == "cpu" else share


def summarise(lines: Iterable[Line]) -> Iterator[tuple[str, ...]]:
    for name, group in groupby(lines, lambda line: line["row"]):
        cases = {line["dist"]: line for line in group}
        if "uniform" not in cases or any(line["right"] != "yes" for line in cases.values()):
            sys.exit(f"{name} lacks the uniform distribution, or has a wrong answer")
        uniform, worst = cases["uniform"], max(cases.values(), key=_shortfall)
        peer = f"{uniform['peer']} {_time(uniform['peer_ms'])}" if uniform["peer"] else ""
        times = _time(uniform["ms"]), _time(uniform["floor_ms"]), peer
        yield name, *times, uniform["target"], _ratio(uniform), f"{_ratio(worst)} {worst['dist']}"


if __name__ == "__main__":
    rows = list(summarise(csv.DictReader(sys.stdin, delimiter="\t")))
    for cells in HEADER, ("---",) * len(HEADER), *rows:
        print("|", " | ".join(cells), "|")
