"""A call's namespace is the library, device and stream of its main input. Results are made there.

Arrays of other libraries are its guests. The call runs as if it were queued on their libraries'
current streams too, so their memory is neither read too early nor reused too soon. No library is
imported here unless the caller has already imported it.
"""

import contextlib
import functools
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _native
from . import torch
from .views import (
    Operand,
    Symbol,
    View,
    cut,
    from_capsule,
    from_numpy,
    is_in_place,
    may_overlap,
    readable,
    type_name,
)

# An array of any library, or anything that np.asarray() takes.
Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
Operands: TypeAlias = tuple[Operand | None, ...]
_Result = TypeVar("_Result")

INT64 = np.dtype(np.int64)
FLOAT64 = np.dtype(np.float64)
FLOAT32 = np.dtype(np.float32)
_BYTE = np.dtype(np.uint8)
# DLPack's numbers for stream 0, and for GPU and managed memory.
_LEGACY_STREAM = 1
_CUDA_DEVICES = (2, 13)


class Place(NamedTuple):
    gpu: int
    stream: int
    waits: bool  # after every call, as some array's library cannot be told about the stream
    owner: object  # of the stream
    followers: tuple[int, ...]  # the guests' streams, which wait for this one after every call
    allocate: Callable[[int], Operand]  # takes bytes of scratch from the library


def is_from(library: str, kind: str, array: Array) -> bool:
    return isinstance(array, getattr(sys.modules.get(library), kind, ()))


def is_foreign(array: Array) -> bool:
    return not isinstance(array, np.ndarray) and (
        hasattr(type(array), "__dlpack__")
        or "__dlpack__" in getattr(array, "__dict__", ())
        or type(array) is Symbol
        or is_from("jax", "Array", array)
    )


def _caller_level() -> int:
    """The stacklevel at which a warning names the line that called the package."""
    frame: Any = sys._getframe(1)
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("bintally."):
        frame, level = frame.f_back, level + 1
    return level


def map_results(function: Callable[[Any], Any], result: Any) -> Any:
    """A result is an array, or a list or any kind of tuple of results."""
    if not isinstance(result, list | tuple):
        return function(result)
    items = [map_results(function, each) for each in result]
    return getattr(result, "_make", type(result))(items)


def list_results(result: Any) -> list[Any]:
    found: list[Any] = []
    map_results(found.append, result)
    return found


class Namespace:
    """That of NumPy, and of whatever has no library to make results in. It serves one call."""

    place: Place | None = None
    is_numpy = True
    # As in JAX's 32-bit mode, results have no more than 32 bits.
    is_narrow = False
    # Samples that have no extremes or no finite range are an error. In compiled code they give NaN,
    # for which no GPU need be waited for.
    is_strict = True
    # A trace has come to code that reads an array's values, and has made some up.
    needs_python = False
    # The tensors whose gradients the results ought to have, and any `out` that is lazily negated.
    tracked: tuple[Array, ...] = ()
    negated: Array = None

    def _settle(self, gpu: int, stream: int, waits: bool, owner: object) -> None:
        self.place = Place(gpu, stream, waits, owner, (), self._allocator())

    def _allocator(self) -> Callable[[int], Operand]:
        """It is bound to a copy of the namespace, so no cycle keeps the call's arrays alive."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return lambda size: twin.empty((size,), _BYTE)[1]

    def owns(self, array: Array) -> bool:
        """Whether a plain array is of this library, and on this device."""
        return False

    def _export(self, array: Array, name: str, writes: bool, host: "Namespace") -> Operand:
        if type(array) is Symbol:
            return array.operand
        stream = None if self.place is None else _LEGACY_STREAM
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # as the standard says to find out that a producer is older
            capsule = array.__dlpack__(stream=stream)
        return from_capsule(capsule, writes)

    def _receive(self, guest: Place, name: str) -> None:
        own = self.place
        if own is None:
            raise ValueError(f"{name} is on a GPU, but the samples are in host memory")
        if guest.gpu != own.gpu:
            raise ValueError(f"{name} is on GPU {guest.gpu}, but the samples on GPU {own.gpu}")
        if guest.stream != own.stream:
            _native.follow(own, guest)
        if guest.waits:
            self.place = own._replace(waits=True)
        elif guest.stream not in (own.stream, *own.followers):
            followers = (*own.followers, guest.stream)
            self.place = own._replace(followers=followers, owner=(own.owner, guest.owner))

    def view(self, array: Array, name: str, writes: bool = False) -> Operand:
        """Takes a plain array of any library. Arguments come by way of inputs.py."""
        if isinstance(array, np.ndarray):
            return from_numpy(array, name)
        if type(array) is Symbol:
            return array.operand
        if self.owns(array):
            return self._export(array, name, writes, self)
        guest = _namespace_in_library(array, name)
        view = guest._export(array, name, writes, self)
        if guest.place is not None:
            self._receive(guest.place, name)
        return view

    def fetch(self, array: Array, name: str) -> NDArray[Any]:
        """Brings a plain array of any library and device to the host."""
        if isinstance(array, np.ndarray):
            return readable(from_numpy(array, name))
        guest = _namespace_in_library(array, name)
        return guest.download(guest._export(array, name, False, self))

    def run(self, step: str, inputs: Operands, outputs: Operands, *numbers: int) -> None:
        """Calls the library. native/operations.c lists the steps and what they take."""
        _native.run(self.place, (step, inputs, outputs, numbers))

    def run_for_length(self, step: str, inputs: Operands, outputs: Operands, *numbers: int) -> int:
        """Runs a step whose last output, which is not among these, is a length."""
        found = np.full(1, -1, INT64)
        self.run(step, inputs, (*outputs, found), *numbers)
        return int(found[0])

    def check(self) -> None:
        """Waits for a GPU, so that this call raises any error that it has found in the data."""
        if self.place is not None:
            self.run("check", (), ())

    def can_download(self) -> bool:
        """If not, this is a trace, which needs only the form of what Python would compute."""
        return True

    def let_data_decide_shape(self) -> None:
        """Precedes a download that the result's shape depends on, which no trace can follow."""

    def warn_of_nan(self, floats: Operand) -> None:
        """Only NumPy's callers expect this, and for others it could mean a wait."""
        if self.is_numpy and np.isnan(self.download(floats)).any():
            warnings.warn("All-NaN slice encountered", RuntimeWarning, _caller_level())

    @property
    def real(self) -> np.dtype[Any]:
        """The widest floats that a result may have."""
        return FLOAT32 if self.is_narrow else FLOAT64

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand]:
        array = np.empty(shape, dtype)
        return array, array

    def zeros(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand] | None:
        """Zeros, if they are no dearer than an empty array, as fresh pages of the host's are."""
        return (array := np.zeros(shape, dtype), array) if self.is_numpy else None

    def result(self, shape: Shape, dtype: np.dtype[Any], out: Array) -> tuple[Array, Operand]:
        """The caller's `out`, which inputs.py has accepted, or else a new array."""
        if out is None:
            return self.empty(shape, dtype)
        view = np.asarray(out) if isinstance(out, np.ndarray) else self.view(out, "out", True)
        if view.shape != shape:
            raise ValueError(f"out has the shape {view.shape}, but the result has {shape}")
        if not view.dtype.isnative:
            raise TypeError("out is not in this machine's byte order")
        if type_name(view.dtype) != type_name(dtype):
            raise TypeError(f"out is of {type_name(view.dtype)}, not {type_name(dtype)}")
        return out, view

    def finish(self, result: _Result, greatest: int | None = None) -> _Result:
        """Every result passes through here, once it has been written. `greatest` bounds the
        integers in it, if anything is known to."""
        if self.is_narrow:
            result = map_results(functools.partial(self._narrowed, greatest=greatest), result)
        if self.tracked or self.negated is not None:
            torch.finish(list_results(result), self.tracked, self.negated)
        return result

    def _narrowed(self, array: Array, greatest: int | None) -> Array:
        wide = self.view(np.asarray(array) if self.is_numpy else array, "the result")
        if wide.dtype.itemsize < 8:
            return array
        return self.convert(wide, np.dtype(f"{wide.dtype.kind}4"), greatest)

    def convert(
        self, array: Operand, dtype: np.dtype[Any], greatest: int | None, out: Array = None
    ) -> Array:
        """Makes a result of another type. An integer that it cannot hold is an OverflowError."""
        result, view = self.result(array.shape, dtype, out)
        self.run("copy", (array,), (view,))
        bits = np.finfo(dtype).nmant + 1 if dtype.kind == "f" else 8 * dtype.itemsize - 1
        if array.dtype.kind in "iu" and (greatest is None or greatest >= 1 << bits):
            self.check()
        return result

    def copy(self, array: Operand, out: Array = None) -> Array:
        """Makes a result of an operand in any memory."""
        result, view = self.result(array.shape, array.dtype, out)
        self.run("copy", (array,), (view,))
        return result

    def adopt(self, array: NDArray[Any], out: Array = None) -> Array:
        """The same for a new NumPy array. One of no dimensions gives the library's scalar."""
        if self.is_numpy and out is None:
            return array if array.ndim else array[()]
        return self.copy(array, out)

    def duplicate(self, array: Operand) -> Operand:
        """A contiguous copy in the namespace's memory."""
        view = self.empty(array.shape, array.dtype)[1]
        self.run("copy", (array,), (view,))
        return view

    def apart(self, array: Operand, out: Operand, in_place_works: bool = False) -> Operand:
        """A copy, if writing one part of `out` could spoil another part of the array."""
        if may_overlap(array, out) and not (in_place_works and is_in_place(array, out)):
            return self.duplicate(array)
        return array

    def download(self, array: Operand) -> NDArray[Any]:
        if isinstance(array, View):
            copy = np.empty(array.shape, array.dtype)
            self.run("copy", (array,), (copy,))
            array = copy
        return readable(array)

    def select(self, array: Operand, mask: Operand) -> Operand:
        """The elements where a mask of the same shape is true."""
        if isinstance(array, np.ndarray) and isinstance(mask, np.ndarray):
            return array[mask]
        flags, chosen = (self.empty((array.size,), each.dtype)[1] for each in (mask, array))
        self.run("sort", (mask, None, array), (flags, chosen), 0, True)
        trues = np.empty(1, INT64)
        self.run("count_units", (mask, None, None), (trues,), 0, 0, 1)
        return cut(chosen, 0, int(trues[0]))

    def release_cache(self) -> None:
        """Makes the library return the GPU memory that it keeps for reuse."""


class _Torch(Namespace):
    is_numpy = False

    def __init__(self, tensor: Array) -> None:
        self.torch: Any = sys.modules["torch"]
        self.device = tensor.device
        if tensor.is_cuda:
            gpu = self.device.index
            self._settle(gpu, torch.current_stream(gpu), False, None)

    def owns(self, array: Array) -> bool:
        return isinstance(array, self.torch.Tensor) and array.device == self.device

    def _export(self, array: Array, name: str, writes: bool, host: Namespace) -> View:
        view = torch.export(array, name, writes)
        if array.requires_grad and self.torch.is_grad_enabled():
            host.tracked += (array,)
        if writes and array.is_neg():
            host.negated = array
        return view

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand]:
        tensor = self.torch.empty(shape, dtype=torch.type_for(dtype), device=self.device)
        return tensor, from_capsule(self.torch.to_dlpack(tensor))

    def release_cache(self) -> None:
        self.torch.cuda.empty_cache()


@contextlib.contextmanager
def on_gpu(gpu: int) -> Iterator[None]:
    """Makes a GPU current. CuPy's own way would start GPU 0 on leaving, if the thread had none."""
    import ctypes

    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    if driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), gpu) != 0:
        raise RuntimeError(f"GPU {gpu} cannot be used")
    driver.cuCtxPushCurrent_v2(context)
    try:
        yield
    finally:
        driver.cuCtxPopCurrent_v2(ctypes.byref(context))
        driver.cuDevicePrimaryCtxRelease_v2(gpu)


class _CuPy(Namespace):
    is_numpy = False

    def __init__(self, array: Array) -> None:
        self.cupy: Any = sys.modules["cupy"]
        self.gpu = array.device.id
        stream = self.cupy.cuda.get_current_stream(self.gpu)
        self._settle(self.gpu, stream.ptr, False, stream)

    def _current(self) -> contextlib.AbstractContextManager[None]:
        is_current = self.cupy.cuda.runtime.getDevice() == self.gpu
        return contextlib.nullcontext() if is_current else on_gpu(self.gpu)

    def owns(self, array: Array) -> bool:
        return isinstance(array, self.cupy.ndarray) and array.device.id == self.gpu

    def _export(self, array: Array, name: str, writes: bool, host: Namespace) -> View:
        return from_capsule(array.__dlpack__(stream=-1))

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand]:
        with self._current():
            array = self.cupy.empty(shape, dtype)
        return array, self._export(array, "a result", True, self)

    def release_cache(self) -> None:
        with self._current():
            self.cupy.get_default_memory_pool().free_all_blocks()


class _Unknown(Namespace):
    """A library of which only DLPack is known. It has no streams that we could follow."""

    def __init__(self, array: Array) -> None:
        device_type, number = array.__dlpack_device__()
        if device_type in _CUDA_DEVICES:
            self._settle(number, 0, True, None)


class _ArrayApi(_Unknown):
    """JAX, or any other library that follows the array API standard."""

    is_numpy = False

    def __init__(self, array: Array) -> None:
        self.namespace = array.__array_namespace__()
        self.device = array.device
        self.is_jax = is_from("jax", "Array", array)
        self.is_narrow = self.is_jax and is_narrow_in_jax(array)
        super().__init__(array)

    @contextlib.contextmanager
    def _as_asked(self) -> Iterator[None]:
        """JAX would otherwise narrow the array at once, or under a transform only trace it."""
        with contextlib.ExitStack() as modes:
            if self.is_jax:
                jax: Any = sys.modules["jax"]
                wide = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True)
                modes.enter_context(wide)
                modes.enter_context(jax.ensure_compile_time_eval())
            yield

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Operand]:
        """Arrays that cannot be changed are written before anyone else has seen them."""
        space = self.namespace
        with self._as_asked():
            array = space.empty(
                shape or (1,), dtype=getattr(space, type_name(dtype)), device=self.device
            )
            array = array if shape else space.reshape(array, ())
        if self.is_jax:
            _check_jax(array, "the result")
        return array, self._export(array, "a result", False, self)


def is_narrow_in_jax(array: Array) -> bool:
    return not sys.modules["jax"].config.jax_enable_x64 and array.dtype.itemsize < 8


def _check_jax(array: Array, name: str) -> None:
    if isinstance(array, sys.modules["jax"].core.Tracer):
        raise TypeError(
            f"{name} is being traced by JAX, so it has no values yet; "
            "call this outside jit, vmap and grad"
        )
    if len(array.sharding.device_set) > 1:
        raise TypeError(
            f"{name} lies on {len(array.sharding.device_set)} devices; "
            "bring it to one with jax.device_put(array, device)"
        )


def _namespace_in_library(array: Array, name: str) -> Namespace:
    if type(array) is Symbol:
        own: Namespace = array.namespace
        return own
    if is_from("torch", "Tensor", array):
        return _Torch(array)
    if is_from("cupy", "ndarray", array):
        return _CuPy(array)
    if is_from("jax", "Array", array):
        _check_jax(array, name)
    return _ArrayApi(array) if hasattr(array, "__array_namespace__") else _Unknown(array)


def namespace_for(array: Array, name: str) -> Namespace:
    """The namespace of a call whose main input is this plain array."""
    if not is_foreign(array):
        return Namespace()
    namespace = _namespace_in_library(array, name)
    if namespace.is_numpy and namespace.place is not None:
        raise TypeError(
            f"results cannot be made as {type(array).__name__}; pass it through from_dlpack() "
            "of PyTorch, CuPy or JAX"
        )
    return namespace
