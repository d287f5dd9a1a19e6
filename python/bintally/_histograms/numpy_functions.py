"""NumPy's histogram functions: its edges, shapes and exceptions, with exact arithmetic."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.inputs import Input, columns_of, take, take_main, unwrap
from .._arrays.namespaces import FLOAT64, INT64, Array, Namespace
from .._arrays.specs import listed_bins
from .._arrays.views import is_float, part_at, transpose
from .counting import Axes, batch_of, count
from .numpy_edges import (
    Range,
    counting_edges,
    edges_for,
    edges_of_dimension,
    is_scalar,
    plain_range,
)


def _complex_parts(weights: Input | None) -> list[Input]:
    """The real and the imaginary part of NumPy's complex weights, and nothing for any others."""
    if weights is None or not isinstance(weights.values, np.ndarray):
        return []
    parts = (np.real, np.imag) if weights.values.dtype.kind == "c" else ()
    return [weights._replace(values=part(weights.values)) for part in parts]


def _unwrap_weights(weights: Array) -> Input | None:
    return None if weights is None else unwrap(weights, "weights")


def _density(sums: NDArray[Any], edges: Sequence[NDArray[Any]]) -> NDArray[Any]:
    dims = tuple(range(-len(edges), 0))
    total = sums.sum(dims, keepdims=True)
    for dim, each in zip(dims, edges, strict=True):
        sums = sums / np.diff(each).astype(FLOAT64).reshape((-1,) + (1,) * (-1 - dim))
    density: NDArray[Any] = sums / total
    return density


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
    namespace, samples = take_main(a, "a")
    weights = _unwrap_weights(weights)
    batch = batch_of(namespace, [samples], (_complex_parts(weights) or [weights])[0], where, None)
    edges = edges_for(namespace, batch, bins, plain_range(namespace, range, samples.unit))
    if len(edges) > 1:
        _native.check_axis(listed_bins(edges))
    return namespace.finish(namespace.adopt(edges))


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

    >>> histogram([0.5, 1.5, 1.5], bins=[0, 1, 2], weights=[2.0**60, 1, 1])[0][1]
    np.float64(2.0)
    >>> histogram([[1, 2, 2], [4, 4, 1]], bins=2, axis=1)
    (array([[3, 0],
           [1, 2]]), array([1. , 2.5, 4. ]))
    """
    namespace, samples = take_main(a, "a", out)
    weights = _unwrap_weights(weights)
    if namespace.is_numpy and (parts := _complex_parts(weights)):
        (real, edges), (imaginary, _) = (
            histogram(a, bins, range, None, part, axis=axis, where=where) for part in parts
        )
        sums, _ = namespace.result(real.shape, np.dtype(complex), out)
        sums.real, sums.imag = real, imaginary
        if density:
            sums[...] = _density(sums, [edges])
        return sums, edges

    batch = batch_of(namespace, [samples], weights, where, axis)
    range = plain_range(namespace, range, samples.unit)
    edges = edges_for(namespace, batch, bins, range)
    dtype = FLOAT64 if batch.weights is not None and is_float(batch.weights.dtype) else INT64
    own_axis = listed_bins(counting_edges(batch.samples[0], edges, bins, range))
    sums = count(namespace, (own_axis,), batch, dtype, None if density else out)
    if density:
        sums = namespace.adopt(
            _density(namespace.download(namespace.view(sums, "sums")), [edges]), out
        )
    return namespace.finish((sums, namespace.adopt(edges)))


def _joint_histogram(
    namespace: Namespace,
    columns: Sequence[Input],
    bins: Array,
    ranges: Sequence[Range] | None,
    density: bool | None,
    weights: Array,
    axis: Axes,
    where: Array,
    out: Array,
) -> tuple[Any, list[Any]]:
    dimensions = len(columns)
    bins = [bins] * dimensions if is_scalar(bins) else bins
    ranges = [None] * dimensions if ranges is None else ranges
    for name, given in ("bins", bins), ("range", ranges):
        if len(given) != dimensions:
            raise ValueError(f"{name} has {len(given)} entries for {dimensions} dimensions")
    batch = batch_of(namespace, columns, weights, where, axis)
    ranges = [plain_range(namespace, *pair) for pair in zip(ranges, batch.units, strict=False)]
    edges = [edges_of_dimension(namespace, batch, i, bins[i], ranges[i]) for i in range(dimensions)]
    own_edges = [namespace.adopt(each) for each in edges]
    axes = tuple(map(listed_bins, map(counting_edges, batch.samples, edges, bins, ranges)))
    if weights is not None and not density:
        return count(namespace, axes, batch, FLOAT64, out), own_edges
    sums = count(namespace, axes, batch, INT64 if weights is None else FLOAT64)
    if density:
        return namespace.adopt(
            _density(namespace.download(namespace.view(sums, "sums")), edges), out
        ), own_edges
    sums = namespace.as_float64(sums)
    return (sums if out is None else namespace.copy(namespace.view(sums, "counts"), out)), own_edges


def _split_points(points: Input) -> list[Input]:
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
    if isinstance(sample, list | tuple) and len(sample) > 0 and not is_scalar(sample[0]):
        apart = list(sample)
    else:
        sample = unwrap(sample, "sample")
        apart = columns_of(sample) or []
    namespace, first = take_main(apart[0] if apart else sample, "sample", out)
    columns = [first, *(take(namespace, each, "sample") for each in apart[1:])]
    if not apart and first.values.ndim > 1:
        columns = _split_points(first)
    if not columns or (axis is None and columns[0].values.ndim != 1):
        raise ValueError("sample must have a row for each point, or be a sequence of 1d arrays")
    return namespace.finish(
        _joint_histogram(namespace, columns, bins, range, density, weights, axis, where, out)
    )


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
    if len(x) != len(y) and not hasattr(x, "dims"):
        raise ValueError("x and y must have the same length.")
    if not is_scalar(bins) and len(bins) not in (1, 2):
        bins = [bins, bins]
    sums, edges = histogramdd(
        [x, y], bins, range, density, weights, axis=axis, where=where, out=out
    )
    return sums, edges[0], edges[1]
