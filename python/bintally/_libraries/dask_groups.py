"""Lazy statistics of groups and bins. Each chunk fills a Histogram, and a tree adds those."""

import copy
import functools
import math
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.inputs import Input, take_main
from .._arrays.namespaces import FLOAT64, INT64, Shape
from .._arrays.views import without_ends
from .._histograms.axes import Categories, Integer
from .._histograms.counting import counted_pieces, digitized, with_leading
from .._histograms.histogram import Histogram
from .._histograms.numpy_edges import is_scalar
from .._histograms.statistics import MERGING, names_in
from .._operations.binned import bins_and_ranges, names_of
from .._operations.binned_edges import bins_for_each, find_edges
from .dask_chunks import Chunked, array_from, merge_tree
from .dask_states import Job, merge_ends


class _Groups:
    """The statistics of the values that are not NaN, and the counts of all that are not masked."""

    def __init__(
        self, names: Sequence[str], length: int, keys: Input, values: Input | None, where: Any
    ) -> None:
        extra = 0 if values is None else values.values.ndim - keys.values.ndim
        self.leading = () if values is None else values.values.shape[:extra]
        axes = *(Categories(range(each)) for each in self.leading), Integer(max(length, 1))
        how = {"where": where, "axis": range(extra, extra + keys.values.ndim)}
        if values is None:
            self.statistics = self.counts = Histogram(*axes).fill(keys, **how)
            return
        if extra:
            keys = with_leading(take_main(keys, "keys")[1], self.leading, "keys")
            keys = keys._replace(dims=values.dims)
        kept: Any = [name for name in names if name != "count"] or "max"
        self.statistics = Histogram(*axes, statistics=kept).fill(keys, sample=values, **how)
        if values.hidden is not None:
            hidden = np.broadcast_to(values.hidden, keys.values.shape)
            keys = keys._replace(hidden=hidden if keys.hidden is None else hidden | keys.hidden)
        self.counts = Histogram(*axes).fill(keys, **how)

    def __add__(self, other: "_Groups") -> "_Groups":
        total = copy.copy(self)
        total.counts = self.counts + other.counts
        total.statistics = self.statistics + other.statistics
        return total

    def read(self, name: str, ddof: int, dtype: np.dtype[Any], length: int) -> NDArray[Any]:
        out = np.empty((*self.leading, max(length, 1)), dtype)
        _native.statistic(self.statistics._state.storage, MERGING[name], 0, ddof, out)
        return out[..., :length]

    def read_as_scipy(self, name: str, lengths: Shape) -> NDArray[Any]:
        counts, length = self.counts.values(), math.prod(lengths)
        result = counts.astype(FLOAT64) if name == "count" else self.read(name, 0, FLOAT64, length)
        if name not in ("count", "min"):
            result[counts > self.read("count", 0, INT64, length)] = np.nan
        return np.array(without_ends(result, lengths))


def _total(states: da.Array) -> Any:
    merged = merge_tree(states, tuple(range(states.ndim)), partial(functools.reduce, operator.add))
    return dask.delayed(merged.to_delayed(optimize_graph=False).item())


def _merging_names(names: list[str]) -> list[str]:
    if whole_groups := set(names) - set(MERGING):
        raise TypeError(
            f"the statistic {whole_groups.pop()!r} needs the whole array in memory; "
            "compute() it first, if it fits"
        )
    return names


def _groups_of_chunk(job: Job, names: list[str], data: list[Input]) -> _Groups:
    given = job.arguments(data)
    return _Groups(names, given["length"], data[0], given["values"], given["where"])


def grouped(job: Job, data: Chunked) -> list[da.Array]:
    length, ddof = job.settings["length"], job.settings["ddof"]
    if length is None:
        raise TypeError("grouped needs a length for Dask's arrays, to give its result a shape")
    models = job.run(data.stand_ins())
    names = _merging_names(names_in(job.settings["statistic"], [*MERGING, "median", "quantile"]))
    total = _total(data.map(partial(_groups_of_chunk, job, names)))
    read, shape = dask.delayed(_Groups.read), (*data.leading, length)
    return [
        da.from_delayed(read(total, name, ddof, each.dtype, length), shape, each.dtype)
        for name, each in zip(names, models, strict=True)
    ]


class _Binning:
    """The edges of each axis: those to show, and those to compare with."""

    def __init__(self, job: Job, stand_ins: list[Input], ends: Sequence[NDArray[Any]]) -> None:
        """The `ends` stand for the samples of each axis."""
        namespace, batch = job.batch(stand_ins, None)
        settings = job.settings
        bins, ranges = bins_and_ranges(job.operation.name, settings["bins"], settings["range"])
        batch = batch._replace(samples=tuple(map(np.array, ends)))
        self.shown, self.compared = find_edges(namespace, batch, bins, ranges)
        self.lengths = tuple(len(each) + 1 for each in self.shown)

    def edges(self, index: int) -> NDArray[Any]:
        return self.shown[index]


def _ends_of(job: Job, data: list[Input]) -> tuple[NDArray[Any], ...]:
    """For each array of samples, a few that have the same range as it, or a NaN."""
    namespace, batch = job.batch(data, None)
    columns = (
        namespace.download(next(counted_pieces(namespace, batch, index)))
        for index in range(len(batch.samples))
    )
    return tuple(np.array([each.min(), each.max()]) if each.size else each for each in columns)


def _keys_of(job: Job, axes: slice, binning: _Binning, data: list[Input]) -> Input:
    """The bin of each sample on some of the axes."""
    namespace, batch = job.batch(data, None)
    keys = digitized(namespace, batch.arrays[2:][axes], binning.compared[axes], _native.LAST_CLOSED)
    hidden = None if batch.mask is None else ~namespace.download(batch.mask)
    return Input(namespace.download(keys[1]), hidden, data[0].dims)


def _numbers_of(job: Job, axes: slice, binning: _Binning, data: list[Input]) -> Any:
    return _keys_of(job, axes, binning, data).values


def _bins_of_chunk(job: Job, names: list[str], binning: _Binning, data: list[Input]) -> _Groups:
    keys = _keys_of(job, slice(None), binning, data)
    return _Groups(names, math.prod(binning.lengths), keys, job.arguments(data)["values"], None)


def binned(job: Job, data: Chunked) -> list[da.Array]:
    """Edges that depend on the samples are lazy too, and take a pass of their own."""
    settings, count = job.settings, len(data.arrays) - len(job.beside)
    names = _merging_names(names_of(settings["statistic"]))
    if data.main.ndim != 1 or settings.get("binned_statistic_result") is not None:
        raise TypeError("with Dask, the samples are vectors, and no result is reused")
    if not job.beside and set(names) != {"count"}:
        raise TypeError("only the statistic 'count' needs no values")
    stand_ins = data.stand_ins()
    model = _Binning(
        job, stand_ins, [np.arange(2).astype(each.dtype) for each in data.arrays[:count]]
    )
    binning: Any = model
    edges = list(map(da.from_array, model.shown))
    bins, ranges = bins_and_ranges(job.operation.name, settings["bins"], settings["range"])
    pairs = zip(
        bins_for_each(bins, count), [None] * count if ranges is None else ranges, strict=True
    )
    if any(is_scalar(own) and given is None for own, given in pairs):
        ends = merge_tree(data.map(partial(_ends_of, job)), (0,), merge_ends)
        binning = da.map_blocks(partial(_Binning, job, stand_ins), ends, meta=ends._meta)
        edges = [
            da.map_blocks(_Binning.edges, binning, index, chunks=each.shape, meta=each[:0])
            for index, each in enumerate(model.shown)
        ]
        data = data.after(binning)

    def numbers(axes: slice) -> da.Array:
        found = data.map(partial(_numbers_of, job, axes), binning)
        return array_from(found, np.asarray, INT64, data.main.chunks)

    total = _total(data.map(partial(_bins_of_chunk, job, names), binning))
    read = dask.delayed(_Groups.read_as_scipy)
    shape = *data.leading, *(length - 2 for length in model.lengths)
    results = [da.from_delayed(read(total, name, model.lengths), shape, FLOAT64) for name in names]
    if settings.get("expand_binnumbers") and count > 1:
        return [*results, *edges, da.stack([numbers(slice(at, at + 1)) for at in range(count)])]
    return [*results, *edges, numbers(slice(None))]
