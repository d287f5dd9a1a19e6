"""One histogram on one distribution: its data, its right answer, and bintally's time."""

import ctypes as c
import importlib
import sys
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import native
from .native import TYPES, Buffer, Machine
from .rows import Row

LOG_OCTAVES = 20
IMAGE_WIDTH = 4096


@cache
def optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        print(f"{module} is not installed, so what needs it is skipped", file=sys.stderr)
        return None


@dataclass(frozen=True)
class Photo:
    grey: NDArray[np.uint8]
    rgb: NDArray[np.uint8]

    def upload(self, machine: Machine, row: Row) -> Buffer:
        return machine.upload("u8", self.rgb if row.channels > 1 else self.grey)


class Job:
    def __init__(self, machine: Machine, row: Row, dist: str, length: int, photo: Photo | None):
        self.machine, self.row, self.is_float = machine, row, row.type[0] == "f"
        self.length = row.length or length - length % (IMAGE_WIDTH * row.channels)
        self.lo, self.hi = (1.0, 2.0**LOG_OCTAVES) if row.log else (0.0, 1.0)
        if not self.is_float:
            self.hi = float(row.bins or 256)
        self.image = photo.upload(machine, row) if photo else None
        self.samples = [self._generate(row.type, dist, axis) for axis in range(row.axes)]
        self.weights = self._generate(row.weights, "weights", 8) if row.weights else None
        self.mask = self._generate("u8", "uniform", 9, span=1) if row.mask else None
        self.operands = [*self.samples, *filter(None, [self.weights, self.mask])]
        inner = row.row_length or row.channels
        self.shape = (self.length // inner, inner)
        self.slices = self.shape[0] if row.row_length else row.channels
        self.cells = self.slices * row.bins**row.axes

    def _generate(self, type_name: str, dist: str, seed: int, span: int = 0) -> Buffer:
        ends = {"span": span or int(self.hi) - 1, "lo": self.lo, "hi": self.hi}
        octaves = LOG_OCTAVES if self.row.log else 0
        return self.machine.generate(
            type_name, self.length, dist, self.image, seed=seed, octaves=octaves, **ends
        )

    @cached_property
    def axis(self) -> Any:
        kind = 3 if self.row.log else 2 if self.is_float else 1
        return native.Axis(kind=kind, bins=self.row.bins, width=1, lo=self.lo, hi=self.hi)

    @cached_property
    def edges(self) -> NDArray[np.float64]:
        edges = np.empty(self.row.bins + 1)
        self.machine.call("bty_axis_edges", c.byref(self.axis), native.pointer(edges.ctypes.data))
        return edges

    @cached_property
    def description(self) -> Any:
        """The job as a reference_job, without its cells."""
        self._edges = self.machine.upload("f64", self.edges)
        return native.ReferenceJob(
            length=self.length,
            axis_count=self.row.axes,
            samples=tuple(buffer.address for buffer in self.samples),
            types=(TYPES[self.row.type],) * 2,
            edges=(self._edges.address,) * 2,
            bins=(self.row.bins,) * 2,
            closed=self.is_float,
            weights=self.weights.address if self.weights else None,
            weight_type=TYPES.get(self.row.weights, 0),
            mask=self.mask.address if self.mask else None,
            slices=self.slices,
            slice_length=self.row.row_length or 1,
        )

    @cached_property
    def answer(self) -> NDArray[Any]:
        """The counts, the correctly rounded sums, or the extremes."""
        if not self.row.bins:
            values = self.samples[0].numpy()
            return np.array([values.min(), values.max()])
        cells = self.machine.buffer("i64", self.cells * (4 if self.weights else 1))
        self.description.cells = cells.address
        self.machine.platform.reference(c.byref(self.description))
        if not self.weights:
            return cells.numpy()
        words = cells.numpy().reshape(-1, 4).tolist()
        return np.array([((a << 60) + (b << 30) + low) / 2**85 for _, a, b, low in words])

    def floor(self) -> float:
        read = self.machine.platform.floor
        seconds = sum(read(x.address, x.bytes, self.machine.threads) for x in self.operands)
        # With a histogram for each row, the counts are a real share of the bytes to be moved.
        written = 8 * self.cells if self.row.row_length else 0
        return float(seconds * (1 + written / self.samples[0].bytes))

    def check_bintally(self, repeats: int) -> tuple[float, bool]:
        seconds, result = self.time_bintally(self.machine, repeats)
        return seconds, bool(np.array_equal(result, self.answer))

    def time_bintally(self, machine: Machine, repeats: int) -> tuple[float, NDArray[Any]]:
        """`machine` may differ from the job's own in the device that counts."""
        samples = (native.Array * 2)(*(buffer.view(self.shape) for buffer in self.samples))
        call = native.Call(machine.context, None, c.addressof(samples))
        if not self.row.bins:
            extremes = self.machine.buffer(self.row.type, 2)
            out = extremes.view((2,))
            call.out = c.addressof(out)
            return machine.time_call(call, repeats), extremes.numpy()

        weights, mask = (each and each.view(self.shape) for each in (self.weights, self.mask))
        fill = native.sized(
            native.FillOptions,
            slice_dims=1 if self.row.row_length else 2,
            weights=weights and c.addressof(weights),
            mask=mask and c.addressof(mask),
        )
        options = native.sized(native.HistogramOptions, slices=self.slices, weighting=bool(weights))
        axes, histogram = (native.Axis * 2)(self.axis, self.axis), native.pointer()
        machine.call(
            "bty_histogram_create", axes, self.row.axes, c.byref(options), c.byref(histogram)
        )
        call.histogram, call.options = histogram, c.addressof(fill)
        seconds = machine.time_call(call, repeats)
        result = self.machine.buffer("f64" if weights else "i64", self.cells)
        out = result.view((self.cells,))
        machine.call("bty_histogram_read", histogram, bool(weights), 0, c.byref(out))
        machine.lib.bty_histogram_destroy(machine.context, histogram)
        return seconds, result.numpy()
