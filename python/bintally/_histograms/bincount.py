import operator
from typing import Any

from .. import _native
from .._arrays.inputs import take_main
from .._arrays.namespaces import FLOAT64, INT64, Array
from .._arrays.specs import unit_bins
from .._arrays.views import is_float
from .counting import Axes, batch_of, count, extremes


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
    captured in a CUDA graph. It waits for a GPU only outside one, to find the range of float
    weights for more than 65,536 bins. `weights`, `axis`, `where` and `out` are as in `histogram`.

    >>> bincount([0, 1, 1, 3])
    array([1, 2, 0, 1])
    >>> bincount([[0, 1, 1], [-1, 0, 7]], length=2, axis=1)
    array([[1, 2],
           [1, 0]])
    """
    if axis is None and where is None and out is None:
        counts = _native.bincount(x, weights, minlength, length)
        if counts is not None:
            return counts

    bins = operator.index(minlength)
    if bins < 0:
        raise ValueError("minlength must not be negative")
    namespace, samples = take_main(x, "x", out)
    values = samples.values
    if axis is None and values.ndim != 1:
        raise ValueError(f"x has {values.ndim} dimensions; it must have one, unless axis is given")
    if is_float(values.dtype) and (values.size > 0 or hasattr(x, "dtype")):
        raise TypeError("x must be of integers; bintally.histogram() takes floats")
    batch = batch_of(namespace, [samples], weights, where, axis)

    if length is None:
        least, most = extremes(namespace, batch).tolist()
        if least < 0:
            raise ValueError(f"x holds {least}, but must have no negative elements")
        if most >= _native.MAX_BINS:
            raise ValueError(f"x holds {most}, but there can be only 2^30 bins; see unique_counts")
        bins = max(bins, most + 1 if least <= most else 0)
    elif operator.index(length) < bins:
        raise ValueError(f"length is {length}; it must be at least minlength, which is {bins}")
    else:
        bins = operator.index(length)
    dtype = INT64 if weights is None else FLOAT64
    return namespace.finish(count(namespace, (unit_bins(bins),), batch, dtype, out))
