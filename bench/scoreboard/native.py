"""The structs and functions of bintally.h and support/bench.h, through ctypes."""

import ctypes as c
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

HOST, CUDA = 0, 1
DEVICES = {"auto": 0, "cpu": 1, "cuda": 2}
TYPES = {"u8": 2, "u16": 4, "i32": 7, "u64": 8, "i64": 9, "f16": 10, "f32": 12, "f64": 13}
DISTRIBUTIONS = ["uniform", "constant", "normal", "zipf", "sorted", "image", "weights", "two"]

i32, i64, u64, f64, pointer = c.c_int32, c.c_int64, c.c_uint64, c.c_double, c.c_void_p
Run = c.CFUNCTYPE(None, pointer)


def dtype_of(name: str) -> np.dtype[Any]:
    return np.dtype(f"{name[0]}{int(name[1:]) // 8}")


def struct(**fields: Any) -> Any:
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


Array = struct(data=pointer, type=i32, space=i32, ndim=i32, shape=i64 * 8, strides=i64 * 8)
Axis = struct(
    kind=i32, flags=i32, bins=i64, first=i64, width=u64, lo=f64, hi=f64, edges=pointer, type=i32
)
HistogramOptions = struct(size=c.c_size_t, slices=i64, weighting=i32, squares=i32)
FillOptions = struct(size=c.c_size_t, slice_dims=i32, first=i64, weights=pointer, mask=pointer)
ScanOptions = struct(size=c.c_size_t, exclusive=i32, carry=i64)
ArrayPointer = c.POINTER(Array)
SortOptions = struct(
    size=c.c_size_t, descending=i32, range=ArrayPointer, values=ArrayPointer,
    sorted_values=ArrayPointer,
)  # fmt: skip
QuantileOptions = struct(size=c.c_size_t, method=i32, range=pointer)
LevelsOptions = struct(size=c.c_size_t, slice_dims=i32, histogram=pointer)
FilterOptions = struct(
    size=c.c_size_t, dim=i32, mode=i32, constant=f64, origin=i64, method=i32, before=pointer,
    after=pointer,
)  # fmt: skip
CpuInfo = struct(size=c.c_size_t, isa=c.c_char_p, threads=i32)
GpuInfo = struct(size=c.c_size_t, name=c.c_char * 128)
Workload = struct(
    dist=i32, type=i32, seed=u64, length=i64, first=u64, span=u64, lo=f64, hi=f64, octaves=i32,
    image=pointer, image_length=i64,
)  # fmt: skip
ReferenceJob = struct(
    length=i64, axis_count=i32, samples=pointer * 2, types=i32 * 2, edges=pointer * 2, bins=i64 * 2,
    closed=i32, periodic=i32, weights=pointer, weight_type=i32, mask=pointer, slices=i64,
    slice_length=i64, cells=pointer,
)  # fmt: skip
Call = struct(
    context=pointer, histogram=pointer, samples=pointer, options=pointer, out=pointer, status=i32
)
Platform = struct(
    allocate=c.CFUNCTYPE(pointer, c.c_size_t),
    release=c.CFUNCTYPE(None, pointer),
    copy=c.CFUNCTYPE(None, pointer, pointer, c.c_size_t),
    generate=c.CFUNCTYPE(None, pointer, i64, i64, pointer),
    reference=c.CFUNCTYPE(None, pointer),
    time=pointer,
    floor=c.CFUNCTYPE(f64, pointer, c.c_size_t, i32),
)


def sized(kind: Any, **fields: Any) -> Any:
    return kind(size=c.sizeof(kind), **fields)


class Buffer:
    """A vector in host or GPU memory. NumPy, PyTorch and CuPy can wrap it without a copy."""

    def __init__(self, platform: Any, space: int, type_name: str, length: int) -> None:
        self.platform, self.space, self.type_name, self.length = platform, space, type_name, length
        self.dtype = dtype_of(type_name)
        self.bytes = length * self.dtype.itemsize
        # NumPy's own allocation gets huge pages, as users' arrays do.
        self._host = np.zeros(length, self.dtype) if space == HOST else None
        self.address: int = (
            platform.allocate(self.bytes) if self._host is None else self._host.ctypes.data
        )
        if not self.address:
            raise MemoryError(f"{self.bytes} bytes of GPU memory")

    def __del__(self) -> None:
        if self._host is None:
            self.platform.release(self.address)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        data = (self.address, False)
        return {"shape": (self.length,), "typestr": self.dtype.str, "data": data, "version": 3}

    def numpy(self) -> NDArray[Any]:
        if self._host is not None:
            return self._host
        copy = np.empty(self.length, self.dtype)
        self.platform.copy(copy.ctypes.data, self.address, self.bytes)
        return copy

    def view(self, shape: tuple[int, ...]) -> Any:
        strides = np.cumprod([self.dtype.itemsize, *shape[:0:-1]])[::-1].tolist()
        kind = TYPES[self.type_name]
        return Array(self.address, kind, self.space, len(shape), shape, tuple(strides))


class Machine:
    """A bintally context, and the memory and clock of the space that holds the data."""

    def __init__(self, library: Path, device: str, space: int, threads: int) -> None:
        self.path, self.space, self.threads = library, space, threads
        self.lib = c.CDLL(str(library))
        self.lib.bty_context_error.restype = c.c_char_p
        self.lib.bench_median.restype = f64
        self.lib.bench_platform_of.restype = c.POINTER(Platform)
        self.context = pointer()
        self.check(self.lib.bty_context_create(None, c.byref(self.context)))
        self.call("bty_context_set_threads", threads)
        self.call("bty_context_set_device", DEVICES[device], 0)
        self.platform = self.lib.bench_platform_of(space, 0).contents

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(self.lib.bty_context_error(self.context).decode())

    def call(self, function: str, *arguments: Any) -> None:
        self.check(getattr(self.lib, function)(self.context, *arguments))

    def name(self) -> str:
        if self.space == CUDA:
            gpu = sized(GpuInfo)
            self.call("bty_describe_gpu", 0, c.byref(gpu))
            return str(gpu.name.decode())
        cpu = sized(CpuInfo)
        self.call("bty_describe_cpu", c.byref(cpu))
        return f"{cpu.isa.decode()} x{cpu.threads}"

    def buffer(self, type_name: str, length: int) -> Buffer:
        return Buffer(self.platform, self.space, type_name, length)

    def generate(
        self, type_name: str, length: int, dist: str, image: Buffer | None, **fields: Any
    ) -> Buffer:
        load = Workload(DISTRIBUTIONS.index(dist), TYPES[type_name], length=length, **fields)
        if image:
            load.image, load.image_length = image.address, image.length
        buffer = self.buffer(type_name, length)
        self.platform.generate(c.byref(load), 0, length, buffer.address)
        return buffer

    def upload(self, type_name: str, values: NDArray[Any]) -> Buffer:
        source = np.ascontiguousarray(values, dtype_of(type_name))
        buffer = self.buffer(type_name, source.size)
        self.platform.copy(buffer.address, source.ctypes.data, buffer.bytes)
        return buffer

    def time_call(self, call: Any, repeats: int) -> float:
        """Times bintally with no Python inside the measurement."""
        run = self.lib.bench_run_call
        seconds = self.lib.bench_median(c.byref(self.platform), run, c.byref(call), repeats)
        self.check(call.status)
        return float(seconds)

    def time(self, work: Callable[[], object], repeats: int) -> float:
        run = Run(lambda _: work())
        return float(self.lib.bench_median(c.byref(self.platform), run, None, repeats))
