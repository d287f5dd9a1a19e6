"""What a PyTorch tensor may be besides its numbers. PyTorch has been imported by the caller."""

import functools
import sys
from typing import Any

import numpy as np

from .views import View, bounds, from_capsule, type_name


@functools.cache
def type_for(dtype: np.dtype[Any]) -> Any:
    return getattr(sys.modules["torch"], type_name(dtype))


def _is_being_traced(torch: Any) -> bool:
    """A trace would record that the result is allocated, but not that it is written."""
    modes = torch._C._TorchDispatchModeKey
    return bool(
        getattr(torch.jit, "is_tracing", bool)()
        or torch._C._get_dispatch_mode(modes.PROXY) is not None
        or torch._C._get_dispatch_mode(modes.FAKE) is not None
    )


def _check_plain(torch: Any, tensor: Any, name: str) -> None:
    if _is_being_traced(torch):
        raise TypeError("PyTorch cannot trace this function, as it is not one of its operators")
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
    forward = torch.autograd.forward_ad
    if forward._current_level >= 0 and forward.unpack_dual(tensor).tangent is not None:
        raise TypeError(f"{name} has a tangent, but this function has no derivative")


def export(tensor: Any, name: str, writes: bool) -> View:
    """An output that is lazily negated is viewed as it is stored, and finish() negates it."""
    torch: Any = sys.modules["torch"]
    _check_plain(torch, tensor, name)
    if writes and tensor.requires_grad and torch.is_grad_enabled():
        base = tensor if tensor._base is None else tensor._base
        if base.is_leaf and base.requires_grad:
            raise ValueError(f"{name} is a leaf that requires grad, so it cannot be overwritten")
    if writes and not tensor.is_inference():
        torch.autograd.graph.increment_version(tensor)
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
            "bintally's functions have no gradient; detach() their inputs to treat the result as "
            "a constant"
        )

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Bintally", (torch.autograd.Function,), methods)


def finish(result: Any, tracked: tuple[Any, ...], negated: Any) -> None:
    """Puts a float result in the graph of the tracked inputs, so that backward() raises at it."""
    if isinstance(result, tuple | list):
        for each in result:
            finish(each, tracked, negated)
    elif isinstance(result, sys.modules["torch"].Tensor):
        if result is negated:
            result.detach().neg_()
        if tracked and result.is_floating_point():
            _without_gradient().apply(result, *tracked)
