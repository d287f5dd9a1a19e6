"""Extremes, and exact sums and means."""

from typing import Any

import numpy as np

from .. import _native
from .._arrays.arrow import Column
from .._arrays.inputs import take_main
from .._arrays.namespaces import Array, Namespace
from .._arrays.views import Operand, is_float, readable
from .._calls.operation import Dates, Family, operation
from .._histograms.counting import Axes, batch_of, may_overflow, raw_extremes
from .lines import lines_to_reduce, reduce_into, result_type, sum_type


@operation(Family.REDUCE, dates=Dates.SKIPPED)
def minmax(
    a: Array,
    /,
    axis: Axes = None,
    *,
    finite: bool = False,
    keepdims: bool = False,
    where: Array = None,
    offsets: Array = None,
) -> tuple[Any, Any]:
    """Return the least and the greatest value, in one pass. Missing values are skipped.

    With `finite`, infinities are skipped too. If nothing is left of the whole array, that is a
    ValueError. Floats get NaN instead on a GPU, which is not waited for, and for a line that `axis`
    or `offsets` gives. Those are as in `quantile`.

    >>> minmax([3.0, np.nan, -1.0])
    (np.float64(-1.0), np.float64(3.0))
    >>> minmax([[3, 1], [2, 7]], axis=0)
    (array([2, 1]), array([3, 7]))
    """
    namespace, given = take_main(a, "a")
    flags = _native.ONLY_FINITE if finite else 0
    is_whole = axis is None and offsets is None
    if is_whole and isinstance(given.values, Column):
        ends = raw_extremes(namespace, batch_of(namespace, [given], None, where, None), flags)
        least, most = readable(ends)
        if least > most:
            raise ValueError("no numbers are left to find the extremes of")
        ends = ends.reshape(2, *[1] * keepdims)
        return namespace.adopt(ends[0, ...]), namespace.adopt(ends[1, ...])
    lines = lines_to_reduce(namespace, given, axis, keepdims, where, offsets)
    dtype = lines.values.dtype
    results, views = zip(*(namespace.empty(lines.shape, dtype) for _ in range(2)), strict=True)
    is_free_to_know = namespace.place is None or lines.length == 0
    requires = is_whole and namespace.is_strict and is_free_to_know
    flags |= _native.REQUIRE_VALUES * requires
    namespace.run("reduce", lines.arrays, views, lines.slice_dims, _native.EXTREMES, flags)
    if requires if is_float(dtype) else lines.may_be_empty:
        namespace.check()
    least, most = (each[()] if namespace.is_numpy and not lines.shape else each for each in results)
    return namespace.finish((least, most))


def _type_of_sum(
    namespace: Namespace, statistic: int, own: np.dtype[Any], dtype: Any, out: Array
) -> np.dtype[Any]:
    whole_numbers = statistic == _native.SUM and not is_float(own)
    usual = sum_type(own) if whole_numbers else namespace.real
    wanted = result_type(namespace, dtype, out, usual)
    if not is_float(wanted) and not (whole_numbers and wanted.itemsize == 8):
        others = ", int64 or uint64" if whole_numbers else ""
        raise TypeError(f"the result cannot be of {wanted}; it must be of floats{others}")
    return wanted


def _add_up(
    statistic: int,
    a: Array,
    axis: Axes,
    dtype: Any,
    out: Array,
    keepdims: bool,
    where: Array,
    offsets: Array,
) -> Any:
    namespace, given = take_main(a, "a", out)
    lines = lines_to_reduce(namespace, given, axis, keepdims, where, offsets)
    own = lines.values.dtype
    wanted = _type_of_sum(namespace, statistic, own, dtype, out)

    def run(view: Operand) -> None:
        how = lines.slice_dims, statistic, _native.KEEP_NAN
        namespace.run("reduce", lines.arrays, (view, None), *how)

    length = lines.values.size if lines.length is None else lines.length
    always_fits = is_float(wanted) or (wanted == sum_type(own) and not may_overflow(length, own))
    return reduce_into(namespace, lines.shape, wanted, out, run, not always_fits)


@operation(Family.REDUCE)
def sum(
    a: Array,
    axis: Axes = None,
    dtype: Any = None,
    out: Array = None,
    keepdims: bool = False,
    *,
    where: Array = None,
    offsets: Array = None,
) -> Any:
    """Return the exact sum, with the arguments of `numpy.sum`.

    That of floats is rounded once, to float64 or to `dtype`. That of integers is int64 or uint64,
    and an OverflowError if it does not fit. Nulls and masked elements are left out. `offsets` is as
    in `quantile`.

    >>> sum([1e100, 1.0, -1e100])
    np.float64(1.0)
    """
    return _add_up(_native.SUM, a, axis, dtype, out, keepdims, where, offsets)


@operation(Family.REDUCE)
def mean(
    a: Array,
    axis: Axes = None,
    dtype: Any = None,
    out: Array = None,
    keepdims: bool = False,
    *,
    where: Array = None,
    offsets: Array = None,
) -> Any:
    """Return the exact mean, rounded once to float64 or to `dtype`.

    That of nothing is NaN. The arguments are as in `sum`.

    >>> mean([1, 2, 6, 4], offsets=[0, 3, 3, 4])
    array([ 3., nan,  4.])
    """
    return _add_up(_native.MEAN, a, axis, dtype, out, keepdims, where, offsets)
