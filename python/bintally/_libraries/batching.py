"""vmap, for PyTorch and JAX alike. The batch becomes one more dimension that numbers the lines."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._arrays.namespaces import Array
from .._calls.operation import Arguments, Family, Operation, leaves
from .arguments import bins_and_ranges, columns_of, dims_along, finds_edges


@dataclass
class Mapped:
    """An argument whose first dimension is the batch's."""

    array: Array


class Batched(NamedTuple):
    arguments: Arguments
    family: Family
    remaining: int  # the dimensions of one example that a reduction's result has

    def batch_dims(self, results: list[Array]) -> list[int | None]:
        """None stands for a result that all the examples share."""
        if self.family is Family.REDUCE:
            return [each.ndim - self.remaining - 1 for each in results]
        return [0, *[None] * (len(results) - 1)]


def _stacked(argument: Any, size: int, library: Any) -> Array:
    if isinstance(argument, Mapped):
        return argument.array
    return (np if isinstance(argument, np.ndarray) else library).broadcast_to(
        argument, (size, *argument.shape)
    )


def _beside(operation: Operation, name: str, argument: Any, main: Array, library: Any) -> Array:
    """Returns NotImplemented for variations, and for mapped weights of quantiles along an axis."""
    is_mapped = isinstance(argument, Mapped)
    shape = tuple(argument.array.shape[1:] if is_mapped else getattr(argument, "shape", ()))
    if name == "weights" and operation.family is Family.REDUCE and argument is not None:
        if shape == tuple(main.shape[1:]):
            return _stacked(argument, main.shape[0], library)
        return NotImplemented if is_mapped else argument
    if len(shape) >= main.ndim:
        return NotImplemented
    if not is_mapped:
        return argument
    return argument.array.reshape(main.shape[0], *[1] * (main.ndim - 1 - len(shape)), *shape)


def as_one_call(
    operation: Operation, example: Arguments, size: int, library: Any
) -> Batched | None:
    """None means that the examples must be taken one by one: they are ragged, or differ in a
    setting such as their edges. `library` has broadcast_to()."""
    others = [each for name, each in example.items() if name not in operation.data]
    if (
        operation.family is Family.WHOLE
        or example.get("offsets") is not None
        or any(isinstance(leaf, Mapped) for each in others for leaf in leaves(each))
        or operation.out_of(example) is not None
    ):
        return None
    arguments = dict(example)
    for name in operation.samples:
        given = example[name]
        is_list = type(given) in (list, tuple)
        stacked = [_stacked(each, size, library) for each in (given if is_list else [given])]
        is_vector = operation.traits.takes_points and stacked[0].ndim == 2
        arguments[name] = stacked if is_list or is_vector else stacked[0]
    main = columns_of(operation, arguments)[0]
    for name in operation.beside:
        arguments[name] = _beside(operation, name, example[name], main, library)
    if any(arguments[name] is NotImplemented for name in operation.beside) or any(
        finds_edges(*each) for each in bins_and_ranges(operation, arguments)
    ):
        return None

    ndim = main.ndim - 1
    if operation.family is Family.EACH:
        return Batched(arguments, operation.family, ndim)
    along = tuple(dim + 1 for dim in dims_along(operation, example, ndim))
    if operation.family is Family.LEVELS:
        arguments["channel_axis"] = tuple(dim for dim in range(main.ndim) if dim not in along)
    elif operation.family is Family.WINDOW:
        arguments["axes"] = along
    elif operation.family is not Family.ALONG:
        arguments["axis"] = along
    elif example["axis"] is None:
        flat = main.reshape(size, math.prod(main.shape[1:]))
        arguments |= {operation.samples[0]: flat, "axis": 1}
    else:
        arguments["axis"] = along[0]
    remaining = ndim if example.get("keepdims") else ndim - len(along)
    return Batched(arguments, operation.family, remaining)
