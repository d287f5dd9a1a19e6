"""The arguments of an operator that are not tensors, as JSON that a saved graph can hold."""

import functools
import json
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import torch

from .._arrays.views import check_type, is_type, numpy_type, type_name
from .._calls.operation import Arguments
from .arguments import Slot, map_leaves


def made_plain(argument: Any) -> Any:
    """The compiler has lists and numbers of its own. A symbolic number is fixed here, so the graph
    is compiled again for another."""
    if isinstance(argument, list):
        return list(map(made_plain, argument))
    if type(argument) in (tuple, torch.Size):
        return tuple(map(made_plain, argument))
    for symbolic, plain in (torch.SymInt, int), (torch.SymFloat, float), (torch.SymBool, bool):
        if isinstance(argument, symbolic):
            return plain(argument)
    return argument


def _tagged(value: Any) -> Any:
    if type(value) is Slot:
        return {"$": "tensor", "of": value.index}
    if type(value) is np.ndarray or isinstance(value, np.generic):
        check_type(value.dtype, "an argument")
        return {"$": "array", "of": [value.tolist(), value.dtype.name]}
    if isinstance(value, range):
        return list(value)
    if isinstance(value, Fraction | Decimal):
        return {"$": "fraction", "of": value.as_integer_ratio()}
    if is_type(value):
        return {"$": "type", "of": type_name(numpy_type(value))}
    raise TypeError(f"PyTorch's operators cannot take a {type(value).__name__}; pass a tensor")


_READERS: dict[str, Any] = {
    "tensor": Slot,
    "array": lambda pair: np.array(*pair)[()],
    "fraction": lambda ratio: Fraction(*ratio),
    "type": lambda name: getattr(torch, name),
}


def encode(template: Arguments, is_strict: bool) -> str:
    # JSON would take NumPy's float64 for Python's float, which gives edges another type.
    marked = {name: map_leaves(_mark_double, each) for name, each in template.items()}
    return json.dumps([marked, is_strict], default=_tagged)


def _mark_double(value: Any) -> Any:
    return _tagged(value) if type(value) is np.float64 else value


def _read(item: dict[str, Any]) -> Any:
    return _READERS[item["$"]](item["of"]) if "$" in item else item


@functools.lru_cache(1024)
def decode(text: str) -> tuple[Arguments, bool]:
    template, is_strict = json.loads(text, object_hook=_read)
    return template, is_strict
