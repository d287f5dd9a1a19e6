"""Runs every table that this machine can, each in its own process, into a folder of TSV files."""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator

from . import native
from .job import optional
from .native import Machine

SWEEP = ["--sweep", "--peers=none", "--dists=uniform,constant,zipf", "--rounds=2"]
# A machine with AVX-512 also stands in for one without. The peers read these as they are imported.
PEERS_ON_AVX2 = {
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENCV_CPU_DISABLE": "AVX512F,AVX512-SKX,AVX512-CLX,AVX512-ICL",
    "OPENCV_IPP": "avx2",
}


def has_gpu(options: argparse.Namespace) -> bool:
    try:
        Machine(options.library, "cuda", native.CUDA, 1)
    except RuntimeError as error:
        print(f"The GPU's tables are skipped: {error}", file=sys.stderr)
        return False
    return True


def runs(options: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    """A run's name says how many of the machine's cores it uses."""
    cores, package = options.threads, optional("bintally")
    if has_gpu(options):
        yield "gpu", ["gpu"]
        yield "sweep-gpu", ["gpu", *SWEEP]
        yield "host", ["host", "--dists=uniform"]
        if package:
            yield "python-gpu", ["python-gpu"]
            yield "short-gpu", ["short-gpu"]
            yield "groups-gpu", ["groups-gpu"]
            yield "windows-gpu", ["windows-gpu"]
            yield "lines-gpu", ["lines-gpu"]
            yield "sweep-lines-gpu", ["lines-gpu", "--sweep", "--dists=normal"]
    for threads in sorted({1, cores}):
        share, given = f"{threads}-of-{cores}", f"--threads={threads}"
        yield f"cpu-{share}", ["cpu", given, f"--jobs={options.jobs if threads == 1 else 1}"]
        yield f"sweep-{share}", ["cpu", given, *SWEEP]
        yield f"files-{share}", ["files", given]
        yield f"text-{share}", ["text", given]
        yield f"text-long-{share}", ["text", given, f"--samples={10**8}"]
        if package:
            yield f"lines-{share}", ["lines", given]
            yield f"sweep-lines-{share}", ["lines", given, "--sweep", "--dists=normal"]
            yield f"windows-{share}", ["windows", given]
    if Machine(options.library, "cpu", native.HOST, 1).name().startswith("avx"):
        yield f"avx2-1-of-{cores}", ["cpu", "--tune=isa=avx2", f"--jobs={options.jobs}"]
    if package:
        yield f"sweep-windows-1-of-{cores}", ["windows", "--sweep"]
        yield f"python-1-of-{cores}", ["python"]
        yield f"groups-1-of-{cores}", ["groups"]
        yield f"short-1-of-{cores}", ["short"]
    if options.library.with_name("bintally-mpi").exists():
        yield f"ranks-{cores}", ["ranks", f"--threads={cores}"]


def run_everything(options: argparse.Namespace) -> bool:
    options.results.mkdir(parents=True, exist_ok=True)
    common = [f"--build={options.build}", f"--rounds={options.rounds}", f"--rows={options.rows}"]
    common += [f"--image={options.image}"] if options.image else []
    all_right = True
    for name, arguments in runs(options):
        if not re.search(options.runs, name):
            continue
        path, start = options.results / f"{name}.tsv", time.monotonic()
        with path.open("w") as file:
            command = [sys.executable, "-m", "scoreboard", *common, *arguments]
            settings = os.environ | (PEERS_ON_AVX2 if name.startswith("avx2") else {})
            right = subprocess.run(command, stdout=file, env=settings).returncode == 0
        verdict = "" if right else ", FAILED"
        print(f"{path}: {time.monotonic() - start:.0f} s{verdict}", flush=True)
        all_right &= right
    return all_right
