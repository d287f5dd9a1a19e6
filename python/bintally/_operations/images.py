"""The levels of images."""

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from .. import _native
from .._arrays.fractions import exact_shares
from .._arrays.inputs import Input, take, take_main, take_small, whole
from .._arrays.namespaces import FLOAT32, FLOAT64, Array, Namespace
from .._arrays.views import Operand, is_float, transpose
from .._calls.operation import Family, operation
from .._histograms.counting import Axes, batch_of, distinct
from .lines import lines_to_reduce, reduce_into, result_type


def _percentiles(namespace: Namespace, clip: Array) -> NDArray[np.uint64]:
    """The library takes denominators up to 2^32, which is far finer than any level."""
    from fractions import Fraction  # slow to import

    shares = exact_shares(namespace, clip, "clip", 100)
    ends = [Fraction(*ratio).limit_denominator(1 << 32) for ratio in shares.ratios]
    if shares.shape != (2,) or (ends[0] >= ends[1] and not namespace.needs_python):
        raise ValueError("clip must be two percentiles, the lower one first")
    return np.array([end.as_integer_ratio() for end in ends], np.uint64)


def _has_few_levels(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iu" and dtype.itemsize <= 2


def _take_image(image: Array, out: Array) -> tuple[Namespace, Operand]:
    namespace, given = take_main(image, "image", out)
    return namespace, whole(given, "image")


def _require_few_levels(pixels: Operand) -> None:
    if not _has_few_levels(pixels.dtype):
        raise TypeError("image must be of 8- or 16-bit integers; stretch() can make it so")


def _slice_dims(channel_axis: Axes, ndim: int) -> int:
    apart = () if channel_axis is None else normalize_axis_tuple(channel_axis, ndim)
    return sum(1 << dim for dim in apart)


@operation(Family.LEVELS)
def equalize(image: Array, *, channel_axis: Axes = None, out: Array = None) -> Any:
    """Spread the levels of an 8- or 16-bit image evenly over its type.

    Each index of `channel_axis`, which may name several dimensions, gets its own mapping. `out` may
    be the image itself.

    >>> equalize(np.array([10, 11, 11, 12], np.uint8))
    array([  0, 170, 170, 255], dtype=uint8)
    """
    namespace, pixels = _take_image(image, out)
    _require_few_levels(pixels)
    result, view = namespace.result(pixels.shape, pixels.dtype, out)
    namespace.run("levels", (pixels, None), (view,), _slice_dims(channel_axis, pixels.ndim))
    return namespace.finish(result)


@operation(Family.LEVELS)
def clahe(
    image: Array,
    clip: float = 2.0,
    tiles: int | tuple[int, int] = (8, 8),
    *,
    channel_axis: Axes = None,
    out: Array = None,
) -> Any:
    """Equalise each part of an 8- or 16-bit image by its own histogram, with limited contrast.

    This is OpenCV's CLAHE, to within one level. `tiles` counts the parts down and then across,
    which is the reverse of OpenCV's order. No level of a tile counts more than `clip` times the
    mean, and 0 is no limit. `channel_axis` names every dimension but the rows and the columns:
    colours, and the pages of a stack.

    >>> clahe(np.array([[10, 11, 200, 201]] * 2, np.uint8), clip=0, tiles=(1, 2))[0]
    array([128, 255, 192, 255], dtype=uint8)
    """
    namespace, pixels = _take_image(image, out)
    _require_few_levels(pixels)
    slice_dims = _slice_dims(channel_axis, pixels.ndim)
    if pixels.ndim - slice_dims.bit_count() != 2:
        raise ValueError(
            f"image has {pixels.ndim} dimensions; two must be its rows and columns, "
            "and channel_axis must name any others"
        )
    counts = [operator.index(each) for each in np.ravel(tiles)] * (1 if np.ndim(tiles) else 2)
    if len(counts) != 2 or not all(1 <= each <= _native.MAX_CLAHE_TILES for each in counts):
        raise ValueError(
            f"tiles is {tiles}; it must be two numbers from 1 to {_native.MAX_CLAHE_TILES}"
        )
    limit = np.array(float(take_small(namespace, clip, "clip")))
    result, view = namespace.result(pixels.shape, pixels.dtype, out)
    pixels = pixels if out is None else namespace.apart(pixels, view)
    namespace.run("clahe", (pixels, limit), (view,), slice_dims, *counts)
    return namespace.finish(result)


@operation(Family.LEVELS)
def match_histograms(
    image: Array, reference: Array, *, channel_axis: Axes = None, out: Array = None
) -> Any:
    """Give an image the distribution of another, as scikit-image does, rounded to the image's type.

    NaN is not counted, and stays NaN. Each index of `channel_axis` is matched to the reference's
    own, or to its only one. A reference that the image's integers cannot hold is an OverflowError.

    >>> match_histograms(np.array([3, 1, 2, 2], np.uint8), [10, 20, 30, 40])
    array([40, 10, 30, 30], dtype=uint8)
    """
    namespace, pixels = _take_image(image, out)
    like = whole(take(namespace, reference, "reference"), "reference")
    if like.ndim > pixels.ndim:
        raise ValueError(f"reference has {like.ndim} dimensions, but image has only {pixels.ndim}")
    like = transpose(like, [*[None] * (pixels.ndim - like.ndim), *range(like.ndim)])
    result, view = namespace.result(pixels.shape, pixels.dtype, out)
    if out is not None:
        pixels, like = namespace.apart(pixels, view), namespace.apart(like, view)
    namespace.run("match", (pixels, like), (view,), _slice_dims(channel_axis, pixels.ndim))
    return namespace.finish(result)


@operation(Family.LEVELS)
def stretch(
    image: Array,
    clip: tuple[float, float] = (0.5, 99.5),
    *,
    dtype: Any = None,
    channel_axis: Axes = None,
    out: Array = None,
) -> Any:
    """Map the levels between two percentiles to the whole of a type, and clip the rest.

    `dtype` is uint8, uint16, or float32 from 0 to 1. Without it or `out`, integers of 8 and 16 bits
    keep their type, and all else becomes float32. Where the percentiles are equal, the extremes
    take their place. They are those of the finite values, and among integers NaN becomes 0. The
    other arguments are as in `equalize`.

    >>> stretch(np.array([10, 11, 15], np.uint8), clip=(0, 100))
    array([  0,  51, 255], dtype=uint8)
    >>> stretch([-1.5, 0.0, 6.0], clip=(0, 100), dtype="u2")
    array([    0, 13107, 65535], dtype=uint16)
    """
    namespace, pixels = _take_image(image, out)
    ends = _percentiles(namespace, clip)
    usual = pixels.dtype if _has_few_levels(pixels.dtype) else FLOAT32
    wanted = result_type(namespace, dtype, out, usual)
    if wanted not in (usual, np.uint8, np.uint16, FLOAT32):
        raise TypeError(f"the result cannot be of {wanted}; it must be of uint8, uint16 or float32")
    result, view = namespace.result(pixels.shape, wanted, out)
    if out is not None and wanted != pixels.dtype:
        pixels = namespace.apart(pixels, view)
    namespace.run("levels", (pixels, ends), (view,), _slice_dims(channel_axis, pixels.ndim))
    return namespace.finish(result)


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
    classes: int | None = None,
    keepdims: bool = False,
    where: Array = None,
    offsets: Array = None,
) -> Any:
    """Return Otsu's threshold, as scikit-image does: the foreground is above it. NaN is skipped.

    For integers it has their type. For floats it is the float64 middle of one of 256 bins. With
    `classes`, a first dimension holds the classes - 1 thresholds of `threshold_multiotsu`. Too few
    levels are a ValueError for a whole array, and along an axis the greatest threshold repeats. The
    other arguments are as in `minmax`.

    >>> otsu(np.array([1, 2, 3, 50, 60], np.uint8))
    np.uint8(3)
    >>> otsu(np.array([1, 2, 3, 50, 60, 900], np.uint16), classes=3)
    array([ 3, 60], dtype=uint16)
    """
    namespace, pixels = take_main(image, "image")
    own = pixels.values.dtype
    is_whole = axis is None and offsets is None and where is None and not keepdims
    requires_numbers = is_whole and namespace.is_strict
    count = 2 if classes is None else operator.index(classes)
    if not 2 <= count <= _native.MAX_CLASSES:
        raise ValueError(f"classes is {count}; it must be from 2 to {_native.MAX_CLASSES}")
    flags = _native.REQUIRE_VALUES if requires_numbers and classes is not None else 0
    requires_numbers &= classes is None
    if requires_numbers and own.kind in "iu" and own.itemsize > 2:
        return _threshold_of_distinct(namespace, pixels)
    lines = lines_to_reduce(namespace, pixels, axis, keepdims, where, offsets)

    def run(view: Operand) -> None:
        namespace.run("otsu", lines.arrays, (view,), lines.slice_dims, count, flags)
        if requires_numbers and is_float(own) and np.isnan(namespace.download(view)):
            raise ValueError("image must hold some numbers")

    shape = lines.shape if classes is None else (count - 1, *lines.shape)
    return reduce_into(namespace, shape, FLOAT64 if is_float(own) else own, None, run, False)
