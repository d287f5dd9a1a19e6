"""SciPy's binned statistics. Samples are digitized, and their bins are then the keys of groups."""

import contextlib
import functools
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.inputs import Input, columns_of, densify, take, take_main, take_small, unwrap, whole
from .._arrays.namespaces import INT64, Array, Namespace, Shape
from .._arrays.views import part_at, without_ends
from .._calls.operation import Arguments, Family, operation
from .._histograms.counting import Batch, batch_of, digitized, with_leading
from .._histograms.numpy_edges import Range, is_scalar
from .._histograms.numpy_functions import is_list_of_columns, split_points
from .._histograms.statistics import NUMBERS, Statistic, names_in
from .binned_edges import find_edges
from .groups import groups_of, one_or_all

Statistics: TypeAlias = Statistic | Sequence[Statistic] | Callable[[NDArray[Any]], Any]
_CHOICES = [name for name in NUMBERS if name != "quantile"]
# SciPy takes NumPy's functions of these names as the names.
_FUNCTIONS: dict[str, Any] = {name: getattr(np, name) for name in _CHOICES if name != "count"}


class BinnedStatistic(NamedTuple):
    """The statistic of each bin, the edges, and the number of each sample's bin."""

    statistic: Any
    bin_edges: Any  # a list, for binned_statistic_dd
    binnumber: Any


class BinnedStatistic2d(NamedTuple):
    """As `BinnedStatistic`, with the edges of each axis."""

    statistic: Any
    x_edge: Any
    y_edge: Any
    binnumber: Any


def names_of(statistic: Any) -> list[str]:
    """A function that is none of NumPy's statistics is named "function"."""
    if callable(statistic):
        return [next((name for name, own in _FUNCTIONS.items() if own is statistic), "function")]
    return names_in(statistic, _CHOICES)


def bins_and_ranges(name: str, bins: Array, ranges: Any) -> tuple[Array, Any]:
    """Those of the function of that name, as binned_statistic_dd() takes them."""
    if name == "binned_statistic":
        is_one = is_scalar(bins) or len(bins) == 1
        is_pair = ranges is not None and len(ranges) == 2
        return bins if is_one else [bins], [ranges] if is_pair else ranges
    is_shared = name == "binned_statistic_2d" and not is_scalar(bins) and len(bins) not in (1, 2)
    return [bins, bins] if is_shared else bins, ranges


def _assemble(name: str, arguments: Arguments, arrays: Sequence[Array]) -> Any:
    count = len(names_of(arguments["statistic"]))
    statistic, edges = one_or_all(arguments, arrays[:count]), list(arrays[count:-1])
    if name == "binned_statistic_2d":
        return BinnedStatistic2d(statistic, edges[0], edges[1], arrays[-1])
    return BinnedStatistic(statistic, edges[0] if name == "binned_statistic" else edges, arrays[-1])


# ---- Samples and their bins ----------------------------------------------------------------------


def _take_samples(sample: Array) -> tuple[Namespace, Batch, Input]:
    """The last is the first column, with its names and labels."""
    if is_list_of_columns(sample):
        apart = [unwrap(each, "sample") for each in sample]
    else:
        sample = unwrap(sample, "sample")
        apart = columns_of(sample) or []
    namespace, first = take_main(apart[0] if apart else sample, "sample")
    columns = [first, *(take(namespace, each, "sample") for each in apart[1:])]
    if not apart and first.values.ndim > 1:
        columns = split_points(first)
    if not 1 <= len(columns) <= _native.MAX_AXES or columns[0].values.ndim != 1:
        raise ValueError("sample must have a row for each point, in from 1 to 16 dimensions")
    return namespace, batch_of(namespace, list(map(densify, columns)), None, None, None), columns[0]


def _expanded(namespace: Namespace, batch: Batch, edges: Sequence[NDArray[Any]]) -> Array:
    result, view = namespace.empty((len(edges), batch.samples[0].size), INT64)
    for index, (samples, own) in enumerate(zip(batch.arrays[2:], edges, strict=True)):
        namespace.run(
            "digitize", (samples, own), (part_at(view, (index,)),), 1, _native.LAST_CLOSED
        )
    return result


# ---- Statistics ----------------------------------------------------------------------------------


def _by_library(
    namespace: Namespace,
    keys: Input,
    values: Input | None,
    where: Array,
    names: list[str],
    lengths: Shape,
) -> list[Array]:
    groups = groups_of(namespace, keys, values, where)
    leading = keys.values.shape[:-1] if values is None else groups.leading
    shape = *leading, math.prod(lengths)
    views = [
        namespace.empty(shape, INT64 if name == "count" else namespace.real)[1] for name in names
    ]
    groups._replace(leading=leading).run(
        namespace, list(zip(names, views, strict=True)), keeps_nan=True
    )
    parts = [without_ends(view, lengths) for view in views]
    if namespace.is_numpy:
        return [np.array(part, namespace.real) for part in parts]
    return [namespace.convert(part, namespace.real, keys.values.size) for part in parts]


def _by_function(
    function: Callable[[Any], Any],
    keys: NDArray[Any],
    values: NDArray[Any],
    lengths: Shape,
    empty: Any,
) -> NDArray[Any]:
    """The function is called for each bin that has samples, and each row of values."""
    order = np.argsort(keys, kind="stable")
    bins, starts = np.unique(keys[order], return_index=True)
    rows = values[..., order].reshape(math.prod(values.shape[:-1]), len(keys))
    found = np.array([[function(each) for each in np.split(row, starts)[1:]] for row in rows])
    dtype = np.result_type(values, found, np.asarray(empty), np.float64)
    result = np.full((len(rows), math.prod(lengths)), empty, dtype)
    result[:, bins] = found
    return np.array(without_ends(result.reshape(*values.shape[:-1], -1), lengths))


def _of_nothing(function: Callable[[Any], Any]) -> Any:
    with np.errstate(invalid="ignore"), warnings.catch_warnings(), contextlib.suppress(Exception):
        warnings.simplefilter("ignore", RuntimeWarning)
        return function([])
    return np.nan


def _of_complex(
    keys: NDArray[Any], values: NDArray[Any], name: str, lengths: Shape
) -> NDArray[Any]:
    parts = Input(np.stack([values.real, values.imag]))
    own = "var" if name == "std" else name
    real, imaginary = _by_library(Namespace(), Input(keys), parts, None, [own], lengths)[0]
    if own in ("var", "count"):
        spread: NDArray[Any] = real if own == "count" else real + imaginary
        return np.sqrt(spread) if name == "std" else spread
    result = real.astype(complex)
    result.imag = imaginary
    return np.asarray(result)


def _statistics(
    namespace: Namespace, keys: Input, values: Array, where: Array, statistic: Any, lengths: Shape
) -> list[Array]:
    names, given = names_of(statistic), None if values is None else unwrap(values, "values")
    if given is not None and isinstance(given.values, list):
        given = take(namespace, given, "values")
    shape = () if given is None else tuple(given.values.shape)
    if set(names) == {"count"} and (given is None or given.hidden is None):
        repeated = with_leading(keys, shape[:-1], "sample")
        return _by_library(namespace, repeated, None, where, names, lengths)
    if given is None or (shape or (1,))[-1] != keys.values.size:
        raise AttributeError(
            "The number of `values` elements must match the length of each `sample` dimension."
        )
    is_complex = isinstance(given.values, np.ndarray) and given.values.dtype.kind == "c"
    if not is_complex and names != ["function"]:
        return _by_library(namespace, keys, take(namespace, given, "values"), where, names, lengths)

    namespace.let_data_decide_shape()
    numbers = namespace.download(keys.values)
    on_host = whole(given, "values") if is_complex else take_small(namespace, given, "values")
    chosen = ... if where is None else np.asarray(where.values)
    own_keys, own_values = numbers[chosen], np.atleast_1d(np.asarray(on_host)).T[chosen].T

    def one(name: str) -> NDArray[Any]:
        if name == "function":
            return _by_function(statistic, own_keys, own_values, lengths, _of_nothing(statistic))
        if name in ("min", "max", "median"):
            return _by_function(_FUNCTIONS[name], own_keys, own_values, lengths, np.nan)
        return _of_complex(own_keys, own_values, name, lengths)

    return [namespace.adopt(one(name)) for name in names]


def _binned(
    name: str,
    sample: Array,
    values: Array,
    statistic: Any,
    bins: Array,
    ranges: Any,
    expands: bool = False,
    earlier: Any = None,
) -> Any:
    names_of(statistic)
    namespace, batch, first = _take_samples(sample)
    if earlier is None:
        shown, compared = find_edges(namespace, batch, *bins_and_ranges(name, bins, ranges))
        numbers, keys = digitized(namespace, batch.arrays[2:], compared, _native.LAST_CLOSED)
    else:
        shown = compared = [take_small(namespace, each, "bin_edges") for each in earlier[1]]
        keys = whole(take(namespace, earlier[2], "binnumber"), "binnumber")
        if keys.shape != batch.samples[0].shape or len(shown) != len(batch.samples):
            raise ValueError("binned_statistic_result is of other samples, or has expanded numbers")
        numbers = namespace.copy(keys)
    lengths = tuple(len(each) + 1 for each in shown)
    if math.prod(lengths) > _native.MAX_BINS:
        raise ValueError(f"there would be {math.prod(lengths)} bins; the limit is 2^30")
    where = None if batch.mask is None else Input(batch.mask)
    labelled = Input(keys, None, first.dims, first.labels)
    results = _statistics(namespace, labelled, values, where, statistic, lengths)
    if expands and len(shown) > 1:
        numbers = _expanded(namespace, batch, compared)
    arrays = namespace.finish([*results, *map(namespace.copy, shown), numbers], _native.MAX_BINS)
    return _assemble(name, {"statistic": statistic}, arrays)


@operation(Family.WHOLE, assemble=functools.partial(_assemble, "binned_statistic"))
def binned_statistic(
    x: Array, values: Array, statistic: Statistics = "mean", bins: Array = 10, range: Range = None
) -> BinnedStatistic:
    """Return a statistic of the values in each bin of `x`, as `scipy.stats.binned_statistic` does.

    The result also has the edges, and the bin of each sample. Sums, means and deviations are exact,
    and rounded once. "var" is a statistic too, and a list of names gives a list of results. A NaN
    value counts, and is greater than any other. `grouped` skips such values instead.

    >>> tuple(binned_statistic([1, 1, 2, 5, 7], [1, 1, 2, 1.5, 3], "sum", bins=2))
    (array([4. , 4.5]), array([1., 4., 7.]), array([1, 1, 1, 2, 2]))
    """
    result: BinnedStatistic = _binned("binned_statistic", [x], values, statistic, bins, range)
    return result


@operation(Family.WHOLE, samples=2, assemble=functools.partial(_assemble, "binned_statistic_2d"))
def binned_statistic_2d(
    x: Array,
    y: Array,
    values: Array,
    statistic: Statistics = "mean",
    bins: Array = 10,
    range: Sequence[Range] | None = None,
    expand_binnumbers: bool = False,
) -> BinnedStatistic2d:
    """The same as `binned_statistic` in two dimensions: `scipy.stats.binned_statistic_2d`.

    >>> binned_statistic_2d([0, 0, 1], [0, 0, 1], [3, 4, 9], "max", bins=2).statistic
    array([[ 4., nan],
           [nan,  9.]])
    """
    result: BinnedStatistic2d = _binned(
        "binned_statistic_2d", [x, y], values, statistic, bins, range, expand_binnumbers
    )
    return result


@operation(
    Family.WHOLE, takes_points=True, assemble=functools.partial(_assemble, "binned_statistic_dd")
)
def binned_statistic_dd(
    sample: Array,
    values: Array,
    statistic: Statistics = "mean",
    bins: Array = 10,
    range: Sequence[Range] | None = None,
    expand_binnumbers: bool = False,
    binned_statistic_result: Any = None,
) -> BinnedStatistic:
    """The same as `binned_statistic` in up to 16 dimensions: `scipy.stats.binned_statistic_dd`.

    `sample` is as in `histogramdd`.

    >>> binned_statistic_dd(np.array([[0, 0], [2, 2], [2, 2]]), [1, 2, 4], "std", bins=2).statistic
    array([[ 0., nan],
           [nan,  1.]])
    """
    result: BinnedStatistic = _binned(
        "binned_statistic_dd",
        sample,
        values,
        statistic,
        bins,
        range,
        expand_binnumbers,
        binned_statistic_result,
    )
    return result
