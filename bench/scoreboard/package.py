"""The installed Python package, beside its namesakes in other libraries and beside the C call."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from . import native
from .figure import Figure
from .job import Job, optional
from .native import Machine
from .rows import Row

REALS = Row("histogram", "f32", 100)
DOUBLES = Row("histogram-f64", "f64", 100)
KEYS = Row("bincount", "i64", 256)
WEIGHTED_KEYS = Row("bincount-weighted", "i64", 256, weights="f64")
TIME_OF_IMPORT = """import time, numpy
start = time.perf_counter()
import bintally
print(time.perf_counter() - start)"""
Runner = Callable[[], Any]


def operands(job: Job, library: Any) -> list[Any]:
    if job.machine.space == native.HOST:
        return [buffer.numpy() for buffer in job.operands]
    wrap = getattr(library, "as_tensor", library.asarray)
    return [wrap(buffer) for buffer in job.operands]


def call_of(module: Any, job: Job, arrays: list[Any], given: bool) -> Runner:
    """With `given`, the call is told the range of the samples, if it can be."""
    bins = job.row.bins
    if not job.is_float:
        name = "length" if module.__name__ == "bintally" else "minlength"
        return partial(module.bincount, *arrays, **({name: bins} if given else {}))
    if module.__name__ == "torch":
        return partial(module.histc, *arrays, bins, *((job.lo, job.hi) if given else ()))
    return partial(module.histogram, *arrays, bins, (job.lo, job.hi) if given else None)


def counts_of(result: Any) -> list[float]:
    counts: list[float] = (result[0] if isinstance(result, tuple) else result).tolist()
    return counts


def right_answer(job: Job, given: bool) -> list[float]:
    """NumPy's own counts are exact, but its sums are not."""
    if job.is_float:
        return counts_of(call_of(np, job, [job.samples[0].numpy()], given)())
    return counts_of(job.answer if given else job.answer[: job.samples[0].numpy().max() + 1])


def seconds_of(job: Job, runner: Runner) -> float:
    """Short calls on the CPU are timed in a loop, which hides the cost of the clock."""
    loops = 1 if job.machine.space == native.CUDA else max(1, 20_000 // job.length)

    def work() -> None:
        for _ in range(loops):
            runner()

    return job.machine.time(work, 21 if job.length < 10**7 else 3) / loops


def race(job: Job, library: Any, given: bool, rounds: int) -> Iterator[Figure]:
    arrays = operands(job, library)
    name = f"{job.row.name}{'-given' if given else ''}-{library.__name__}"
    answer = right_answer(job, given)
    figure = Figure(name, job.length, 1)
    against_c = Figure(f"{name}-C", job.length, 0.95)
    for _ in range(rounds):
        for module in optional("bintally"), library:
            runner = call_of(module, job, arrays, given)
            figure.record(module.__name__, seconds_of(job, runner), counts_of(runner()) == answer)
        if given and job.length >= 10**7:
            against_c.record("C", *job.check_bintally(3))
    yield figure
    if against_c.peers:
        against_c.record("bintally", figure.seconds, figure.right)
        yield against_c


def race_fill(job: Job, library: Any, rounds: int) -> Figure:
    """Histogram.fill() does what the C call does: it makes no edges, bins or result."""
    package, arrays = optional("bintally"), operands(job, library)
    figure = Figure(f"{job.row.name}-fill-{library.__name__}", job.length, 0)
    for _ in range(rounds):
        histogram = package.Histogram(package.Even(job.row.bins, job.lo, job.hi)).fill(*arrays)
        right = np.array_equal(histogram.values(), job.answer)
        figure.record("bintally", seconds_of(job, partial(histogram.fill, *arrays)), right)
        figure.record("C", *job.check_bintally(9))
    return figure


def time_import(rounds: int) -> Figure:
    figure = Figure("import", 0, 1, peers={"the limit": 0.03})
    for _ in range(rounds):
        printed = subprocess.check_output([sys.executable, "-c", TIME_OF_IMPORT])
        figure.record("bintally", float(printed), True)
    return figure


def time_package(
    machine: Machine, wanted: Callable[[str], object], most_samples: int, rounds: int
) -> Iterator[Figure]:
    optional("bintally").set_threads(machine.threads)
    on_gpu = machine.space == native.CUDA
    libraries = list(filter(None, map(optional, ["torch", "cupy"] if on_gpu else ["numpy"])))
    for row in REALS, DOUBLES, KEYS, WEIGHTED_KEYS:
        length = 10**4 if on_gpu else 100
        while wanted(row.name) and length <= most_samples:
            job = Job(machine, replace(row, length=length), "uniform", length, None)
            for library in libraries:
                for given in False, True:
                    yield from race(job, library, given, rounds)
                if row is REALS:
                    yield race_fill(job, library, rounds)
            length *= 10
    if wanted("import"):
        yield time_import(rounds)
