"""What the adapters ask of a call's arguments, whichever library its arrays are of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .._arrays.namespaces import Array
from .._calls.operation import Arguments, Family, Operation
from .._histograms.numpy_edges import Range, is_scalar
from .._histograms.numpy_functions import bins_of_pair, for_each_dimension, is_list_of_columns


@dataclass(frozen=True)
class Slot:
    """It stands for an array among the arguments."""

    index: int


def map_leaves(function: Callable[[Any], Any], argument: Any) -> Any:
    if type(argument) in (list, tuple):
        return type(argument)(map_leaves(function, each) for each in argument)
    return function(argument)


def split(arguments: Arguments, is_array: Callable[[Any], bool]) -> tuple[Arguments, list[Array]]:
    """The arguments with slots in place of the arrays, and the arrays."""
    arrays: list[Array] = []

    def take(leaf: Any) -> Any:
        if not is_array(leaf):
            return leaf
        arrays.append(leaf)
        return Slot(len(arrays) - 1)

    return {name: map_leaves(take, each) for name, each in arguments.items()}, arrays


def join(template: Arguments, arrays: Sequence[Any]) -> Arguments:
    def put(leaf: Any) -> Any:
        return arrays[leaf.index] if type(leaf) is Slot else leaf

    return {name: map_leaves(put, each) for name, each in template.items()}


def as_result(operation: Operation, arguments: Arguments, arrays: Sequence[Array]) -> Any:
    """Undoes list_results()."""
    if operation.traits.assemble:
        return operation.traits.assemble(arguments, arrays)
    if operation.traits.takes_points:
        return arrays[0], list(arrays[1:])
    if len(arrays) == 1:
        return arrays[0]
    return getattr(operation.function.__annotations__["return"], "_make", tuple)(arrays)


def columns_of(operation: Operation, arguments: Arguments) -> list[Array]:
    """The arrays of samples, of which a histogram has one for each axis of bins."""
    given = [arguments[name] for name in operation.samples]
    if not operation.traits.takes_points:
        return given
    points = given[0]
    if is_list_of_columns(points):
        return list(points)
    if getattr(points, "ndim", 1) < 2:
        return given
    return [points[..., index] for index in range(points.shape[-1])]


def with_columns(operation: Operation, arguments: Arguments, columns: Sequence[Any]) -> Arguments:
    given = [list(columns)] if operation.traits.takes_points else columns
    return arguments | dict(zip(operation.samples, given, strict=True))


def is_joint(operation: Operation) -> bool:
    """Whether it is a histogram whose bins and range may be given for each dimension."""
    return operation.traits.takes_points or len(operation.samples) > 1


def bins_and_ranges(operation: Operation, arguments: Arguments) -> list[tuple[Array, Range]]:
    """Those of each axis that has edges."""
    if "range" not in arguments:
        return []
    bins, ranges = arguments["bins"], arguments["range"]
    if not is_joint(operation):
        return [(bins, ranges)]
    bins = bins if operation.traits.takes_points else bins_of_pair(bins)
    return for_each_dimension(bins, ranges, len(columns_of(operation, arguments)))


def finds_edges(bins: Array, given: Range) -> bool:
    """Whether they depend on the samples."""
    return isinstance(bins, str) or (is_scalar(bins) and given is None)


def dims_along(operation: Operation, arguments: Arguments, ndim: int) -> tuple[int, ...]:
    """The dimensions that the lines run along."""
    if operation.family is Family.EACH:
        return ()
    if operation.family is Family.LEVELS:
        channels = arguments["channel_axis"]
        apart = () if channels is None else normalize_axis_tuple(channels, ndim, "channel_axis")
        return tuple(dim for dim in range(ndim) if dim not in apart)
    axis = arguments.get("axes" if operation.family is Family.WINDOW else "axis")
    return tuple(range(ndim)) if axis is None else normalize_axis_tuple(axis, ndim, "axis")


def is_constant_in(operation: Operation, arguments: Arguments, parameter: str) -> bool:
    """Whether the results move only in steps as that argument does, and so have no gradient."""
    if operation.traits.gives_indices or parameter == operation.output:
        return True
    if parameter in operation.samples and "bins" in arguments:
        return not any(finds_edges(*each) for each in bins_and_ranges(operation, arguments))
    return parameter == "weights" and operation.family in (Family.REDUCE, Family.WHOLE)
