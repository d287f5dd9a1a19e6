"""NumPy's histogram functions: its edges, shapes and exceptions, with exact arithmetic."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._arrays.dates import as_ticks
from .._arrays.inputs import Input, columns_of, take, take_main, unwrap
from .._arrays.namespaces import FLOAT64, INT64, Array, Namespace
from .._arrays.views import Symbol, is_float, part_at, transpose
from .._calls.operation import Family, operation
from .between import count_between, density_of, in_units
from .counting import Axes, Batch, batch_of
from .numpy_edges import Binning, Range, binning_for, binning_of_dimension, is_scalar


def _complex_parts(weights: Input | None) -> list[Input]:
    """The real and the imaginary part of NumPy's complex weights, and nothing for any others."""
    if weights is None or not isinstance(weights.values, np.ndarray):
        return []
    parts = (np.real, np.imag) if weights.values.dtype.kind == "c" else ()
    return [weights._replace(values=part(weights.values)) for part in parts]


def _unwrap_weights(weights: Array) -> Input | None:
    return None if weights is None else unwrap(weights, "weights")


def _density(
    namespace: Namespace, batch: Batch, binnings: Sequence[Binning], out: Array, flags: int = 0
) -> tuple[Array, list[Array]]:
    """NumPy does the division, so that the bits are its own."""
    shape = *batch.kept_shape, *(each.bins for each in binnings)
    sums = namespace.empty(shape, INT64 if batch.weights is None else FLOAT64)[1]
    edges = count_between(namespace, batch, binnings, sums, flags)
    if not namespace.can_download():
        return namespace.result(shape, FLOAT64, out)[0], edges
    on_host = [namespace.fetch(each, "the edges") for each in edges]
    with np.errstate(all="ignore" if not namespace.is_numpy else None):
        return namespace.adopt(density_of(namespace.download(sums), on_host), out), edges


@operation(Family.WHOLE)
def histogram_bin_edges(
    a: Array,
    bins: Array = 10,
    range: Range = None,
    weights: Array = None,
    *,
    where: Array = None,
) -> Any:
    """Return the edges that `histogram` would use, as `numpy.histogram_bin_edges` does.

    >>> histogram_bin_edges([1, 2, 2, 9], bins="sturges")
    array([1.        , 3.66666667, 6.33333333, 9.        ])
    """
    namespace, samples = take_main(as_ticks(unwrap(a, "a")), "a")
    weights = _unwrap_weights(weights)
    batch = batch_of(namespace, [samples], (_complex_parts(weights) or [weights])[0], where, None)
    edges = count_between(namespace, batch, [binning_for(namespace, batch, bins, range)], None)
    return namespace.finish(in_units(edges, batch)[0])


@operation(Family.COUNT)
def histogram(
    a: Array,
    bins: Array = 10,
    range: Range = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    axis: Axes = None,
    where: Array = None,
    out: Array = None,
) -> tuple[Any, Any]:
    """Return the counts and the edges, as `numpy.histogram` does.

    Samples are compared with the edges exactly. Float weights give their exact sums, each rounded
    once to float64, and integer weights give int64.

    `axis` names the dimensions to count over; each index of the others gets its own histogram, and
    all share the edges. `weights` and `where` broadcast to the samples. `where` is a mask of bools:
    samples where it is false are left out, of an automatic range too, and so are masked ones and
    nulls. `out` is a contiguous array to overwrite.

    Weights with one more dimension than the samples are variations. That dimension comes first, in
    the result too, and the samples are binned once for all of them.

    >>> histogram([0.5, 1.5, 1.5], bins=[0, 1, 2], weights=[2.0**60, 1, 1])[0][1]
    np.float64(2.0)
    >>> histogram([[1, 2, 2], [4, 4, 1]], bins=2, axis=1)
    (array([[3, 0],
           [1, 2]]), array([1. , 2.5, 4. ]))
    """
    namespace, samples = take_main(as_ticks(unwrap(a, "a")), "a", out)
    weights = _unwrap_weights(weights)
    if namespace.is_numpy and (parts := _complex_parts(weights)):
        (real, edges), (imaginary, _) = (
            histogram(a, bins, range, None, part, axis=axis, where=where) for part in parts
        )
        sums, _ = namespace.result(real.shape, np.dtype(complex), out)
        sums.real, sums.imag = real, imaginary
        if density:
            sums[...] = density_of(sums, [edges])
        return sums, edges

    batch = batch_of(namespace, [samples], weights, where, axis)
    binning = binning_for(namespace, batch, bins, range)
    if density:
        sums, edges = _density(namespace, batch, [binning], out)
    else:
        is_real = batch.weights is not None and is_float(batch.weights.dtype)
        shape = *batch.kept_shape, binning.bins
        sums, view = namespace.result(shape, namespace.real if is_real else INT64, out)
        edges = count_between(namespace, batch, [binning], view)
    greatest = samples.values.size if weights is None else None
    return namespace.finish((sums, *in_units(edges, batch)), greatest)


def for_each_dimension(
    bins: Array, ranges: Sequence[Range] | None, dimensions: int
) -> list[tuple[Array, Range]]:
    bins = [bins] * dimensions if is_scalar(bins) else bins
    if type(bins) is Symbol:
        bins = [Symbol(part_at(bins.operand, (i,)), bins.namespace) for i in range(len(bins))]
    ranges = [None] * dimensions if ranges is None else ranges
    for name, given in ("bins", bins), ("range", ranges):
        if len(given) != dimensions:
            raise ValueError(f"{name} has {len(given)} entries for {dimensions} dimensions")
    return list(zip(bins, ranges, strict=True))


def bins_of_pair(bins: Array) -> Array:
    """Those of histogram2d(), as histogramdd() takes them."""
    return bins if is_scalar(bins) or len(bins) in (1, 2) else [bins, bins]


def _joint_histogram(
    namespace: Namespace, batch: Batch, bins: Array, ranges: Any, density: bool | None, out: Array
) -> tuple[Any, list[Any]]:
    binnings = [
        binning_of_dimension(namespace, batch, index, *each, False)
        for index, each in enumerate(for_each_dimension(bins, ranges, len(batch.samples)))
    ]
    shape, flags = (*batch.kept_shape, *(each.bins for each in binnings)), _native.ALLOW_EQUAL_EDGES
    if density:
        sums, edges = _density(namespace, batch, binnings, out, flags)
    elif batch.weights is not None:
        sums, view = namespace.result(shape, namespace.real, out)
        edges = count_between(namespace, batch, binnings, view, flags)
    else:
        counts = namespace.empty(shape, INT64)[1]
        edges = count_between(namespace, batch, binnings, counts, flags)
        sums = namespace.convert(counts, namespace.real, batch.samples[0].size, out)
    return namespace.finish((sums, in_units(edges, batch)))


def split_points(points: Input) -> list[Input]:
    """An input for each index of the last dimension."""
    last = points.values.ndim - 1
    values = transpose(points.values, [last, *range(last)])
    return [
        points._replace(
            values=part_at(values, (i,)),
            hidden=None if points.hidden is None else points.hidden[..., i],
            dims=None if points.dims is None else points.dims[:-1],
        )
        for i in range(values.shape[0])
    ]


def is_list_of_columns(sample: Array) -> bool:
    return isinstance(sample, list | tuple) and len(sample) > 0 and not is_scalar(sample[0])


@operation(Family.COUNT, takes_points=True)
def histogramdd(
    sample: Array,
    bins: Array = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    axis: Axes = None,
    where: Array = None,
    out: Array = None,
) -> tuple[Any, list[Any]]:
    """Return the float64 counts and the edges of up to 16 dimensions, as `numpy.histogramdd` does.

    `sample` is an array with a row for each point, or a sequence of an array for each dimension,
    whose types may differ. With `axis`, the points may have any shape, and `axis`, `where` and
    `weights` refer to that; see `histogram`.

    >>> histogramdd(np.array([[0, 0], [2, 2], [2, 0]]), bins=2)[0]
    array([[1., 0.],
           [1., 1.]])
    """
    if is_list_of_columns(sample):
        apart = [unwrap(each, "sample") for each in sample]
    else:
        sample = unwrap(sample, "sample")
        apart = columns_of(sample) or []
    namespace, first = take_main(as_ticks(apart[0] if apart else sample), "sample", out)
    columns = [first, *(take(namespace, as_ticks(each), "sample") for each in apart[1:])]
    if not apart and first.values.ndim > 1:
        columns = split_points(first)
    if not columns or (axis is None and columns[0].values.ndim != 1):
        raise ValueError("sample must have a row for each point, or be a sequence of 1d arrays")
    if len(columns) > _native.MAX_AXES:
        raise ValueError(f"{len(columns)} axes; a histogram has from 1 to {_native.MAX_AXES}")
    batch = batch_of(namespace, columns, weights, where, axis)
    return _joint_histogram(namespace, batch, bins, range, density, out)


@operation(Family.COUNT, samples=2)
def histogram2d(
    x: Array,
    y: Array,
    bins: Array = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    axis: Axes = None,
    where: Array = None,
    out: Array = None,
) -> tuple[Any, Any, Any]:
    """Return the float64 counts and the edges of x and of y, as `numpy.histogram2d` does.

    `axis`, `where` and `out` are as in `histogram`.

    >>> counts, x_edges, y_edges = histogram2d([0, 2, 2], [0, 2, 0], bins=2)
    >>> counts
    array([[1., 0.],
           [1., 1.]])
    """
    lengths = [each.shape[0] if type(each) is Symbol else len(each) for each in (x, y)]
    if lengths[0] != lengths[1] and not hasattr(x, "dims"):
        raise ValueError("x and y must have the same length.")
    sums, edges = histogramdd(
        [x, y], bins_of_pair(bins), range, density, weights, axis=axis, where=where, out=out
    )
    return sums, edges[0], edges[1]
