"""A call's data as Dask arrays whose chunks line up, and the graphs that are made of those."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import dask.array as da
import numpy as np
from dask.core import flatten
from dask.graph_manipulation import bind

from .._arrays.inputs import Input, check_labels, densify, is_lazy, order_by_name, unwrap
from .._arrays.namespaces import Array, Namespace, Shape
from .._arrays.views import transpose


def _as_array(given: Input, name: str) -> Any:
    """Data that is in memory stays there, until its chunks are known."""
    values = given.values
    if isinstance(values, da.Array):
        return values
    if hasattr(values, "to_dask_array"):
        return values.to_dask_array(lengths=True)
    if is_lazy(values):
        raise TypeError(f"{name} is a {type(values).__name__}; it must be a Dask array")
    dense = densify(given)
    values = dense.values
    values = values if isinstance(values, np.ndarray) else Namespace().fetch(values, name)
    return values if dense.hidden is None else np.ma.array(values, mask=dense.hidden)


def _chunked(array: Any, chunks: tuple[Shape, ...]) -> da.Array:
    """Any dimensions ahead of the samples' are kept whole."""
    chunks = *((length,) for length in array.shape[: array.ndim - len(chunks)]), *chunks
    own = tuple(
        (1,) if length == 1 else each for length, each in zip(array.shape, chunks, strict=True)
    )
    if not math.isnan(array.size) and math.isnan(sum(map(sum, own))):
        raise ValueError("the lengths of the samples' chunks are unknown; compute_chunk_sizes()")
    if not isinstance(array, da.Array):
        return da.from_array(array, own, name=False, asarray=False)
    return array if math.isnan(array.size) else array.rechunk(own)


def _same(state: Any, **_: Any) -> Any:
    return state


def _merged(merge: Callable[[list[Any]], Any], states: Any, **_: Any) -> Any:
    return merge(list(flatten(states)) if isinstance(states, list) else [states])


def merge_tree(states: da.Array, along: Shape, merge: Callable[[list[Any]], Any]) -> da.Array:
    """The chunks of both arrays are any objects but lists. The result has one along those
    dimensions."""
    combine = functools.partial(_merged, merge)
    return da.reduction(
        states, _same, combine, along, True, states.dtype, concatenate=False, meta=states._meta
    )


def array_from(
    states: da.Array,
    read: Callable[..., Any],
    dtype: np.dtype[Any],
    chunks: Sequence[Shape],
    before: Shape = (),
    after: Sequence[float] = (),
) -> da.Array:
    """Reads each state as a chunk. The result may have more dimensions, of one chunk each."""
    whole = *((length,) for length in before), *chunks, *((length,) for length in after)
    added = [*range(len(before)), *range(len(whole) - len(after), len(whole))]
    meta = np.empty((0,) * len(whole), dtype)
    return da.map_blocks(read, states, chunks=whole, new_axis=added or None, meta=meta)


class Chunked:
    """The arrays have the samples' dimensions and chunks, or the length 1 where they broadcast.
    One may have more dimensions ahead of those, as variations of the weights do."""

    def __init__(self, arrays: Iterable[da.Array], units: Iterable[str | None]) -> None:
        self.arrays, self.units = list(arrays), list(units)
        self.main = self.arrays[0]
        widest = max(self.arrays, key=lambda each: each.ndim)
        self.leading: Shape = widest.shape[: widest.ndim - self.main.ndim]

    @classmethod
    def line_up(cls, named: Sequence[tuple[str, Array]], columns: int, leader: str = "") -> Self:
        """The first few are the samples, which must have one shape. `leader` names the array that
        may have more dimensions."""
        inputs = [unwrap(each, name) for name, each in named]
        arrays: list[Any] = []
        for given, (name, _) in zip(inputs, named, strict=True):
            check_labels(given, inputs[0], name)
            array = _as_array(given, name)
            shape = (arrays or [array])[0].shape
            extra = max(array.ndim - len(shape), 0) if name == leader else 0
            if extra and given.dims and given.dims[extra:] == inputs[0].dims:
                given = given._replace(dims=None)
            order = order_by_name(given, inputs[0], name)
            array = array if order is None else transpose(array, order)
            allowed = (1,) if len(arrays) >= columns or order is not None else ()
            array = array[(None,) * (len(shape) - array.ndim)] if allowed else array
            if array.ndim != extra + len(shape) or any(
                own not in (wanted, *allowed) and not math.isnan(own + wanted)
                for own, wanted in zip(array.shape[extra:], shape, strict=True)
            ):
                raise ValueError(f"{name} has the shape {array.shape}, but the samples {shape}")
            arrays.append(array)
        shape = arrays[0].shape
        models = (
            each for each in arrays if is_lazy(each) and (each is arrays[0] or each.shape == shape)
        )
        chunks = next(models, da.empty(np.nan_to_num(shape).astype(int), dtype=float)).chunks
        return cls((_chunked(each, chunks) for each in arrays), (each.unit for each in inputs))

    def is_split(self, dims: Iterable[int]) -> bool:
        return any(self.main.numblocks[dim] > 1 for dim in dims)

    def rechunk(self, lengths: dict[int, int]) -> Self:
        """The other dimensions give way, so that the chunks stay about as large as they were."""
        limit = math.prod(self.main.chunksize) * self.main.itemsize
        wanted = tuple(lengths.get(dim, "auto") for dim in range(self.main.ndim))
        chunks = self.main.rechunk(wanted, block_size_limit=limit).chunks
        return type(self)((_chunked(each, chunks) for each in self.arrays), self.units)

    def after(self, earlier: da.Array) -> Self:
        """The same data, made afresh for another pass. Dask would otherwise keep it all."""
        return type(self)(bind(self.arrays, earlier), self.units)

    def stand_ins(self) -> list[Input]:
        """One sample of each array, on which a call shows its errors and its results' types."""
        ones = [np.ones((1,) * each.ndim, int).astype(each.dtype) for each in self.arrays]
        return _inputs(self.units, ones)

    def map(self, function: Callable[..., Any], *shared: Any) -> da.Array:
        """The function takes whatever is shared, and then a list of one chunk of each array."""
        own = functools.partial(_on_chunks, function, self.units)
        meta = np.empty((0,) * self.main.ndim, object)
        how = {"chunks": self.main.chunks, "drop_axis": range(len(self.leading)), "meta": meta}
        return da.map_blocks(own, *shared, *self.arrays, **how)

    def chunks_without(self, along: Shape) -> list[Shape]:
        return [(1,) if dim in along else each for dim, each in enumerate(self.main.chunks)]


def _inputs(units: Sequence[str | None], chunks: Sequence[Array]) -> list[Input]:
    """Dimensions that have names may broadcast in every function."""
    return [
        unwrap(chunk, "a chunk")._replace(dims=tuple(map(str, range(-chunk.ndim, 0))), unit=unit)
        for chunk, unit in zip(chunks, units, strict=True)
    ]


def _on_chunks(function: Callable[..., Any], units: list[str | None], *given: Any) -> Any:
    first = len(given) - len(units)
    return function(*given[:first], _inputs(units, given[first:]))
