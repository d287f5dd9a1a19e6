"""The functions as PyTorch's operators, such as torch.ops.bintally.sort.

Each takes the call's tensors, and its other arguments as text. Its overload `waiting` is the same,
but is kept out of CUDA graphs. A call uses an operator only while something is tracing it.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch._subclasses.fake_tensor import DynamicOutputShapeException

from .. import _native
from .._arrays.namespaces import Array, list_results, namespace_for
from .._arrays.torch import check_no_tangent, is_being_compiled, is_intercepted, type_for
from .._arrays.tracer import DynamicShapeError, Tracer
from .._arrays.views import Symbol, check_type, numpy_type
from .._calls.operation import OPERATIONS, Arguments, Operation, leaves
from .._calls.plans import Planner, meet
from . import torch_settings
from .arguments import as_result, is_constant_in, join, map_leaves, split
from .batching import Mapped, as_one_call
from .torch_gradients import LIBRARY, gradients, results_to_keep

Tensors = Sequence[torch.Tensor]
_PLAIN_DATA = type(None), bool, int, float, np.generic, torch.Tensor


def _is_tensor(argument: object) -> bool:
    return isinstance(argument, torch.Tensor)


@functools.cache
def _lenient_planner(operation: Operation) -> Planner:
    return operation.planner_for(is_strict=False)


def _compute_plainly(operation: Operation, arguments: Arguments, is_strict: bool) -> Any:
    if is_strict:
        return operation.compute(arguments)
    result = _native.run_planned(_lenient_planner(operation), *operation.unbind(arguments))
    if result is not None:
        return result
    template, (main, *others) = split(arguments, _is_tensor)
    namespace = namespace_for(main, "the samples")
    namespace.is_strict = False
    symbol = Symbol(namespace.view(main, "the samples"), namespace)
    args, kwargs = operation.unbind(join(template, [symbol, *others]))
    return operation.function(*args, **kwargs)


@dataclass(eq=False)
class _Call:
    """A call but for its tensors. One that stands for `out` is only a model for the result."""

    operation: Operation
    template: Arguments
    is_strict: bool

    @classmethod
    def read(cls, operation: Operation, settings: str) -> "_Call":
        return cls(operation, *torch_settings.decode(settings))

    def compute(self, tensors: Tensors) -> list[torch.Tensor]:
        arguments = join(self.template, tensors)
        if (model := self.operation.out_of(arguments)) is not None:
            arguments[self.operation.traits.output] = model.new_empty(model.shape)
        return list_results(_compute_plainly(self.operation, arguments, self.is_strict))

    def trace(self, tensors: Tensors) -> tuple[Tracer, list[Symbol]]:
        tracer = Tracer(tensors[0].is_cuda)
        types = [numpy_type(each.dtype) for each in tensors]
        for dtype in types:
            check_type(dtype, "a tensor")
        symbols = map(tracer.argument, types, (tuple(each.shape) for each in tensors))
        args, kwargs = self.operation.unbind(join(self.template, list(symbols)))
        tracer.needs_python = any(each.device != tensors[0].device for each in tensors)
        return tracer, list_results(self.operation.function(*args, **kwargs))

    def run(self, tensors: Tensors) -> list[torch.Tensor]:
        """Without gradients."""
        if not is_intercepted() and not tensors[0].is_meta:
            return self.compute(tensors)
        try:
            waits = not self.trace(tensors)[0].can_be_captured
        except DynamicShapeError:
            waits = True
        operator = getattr(torch.ops.bintally, self.operation.name)
        settings = torch_settings.encode(self.template, self.is_strict)
        return list((operator.waiting if waits else operator.default)(list(tensors), settings))

    def apply(self, tensors: Tensors) -> list[torch.Tensor]:
        if _need_gradients(tensors):
            return list(_WithGradients.apply(self, *tensors))
        return self.run(tensors)


def _has_gradient(leaf: Any) -> bool:
    """The wrappers of torch.func do not tell whether what they wrap requires one."""
    functorch = torch._C._functorch
    if not _is_tensor(leaf):
        return False
    if leaf.requires_grad or functorch.is_gradtrackingtensor(leaf):
        return True
    return functorch.is_batchedtensor(leaf) and _has_gradient(functorch.get_unwrapped(leaf))


def _need_gradients(tensors: Tensors) -> bool:
    return torch.is_grad_enabled() and any(map(_has_gradient, tensors))


class _WithGradients(torch.autograd.Function):  # type: ignore[misc]
    generate_vmap_rule = True

    @staticmethod
    def forward(call: _Call, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(call.run(tensors))

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Any) -> None:
        context.call, *tensors = inputs
        context.count = len(tensors)
        context.set_materialize_grads(False)
        context.mark_non_differentiable(*(each for each in output if not each.is_floating_point()))
        call = context.call
        context.save_for_backward(*tensors, *results_to_keep(call.operation, call.template, output))

    @staticmethod
    def backward(context: Any, *given: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        saved, call, wanted = context.saved_tensors, context.call, context.needs_input_grad[1:]
        tensors, results = saved[: context.count], saved[context.count :]
        return None, *gradients(call.operation, call.template, tensors, wanted, results, given)


# ---- The operators -------------------------------------------------------------------------------


def _compute(operation: Operation, tensors: Tensors, settings: str) -> list[torch.Tensor]:
    return _Call.read(operation, settings).compute(tensors)


def _fake(operation: Operation, operator: Any, tensors: Tensors, settings: str) -> Tensors:
    try:
        results = _Call.read(operation, settings).trace(tensors)[1]
    except DynamicShapeError:
        raise DynamicOutputShapeException(operator) from None
    return [tensors[0].new_empty(each.shape, dtype=type_for(each.dtype)) for each in results]


def _record(operation: Operation, operator: Any, tensors: Tensors, settings: str) -> Any:
    for each in tensors:
        check_no_tangent(each, "a tensor")
    if torch.is_grad_enabled() and any(each.requires_grad for each in tensors):
        return _Call.read(operation, settings).apply(tensors)
    with torch._C._AutoDispatchBelowAutograd():
        return operator(tensors, settings)


def _map(
    operation: Operation, info: Any, in_dims: Any, tensors: Tensors, settings: str
) -> tuple[list[torch.Tensor], list[int | None]]:
    call, pairs = _Call.read(operation, settings), zip(tensors, in_dims[0], strict=True)
    mapped = [each if dim is None else Mapped(each.movedim(dim, 0)) for each, dim in pairs]
    examples = [
        each.array.new_empty(each.array.shape[1:]) if isinstance(each, Mapped) else each
        for each in mapped
    ]
    try:
        call.trace(examples)
    except DynamicShapeError as error:
        raise ValueError(f"vmap cannot take this call of {operation.name}: {error}") from None
    if batched := as_one_call(operation, join(call.template, mapped), info.batch_size, torch):
        template, arrays = split(batched.arguments, _is_tensor)
        results = _Call(operation, template, call.is_strict).apply(arrays)
        return results, batched.batch_dims(results)
    rows = (
        call.apply([each.array[row] if isinstance(each, Mapped) else each for each in mapped])
        for row in range(info.batch_size)
    )
    results = [torch.stack(each) for each in zip(*rows, strict=True)]
    return results, [0] * len(results)


def _register(operation: Operation, overload: str, tags: tuple[torch.Tag, ...]) -> None:
    name = operation.name + ("" if overload == "default" else f".{overload}")
    LIBRARY.define(f"{name}(Tensor[] arrays, str settings) -> Tensor[]", tags=tags)
    operator = getattr(getattr(torch.ops.bintally, operation.name), overload)
    LIBRARY.impl(name, functools.partial(_compute, operation), "CompositeExplicitAutograd")
    LIBRARY.impl(name, functools.partial(_record, operation, operator), "Autograd")
    fake = functools.partial(_fake, operation, operator)
    torch.library.register_fake(operator, fake, lib=LIBRARY)
    torch.library.register_vmap(operator, functools.partial(_map, operation), lib=LIBRARY)


meet(torch.Tensor)
for _operation in OPERATIONS.values():
    _register(_operation, "default", (torch.Tag.pt2_compliant_tag,))
    _register(_operation, "waiting", (torch.Tag.pt2_compliant_tag, torch.Tag.cudagraph_unsafe))


# ---- A public call -------------------------------------------------------------------------------


def _as_tensors(operation: Operation, arguments: Arguments, device: torch.device) -> Arguments:
    """Makes tensors of the data that is NumPy's or a list. A lone number may stay one."""

    def convert(array: Array) -> Array:
        if _is_tensor(array) or np.ndim(array) == 0:
            return array
        return torch.tensor(np.asarray(array, order="C"), device=device)

    def convert_data(name: str, given: Any) -> Any:
        is_list = name in operation.samples and operation.traits.takes_points
        return list(map(convert, given)) if is_list and not _is_tensor(given) else convert(given)

    return arguments | {name: convert_data(name, arguments[name]) for name in operation.data}


def _is_for_operators(operation: Operation, arguments: Arguments) -> bool:
    """They know nothing of other libraries' masks, units and memory."""
    out = operation.out_of(arguments)
    data = (leaf for name in operation.data for leaf in leaves(arguments[name]))
    return (out is None or _is_tensor(out)) and all(
        isinstance(each, _PLAIN_DATA) or type(each) in (np.ndarray, list, tuple) for each in data
    )


def _without_steps(operation: Operation, arguments: Arguments) -> Arguments:
    """Detaches the tensors that the result has no gradient in."""

    def detach(leaf: Any) -> Any:
        return leaf.detach() if _is_tensor(leaf) else leaf

    return arguments | {
        name: map_leaves(detach, each)
        for name, each in arguments.items()
        if any(map(_has_gradient, leaves(each))) and is_constant_in(operation, arguments, name)
    }


def _own_copy(leaf: Any) -> Any:
    return leaf.copy() if isinstance(leaf, np.ndarray) else leaf


def call(operation: Operation, arguments: Arguments, is_compiled: bool = False) -> Any:
    is_strict = not (is_compiled or is_being_compiled())
    if not is_strict:
        arguments = {name: torch_settings.made_plain(each) for name, each in arguments.items()}
    out = operation.out_of(arguments)
    given = _without_steps(operation, arguments) if torch.is_grad_enabled() else arguments
    tensors = split(given, _is_tensor)[1]
    overwrites_gradient = _is_tensor(out) and _need_gradients([out])
    is_plain = not (is_intercepted() or _need_gradients(tensors) or overwrites_gradient)
    if is_plain and not tensors[0].is_meta:
        given = given if out is None else given | {operation.traits.output: out}
        return _compute_plainly(operation, given, is_strict)
    if not _is_for_operators(operation, arguments):
        return operation.compute(arguments)

    template, tensors = split(_as_tensors(operation, given, tensors[0].device), _is_tensor)
    # The caller may change an array of settings before the gradient is found.
    template = {name: map_leaves(_own_copy, each) for name, each in template.items()}
    for each in tensors:
        check_no_tangent(each, "a tensor")
    if _is_tensor(out) and _need_gradients(tensors):
        tensors = [each.clone() for each in tensors]  # as they are kept, and may be overwritten
    results = _Call(operation, template, is_strict).apply(tensors)
    if _is_tensor(out):
        if overwrites_gradient and out.is_leaf:
            raise ValueError("out is a leaf that requires grad, so it cannot be overwritten")
        results[0] = out.copy_(results[0])
    return as_result(operation, arguments, results)
