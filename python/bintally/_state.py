"""A Histogram's axes and exact contents, and changes of what it holds."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._axes import BinnedAxis, Categories, axis_from

if TYPE_CHECKING:
    from ._native import Tally

COUNTS, SUMS, SQUARES = range(3)
_INTEGER_WEIGHTS = 2


class State(NamedTuple):
    categories: tuple[Categories, ...]
    binned: tuple[BinnedAxis, ...]
    tally: "Tally"
    weighted: bool
    squares: bool
    counted: bool = True  # false if some sums came from a file that had no counts

    def shape(self, flow: bool) -> tuple[int, ...]:
        return *map(len, self.categories), *(len(axis) + 2 * flow for axis in self.binned)

    def read(self, quantity: int, flow: bool, cumulative: bool = False) -> NDArray[Any]:
        cells = np.empty(self.shape(flow), np.int64 if quantity == COUNTS else np.float64)
        _native.read(self.tally, quantity, bool(flow) | cumulative << 1, cells)
        return cells

    def values(self, flow: bool, cumulative: bool = False) -> NDArray[Any]:
        return self.read(SUMS if self.weighted else COUNTS, flow, cumulative)


def empty_state(
    categories: tuple[Categories, ...],
    binned: tuple[BinnedAxis, ...],
    weighted: bool = False,
    squares: bool = False,
) -> State:
    specs = tuple(axis._spec for axis in binned)
    tally = _native.create(specs, math.prod(map(len, categories)), weighted, squares)
    return State(categories, binned, tally, weighted, squares)


def restored_state(
    categories: tuple[Categories, ...], names: Sequence[str | None], exported: bytes, counted: bool
) -> State | None:
    """None if the exported state is not one for such axes."""
    tally = _native.restore(exported)
    specs, slices, weighting, squares = _native.describe(tally)
    if slices != math.prod(map(len, categories)) or len(specs) != len(names):
        return None
    binned = tuple(map(axis_from, specs, names))
    if weighting == _INTEGER_WEIGHTS:
        integers, tally = tally, empty_state(categories, binned, True, bool(squares)).tally
        _native.merge(tally, integers)
    return State(categories, binned, tally, bool(weighting), bool(squares), counted)


def with_unit_weights(plain: State, squares: bool) -> State:
    """What an unweighted histogram would hold had each of its samples had the weight 1."""
    weighted = empty_state(plain.categories, plain.binned, True, squares)
    _native.merge(weighted.tally, plain.tally)
    return weighted
