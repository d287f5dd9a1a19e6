"""What torch.compile puts in its graph for a public call. It reads entry_for(), and no further."""

from collections.abc import Callable
from typing import Any

import torch

from .._calls.operation import OPERATIONS, Arguments
from .torch import call

_FIRST_PARAMETERS = {name: each.samples[0] for name, each in OPERATIONS.items()}
_TAKE_POINTS = tuple(name for name, each in OPERATIONS.items() if each.traits.takes_points)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _with_operators(name: str, args: tuple[Any, ...], kwargs: Arguments) -> Any:
    return call(OPERATIONS[name], OPERATIONS[name].bind(args, kwargs), is_compiled=True)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _in_graph(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return _with_operators(name, args, kwargs)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _outside_graph(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return OPERATIONS[name].dispatch(args, kwargs)


def entry_for(name: str, args: tuple[Any, ...], kwargs: Arguments) -> Callable[..., Any]:
    main = args[0] if args else kwargs.get(_FIRST_PARAMETERS[name])
    if name in _TAKE_POINTS and isinstance(main, list | tuple) and len(main) > 0:
        main = main[0]
    entry: Callable[..., Any] = _in_graph if isinstance(main, torch.Tensor) else _outside_graph
    return entry
