"""Writes the scoreboard as TSV, a line for each row and distribution. Exits 1 on a wrong answer."""

import argparse
import os
import re
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import native
from .cpu_peers import Result, optional, time_cpu_peers
from .gpu_peers import time_gpu_peers
from .job import Job, Photo
from .native import Machine
from .rows import CPU_ROWS, GPU_ROWS, HOST_ROWS

HEADER = "table machine row dist samples ms floor_ms peer peer_ms ratio target met right all_peers"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scoreboard", description=__doc__)
    parser.add_argument("table", choices=["cpu", "gpu", "host"], help="host: host data on the GPU")
    parser.add_argument("--build", type=Path, default=Path("build-bench"))
    parser.add_argument("--rows", default="", help="a regular expression that row names must match")
    parser.add_argument("--dists", default=",".join(native.DISTRIBUTIONS[:6]))
    parser.add_argument("--image", type=Path, help="the photo for the image distribution")
    parser.add_argument("--threads", type=int, default=0, help="default: 1 for cpu, else all")
    parser.add_argument("--samples", type=int, help="default: 2^26 for cpu, else 1 GiB")
    parser.add_argument("--rounds", type=int, default=5, help="for cpu: the best of this many")
    parser.add_argument("--peers", choices=["all", "native", "none"], default="all")
    parser.add_argument("--tune", action="append", default=[], metavar="NAME=VALUE")
    return parser.parse_args()


def load_photo(path: Path) -> Photo:
    image = optional("PIL.Image").open(path)
    return Photo(np.asarray(image.convert("L")), np.asarray(image.convert("RGB")))


def describe_peers(results: Iterable[Result], answer: NDArray[Any]) -> dict[str, float]:
    """Each peer's best time. Its name says if its answer is not the right one."""
    best: dict[str, float] = {}
    for name, seconds, result in results:
        error = np.abs(result - answer.astype(np.float64)).sum()
        verdict = "" if error == 0 else " (inexact)"
        if error > 0.01 * np.abs(answer).sum():
            verdict = " (wrong)"
        best[name + verdict] = min(seconds, best.get(name + verdict, seconds))
    return best


def time_other_devices(job: Job, machines: dict[str, Machine]) -> Iterable[Result]:
    for device in ("cpu", "auto"):
        yield f"bintally {device}", *job.time_bintally(machines[device], 5)


def time_pinned_upload(job: Job) -> float:
    upload = job.machine.lib.bench_pinned_upload
    upload.restype = native.f64
    return float(upload(native.u64(sum(operand.bytes for operand in job.operands))))


def time_peers(
    options: argparse.Namespace, job: Job, machines: dict[str, Machine], repeats: int
) -> Iterable[Result]:
    if options.peers == "none":
        return []
    if options.table == "gpu":
        return time_gpu_peers(job, repeats, frameworks=options.peers == "all")
    return time_cpu_peers(job) if options.table == "cpu" else time_other_devices(job, machines)


def score(options: argparse.Namespace, job: Job, dist: str, machines: dict[str, Machine]) -> bool:
    table, row = options.table, job.row
    repeats = 101 if row.length else {"gpu": 9, "host": 5, "cpu": 0}[table]
    machine = machines["cpu" if table == "cpu" else "cuda"]
    answer = job.answer
    # The driver wipes freed GPU memory in the background, which takes some of the bandwidth.
    time.sleep(0.05)
    floor, seconds, right = np.inf, np.inf, True
    results: list[Result] = []
    # Cores are shared with other work, so all take turns on them, and each keeps its best time.
    for _ in range(options.rounds if table == "cpu" else 1):
        floor = min(floor, time_pinned_upload(job) if table == "host" else job.floor())
        own_seconds, result = job.time_bintally(machine, repeats)
        seconds, right = min(seconds, own_seconds), right and np.array_equal(result, answer)
        results += time_peers(options, job, machines, repeats)
    peers = describe_peers(results, answer)
    peer, peer_seconds = min(peers.items(), key=lambda each: each[1], default=("", np.nan))

    target = row.target_for(dist)
    if table == "cpu":
        ratio = peer_seconds / seconds
        met = ratio >= target
    else:
        ratio = seconds / (peers.get("CUB", np.nan) if row.against_cub else floor)
        met = ratio <= target
    times = [f"{1000 * each:.4g}" for each in (seconds, floor, peer_seconds)]
    listed = "; ".join(f"{name} {1000 * each:.4g}" for name, each in peers.items())
    met_text = "" if np.isnan(ratio) or not target else "yes" if met else "NO"
    fields = [table, machine.name(), row.name, dist, job.length, times[0], times[1], peer, times[2]]
    fields += [f"{ratio:.3g}", target or "", met_text, "yes" if right else "NO", listed]
    print(*fields, sep="\t", flush=True)
    return right


def main() -> int:
    options = parse_arguments()
    rows = {"cpu": CPU_ROWS, "gpu": GPU_ROWS, "host": HOST_ROWS}[options.table]
    devices = {"cpu": ["cpu"], "gpu": ["cuda"], "host": ["cuda", "cpu", "auto"]}[options.table]
    space = native.CUDA if options.table == "gpu" else native.HOST
    threads = options.threads or (1 if options.table == "cpu" else len(os.sched_getaffinity(0)))
    library = options.build.resolve() / "libbintally_scoreboard.so"
    machines = {device: Machine(library, device, space, threads) for device in devices}
    for machine in machines.values():
        for setting in options.tune:
            machine.call("bty_context_tune", *setting.encode().split(b"="))
    photo = load_photo(options.image) if options.image else None
    dists = options.dists.split(",")
    if not photo and "image" in dists:
        print("no --image was given, so that distribution is skipped", file=sys.stderr)
        dists.remove("image")

    print(*HEADER.split(), sep="\t")
    all_right = True
    for row in rows:
        gibibyte = (1 << 30) // native.dtype_of(row.type).itemsize
        length = options.samples or (1 << 26 if options.table == "cpu" else gibibyte)
        for dist in dists if re.search(options.rows, row.name) else []:
            job = Job(machines[devices[0]], row, dist, length, photo)
            all_right &= score(options, job, dist, machines)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
