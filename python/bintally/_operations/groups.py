"""Statistics of the values that share a key."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._arrays.inputs import Input, densify, has_own_type, line_up, take_main
from .._arrays.namespaces import INT64, Array, Namespace, Shape
from .._arrays.views import Operand, is_float
from .._calls.operation import Arguments, Family, operation
from .._histograms.bincount import found_length
from .._histograms.counting import Batch, batch_of, may_overflow, take_beside, with_leading
from .._histograms.statistics import NUMBERS, Statistic, checked_ddof, names_in
from .lines import folded, sum_type
from .quantiles import QuantileMethod, Request, request_for


class Groups(NamedTuple):
    """Arrays of one shape. Each index of the first few dimensions has its own groups."""

    keys: Operand
    values: Operand | None
    mask: Operand | None
    leading: Shape

    def run(
        self,
        namespace: Namespace,
        outs: Sequence[tuple[str, Operand]],
        ddof: int = 0,
        keeps_nan: bool = False,
        request: Request | None = None,
    ) -> None:
        """Writes each named statistic. Only "quantile" takes a step of its own."""
        slice_dims, arrays = folded((1 << len(self.leading)) - 1, [*self[:3]])
        for is_asked in False, True:
            own = {
                at: name for at, (name, _) in enumerate(outs) if (name == "quantile") == is_asked
            }
            if not own:
                continue
            fractions, scales, method = request[1:4] if request and is_asked else (None, None, 0)
            numbers = np.array([NUMBERS[name] for name in own.values()], np.int32)
            inputs, places = (*arrays, numbers, fractions, scales), tuple(outs[at][1] for at in own)
            namespace.run("group", inputs, places, slice_dims, ddof, keeps_nan, method)


def groups_of(namespace: Namespace, keys: Input, values: Input | None, where: Array) -> Groups:
    """The values may have more dimensions than the keys, which come first."""
    leading: Shape = ()
    inputs = [densify(keys)]
    if values is not None:
        leading = values.values.shape[: max(values.values.ndim - keys.values.ndim, 0)]
        if leading and values.dims and keys.dims and values.dims[len(leading) :] != keys.dims:
            raise ValueError(f"values has the dimensions {values.dims}; {keys.dims} must come last")
        if leading:
            inputs, values = [with_leading(keys, leading, "keys")], values._replace(dims=None)
        inputs.append(line_up(densify(values), inputs[0], "values"))
    batch = batch_of(namespace, inputs, None, where, range(inputs[0].values.ndim))
    _, mask, own_keys, *own_values = batch.arrays
    return Groups(own_keys, own_values[0] if own_values else None, mask, leading)


def result_type(name: str, values: np.dtype[Any] | None, real: np.dtype[Any]) -> np.dtype[Any]:
    if name == "sum" and values is not None and not is_float(values):
        return sum_type(values)
    return INT64 if name == "count" else real


def one_or_all(arguments: Arguments, results: Sequence[Array]) -> Any:
    return list(results) if isinstance(arguments["statistic"], list | tuple) else results[0]


@operation(Family.WHOLE, assemble=one_or_all)
def grouped(
    keys: Array,
    values: Array = None,
    statistic: Statistic | Sequence[Statistic] = "mean",
    length: int | None = None,
    q: Array = None,
    ddof: int = 0,
    *,
    where: Array = None,
    method: QuantileMethod = "linear",
) -> Any:
    """Return a statistic of the values that have each key. It is exact, and rounded once.

    The keys are integers from 0 up, of any shape, such as a label image. As in `bincount`, `length`
    fixes the number of groups, and other keys are then dropped. The values broadcast to the keys.
    If they have more dimensions, those come first, and so they do in the result.

    The statistics are "count", "sum", "mean", "var", "std", "min", "max", "median" and "quantile",
    which takes `q` and `method` as `quantile` does. A list of them gives a list of results, from
    one pass. Counts, and sums of integers, are integers. All else is float64.

    NaN, nulls, masked values and those where `where` is false are skipped. An empty group has the
    count 0 and the sum 0, and otherwise NaN.

    >>> grouped([0, 2, 2, 0], [1.0, 5.0, np.nan, 2.0])
    array([1.5, nan, 5. ])
    >>> grouped([0, 0, 1], [1e15, 1e15 + 1, 3], ["count", "var"])
    [array([2, 1]), array([0.25, 0.  ])]
    """
    names, ddof = names_in(statistic, NUMBERS), checked_ddof(ddof)
    if ("quantile" in names) != (q is not None):
        raise TypeError("q goes with the statistic 'quantile', and only with that")
    if values is None and set(names) - {"count"}:
        raise TypeError("only the statistic 'count' needs no values")
    namespace, given = take_main(keys, "keys")
    if is_float(given.values.dtype):
        if has_own_type(keys) or given.values.size > 0:
            raise TypeError("keys must be integers; bintally.unique_inverse() makes such of any")
        given = given._replace(values=np.empty(given.values.shape, INT64))
    taken = None if values is None else densify(take_beside(namespace, values, "values"))
    groups = groups_of(namespace, given, taken, where)
    if length is None:
        # A key whose values are all null still has its group.
        shown = None if taken is None else taken._replace(hidden=None)
        mask = groups_of(namespace, given, shown, where).mask if groups.mask is not None else None
        length = found_length(namespace, Batch((groups.keys,), None, mask, 0, ()), 0, "keys")
    elif not 0 <= length <= _native.MAX_BINS:
        raise ValueError(f"length is {length}; it must be from 0 to 2^30")
    request = None if q is None else request_for(namespace, q, 1, method, True)
    dtype = None if groups.values is None else groups.values.dtype
    made = [
        namespace.empty(
            (*(request.shape if request and name == "quantile" else ()), *groups.leading, length),
            result_type(name, dtype, namespace.real),
        )
        for name in names
    ]
    outs = [
        (name, view) for name, (_, view) in zip(names, made, strict=True) if 0 not in view.shape
    ]
    groups.run(namespace, outs, ddof, False, request)
    greatest: int | None = groups.keys.size
    if "sum" in names and dtype is not None and not is_float(dtype):
        greatest = None
        if may_overflow(groups.keys.size, dtype):
            namespace.check()
    results = namespace.finish([result for result, _ in made], greatest)
    return one_or_all({"statistic": statistic}, results)
