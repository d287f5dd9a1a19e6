"""The edges that SciPy's binned statistics would choose, with its errors."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.inputs import take_small
from .._arrays.namespaces import FLOAT64, Array, Namespace
from .._histograms.numpy_edges import Range, is_scalar

_EXACT_INTEGERS = np.float64(2**53)


def bins_for_each(bins: Array, dimensions: int) -> list[Array]:
    if is_scalar(bins):
        return [bins] * dimensions
    if len(bins) != dimensions:
        raise AttributeError(
            "The dimension of bins must be equal to the dimension of the sample x."
        )
    return list(bins)


def ranges_for_each(namespace: Namespace, ranges: Sequence[Range], dimensions: int) -> list[Range]:
    if len(ranges) != dimensions:
        raise ValueError(f"range given for {len(ranges)} dimensions; {dimensions} required")
    own = [[float(take_small(namespace, end, "range")) for end in each] for each in ranges]
    for index, (lo, hi) in enumerate(own, 1):
        if hi < lo:
            place = f"dimension {index} of " if dimensions > 1 else ""
            raise ValueError(f"In {place}range, start must be <= stop")
    return [(0, 1)] * dimensions if namespace.needs_python else own


def check_finite(ends: Range) -> None:
    if not np.isfinite(ends).all():
        raise ValueError("sample contains non-finite values; give the edges, or leave those out")


def edge_type(types: Sequence[np.dtype[Any]]) -> np.dtype[Any]:
    """That of the samples, if they are floats."""
    common = np.result_type(*(np.float32 if each.kind == "V" else each for each in types))
    return common if common.kind == "f" else FLOAT64


def edges_for(
    namespace: Namespace, bins: Array, ends: Range, dtype: np.dtype[Any], unit: str | None = None
) -> NDArray[Any]:
    """`ends` matter only if `bins` is their number."""
    if not is_scalar(bins):
        edges = take_small(namespace, bins, "bins", unit).astype(dtype)
    elif operator.index(bins) < 1:
        raise ValueError(f"bins is {bins}; it must be positive")
    else:
        lo, hi = map(float, ends)
        check_finite((lo, hi))
        edges = np.linspace(
            lo - 0.5 * (lo == hi), hi + 0.5 * (lo == hi), int(bins) + 1, dtype=dtype
        )
    if edges.ndim != 1 or len(edges) < 2 or not (edges[:-1] <= edges[1:]).all():
        raise ValueError("the edges must be two or more numbers that increase")
    if (edges[:-1] == edges[1:]).any():
        raise ValueError("The smallest edge difference is numerically 0.")
    return edges


def enclosing(edges: NDArray[Any], samples: np.dtype[Any]) -> NDArray[Any]:
    """Edges that were spread over 64-bit integers are rounded, but must still hold them all."""
    if samples.kind not in "iu":
        return edges
    wider = edges.copy()
    for end, way in (0, -np.inf), (-1, np.inf):
        wider[end] = (
            np.nextafter(edges[end], way) if abs(edges[end]) >= _EXACT_INTEGERS else edges[end]
        )
    return wider
