"""Peers of the operations on whole arrays. None of the CPU's sorts has threads."""

import ctypes as c
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .array_job import QUANTILES, ArrayJob
from .job import IMAGE_WIDTH, optional
from .native import TYPES, pointer

# Each call returns the results, like those of ArrayJob.answer.
Peers = Iterator[tuple[str, Callable[[], list[Any]]]]
# A name, seconds, and whether the results were right.
Timing = tuple[str, float, bool]


def cpu_peers(job: ArrayJob) -> Peers:
    x, out, operation = job.x, job.outputs[0].numpy(), job.row.operation
    address = pointer(job.outputs[0].address)

    def sort(kind: Any) -> list[Any]:
        np.copyto(out, x)
        out.sort(kind=kind)
        return [out]

    def vqsort() -> list[Any]:
        np.copyto(out, x)
        job.machine.lib.peer_vqsort(TYPES[job.row.type], address, c.c_size_t(out.size))
        return [out]

    def scan() -> list[Any]:
        out[0] = 0
        np.cumsum(x[:-1], dtype=np.int64, out=out[1:])
        return [out]

    if operation == "sort":
        for kind in ("quicksort", "stable") if x.itemsize <= 2 else ("quicksort",):
            yield "NumPy", partial(sort, kind)
        if x.itemsize > 1:
            yield "VQSort", vqsort
    elif operation == "argsort":
        yield "NumPy", lambda: [np.argsort(x, kind="stable")]
    elif operation == "scan":
        yield "NumPy", scan
    elif operation == "distinct":
        yield "NumPy", lambda: list(np.unique(x, return_counts=True))
    elif operation == "quantiles":
        yield "NumPy", lambda: [np.percentile(x, QUANTILES, method="lower")]
    elif operation == "equalize" and (cv2 := optional("cv2")):
        cv2.setNumThreads(job.machine.threads)
        images = x.reshape(-1, IMAGE_WIDTH), out.reshape(-1, IMAGE_WIDTH)
        yield "OpenCV", lambda: [cv2.equalizeHist(*images).ravel()]


def torch_peers(job: ArrayJob) -> Peers:
    if not (torch := optional("torch")):
        return
    x, operation = torch.as_tensor(job.keys, device="cuda"), job.row.operation
    if operation == "argsort":
        yield "PyTorch", lambda: [torch.argsort(x, stable=True)]
    elif operation == "distinct":
        yield "PyTorch", lambda: list(torch.unique(x, return_counts=True))
    elif operation == "quantiles":
        ranks = torch.tensor([(job.length - 1) * each // 100 for each in QUANTILES], device="cuda")
        yield "PyTorch", lambda: [torch.sort(x).values[ranks]]


def time_cub(job: ArrayJob, repeats: int) -> Timing:
    row, lib = job.row, job.machine.lib
    out, *others = (pointer(each.address) for each in job.outputs)
    shared = (TYPES[row.type], pointer(job.keys.address), job.length, out)
    lib.peer_cub_scan.restype = lib.peer_cub_sort.restype = c.c_double
    for each in job.outputs:
        job.wrap(each).fill(0)
    if row.operation == "scan":
        seconds = lib.peer_cub_scan(*shared, repeats)
    else:
        bits = job.most.bit_length() if row.given else 8 * job.keys.dtype.itemsize
        values = (pointer(job.values.address), others[0]) if others else (None, None)
        seconds = lib.peer_cub_sort(*shared, *values, bits, repeats)
    return "CUB", seconds, job.agrees([job.wrap(each) for each in job.outputs])


def time_peer(job: ArrayJob, name: str, peer: Callable[[], list[Any]], repeats: int) -> Timing:
    results: list[Any] = []

    def run() -> None:
        results[:] = peer()

    seconds = job.machine.time(run, repeats)
    return name, seconds, job.agrees([job.xp.asarray(each) for each in results])


def time_array_peers(job: ArrayJob, repeats: int, frameworks: bool) -> Iterator[Timing]:
    if job.xp is np:
        yield from (time_peer(job, *each, repeats) for each in cpu_peers(job))
    elif job.row.operation in ("scan", "sort", "pairs"):
        yield time_cub(job, repeats)
    elif frameworks and job.row.operation != "equalize":
        yield from (time_peer(job, *each, 3) for each in torch_peers(job))
