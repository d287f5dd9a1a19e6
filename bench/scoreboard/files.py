"""The command-line tool on cached files: arrays beside the library, many images on all
threads, and its memory. The tool's times include starting it; its peers' do not."""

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

# A child starts with its parent's peak, so the parent must be a small one.
PEAK_OF_CHILD = """import os, sys, time
start = time.perf_counter()
usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2]
print(time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)"""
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


def distinct_rows(bench: Bench) -> Iterator[Figure]:
    """Floats that nearly all differ, from .npy to .npy written to /dev/null."""
    package = optional("bintally")
    for dtype in ("f32", "f64") if package else ():
        package.set_threads(bench.machine.threads)
        bench.run("generate", "--n", "4e7", "--dtype", dtype, "--dist", "normal", "-o", "in.npy")
        values = np.load(bench.folder / "in.npy")
        figure = Figure(f"distinct-{dtype}", len(values), 1 / 1.5)
        command = bench.command("count", bench.folder / "in.npy", "--format", "npy")
        bench.run("count", "in.npy", "-o", "out.npy")
        written = np.load(bench.folder / "out.npy")
        for _ in range(bench.rounds):
            start = time.perf_counter()
            found = package.unique_counts(values)
            figure.record("unique_counts", time.perf_counter() - start, True)
            same = all(map(np.array_equal, found, (written["value"], written["count"])))
            del found
            start = time.perf_counter()
            subprocess.run(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
            )
            figure.record("bintally", time.perf_counter() - start, same)
        yield figure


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
    "arrays": array_rows,
    "distinct": distinct_rows,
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
