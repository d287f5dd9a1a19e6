"""NumPy's quantiles, percentiles and medians, and their forms that skip NaN."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.arrow import Column
from .._arrays.dates import date_type
from .._arrays.fractions import exact_shares, for_library
from .._arrays.inputs import Input, take_main
from .._arrays.namespaces import Array, Namespace, Shape
from .._arrays.views import Operand, is_float
from .._calls.operation import Dates, Family, operation
from .._histograms.counting import Axes, batch_of, counted_pieces
from .lines import lines_to_reduce, reduce_into, result_type

# In the order of bty_quantile_method.
QuantileMethod: TypeAlias = Literal[
    "linear",
    "lower",
    "higher",
    "nearest",
    "midpoint",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
]
_METHODS = {name: number for number, name in enumerate(get_args(QuantileMethod))}
_PICKING = "lower", "higher", "nearest", "inverted_cdf", "closest_observation"
_HALF = np.array([[1, 2]], np.uint64)


class Request(NamedTuple):
    """The quantiles that are wanted, as the library takes them."""

    shape: Shape
    fractions: NDArray[np.uint64]
    scales: NDArray[np.uint32] | None
    method: int
    keeps_nan: bool

    def start(self, dtype: np.dtype[Any]) -> "_native.Selection":
        """A selection, for values that come in pieces. A pickle may have misaligned the arrays."""
        scales = None if self.scales is None else self.scales.copy()
        return _native.start_selection(np.empty(0, dtype), self.fractions.copy(), scales, *self[3:])


def request_for(
    namespace: Namespace, q: Array, whole: int, method: QuantileMethod, skips_nan: bool
) -> Request:
    """A `q` of None is the median."""
    if method not in _METHODS:
        raise ValueError(f"method is {method!r}; it must be one of {', '.join(_METHODS)}")
    if q is None:
        return Request((), _HALF, None, _METHODS[method], not skips_nan)
    shares = exact_shares(namespace, q, "q", whole)
    return Request(shares.shape, *for_library(shares, "q"), _METHODS[method], not skips_nan)


def count_pass(namespace: Namespace, selection: Any, pieces: Iterable[Operand]) -> None:
    for piece in pieces:
        _native.count_piece(namespace.place, selection, piece)


def _type_of_quantiles(
    namespace: Namespace, given: Input, method: QuantileMethod, dtype: Any, out: Array
) -> np.dtype[Any]:
    own = given.values.dtype
    keeps_type = not is_float(own) and (method in _PICKING or date_type(given.unit))
    usual = own if keeps_type else namespace.real
    wanted = result_type(namespace, dtype, out, usual)
    if not is_float(wanted) and wanted != usual:
        others = "" if is_float(usual) else f", or of {usual}"
        raise TypeError(f"the result cannot be of {wanted}; it must be of floats{others}")
    return wanted


def _quantiles(
    a: Array,
    q: Array,
    whole: int,
    skips_nan: bool,
    axis: Axes,
    out: Array,
    method: QuantileMethod,
    keepdims: bool,
    weights: Array,
    where: Array,
    offsets: Array,
    dtype: Any,
) -> Any:
    """A `whole` of 0 asks for the median, and `q` is then unused."""
    namespace, given = take_main(a, "a", out)
    if whole and q is None:
        raise TypeError("q is None; it must be numbers")
    request = request_for(namespace, q, whole, method, skips_nan)
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"Only method 'inverted_cdf' supports weights, and this is {method!r}")
    wanted = _type_of_quantiles(namespace, given, method, dtype, out)
    is_plain = axis is None and where is None and weights is None and offsets is None
    if isinstance(given.values, Column) and is_plain and given.values.size > 0:
        batch = batch_of(namespace, [given], None, None, None)
        shape, may_fail = (1,) * keepdims, False

        def select(view: Operand) -> None:
            selection, is_done = request.start(given.values.dtype), False
            while not is_done:
                count_pass(namespace, selection, counted_pieces(namespace, batch))
                is_done = _native.narrow(selection)
            _native.read_selection(selection, view)

    else:
        lines = lines_to_reduce(namespace, given, axis, keepdims, where, offsets, weights)
        if lines.length == 0 and whole and not skips_nan:
            raise ValueError("a is empty, so it has no quantiles")
        shape = lines.shape
        may_fail = weights is not None or (lines.may_be_empty and not is_float(wanted))

        def select(view: Operand) -> None:
            inputs = *lines.arrays, lines.weights, request.fractions, request.scales
            namespace.run("quantiles", inputs, (view,), lines.slice_dims, *request[3:])

    def run(view: Operand) -> None:
        select(view)
        if skips_nan and is_float(wanted):
            namespace.warn_of_nan(view)

    return reduce_into(namespace, (*request.shape, *shape), wanted, out, run, may_fail)


@operation(Family.REDUCE, dates=Dates.SPREADING)
def quantile(
    a: Array,
    q: Array,
    axis: Axes = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: QuantileMethod = "linear",
    keepdims: bool = False,
    *,
    weights: Array = None,
    where: Array = None,
    offsets: Array = None,
    dtype: Any = None,
) -> Any:
    """Return exact quantiles, with the arguments and all 13 methods of `numpy.quantile`.

    `q` is taken as the decimal that it prints as, unless it is a Fraction, and an interpolation is
    rounded once: to float64, or to the floats of `dtype` or `out`. A method that picks one of some
    integers keeps their type. `a` is never changed, whatever `overwrite_input` is.

    Nulls, masked elements and those where `where` is false are left out. A line with nothing left
    gives NaN, or in a type that has none, a ValueError. With `offsets`, `a` is a vector, and each
    stretch of it from one offset up to the next is a line.

    >>> quantile([1, 2, 3, 10], [0.5, 0.9])
    array([2.5, 7.9])
    >>> quantile([1, 2, 3, 10], 0.5, method="inverted_cdf", weights=[1, 1, 1, 4])
    np.int64(10)
    """
    return _quantiles(a, q, 1, False, axis, out, method, keepdims, weights, where, offsets, dtype)


@operation(Family.REDUCE, dates=Dates.SPREADING)
def percentile(
    a: Array,
    q: Array,
    axis: Axes = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: QuantileMethod = "linear",
    keepdims: bool = False,
    *,
    weights: Array = None,
    where: Array = None,
    offsets: Array = None,
    dtype: Any = None,
) -> Any:
    """The same as `quantile`, with `q` from 0 to 100.

    >>> percentile([[1, 2, 3, 10], [0, 0, 0, 5]], 90, axis=1)
    array([7.9, 3.5])
    """
    return _quantiles(a, q, 100, False, axis, out, method, keepdims, weights, where, offsets, dtype)


@operation(Family.REDUCE, dates=Dates.SPREADING)
def median(
    a: Array,
    axis: Axes = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: Array = None,
    offsets: Array = None,
    dtype: Any = None,
) -> Any:
    """Return the exact median, with the arguments of `numpy.median`. See `quantile`.

    >>> median([3, 1, 2, 7, 9], offsets=[0, 3, 3, 5])
    array([ 2., nan,  8.])
    """
    return _quantiles(a, None, 0, False, axis, out, "linear", keepdims, None, where, offsets, dtype)


@operation(Family.REDUCE, dates=Dates.SKIPPED)
def nanquantile(
    a: Array,
    q: Array,
    axis: Axes = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: QuantileMethod = "linear",
    keepdims: bool = False,
    *,
    weights: Array = None,
    where: Array = None,
    offsets: Array = None,
    dtype: Any = None,
) -> Any:
    """The same as `quantile`, but NaN is skipped.

    >>> nanquantile([1, np.nan, 3], 0.25)
    np.float64(1.5)
    """
    return _quantiles(a, q, 1, True, axis, out, method, keepdims, weights, where, offsets, dtype)


@operation(Family.REDUCE, dates=Dates.SKIPPED)
def nanpercentile(
    a: Array,
    q: Array,
    axis: Axes = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: QuantileMethod = "linear",
    keepdims: bool = False,
    *,
    weights: Array = None,
    where: Array = None,
    offsets: Array = None,
    dtype: Any = None,
) -> Any:
    """The same as `percentile`, but NaN is skipped.

    >>> nanpercentile([1, np.nan, 3], 25)
    np.float64(1.5)
    """
    return _quantiles(a, q, 100, True, axis, out, method, keepdims, weights, where, offsets, dtype)


@operation(Family.REDUCE, dates=Dates.SKIPPED)
def nanmedian(
    a: Array,
    axis: Axes = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: Array = None,
    offsets: Array = None,
    dtype: Any = None,
) -> Any:
    """The same as `median`, but NaN is skipped.

    >>> nanmedian([[1, np.nan, 3], [4, 5, 9]], axis=1)
    array([2., 5.])
    """
    return _quantiles(a, None, 0, True, axis, out, "linear", keepdims, None, where, offsets, dtype)
