"""One operation on whole arrays, on one distribution: its data, its right answer, and its times.

NumPy gives the answer on the CPU, and CuPy, through the same calls, on the GPU.
"""

import ctypes as c
import math
from functools import cached_property
from typing import Any

import numpy as np

from . import native
from .job import IMAGE_WIDTH, Photo, optional
from .native import Buffer, Machine
from .rows import Row

QUANTILES = (1, 50, 99)  # per cent
STREAMED_BYTES = 16 << 20  # smaller outputs are written sooner in the cache


class ArrayJob:
    def __init__(self, machine: Machine, row: Row, dist: str, length: int, photo: Photo | None):
        self.machine, self.row = machine, row
        self.xp = optional("cupy") if machine.space == native.CUDA else np
        self.length = row.length or length - length % math.lcm(IMAGE_WIDTH, row.channels)
        image = photo.upload(machine, row) if photo else None
        info = np.iinfo(native.dtype_of(row.type.replace("f", "i")))
        self.least, self.most = (0, row.bins - 1) if row.bins else (info.min, info.max)
        ends = {"first": self.least, "span": self.most - self.least, "lo": -1, "hi": 1}
        self.keys = machine.generate(row.type, self.length, dist, image, **ends)
        self.values = self.keys
        if row.operation == "pairs":
            self.values = machine.generate(
                "i32", self.length, "uniform", None, seed=1, span=1 << 30
            )
        self.x = self.wrap(self.keys)
        self.outputs = [machine.buffer(name, size) for name, size in self._output_forms()]

    def wrap(self, buffer: Buffer) -> Any:
        return buffer.numpy() if self.xp is np else self.xp.asarray(buffer)

    def _output_forms(self) -> list[tuple[str, int]]:
        length, same = self.length, self.row.type
        return {
            "scan": [("i64", length)],
            "argsort": [("i64", length)],
            "pairs": [(same, length), ("i32", length)],
            "distinct": [(same, self.row.bins), ("i64", self.row.bins)],
            "quantiles": [("f64", len(QUANTILES))],
        }.get(self.row.operation, [(same, length)])

    def _equalized(self, channel: Any) -> Any:
        levels = np.iinfo(channel.dtype).max + 1
        cdf = self.xp.cumsum(self.xp.bincount(channel, minlength=levels))
        darkest = int(cdf[cdf > 0][0])
        if darkest == channel.size:
            return channel
        table = self.xp.rint((cdf - darkest) * (levels - 1) / (channel.size - darkest))
        return table.clip(0).astype(channel.dtype)[channel]

    @cached_property
    def answer(self) -> list[Any]:
        xp, x, operation = self.xp, self.x, self.row.operation
        if operation == "scan":
            return [xp.cumsum(x, dtype=np.int64) - x]
        if operation == "equalize":
            channels = x.reshape(-1, self.row.channels).T
            return [xp.stack([self._equalized(each) for each in channels], axis=1).ravel()]
        if operation == "distinct":
            return list(xp.unique(x, return_counts=True))
        if operation == "sort":
            return [np.sort(x, kind="stable") if xp is np and x.itemsize <= 2 else xp.sort(x)]
        if operation == "quantiles":
            ranks = [(self.length - 1) * percent // 100 for percent in QUANTILES]
            return [xp.sort(x)[xp.asarray(ranks)]]
        # Keys with their indices below them sort much sooner than a stable argsort runs.
        order = xp.sort(x.astype(np.int64) << 32 | xp.arange(self.length)) & 0xFFFFFFFF
        return [order] if operation == "argsort" else [x[order], self.wrap(self.values)[order]]

    def agrees(self, results: list[Any]) -> bool:
        pairs = zip(results, self.answer, strict=True)
        return all(bool((got[: wanted.size] == wanted).all()) for got, wanted in pairs)

    def _zero_outputs(self) -> None:
        for output in self.outputs:
            if self.xp is np and output.bytes >= STREAMED_BYTES:
                where = native.pointer(output.address), c.c_size_t(output.bytes)
                self.machine.lib.bench_stream_zeros(*where, self.machine.threads)
            else:
                self.wrap(output).view(np.uint8).fill(0)

    def floor(self) -> float:
        """The keys are read twice where a first pass must look at them all."""
        row, machine = self.row, self.machine
        twice = row.operation in ("sort", "argsort", "equalize", "distinct") and not row.given
        reads = 2 if twice or row.operation == "pairs" else 1
        read = machine.platform.floor(self.keys.address, self.keys.bytes, machine.threads)
        written = machine.time(self._zero_outputs, 5)
        return float(reads * read + written)

    def _call(self) -> tuple[Any, ...]:
        """The function's name, and its arguments."""
        row = self.row
        keys = c.pointer(self.keys.view((self.length // row.channels, row.channels)))
        out, *others = (c.pointer(each.view((each.length,))) for each in self.outputs)
        if row.operation == "scan":
            return "bty_scan", keys, c.pointer(native.sized(native.ScanOptions, exclusive=1)), out
        if row.operation == "equalize":
            options = native.sized(native.LevelsOptions, slice_dims=2)
            return "bty_equalize", keys, c.pointer(options), out
        if row.operation == "distinct":
            return "bty_distinct", keys, None, out, others[0], c.pointer(native.i64())
        if row.operation == "quantiles":
            fractions = np.array([(each, 100) for each in QUANTILES], np.uint64).ctypes
            lower = c.pointer(native.sized(native.QuantileOptions, method=1))
            return "bty_quantiles", keys, fractions, native.i64(len(QUANTILES)), lower, out
        options = native.sized(native.SortOptions)
        if row.given:
            self._ends = Buffer(None, native.HOST, row.type, 2)
            self._ends.numpy()[:] = self.least, self.most
            options.range = c.pointer(self._ends.view((2,)))
        if others:
            options.values = c.pointer(self.values.view((self.length, 1)))
            options.sorted_values = others[0]
        name = "bty_argsort" if row.operation == "argsort" else "bty_sort"
        return name, keys, c.pointer(options), out

    def check_bintally(self, repeats: int) -> tuple[float, bool]:
        machine = self.machine
        name, *arguments = self._call()
        function = getattr(machine.lib, name)
        statuses = set()
        seconds = machine.time(lambda: statuses.add(function(machine.context, *arguments)), repeats)
        machine.check(max(statuses))
        machine.call("bty_context_wait")
        return seconds, self.agrees([self.wrap(each) for each in self.outputs])
