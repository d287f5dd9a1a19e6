"""Writes the scoreboard as TSV, a line for each row and distribution. Exits 1 on a wrong answer."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from . import native
from .everything import run_everything
from .files import time_files
from .groups import score_groups
from .line import HEADER, Line
from .lines import score_lines
from .native import Machine
from .package import time_package
from .ranks import time_ranks
from .scores import ROWS, score_rows
from .short import time_short_calls
from .text import time_text
from .windows import score_windows
from .windows_gpu import score_windows_on_gpu

TABLES = ["all", *ROWS, "files", "text", "python", "python-gpu", "lines", "lines-gpu"]
TABLES += ["groups", "groups-gpu", "short", "short-gpu", "windows", "windows-gpu", "ranks"]
ON_ALL_CORES = "all", "gpu", "host", "ranks"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scoreboard", description=__doc__)
    add = parser.add_argument
    add("table", choices=TABLES, help="host: host data on the GPU")
    add("--build", type=Path, default=Path("build-bench"))
    add("--results", type=Path, help="for all: the folder to write; default: BUILD/results")
    add("--runs", default="", help="for all: a regular expression that file names must match")
    add("--rows", default="", help="a regular expression that row names must match")
    add(
        "--sweep",
        action="store_true",
        help="histograms of all bins and lengths, lines of all lengths, or windows of all widths",
    )
    add("--dists", help="default: all seven, but for lines no image")
    add("--image", type=Path, help="the photo for the image distribution")
    add("--threads", type=int, help=f"default: all cores for {', '.join(ON_ALL_CORES)}, else 1")
    add("--jobs", type=int, default=1, help="for cpu: the rows to time at once")
    add("--samples", type=int, help="in place of each table's usual number")
    add("--rounds", type=int, default=3, help="except for gpu: the best of up to this many")
    add("--peers", choices=["all", "native", "none"], default="all")
    add("--tune", action="append", default=[], metavar="NAME=VALUE")
    options = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    options.threads = options.threads or (cores if options.table in ON_ALL_CORES else 1)
    options.library = options.build.resolve() / "libbintally_scoreboard.so"
    options.results = options.results or options.build / "results"
    usual = [*native.DISTRIBUTIONS[:5], *["image"] * (not options.table.startswith("lines")), "two"]
    options.dists = tuple(options.dists.split(",") if options.dists else usual)
    return options


def score_figures(options: argparse.Namespace) -> Iterator[Line]:
    device, space = ("cuda", native.CUDA) if "gpu" in options.table else ("cpu", native.HOST)
    machine = Machine(options.library, device, space, options.threads)
    if options.table.startswith("lines"):
        return score_lines(options, machine)
    if options.table.startswith("groups"):
        return score_groups(options, machine)
    if options.table == "windows":
        return score_windows(options, machine)
    if options.table == "windows-gpu":
        return score_windows_on_gpu(options, machine)
    wanted = re.compile(options.rows).search
    if options.table == "text":
        tool, with_peers = options.library.with_name("bintally"), options.peers != "none"
        rows = options.samples or 10**7
        figures = time_text(tool, options.threads, wanted, rows, options.rounds, with_peers)
    elif options.table == "files":
        figures = time_files(machine, wanted, options.samples or 1 << 24, options.rounds)
    elif options.table.startswith("short"):
        figures = time_short_calls(device == "cuda", options.threads, wanted, options.rounds)
    elif options.table == "ranks":
        figures = time_ranks(machine, wanted, options.samples or 1 << 30)
    else:
        figures = time_package(machine, wanted, options.samples or 10**8, options.rounds)
    return (figure.line(options.table, machine.name()) for figure in figures)


def main() -> int:
    options = parse_arguments()
    if options.table == "all":
        return 0 if run_everything(options) else 1
    print(HEADER)
    all_right = True
    for line in score_rows(options) if options.table in ROWS else score_figures(options):
        print(line, flush=True)
        all_right &= line.right
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
