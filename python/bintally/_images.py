"""The levels of images."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from . import _native
from ._axes import Even, Integer
from ._counting import Axes, batch_of, extremes
from ._fractions import exact_fractions
from ._homes import Array, home_of
from ._views import is_float

_MOST_OTSU_BINS = 1 << 22  # wider integers share them
_FLOAT_OTSU_BINS = 256  # as in scikit-image


def _map_levels(
    image: Array, channel_axis: Axes, out: Array, clip: NDArray[np.uint64] | None
) -> Array:
    home = home_of(image)
    pixels = home.view(image, "image")
    if pixels.dtype.kind not in "iu" or pixels.dtype.itemsize > 2:
        raise TypeError("image must be of 8- or 16-bit integers")
    apart = () if channel_axis is None else normalize_axis_tuple(channel_axis, pixels.ndim)
    result, view = home.result(pixels.shape, pixels.dtype, out)
    _native.levels(home.place, pixels, view, sum(1 << dim for dim in apart), clip)
    return result


def equalize(image: Array, *, channel_axis: Axes = None, out: Array = None) -> Any:
    """Spread the levels of an 8- or 16-bit image evenly over its type.

    Each index of `channel_axis`, which may name several dimensions, gets its own mapping. `out` may
    be the image itself.

    >>> equalize(np.array([10, 11, 11, 12], np.uint8))
    array([  0, 170, 170, 255], dtype=uint8)
    """
    return _map_levels(image, channel_axis, out, None)


def stretch(
    image: Array,
    clip: tuple[float, float] = (0.5, 99.5),
    *,
    channel_axis: Axes = None,
    out: Array = None,
) -> Any:
    """Map the levels between two percentiles to the whole type, and clip the rest.

    The other arguments are as in `equalize`.

    >>> stretch(np.array([10, 11, 15], np.uint8), clip=(0, 100))
    array([  0,  51, 255], dtype=uint8)
    """
    fractions = exact_fractions(clip, "clip", 100, 1 << 32)
    if fractions.shape != (2, 2) or clip[0] >= clip[1]:
        raise ValueError("clip must be two percentiles, the lower one first")
    return _map_levels(image, channel_axis, out, fractions)


def otsu(image: Array) -> Any:
    """Return Otsu's threshold, as scikit-image does: the foreground is above it. NaN is skipped.

    For integers it has their type. For floats it is the float64 middle of one of 256 bins.

    >>> otsu(np.array([1, 2, 3, 50, 60], np.uint8))
    np.uint8(3)
    """
    home = home_of(image)
    batch = batch_of(home, (home.view(image, "image"),), None, None, None)
    ends = extremes(home, batch.samples[0])
    real = is_float(ends.dtype)
    lo, hi = ends.tolist()
    if lo > hi or not np.isfinite(ends).all():
        raise ValueError("image must hold some numbers, and no infinity")
    threshold = lo
    if lo < hi:
        width = 1 if real else (hi - lo) // _MOST_OTSU_BINS + 1
        axis = (
            Even(_FLOAT_OTSU_BINS, lo, hi) if real else Integer((hi - lo) // width + 1, lo, width)
        )
        tally = _native.create((axis._spec,), 1, False, False)
        _native.fill(home.place, tally, batch)
        last = _native.otsu(tally)
        threshold = axis.centers[last] if real else lo + (last + 1) * width - 1
    return home.adopt(np.array(threshold, np.float64 if real else ends.dtype))
