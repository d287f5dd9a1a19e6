"""The peer of `bintally-mpi bench`: the same jobs with mpi4py and NumPy. Run it under mpirun with
a job and a number of samples. It prints the best seconds of two runs, and fails if it is wrong."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

WORLD = MPI.COMM_WORLD
KEYS = 256
TAPS = np.linspace(0, 1, 64, dtype=np.float32)
# bincount widens its input, which is quickest in pieces that stay in the cache.
PIECE = 1 << 16
Vector = NDArray[Any]


def hist(keys: Vector) -> Vector:
    counts = np.zeros(KEYS, np.int64)
    for start in range(0, len(keys), PIECE):
        counts += np.bincount(keys[start : start + PIECE], minlength=KEYS)
    WORLD.Allreduce(MPI.IN_PLACE, counts)
    return counts


def sort(keys: Vector) -> Vector:
    first = WORLD.rank * len(keys)
    ends = hist(keys).cumsum().clip(first, first + len(keys))
    return np.arange(KEYS, dtype=keys.dtype).repeat(np.diff(ends, prepend=first))


def correlate(signal: Vector) -> Vector:
    reach = len(TAPS) - 1
    halo = np.empty(reach, signal.dtype)
    before, after = ((WORLD.rank + step) % WORLD.size for step in (-1, 1))
    WORLD.Sendrecv(signal[:reach], before, recvbuf=halo, source=after)
    return np.correlate(np.concatenate([signal, halo]), TAPS)


def total(vector: Vector) -> float:
    return float(WORLD.allreduce(vector.sum(dtype=np.float64)))


def main(name: str, samples: int) -> None:
    jobs: dict[str, tuple[Callable[[Vector], Vector], str]] = {
        "hist": (hist, "u1"),
        "sort": (sort, "i4"),
        "correlate": (correlate, "f4"),
    }
    job, dtype = jobs[name]
    random = np.random.default_rng(WORLD.rank)
    values = random.integers(KEYS, size=samples // WORLD.size, dtype=np.uint8).astype(dtype)
    seconds = []
    for _ in range(2):
        WORLD.Barrier()
        start = MPI.Wtime()
        result = job(values)
        WORLD.Barrier()
        seconds.append(MPI.Wtime() - start)
    checksum = result @ np.arange(KEYS) if job is hist else total(result)
    if not np.isclose(checksum, total(values) * (TAPS.sum() if job is correlate else 1)):
        sys.exit(f"the result of {name} has the wrong sum")
    if WORLD.rank == 0:
        print(min(seconds))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
