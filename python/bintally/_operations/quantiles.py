"""NumPy's quantiles, percentiles and medians, and their forms that skip NaN."""

import warnings
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from .. import _native
from .._arrays.arrow import Column
from .._arrays.fractions import exact_shares, for_library
from .._arrays.inputs import take_main
from .._arrays.namespaces import FLOAT64, Array, Shape
from .._arrays.specs import ONE_LINE
from .._arrays.views import Operand, is_float, readable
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
_HALF = np.array([[1, 2]], np.uint64), None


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
    if method not in _METHODS:
        raise ValueError(f"method is {method!r}; it must be one of {', '.join(_METHODS)}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"Only method 'inverted_cdf' supports weights, and this is {method!r}")
    namespace, given = take_main(a, "a", out)
    shape: Shape = ()
    fractions = q
    if q is not _HALF:
        shares = exact_shares(namespace, q, "q", whole)
        shape, fractions = shares.shape, for_library(shares, "q")
    how = fractions, _METHODS[method], not skips_nan
    own = given.values.dtype
    usual = own if method in _PICKING and not is_float(own) else FLOAT64
    wanted = result_type(namespace, dtype, out, usual)
    if not is_float(wanted) and wanted != usual:
        others = "" if is_float(usual) else f", or of {usual}"
        raise TypeError(f"the result cannot be of {wanted}; it must be of floats{others}")

    is_plain = axis is None and where is None and weights is None and offsets is None
    if isinstance(given.values, Column) and is_plain and given.values.size > 0:
        batch = batch_of(namespace, [given], None, None, None)

        def run(view: Operand) -> None:
            like = np.empty(0, own)
            _native.quantiles(
                None, like, view, ONE_LINE, *how, lambda: counted_pieces(namespace, batch)
            )

        shape, may_fail = (*shape, *[1] * keepdims), False
    else:
        lines = lines_to_reduce(namespace, given, axis, keepdims, where, offsets, weights)
        if lines.length == 0 and q is not _HALF and not skips_nan:
            raise ValueError("a is empty, so it has no quantiles")

        def run(view: Operand) -> None:
            _native.quantiles(namespace.place, lines.values, view, lines.cut, *how)

        shape = (*shape, *lines.shape)
        may_fail = weights is not None or (lines.may_be_empty and not is_float(wanted))
    result = reduce_into(namespace, shape, wanted, out, run, may_fail)
    if skips_nan and namespace.is_numpy and np.isnan(readable(np.asarray(result))).any():
        warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=3)
    return result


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
    return _quantiles(
        a, _HALF, 1, False, axis, out, "linear", keepdims, None, where, offsets, dtype
    )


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
    return _quantiles(a, _HALF, 1, True, axis, out, "linear", keepdims, None, where, offsets, dtype)
