"""The command-line tool on cached files: text beside its peers, arrays beside the library, many
images on all threads, and its memory. The tool's times include starting it; its peers' do not."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .figure import Figure
from .job import Job, optional
from .native import Machine
from .rows import Row

BINS = 100
# A child starts with its parent's peak, so the parent must be a small one.
PEAK_OF_CHILD = """import os, sys
usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2]
print(usage.ru_maxrss, file=sys.stderr)"""
Counts = NDArray[Any]


@dataclass
class Bench:
    machine: Machine
    folder: Path
    samples: int
    rounds: int

    def command(self, *arguments: object) -> list[str]:
        threads = ["--threads", self.machine.threads, "--device", "cpu"]
        whole = [self.machine.path.with_name("bintally"), *arguments]
        return list(map(str, whole + (threads if arguments[0] != "generate" else [])))

    def run(self, *arguments: object) -> Counts:
        """The last column of the output."""
        done = subprocess.run(
            self.command(*arguments), capture_output=True, check=True, cwd=self.folder
        )
        return np.array([float(line.split()[-1]) for line in done.stdout.splitlines()[1:]])

    def race(
        self, figure: Figure, answer: Counts, runners: dict[str, Callable[[], Counts]]
    ) -> Figure:
        for _ in range(self.rounds):
            for name, runner in runners.items():
                start = time.perf_counter()
                result = runner()
                figure.record(name, time.perf_counter() - start, np.array_equal(result, answer))
        return figure


def text_peers(path: Path, whole: bool, threads: int) -> Iterator[tuple[str, Callable[[], Counts]]]:
    """Integers get a bin each, and floats equal bins on 0:1."""

    def with_numpy() -> Counts:
        values = np.loadtxt(path, np.int64 if whole else np.float64)
        return np.bincount(values) if whole else np.histogram(values, BINS, (0, 1))[0]

    def with_polars() -> Counts:
        table = polars.scan_csv(
            path, has_header=False, schema={"x": polars.Int64 if whole else polars.Float64}
        )
        key = polars.col("x") if whole else (polars.col("x") * BINS).cast(polars.Int64)
        return np.asarray(table.group_by(key).len().sort("x").collect(engine="streaming")["len"])

    def with_duckdb() -> Counts:
        kind, key = ("BIGINT", "x") if whole else ("DOUBLE", f"floor(x * {BINS})")
        table = f"read_csv('{path}', header=false, auto_detect=false, columns={{'x': '{kind}'}})"
        query = f"SELECT count(*) AS n FROM {table} GROUP BY {key} ORDER BY {key}"
        return np.asarray(duckdb.connect(config={"threads": threads}).sql(query).fetchnumpy()["n"])

    def with_sort() -> Counts:
        pipeline = f"LC_ALL=C sort -n -S 2G --parallel={threads} '{path}' | uniq -c"
        lines = subprocess.run(pipeline, shell=True, capture_output=True, check=True).stdout
        return np.array(lines.split()[::2], np.int64)

    yield "NumPy", with_numpy
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    if polars := optional("polars"):
        yield "polars", with_polars
    if duckdb := optional("duckdb"):
        yield "DuckDB", with_duckdb
    if whole:
        yield "sort | uniq", with_sort


def text_rows(bench: Bench) -> Iterator[Figure]:
    """The tool reads the file twice, unless it is given both the range and the bins."""
    for dtype, span, target in (("i32", "0:9999", 4), ("f64", "0:1", 2)):
        whole, path = dtype == "i32", bench.folder / "in.txt"
        for name in (path, "in.npy"):
            bench.run(
                "generate", "--n", bench.samples, "--dtype", dtype, "--range", span, "-o", name
            )
        values = np.load(bench.folder / "in.npy")
        answer = np.bincount(values) if whole else np.bincount((values * BINS).astype(int))
        peers = dict(text_peers(path, whole, bench.machine.threads))
        given = ["--range", span, "--bins", len(answer)] if not whole else ["--range", span]
        found = ["--width", 1 if whole else 1 / BINS]
        figure = Figure(
            f"text-{dtype}", bench.samples, target, remark=f"{path.stat().st_size} bytes"
        )
        yield bench.race(
            figure, answer, {"bintally": partial(bench.run, "hist", path, *given), **peers}
        )
        second = Figure(f"text-{dtype}-range-found", bench.samples, target, peers=figure.peers)
        yield bench.race(second, answer, {"bintally": partial(bench.run, "hist", path, *found)})


def array_rows(bench: Bench) -> Iterator[Figure]:
    rows = {
        "in.raw": (Row("u8", "u8", 256), "--dtype u8"),
        "in.npy": (Row("f32", "f32", 1000), "--bins 1000 --range 0:1"),
    }
    for name, (row, options) in rows.items():
        job = Job(
            bench.machine,
            row,
            "uniform",
            (64 * bench.samples) // (4 if row.type == "f32" else 1),
            None,
        )
        values = job.samples[0].numpy()
        np.save(bench.folder / name, values) if name.endswith("npy") else values.tofile(
            bench.folder / name
        )
        figure = Figure(f"{name[3:]}-{row.type}", job.length, 0.7)
        seconds, answer = job.time_bintally(bench.machine, bench.rounds)
        figure.peers["library"] = seconds
        yield bench.race(
            figure, answer, {"bintally": partial(bench.run, "hist", name, *options.split())}
        )
        (bench.folder / name).unlink()


def image_rows(bench: Bench) -> Iterator[Figure]:
    pixels = np.random.default_rng(1).poisson(900, (1024, 1024)).astype(np.uint16)
    image = optional("PIL.Image")
    names = [bench.folder / f"{i}.tif" for i in range(64)]
    image.fromarray(pixels).save(names[0], compression="tiff_lzw")
    for name in names[1:]:
        name.write_bytes(names[0].read_bytes())

    def with_pillow() -> Counts:
        return np.array(
            [np.bincount(np.ravel(image.open(each)), minlength=4096) for each in names]
        ).sum(axis=0, out=np.empty(4096, int))

    runners: dict[str, Callable[[], Counts]] = {
        "bintally": partial(bench.run, "hist", *names, "--range", "0:4095"),
        "Pillow": with_pillow,
    }
    answer = len(names) * np.bincount(pixels.ravel(), minlength=4096)
    yield bench.race(Figure("tiff-64-files", len(names) * pixels.size, 1), answer, runners)


def memory_rows(bench: Bench) -> Iterator[Figure]:
    """The peak of resident memory, mapped pages included, on files that are mostly holes."""
    path = bench.folder / "in.raw"
    for gigabytes in (1, 10):
        bench.run("generate", "--n", "1e7", "--dtype", "f32", "--dist", "normal", "-o", path)
        os.truncate(path, gigabytes * 10**9)
        for command in ("hist", "stats"):
            start = time.perf_counter()
            measured = [
                sys.executable,
                "-S",
                "-c",
                PEAK_OF_CHILD,
                *bench.command(command, path, "--dtype", "f32"),
            ]
            done = subprocess.run(measured, capture_output=True, check=True, text=True)
            samples = gigabytes * 10**9 // 4
            figure = Figure(
                f"memory-{command}-{gigabytes}GB", samples, 0, time.perf_counter() - start
            )
            figure.right = str(samples) in done.stderr + done.stdout
            figure.remark = f"peak {int(done.stderr.split()[-1]) / 1000:.0f} MB"
            yield figure


def start_rows(bench: Bench) -> Iterator[Figure]:
    (bench.folder / "one.txt").write_text("1\n")
    yield bench.race(
        Figure("start", 1, 0), np.ones(1), {"bintally": partial(bench.run, "hist", "one.txt")}
    )


GROUPS = {
    "text": text_rows,
    "arrays": array_rows,
    "images": image_rows,
    "memory": memory_rows,
    "start": start_rows,
}


def time_files(
    machine: Machine, wanted: Callable[[str], object], samples: int, rounds: int
) -> Iterator[Figure]:
    for name in filter(wanted, GROUPS):
        with tempfile.TemporaryDirectory() as folder:
            yield from GROUPS[name](Bench(machine, Path(folder), samples, rounds))
