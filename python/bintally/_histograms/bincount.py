import operator
from typing import Any

from .. import _native
from .._arrays.inputs import Input, has_own_type, take_main
from .._arrays.namespaces import INT64, Array, Namespace
from .._arrays.specs import unit_bins
from .._arrays.views import is_float
from .._calls.operation import Family, operation
from .counting import Axes, Batch, batch_of, count_pieces, extremes


def _check_keys(keys: Input, axis: Axes, is_typed: bool) -> None:
    values = keys.values
    if axis is None and values.ndim != 1:
        raise ValueError(f"x has {values.ndim} dimensions; it must have one, unless axis is given")
    if is_float(values.dtype) and (is_typed or values.size > 0):
        raise TypeError("x must be of integers; bintally.histogram() takes floats")


def _given_length(minlength: int, length: int | None) -> int | None:
    if operator.index(minlength) < 0:
        raise ValueError("minlength must not be negative")
    if length is not None and operator.index(length) < operator.index(minlength):
        raise ValueError(f"length is {length}; it must be at least minlength, which is {minlength}")
    return None if length is None else operator.index(length)


def found_length(namespace: Namespace, batch: Batch, minlength: int, name: str = "x") -> int:
    """The step is the short way, and gives no length if the keys are unusual."""
    minlength = operator.index(minlength)
    is_plain = not batch.columns and batch.mask is None and batch.samples[0].size != 0
    if is_plain and minlength <= _native.MAX_BINS:
        bins = namespace.run_for_length("measure_bins", batch.arrays[2:], (), minlength)
        if bins >= 0:
            return bins
    least, most = extremes(namespace, batch).tolist()
    if least < 0:
        raise ValueError(f"{name} holds {least}, but must have no negative elements")
    if most >= _native.MAX_BINS:
        raise ValueError(f"{name} holds {most}, but there can be only 2^30 bins; see unique_counts")
    return int(max(minlength, most + 1 if least <= most else 0))


@operation(Family.COUNT)
def bincount(
    x: Array,
    /,
    weights: Array = None,
    minlength: int = 0,
    *,
    length: int | None = None,
    axis: Axes = None,
    where: Array = None,
    out: Array = None,
) -> Any:
    """Count each non-negative integer, as `numpy.bincount` does.

    With `weights`, the result is their exact sums, each rounded once to float64.

    `length` fixes the number of bins, and values outside them are dropped. The call can then be
    compiled, or captured in a CUDA graph.

    `weights`, `axis`, `where` and `out` are as in `histogram`.

    >>> bincount([0, 1, 1, 3])
    array([1, 2, 0, 1])
    >>> bincount([[0, 1, 1], [-1, 0, 7]], length=2, axis=1)
    array([[1, 2],
           [1, 0]])
    """
    bins = _given_length(minlength, length)
    namespace, keys = take_main(x, "x", out)
    _check_keys(keys, axis, has_own_type(x))
    batch = batch_of(namespace, [keys], weights, where, axis)
    bins = found_length(namespace, batch, minlength) if bins is None else bins
    shape, dtype = (*batch.kept_shape, bins), INT64 if weights is None else namespace.real
    zeros = namespace.zeros(shape, dtype) if out is None and weights is None else None
    result, view = zeros or namespace.result(shape, dtype, out)
    if 0 not in shape and batch.columns:
        storage = count_pieces(namespace, (unit_bins(bins),), batch)
        _native.read(storage, weights is not None, 0, view)
    elif 0 not in shape:
        own_weights, mask, samples = batch.arrays
        flags = _native.OUT_IS_ZERO if zeros else 0
        namespace.run(
            "count_units", (samples, own_weights, mask), (view,), batch.slice_dims, flags, 0
        )
    return namespace.finish(result, keys.values.size)
