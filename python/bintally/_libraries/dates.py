"""Sorts, extremes and quantiles of dates and durations, by way of their ticks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.arrow import Column
from .._arrays.dates import NOT_A_TIME, is_date, ticks_of
from .._arrays.inputs import Input, densify, take_small, unwrap
from .._arrays.namespaces import Namespace, list_results
from .._calls.operation import OPERATIONS, Arguments, Dates, Operation
from .._histograms.counting import batch_of
from .arguments import as_result


def _keys_of(dates: NDArray[Any]) -> NDArray[np.int64]:
    """NaT is the least integer, so one less than each makes it the greatest."""
    return np.subtract(ticks_of(dates), 1, out=np.empty(dates.shape, np.int64))


def _in_order(operation: Operation, arguments: Arguments, given: Input) -> list[Any]:
    dates = given.values
    keys = given._replace(values=dates.map(_keys_of) if type(dates) is Column else _keys_of(dates))
    results = list_results(operation.compute(arguments | {operation.samples[0]: keys}))
    if not operation.traits.gives_indices:
        results[0] += 1
    return results


def _lines_of_nat(
    operation: Operation, arguments: Arguments, chosen: Any, missing: NDArray[Any]
) -> NDArray[np.bool_]:
    """Which lines have the result NaT."""
    how = {"axis": arguments["axis"], "offsets": arguments["offsets"], "keepdims": True}
    count = OPERATIONS["sum"].function
    is_nat: NDArray[np.bool_] = np.asarray(count(chosen & ~missing, **how) == 0)
    if operation.traits.dates is Dates.SPREADING:
        is_nat |= count(chosen & missing, **how) > 0
    return is_nat


def _reduced(operation: Operation, arguments: Arguments, ticks: Input) -> list[Any]:
    """Integers have no NaN, so a line that is to give NaT is filled with it."""
    name, namespace, values = operation.samples[0], Namespace(), ticks.values
    missing = values == NOT_A_TIME
    mask = batch_of(namespace, [ticks], None, arguments["where"], range(values.ndim)).mask
    if mask is None and arguments["offsets"] is None and not missing.any():
        return list_results(operation.compute(arguments | {name: ticks}))
    chosen = np.True_ if mask is None else namespace.download(mask)
    is_nat = _lines_of_nat(operation, arguments, chosen, missing)
    if operation.name == "minmax" and arguments["axis"] is arguments["offsets"] is None:
        is_nat[...] = False  # as nothing is then an error
    filled, lengths = is_nat, None
    if arguments["offsets"] is not None:
        offsets = take_small(namespace, arguments["offsets"], "offsets").astype(np.int64)
        lengths, filled = np.diff(offsets), np.zeros(values.shape, bool)
        filled[offsets[0] : offsets[-1]] = np.repeat(is_nat, lengths)
        arguments = arguments | {"offsets": np.unique(offsets)}
    values = np.where(filled, NOT_A_TIME, values) if is_nat.any() else values
    changed = {
        name: ticks._replace(values=values, hidden=None),
        "where": chosen & ~missing | filled,
    }
    results = list_results(operation.compute(arguments | changed))
    return results if lengths is None else [_with_empty_lines(each, lengths) for each in results]


def _with_empty_lines(result: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    whole = np.full((*result.shape[:-1], len(lengths)), NOT_A_TIME)
    whole[..., lengths > 0] = result
    return whole


def call(operation: Operation, arguments: Arguments) -> Any:
    name = operation.samples[0]
    given = unwrap(arguments[name], name)
    if not is_date(given.values):
        return operation.compute(arguments | {name: given})
    dtype = given.values.dtype.newbyteorder("=")
    if operation.traits.gives_indices:
        return _in_order(operation, arguments, given)[0]

    out = arguments.get("out")
    if arguments.get("dtype") is not None or (
        out is not None and getattr(out, "dtype", 0) != dtype
    ):
        raise TypeError(f"the result must be of {dtype}, as the samples are")
    arguments = arguments | {"out": None} if out is not None else arguments
    if operation.traits.dates is Dates.GREATEST:
        results = _in_order(operation, arguments, given)
        results[0] = results[0].view(dtype)
    else:
        dense = densify(given)
        ticks = dense._replace(values=ticks_of(dense.values), unit=dtype.name)
        results = [each.view(dtype) for each in _reduced(operation, arguments, ticks)]
    if out is None:
        return as_result(operation, arguments, results)
    if out.shape != results[0].shape:
        raise ValueError(f"out has the shape {out.shape}, but the result has {results[0].shape}")
    out[...] = results[0]
    return out
