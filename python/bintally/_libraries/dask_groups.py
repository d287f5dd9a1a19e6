"""Lazy statistics of groups and bins. Each chunk fills a Histogram, and a tree adds those."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.inputs import Input, take_main, whole
from .._arrays.namespaces import FLOAT64, INT64, Namespace, Shape
from .._arrays.views import without_ends
from .._histograms.axes import Integer
from .._histograms.counting import digitized
from .._histograms.histogram import Histogram
from .._histograms.numpy_edges import is_scalar
from .._histograms.statistics import MERGING, names_in
from .._operations.binned import bins_and_ranges, names_of
from .._operations.binned_edges import (
    bins_for_each,
    edge_type,
    edges_for,
    enclosing,
    ranges_for_each,
)
from .dask_chunks import Chunked, merge_tree
from .dask_states import Job


class _Groups:
    """The statistics of the values that are not NaN, and the counts of all."""

    def __init__(
        self, names: Sequence[str], length: int, keys: Input, values: Any, where: Any
    ) -> None:
        axis = Integer(max(length, 1))
        self.counts = Histogram(axis).fill(keys, where=where)
        self.statistics = self.counts
        if values is not None:
            kept: Any = [name for name in names if name != "count"] or "max"
            self.statistics = Histogram(axis, statistics=kept).fill(
                keys, sample=values, where=where
            )

    def __add__(self, other: "_Groups") -> "_Groups":
        total = object.__new__(_Groups)
        total.counts = self.counts + other.counts
        total.statistics = self.statistics + other.statistics
        return total

    def read(self, name: str, ddof: int, dtype: np.dtype[Any], length: int) -> NDArray[Any]:
        out = np.empty(max(length, 1), dtype)
        _native.statistic(self.statistics._state.storage, MERGING[name], 0, ddof, out)
        return out[:length]

    def read_as_scipy(self, name: str, lengths: Shape) -> NDArray[Any]:
        counts, length = self.counts.values(), math.prod(lengths)
        result = counts.astype(FLOAT64) if name == "count" else self.read(name, 0, FLOAT64, length)
        if name not in ("count", "min"):
            result[counts > self.read("count", 0, INT64, length)] = np.nan
        return np.array(without_ends(result, lengths))


def _total(states: da.Array) -> Any:
    merged = merge_tree(
        states, tuple(range(states.ndim)), functools.partial(functools.reduce, operator.add)
    )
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
    total = _total(data.map(functools.partial(_groups_of_chunk, job, names)))
    return [
        da.from_delayed(
            dask.delayed(_Groups.read)(total, name, ddof, each.dtype, length), (length,), each.dtype
        )
        for name, each in zip(names, models, strict=True)
    ]


def _bins_of_chunk(edges: Sequence[NDArray[Any]], *columns: Any) -> NDArray[np.int64]:
    namespace = take_main(columns[0], "sample")[0]
    samples = [whole(take_main(each, "sample")[1], "sample") for each in columns]
    return namespace.download(digitized(namespace, samples, edges, _native.LAST_CLOSED)[1])


def _bin_numbers(edges: Sequence[Any], columns: Sequence[da.Array]) -> da.Array:
    own = dask.delayed(list(edges))
    return da.blockwise(
        _bins_of_chunk,
        "i",
        own,
        None,
        *(x for each in columns for x in (each, "i")),
        meta=np.empty(0, INT64),
    )


def _bins_of_values(names: list[str], length: int, data: list[Input]) -> _Groups:
    return _Groups(names, length, data[0], data[1] if len(data) > 1 else None, None)


def _edges(bins: Any, lo: Any, hi: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    return edges_for(Namespace(), bins, (lo, hi), dtype)


def binned(job: Job, data: Chunked) -> list[da.Array]:
    """Edges that depend on the samples are lazy too, and take a pass of their own."""
    settings, count = job.settings, len(data.arrays) - len(job.beside)
    names = _merging_names(names_of(settings["statistic"]))
    if data.main.ndim != 1 or settings.get("binned_statistic_result") is not None:
        raise TypeError("with Dask, the samples and values are vectors, and no result is reused")
    if not job.beside and set(names) != {"count"}:
        raise TypeError("only the statistic 'count' needs no values")
    bins, ranges = bins_and_ranges(job.operation.name, settings["bins"], settings["range"])
    columns, each_bins = data.arrays[:count], bins_for_each(bins, count)
    given = [None] * count if ranges is None else ranges_for_each(Namespace(), ranges, count)
    dtype, shown, compared, found = edge_type([each.dtype for each in columns]), [], [], []
    for samples, own, ends in zip(columns, each_bins, given, strict=True):
        edges = edges_for(Namespace(), own, ends or (0, 1), dtype)
        shown.append(da.from_array(edges))
        compared.append(edges)
        if ends is None and is_scalar(own):
            lazy = dask.delayed(_edges)(own, samples.min(), samples.max(), dtype)
            shown[-1] = da.from_delayed(lazy, edges.shape, dtype)
            compared[-1] = dask.delayed(enclosing)(lazy, samples.dtype)
            found.append(shown[-1])
    data = data.after(da.concatenate(found)) if found else data
    columns, lengths = data.arrays[:count], tuple(len(each) + 1 for each in shown)
    numbers = _bin_numbers(compared, columns)
    keyed = Chunked([numbers, *data.arrays[count:]], [None, *data.units[count:]])
    total = _total(keyed.map(functools.partial(_bins_of_values, names, math.prod(lengths))))
    shape = tuple(length - 2 for length in lengths)
    results = [
        da.from_delayed(dask.delayed(_Groups.read_as_scipy)(total, name, lengths), shape, FLOAT64)
        for name in names
    ]
    if settings.get("expand_binnumbers") and count > 1:
        numbers = da.stack(
            [_bin_numbers([own], [each]) for own, each in zip(compared, columns, strict=True)]
        )
    return [*results, *shown, numbers]
