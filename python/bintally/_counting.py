"""What the functions that count have in common: weights, `where`, `axis` and `out`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from . import _native
from ._homes import Array, Home, Shape
from ._specs import AxisSpec
from ._views import MOST_DIMENSIONS, Operand, broadcast, flattened_if_deep, readable

Axes: TypeAlias = int | Sequence[int] | None

ONLY_FINITE, KEEP_NAN = 1, 4  # for extremes


class Batch(NamedTuple):
    """Arrays of one shape."""

    samples: tuple[Operand, ...]
    weights: Operand | None
    mask: Operand | None
    slice_dims: int  # a bit for each dimension that is not counted over

    @property
    def kept_shape(self) -> Shape:
        if not self.slice_dims:
            return ()
        shape = self.samples[0].shape
        return tuple(length for dim, length in enumerate(shape) if self.slice_dims >> dim & 1)


def batch_of(
    home: Home, samples: tuple[Operand, ...], weights: Operand | None, where: Array, axis: Axes
) -> Batch:
    shape = samples[0].shape
    for other in samples[1:]:
        if other.shape != shape:
            raise ValueError(f"the samples have the shapes {shape} and {other.shape}")
    if weights is not None and weights.shape != shape:
        raise ValueError(
            f"weights should have the same shape as the samples, {shape}, not {weights.shape}"
        )
    mask = None
    if where is not None and where is not True:
        mask = broadcast(home.view(where, "where"), shape, "where")
        if mask.dtype.kind != "b":
            raise TypeError(f"where is of {mask.dtype}; it must be of bools")
    if axis is not None:
        counted = normalize_axis_tuple(axis, len(shape), "axis")
        kept = sum(1 << dim for dim in range(len(shape)) if dim not in counted)
        return Batch(samples, weights, mask, kept)
    if len(shape) > MOST_DIMENSIONS:
        samples = tuple(map(flattened_if_deep, samples))
        weights, mask = (
            None if each is None else flattened_if_deep(each) for each in (weights, mask)
        )
    return Batch(samples, weights, mask, 0)


def counted_samples(home: Home, batch: Batch, index: int = 0) -> Operand:
    samples = batch.samples[index]
    return samples if batch.mask is None else home.select(samples, batch.mask)


def extremes(home: Home, array: Operand, flags: int = 0) -> NDArray[Any]:
    """The least and the greatest number. If there is none, the first is the greater."""
    ends = np.empty(2, array.dtype)
    _native.minmax(home.place, array, ends, flags)
    return readable(ends)


def count(
    home: Home,
    axes: tuple[AxisSpec, ...],
    batch: Batch,
    dtype: np.dtype[Any],
    out: Array = None,
) -> Array:
    """Counts, or with weights their sums. Axes of no bins are allowed."""
    kept = batch.kept_shape
    shape = (*kept, *[max(axis[2], 0) for axis in axes])
    result, view = home.result(shape, dtype, out)
    if 0 not in shape:
        _native.count(home.place, axes, batch, math.prod(kept), view)
    return result
