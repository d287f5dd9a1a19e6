"""The levels of images."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from .._arrays.fractions import exact_shares
from .._arrays.inputs import Input, take_main, whole
from .._arrays.namespaces import FLOAT64, Array, Namespace
from .._arrays.views import Operand, is_float
from .._calls.operation import Family, operation
from .._histograms.counting import Axes, batch_of, distinct
from .lines import lines_to_reduce, reduce_into


def _percentiles(namespace: Namespace, clip: Array) -> NDArray[np.uint64]:
    """The library takes denominators up to 2^32, which is far finer than any level."""
    from fractions import Fraction  # slow to import

    shares = exact_shares(namespace, clip, "clip", 100)
    ends = [Fraction(*ratio).limit_denominator(1 << 32) for ratio in shares.ratios]
    if shares.shape != (2,) or (ends[0] >= ends[1] and not namespace.needs_python):
        raise ValueError("clip must be two percentiles, the lower one first")
    return np.array([end.as_integer_ratio() for end in ends], np.uint64)


def _map_levels(image: Array, channel_axis: Axes, out: Array, clip: Array) -> Array:
    namespace, given = take_main(image, "image", out)
    pixels = whole(given, "image")
    ends = None if clip is None else _percentiles(namespace, clip)
    if pixels.dtype.kind not in "iu" or pixels.dtype.itemsize > 2:
        raise TypeError("image must be of 8- or 16-bit integers")
    apart = () if channel_axis is None else normalize_axis_tuple(channel_axis, pixels.ndim)
    result, view = namespace.result(pixels.shape, pixels.dtype, out)
    namespace.run("levels", (pixels, ends), (view,), sum(1 << dim for dim in apart))
    return namespace.finish(result)


@operation(Family.LEVELS)
def equalize(image: Array, *, channel_axis: Axes = None, out: Array = None) -> Any:
    """Spread the levels of an 8- or 16-bit image evenly over its type.

    Each index of `channel_axis`, which may name several dimensions, gets its own mapping. `out` may
    be the image itself.

    >>> equalize(np.array([10, 11, 11, 12], np.uint8))
    array([  0, 170, 170, 255], dtype=uint8)
    """
    return _map_levels(image, channel_axis, out, None)


@operation(Family.LEVELS)
def stretch(
    image: Array,
    clip: tuple[float, float] = (0.5, 99.5),
    *,
    channel_axis: Axes = None,
    out: Array = None,
) -> Any:
    """Map the levels between two percentiles to the whole type, and clip the rest.

    Where the percentiles are equal, the extremes take their place. The other arguments are as in
    `equalize`.

    >>> stretch(np.array([10, 11, 15], np.uint8), clip=(0, 100))
    array([  0,  51, 255], dtype=uint8)
    """
    return _map_levels(image, channel_axis, out, clip)


def _threshold_of_distinct(namespace: Namespace, pixels: Input) -> Array:
    """A GPU finds the levels of wide integers sooner than the host could sort them."""
    found = distinct(namespace, batch_of(namespace, [pixels], None, None, None))
    values, counts = map(namespace.download, found)
    if values.size == 0:
        raise ValueError("image must hold some numbers")
    best = Namespace().run_for_length("distinct_otsu", (values, counts), ())
    return namespace.finish(namespace.adopt(values[best, ...].copy()))


@operation(Family.REDUCE)
def otsu(
    image: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    offsets: Array = None,
) -> Any:
    """Return Otsu's threshold, as scikit-image does: the foreground is above it. NaN is skipped.

    For integers it has their type. For floats it is the float64 middle of one of 256 bins. The
    other arguments are as in `minmax`.

    >>> otsu(np.array([1, 2, 3, 50, 60], np.uint8))
    np.uint8(3)
    """
    namespace, pixels = take_main(image, "image")
    own = pixels.values.dtype
    is_whole = axis is None and offsets is None and where is None and not keepdims
    requires_numbers = is_whole and namespace.is_strict
    if requires_numbers and own.kind in "iu" and own.itemsize > 2:
        return _threshold_of_distinct(namespace, pixels)
    lines = lines_to_reduce(namespace, pixels, axis, keepdims, where, offsets)

    def run(view: Operand) -> None:
        namespace.run("otsu", lines.arrays, (view,), lines.slice_dims)
        if requires_numbers and is_float(own) and np.isnan(namespace.download(view)):
            raise ValueError("image must hold some numbers")

    return reduce_into(namespace, lines.shape, FLOAT64 if is_float(own) else own, None, run, False)
