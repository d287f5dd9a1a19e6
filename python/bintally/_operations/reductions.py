"""Extremes, and exact sums and means."""

from typing import Any

import numpy as np

from .. import _native
from .._arrays.inputs import take_main
from .._arrays.namespaces import FLOAT64, INT64, Array
from .._arrays.views import Operand, is_float, part_at, readable
from .._histograms.counting import Axes, batch_of, raw_extremes
from .lines import lines_to_reduce, reduce_into, result_type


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
    ValueError. With `axis` or `offsets`, which are as in `quantile`, a line of floats gets NaN
    instead.

    >>> minmax([3.0, np.nan, -1.0])
    (np.float64(-1.0), np.float64(3.0))
    >>> minmax([[3, 1], [2, 7]], axis=0)
    (array([2, 1]), array([3, 7]))
    """
    namespace, given = take_main(a, "a")
    flags = _native.ONLY_FINITE if finite else 0
    if axis is None and offsets is None:
        ends = raw_extremes(namespace, batch_of(namespace, [given], None, where, None), flags)
        least, most = readable(ends)
        if least > most:
            raise ValueError(f"a holds no {'finite ' * finite}numbers")
        ends = ends.reshape(2, *[1] * (given.values.ndim * keepdims))
        return namespace.finish((namespace.adopt(ends[0, ...]), namespace.adopt(ends[1, ...])))
    lines = lines_to_reduce(namespace, given, axis, keepdims, where, offsets)
    dtype = lines.values.dtype
    both, view = namespace.empty((2, *lines.shape), dtype)
    _native.reduce(namespace.place, lines.values, view, lines.cut, _native.EXTREMES, flags)
    if lines.may_be_empty and not is_float(dtype):
        _native.wait(namespace.place)
    if namespace.is_numpy:
        return both[0], both[1]
    return namespace.finish(
        (namespace.copy(part_at(view, (0,))), namespace.copy(part_at(view, (1,))))
    )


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
    whole_numbers = statistic == _native.SUM and not is_float(own)
    usual = FLOAT64 if not whole_numbers else np.dtype(np.uint64) if own.kind == "u" else INT64
    wanted = result_type(namespace, dtype, out, usual)
    if not is_float(wanted) and not (whole_numbers and wanted.itemsize == 8):
        others = ", int64 or uint64" if whole_numbers else ""
        raise TypeError(f"the result cannot be of {wanted}; it must be of floats{others}")

    def run(view: Operand) -> None:
        _native.reduce(namespace.place, lines.values, view, lines.cut, statistic, _native.KEEP_NAN)

    length = lines.length or lines.values.size
    always_fits = is_float(wanted) or (wanted == usual and length << 8 * own.itemsize <= 1 << 63)
    return reduce_into(namespace, lines.shape, wanted, out, run, not always_fits)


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
