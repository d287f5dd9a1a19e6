"""Operands: NumPy arrays, and views of other libraries' memory, with a few ways of recutting them.

Only the library reads a view's elements, as they may be on a GPU.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native

# NumPy has no bfloat16. This stands in for it, and like that of ml_dtypes, is of the kind "V".
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
_IN_ORDER: list[Any] = [*"?BbHhIi", "u8", "i8", "e", BFLOAT16, "f", "d"]  # that of bty_type
_TYPES: dict[int, np.dtype[Any]] = dict(enumerate(map(np.dtype, _IN_ORDER), _native.BOOL))


class View(NamedTuple):
    address: int
    type_number: int
    gpu: int  # -1 in host memory
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    owner: object

    @property
    def dtype(self) -> np.dtype[Any]:
        return _TYPES[self.type_number]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


Operand: TypeAlias = NDArray[Any] | View


class Symbol:
    """An argument that brings its own namespace, as one that is being traced does."""

    def __init__(self, operand: Operand, namespace: Any) -> None:
        self.operand, self.namespace = operand, namespace
        self.shape, self.ndim, self.dtype = operand.shape, operand.ndim, operand.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __index__(self) -> int:
        """As a number of bins, say."""
        self.namespace.let_data_decide_shape()
        return operator.index(self.namespace.download(self.operand))


def is_type(argument: object) -> bool:
    return isinstance(argument, type | str | np.dtype) or type(argument).__name__ == "dtype"


def numpy_type(dtype: Any) -> np.dtype[Any]:
    """From that of any library."""
    name = str(dtype).removeprefix("torch.")
    if name == "bfloat16":
        return BFLOAT16
    own: np.dtype[Any] = np.dtype(dtype if name == str(dtype) else name)
    return own


def type_number(dtype: np.dtype[Any]) -> int:
    form = dtype.kind, dtype.itemsize
    return next(number for number, own in _TYPES.items() if (own.kind, own.itemsize) == form)


def type_of_number(number: int) -> np.dtype[Any]:
    return _TYPES[number]


def dense_strides(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, ...]:
    return tuple(dtype.itemsize * math.prod(shape[dim + 1 :]) for dim in range(len(shape)))


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fV"


def readable(array: NDArray[Any]) -> NDArray[Any]:
    """The same values in a type that NumPy can compute with."""
    if array.dtype.kind != "V":
        return array
    return (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def check_type(dtype: np.dtype[Any], name: str) -> None:
    if dtype.char not in "?bBhHiIlLqQefd" and dtype.name != "bfloat16" and dtype is not BFLOAT16:
        raise TypeError(
            f"{name} is of {dtype}; it must be of bools, integers, or real floats of 16 to 64 bits"
        )


def from_numpy(array: NDArray[Any], name: str) -> NDArray[Any]:
    """Copies only what is not aligned, or not in this machine's byte order."""
    check_type(array.dtype, name)
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def from_capsule(capsule: object, writes: bool = False) -> View:
    address, type_number, gpu, shape, strides, read_only = _native.read_capsule(capsule)
    if writes and read_only:
        raise ValueError("out is read-only")
    return View(address, type_number, gpu, shape, strides, capsule)


def type_name(dtype: np.dtype[Any]) -> str:
    return "bfloat16" if dtype.kind == "V" else dtype.name


def transpose(array: Any, order: Sequence[int | None]) -> Any:
    """Each None in the order adds a dimension of length 1. The array may also be Dask's."""
    if not isinstance(array, View):
        ordered = array.transpose([dim for dim in order if dim is not None])
        return ordered[tuple(slice(None) if dim is not None else None for dim in order) or ...]
    return array._replace(
        shape=tuple(1 if dim is None else array.shape[dim] for dim in order),
        strides=tuple(0 if dim is None else array.strides[dim] for dim in order),
    )


def is_dense(array: Operand) -> bool:
    pairs = zip(array.shape, array.strides, dense_strides(array.shape, array.dtype), strict=True)
    return all(length == 1 or own == wanted for length, own, wanted in pairs)


def part_at(array: Operand, index: tuple[int, ...]) -> Operand:
    """Fixes the first dimensions."""
    if isinstance(array, np.ndarray):
        as_array: Any = (*index, ...)
        part: NDArray[Any] = array[as_array]
        return part
    offset = sum(at * stride for at, stride in zip(index, array.strides, strict=False))
    fixed = len(index)
    return array._replace(
        address=array.address + offset, shape=array.shape[fixed:], strides=array.strides[fixed:]
    )


def cut(vector: Operand, begin: int, end: int) -> Operand:
    if isinstance(vector, np.ndarray):
        return vector[begin:end]
    return vector._replace(address=vector.address + begin * vector.strides[0], shape=(end - begin,))


def without_ends(array: Operand, lengths: tuple[int, ...]) -> Operand:
    """Gives a contiguous array's last dimension that shape, and drops the first and the last index
    of each of those dimensions."""
    shape = *array.shape[:-1], *lengths
    if isinstance(array, np.ndarray):
        inside: Any = (..., *[slice(1, -1)] * len(lengths))
        part: NDArray[Any] = array.reshape(shape)[inside]
        return part
    strides = dense_strides(shape, array.dtype)
    return array._replace(
        address=array.address + sum(strides[-len(lengths) :]),
        shape=(*array.shape[:-1], *(length - 2 for length in lengths)),
        strides=strides,
    )


def flattened_if_deep(array: Operand) -> Operand:
    """For operations that do not mind the shape, when the library cannot hold it."""
    is_deep = array.ndim > _native.MAX_DIMS
    return array.reshape(-1) if is_deep and isinstance(array, np.ndarray) else array


def reshaped(array: Operand, shape: tuple[int, ...]) -> Operand:
    """The same elements in C order, with neighbouring dimensions joined and those of length 1
    dropped. Only NumPy's are copied, if they must be."""
    if isinstance(array, np.ndarray):
        return array.reshape(shape)
    if 0 in shape:
        return array._replace(shape=shape, strides=(0,) * len(shape))
    dims = [each for each in zip(array.shape, array.strides, strict=True) if each[0] != 1]
    strides: list[int] = []
    for wanted in reversed(shape):
        length, stride = dims.pop()
        while length < wanted:
            outer, step = dims.pop()
            if step != length * stride:
                raise ValueError(f"an array of {array.ndim} dimensions must be contiguous")
            length *= outer
        strides.insert(0, stride)
    return array._replace(shape=shape, strides=tuple(strides))


def address_of(array: Operand) -> int:
    return array.ctypes.data if isinstance(array, np.ndarray) else array.address


def bounds(array: Operand) -> tuple[int, int]:
    """The first address that the array touches, and the one after its last."""
    spans = [(length - 1) * step for length, step in zip(array.shape, array.strides, strict=True)]
    first = address_of(array) + sum(span for span in spans if span < 0)
    return first, first + sum(map(abs, spans)) + array.dtype.itemsize


def may_overlap(a: Operand, b: Operand) -> bool:
    starts, ends = zip(bounds(a), bounds(b), strict=True)
    return bool(max(starts) < min(ends))


def is_in_place(a: Operand, b: Operand) -> bool:
    return (address_of(a), a.strides, a.dtype) == (address_of(b), b.strides, b.dtype)


def broadcast(array: Operand, shape: tuple[int, ...], name: str) -> Operand:
    if array.shape == shape:
        return array
    pairs = zip(reversed(array.shape), reversed(shape), strict=False)
    if array.ndim > len(shape) or any(own not in (1, wanted) for own, wanted in pairs):
        raise ValueError(
            f"{name} has the shape {array.shape}; it must have the same shape as the samples, "
            f"{shape}, or broadcast to it"
        )
    if isinstance(array, np.ndarray):
        return np.broadcast_to(array, shape)
    kept = [step * (length > 1) for length, step in zip(array.shape, array.strides, strict=True)]
    return array._replace(shape=shape, strides=(0,) * (len(shape) - array.ndim) + tuple(kept))
