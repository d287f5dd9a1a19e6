"""Peers on the CPU. Those with no threads of their own get a share of the data on each thread."""

import ctypes as c
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import native
from .job import IMAGE_WIDTH, Job, optional

Array = NDArray[Any]
# Takes the samples of each axis, then any weights or mask.
Peer = Callable[..., Any]
Result = tuple[str, float, Array]


def numpy_peers(job: Job) -> Iterator[tuple[str, Peer]]:
    row, span = job.row, (job.lo, job.hi)
    if not row.bins:
        yield "NumPy", lambda x: np.array([x.min(), x.max()])
    elif row.row_length:
        offsets = np.arange(job.slices)[:, None] * row.bins

        def by_rows(x: Array) -> Array:
            bins = np.minimum((x.reshape(job.shape) * row.bins).astype(np.intp), row.bins - 1)
            return np.bincount((bins + offsets).ravel(), minlength=job.cells)

        yield "NumPy", by_rows
    elif row.type[0] == "i":
        yield "NumPy", lambda x: np.bincount(x, minlength=row.bins)
    elif row.log:
        yield "NumPy", lambda x: np.histogram(x, job.edges.astype(x.dtype))[0]
    elif row.type == "f16":
        yield "NumPy", lambda x: np.histogram(x.astype(np.float32), row.bins, span)[0]


def image_peers(job: Job) -> Iterator[tuple[str, Peer]]:
    row = job.row
    if row.type[0] != "u" or not row.bins:
        return

    def image(x: Array) -> Array:
        return x.reshape(-1, IMAGE_WIDTH, row.channels)

    def mask_of(masks: tuple[Array, ...]) -> Array | None:
        return masks[0].reshape(-1, IMAGE_WIDTH) if masks else None

    if cv2 := optional("cv2"):
        cv2.setNumThreads(1)

        def opencv(x: Array, *masks: Array) -> Array:
            count = partial(cv2.calcHist, [image(x)])
            size = [row.bins], [0, row.bins]
            return np.array([count([i], mask_of(masks), *size) for i in range(row.channels)])

        yield "OpenCV", opencv
    if ihist := optional("ihist"):
        count = partial(ihist.histogram, bits=row.bins.bit_length() - 1, parallel=False)
        yield "ihist", lambda x, *masks: count(image(x), mask=mask_of(masks))
    if row.type == "u8" and row.channels == 1 and not row.mask:

        def zstd(x: Array) -> Array:
            counts = np.zeros(256, np.uint32)
            job.machine.lib.peer_zstd_count(x.ctypes, c.c_size_t(x.size), counts.ctypes)
            return counts

        yield "zstd", zstd


def physics_peers(job: Job) -> Iterator[tuple[str, Peer]]:
    row, span = job.row, (job.lo, job.hi)
    if row.type not in ("i32", "i64", "f32", "f64") or not row.bins or row.row_length:
        return

    def boost(at_once: bool, *operands: Array) -> Array:
        part = native.ReferenceJob.from_buffer_copy(job.description)
        part.length = operands[0].size
        part.samples = tuple(x.ctypes.data for x in operands[: row.axes])
        part.weights = operands[-1].ctypes.data if row.weights else None
        out = np.empty(job.cells)
        job.machine.lib.peer_boost_fill(c.byref(part), row.log, at_once, out.ctypes)
        return out

    yield "Boost", partial(boost, False)
    yield "Boost", partial(boost, True)
    if (bh := optional("boost_histogram")) is not None:

        def packaged(*operands: Array) -> Array:
            transform = bh.axis.transform.log if row.log else None
            real = bh.axis.Regular(row.bins, *span, transform=transform)
            axes = [real if job.is_float else bh.axis.Integer(0, row.bins)] * row.axes
            storage = bh.storage.Double() if row.weights else bh.storage.Int64()
            weight = operands[-1] if row.weights else None
            histogram = bh.Histogram(*axes, storage=storage)
            return np.asarray(histogram.fill(*operands[: row.axes], weight=weight).view())

        yield "boost-histogram", packaged
    fast = optional("fast_histogram")
    if fast and row.axes == 2:
        yield "fast-histogram", lambda x, y: fast.histogram2d(x, y, row.bins, [span, span])
    elif fast and job.is_float and not row.log:
        yield "fast-histogram", lambda x, w=None: fast.histogram1d(x, row.bins, span, weights=w)


def time_peer(job: Job, peer: Peer, pool: ThreadPoolExecutor) -> tuple[float, Array]:
    splits = job.machine.threads if job.row.bins and not job.row.row_length else 1
    line = IMAGE_WIDTH * job.row.channels
    columns = [np.array_split(x.numpy().reshape(-1, line), splits) for x in job.operands]
    shares = [[part.ravel() for part in column] for column in columns]
    results: list[Any] = []

    def run() -> None:
        parts = pool.map(peer, *shares) if splits > 1 else map(peer, *shares)
        results[:] = [sum(parts)]

    return job.machine.time(run, 0), np.ravel(results[0])


def time_cpu_peers(job: Job) -> Iterator[Result]:
    with ThreadPoolExecutor(job.machine.threads) as pool:
        for name, peer in [*numpy_peers(job), *image_peers(job), *physics_peers(job)]:
            yield name, *time_peer(job, peer, pool)
