"""Lazy calls on Dask's arrays.

Where a chunk can hold whole lines, or whole windows once it has margins, the function runs on each
chunk. Otherwise each chunk gives an exact state, and the states are merged in a tree. A call that
has neither way is refused, as it would have to load the whole array.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import dask
import dask.array as da
import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .. import _native
from .._arrays.inputs import Input, by_position, unwrap
from .._arrays.namespaces import Namespace
from .._calls.operation import Arguments, Family, Operation, leaves
from .._histograms.filling import Arrays
from .._histograms.histogram import Histogram
from .._histograms.labels import unwrap_labels
from .._operations.filters import mode_of
from .._operations.lines import spread_weights
from .._operations.quantiles import request_for
from .._operations.windows import box_of
from . import dask_groups
from . import dask_states as states
from .arguments import as_result, bins_and_ranges, columns_of, dims_along, finds_edges
from .dask_chunks import Chunked, array_from, merge_tree
from .dask_states import Job

# The exact state of a sum is about as large as this many samples.
_MIN_TERMS_PER_STATE = 256
# A way of making a call. Its last argument is the results for one sample, for their types.
_Way: TypeAlias = Callable[[Job, Chunked, Sequence[Any]], list[Any]]
_WHOLES = {"quantile": 1, "percentile": 100, "median": 0}


def _refuse(job: Job, what: str) -> TypeError:
    return TypeError(
        f"{job.operation.name} {what} needs the whole array in memory; "
        "compute() it first, if it fits"
    )


def _squeezed(job: Job, result: da.Array, before: int = 0) -> da.Array:
    dims = () if job.settings.get("keepdims") else job.along
    return da.squeeze(result, tuple(before + dim for dim in dims)) if dims else result


def _on_whole_lines(job: Job, data: Chunked, models: Sequence[Any]) -> list[da.Array]:
    main, along, operation = data.main, job.along, job.operation
    if data.is_split(along):
        if all(dim in along or length == 1 for dim, length in enumerate(main.shape)):
            whole = "image" if operation.family is Family.LEVELS else "line"
            raise _refuse(job, f"of one {whole} in several chunks")
        data = data.rechunk(dict.fromkeys(along, -1))
    if operation.family is not Family.REDUCE:
        is_flat = models[0].ndim != main.ndim
        data = Chunked([data.main.ravel()], data.units) if is_flat else data
        return [
            array_from(data.map(job.run), operator.itemgetter(0), models[0].dtype, data.main.chunks)
        ]
    results = data.map(Job(operation, job.settings | {"keepdims": True}, job.beside, along).run)
    first = np.shape(job.settings["q"]) if "q" in job.settings else ()
    first = first if job.settings.get("classes") is None else (job.settings["classes"] - 1,)
    chunks = data.chunks_without(along)
    return [
        _squeezed(
            job, array_from(results, operator.itemgetter(i), each.dtype, chunks, first), len(first)
        )
        for i, each in enumerate(models)
    ]


def _with_margins(job: Job, data: Chunked, models: Sequence[Any]) -> list[da.Array]:
    """A chunk at the array's edge continues itself as the whole would, except that it cannot
    wrap."""
    main, settings = data.main, job.settings
    sizes = box_of(Namespace(), main.ndim, settings["size"], settings["footprint"], job.along)
    main = main.rechunk({dim: -1 for dim, size in enumerate(sizes) if size > main.shape[dim]})
    depth = {dim: (size - 1) * (main.numblocks[dim] > 1) for dim, size in enumerate(sizes)}
    boundary = "periodic" if mode_of(settings["mode"]) == "wrap" else "none"
    widened = Chunked([da.overlap.overlap(main, depth, boundary)], data.units)
    results = widened.map(job.run)
    filtered = array_from(results, operator.itemgetter(0), models[0].dtype, widened.main.chunks)
    return [da.overlap.trim_internal(filtered, depth, boundary)]


def _extremes(job: Job, data: Chunked, models: Sequence[Any]) -> list[da.Array]:
    merge = partial(states.merge_extremes, job)
    merged = merge_tree(data.map(partial(states.extremes_of, job)), job.along, merge)
    reads = (partial(states.read_extremes, job, index) for index in range(2))
    chunks = data.chunks_without(job.along)
    return [_squeezed(job, array_from(merged, read, models[0].dtype, chunks)) for read in reads]


def _sums(quantity: int, job: Job, data: Chunked, models: Sequence[Any]) -> list[da.Array]:
    """Neighbouring chunks that hold little of each line are first joined."""
    for dim in job.along if len(job.along) < data.main.ndim else ():
        lengths = {each: data.main.chunksize[each] for each in job.along}
        if (terms := math.prod(lengths.values())) < _MIN_TERMS_PER_STATE:
            data = data.rechunk(lengths | {dim: lengths[dim] * -(-_MIN_TERMS_PER_STATE // terms)})
    if not data.is_split(job.along):
        return _on_whole_lines(job, data, models)
    merged = merge_tree(data.map(partial(states.sums_of, job)), job.along, states.merge_counts)
    read = partial(states.read_sums, job, quantity, models[0].dtype)
    return [
        _squeezed(job, array_from(merged, read, models[0].dtype, data.chunks_without(job.along)))
    ]


def _quantiles(job: Job, data: Chunked, models: Sequence[Any]) -> list[da.Array]:
    if len(job.along) < data.main.ndim or "weights" in job.beside:
        return _on_whole_lines(job, data, models)
    name, settings = job.operation.name, job.settings
    whole, method = _WHOLES[name.removeprefix("nan")], settings.get("method", "linear")
    request = request_for(Namespace(), settings.get("q"), whole, method, name.startswith("nan"))
    passes: Any = states.Passes(request, data.main.dtype)
    for index in range(_native.max_passes(passes.selection()[0])):
        counts = (data.after(passes) if index else data).map(partial(states.pass_over, job), passes)
        total = merge_tree(counts, job.along, states.merge_passes)
        passes = da.map_blocks(states.with_pass, passes, total, meta=total._meta)
    read = partial(states.read_quantiles, job, models[0].dtype)
    result = array_from(passes, read, models[0].dtype, passes.chunks, request.shape)
    return [_squeezed(job, result, len(request.shape))]


def _histograms(job: Job, data: Chunked, models: Sequence[Any]) -> list[Any]:
    """Edges that depend on the samples are lazy too, and take a pass of their own."""
    stand_ins = data.stand_ins()
    pairs = bins_and_ranges(job.operation, job.arguments(stand_ins))
    if any(isinstance(bins, str) for bins, _ in pairs):
        raise _refuse(job, "with a rule for its bins")
    has_counts = job.operation.family is Family.COUNT
    edges: list[Any] = list(models[has_counts:])
    lengths: list[Any] = [len(each) - 1 for each in edges] or [job.settings["length"]]
    if any(finds_edges(*pair) for pair in pairs) or lengths == [None]:
        everywhere = tuple(range(data.main.ndim))
        ends = merge_tree(data.map(partial(states.ends_of, job)), everywhere, states.merge_ends)
        bins = da.map_blocks(partial(states.bins_for, job, stand_ins), ends, meta=ends._meta)
        alone = dask.delayed(bins.to_delayed(optimize_graph=False).item())
        edges = [
            da.from_delayed(
                dask.delayed(states.edges_of)(i, each.dtype, alone), each.shape, each.dtype
            )
            for i, each in enumerate(edges)
        ]
        data, lengths = data.after(bins), lengths if edges else [math.nan]
    else:
        bins = states.bins_for(job, stand_ins, None)
    if not has_counts:
        return edges
    merged = merge_tree(
        data.map(partial(states.counts_of, job), bins), job.along, states.merge_counts
    )
    dtype, chunks = models[0].dtype, data.chunks_without(job.along)
    read = partial(states.read_counts, job, dtype, len(data.leading))
    counts = array_from(merged, read, dtype, chunks, data.leading, lengths)
    return [_squeezed(job, counts, len(data.leading)), *edges]


_ACROSS_CHUNKS: dict[str, _Way] = {
    "minmax": _extremes,
    "sum": partial(_sums, _native.SUMS),
    "mean": partial(_sums, _native.MEANS),
    **{prefix + name: _quantiles for prefix in ("", "nan") for name in _WHOLES},
    **{name + "_filter": _with_margins for name in ("median", "percentile", "rank")},
}


def _spread_weights(arguments: Arguments, main: Input) -> Input:
    """Chunks of unknown lengths are taken to match the samples'."""
    weights, axis = unwrap(arguments["weights"], "weights"), arguments["axis"]
    if math.isnan(math.prod(weights.values.shape)):
        return weights
    along = None if axis is None else normalize_axis_tuple(axis, main.values.ndim)
    return spread_weights(weights, main, along)


def call(operation: Operation, arguments: Arguments) -> Any:
    if operation.out_of(arguments) is not None:
        raise TypeError("a lazy result cannot be written to out; use its store()")
    if hasattr(table := arguments[operation.samples[0]], "to_dask_array"):
        arguments[operation.samples[0]] = table.to_dask_array(lengths=True)
    columns = [unwrap(each, operation.samples[0]) for each in columns_of(operation, arguments)]
    beside = [name for name in operation.beside if arguments[name] is not None]
    if "weights" in beside and operation.family is Family.REDUCE:
        arguments["weights"] = _spread_weights(arguments, columns[0])
    named = [
        *((operation.samples[0], each) for each in columns),
        *((n, arguments[n]) for n in beside),
    ]
    leader = "weights" if operation.family is Family.COUNT else "values"
    data = Chunked.line_up(named, len(columns), leader)
    for name in set(arguments) - set(operation.data):
        if any(map(dask.is_dask_collection, leaves(arguments[name]))):
            (arguments[name],) = dask.compute(arguments[name])

    job = Job(operation, arguments, beside, dims_along(operation, arguments, data.main.ndim))
    if arguments.get("offsets") is not None:
        raise _refuse(job, "with offsets")
    if "statistic" in arguments:
        of_groups = dask_groups.binned if "bins" in arguments else dask_groups.grouped
        return as_result(operation, arguments, of_groups(job, data))
    if operation.family is Family.COUNT or "range" in arguments:
        way: _Way = _histograms
    elif operation.family is Family.WHOLE:
        raise _refuse(job, "of a Dask array")
    else:
        way = _ACROSS_CHUNKS.get(operation.name, _on_whole_lines)
        way = way if data.is_split(job.along) else _on_whole_lines
    if "reference" in arguments:
        kept = [dim for dim in range(data.main.ndim) if dim not in job.along]
        data = data.rechunk(dict.fromkeys(kept, -1))
        return _on_whole_lines(job, data, [data.stand_ins()[0].values])[0]
    # One sample is too few for several classes, unless it is one of several lines.
    trial = Job(operation, arguments | {"keepdims": True}, beside, job.along)
    with np.errstate(all="ignore"):  # the sample may lie outside the range of a density
        models = (trial if "classes" in arguments else job).run(data.stand_ins())
    return as_result(operation, arguments, way(job, data, models))


def _filled(blank: Histogram, roles: Sequence[str], axis: Any, data: list[Input]) -> Histogram:
    pairs = list(zip(roles, data, strict=True))
    arrays = [each for kind in ("labels", "samples") for role, each in pairs if role == kind]
    named = {role: each for role, each in pairs if role not in ("labels", "samples")}
    return blank.copy().fill(*arrays, **named, axis=axis)


def fill(blank: Histogram, arrays: Arrays) -> Any:
    """Returns a histogram like the blank one, of those samples."""
    named = [
        *(("samples", each) for each in arrays.samples),
        *[("sample", arrays.sample)] * (arrays.sample is not None),
        *(("labels", unwrap_labels(each)) for each in arrays.labels),
        *((name, each) for name in ("weights", "where") if (each := getattr(arrays, name))),
    ]
    data = Chunked.line_up(named, max(len(arrays.samples), 1), "weights")
    everywhere = tuple(range(data.main.ndim))
    axis = by_position(arrays.axis, unwrap(named[0][1], "samples").dims)
    counted = everywhere if axis is None else normalize_axis_tuple(axis, len(everywhere), "axis")
    kept = [dim for dim in everywhere if dim not in counted]
    data = data.rechunk(dict.fromkeys(kept, -1)) if data.is_split(kept) else data
    parts = data.map(partial(_filled, blank, [role for role, _ in named], axis))
    total = merge_tree(parts, everywhere, partial(functools.reduce, operator.add))
    return total.to_delayed().item().compute()
