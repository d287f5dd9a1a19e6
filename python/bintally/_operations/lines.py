"""What the functions along an axis have in common: `axis`, `offsets`, `where` and `out`."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .. import _native
from .._arrays.inputs import Input, densify, take, whole
from .._arrays.namespaces import FLOAT64, INT64, Array, Namespace, Shape
from .._arrays.views import Operand, View, numpy_type, reshaped, transpose
from .._histograms.counting import Axes, batch_of


class Lines(NamedTuple):
    values: Operand
    slice_dims: int
    offsets: Operand | None
    mask: Operand | None
    weights: Operand | None
    shape: Shape  # that of one result for each line
    length: int | None  # None if the lines are ragged

    @property
    def arrays(self) -> tuple[Operand, Operand | None, Operand | None]:
        return self.values, self.offsets, self.mask

    @property
    def may_be_empty(self) -> bool:
        return not self.length or self.mask is not None


def take_offsets(namespace: Namespace, offsets: Array, values: Operand, axis: Axes) -> Operand:
    """Offsets from the host are sent to wherever the values are."""
    if values.ndim != 1:
        raise ValueError(f"offsets cut a vector, but the input has {values.ndim} dimensions")
    if axis is not None:
        normalize_axis_tuple(axis, 1, "axis")
    ends = whole(take(namespace, offsets, "offsets"), "offsets")
    if ends.ndim != 1 or ends.size == 0:
        raise ValueError("offsets must be a vector with one more element than there are lines")
    if ends.dtype.kind not in "iu":
        raise TypeError(f"offsets is of {ends.dtype}; it must be of integers")
    if ends.dtype.itemsize < 4:
        ends = namespace.download(ends).astype(INT64)
    is_elsewhere = namespace.place is not None and getattr(ends, "gpu", -1) < 0
    if is_elsewhere or ends.strides != (ends.dtype.itemsize,):
        return namespace.duplicate(ends)
    return ends


def folded(slice_dims: int, arrays: list[Any]) -> tuple[int, list[Any]]:
    """Joins neighbouring dimensions of one kind, if there are more than the library takes."""
    shape = arrays[0].shape
    if len(shape) <= _native.MAX_DIMS:
        return slice_dims, arrays
    dims = [(slice_dims >> dim & 1, length) for dim, length in enumerate(shape) if length != 1]
    runs = [
        (kept, math.prod(length for _, length in run))
        for kept, run in itertools.groupby(dims, lambda each: each[0])
    ]
    if len(runs) > _native.MAX_DIMS:
        order = sorted(range(len(shape)), key=lambda dim: not slice_dims >> dim & 1)
        moved = [None if each is None else transpose(each, order) for each in arrays]
        return folded((1 << slice_dims.bit_count()) - 1, moved)
    lengths = tuple(length for _, length in runs)
    joined = [None if each is None else reshaped(each, lengths) for each in arrays]
    return sum(kept << dim for dim, (kept, _) in enumerate(runs)), joined


def spread_weights(weights: Input, main: Input, reduced: Shape | None) -> Input:
    """Weights have the values' shape, or else that of the dimensions that the lines run along."""
    shape = main.values.shape
    if weights.values.shape == shape or (weights.dims and main.dims):
        return weights
    if reduced is None:
        raise TypeError("axis must be given when the shapes of a and weights differ")
    if weights.values.shape != tuple(shape[dim] for dim in reduced):
        raise ValueError("the shape of weights must be that of a, or of a along the axis")
    order = [reduced.index(dim) if dim in reduced else None for dim in range(len(shape))]
    hidden = None if weights.hidden is None else np.asarray(transpose(weights.hidden, order))
    return Input(transpose(weights.values, order), hidden, unit=weights.unit)


def lines_to_reduce(
    namespace: Namespace,
    given: Input,
    axis: Axes,
    keepdims: bool,
    where: Array,
    offsets: Array,
    weights: Array = None,
) -> Lines:
    """Nulls and masked elements join those where `where` is false."""
    given = densify(given)
    shape = given.values.shape
    reduced = None if axis is None else normalize_axis_tuple(axis, len(shape), "axis")
    arrays: list[Any] = [given.values, None, None]
    if where is not None or weights is not None or given.hidden is not None:
        if weights is not None:
            weights = spread_weights(densify(take(namespace, weights, "weights")), given, reduced)
        batch = batch_of(namespace, [given], weights, where, range(len(shape)))
        arrays = [batch.samples[0], batch.mask, batch.weights]
    if offsets is not None:
        ends = take_offsets(namespace, offsets, given.values, axis)
        return Lines(arrays[0], 0, ends, arrays[1], arrays[2], (ends.size - 1,), None)
    kept = [] if reduced is None else [dim for dim in range(len(shape)) if dim not in reduced]
    dims = range(len(shape)) if keepdims else kept
    lengths = tuple(shape[dim] if dim in kept else 1 for dim in dims)
    length = math.prod(each for dim, each in enumerate(shape) if dim not in kept)
    slice_dims, (values, mask, spread) = folded(sum(1 << dim for dim in kept), arrays)
    return Lines(values, slice_dims, None, mask, spread, lengths, length)


def sum_type(integers: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.uint64) if integers.kind == "u" else INT64


def result_type(
    namespace: Namespace, dtype: Any, out: Array, usual: np.dtype[Any]
) -> np.dtype[Any]:
    """`dtype` may be any library's. Without it, `out` decides."""
    if dtype is None:
        return usual if out is None else namespace.view(out, "out", writes=True).dtype
    own = numpy_type(dtype)
    return namespace.real if own == FLOAT64 else own


def reduce_into(
    namespace: Namespace,
    shape: Shape,
    dtype: np.dtype[Any],
    out: Array,
    run: Callable[[Operand], None],
    may_fail: bool,
) -> Any:
    """Makes a reduction's result. An `out` gets it only once it is whole, as it may be part of the
    input. With `may_fail`, a GPU is waited for, so that its error is raised here."""
    shape = (1,) if not shape and getattr(out, "shape", None) == (1,) else shape  # as in NumPy
    result, view = namespace.result(shape, dtype, out)
    fresh = view if out is None else namespace.empty(shape, dtype)[1]
    run(fresh)
    if may_fail:
        namespace.check()
    if out is None:
        return namespace.finish(result[()] if namespace.is_numpy and not shape else result)
    if isinstance(view, View) or isinstance(fresh, View):
        namespace.run("copy", (fresh,), (view,))
    else:
        view[...] = fresh
    return namespace.finish(result)
