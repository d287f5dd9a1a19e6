"""What the functions that count have in common: weights, `where`, `axis` and `out`."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from .. import _native
from .._arrays.arrow import Column
from .._arrays.inputs import Input, Values, by_position, densify, line_up, take
from .._arrays.namespaces import INT64, Array, Namespace, Shape
from .._arrays.specs import AxisSpec
from .._arrays.views import Operand, broadcast, cut, flattened_if_deep, is_float, readable

if TYPE_CHECKING:
    from .._native import Storage

Axes: TypeAlias = Any  # a dimension or a sequence of them, by number or by name, or None
# Samples, weights, mask, and a bit for each dimension that selects the slice.
Piece: TypeAlias = tuple[tuple[Operand, ...], Operand | None, Operand | None, int]
# And then values, categories, and the number of those.
PieceWithValues: TypeAlias = tuple[
    tuple[Operand, ...], Operand | None, Operand | None, int, Operand | None, Operand | None, int
]

# A column with nulls is cut into about this many pieces of at least this length, and only one piece
# at a time has its nulls taken out.
_PIECES, _MIN_PIECE_LENGTH = 256, 1 << 14


class Batch(NamedTuple):
    """Arrays of one shape. If any is a Column, they are vectors in host memory."""

    samples: tuple[Values, ...]
    weights: Values | None
    mask: Operand | None
    slice_dims: int  # a bit for each dimension that is not counted over
    units: tuple[str | None, ...]  # of the samples, and last of the weights

    @property
    def kept_shape(self) -> Shape:
        if not self.slice_dims:
            return ()
        shape = self.samples[0].shape
        return tuple(length for dim, length in enumerate(shape) if self.slice_dims >> dim & 1)

    @property
    def arrays(self) -> tuple[Any, ...]:
        """The weights, the mask and the samples, for a batch that holds no Column."""
        return self.weights, self.mask, *self.samples

    @property
    def columns(self) -> list[Column]:
        return [each for each in (*self.samples, self.weights) if type(each) is Column]


def take_beside(namespace: Namespace, array: Array, name: str) -> Input:
    """A single number may come from the host wherever the samples are."""
    given = take(namespace, array, name)
    values = given.values
    if namespace.place is not None and values.ndim == 0 and getattr(values, "gpu", -1) < 0:
        return given._replace(values=namespace.duplicate(values))
    return given


def with_leading(given: Input, lengths: Shape, name: str) -> Input:
    """The same elements for each index of some new first dimensions."""
    dense = densify(given)
    shape = *lengths, *dense.values.shape
    hidden = None if dense.hidden is None else np.broadcast_to(dense.hidden, shape)
    dims = None if dense.dims is None else (*range(len(lengths)), *dense.dims)
    return dense._replace(values=broadcast(dense.values, shape, name), hidden=hidden, dims=dims)


def _has_variations(weights: Input, main: Input) -> bool:
    own, shape = weights.values.shape, main.values.shape
    if len(own) != len(shape) + 1 or (weights.dims and main.dims and weights.dims[1:] != main.dims):
        return False
    if own[:-1] == shape != own[1:]:
        raise ValueError(
            f"weights has the shape {own}, and the samples {shape}; "
            "variations go along the first dimension, so move them there"
        )
    return True


def batch_of(
    namespace: Namespace, samples: Sequence[Input], weights: Array, where: Array, axis: Axes
) -> Batch:
    """Masked elements of any array join those where `where` is false or null. Weights with one more
    dimension are variations, and every array gets that dimension."""
    main = samples[0]
    ndim = main.values.ndim
    inputs = [main, *(line_up(each, main, "samples", broadcasts=False) for each in samples[1:])]
    kept = 0
    if axis is not None:
        counted = normalize_axis_tuple(by_position(axis, main.dims), ndim, "axis")
        kept = sum(1 << dim for dim in range(ndim) if dim not in counted)
    if weights is not None:
        given = take_beside(namespace, weights, "weights")
        if _has_variations(given, main):
            inputs = [with_leading(each, given.values.shape[:1], "samples") for each in inputs]
            main, given, kept = inputs[0], given._replace(dims=None), kept << 1 | 1
        inputs.append(line_up(given, main, "weights"))
    if kept or namespace.place is not None:
        inputs = list(map(densify, inputs))
    hidden = [each.hidden for each in inputs if each.hidden is not None]
    mask = None
    if where is not None and where is not True:
        chosen = densify(line_up(take_beside(namespace, where, "where"), main, "where"))
        if chosen.values.dtype.kind != "b":
            raise TypeError(f"where is of {chosen.values.dtype}; it must be of bools")
        mask = chosen.values
        hidden += [] if chosen.hidden is None else [chosen.hidden]
    for each in hidden:
        mask = np.asarray(~each if mask is None else namespace.download(mask) & ~each)
    arrays = [each.values for each in inputs]
    if not kept and axis is None and ndim > _native.MAX_DIMS:
        arrays = list(map(flattened_if_deep, arrays))
        mask = None if mask is None else flattened_if_deep(mask)
    units = (*(each.unit for each in inputs), *[None] * (weights is None))
    own_weights = None if weights is None else arrays.pop()
    return Batch(tuple(arrays), own_weights, mask, kept, units)


def _stretches(columns: Sequence[Column]) -> Iterator[tuple[int, int]]:
    """Each lies within one chunk of every column."""
    size = columns[0].size
    has_nulls = any(chunk.validity is not None for each in columns for chunk in each.chunks)
    step = max(size // _PIECES, _MIN_PIECE_LENGTH) if has_nulls else size or 1
    ends = sorted({*range(0, size, step), *(end for each in columns for end in each.ends)})
    return itertools.pairwise(ends)


def pieces(namespace: Namespace, batch: Batch, with_missing: bool = False) -> Iterator[Piece]:
    """The batch as strided arrays, without the rows that have a null. With `with_missing`, those
    rows come too, as samples that are NaN."""
    operands: list[Any] = [*batch.samples, batch.weights, batch.mask]
    if not batch.columns:
        yield tuple(operands[:-2]), operands[-2], batch.mask, batch.slice_dims
        return
    for begin, end in _stretches(batch.columns):
        parts: list[Any] = []
        present = None
        for each in operands:
            if isinstance(each, Column):
                part, valid = each.cut(begin, end)
                if valid is not None:
                    present = valid if present is None else present & valid
                    part = np.where(valid, part, False) if each is batch.weights else part
                parts.append(part)
            else:
                parts.append(None if each is None else cut(each, begin, end))
        if present is not None:
            parts = [None if each is None else namespace.download(each) for each in parts]
            if with_missing:
                weights, mask = (None if each is None else each[~present] for each in parts[-2:])
                missing = np.broadcast_to(np.nan, int(np.count_nonzero(~present)))
                yield (missing,) * len(batch.samples), weights, mask, 0
            parts = [None if each is None else each[present] for each in parts]
        yield tuple(parts[:-2]), parts[-2], parts[-1], 0


def counted_pieces(namespace: Namespace, batch: Batch, index: int = 0) -> Iterator[Operand]:
    """The samples of one axis that are neither masked nor null."""
    for samples, _, mask, _ in pieces(namespace, batch):
        yield samples[index] if mask is None else namespace.select(samples[index], mask)


def counted_samples(namespace: Namespace, batch: Batch) -> Operand:
    """The same for the first axis, as one array."""
    if not batch.columns:
        return next(counted_pieces(namespace, batch))
    parts = map(namespace.download, counted_pieces(namespace, batch))
    return np.concatenate([readable(np.empty(0, batch.samples[0].dtype)), *parts])


def distinct(namespace: Namespace, batch: Batch) -> tuple[Operand, Operand]:
    """The distinct samples of the first axis and their counts, as views of longer arrays."""
    keys = counted_samples(namespace, batch)
    room = (min(keys.size, 1 << 8 * keys.dtype.itemsize),)
    values, counts = namespace.empty(room, keys.dtype)[1], namespace.empty(room, INT64)[1]
    found = namespace.run_for_length("distinct", (keys,), (values, counts))
    return cut(values, 0, found), cut(counts, 0, found)


def digitized(
    namespace: Namespace, values: Sequence[Operand], edges: Sequence[Operand], flags: int
) -> tuple[Array, Operand]:
    """A result, and its view, with the bin of each sample among the edges of all axes."""
    result, view = namespace.empty(values[0].shape, INT64)
    arrays = tuple(map(flattened_if_deep, values))
    namespace.run("digitize", (*arrays, *edges), (flattened_if_deep(view),), len(edges), flags)
    return result, view


def raw_extremes(
    namespace: Namespace, batch: Batch, flags: int = 0, index: int = 0
) -> NDArray[Any]:
    """The least and the greatest number of one axis. If there is none, the first is the greater."""
    found = []
    for samples in counted_pieces(namespace, batch, index):
        ends = np.empty(2, samples.dtype)
        namespace.run("minmax", (samples,), (ends,), flags)
        if not batch.columns:
            return ends
        least, most = readable(ends)
        found += [] if least > most else [readable(ends)]
    ends = readable(np.empty(2, batch.samples[index].dtype))
    Namespace().run("minmax", (np.array(found, ends.dtype),), (ends,), flags)
    return ends


def extremes(namespace: Namespace, batch: Batch, flags: int = 0, index: int = 0) -> NDArray[Any]:
    """The same, in a type that NumPy can compute with."""
    return readable(raw_extremes(namespace, batch, flags, index))


def check_sums(namespace: Namespace, batch: Batch, dtype: np.dtype[Any]) -> None:
    """Only sums of integer weights can fail to fit."""
    weights = batch.weights
    if weights is not None and dtype == INT64 and may_overflow(weights.size, weights.dtype):
        namespace.check()


def may_overflow(terms: int, dtype: np.dtype[Any]) -> bool:
    """Whether a sum of so many integers could need more than 64 bits."""
    return bool(terms * (1 << 8 * dtype.itemsize) > 1 << 63)


def count_pieces(namespace: Namespace, axes: tuple[AxisSpec, ...], batch: Batch) -> "Storage":
    """The exact counts or sums of a batch, which may hold Columns."""
    weighting = _native.UNWEIGHTED
    if batch.weights is not None:
        is_real = is_float(batch.weights.dtype)
        weighting = _native.FLOAT_WEIGHTS if is_real else _native.INTEGER_WEIGHTS
    storage = _native.create(axes, math.prod(batch.kept_shape), weighting, False)
    for piece in pieces(namespace, batch):
        _native.fill(namespace.place, storage, piece)
    return storage
