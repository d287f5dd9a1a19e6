"""The tool on cached text, beside polars, DuckDB, Miller, datamash and sort | uniq -c.

Every contender is a process, bound to as many cores as it has threads. The times of programs
include starting them and writing their results to a file.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .figure import Figure
from .files import PEAK_OF_CHILD
from .job import optional
from .text_peers import BINS, SHARES

GROUP_COUNTS = {"10": 10, "1e5": 10**5, "1e6": 10**6}
# Beyond this, Miller, datamash and sort take minutes, and Miller tens of gigabytes.
MAX_ROWS_OF_SLOW_PEERS = 1 << 24
# A run that is this long is not repeated.
LONG_SECONDS = 3
Table = NDArray[np.float64]


@dataclass
class Job:
    """`kind` is one of text_peers.py. A program has a command, and its figures' columns."""

    kind: str
    target: float
    columns: dict[str, Any]
    answer: Table
    programs: dict[str, tuple[str, slice]] = field(default_factory=dict)


def figures_of(ordered: Table, sizes: NDArray[np.int64]) -> Table:
    """For runs of sorted values: their number, extremes, mean and percentiles."""
    starts = np.cumsum(sizes) - sizes
    columns = [sizes, ordered[starts], ordered[starts + sizes - 1]]
    columns.append(np.add.reduceat(ordered, starts) / sizes)
    for share in SHARES:
        below, onwards = np.divmod((sizes - 1) * share, 1)
        lower = starts + below.astype(int)
        upper = np.minimum(lower + 1, starts + sizes - 1)
        columns.append(ordered[lower] * (1 - onwards) + ordered[upper] * onwards)
    return np.column_stack(columns)


MILLER_STATS = "mlr --icsv --otsv stats1 -i -a count,min,max,mean,p50,p90,p99 -f x"
DATAMASH = "datamash -t, --header-in --header-out --output-delimiter=' '"
DATAMASH_STATS = "count x min x max x mean x perc:50 x perc:90 x perc:99 x"
LAST, FIGURES = slice(-1, None), slice(-7, None)


def numbers_job(kind: str, whole: bool, rows: int) -> Job:
    """Integers below 10,000, or fractions of 17 digits."""
    random = np.random.default_rng(1)
    x = random.integers(0, 10_000, rows) if whole else random.random(rows)
    if kind == "hist":
        answer = np.bincount(x // 100 if whole else (x * BINS).astype(int))[:, None].astype(float)
        programs = {"bintally": ("{tool} hist {path}", LAST)}
    else:
        answer = figures_of(np.sort(x).astype(float), np.array([rows]))
        programs = {
            "bintally": ("{tool} stats {path}", FIGURES),
            "Miller": (MILLER_STATS + " {path}", FIGURES),
            "datamash": (f"{DATAMASH} {DATAMASH_STATS} < {{path}}", FIGURES),
        }
    return Job(kind, 4 if whole else 2, {"x": x}, answer, programs)


def keys_job(kind: str, groups: int, rows: int) -> Job:
    """Keys such as /api/v1/items/123 or host-123, evenly spread, and times with three decimals."""
    polars = optional("polars")
    random = np.random.default_rng(1)
    prefix = "/api/v1/items/" if kind == "lines" else "host-"
    names = polars.Series(sorted(f"{prefix}{number}" for number in range(groups)))
    keys = random.integers(0, groups, rows)
    sizes = np.bincount(keys)
    sizes = sizes[sizes > 0]
    columns = {"key": names.gather(keys)}
    if kind == "lines":
        programs = {
            "bintally": ("{tool} count {path}", LAST),
            "sort | uniq": ("echo; sort -S 4G --parallel={threads} {path} | uniq -c", slice(1)),
            "Miller": ("mlr --inidx --otsv count -g 1 then sort -f 1 {path}", LAST),
            "datamash": ("echo; datamash -s -g 1 count 1 < {path}", LAST),
        }
        return Job(kind, 2, columns, sizes[:, None].astype(float), programs)
    thousandths = (random.lognormal(3, 1, rows) * 1000).astype(np.uint32)
    columns["x"] = thousandths / 1000
    if kind == "count":
        programs = {"bintally": ("{tool} count {path} -c key", LAST)}
        return Job(kind, 2, columns, sizes[:, None].astype(float), programs)
    ordered = (np.sort(keys << 32 | thousandths) & 0xFFFFFFFF) / 1000
    programs = {
        "bintally": ("{tool} stats {path} -c x --by key", FIGURES),
        "Miller": (MILLER_STATS + " -g key then sort -f key {path}", FIGURES),
        "datamash": (f"{DATAMASH} -s -g key {DATAMASH_STATS} < {{path}}", FIGURES),
    }
    return Job(kind, 1, columns, figures_of(ordered, sizes), programs)


JOBS: dict[str, Callable[[int], Job]] = {
    **{
        f"{kind}-{name}": partial(numbers_job, kind, name == "integers")
        for kind in ("hist", "stats")
        for name in ("integers", "floats")
    },
    **{
        f"{kind}-{name}": partial(keys_job, kind, groups)
        for kind in ("lines", "count", "by")
        for name, groups in GROUP_COUNTS.items()
    },
}


@dataclass
class Race:
    tool: Path
    folder: Path
    threads: int

    def run(self, command: str) -> tuple[float, int]:
        """Returns the seconds and the peak of resident megabytes. Leaves the output in out.txt."""
        cores = sorted(os.sched_getaffinity(0))[: self.threads]
        with open(self.folder / "out.txt", "wb") as output:
            done = subprocess.run(
                [sys.executable, "-S", "-c", PEAK_OF_CHILD, "/bin/sh", "-c", command],
                stdout=output,
                stderr=subprocess.PIPE,
                check=True,
                env={**os.environ, "LC_ALL": "C"},
                preexec_fn=partial(os.sched_setaffinity, 0, cores),
            )
        seconds, kilobytes = done.stderr.split()[-2:]
        return float(seconds), int(kilobytes) // 1024

    def program(self, name: str, command: str, columns: slice) -> tuple[float, int, Table]:
        options = f" --threads {self.threads} --device cpu" if name == "bintally" else ""
        path = self.folder / "in.csv"
        cost = self.run(command.format(tool=self.tool, path=path, threads=self.threads) + options)
        rows = [line.split() for line in (self.folder / "out.txt").read_text().splitlines()[1:]]
        # bintally alone lists the missing values, after the count.
        if name == "bintally" and columns == FIGURES:
            rows = [row[:-7] + row[-6:] for row in rows]
        return *cost, np.array([row[columns] for row in rows], float)

    def library(self, peer: str, kind: str) -> tuple[float, int, Table]:
        script, result = Path(__file__).with_name("text_peers.py"), self.folder / "out.npy"
        arguments = f"{peer} {kind} {self.folder / 'in.csv'} {result} {self.threads}"
        peak = self.run(f"{sys.executable} -P {script} {arguments}")[1]
        return float((self.folder / "out.txt").read_text()), peak, np.load(result)

    def runners(
        self, job: Job, rows: int, with_peers: bool
    ) -> Iterator[tuple[str, Callable[[], tuple[float, int, Table]]]]:
        for name, (command, columns) in job.programs.items():
            needs = {"Miller": "mlr", "datamash": "datamash"}.get(name, "sh")
            is_peer_wanted = with_peers and rows <= MAX_ROWS_OF_SLOW_PEERS and shutil.which(needs)
            if name == "bintally" or is_peer_wanted:
                yield name, partial(self.program, name, command, columns)
        for engine in ("streaming", "in-memory") if with_peers else ():
            yield "polars", partial(self.library, engine, job.kind)
        if with_peers and importlib.util.find_spec("duckdb"):
            yield "DuckDB", partial(self.library, "duckdb", job.kind)


def time_job(race: Race, name: str, rows: int, rounds: int, with_peers: bool) -> Figure:
    job = JOBS[name](rows)
    path = race.folder / "in.csv"
    optional("polars").DataFrame(job.columns).write_csv(path, include_header=job.kind != "lines")
    job.columns.clear()
    figure = Figure(name, rows, job.target)
    best: dict[str, tuple[float, int]] = {}
    for contender, runner in race.runners(job, rows, with_peers):
        deadline = time.perf_counter() + LONG_SECONDS
        for _ in range(rounds):
            seconds, peak, found = runner()
            same = found.shape == job.answer.shape and np.allclose(found, job.answer, 1e-9, 0)
            figure.record(contender, seconds, bool(same))
            best[contender] = min(best.get(contender, (np.inf, 0)), (seconds, peak))
            if time.perf_counter() > deadline:
                break
    figure.remark = "MB: " + ", ".join(f"{each} {peak}" for each, (_, peak) in best.items())
    return figure


def time_text(
    tool: Path,
    threads: int,
    wanted: Callable[[str], object],
    rows: int,
    rounds: int,
    with_peers: bool,
) -> Iterator[Figure]:
    for name in filter(wanted, JOBS if optional("polars") else ()):
        with tempfile.TemporaryDirectory() as folder:
            yield time_job(Race(tool, Path(folder), threads), name, rows, rounds, with_peers)
