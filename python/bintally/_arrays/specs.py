"""Axes as the library takes them: the fields of bty_axis."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native

# kind, flags, bins, first, width, lo, hi, edges
AxisSpec: TypeAlias = tuple[int, int, int, int, int, float, float, NDArray[Any] | None]

_WIDEST = {"f": np.float64, "i": np.int64, "u": np.uint64, "b": np.int64}


def unit_bins(bins: int) -> AxisSpec:
    return _native.AXIS_INTEGER, 0, bins, 0, 1, 0, 0, None


def widened(edges: NDArray[Any]) -> NDArray[Any]:
    return np.require(edges, _WIDEST[edges.dtype.kind], ["C", "A"])


def listed_bins(edges: NDArray[Any], flags: int = 0) -> AxisSpec:
    return _native.AXIS_EDGES, flags, len(edges) - 1, 0, 0, 0, 0, widened(edges)
