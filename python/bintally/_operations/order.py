"""Sorts, searches, distinct values and prefix sums."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _native
from .._arrays.dates import in_unit_of, is_date, ticks_of
from .._arrays.inputs import Input, has_own_type, take_main, take_vector, unwrap, whole
from .._arrays.namespaces import INT64, Array, Namespace
from .._arrays.views import Operand, is_float
from .._calls.operation import Dates, Family, operation
from .._histograms.counting import batch_of, digitized, distinct, may_overflow
from .lines import folded, sum_type, take_offsets


class UniqueCounts(NamedTuple):
    """The distinct values in ascending order, and how often each occurs."""

    values: Any
    counts: Any


class UniqueInverse(NamedTuple):
    """The distinct values in ascending order, and the index among them of each element."""

    values: Any
    inverse_indices: Any


def _along(
    namespace: Namespace,
    array: Operand,
    axis: int | None,
    offsets: Array,
    dtype: np.dtype[Any],
    out: Array,
    step: str,
    flag: bool,
) -> Array:
    """Runs a step that gives a result for each element of each line."""
    ends = None if offsets is None else take_offsets(namespace, offsets, array, axis)
    slice_dims = 0
    if axis is not None:
        slice_dims = (1 << array.ndim) - 1 - (1 << normalize_axis_index(axis, array.ndim))
    result, view = namespace.result((array.size,) if axis is None else array.shape, dtype, out)
    slice_dims, (values, places) = folded(slice_dims, [array, None if axis is None else view])
    places = view if places is None else places
    if out is not None:
        if isinstance(view, np.ndarray) and not view.flags.c_contiguous:
            raise ValueError("out is not contiguous")
        values = namespace.apart(values, places, step != "argsort")
        ends = None if ends is None else namespace.apart(ends, places)
    namespace.run(step, (values, ends, None), (places, None), slice_dims, bool(flag))
    return result


@operation(Family.ALONG, reorders=True, dates=Dates.GREATEST)
def sort(
    a: Array,
    axis: int | None = -1,
    *,
    descending: bool = False,
    offsets: Array = None,
    out: Array = None,
) -> Any:
    """Return the values in order, as NumPy's stable sort does. NaN is the greatest.

    `axis=None` sorts them all, into one dimension. With `offsets`, each stretch of a vector from
    one offset up to the next is sorted apart. `out` may be `a` itself.

    >>> sort([5, -3, 5, 0], descending=True)
    array([ 5,  5,  0, -3])
    >>> sort([5, -3, 5, 0], offsets=[0, 2, 4])
    array([-3,  5,  0,  5])
    """
    namespace, given = take_main(a, "a", out)
    keys = whole(given, "a")
    return namespace.finish(
        _along(namespace, keys, axis, offsets, keys.dtype, out, "sort", descending)
    )


@operation(Family.ALONG, reorders=True, gives_indices=True, dates=Dates.GREATEST)
def argsort(
    a: Array,
    axis: int | None = -1,
    *,
    descending: bool = False,
    offsets: Array = None,
    out: Array = None,
) -> Any:
    """Return the int64 indices that sort the values. Equal ones keep their order, either way.

    With `offsets`, as in `sort`, they count from the start of each stretch.

    >>> argsort([5, -3, 5, 0], descending=True)
    array([0, 2, 3, 1])
    """
    namespace, given = take_main(a, "a", out)
    keys = whole(given, "a")
    order = _along(namespace, keys, axis, offsets, INT64, out, "argsort", descending)
    return namespace.finish(order, keys.size)


@operation(Family.ALONG)
def cumsum(
    a: Array,
    axis: int | None = None,
    *,
    exclusive: bool = False,
    offsets: Array = None,
    out: Array = None,
) -> Any:
    """Return the prefix sums of integers as int64, or of unsigned ones as uint64.

    With `exclusive`, each sum leaves out its own value. With `offsets`, as in `sort`, the sums
    start again at each. One that does not fit is an OverflowError.

    >>> cumsum([3, 1, 4], exclusive=True)
    array([0, 3, 4])
    """
    namespace, given = take_main(a, "a", out)
    values = whole(given, "a")
    if values.size == 0 and is_float(values.dtype) and not has_own_type(a):
        values = np.empty(values.shape, INT64)
    if is_float(values.dtype):
        raise TypeError("a must be of integers, as prefix sums of floats are not exact")
    sums = _along(namespace, values, axis, offsets, sum_type(values.dtype), out, "scan", exclusive)
    length = values.size if axis is None else values.shape[axis]
    if may_overflow(length, values.dtype):
        namespace.check()
    return namespace.finish(sums, length * (1 << 8 * values.dtype.itemsize))


@operation(Family.WHOLE, dates=Dates.GREATEST)
def unique_counts(a: Array, /) -> UniqueCounts:
    """Return each distinct value with its count. All NaNs are one value, and so are both zeros.

    Nulls and masked elements are left out.

    >>> unique_counts([7, 2, 7])
    UniqueCounts(values=array([2, 7]), counts=array([1, 2]))
    """
    namespace, given = take_main(a, "a")
    found = distinct(namespace, batch_of(namespace, [given], None, None, None))
    return namespace.finish(UniqueCounts(*map(namespace.copy, found)), given.values.size)


@operation(Family.WHOLE, dates=Dates.GREATEST)
def unique_inverse(x: Array, /) -> UniqueInverse:
    """Return the distinct values, and an int64 index into them for each element.

    Those indices make any values keys for `grouped`. All NaNs are one value, and so are both zeros.

    >>> unique_inverse([7.5, 2, 7.5])
    UniqueInverse(values=array([2. , 7.5]), inverse_indices=array([1, 0, 1]))
    """
    namespace, given = take_main(x, "x")
    keys = whole(given, "x")
    values = distinct(namespace, batch_of(namespace, [Input(keys)], None, None, None))[0]
    indices = digitized(namespace, [keys], [values], _native.RIGHT_CLOSED)[0]
    return namespace.finish(UniqueInverse(namespace.copy(values), indices), keys.size)


@operation(Family.EACH, gives_indices=True)
def digitize(x: Array, bins: Array, right: bool = False) -> Any:
    """Return the int64 index of the bin of each value, as `numpy.digitize` does.

    The edges rise or fall. Values are compared with them exactly, whatever the two types, and NaN
    and NaT are greater than all others.

    >>> digitize([0.2, 6.4, 3.0], [0, 1, 3, 10])
    array([1, 3, 3])
    """
    given = unwrap(x, "x")
    if is_date(given.values):
        dates = np.asarray(whole(given, "x"))
        ticks = np.where(np.isnat(dates), np.iinfo(INT64).max, ticks_of(dates))
        given = Input(ticks, unit=dates.dtype.name)
    namespace, given = take_main(given, "x")
    values = whole(given, "x")
    edges = take_vector(namespace, in_unit_of(given.unit, bins, "bins"), "bins", given.unit)
    if edges.ndim != 1:
        raise ValueError(f"bins has {edges.ndim} dimensions; it must have one")
    if isinstance(edges, np.ndarray) and namespace.place is not None:
        digitized(Namespace(), [np.empty(0)], [edges], 0)  # so that the GPU need not be waited for
    result = digitized(namespace, [values], [edges], _native.RIGHT_CLOSED * bool(right))[0]
    if not isinstance(edges, np.ndarray):
        namespace.check()
    is_scalar = namespace.is_numpy and values.ndim == 0
    return namespace.finish(result[()] if is_scalar else result, edges.size)
