"""Plans, by which the extension takes a call from its arguments to its result without Python.

A kind of call is traced when it comes for the second time, as some never do. Later calls that have
the same settings, and arrays of the same types and strides, run its steps. A vector may then have
any length. native/plans.c runs plans, and native/signatures.c says which calls are of one kind.
"""

import contextlib
import enum
import functools
import operator
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arrays import torch
from .._arrays.namespaces import Array, Shape, map_results, namespace_for
from .._arrays.tracer import PlanTracer, slot_of
from .._arrays.views import Operand, Symbol, type_of_number

_MAX_PLANS = 256  # of each function
_MAX_PROGRAM_BYTES = 1 << 17
_END_OF_MEMORY = (1 << 64) - 1

# The type's number, the shape and the strides.
Form: TypeAlias = tuple[int, Shape, Shape]


class Role(enum.IntEnum):
    SETTING = 0  # such as edges or taps
    DATA = 1  # the samples, and what has an element for each sample or each line
    OUTPUT = 2


class Library(NamedTuple):
    """How the extension deals with another library's arrays. The last field is for Python."""

    export: Callable[[Array], tuple[object, int] | None]  # a capsule, and where its memory ends
    current_stream: Callable[[int], int]
    address: Callable[[Array], int]
    note_write: Callable[[Array], None]
    maker: Callable[[Array, np.dtype[Any], int], Callable[[Shape], Array]]


class Plan(NamedTuple):
    program: NDArray[np.uint64]
    result: Any  # with a slot in place of each array
    makers: tuple[Any, ...]  # of the arrays that the program allocates
    allocate: Callable[[int], Operand] | None
    settings: object  # which are known by their addresses, and so must stay alive


class Planner(NamedTuple):
    plans: dict[bytes, Plan | None]
    make_plan: Callable[..., Plan | None]
    positional_roles: bytes
    keyword_roles: Mapping[str, int]
    libraries: dict[type, Library | None]


# The types that have been met. None stands for one whose objects are known by their identity.
LIBRARIES: dict[type, Library | None] = {}


@functools.cache
def _pytorch() -> Library:
    module = sys.modules["torch"]
    LIBRARIES[module.dtype] = None

    def maker(like: Array, dtype: np.dtype[Any], ndim: int) -> Callable[[Shape], Array]:
        """These are the ways whose arguments PyTorch reads soonest."""
        model, empty_like = like.new_empty((), dtype=torch.type_for(dtype)), module.empty_like
        model.untyped_storage().resize_(0)  # a CUDA graph's pool must not keep what outlives it
        return model.new_empty if ndim else lambda _: empty_like(model)

    return Library(
        torch.quick_exporter(),
        getattr(module._C, "_cuda_getCurrentRawStream", torch.current_stream),
        module.Tensor.data_ptr,
        torch.note_write,
        maker,
    )


@functools.cache
def _cupy() -> Library:
    cupy = sys.modules["cupy"]
    current_gpu = cupy.cuda.runtime.getDevice

    def export(array: Array) -> tuple[object, int] | None:
        is_current = array.device.id == current_gpu()
        return (array.__dlpack__(stream=-1), _END_OF_MEMORY) if is_current else None

    return Library(
        export,
        lambda gpu: cupy.cuda.get_current_stream(gpu).ptr,
        operator.attrgetter("data.ptr"),
        lambda array: None,
        lambda like, dtype, ndim: functools.partial(cupy.ndarray, dtype=dtype),
    )


def meet(kind: type) -> None:
    """Lets later calls on arrays of this type have plans, if it is a plain one."""
    pytorch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if pytorch and kind in (pytorch.Tensor, pytorch.nn.Parameter):
        LIBRARIES[kind] = _pytorch()
    elif cupy and kind is cupy.ndarray:
        LIBRARIES[kind] = _cupy()


def _with_symbols(argument: Any, role: int, symbols: Iterator[Symbol]) -> Any:
    """Takes the arrays in the order in which the signature lists them."""
    kind = type(argument)
    if kind in (tuple, list):
        return kind(_with_symbols(each, role, symbols) for each in argument)
    is_array = role != Role.SETTING if kind is np.ndarray else LIBRARIES.get(kind)
    return next(symbols) if is_array else argument


def planner_for(
    function: Callable[..., Any], positional: bytes, keywords: Mapping[str, int], is_strict: bool
) -> Planner:
    plans: dict[bytes, Plan | None] = {}
    met_once: set[bytes] = set()

    def trace(
        args: Sequence[Any], kwargs: dict[str, Any], forms: Sequence[Form], first: Array, gpu: int
    ) -> Plan | None:
        library = LIBRARIES.get(type(first))
        tracer = PlanTracer(gpu >= 0, is_strict, library is None)
        symbols = iter([tracer.argument(type_of_number(form[0]), *form[1:]) for form in forms])
        args = [_with_symbols(*pair, symbols) for pair in zip(args, positional, strict=False)]
        kwargs = {
            name: _with_symbols(each, keywords.get(name, Role.SETTING), symbols)
            for name, each in kwargs.items()
        }
        result = map_results(slot_of, function(*args, **kwargs))
        if tracer.needs_python or not tracer.holds_for_any_length:
            return None
        makers = [
            each.dtype if library is None else library.maker(first, each.dtype, each.ndim)
            for each in tracer.allocated
        ]
        place, program = namespace_for(first, "the samples").place, tracer.program()
        tracer.steps.clear()
        plan = Plan(program, result, tuple(makers), place and place.allocate, (args, kwargs))
        return plan if program.nbytes <= _MAX_PROGRAM_BYTES else None

    def make_plan(key: bytes, *call: Any) -> Plan | None:
        """A call that fails here is made again in Python, with its real lengths in any message."""
        plan = None
        if key not in met_once:
            if len(met_once) >= _MAX_PLANS:
                met_once.clear()
            met_once.add(key)
            return None
        with contextlib.suppress(Exception):
            plan = trace(*call)
        if len(plans) >= _MAX_PLANS:
            plans.clear()
        plans[key] = plan
        return plan

    return Planner(plans, make_plan, positional, keywords, LIBRARIES)
