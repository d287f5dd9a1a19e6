"""A Histogram's axes and exact contents, and changes of what it holds."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.inputs import common_unit
from .._arrays.specs import unit_bins
from .axes import Axis, BinnedAxis, Categories, axis_from

if TYPE_CHECKING:
    from .._native import Storage


class State(NamedTuple):
    categories: tuple[Categories, ...]
    binned: tuple[BinnedAxis, ...]  # with none, the storage has one bin that takes every sample
    storage: "Storage"
    weighted: bool
    squares: bool
    statistics: int = 0  # a bit for each that it can give
    counted: bool = True  # false if some sums came from a file that had no counts
    # Those of the storage's axes, of the weights and of any values, once any array has had one.
    units: tuple[str | None, ...] = ()
    wraps: bool = False  # an axis was circular, in a way that it can no longer be

    @property
    def axes(self) -> tuple[Axis, ...]:
        """They know their units, which later fills may have brought."""
        binned = map(BinnedAxis._in_unit, self.binned, self.units) if self.units else self.binned
        return *self.categories, *binned

    @property
    def is_profile(self) -> bool:
        return bool(self.statistics >> _native.MEAN & 1)

    def shape(self, flow: bool) -> tuple[int, ...]:
        return *map(len, self.categories), *(len(axis) + 2 * flow for axis in self.binned)

    def _flags(self, flow: bool) -> int:
        return _native.READ_FLOW if flow and self.binned else 0

    def read(self, quantity: int, flow: bool, cumulative: bool = False) -> NDArray[Any]:
        cells = np.empty(self.shape(flow), np.int64 if quantity == _native.COUNTS else np.float64)
        if cells.size > 0:
            flags = self._flags(flow) | cumulative * _native.READ_CUMULATIVE
            _native.read(self.storage, quantity, flags, cells)
        return cells

    def weights(self, flow: bool, cumulative: bool = False) -> NDArray[Any]:
        """Their sums, or without any, the counts."""
        return self.read(_native.SUMS if self.weighted else _native.COUNTS, flow, cumulative)

    def statistic(self, number: int, flow: bool, ddof: int = 0) -> NDArray[np.float64]:
        cells = np.empty(self.shape(flow))
        if cells.size > 0:
            _native.statistic(self.storage, number, self._flags(flow), ddof, cells)
        return cells

    def values(self, flow: bool) -> NDArray[Any]:
        return self.statistic(_native.MEAN, flow) if self.is_profile else self.weights(flow)

    def emptied(self, **changes: Any) -> "State":
        """Like this one but for the changes, with a new storage that holds nothing."""
        state = self._replace(**changes)
        storage = _storage_for(
            state.categories, state.binned, state.weighted, state.squares, state.statistics
        )
        return state._replace(storage=storage)

    def copied(self, **changes: Any) -> "State":
        """The same, with the samples that this one has. Any new weights are 1."""
        state = self.emptied(**changes)
        _native.merge(state.storage, self.storage)
        return state


def _storage_for(
    categories: Sequence[Categories], binned: Sequence[BinnedAxis], *contents: Any
) -> "Storage":
    specs = tuple(axis._spec for axis in binned) or (unit_bins(1),)
    return _native.create(specs, min(math.prod(map(len, categories)), 2**62), *contents)


def with_units(state: State, units: Sequence[str | None]) -> State:
    """Notes the units of what is to be added, and refuses any that differ from earlier ones."""
    if all(unit is None for unit in units):
        return state
    pairs = zip(state.units or [None] * len(units), units, strict=True)
    return state._replace(
        units=tuple(common_unit(*pair, "the histogram and what is added") for pair in pairs)
    )


def empty_state(
    categories: tuple[Categories, ...], binned: tuple[BinnedAxis, ...], statistics: int
) -> State:
    storage = _storage_for(categories, binned, False, False, statistics)
    statistics = _native.describe(storage)[4]
    state = State(categories, binned, storage, False, False, statistics)
    return with_units(state, (*(axis._unit for axis in binned), *[None] * (1 + bool(statistics))))


def adopted_state(
    categories: tuple[Categories, ...],
    names: Sequence[tuple[str | None, str | None]],
    storage: "Storage",
) -> State:
    """The state round a histogram that was imported or read. `names` has the name and the label of
    each axis of bins, if it shows any. Integer weights become floats."""
    specs, slices, weighting, squares, statistics, _ = _native.describe(storage)
    is_shown = len(specs) <= len(names) if names else [spec[2] for spec in specs] == [1]
    if slices != max(math.prod(map(len, categories)), 1) or not is_shown:
        raise ValueError("the exact state does not fit its axes")
    binned = tuple(axis_from(spec, *own) for spec, own in zip(specs, names, strict=False))
    state = State(categories, binned, storage, bool(weighting), bool(squares), statistics)
    return state.copied() if weighting == _native.INTEGER_WEIGHTS else state
