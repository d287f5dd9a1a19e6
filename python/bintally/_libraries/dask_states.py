"""The exact states of Dask's chunks: how each is started, merged and read. This runs on workers.

Arrays that have come from another worker may not be aligned, so they are copied before use.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.dates import NOT_A_TIME, as_ticks, is_date, ticks_of
from .._arrays.inputs import Input, take, take_main
from .._arrays.namespaces import FLOAT64, INT64, Namespace, Shape, list_results
from .._arrays.specs import AxisSpec, listed_bins, unit_bins
from .._arrays.views import broadcast
from .._calls.operation import Arguments, Operation
from .._histograms.between import axes_of, density_of, in_units
from .._histograms.bincount import found_length
from .._histograms.counting import Batch, batch_of, count_pieces, counted_pieces, extremes
from .._histograms.numpy_edges import binning_for, binning_of_dimension
from .._operations.quantiles import Request, count_pass
from .arguments import bins_and_ranges, is_joint, with_columns


class Job:
    """A call but for its data, which comes as a list: the samples, and then those `beside`."""

    def __init__(
        self, operation: Operation, arguments: Arguments, beside: Sequence[str], along: Shape
    ) -> None:
        self.operation, self.beside, self.along = operation, beside, along
        self.settings: Arguments = arguments | dict.fromkeys([*operation.samples, *beside])

    def arguments(self, data: list[Input]) -> Arguments:
        count = len(data) - len(self.beside)
        given = self.settings | dict(zip(self.beside, data[count:], strict=True))
        return with_columns(self.operation, given, data[:count])

    def run(self, data: list[Input]) -> tuple[Any, ...]:
        return tuple(list_results(self.operation.call(self.arguments(data))))

    def batch(self, data: list[Input], axis: Shape | None) -> tuple[Namespace, Batch]:
        arguments = self.arguments(data)
        namespace, first = take_main(as_ticks(data[0]), "the samples")
        others = data[1 : len(data) - len(self.beside)]
        columns = [first, *(take(namespace, as_ticks(each), "the samples") for each in others)]
        weights, where = arguments.get("weights"), arguments.get("where")
        return namespace, batch_of(namespace, columns, weights, where, axis)

    def with_lines_kept(self, result: NDArray[Any], before: int = 0) -> NDArray[Any]:
        return np.expand_dims(result, [before + dim for dim in self.along])


# ---- Extremes ------------------------------------------------------------------------------------


def ends_of(job: Job, data: list[Input]) -> tuple[NDArray[Any], ...]:
    """For each array of samples, a few that have the same range as it."""
    namespace, batch = job.batch(data, None)
    found = (extremes(namespace, batch, _native.KEEP_NAN, i) for i in range(len(batch.samples)))
    return tuple(ends[: 0 if ends[0] > ends[1] else 2] for ends in found)


def merge_ends(states: list[tuple[NDArray[Any], ...]]) -> tuple[NDArray[Any], ...]:
    joined = (np.sort(np.concatenate(each)) for each in zip(*states, strict=True))
    return tuple(each[[0, -1]] if each.size else each for each in joined)


def extremes_of(job: Job, data: list[Input]) -> Any:
    """Two values for each line, which are masked if it has none."""
    values, along = data[0].values, job.along
    mask = job.batch([data[0]._replace(values=np.broadcast_to(0, values.shape)), *data[1:]], along)[
        1
    ].mask
    chosen = np.broadcast_to(True if mask is None else np.asarray(mask), values.shape)
    absent = ~chosen.any(along, keepdims=True)
    if absent.all():
        return np.ma.masked_all(absent.shape, values.dtype)
    where = None if mask is None else chosen | absent
    changed = {job.operation.samples[0]: values, "axis": along, "keepdims": True, "where": where}
    ends = job.operation.call(job.settings | changed)
    return np.ma.concatenate([np.ma.array(each, mask=absent) for each in ends], along[0])


def merge_extremes(job: Job, states: list[Any]) -> Any:
    joined = np.ma.concatenate(states, job.along[0])
    plain = Job(job.operation, job.settings | {"where": None}, (), job.along)
    return extremes_of(plain, [Input(joined.data, np.ma.getmaskarray(joined))])


def read_extremes(job: Job, index: int, state: Any) -> Any:
    changed = {job.operation.samples[0]: state, "keepdims": True, "where": None}
    return job.operation.call(job.settings | changed)[index]


# ---- Histograms and sums -------------------------------------------------------------------------


class Bins:
    """What every chunk is counted in."""

    def __init__(self, axes: Sequence[AxisSpec], edges: Sequence[Any] = ()) -> None:
        self.shape, self.edges = tuple(axis[2] for axis in axes), edges
        self._axes = tuple(axes if edges else [unit_bins(max(self.shape[0], 1))])

    @property
    def axes(self) -> tuple[AxisSpec, ...]:
        return tuple(each if each[7] is None else listed_bins(each[7]) for each in self._axes)


def bins_for(job: Job, stand_ins: list[Input], ends: Sequence[NDArray[Any]] | None) -> Bins:
    """The `ends` stand for the samples, if the bins depend on those."""
    arguments = job.arguments(stand_ins)
    namespace, batch = job.batch(stand_ins, None)
    batch = Batch(tuple(map(np.array, ends or batch.samples)), None, None, 0, batch.units)
    pairs = bins_and_ranges(job.operation, arguments)
    if not pairs:
        length = arguments["length"]
        length = found_length(namespace, batch, arguments["minlength"]) if ends else length
        return Bins([unit_bins(length)])
    binnings = [
        binning_of_dimension(namespace, batch, index, *pair, True)
        if is_joint(job.operation)
        else binning_for(namespace, batch, *pair, True)
        for index, pair in enumerate(pairs)
    ]
    return Bins(axes_of(namespace, binnings), in_units([each.shown for each in binnings], batch))


def edges_of(index: int, dtype: np.dtype[Any], bins: Bins) -> Any:
    return bins.edges[index].astype(dtype)


class Counts:
    """The exported state of a histogram, which has a slice for each line."""

    def __init__(self, bins: Bins, kept: Shape, storage: "_native.Storage") -> None:
        self.bins, self.kept, self.exported = bins, kept, _native.export(storage)

    def __sizeof__(self) -> int:
        return len(self.exported)

    def read(self, quantity: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        cells = np.empty((*self.kept, *self.bins.shape), dtype)
        if cells.size > 0:
            _native.read(_native.restore(self.exported), quantity, 0, cells)
        return cells


def counts_of(job: Job, bins: Bins, data: list[Input]) -> Counts:
    namespace, batch = job.batch(data, job.along)
    return Counts(bins, batch.kept_shape, count_pieces(namespace, bins.axes, batch))


def sums_of(job: Job, data: list[Input]) -> Counts:
    """The values are the weights in a histogram of one bin."""
    namespace, batch = job.batch(data, job.along)
    values, bins = batch.samples[0], Bins([unit_bins(1)])
    zeros = namespace.duplicate(np.zeros((), np.uint8))
    batch = batch._replace(samples=(broadcast(zeros, values.shape, "a"),), weights=values)
    return Counts(bins, batch.kept_shape, count_pieces(namespace, bins.axes, batch))


def merge_counts(states: list[Counts]) -> Counts:
    total = _native.restore(states[0].exported)
    for each in states[1:]:
        _native.merge(total, _native.restore(each.exported))
    return Counts(states[0].bins, states[0].kept, total)


def read_counts(job: Job, dtype: np.dtype[Any], before: int, state: Counts) -> NDArray[Any]:
    is_weighted, density = "weights" in job.beside, job.settings.get("density")
    own = INT64 if not is_weighted else FLOAT64 if density else dtype
    cells = state.read(_native.SUMS if is_weighted else _native.COUNTS, own)
    edges = [ticks_of(each) if is_date(each) else each for each in state.bins.edges]
    return job.with_lines_kept(density_of(cells, edges) if density else cells.astype(dtype), before)


def read_sums(job: Job, quantity: int, dtype: np.dtype[Any], state: Counts) -> NDArray[Any]:
    sums = state.read(quantity, INT64 if dtype.kind == "u" else dtype)[..., 0]
    if dtype.kind == "u" and (sums < 0).any():
        raise OverflowError(f"a sum does not fit {dtype}")
    return job.with_lines_kept(sums.astype(dtype))


# ---- Quantiles of a whole array ------------------------------------------------------------------


class Passes:
    """The stepwise selection so far. Any worker can take it up, by going through it again."""

    def __init__(self, request: Request, dtype: np.dtype[Any], *counts: NDArray[np.uint64]) -> None:
        self.request, self.dtype, self.counts = request, dtype, counts

    def selection(self) -> tuple["_native.Selection", bool]:
        """And whether it is done."""
        selection = self.request.start(INT64 if self.dtype.kind in "mM" else self.dtype)
        for counts in self.counts:
            _native.pass_counts(selection)[:] = counts[:-2]
            if _native.narrow(selection):
                return selection, True
        return selection, False


def pass_over(job: Job, passes: Passes, data: list[Input]) -> NDArray[np.uint64]:
    """The pass's counts, then the number of values in them, and last that of NaT."""
    selection, is_done = passes.selection()
    if is_done:
        return np.zeros(2, np.uint64)
    missing = 0
    if is_date(data[0].values):
        flags = job.batch([data[0]._replace(values=np.isnat(data[0].values)), *data[1:]], None)
        missing = sum(int(np.asarray(each).sum()) for each in counted_pieces(*flags))
    namespace, batch = job.batch(data, None)
    pieces = list(counted_pieces(namespace, batch))
    count_pass(namespace, selection, pieces)
    tallies = np.array([sum(each.size for each in pieces), missing], np.uint64)
    return np.concatenate([_native.pass_counts(selection), tallies])


def merge_passes(states: list[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    return functools.reduce(np.add, states)


def with_pass(passes: Passes, counts: NDArray[np.uint64]) -> Passes:
    return Passes(passes.request, passes.dtype, *passes.counts, counts)


def read_quantiles(job: Job, dtype: np.dtype[Any], passes: Passes) -> NDArray[Any]:
    result = np.empty((*passes.request.shape, *[1] * len(job.along)), dtype)
    numbers, missing = passes.counts[0][-2:]
    if is_date(result) and (not numbers or (missing and passes.request.keeps_nan)):
        ticks_of(result)[...] = NOT_A_TIME
    else:
        _native.read_selection(
            passes.selection()[0], ticks_of(result) if is_date(result) else result
        )
    return result
