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
from .array_job import ArrayJob
from .array_peers import time_array_peers
from .cpu_peers import Result, time_cpu_peers
from .figure import Figure
from .files import time_files
from .filter_job import FilterJob
from .filter_peers import time_filter_peers
from .gpu_peers import time_gpu_peers
from .job import Job, Photo, optional
from .native import Machine
from .package import time_package
from .ranks import time_ranks
from .rows import CPU_ROWS, GPU_ROWS, HOST_ROWS, SWEEP_ROWS

HEADER = "table machine row dist samples ms floor_ms peer peer_ms ratio target met right all_peers"
FIGURE_TABLES = ["files", "python", "python-gpu", "ranks"]
KINDS: dict[str, type[Job | ArrayJob]] = {"histogram": Job, "correlate": FilterJob}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scoreboard", description=__doc__)
    parser.add_argument(
        "table", choices=["cpu", "gpu", "host", *FIGURE_TABLES], help="host: host data on the GPU"
    )
    parser.add_argument("--build", type=Path, default=Path("build-bench"))
    parser.add_argument("--rows", default="", help="a regular expression that row names must match")
    parser.add_argument("--sweep", action="store_true", help="histograms of all bins and lengths")
    parser.add_argument("--dists", default=",".join(native.DISTRIBUTIONS[:6]))
    parser.add_argument("--image", type=Path, help="the photo for the image distribution")
    parser.add_argument("--threads", type=int, default=0, help="default: 1 for cpu, else all")
    parser.add_argument("--samples", type=int, help="default: 2^26 for cpu, else 1 GiB")
    parser.add_argument(
        "--rounds", type=int, default=5, help="except for gpu: the best of this many"
    )
    parser.add_argument("--peers", choices=["all", "native", "none"], default="all")
    parser.add_argument("--tune", action="append", default=[], metavar="NAME=VALUE")
    return parser.parse_args()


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


def time_other_devices(job: Job, machines: dict[str, Machine]) -> Iterable[Result]:
    for device in ("cpu", "auto"):
        yield f"bintally {device}", *job.time_bintally(machines[device], 5)


def time_pinned_upload(job: Job) -> float:
    upload = job.machine.lib.bench_pinned_upload
    upload.restype = native.f64
    return float(upload(native.u64(sum(operand.bytes for operand in job.operands))))


def time_peers(
    options: argparse.Namespace, job: Job | ArrayJob, machines: dict[str, Machine], repeats: int
) -> Iterable[tuple[str, float]]:
    """A peer's name says if its answer is not the right one."""
    frameworks = options.peers == "all"
    if options.peers == "none":
        return []
    if isinstance(job, ArrayJob):
        timings = (
            time_filter_peers(job, repeats, frameworks)
            if isinstance(job, FilterJob)
            else time_array_peers(job, repeats, frameworks)
        )
        return [(name + ("" if same else " (differs)"), time) for name, time, same in timings]
    if options.table == "gpu":
        return judged(time_gpu_peers(job, repeats, frameworks), job.answer)
    if options.table == "cpu":
        return judged(time_cpu_peers(job), job.answer)
    return judged(time_other_devices(job, machines), job.answer)


def list_peers(peers: dict[str, float]) -> str:
    return "; ".join(f"{name} {1000 * each:.4g}" for name, each in peers.items())


def score(
    options: argparse.Namespace, job: Job | ArrayJob, dist: str, machines: dict[str, Machine]
) -> bool:
    table, row = options.table, job.row
    repeats = 101 if 0 < row.length < 1 << 19 else {"gpu": 9, "host": 5, "cpu": 0}[table]
    _ = job.answer
    # The driver wipes freed GPU memory in the background, which takes some of the bandwidth.
    time.sleep(0.05)
    floor, seconds, right = np.inf, np.inf, True
    peers: dict[str, float] = {}
    # Cores are shared with other work, so all take turns on them, and each keeps its best time.
    for _ in range(1 if table == "gpu" else options.rounds):
        if isinstance(job, Job) and table == "host":
            floor = min(floor, time_pinned_upload(job))
        else:
            floor = min(floor, job.floor())
        own_seconds, same = job.check_bintally(repeats)
        seconds, right = min(seconds, own_seconds), right and same
        for name, each in time_peers(options, job, machines, repeats):
            peers[name] = min(each, peers.get(name, each))
    peer, peer_seconds = min(peers.items(), key=lambda each: each[1], default=("", np.nan))

    target = row.target_for(dist)
    if table == "cpu":
        ratio = (peers.get(row.against, np.nan) if row.against else peer_seconds) / seconds
        met = ratio >= target
    else:
        ratio = seconds / (peers.get(row.against, np.nan) if row.against else floor)
        met = ratio <= target
    times = [f"{1000 * each:.4g}" for each in (seconds, floor, peer_seconds)]
    met_text = "" if np.isnan(ratio) or not target else "yes" if met else "NO"
    fields = [table, job.machine.name(), row.name, dist, job.length, *times[:2], peer, times[2]]
    fields += [f"{ratio:.3g}", target or "", met_text, "yes" if right else "NO", list_peers(peers)]
    print(*fields, sep="\t", flush=True)
    return right


def time_figures(options: argparse.Namespace, machine: Machine) -> Iterable[Figure]:
    wanted = re.compile(options.rows).search
    if options.table == "files":
        return time_files(machine, wanted, options.samples or 1 << 24, options.rounds)
    if options.table == "ranks":
        return time_ranks(machine, wanted, options.samples or 1 << 30)
    return time_package(machine, wanted, options.samples or 10**8, options.rounds)


def score_figures(options: argparse.Namespace, library: Path) -> bool:
    threads = options.threads or (len(os.sched_getaffinity(0)) if options.table == "ranks" else 1)
    device, space = ("cuda", native.CUDA) if options.table == "python-gpu" else ("cpu", native.HOST)
    machine = Machine(library, device, space, threads)
    print(*HEADER.split(), "remark", sep="\t")
    all_right = True
    for figure in time_figures(options, machine):
        peer, seconds = min(figure.peers.items(), key=lambda each: each[1], default=("", np.nan))
        ratio = seconds / figure.seconds
        fields = [options.table, machine.name(), figure.row, "uniform", figure.samples]
        fields += [
            f"{1000 * figure.seconds:.4g}",
            "",
            peer,
            f"{1000 * seconds:.4g}",
            f"{ratio:.3g}",
        ]
        fields += [
            figure.target or "",
            "" if not figure.target else "yes" if ratio >= figure.target else "NO",
        ]
        fields += ["yes" if figure.right else "NO", list_peers(figure.peers), figure.remark]
        print(*fields, sep="\t", flush=True)
        all_right &= figure.right
    return all_right


def main() -> int:
    options = parse_arguments()
    library = options.build.resolve() / "libbintally_scoreboard.so"
    if options.table in FIGURE_TABLES:
        return 0 if score_figures(options, library) else 1
    rows = {"cpu": CPU_ROWS, "gpu": GPU_ROWS, "host": HOST_ROWS}[options.table]
    devices = {"cpu": ["cpu"], "gpu": ["cuda"], "host": ["cuda", "cpu", "auto"]}[options.table]
    space = native.CUDA if options.table == "gpu" else native.HOST
    threads = options.threads or (1 if options.table == "cpu" else len(os.sched_getaffinity(0)))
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
    for row in SWEEP_ROWS if options.sweep else rows:
        gibibyte = (1 << 30) // native.dtype_of(row.type).itemsize
        length = options.samples or (1 << 26 if options.table == "cpu" else gibibyte)
        for dist in dists if re.search(options.rows, row.name) else []:
            kind = KINDS.get(row.operation, ArrayJob)
            if kind is not Job and space == native.CUDA and not optional("cupy"):
                break
            job = kind(machines[devices[0]], row, dist, length, photo)
            all_right &= score(options, job, dist, machines)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
