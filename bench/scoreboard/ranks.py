"""Scaling over the MPI ranks of one machine, and a projection from the traffic between them."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .figure import Figure
from .job import optional
from .native import Machine

LAUNCH = Path(__file__).parents[2] / "scripts/launch"
JOBS = {"hist": [], "sort": ["--range", "0:255"], "correlate": []}
TRAFFIC = "messages", "message_bytes", "collectives", "collective_bytes"
# The peer is slow, so it gets a part of the samples, and its time is scaled up.
PEER_SAMPLES_PER_RANK = 1 << 24

# The projection's assumptions: a network of 100 Gb/s.
NODES = 1000
LATENCY = 2e-6
BYTES_PER_SECOND = 12.5e9


def launch(ranks: int, *command: object) -> str:
    environment = {**os.environ, "OMP_WAIT_POLICY": "active", "OPENBLAS_NUM_THREADS": "1"}
    whole = [str(each) for each in (LAUNCH, ranks, *command)]
    return subprocess.run(whole, stdout=subprocess.PIPE, text=True, env=environment).stdout


def run_bench(machine: Machine, job: str, samples: int, ranks: int, threads: int) -> dict[str, str]:
    options = ["--n", samples, "--threads", threads, "--device", "cpu", *JOBS[job]]
    printed = launch(ranks, machine.path.with_name("bintally-mpi"), "bench", job, *options)
    return dict(zip(*map(str.split, printed.splitlines()), strict=True))


def figure_of(row: str, samples: int, run: dict[str, str]) -> Figure:
    remark = ", ".join(f"{run[name]} {name}" for name in TRAFFIC)
    return Figure(row, samples, 0, float(run["ms"]) / 1000, run["matched"] == "yes", remark=remark)


def time_peer(job: str, samples: int, ranks: int) -> float:
    part = min(samples, ranks * PEER_SAMPLES_PER_RANK)
    script = Path(__file__).with_name("numpy_ranks.py")
    return float(launch(ranks, sys.executable, script, job, part)) * samples / part


def growth(ranks: int) -> list[float]:
    """Traffic is a sum of these terms: fixed, down a tree, and from every rank."""
    return [1, np.log2(ranks), ranks]


def project(job: str, on_one_node: Figure, traffic: dict[int, list[int]]) -> Figure:
    """Each node is a rank with the work of `on_one_node`. Every message and collective is charged
    for every level of a binary tree, and nothing overlaps."""
    terms: NDArray[Any] = np.linalg.lstsq(
        [growth(ranks) for ranks in traffic], list(traffic.values())
    )[0]
    messages, message_bytes, collectives, collective_bytes = growth(NODES) @ terms
    steps, size = messages + collectives, message_bytes + collective_bytes
    network = np.ceil(np.log2(NODES)) * (steps * LATENCY + size / BYTES_PER_SECOND)
    return Figure(
        f"{job}-{NODES}-nodes-projected",
        NODES * on_one_node.samples,
        0,
        on_one_node.seconds + network,
        remark=f"not measured: {steps:.0f} operations of {size:.0f} bytes, {1000 * network:.3g} ms",
    )


def time_ranks(machine: Machine, wanted: Callable[[str], object], samples: int) -> Iterator[Figure]:
    cores = machine.threads
    for job in filter(wanted, JOBS):
        run = run_bench(machine, job, samples, 1, cores)
        threaded = figure_of(f"{job}-{cores}-threads", samples, run)
        yield threaded
        traffic = {}
        for ranks in sorted({cores, *(1 << power for power in range(cores.bit_length()))}):
            run = run_bench(machine, job, samples, ranks, 1)
            figure = figure_of(f"{job}-{ranks}-ranks", samples, run)
            if ranks > 1:
                traffic[ranks] = [int(run[name]) for name in TRAFFIC]
            if ranks == cores:
                figure.target, figure.peers["threads"] = 0.85, threaded.seconds
            if optional("mpi4py"):
                figure.peers["mpi4py"] = time_peer(job, samples, ranks)
            yield figure
        if len(traffic) >= len(growth(1)):
            yield project(job, threaded, traffic)
