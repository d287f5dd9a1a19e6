"""The tables whose rows are calls of the C API: cpu, gpu and host."""

import argparse
import math
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import native
from .array_job import ArrayJob
from .array_peers import time_array_peers
from .cpu_peers import Result, time_cpu_peers
from .filter_job import FilterJob
from .filter_peers import time_filter_peers
from .gpu_peers import time_gpu_peers
from .job import Job, Photo, optional
from .line import Line, fastest, list_peers
from .native import Machine
from .rows import CPU_ROWS, GPU_ROWS, HOST_ROWS, SWEEP_ROWS, Row

ROWS = {"cpu": CPU_ROWS, "gpu": GPU_ROWS, "host": HOST_ROWS}
DEVICES = {"cpu": ["cpu"], "gpu": ["cuda"], "host": ["cuda", "cpu", "auto"]}
KINDS: dict[str, type[Job | ArrayJob]] = {"histogram": Job, "correlate": FilterJob}
# A peer within this factor of the floor cannot be beaten by much, and need only be matched.
NEAR_FLOOR = 1.5
# No further round of one row and distribution starts after this long.
ROUNDS_SECONDS = 1.0


def load_photo(path: Path) -> Photo:
    image = optional("PIL.Image").open(path)
    return Photo(np.asarray(image.convert("L")), np.asarray(image.convert("RGB")))


def judged(results: Iterable[Result], answer: NDArray[Any]) -> Iterable[tuple[str, float]]:
    for name, seconds, result in results:
        error = np.abs(result - answer.astype(np.float64)).sum()
        verdict = "" if error == 0 else " (inexact)"
        if error > 0.01 * np.abs(answer).sum():
            verdict = " (wrong)"
        yield name + verdict, seconds


def time_pinned_upload(job: Job) -> float:
    upload = job.machine.lib.bench_pinned_upload
    upload.restype = native.f64
    return float(upload(native.u64(sum(operand.bytes for operand in job.operands))))


class Scorer:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.table = options, options.table
        space = native.CUDA if self.table == "gpu" else native.HOST
        self.machines = {
            device: Machine(options.library, device, space, options.threads)
            for device in DEVICES[self.table]
        }
        for machine in self.machines.values():
            for setting in options.tune:
                machine.call("bty_context_tune", *setting.encode().split(b"="))
            if "isa=avx2" in options.tune:
                machine.lib.peer_vqsort_keep_to_avx2()
        self.photo = load_photo(options.image) if options.image else None

    def score_row(self, row: Row) -> list[Line]:
        kind, machine = KINDS.get(row.operation, ArrayJob), self.machines[DEVICES[self.table][0]]
        if kind is not Job and self.table == "gpu" and not optional("cupy"):
            return []
        # A filter's peers are slow, and its rows of spikes are the ones that show other data.
        dists = self.options.dists[: 1 if kind is FilterJob else None]
        length = self.options.samples or self._usual_length(row)
        return [self._score(kind(machine, row, dist, length, self.photo), dist) for dist in dists]

    def _usual_length(self, row: Row) -> int:
        if self.table != "cpu":
            return (1 << 30) // native.dtype_of(row.type).itemsize
        # Several threads would count 2^24 samples in little more time than it takes to wake them.
        return min(self.options.threads if row.operation == "histogram" else 1, 4) << 24

    def _time_peers(self, job: Job | ArrayJob, repeats: int) -> Iterable[tuple[str, float]]:
        """A peer's name says if its answer is not the right one."""
        frameworks = self.options.peers == "all"
        if isinstance(job, FilterJob) and job.row.spikes:
            return [(job.row.against, job.time_without_spikes(repeats))]
        if self.options.peers == "none":
            return []
        if isinstance(job, ArrayJob):
            timings = (
                time_filter_peers(job, repeats, frameworks)
                if isinstance(job, FilterJob)
                else time_array_peers(job, repeats, frameworks)
            )
            return [(name + ("" if same else " (differs)"), time) for name, time, same in timings]
        if self.table == "gpu":
            return judged(time_gpu_peers(job, repeats, frameworks), job.answer)
        if self.table == "cpu":
            return judged(time_cpu_peers(job), job.answer)
        others = DEVICES[self.table][1:]
        # A context starts the GPU only once that would have saved what it costs. The fills up to
        # then are not to be timed.
        job.time_bintally(self.machines["auto"], 20)
        return judged(
            ((name, *job.time_bintally(self.machines[name], 5)) for name in others), job.answer
        )

    def _race(self, job: Job | ArrayJob) -> tuple[float, float, bool, dict[str, float]]:
        """Cores are shared with other work, so all take turns, and each keeps its best time."""
        short = 0 < job.row.length < 1 << 19
        repeats = 101 if short else {"gpu": 9, "host": 5, "cpu": 0}[self.table]
        _ = job.answer
        # The driver wipes freed GPU memory in the background, which takes some of the bandwidth.
        time.sleep(0 if self.table == "cpu" else 0.05)
        floor, seconds, right = math.inf, math.inf, True
        peers: dict[str, float] = {}
        end = time.monotonic() + ROUNDS_SECONDS
        for _ in range(1 if self.table == "gpu" else self.options.rounds):
            if isinstance(job, Job) and self.table == "host":
                floor = min(floor, time_pinned_upload(job))
            else:
                floor = min(floor, job.floor())
            own_seconds, same = job.check_bintally(repeats)
            seconds, right = min(seconds, own_seconds), right and same
            for name, each in self._time_peers(job, repeats):
                peers[name] = min(each, peers.get(name, each))
            if time.monotonic() > end:
                break
        return floor, seconds, right, peers

    def _score(self, job: Job | ArrayJob, dist: str) -> Line:
        floor, seconds, right, peers = self._race(job)
        row, (peer, peer_seconds) = job.row, fastest(peers)
        target, against = row.target_for(dist, self.table == "cpu"), row.against
        if self.table == "cpu":
            against = against if against in peers else ""
            standard = peers.get(against, peer_seconds)
            target = min(target, 1) if standard < NEAR_FLOOR * min(floor, seconds) else target
            ratio = standard / seconds
            met = ratio >= target
        else:
            against = against or "floor"
            named = {name.removesuffix(" (inexact)"): each for name, each in peers.items()}
            ratio = seconds / {"floor": floor, **named}.get(against, math.nan)
            met = ratio <= target
        return Line(
            self.table, job.machine.name(), row.group, row.name, dist, job.length,
            1000 * seconds, 1000 * floor, peer, 1000 * peer_seconds, against, ratio, float(target),
            met if target and not math.isnan(ratio) else None, bool(right), list_peers(peers),
        )  # fmt: skip


@cache
def _scorer(settings: tuple[tuple[str, Any], ...]) -> Scorer:
    return Scorer(argparse.Namespace(**dict(settings)))


def _score_row(task: tuple[tuple[tuple[str, Any], ...], Row]) -> list[Line]:
    return _scorer(task[0]).score_row(task[1])


def score_rows(options: argparse.Namespace) -> Iterator[Line]:
    if not options.image and "image" in options.dists:
        print("no --image was given, so that distribution is skipped", file=sys.stderr)
        options.dists = tuple(each for each in options.dists if each != "image")
    rows = SWEEP_ROWS if options.sweep else ROWS[options.table]
    settings = tuple({**vars(options), "tune": tuple(options.tune)}.items())
    tasks = [(settings, row) for row in rows if re.search(options.rows, row.name)]
    if options.jobs == 1:
        for task in tasks:
            yield from _score_row(task)
        return
    # Making a job's data must not take the cores of its neighbours.
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        for lines in pool.imap(_score_row, tasks):
            yield from lines
