"""The edges that SciPy's binned statistics would choose, with its errors."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.inputs import take_small
from .._arrays.namespaces import FLOAT64, Array, Namespace
from .._arrays.views import Operand, is_float
from .._histograms.counting import Batch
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


def _ranges_for_each(
    namespace: Namespace, ranges: Sequence[Range] | None, units: Sequence[str | None]
) -> list[Range]:
    """`units` are those of the samples."""
    if ranges is not None and len(ranges) != len(units):
        raise ValueError(f"range given for {len(ranges)} dimensions; {len(units)} required")
    own: list[Range] = [None] * len(units)
    for index, ends in enumerate(() if ranges is None else ranges):
        if ends is None:
            continue
        lo, hi = (float(take_small(namespace, end, "range", units[index])) for end in ends)
        if hi < lo:
            place = f"dimension {index + 1} of " if len(units) > 1 else ""
            raise ValueError(f"In {place}range, start must be <= stop")
        own[index] = (0, 1) if namespace.needs_python else (lo, hi)
    return own


def _check_finite(ends: Range) -> None:
    if not np.isfinite(ends).all():
        raise ValueError("sample contains non-finite values; give the edges, or leave those out")


def _edge_type(types: Sequence[np.dtype[Any]]) -> np.dtype[Any]:
    """That of the samples, if they are floats."""
    common = np.result_type(*(np.float32 if each.kind == "V" else each for each in types))
    return common if common.kind == "f" else FLOAT64


def _edges_for(
    namespace: Namespace, bins: Array, ends: Range, dtype: np.dtype[Any], unit: str | None = None
) -> NDArray[Any]:
    """`ends` matter only if `bins` is their number."""
    if not is_scalar(bins):
        edges = take_small(namespace, bins, "bins", unit).astype(dtype)
    elif operator.index(bins) < 1:
        raise ValueError(f"bins is {bins}; it must be positive")
    else:
        lo, hi = map(float, ends)
        _check_finite((lo, hi))
        edges = np.linspace(
            lo - 0.5 * (lo == hi), hi + 0.5 * (lo == hi), int(bins) + 1, dtype=dtype
        )
    if edges.ndim != 1 or len(edges) < 2 or not (edges[:-1] <= edges[1:]).all():
        raise ValueError("the edges must be two or more numbers that increase")
    if (edges[:-1] == edges[1:]).any():
        raise ValueError("The smallest edge difference is numerically 0.")
    return edges


def _enclosing(edges: NDArray[Any], samples: np.dtype[Any]) -> NDArray[Any]:
    """Edges that were spread over 64-bit integers are rounded, but must still hold them all."""
    if samples.kind not in "iu":
        return edges
    wider = edges.copy()
    for end, way in (0, -np.inf), (-1, np.inf):
        wider[end] = (
            np.nextafter(edges[end], way) if abs(edges[end]) >= _EXACT_INTEGERS else edges[end]
        )
    return wider


def _ends_of(namespace: Namespace, samples: Operand, mask: Operand | None) -> NDArray[Any]:
    if samples.size == 0:
        raise ValueError("sample is empty, so its range must be given")
    ends = namespace.empty((2,), samples.dtype)[1]
    namespace.run(
        "reduce", (samples, None, mask), (ends, None), 0, _native.EXTREMES, _native.KEEP_NAN
    )
    return namespace.download(ends)


def find_edges(
    namespace: Namespace, batch: Batch, bins: Array, ranges: Any
) -> tuple[list[NDArray[Any]], list[NDArray[Any]]]:
    """Those to show, and those to compare with."""
    _, mask, *columns = batch.arrays
    dtype = _edge_type([each.dtype for each in columns])
    each_bins = bins_for_each(bins, len(columns))
    given = _ranges_for_each(namespace, ranges, batch.units[: len(columns)])
    shown, compared = [], []
    for samples, own, ends, unit in zip(columns, each_bins, given, batch.units, strict=False):
        is_found = ends is None and is_scalar(own)
        if not is_found and is_scalar(bins) and namespace.is_strict and is_float(samples.dtype):
            _check_finite(_ends_of(namespace, samples, mask) if samples.size else ())
        found = _ends_of(namespace, samples, mask) if is_found else ends
        shown.append(_edges_for(namespace, own, found, dtype, unit))
        compared.append(_enclosing(shown[-1], samples.dtype) if is_found else shown[-1])
    return shown, compared
