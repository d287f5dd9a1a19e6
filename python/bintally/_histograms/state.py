"""A Histogram's axes and exact contents, and changes of what it holds."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.inputs import common_unit
from .axes import BinnedAxis, Categories, axis_from

if TYPE_CHECKING:
    from .._native import Storage


class State(NamedTuple):
    categories: tuple[Categories, ...]
    binned: tuple[BinnedAxis, ...]
    storage: "Storage"
    weighted: bool
    squares: bool
    counted: bool = True  # false if some sums came from a file that had no counts
    # Those of each axis of bins and last of the weights, once any array has had one.
    units: tuple[str | None, ...] = ()
    wraps: bool = False  # another program's axis was circular, in a way that ours cannot be

    def shape(self, flow: bool) -> tuple[int, ...]:
        return *map(len, self.categories), *(len(axis) + 2 * flow for axis in self.binned)

    def read(self, quantity: int, flow: bool, cumulative: bool = False) -> NDArray[Any]:
        cells = np.empty(self.shape(flow), np.int64 if quantity == _native.COUNTS else np.float64)
        if cells.size > 0:
            flags = bool(flow) * _native.READ_FLOW | cumulative * _native.READ_CUMULATIVE
            _native.read(self.storage, quantity, flags, cells)
        return cells

    def values(self, flow: bool, cumulative: bool = False) -> NDArray[Any]:
        return self.read(_native.SUMS if self.weighted else _native.COUNTS, flow, cumulative)


def with_units(state: State, units: Sequence[str | None]) -> State:
    """Notes the units of what is to be added, and refuses any that differ from earlier ones."""
    if all(unit is None for unit in units):
        return state
    pairs = zip(state.units or [None] * len(units), units, strict=True)
    return state._replace(
        units=tuple(common_unit(*pair, "the histogram and what is added") for pair in pairs)
    )


def empty_state(
    categories: tuple[Categories, ...],
    binned: tuple[BinnedAxis, ...],
    weighted: bool = False,
    squares: bool = False,
) -> State:
    specs = tuple(axis._spec for axis in binned)
    storage = _native.create(specs, math.prod(map(len, categories)), weighted, squares)
    state = State(categories, binned, storage, weighted, squares)
    return with_units(state, (*(axis._unit for axis in binned), None))


def adopted_state(
    categories: tuple[Categories, ...], names: Sequence[str | None], storage: "Storage"
) -> State:
    """The state round a histogram that was imported or read. Integer weights become floats."""
    specs, slices, weighting, squares = _native.describe(storage)
    if slices != max(math.prod(map(len, categories)), 1) or len(specs) > len(names):
        raise ValueError("the exact state does not fit its axes")
    binned = tuple(map(axis_from, specs, names))
    if weighting == _native.INTEGER_WEIGHTS:
        integers, storage = storage, empty_state(categories, binned, True, bool(squares)).storage
        _native.merge(storage, integers)
    return State(categories, binned, storage, bool(weighting), bool(squares))


def with_unit_weights(plain: State, squares: bool) -> State:
    """What an unweighted histogram would hold had each of its samples had the weight 1."""
    weighted = empty_state(plain.categories, plain.binned, True, squares)
    _native.merge(weighted.storage, plain.storage)
    return plain._replace(storage=weighted.storage, weighted=True, squares=squares)
