"""The edges that NumPy would choose, bit for bit, found without moving the samples."""

import math
import operator
from typing import Any, TypeAlias

import numpy as np
from numpy import histogram_bin_edges  # bound now, as a caller may put ours in its place
from numpy.typing import NDArray

from .. import _native
from .._arrays.inputs import Values, common_unit, take_small, unwrap
from .._arrays.namespaces import FLOAT64, Array, Namespace
from .._arrays.specs import ONE_LINE
from .._arrays.views import Operand, is_float
from .counting import Batch, counted_samples, extremes

Range: TypeAlias = Any  # two numbers, or None

_RULES_BY_COUNTING = "auto", "fd", "rice", "sqrt", "sturges"
_RULES_BY_MOMENTS = "doane", "scott", "stone"
_EXACT_INTEGERS = np.float64(2**53)
_QUARTILES = np.array([[1, 4], [3, 4]], np.uint64), None


def _own_range(namespace: Namespace, batch: Batch, index: int = 0) -> tuple[Any, Any]:
    ends = extremes(namespace, batch, _native.KEEP_NAN, index)
    lo, hi = ends.view(np.uint8) if ends.dtype.kind == "b" else ends
    if lo > hi:
        return 0, 1
    if not (math.isfinite(lo) and math.isfinite(hi)):
        raise ValueError(f"autodetected range of [{lo}, {hi}] is not finite")
    return lo, hi


def plain_range(namespace: Namespace, given: Range, unit: str | None) -> Range:
    """Python's own numbers stay so, as they leave the edges the samples' type."""
    if given is None:
        return None
    ends = [end if type(end) in (int, float) else unwrap(end, "range") for end in given]
    for end in ends:
        unit = common_unit(unit, getattr(end, "unit", None), "the samples and range")
    lo, hi = (
        end if type(end) in (int, float) else take_small(namespace, end, "range")[()]
        for end in ends
    )
    return lo, hi


def _given_range(given: Range) -> tuple[Any, Any]:
    lo, hi = given
    if lo > hi:
        raise ValueError(f"max must be larger than min in range, which is [{lo}, {hi}]")
    if not (math.isfinite(lo) and math.isfinite(hi)):
        raise ValueError(f"supplied range of [{lo}, {hi}] is not finite")
    return lo, hi


def _spread(lo: Any, hi: Any) -> tuple[Any, Any]:
    return (lo - 0.5, hi + 0.5) if lo == hi else (lo, hi)


def _range(namespace: Namespace, batch: Batch, index: int, given: Range) -> tuple[Any, Any]:
    if given is not None:
        return _given_range(given)
    return _own_range(namespace, batch, index)


def _computing_type(samples: Values) -> np.dtype[Any]:
    return np.dtype(np.float32) if samples.dtype.kind == "V" else samples.dtype


def bin_count(bins: Any) -> int:
    try:
        number = operator.index(bins)
    except TypeError:
        raise TypeError(f"bins is {bins!r}; it must be an integer, or an array of edges") from None
    if number < 1:
        raise ValueError(f"bins is {number}; it must be positive")
    return number


def is_scalar(bins: Array) -> bool:
    return not isinstance(bins, list | tuple) and (
        getattr(bins, "ndim", None) == 0 or not hasattr(bins, "__len__")
    )


def listed_edges(namespace: Namespace, bins: Array, unit: str | None) -> NDArray[Any]:
    """The library checks that they are in order."""
    edges = take_small(namespace, bins, "bins", unit)
    if edges.ndim != 1:
        raise ValueError(f"bins has {edges.ndim} dimensions; edges must be 1d")
    return edges


def _bins_by_rule(namespace: Namespace, samples: Operand, rule: str, lo: Any, hi: Any) -> int:
    """The types of the terms decide their rounding, and so are NumPy's."""
    if samples.size == 0 or lo == hi:
        return 1
    whole = not is_float(samples.dtype)
    span = np.uint64(int(hi) - int(lo)) if whole else hi - lo
    size = samples.size
    widths = {
        "rice": span / (2.0 * size ** (1.0 / 3)),
        "sqrt": span / np.sqrt(size),
        "sturges": span / (np.log2(size) + 1.0),
    }
    if rule not in widths:
        quartiles = np.empty(2)
        _native.quantiles(namespace.place, samples, quartiles, ONE_LINE, _QUARTILES, 0, True)
        lower, upper = quartiles if whole else quartiles.astype(lo.dtype)
        widths["fd"] = 2.0 * (upper - lower) * size ** (-1.0 / 3.0)
        widths["auto"] = min(max(widths["fd"], widths["sqrt"] / 2), widths["sturges"])
    width = widths[rule]
    return math.ceil(span / (max(width, 1) if whole else width)) if width else 1


def _even_edges(samples: Values, lo: Any, hi: Any, bins: int) -> NDArray[Any]:
    dtype = np.result_type(lo, hi, _computing_type(samples))
    edges: NDArray[Any] = np.linspace(
        lo, hi, bins + 1, dtype=dtype if dtype.kind == "f" else FLOAT64
    )
    if not (edges[:-1] < edges[1:]).all():
        raise ValueError(
            f"Too many bins for data range: {lo} to {hi} cannot be cut into {bins} in {dtype}"
        )
    return edges


def _edges_by_rule(namespace: Namespace, batch: Batch, rule: str, given: Range) -> NDArray[Any]:
    if rule not in _RULES_BY_COUNTING + _RULES_BY_MOMENTS:
        names = ", ".join(sorted(_RULES_BY_COUNTING + _RULES_BY_MOMENTS))
        raise ValueError(f"bins is {rule!r}; the rules are {names}")
    if batch.weights is not None:
        raise TypeError("a rule cannot choose the bins for weighted samples")
    samples = counted_samples(namespace, batch)
    if given is not None or rule in _RULES_BY_MOMENTS:
        values = namespace.download(samples)
        values = values.view(np.uint8) if values.dtype.kind == "b" else values
        return histogram_bin_edges(values, rule, given if given is None else _given_range(given))
    lo, hi = _own_range(namespace, batch._replace(samples=(samples,), mask=None))
    return _even_edges(samples, *_spread(lo, hi), _bins_by_rule(namespace, samples, rule, lo, hi))


def edges_for(namespace: Namespace, batch: Batch, bins: Array, given: Range) -> NDArray[Any]:
    """Those of numpy.histogram(). Here and below, a range has been through plain_range()."""
    if isinstance(bins, str):
        return _edges_by_rule(namespace, batch, bins, given)
    if not is_scalar(bins):
        return listed_edges(namespace, bins, batch.units[0])
    number = bin_count(bins)
    return _even_edges(batch.samples[0], *_spread(*_range(namespace, batch, 0, given)), number)


def edges_of_dimension(
    namespace: Namespace, batch: Batch, index: int, bins: Array, given: Range
) -> NDArray[Any]:
    """Those of numpy.histogramdd(), which first brings all dimensions to one type."""
    if not is_scalar(bins):
        return listed_edges(namespace, bins, batch.units[index])
    if bins < 1:
        raise ValueError(f"bins[{index}] is {bins}; it must be positive")
    ends = _range(namespace, batch, index, given)
    if given is None and isinstance(ends[0], np.generic):
        common = np.result_type(ends[0], *map(_computing_type, batch.samples))
        ends = common.type(ends[0]), common.type(ends[1])
    edges: NDArray[Any] = np.linspace(*_spread(*ends), bin_count(bins) + 1)
    return edges


def counting_edges(samples: Values, edges: NDArray[Any], bins: Array, given: Range) -> NDArray[Any]:
    """Edges past 2^53 are rounded, but must still hold the integers that they were made from."""
    dtype = samples.dtype
    if dtype.kind not in "iu" or dtype.itemsize < 8:
        return edges
    if (
        not (isinstance(bins, str) or is_scalar(bins))
        or max(-edges[0], edges[-1]) < _EXACT_INTEGERS
    ):
        return edges
    whole = np.iinfo(dtype)
    lo, hi = (whole.min, whole.max) if given is None else _given_range(given)
    if not all(
        isinstance(end, int | np.integer) and whole.min <= end <= whole.max for end in (lo, hi)
    ):
        return edges
    inner = (min(max(math.ceil(edge), int(lo)), int(hi)) for edge in edges[1:-1].tolist())
    return np.array([int(lo), *inner, int(hi)], dtype)
