"""Counts a batch between edges, and gives the edges to the caller."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.dates import date_type
from .._arrays.namespaces import FLOAT64, Array, Namespace
from .._arrays.specs import AxisSpec, listed_bins
from .._arrays.views import Operand, View
from .counting import Batch, check_sums, count_pieces
from .numpy_edges import Binning


def axes_of(namespace: Namespace, binnings: Sequence[Binning]) -> tuple[AxisSpec, ...]:
    compared = (each.compared for each in binnings if each.compared is not None)
    return tuple(listed_bins(namespace.download(each)) for each in compared)


def _run(
    namespace: Namespace, batch: Batch, binnings: Sequence[Binning], out: Operand | None, flags: int
) -> list[Array]:
    """The library writes the edges in the same launch, unless the caller is to see others."""
    results: list[Array] = []
    places: list[Operand | None] = []
    for each in binnings:
        if each.shown is None or each.shown is each.compared:
            result, place = namespace.empty((each.bins + 1,), each.dtype)
            results.append(result)
            places.append(place)
        else:
            results.append(namespace.copy(each.shown))
            places.append(None)
    flags |= 0 if namespace.is_strict else _native.ALLOW_EQUAL_EDGES | _native.ALLOW_NAN_EDGES
    inputs = *batch.arrays, *(each.compared for each in binnings)
    namespace.run("count_between", inputs, (out, *places), batch.slice_dims, flags, len(binnings))
    if any(
        namespace.is_strict if each.compared is None else isinstance(each.compared, View)
        for each in binnings
    ):
        namespace.check()
    return results


def _edges_alone(
    namespace: Namespace, batch: Batch, binning: Binning, index: int, flags: int
) -> Array:
    if binning.shown is None:
        alone = batch._replace(samples=(batch.samples[index],), weights=None)
        return _run(namespace, alone, [binning], None, flags)[0]
    if binning.bins > 0 and isinstance(binning.compared, np.ndarray):
        _native.check_axis(listed_bins(binning.compared))
    elif binning.bins > 0:
        unused = np.empty(0) if batch.columns else batch.samples[index]
        return _run(namespace, Batch((unused,), None, None, 0, ()), [binning], None, flags)[0]
    return namespace.copy(binning.shown)


def count_between(
    namespace: Namespace,
    batch: Batch,
    binnings: Sequence[Binning],
    sums: Operand | None,
    flags: int = 0,
) -> list[Array]:
    """Writes the counts or the sums of the weights, if there is a place for them. Returns the
    edges, which are ticks where the samples are."""
    if sums is not None and 0 not in sums.shape:
        if not batch.columns:
            edges = _run(namespace, batch, binnings, sums, flags)
            check_sums(namespace, batch, sums.dtype)
            return edges
        storage = count_pieces(namespace, axes_of(namespace, binnings), batch)
        _native.read(storage, batch.weights is not None, 0, sums)
    return [_edges_alone(namespace, batch, each, i, flags) for i, each in enumerate(binnings)]


def in_units(edges: Sequence[Array], batch: Batch) -> list[Array]:
    """Ticks become dates again."""
    pairs = zip(edges, map(date_type, batch.units), strict=False)
    return [each if dtype is None else each.view(dtype) for each, dtype in pairs]


def density_of(sums: NDArray[Any], edges: Sequence[NDArray[Any]]) -> NDArray[Any]:
    dims = tuple(range(-len(edges), 0))
    total = sums.sum(dims, keepdims=True)
    for dim, each in zip(dims, edges, strict=True):
        sums = sums / np.diff(each).astype(FLOAT64).reshape((-1,) + (1,) * (-1 - dim))
    density: NDArray[Any] = sums / total
    return density
