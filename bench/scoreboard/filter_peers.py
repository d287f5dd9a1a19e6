"""Peers of correlation. Padding a signal, planning, and transforming the taps are not timed."""

import ctypes as c
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .array_peers import Timing
from .filter_job import FilterJob
from .job import optional
from .native import i64, pointer

Peers = Iterator[tuple[str, Callable[[], Any]]]
# With more, a peer that applies each tap takes seconds and cannot be the fastest.
MOST_DIRECT_TAPS = 256
# OpenCV has no circular mode, and is quickest on rows that fit its cache. So it gets the signal as
# such rows, and is not held to the outputs whose windows cross from one to the next.
OPENCV_ROW = 1 << 15
# With fewer, FFTW cannot be the fastest. With more, its planning takes minutes.
FFTW_TAPS = range(64, (1 << 15) + 1)


def wrapped(job: FilterJob, extra: int) -> Any:
    widths = [(0, extra if dim == job.dim else 0) for dim in range(2)]
    return job.xp.pad(job.x.reshape(job.shape).astype(job.out.dtype), widths, mode="wrap")


def ndimage_peer(job: FilterJob, name: str, module: str) -> Peers:
    if job.row.taps <= MOST_DIRECT_TAPS and (ndimage := optional(module)):
        arrays = [each.reshape(job.shape).squeeze() for each in (job.x, job.out)]
        taps, origin = job.xp.asarray(job.taps), -(job.row.taps // 2)

        def run() -> Any:
            ndimage.correlate1d(arrays[0], taps, job.dim, arrays[1], "wrap", origin=origin)
            return job.out

        yield name, run


def gpu_peers(job: FilterJob) -> Peers:
    yield from ndimage_peer(job, "CuPy", "cupyx.scipy.ndimage")
    length, fft = job.shape[job.dim], job.xp.fft
    x = job.x.reshape(job.shape).astype(job.out.dtype)
    if job.row.taps <= length:
        spectrum = job.xp.expand_dims(
            fft.rfft(job.xp.asarray(job.taps), length).conj(), 1 - job.dim
        )
        yield "cuFFT", lambda: fft.irfft(fft.rfft(x, axis=job.dim) * spectrum, length, job.dim)
    if job.row.taps <= MOST_DIRECT_TAPS and job.row.channels == 1 and (torch := optional("torch")):
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = False
        padded = wrapped(job, job.row.taps - 1)
        lines = torch.as_tensor(padded).reshape(-1, 1, padded.shape[job.dim])
        taps = torch.as_tensor(job.taps, device="cuda").reshape(1, 1, -1)
        yield "PyTorch", lambda: torch.nn.functional.conv1d(lines, taps)


def cpu_peers(job: FilterJob) -> Peers:
    if job.row.taps <= MOST_DIRECT_TAPS // 4:
        yield from ndimage_peer(job, "SciPy", "scipy.ndimage")
    elif signal := optional("scipy.signal"):
        padded = wrapped(job, job.row.taps - 1)
        taps = np.expand_dims(job.taps[::-1], 1 - job.dim)
        yield "SciPy", lambda: signal.oaconvolve(padded, taps, "valid", job.dim)


def time_opencv(job: FilterJob) -> Iterator[Timing]:
    cv2, row = optional("cv2"), job.row
    if not cv2 or job.length % OPENCV_ROW or row.taps > OPENCV_ROW // 8:
        return
    cv2.setNumThreads(job.machine.threads)
    down = row.channels > 4
    shape = job.shape if down or job.dim else (-1, OPENCV_ROW, row.channels)
    x, out = job.x.reshape(shape), job.out.reshape(shape)
    along = np.unravel_index(job.places, x.shape)[0 if down else 1]
    inside = along + row.taps <= x.shape[0 if down else 1]
    depth = cv2.CV_32F if out.dtype == np.float32 else cv2.CV_64F
    one = np.ones(1, out.dtype)
    both = (one, job.taps) if down else (job.taps, one)
    runs = [lambda: cv2.filter2D(x, depth, np.outer(*both[::-1]), out, (0, 0))]
    if row.taps <= MOST_DIRECT_TAPS:
        runs.append(lambda: cv2.sepFilter2D(x, depth, *both, out, (0, 0)))
    for run in runs:
        yield "OpenCV", job.machine.time(run, 0), job.is_close(out, inside)


def time_fftw(job: FilterJob) -> Iterator[Timing]:
    taps = job.row.taps
    one_line = job.row.type == "f32" and job.shape[1] == 1
    if not one_line or taps not in FFTW_TAPS or job.machine.threads > 1:
        return
    correlate = job.machine.lib.peer_fftw_correlate
    correlate.restype = c.c_double
    least = 2 << (taps - 1).bit_length()
    x = wrapped(job, 16 * least)
    out = np.ones_like(x)
    # Planning longer transforms would take minutes.
    for points in (least << n for n in range(4) if n == 0 or least << n <= 1 << 16):
        for real in (0, 1):
            given = (
                pointer(x.ctypes.data),
                i64(job.length),
                pointer(job.taps.ctypes.data),
                i64(taps),
            )
            seconds = correlate(*given, points, real, pointer(out.ctypes.data))
            yield "FFTW", seconds, job.is_close(out)


def time_peer(job: FilterJob, name: str, peer: Callable[[], Any], repeats: int) -> Timing:
    result = [None]
    seconds = job.machine.time(lambda: result.__setitem__(0, peer()), repeats)
    return name, seconds, job.is_close(result[0])


def time_filter_peers(job: FilterJob, repeats: int, frameworks: bool) -> Iterator[Timing]:
    if job.xp is np:
        yield from time_opencv(job)
        yield from time_fftw(job)
    if frameworks:
        peers = cpu_peers(job) if job.xp is np else gpu_peers(job)
        yield from (time_peer(job, *each, min(repeats, 5)) for each in peers)
