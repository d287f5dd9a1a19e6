"""One circular correlation, on one distribution.

Outputs at both ends and at random places are checked against their definition in f64. The sum of
all the outputs is checked too, which shows any that were not written.
"""

import ctypes as c
from functools import cached_property
from typing import Any

import numpy as np

from . import native
from .array_job import ArrayJob
from .job import Photo
from .native import Machine
from .rows import Row

METHODS = {"auto": 0, "direct": 1, "fft": 2}
CHECKED_PRODUCTS = 1 << 22
SPIKE = 1e9


class FilterJob(ArrayJob):
    def __init__(self, machine: Machine, row: Row, dist: str, length: int, photo: Photo | None):
        super().__init__(machine, row, dist, length, photo)
        inner = row.row_length or row.channels
        self.shape, self.dim = (self.length // inner, inner), int(row.row_length > 0)
        self.out = self.wrap(self.outputs[0])
        random = np.random.default_rng(1)
        self.exact = row.type[0] != "f"
        taps = random.integers(0, 100, row.taps) if self.exact else random.random(row.taps)
        self.taps = taps.astype(self.out.dtype)
        places = random.integers(0, self.length, min(CHECKED_PRODUCTS // row.taps, 4096))
        self.places = np.append(places, [0, self.length - 1])
        self.filter = native.pointer()
        if row.spikes:
            self.x[:: row.spikes] = SPIKE
        given = machine.upload(self.outputs[0].type_name, self.taps)
        machine.call("bty_filter_create", c.byref(given.view((row.taps,))), c.byref(self.filter))
        machine.call("bty_context_wait")

    def __del__(self) -> None:
        self.machine.lib.bty_filter_destroy(self.machine.context, self.filter)

    def _output_forms(self) -> list[tuple[str, int]]:
        return [("f32" if self.row.type == "f32" else "f64", self.length)]

    @cached_property
    def answer(self) -> list[Any]:
        """The outputs at the places, the sum of all, and the peak of each place's window."""
        self.out.fill(np.nan)
        indices = [self.xp.asarray(each)[:, None] for each in np.divmod(self.places, self.shape[1])]
        window = indices[self.dim] + self.xp.arange(self.row.taps)
        indices[self.dim] = window % self.shape[self.dim]
        taps = self.taps.astype(np.float64)
        samples = self.x.reshape(self.shape)[tuple(indices)]
        outputs = (samples * self.xp.asarray(taps)).sum(axis=1)
        peaks = abs(samples.astype(np.float64)).max(axis=1)
        return [outputs, float(self.x.sum(dtype=np.float64)) * taps.sum(), peaks]

    def is_close(self, out: Any, chosen: Any = slice(None), exact: bool = False) -> bool:
        """At the chosen places, each within a bound that follows its own window."""
        got = self.xp.asarray(out).ravel()[self.xp.asarray(self.places[chosen])]
        chosen = chosen if isinstance(chosen, slice) else self.xp.asarray(chosen)
        error = 64 * np.finfo(self.out.dtype).eps * self.taps.sum() * self.answer[2][chosen]
        return bool((abs(got - self.answer[0][chosen]) <= (0 if exact else error)).all())

    def agrees(self, results: list[Any]) -> bool:
        total = float(results[0].sum(dtype=np.float64))
        typical = SPIKE / self.row.spikes if self.row.spikes else self.row.bins or 1
        most = self.length * float(self.taps.sum()) * typical
        return (
            self.is_close(results[0], exact=self.exact)
            and abs(total - self.answer[1]) < 1e-6 * most
        )

    def time_without_spikes(self, repeats: int) -> float:
        self.x[:: self.row.spikes] = 0.5
        seconds, _ = self.check_bintally(repeats)
        self.x[:: self.row.spikes] = SPIKE
        return seconds

    def _call(self) -> tuple[Any, ...]:
        options = native.sized(native.FilterOptions, dim=self.dim, method=METHODS[self.row.method])
        signal, out = (c.pointer(each.view(self.shape)) for each in (self.keys, self.outputs[0]))
        return "bty_correlate", signal, self.filter, c.pointer(options), out
