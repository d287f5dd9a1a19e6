"""What a PyTorch tensor may be besides its numbers. PyTorch has been imported by the caller."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .views import View, bounds, from_capsule, type_name


@functools.cache
def type_for(dtype: np.dtype[Any]) -> Any:
    return getattr(sys.modules["torch"], type_name(dtype))


def current_stream(gpu: int) -> int:
    stream: int = sys.modules["torch"]._C._cuda_getCurrentRawStream(gpu)
    return stream


def is_intercepted() -> bool:
    """Whether a trace, a transform or a mode must be shown each operator. It would otherwise see
    that a result is allocated, but not that it is written."""
    core = sys.modules["torch"]._C
    return bool(
        core._len_torch_dispatch_stack()
        or core._are_functorch_transforms_active()
        or core._is_tracing()
    )


def is_being_compiled() -> bool:
    core = sys.modules["torch"]._C
    modes = core._TorchDispatchModeKey.PROXY, core._TorchDispatchModeKey.FAKE
    return bool(core._is_tracing() or any(map(core._get_dispatch_mode, modes)))


def check_no_tangent(tensor: Any, name: str) -> None:
    forward = sys.modules["torch"].autograd.forward_ad
    if forward._current_level >= 0 and forward.unpack_dual(tensor).tangent is not None:
        raise TypeError(f"{name} has a tangent, but bintally has only backward derivatives")


def _check_plain(tensor: Any, name: str) -> None:
    torch: Any = sys.modules["torch"]
    kind = type(tensor)
    if kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        advice = "; pass its full_tensor()" if hasattr(kind, "full_tensor") else ""
        raise TypeError(f"{name} is a {kind.__name__}, which holds no plain values{advice}")
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        raise TypeError(f"{name} is inside a transform of torch.func, such as vmap or grad")
    if tensor.is_nested or tensor.is_meta:
        raise TypeError(f"{name} is a {'nested' if tensor.is_nested else 'meta'} tensor")
    if tensor._is_zerotensor():
        raise TypeError(f"{name} is a tensor of zeros that has no memory")
    if tensor.is_quantized:
        raise TypeError(f"{name} is quantized; pass its dequantize()")
    if tensor.layout is not torch.strided:
        raise TypeError(f"{name} has the layout {tensor.layout}; pass its to_dense()")
    check_no_tangent(tensor, name)


def note_write(tensor: Any) -> None:
    if not tensor.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(tensor)


def quick_exporter() -> Callable[[Any], tuple[object, int] | None]:
    """Its function takes only tensors that are no more than their numbers. It is on the way of
    every short call, so it asks PyTorch as little as it can."""
    torch: Any = sys.modules["torch"]
    core, forward, to_dlpack = torch._C, torch.autograd.forward_ad, torch.to_dlpack
    modes, transforms = core._len_torch_dispatch_stack, core._are_functorch_transforms_active
    is_tracing, is_grad_enabled = core._is_tracing, torch.is_grad_enabled
    has_names = getattr(torch.Tensor, "has_names", None)

    def quick_export(tensor: Any) -> tuple[object, int] | None:
        if (
            (tensor.requires_grad and is_grad_enabled())
            or tensor.is_neg()
            or (has_names and has_names(tensor))
            or modes()
            or transforms()
            or is_tracing()
            or forward._current_level >= 0
        ):
            return None
        storage = tensor.untyped_storage()
        start = storage.data_ptr()
        return (to_dlpack(tensor), start + storage.nbytes()) if start else None

    return quick_export


def export(tensor: Any, name: str, writes: bool) -> View:
    """An output that is lazily negated is viewed as it is stored, and finish() negates it."""
    torch: Any = sys.modules["torch"]
    if is_being_compiled():
        raise TypeError(
            "PyTorch cannot trace this call, which is not one of its operators: those take tensors "
            "for their samples"
        )
    _check_plain(tensor, name)
    if writes and tensor.requires_grad and torch.is_grad_enabled():
        base = tensor if tensor._base is None else tensor._base
        if base.is_leaf and base.requires_grad:
            raise ValueError(f"{name} is a leaf that requires grad, so it cannot be overwritten")
    if writes:
        note_write(tensor)
    if tensor.is_neg():
        tensor = torch._neg_view(tensor.detach()) if writes else tensor.resolve_neg()
    storage = tensor.untyped_storage()
    view = from_capsule(torch.to_dlpack(tensor)) if storage.nbytes() or not tensor.numel() else None
    if view is None or (view.size and bounds(view)[1] > storage.data_ptr() + storage.nbytes()):
        raise TypeError(f"the memory of {name} has been freed")
    return view


@functools.cache
def _without_gradient() -> Any:
    torch: Any = sys.modules["torch"]

    def forward(context: Any, result: Any, *_: Any) -> Any:
        context.mark_dirty(result)
        return result

    def backward(*_: Any) -> None:
        raise NotImplementedError(
            "a call that mixes tensors with other libraries' arrays has no gradient; detach() its "
            "inputs to treat the result as a constant"
        )

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Bintally", (torch.autograd.Function,), methods)


def finish(results: list[Any], tracked: tuple[Any, ...], negated: Any) -> None:
    """Puts float results in the graph of the tracked inputs, so that backward() raises at them."""
    for result in results:
        if isinstance(result, sys.modules["torch"].Tensor):
            if result is negated:
                result.detach().neg_()
            if tracked and result.is_floating_point():
                _without_gradient().apply(result, *tracked)
