"""Median, percentile and rank filters."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from .. import _native
from .._arrays.fractions import exact_shares
from .._arrays.inputs import take_main, take_small, whole
from .._arrays.namespaces import INT64, Array, Namespace, Shape
from .._arrays.views import BFLOAT16, Operand, is_dense, is_float, is_type, numpy_type, type_name
from .._calls.operation import Family, operation
from .._histograms.counting import Axes
from .filters import mode_of
from .lines import reduce_into

Sizes: TypeAlias = int | Sequence[int]
Nan: TypeAlias = Literal["last", "omit"]
# Gives the share of a window that lies below the result, from the number of its elements.
_Aim: TypeAlias = Callable[[Namespace, int], tuple[int, int]]


class WindowError(ValueError, RuntimeError):
    """SciPy raises the second for most of these, and the rest of this package the first."""


def _along(ndim: int, axes: Shape, given: Sizes, name: str, elsewhere: int) -> Shape:
    """A number for each dimension, from one for each of the axes or one for them all."""
    numbers = list(given) if np.ndim(given) and isinstance(given, Iterable) else [given] * len(axes)
    if len(numbers) != len(axes):
        raise WindowError(f"{name} has {len(numbers)} numbers, but there are {len(axes)} axes")
    own: dict[int, Any] = dict(zip(axes, numbers, strict=True))
    return tuple(operator.index(own.get(dim, elsewhere)) for dim in range(ndim))


def box_of(
    namespace: Namespace, ndim: int, size: Sizes | None, footprint: Array, axes: Shape
) -> Shape:
    """The window's length along each dimension. As in SciPy, a footprint overrides a size."""
    if footprint is not None:
        taken = take_small(namespace, footprint, "footprint")
        if not taken.all() and not namespace.needs_python:
            raise WindowError("footprint has gaps; it must be a box, with every element true")
        size = taken.shape
    if size is None:
        raise WindowError("give a size or a footprint")
    sizes = _along(ndim, axes, size, "size" if footprint is None else "the footprint's shape", 1)
    if min(sizes, default=1) < 1:
        raise WindowError(f"the window's size is {size}; it must be at least 1 along every axis")
    if math.prod(sizes) > _native.MAX_WINDOW:
        raise WindowError(f"the window has {math.prod(sizes)} elements; the limit is 2^26")
    return sizes


def _element(number: float, dtype: np.dtype[Any]) -> NDArray[Any]:
    """As in SciPy, a fraction is cut off for integers."""
    if dtype == BFLOAT16:
        bits = int(_element(number, np.dtype(np.float32)).view(np.uint32))
        return np.array((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, np.uint16)
    if is_float(dtype) or dtype.kind == "b":
        with np.errstate(over="ignore"):
            return np.array(float(number)).astype(dtype)
    if not math.isfinite(number) or not np.iinfo(dtype).min <= int(number) <= np.iinfo(dtype).max:
        raise WindowError(f"cval is {number}, which the input's {dtype} cannot hold")
    return np.array(int(number), dtype)


def _filter(
    aim: _Aim,
    image: Array,
    size: Sizes | None,
    footprint: Array,
    output: Array,
    mode: str,
    cval: float,
    origin: Sizes,
    axes: Axes,
    nan: Nan,
) -> Any:
    try:
        boundary = getattr(_native, f"MODE_{mode_of(mode).upper()}")
    except ValueError as error:
        raise WindowError(*error.args) from None
    if nan not in get_args(Nan):
        raise ValueError(f"nan is {nan!r}; it must be last or omit")
    out = None if is_type(output) else output
    namespace, given = take_main(image, "input", out)
    pixels = whole(given, "input")
    dims = tuple(range(pixels.ndim)) if axes is None else normalize_axis_tuple(axes, pixels.ndim)
    sizes = box_of(namespace, pixels.ndim, size, footprint, dims)
    origins = _along(pixels.ndim, dims, origin, "origin", 0)
    if not all(0 <= each // 2 + shift < each for each, shift in zip(sizes, origins, strict=True)):
        raise WindowError(f"origin is {origin}, which lies outside the window")
    if not isinstance(cval, int | float):
        cval = take_small(namespace, cval, "cval", given.unit).item()
    settings = (
        np.array([*sizes, 1], INT64),
        np.array([*origins, 0], INT64),
        np.array(aim(namespace, math.prod(sizes)), np.uint64),
        _element(cval if boundary == _native.MODE_CONSTANT else 0, pixels.dtype),
    )

    dtype = pixels.dtype
    if output is not None:
        dtype = numpy_type(output) if out is None else namespace.view(out, "output", True).dtype
    converts = type_name(dtype) != type_name(pixels.dtype)
    if converts and (dtype.itemsize < 4 or (is_float(pixels.dtype) and not is_float(dtype))):
        raise TypeError(
            f"the output is of {dtype}; a type other than the input's {pixels.dtype} must have "
            "32 or 64 bits, and be of floats if the input is"
        )

    def run(view: Operand) -> None:
        own = namespace.empty(pixels.shape, pixels.dtype)[1] if converts else view
        image = pixels if out is None else namespace.apart(pixels, own)
        namespace.run("rank_filter", (image, *settings), (own,), boundary, nan == "omit")
        if converts:
            namespace.run("copy", (own,), (view,))
            namespace.check()

    result, view = namespace.result(pixels.shape, dtype, out)
    if out is not None and (converts or not is_dense(view)):
        return reduce_into(namespace, pixels.shape, dtype, out, run, False)
    run(view)
    return namespace.finish(result)


def _at_rank(rank: int, namespace: Namespace, count: int) -> tuple[int, int]:
    """The middle of the rank's share, so that it keeps its place among fewer elements."""
    if not -count <= operator.index(rank) < count:
        raise WindowError(f"rank is {rank}, but the window has {count} elements")
    return 2 * (operator.index(rank) % count) + 1, 2 * count


def _at_percentile(percentile: float, namespace: Namespace, count: int) -> tuple[int, int]:
    """The share is the percentile itself, unless SciPy's floats give a full window another rank."""
    number = float(take_small(namespace, percentile, "percentile"))
    if not -100 <= number <= 100:
        raise WindowError(f"percentile is {number}; it must be from -100 to 100")
    number += 100 * (number < 0)
    rank = min(int(count * number / 100), count - 1)
    ((top, bottom),) = exact_shares(namespace, number, "percentile", 100).ratios
    if bottom >> 64 or min(count * top // bottom, count - 1) != rank:
        return _at_rank(rank, namespace, count)
    return top, bottom


@operation(Family.WINDOW, output="output")
def median_filter(
    input: Array,
    size: Sizes | None = None,
    footprint: Array = None,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Sizes = 0,
    *,
    axes: Axes = None,
    nan: Nan = "last",
) -> Any:
    """Take the median of a box around each element, as `scipy.ndimage.median_filter` does.

    The box spans up to three dimensions, and the others are batches: give colours and the pages of
    a stack a size of 1, or leave them out of `axes`. Of an even number of elements, the upper
    middle one is taken. A NaN is greater than any number, or with `nan="omit"` is left out of the
    window.

    >>> median_filter([1, 9, 2, 3, 4], 3)
    array([1, 2, 3, 3, 4])
    """
    how = size, footprint, output, mode, cval, origin, axes, nan
    return _filter(lambda namespace, count: (1, 2), input, *how)


@operation(Family.WINDOW, output="output")
def percentile_filter(
    input: Array,
    percentile: float,
    size: Sizes | None = None,
    footprint: Array = None,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Sizes = 0,
    *,
    axes: Axes = None,
    nan: Nan = "last",
) -> Any:
    """Take a percentile of each box, as `scipy.ndimage.percentile_filter` does.

    Of n elements, that is the one of rank int(n * percentile / 100). See `median_filter`.

    >>> percentile_filter([1, 9, 2, 3, 4], 25, size=4)
    array([1, 1, 2, 3, 3])
    """
    how = size, footprint, output, mode, cval, origin, axes, nan
    return _filter(partial(_at_percentile, percentile), input, *how)


@operation(Family.WINDOW, output="output")
def rank_filter(
    input: Array,
    rank: int,
    size: Sizes | None = None,
    footprint: Array = None,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Sizes = 0,
    *,
    axes: Axes = None,
    nan: Nan = "last",
) -> Any:
    """Take one rank of each box, as `scipy.ndimage.rank_filter` does.

    Rank 0 is the least, and -1 the greatest. Where NaN is omitted, the rank keeps its share of the
    elements that are left. See `median_filter`.

    >>> rank_filter([1, 9, 2, 3, 4], -1, size=3)
    array([9, 9, 9, 4, 4])
    """
    how = size, footprint, output, mode, cval, origin, axes, nan
    return _filter(partial(_at_rank, rank), input, *how)
