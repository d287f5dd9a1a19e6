"""A call's home is the library, device and stream of its main input. Results are made there.

No library is imported here unless the caller has already imported it.
"""

import contextlib
import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._specs import unit_bins
from ._views import Operand, View, from_numpy, head, is_in_place, may_overlap, readable

# An array of any library, or anything that np.asarray() takes.
Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]

INT64 = np.dtype(np.int64)
FLOAT64 = np.dtype(np.float64)
# DLPack's numbers for stream 0, and for GPU and managed memory.
_LEGACY_STREAM = 1
_CUDA_DEVICES = (2, 13)


class Place(NamedTuple):
    gpu: int
    stream: int
    waits: bool  # after every call, as the library cannot be told about the stream
    owner: object  # of the stream


def _type_name(dtype: np.dtype[Any]) -> str:
    return "bfloat16" if dtype.kind == "V" else dtype.name


def _view_of(capsule: object, writes: bool = False) -> View:
    address, type_number, gpu, shape, strides, read_only = _native.read_capsule(capsule)
    if writes and read_only:
        raise ValueError("out is read-only")
    return View(address, type_number, gpu, shape, strides, capsule)


def _is_foreign(array: Array) -> bool:
    return not isinstance(array, np.ndarray) and hasattr(array, "__dlpack__")


class Home:
    """That of NumPy, and of whatever has no library to make results in."""

    place: Place | None = None

    def view(self, array: Array, name: str, writes: bool = False) -> Operand:
        """Work on another library's GPU array is ordered after what that library has queued."""
        if not _is_foreign(array):
            return from_numpy(array, name)
        stream = None
        if array.__dlpack_device__()[0] in _CUDA_DEVICES:
            if self.place is None:
                raise ValueError(f"{name} is on a GPU, but the samples are in host memory")
            stream = self.place.stream or _LEGACY_STREAM
        if hasattr(array, "detach"):
            array = array.detach()
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # as the standard says to find out that a producer is older
            capsule = array.__dlpack__(stream=stream)
        return _view_of(capsule, writes)

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand]:
        array = np.empty(shape, dtype)
        return array, array

    def result(self, shape: Shape, dtype: np.dtype[Any], out: Array) -> tuple[Array, Operand]:
        """The caller's `out`, checked, or else a new array."""
        if out is None:
            return self.empty(shape, dtype)
        if not hasattr(out, "__dlpack__") or not hasattr(out, "__setitem__") or _is_jax(out):
            raise TypeError(
                f"out is a {type(out).__name__}; it must be an array that can be changed"
            )
        view = out if isinstance(out, np.ndarray) else self.view(out, "out", writes=True)
        if view.shape != shape:
            raise ValueError(f"out has the shape {view.shape}, but the result has {shape}")
        if not view.dtype.isnative:
            raise TypeError("out is not in this machine's byte order")
        if view.dtype != dtype and not view.dtype.kind == dtype.kind == "V":
            raise TypeError(f"out is of {_type_name(view.dtype)}, not {_type_name(dtype)}")
        return out, view

    def copy(self, array: Operand, out: Array = None) -> Array:
        """Makes a result of an operand in any memory."""
        result, view = self.result(array.shape, array.dtype, out)
        _native.copy(self.place, array, view)
        return result

    def adopt(self, array: NDArray[Any], out: Array = None) -> Array:
        """The same for a new NumPy array. One of no dimensions gives the library's scalar."""
        if self is NUMPY and out is None:
            return array if array.ndim else array[()]
        return self.copy(array, out)

    def apart(self, array: Operand, out: Operand, in_place_works: bool = False) -> Operand:
        """A copy, if writing one part of `out` could spoil another part of the array."""
        if may_overlap(array, out) and not (in_place_works and is_in_place(array, out)):
            return self.view(self.copy(array), "a copy")
        return array

    def download(self, array: Operand) -> NDArray[Any]:
        if isinstance(array, View):
            copy = np.empty(array.shape, array.dtype)
            _native.copy(self.place, array, copy)
            array = copy
        return readable(array)

    def select(self, array: Operand, mask: Operand) -> Operand:
        """The elements where a mask of the same shape is true."""
        if isinstance(array, np.ndarray) and isinstance(mask, np.ndarray):
            return array[mask]
        flags, chosen = (self.empty((array.size,), each.dtype)[1] for each in (mask, array))
        _native.sort(self.place, mask, flags, True, array, chosen)
        trues = np.empty(1, INT64)
        _native.count(self.place, (unit_bins(1, 1),), ((mask,), None, None, 0), 1, trues)
        return head(chosen, int(trues[0]))

    def as_float64(self, array: Array) -> Array:
        return array.astype(FLOAT64)


class _Torch(Home):
    def __init__(self, tensor: Array) -> None:
        self.torch: Any = sys.modules["torch"]
        self.device = tensor.device
        if tensor.is_cuda:
            gpu = self.device.index
            stream = self.torch.cuda.current_stream(gpu)
            self.place = Place(gpu, stream.cuda_stream, False, stream)

    def view(self, array: Array, name: str, writes: bool = False) -> Operand:
        if not isinstance(array, self.torch.Tensor) or (self.place is None and array.is_cuda):
            return super().view(array, name, writes)
        if writes and array.requires_grad and self.torch.is_grad_enabled():
            raise ValueError(f"{name} requires grad, but autograd cannot follow this function")
        if writes and not array.is_inference():
            self.torch.autograd.graph.increment_version(array)
        return _view_of(self.torch.to_dlpack(array.resolve_neg() if array.is_neg() else array))

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand]:
        torch = self.torch
        if dtype not in _torch_types:
            _torch_types[dtype] = getattr(torch, _type_name(dtype))
        tensor = torch.empty(shape, dtype=_torch_types[dtype], device=self.device)
        return tensor, _view_of(torch.to_dlpack(tensor))

    def as_float64(self, array: Array) -> Array:
        return array.double()


_torch_types: dict[np.dtype[Any], Any] = {}


class _CuPy(Home):
    def __init__(self, array: Array) -> None:
        self.cupy: Any = sys.modules["cupy"]
        self.device = array.device
        stream = self.cupy.cuda.get_current_stream(self.device.id)
        self.place = Place(self.device.id, stream.ptr, False, stream)

    def view(self, array: Array, name: str, writes: bool = False) -> Operand:
        if isinstance(array, self.cupy.ndarray):
            return _view_of(array.__dlpack__(stream=-1))
        return super().view(array, name, writes)

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand]:
        with self.device:
            array = self.cupy.empty(shape, dtype)
        return array, self.view(array, "a result")

    def as_float64(self, array: Array) -> Array:
        with self.device:
            return array.astype(FLOAT64)


class _ArrayApi(Home):
    """JAX, or any other library that follows the array API standard, which has no streams."""

    def __init__(self, array: Array) -> None:
        self.namespace = array.__array_namespace__()
        self.device = array.device
        self.is_jax = _is_jax(array)
        device_type, number = array.__dlpack_device__()
        if device_type in _CUDA_DEVICES:
            self.place = Place(number, 0, True, None)

    def _with_64_bits(self) -> Any:
        """JAX would otherwise make 32-bit arrays when asked for wider ones."""
        if not self.is_jax:
            return contextlib.nullcontext()
        jax: Any = sys.modules["jax"]
        return (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True)

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand]:
        """Arrays that cannot be changed are written before anyone else has seen them."""
        space = self.namespace
        with self._with_64_bits():
            array = space.empty(
                shape or (1,), dtype=getattr(space, _type_name(dtype)), device=self.device
            )
            array = array if shape else space.reshape(array, ())
        return array, self.view(array, "a result")

    def as_float64(self, array: Array) -> Array:
        with self._with_64_bits():
            return self.namespace.astype(array, self.namespace.float64)


NUMPY = Home()


def _is_from(library: str, kind: str, array: Array) -> bool:
    return isinstance(array, getattr(sys.modules.get(library), kind, ()))


def _is_jax(array: Array) -> bool:
    return _is_from("jax", "Array", array)


def home_of(array: Array) -> Home:
    if not _is_foreign(array):
        return NUMPY
    if _is_from("torch", "Tensor", array):
        return _Torch(array)
    if _is_from("cupy", "ndarray", array):
        return _CuPy(array)
    if hasattr(array, "__array_namespace__"):
        return _ArrayApi(array)
    if array.__dlpack_device__()[0] in _CUDA_DEVICES:
        raise TypeError(
            f"results cannot be made as {type(array).__name__}; pass it through from_dlpack() "
            "of PyTorch, CuPy or JAX"
        )
    return NUMPY


def to_numpy(array: Array, name: str) -> NDArray[Any]:
    """A small argument, such as edges, from any library and device."""
    if type(array) is np.ndarray:
        return readable(from_numpy(array, name))
    home = home_of(array)
    return home.download(home.view(array, name))
