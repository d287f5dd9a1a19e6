"""Sorts, distinct values, extremes, prefix sums and quantiles."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import _native
from .._arrays.arrow import Column
from .._arrays.fractions import exact_shares, for_library
from .._arrays.inputs import densify, take_main, whole
from .._arrays.namespaces import FLOAT64, INT64, Array, Namespace, Place
from .._arrays.views import Operand, flattened_if_deep, is_float, part_at, readable, transpose
from .._histograms.counting import (
    Axes,
    batch_of,
    counted_pieces,
    distinct,
    raw_extremes,
)

QuantileMethod: TypeAlias = Literal[
    "linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf"
]


class UniqueCounts(NamedTuple):
    """The distinct values in ascending order, and how often each occurs."""

    values: Any
    counts: Any


def _along(
    namespace: Namespace,
    array: Operand,
    axis: int | None,
    dtype: np.dtype[Any],
    out: Array,
    operation: Callable[[Place | None, Operand, Operand, bool], None],
    flag: bool,
) -> Array:
    """Runs an operation on each line. It needs contiguous outputs, which only the last axis has."""
    in_place_works = operation is not _native.argsort
    dim = None if axis is None else normalize_axis_index(axis, array.ndim)
    if dim is None or array.ndim == 1:
        result, view = namespace.result((array.size,), dtype, out)
        values = flattened_if_deep(array)
        values = values if out is None else namespace.apart(values, view, in_place_works)
        operation(namespace.place, values, view, flag)
        return namespace.finish(result)
    order = [*range(dim), *range(dim + 1, array.ndim), dim]
    lines = transpose(array, order)
    is_last = dim == array.ndim - 1
    result, view = namespace.result(lines.shape, dtype, out if is_last else None)
    lines = lines if out is None else namespace.apart(lines, view, in_place_works)
    for index in np.ndindex(lines.shape[:-1]):
        operation(namespace.place, part_at(lines, index), part_at(view, index), flag)
    if not is_last:
        result = namespace.copy(transpose(view, np.argsort(order).tolist()), out)
    return namespace.finish(result)


def sort(a: Array, axis: int | None = -1, *, descending: bool = False, out: Array = None) -> Any:
    """Return the values in order, as NumPy's stable sort does. NaN is the greatest.

    `axis=None` sorts them all, into one dimension. `out` may be `a` itself.

    >>> sort([5, -3, 5, 0], descending=True)
    array([ 5,  5,  0, -3])
    """
    namespace, given = take_main(a, "a", out)
    keys = whole(given, "a")
    return _along(namespace, keys, axis, keys.dtype, out, _native.sort, descending)


def argsort(a: Array, axis: int | None = -1, *, descending: bool = False, out: Array = None) -> Any:
    """Return the int64 indices that sort the values. Equal ones keep their order, either way.

    >>> argsort([5, -3, 5, 0], descending=True)
    array([0, 2, 3, 1])
    """
    namespace, given = take_main(a, "a", out)
    return _along(namespace, whole(given, "a"), axis, INT64, out, _native.argsort, descending)


def cumsum(a: Array, axis: int | None = None, *, exclusive: bool = False, out: Array = None) -> Any:
    """Return the prefix sums of integers as int64, or of unsigned ones as uint64.

    With `exclusive`, each sum leaves out its own value. One that does not fit is an OverflowError.

    >>> cumsum([3, 1, 4], exclusive=True)
    array([0, 3, 4])
    """
    namespace, given = take_main(a, "a", out)
    values = whole(given, "a")
    if values.size == 0 and not hasattr(a, "dtype"):
        values = np.empty(values.shape, INT64)
    if is_float(values.dtype):
        raise TypeError("a must be of integers, as prefix sums of floats are not exact")
    dtype = np.dtype(np.uint64) if values.dtype.kind == "u" else INT64
    sums = _along(namespace, values, axis, dtype, out, _native.scan, exclusive)
    # Only then can the GPU have an overflow to report.
    if values.size << 8 * values.dtype.itemsize > 1 << 63:
        _native.wait(namespace.place)
    return sums


def unique_counts(a: Array, /) -> UniqueCounts:
    """Return each distinct value with its count. All NaNs are one value, and so are both zeros.

    Nulls and masked elements are left out.

    >>> unique_counts([7, 2, 7])
    UniqueCounts(values=array([2, 7]), counts=array([1, 2]))
    """
    namespace, given = take_main(a, "a")
    found = distinct(namespace, batch_of(namespace, [given], None, None, None))
    return namespace.finish(UniqueCounts(*map(namespace.copy, found)))


def minmax(a: Array, /, *, finite: bool = False) -> tuple[Any, Any]:
    """Return the least and the greatest value, in one pass. Missing values are skipped.

    With `finite`, infinities are skipped too. If nothing is left, that is a ValueError.

    >>> minmax([3.0, np.nan, -1.0])
    (np.float64(-1.0), np.float64(3.0))
    """
    namespace, given = take_main(a, "a")
    batch = batch_of(namespace, [given], None, None, None)
    ends = raw_extremes(namespace, batch, _native.ONLY_FINITE if finite else 0)
    least, most = readable(ends)
    if least > most:
        raise ValueError(f"a holds no {'finite ' * finite}numbers")
    return namespace.finish((namespace.adopt(ends[0, ...]), namespace.adopt(ends[1, ...])))


def quantile(
    a: Array,
    q: Array,
    axis: Axes = None,
    *,
    method: QuantileMethod = "linear",
    keepdims: bool = False,
    out: Array = None,
) -> Any:
    """Return exact quantiles, found by counting: the values are neither copied nor changed.

    The methods, the shapes and the treatment of NaN are those of `numpy.quantile`. `q` is taken as
    the decimal that it prints as, unless it is a Fraction, and an interpolation is rounded once.
    The result is float64, except that a method that picks one of some integers keeps their type.
    Nulls and masked elements are left out.

    >>> quantile([1, 2, 3, 10], [0.5, 0.9])
    array([2.5, 7.9])
    """
    methods = get_args(QuantileMethod)
    if method not in methods:
        raise ValueError(f"method is {method!r}; it must be one of {', '.join(methods)}")
    namespace, given = take_main(a, "a", out)
    shares = exact_shares(namespace, q, "q", 1)
    how = for_library(shares, "q"), methods.index(method)
    shape = given.values.shape
    everything = range(len(shape))
    reduced = normalize_axis_tuple(everything if axis is None else axis, len(shape))
    kept = [dim for dim in everything if dim not in reduced]
    picks = method not in ("linear", "midpoint") and not is_float(given.values.dtype)
    dtype = given.values.dtype if picks else FLOAT64
    found = np.empty((*(shape[dim] for dim in kept), len(shares.ratios)), dtype)
    if any(shape[dim] == 0 for dim in reduced):
        raise ValueError("a is empty, so it has no quantiles")
    if isinstance(given.values, Column) and not kept:
        batch = batch_of(namespace, [given], None, None, None)
        like = np.empty(0, given.values.dtype)
        _native.quantiles(None, like, found, *how, lambda: counted_pieces(namespace, batch))
    else:
        values, hidden, *_ = densify(given)
        groups = transpose(values, [*kept, *reduced])
        shown = None if hidden is None else transpose(np.asarray(~hidden), [*kept, *reduced])
        for index in np.ndindex(found.shape[:-1]):
            group = part_at(groups, index)
            group = group if shown is None else namespace.select(group, part_at(shown, index))
            _native.quantiles(namespace.place, flattened_if_deep(group), found[index], *how)
    lengths = [shape[dim] if dim in kept else 1 for dim in (everything if keepdims else kept)]
    result = np.moveaxis(found, -1, 0).reshape((*shares.shape, *lengths))
    return namespace.finish(namespace.adopt(result, out))
