"""The edges that NumPy would choose, bit for bit, found without moving the samples."""

import math
import operator
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import histogram_bin_edges  # bound now, as a caller may put ours in its place
from numpy.typing import NDArray

from .. import _native
from .._arrays.dates import date_type, in_unit_of
from .._arrays.inputs import Values, common_unit, take_small, take_vector, unwrap
from .._arrays.namespaces import FLOAT64, Array, Namespace
from .._arrays.views import Operand, is_float
from .counting import Batch, counted_samples, extremes

Range: TypeAlias = Any  # two numbers, or None

_RULES_BY_COUNTING = "auto", "fd", "rice", "sqrt", "sturges"
_RULES_BY_MOMENTS = "doane", "scott", "stone"
_EXACT_INTEGERS = np.float64(2**53)
_QUARTILES = np.array([[1, 4], [3, 4]], np.uint64)


class Binning(NamedTuple):
    """The edges of one axis."""

    shown: Operand | None  # for the caller; None if the library is to spread them over the samples
    compared: Operand | None  # with the samples
    dtype: np.dtype[Any]
    bins: int

    @classmethod
    def of(cls, edges: Operand, compared: Operand | None = None) -> "Binning":
        compared = edges if compared is None else compared
        return cls(edges, compared, edges.dtype, max(edges.shape[0] - 1, 0))


def _own_range(namespace: Namespace, batch: Batch, index: int = 0) -> tuple[Any, Any]:
    if batch.samples[index].size == 0:
        return 0, 1
    ends = extremes(namespace, batch, _native.KEEP_NAN, index)
    lo, hi = ends.view(np.uint8) if ends.dtype.kind == "b" else ends
    if lo > hi:
        return 0, 1
    if not (math.isfinite(lo) and math.isfinite(hi)):
        raise ValueError(f"autodetected range of [{lo}, {hi}] is not finite")
    return lo, hi


def _plain_range(namespace: Namespace, given: Range, unit: str | None) -> Range:
    """Python's own numbers stay so, as they leave the edges the samples' type."""
    if given is None:
        return None
    given = in_unit_of(unit, given, "range")
    ends = [end if type(end) in (int, float) else unwrap(end, "range") for end in given]
    for end in ends:
        unit = common_unit(unit, getattr(end, "unit", None), "the samples and range")
    lo, hi = (
        end if type(end) in (int, float) else take_small(namespace, end, "range")[()]
        for end in ends
    )
    return (type(lo)(0), type(hi)(1)) if namespace.needs_python else (lo, hi)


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


def _bin_count(bins: Any) -> int:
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


def _listed_edges(namespace: Namespace, bins: Array, unit: str | None) -> Binning:
    """The library checks that they are in order."""
    edges = take_vector(namespace, in_unit_of(unit, bins, "bins"), "bins", unit)
    if edges.ndim != 1:
        raise ValueError(f"bins has {edges.ndim} dimensions; edges must be 1d")
    return Binning.of(edges)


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
        inputs = samples, None, None, None, _QUARTILES, None
        namespace.run("quantiles", inputs, (quartiles,), 0, 0, True)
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
    namespace.let_data_decide_shape()
    samples = counted_samples(namespace, batch)
    if given is not None or rule in _RULES_BY_MOMENTS:
        values = namespace.download(samples)
        values = values.view(np.uint8) if values.dtype.kind == "b" else values
        return histogram_bin_edges(values, rule, given if given is None else _given_range(given))
    lo, hi = _own_range(namespace, batch._replace(samples=(samples,), mask=None))
    return _even_edges(samples, *_spread(lo, hi), _bins_by_rule(namespace, samples, rule, lo, hi))


def _even_ticks(lo: int, hi: int, bins: int, unit: str | None) -> NDArray[np.int64]:
    """Each edge is the first tick of its bin, but for the last."""
    span = max(hi - lo, 0) or bins
    if span < bins:
        raise ValueError(f"Too many bins for data range: it spans only {span} of {unit}")
    whole, rest = map(np.uint64, divmod(span, bins))
    steps = np.arange(bins + 1, dtype=np.uint64)
    return (steps * whole + (steps * rest + np.uint64(bins - 1)) // np.uint64(bins)).view(
        np.int64
    ) + np.int64(lo)


def _date_edges(
    namespace: Namespace, batch: Batch, index: int, bins: Array, given: Range
) -> Binning:
    ends = _range(namespace, batch, index, given)
    is_of_nothing = given is None and not isinstance(ends[0], np.generic)
    lo, hi = (0, 0) if is_of_nothing else map(int, ends)
    if isinstance(bins, str):
        bins = min(len(_edges_by_rule(namespace, batch, bins, given)) - 1, max(hi - lo, 1))
    return Binning.of(_even_ticks(lo, hi, _bin_count(bins), batch.units[index]))


def _is_left_to_library(batch: Batch, given: Range) -> bool:
    return given is None and not batch.columns and batch.samples[0].size != 0


def _floats_for(*samples: Values) -> np.dtype[Any]:
    common = np.result_type(*map(_computing_type, samples))
    return common if common.kind == "f" else FLOAT64


def binning_for(
    namespace: Namespace, batch: Batch, bins: Array, given: Range, in_python: bool = False
) -> Binning:
    """That of numpy.histogram(). With `in_python`, the edges are never left to the library."""
    samples, unit = batch.samples[0], batch.units[0]
    given = _plain_range(namespace, given, unit)
    if not isinstance(bins, str) and not is_scalar(bins):
        return _listed_edges(namespace, bins, unit)
    if date_type(unit):
        return _date_edges(namespace, batch, 0, bins, given)
    if isinstance(bins, str):
        edges = _edges_by_rule(namespace, batch, bins, given)
    elif _is_left_to_library(batch, given) and not in_python:
        return Binning(None, None, _floats_for(samples), _bin_count(bins))
    else:
        number = _bin_count(bins)
        edges = _even_edges(samples, *_spread(*_range(namespace, batch, 0, given)), number)
    return Binning.of(edges, _counting_edges(samples, edges, given))


def binning_of_dimension(
    namespace: Namespace, batch: Batch, index: int, bins: Array, given: Range, in_python: bool
) -> Binning:
    """That of numpy.histogramdd(), which first brings all dimensions to one type."""
    given = _plain_range(namespace, given, batch.units[index])
    if not is_scalar(bins):
        return _listed_edges(namespace, bins, batch.units[index])
    if isinstance(bins, Real) and bins < 1:
        raise ValueError(f"bins[{index}] is {bins}; it must be positive")
    if date_type(batch.units[index]):
        return _date_edges(namespace, batch, index, bins, given)
    if _is_left_to_library(batch, given) and not in_python:
        return Binning(None, None, _floats_for(*batch.samples), _bin_count(bins))
    ends = _range(namespace, batch, index, given)
    if given is None and isinstance(ends[0], np.generic):
        common = np.result_type(ends[0], *map(_computing_type, batch.samples))
        ends = common.type(ends[0]), common.type(ends[1])
    edges = np.linspace(*_spread(*ends), _bin_count(bins) + 1)
    return Binning.of(edges, _counting_edges(batch.samples[index], edges, given))


def _counting_edges(samples: Values, edges: NDArray[Any], given: Range) -> NDArray[Any]:
    """Edges past 2^53 are rounded, but must still hold the integers that they were made from."""
    dtype = samples.dtype
    if dtype.kind not in "iu" or dtype.itemsize < 8 or max(-edges[0], edges[-1]) < _EXACT_INTEGERS:
        return edges
    whole = np.iinfo(dtype)
    lo, hi = (whole.min, whole.max) if given is None else _given_range(given)
    if not all(
        isinstance(end, int | np.integer) and whole.min <= end <= whole.max for end in (lo, hi)
    ):
        return edges
    inner = (min(max(math.ceil(edge), int(lo)), int(hi)) for edge in edges[1:-1].tolist())
    return np.array([int(lo), *inner, int(hi)], dtype)
