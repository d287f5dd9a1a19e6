"""Runs a function on arrays that have a form but no values, and records its steps.

One trace serves three ends. It gives PyTorch and JAX the forms of the results, it is the program
that XLA runs, and it is the plan by which the extension makes a short call without Python.
native/steps.h describes a program.
"""

import ctypes
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .namespaces import INT64, Array, Namespace, Operands, Place, Shape
from .views import (
    Operand,
    Symbol,
    View,
    address_of,
    bounds,
    dense_strides,
    is_dense,
    readable,
    type_number,
)

_ALIGNMENT = 16


class DynamicShapeError(Exception):
    def __str__(self) -> str:
        return (
            "the shape of the result depends on the data; give a length or the number of bins, "
            "as a static integer"
        )


class Step(NamedTuple):
    name: str
    inputs: Operands
    outputs: Operands
    numbers: tuple[int, ...]


def _start_of(slot: int) -> int:
    return (2 * slot + 1) << (_native.SLOT_BITS - 1)


def slot_of(symbol: Symbol) -> int:
    return address_of(symbol.operand) >> _native.SLOT_BITS


def _keeps_its_levels(step: Step) -> bool:
    image: Any = step.inputs[0]
    out: Any = step.outputs[0]
    return bool(image.dtype == out.dtype and out.dtype.kind in "iu")


def _no_scratch(size: int) -> Operand:
    raise AssertionError("a trace runs nothing")


class Tracer(Namespace):
    """The lengths of its arrays may be PyTorch's symbolic integers, until a program is made."""

    is_numpy = False

    def __init__(self, on_gpu: bool, is_strict: bool = False, is_narrow: bool = False) -> None:
        self.place = Place(0, 0, False, None, (), _no_scratch) if on_gpu else None
        self.is_strict, self.is_narrow = is_strict, is_narrow
        self.steps: list[Step] = []
        self.arguments: list[Symbol] = []
        self.allocated: list[Symbol] = []

    def _symbol(self, number: int, shape: Shape, strides: Shape) -> Symbol:
        slot = _native.FIRST_ARRAY_SLOT + len(self.arguments) + len(self.allocated)
        gpu = -1 if self.place is None else 0
        return Symbol(View(_start_of(slot), number, gpu, shape, strides, None), self)

    def argument(self, dtype: np.dtype[Any], shape: Shape, strides: Shape | None = None) -> Symbol:
        strides = dense_strides(shape, dtype) if strides is None else strides
        self.arguments.append(self._symbol(type_number(dtype), shape, strides))
        return self.arguments[-1]

    def owns(self, array: Array) -> bool:
        return type(array) is Symbol

    def _allocate(self, shape: Shape, dtype: np.dtype[Any], zeroed: bool) -> tuple[Array, Operand]:
        symbol = self._symbol(type_number(dtype), shape, dense_strides(shape, dtype))
        self.allocated.append(symbol)
        self.steps.append(Step("allocate", (), (symbol.operand,), (zeroed,)))
        return symbol, symbol.operand

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand]:
        return self._allocate(shape, dtype, False)

    def run(self, step: str, inputs: Operands, outputs: Operands, *numbers: int) -> None:
        if any(isinstance(each, np.ndarray) for each in outputs):
            raise DynamicShapeError
        self.steps.append(Step(step, inputs, outputs, numbers))

    def can_download(self) -> bool:
        self.needs_python = True
        return False

    def let_data_decide_shape(self) -> None:
        raise DynamicShapeError

    def download(self, array: Operand) -> NDArray[Any]:
        """Makes up values that pass for edges or quantiles."""
        if isinstance(array, np.ndarray):
            return readable(array)
        self.needs_python = True
        dtype, shape = readable(np.empty(0, array.dtype)).dtype, tuple(map(int, array.shape))
        row = np.linspace(0, 1, shape[-1]) if shape and shape[-1] > 1 else np.ones(())
        return np.broadcast_to(row.astype(dtype), shape)

    @property
    def can_be_captured(self) -> bool:
        """Whether a CUDA graph can hold the call. Ragged lines wait, and so does the CPU's work."""
        with_offsets = "reduce", "sort", "argsort", "scan", "quantiles"
        return not self.needs_python and not any(
            step.name in ("otsu", "match")
            or (step.name == "levels" and not _keeps_its_levels(step))
            or (step.name in with_offsets and step.inputs[1] is not None)
            or (step.name == "group" and _native.QUANTILES in np.asarray(step.inputs[3]))
            for step in self.steps
        )

    def program(self) -> NDArray[np.uint64]:
        """NumPy arrays among the inputs become its constants."""
        constants = bytearray()

        def placed(operand: Operand | None) -> Operand | None:
            if not isinstance(operand, np.ndarray):
                return operand
            first, end = bounds(operand) if operand.size else (address_of(operand),) * 2
            at = _start_of(_native.CONSTANT_SLOT) + len(constants) + address_of(operand) - first
            constants.extend(ctypes.string_at(first, end - first))
            constants.extend(bytes(-len(constants) % _ALIGNMENT))
            return View(at, type_number(operand.dtype), -1, operand.shape, operand.strides, None)

        if _native.FIRST_ARRAY_SLOT + len(self.arguments + self.allocated) > _native.MAX_SLOTS:
            raise ValueError(f"a compiled call can have only {_native.MAX_SLOTS} arrays")
        steps = b"".join(
            _native.encode(step._replace(inputs=tuple(map(placed, step.inputs))))
            for step in self.steps
        )
        return np.frombuffer(np.uint64(len(steps)).tobytes() + steps + constants, np.uint64)


class PlanTracer(Tracer):
    """For a program that the extension runs. That can allocate as it goes, so a length may come
    from the data, and it can leave a call to Python."""

    def __init__(self, on_gpu: bool, is_strict: bool, is_for_numpy: bool) -> None:
        super().__init__(on_gpu, is_strict)
        self.is_for_numpy = is_for_numpy

    def run_for_length(self, step: str, inputs: Operands, outputs: Operands, *numbers: int) -> int:
        found = View(_start_of(_native.FOUND_SLOT), type_number(INT64), -1, (1,), (8,), None)
        self.run(step, inputs, (*outputs, found), *numbers)
        return _native.FOUND_LENGTH

    def run(self, step: str, inputs: Operands, outputs: Operands, *numbers: int) -> None:
        if not all(each is None or is_dense(each) for each in outputs):
            raise NotImplementedError("only Python writes to an `out` that has gaps")
        super().run(step, inputs, outputs, *numbers)

    def download(self, array: Operand) -> NDArray[Any]:
        if not isinstance(array, np.ndarray):
            raise NotImplementedError("only Python can read an array's values")
        return readable(array)

    def zeros(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand] | None:
        return self._allocate(shape, dtype, True) if self.is_for_numpy else None

    def warn_of_nan(self, floats: Operand) -> None:
        if self.is_for_numpy:
            self.run("expect_numbers", (floats,), ())

    @property
    def holds_for_any_length(self) -> bool:
        """Only a first dimension can stand for a length, and nothing that is computed from one."""
        lengths = _native.ANY_LENGTH, _native.FOUND_LENGTH
        return all(
            length < _native.FOUND_LENGTH // 2 or (dim == 0 and length in lengths)
            for step in self.steps
            for operand in (*step.inputs, *step.outputs)
            for dim, length in enumerate(() if operand is None else operand.shape)
        )
