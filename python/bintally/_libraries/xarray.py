"""Calls on xarray's arrays. Axes may be names, and results keep the dimensions that remain."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray

from .._arrays.inputs import by_position, is_labelled, unwrap
from .._arrays.namespaces import Array, list_results
from .._calls.operation import Arguments, Family, Operation
from .arguments import as_result, columns_of, dims_along, with_columns


def _labelled(
    main: Any, values: Array, dims: list[Hashable], lost: set[Hashable], added: dict[Hashable, Any]
) -> Any:
    """Coordinates are kept unless they run along a dimension whose labels are lost."""
    if isinstance(main, xarray.Variable):
        return xarray.Variable(dims, values)
    stale = [name for name, each in main.coords.items() if lost & set(each.dims) or name in added]
    coords = main.drop_vars(stale).coords.assign(added)
    return xarray.DataArray(values, coords, dims, main.name)


def _unused(name: str, taken: list[Hashable]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _dims_of_q(operation: Operation, q: Array, count: int, main: Any) -> dict[Hashable, Any]:
    """Each with its coordinate, or None."""
    if is_labelled(q):
        return {dim: getattr(q, "indexes", {}).get(dim) for dim in q.dims}
    if operation.name == "otsu":
        return dict.fromkeys([_unused("threshold", list(main.dims))] * count)
    name = _unused(operation.name.removeprefix("nan"), list(main.dims))
    if count == 1:
        return {name: np.asarray(q.get() if hasattr(q, "get") and hasattr(q, "device") else q)}
    return {f"{name}_{index}": None for index in range(count)}


def _dims_of_bins(columns: list[Any], kept: list[Hashable]) -> list[Hashable]:
    dims = list(kept)
    for column in columns:
        name = getattr(column, "name", None)
        dims.append(_unused("bin" if name is None else f"{name}_bin", dims))
    return dims


def _relabel(
    operation: Operation, arguments: Arguments, columns: list[Any], results: list[Array]
) -> list[Array]:
    main, family = columns[0], operation.family
    along = {main.dims[dim] for dim in dims_along(operation, arguments, main.ndim)}
    if family in (Family.ALONG, Family.LEVELS, Family.WINDOW, Family.EACH):
        lost = along if operation.traits.reorders else set()
        is_flattened = results[0].ndim != main.ndim
        return results if is_flattened else [_labelled(main, results[0], main.dims, lost, {})]
    kept = [dim for dim in main.dims if dim not in along or arguments.get("keepdims")]
    is_of_whole = family is not Family.REDUCE and arguments.get("axis") is None
    if is_of_whole or arguments.get("offsets") is not None:
        return results
    if math.isnan(results[0].size) and family is Family.COUNT:
        raise TypeError("xarray must know the shape of a lazy result; give a length")
    if family is Family.COUNT:
        dims = _dims_of_bins(columns, kept)
        if results[0].ndim > len(dims):
            dims.insert(0, getattr(arguments["weights"], "dims", [_unused("variation", dims)])[0])
        return [_labelled(main, results[0], dims, along, {}), *results[1:]]
    first = _dims_of_q(operation, arguments.get("q"), results[0].ndim - len(kept), main)
    added = {dim: labels for dim, labels in first.items() if labels is not None}
    return [_labelled(main, each, [*first, *kept], along, added) for each in results]


def call(operation: Operation, arguments: Arguments) -> Any:
    columns = columns_of(operation, arguments)
    for name in {"axis", "axes", "channel_axis"} & set(arguments):
        arguments[name] = by_position(arguments[name], columns[0].dims)
    like: Any = arguments.get("reference")
    dims = columns[0].dims
    if is_labelled(like) and set(like.dims) <= set(dims):
        arguments["reference"] = getattr(like, "variable", like).set_dims(dims).data
    inputs = [unwrap(each, operation.samples[0]) for each in columns]
    result = operation.call(with_columns(operation, arguments, inputs))
    if operation.out_of(arguments) is not None:
        return result
    return as_result(
        operation, arguments, _relabel(operation, arguments, columns, list_results(result))
    )
