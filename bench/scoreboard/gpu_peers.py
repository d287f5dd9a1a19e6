"""Peers on the GPU."""

import ctypes as c
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .cpu_peers import Result
from .job import Job, optional
from .native import TYPES, f64, pointer

Peers = Iterator[tuple[str, Callable[[], Any]]]
SLOW_SECONDS = 0.02  # a peer slower than this is timed once


def time_cub(job: Job, repeats: int) -> Iterator[Result]:
    row, lib = job.row, job.machine.lib
    if len(job.operands) > 1 or row.row_length:
        return
    out = job.machine.buffer("i32" if row.bins else "f32", job.cells or 1)
    data, counts = pointer(job.samples[0].address), pointer(out.address)
    arguments: tuple[Any, ...]
    if row.log:
        edges = job.machine.upload("f32", job.edges)
        function = lib.peer_cub_edges
        arguments = (data, job.length, row.bins, pointer(edges.address))
    elif row.channels == 3 and row.type == "u8":
        function, arguments = lib.peer_cub_rgb, (data, job.length // 3)
    elif row.channels == 1 and row.bins:
        function = lib.peer_cub_even
        arguments = (TYPES[row.type], data, job.length, row.bins, f64(job.lo), f64(job.hi))
    elif not row.bins and row.type == "f32":
        function, arguments = lib.peer_cub_min, (data, job.length)
    else:
        return
    function.restype = c.c_double
    seconds = function(*arguments, counts, 1)
    if 0 < seconds < SLOW_SECONDS:
        seconds = function(*arguments, counts, repeats)
    if seconds > 0 and row.bins:
        yield "CUB", seconds, out.numpy()
    elif seconds > 0:
        yield "CUB (minimum alone)", seconds, np.array([out.numpy()[0], job.answer[1]])


def torch_peers(job: Job) -> Peers:
    row = job.row
    if row.type == "u16" or row.axes > 1 or row.log or job.slices > 1:
        return
    if not (torch := optional("torch")):
        return
    x, *others = (torch.as_tensor(operand, device="cuda") for operand in job.operands)
    if not row.bins:
        yield "PyTorch", lambda: torch.stack(torch.aminmax(x))
    elif not job.is_float:
        yield "PyTorch", lambda: torch.bincount(x, *others, minlength=row.bins)
    elif row.mask:
        yield "PyTorch", lambda: torch.histc(torch.where(others[0] != 0, x, -1), row.bins, 0, 1)
    elif not row.weights:
        yield "PyTorch", lambda: torch.histc(x.float() if row.type == "f16" else x, row.bins, 0, 1)


def cupy_peers(job: Job) -> Peers:
    row, span = job.row, (job.lo, job.hi)
    if not row.bins or job.slices > 1 or row.mask or not (cupy := optional("cupy")):
        return
    x, *others = (cupy.asarray(operand) for operand in job.operands)
    weights = others[0] if row.weights else None
    if row.axes == 2:
        yield "CuPy", lambda: cupy.histogram2d(x, others[0], row.bins, [span, span])[0]
    elif row.log:
        edges = cupy.asarray(job.edges.astype(row.type.replace("f", "float")))
        yield "CuPy", lambda: cupy.histogram(x, edges)[0]
    elif job.is_float and row.type != "f16":
        yield "CuPy", lambda: cupy.histogram(x, row.bins, span, weights=weights)[0]
    elif not job.is_float and row.bins <= 65536:
        yield "CuPy", lambda: cupy.bincount(x, weights, minlength=row.bins)


def time_peer(job: Job, name: str, peer: Callable[[], Any], repeats: int) -> Result:
    result = peer()
    on_host = result.cpu().numpy() if name == "PyTorch" else result.get()
    seconds = job.machine.time(peer, 1)
    if seconds < SLOW_SECONDS:
        seconds = job.machine.time(peer, repeats)
    return name, seconds, on_host.ravel()


def time_gpu_peers(job: Job, repeats: int, frameworks: bool) -> Iterator[Result]:
    yield from time_cub(job, repeats)
    for name, peer in [*torch_peers(job), *cupy_peers(job)] if frameworks else []:
        yield time_peer(job, name, peer, 5)
