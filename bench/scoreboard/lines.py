"""The installed Python package along an axis, beside the other libraries that can work that way."""

import ctypes as c
import math
import re
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from . import native
from .figure import Figure
from .job import optional
from .line import Line
from .native import TYPES, Machine

Runner = Callable[[], Any]


class Case(NamedTuple):
    """`nanmedian` has a tenth missing. A ragged case has lines of 0 to twice the axis's length."""

    function: str
    shape: tuple[int, ...]
    axis: int
    target: float
    type: str = "f32"
    ragged: bool = False
    against: str = ""  # in place of the peers: the floor, or our own plain call

    @property
    def name(self) -> str:
        shape = "x".join(map(str, self.shape))
        return f"{self.function}-{self.type}-{shape}-{'ragged' if self.ragged else self.axis}"


def _cases(shapes: list[tuple[tuple[int, ...], int]], **targets: float) -> Iterator[Case]:
    for function, target in targets.items():
        for shape, axis in shapes:
            yield Case(function, shape, axis, target, "i32" if function == "cumsum" else "f32")


def _beside_plain(shapes: list[tuple[tuple[int, ...], int]]) -> Iterator[Case]:
    for shape, axis in shapes:
        yield Case("nanmedian", shape, axis, 1 / 1.5, against="plain")
        for function in ("sort", "median") if axis == 1 else ():
            yield Case(function, shape, axis, 1 / 1.5, ragged=True, against="plain")


_ON_GPU = [((4096, 4096), 1), ((64, 131072), 1), ((16384, 48), 1), ((365, 128, 128), 0)]
_GIGABYTES = [((2**28 // n, n), 1) for n in (128, 1024, 4096)]
_GIGABYTES += [((n, 2**28 // n), 0) for n in (15, 48)]
_WIDE, _NARROW, _THIN = ((1024, 4096), 1), ((65536, 48), 1), ((15, 256, 512), 0)
_DEEP = (365, 128, 128), 0
CASES = {
    native.CUDA: [
        *_cases(_ON_GPU, sort=1.5, median=2, cumsum=1, mean=0),
        *(Case("median", shape, axis, 0.5, against="floor") for shape, axis in _GIGABYTES),
        *_beside_plain([*_ON_GPU, ((2**18, 48), 1)]),
    ],
    native.HOST: [
        *_cases([_WIDE, _NARROW], median=2, mean=0),
        *_cases([_WIDE], sort=1),
        *_cases([_NARROW], sort=1.5),
        *_cases([_THIN], sort=3, median=8, cumsum=3, mean=0),
        *_cases([_DEEP], median=4),
        *_beside_plain([_WIDE, _NARROW, _THIN, _DEEP]),
    ],
}


def sweep(total: int) -> Iterator[Case]:
    for type_name in "u8", "u16", "f32", "f64":
        for function in ("sort", "median", "cumsum")[: 3 if type_name[0] == "u" else 2]:
            for length in 2, 5, 15, 48, 128, 365, 1000, 4096, 10**4, 10**5, 10**6, 10**7:
                lines = max(total // length, 2)
                side = math.isqrt(lines)
                layouts = [(length, lines), (side, length, lines // side), (lines, length)]
                for shape, axis in zip(layouts, (0, 1, 1), strict=True):
                    yield Case(function, shape, axis, 1, type_name)


class Trial:
    """One case on one distribution. Its arrays are NumPy's on the host, and CuPy's on a GPU."""

    def __init__(self, machine: Machine, case: Case, dist: str) -> None:
        self.machine, self.case, self.on_gpu = machine, case, machine.space == native.CUDA
        self.xp = optional("cupy") if self.on_gpu else np
        size = math.prod(case.shape)
        span = 1 if dist == "two" else {"u8": 255}.get(case.type, 65535)
        self.buffer = machine.generate(
            case.type, size, "uniform" if dist == "two" else dist, None, span=span, lo=-1, hi=1
        )
        flat = self.xp.asarray(self.buffer) if self.on_gpu else self.buffer.numpy()
        if dist == "two" and case.type[0] == "f":
            flat[...] = flat > 0
        self.plain: Any = flat.reshape(case.shape)
        self.array: Any = self.plain
        self.how: dict[str, Any] = {"axis": case.axis}
        random = np.random.default_rng(1)
        if case.function == "nanmedian":
            self.array = self.plain.copy()
            self.array.reshape(-1)[self.xp.asarray(random.integers(0, size, size // 10))] = np.nan
        if case.ragged:
            ends = np.cumsum(random.integers(0, 2 * case.shape[1], 2 * case.shape[0]))
            self.ends = np.concatenate([[0], ends[ends < size], [size]])
            self.array, self.how = flat, {"offsets": self.xp.asarray(self.ends)}

    def answer_along(self, array: Any, axis: int) -> Any:
        """Medians come from a sort, in doubles, where halving a sum rounds once."""
        xp, function = self.xp, self.case.function
        if function in ("sort", "cumsum"):
            return getattr(xp, function)(array, axis=axis)
        if function == "mean":
            return array.mean(axis, dtype=np.float64)
        ordered = xp.sort(array, axis=axis)
        count = (ordered == ordered).sum(axis, keepdims=True)
        ranks = xp.maximum(count - 1, 0) // 2, xp.minimum(count // 2, array.shape[axis] - 1)
        low, high = (xp.take_along_axis(ordered, rank, axis).astype(np.float64) for rank in ranks)
        return ((low + high) / 2).squeeze(axis)

    @cached_property
    def answer(self) -> Any:
        """Ragged lines are padded with NaN to make them regular."""
        if not self.case.ragged:
            return self.answer_along(self.array, self.case.axis)
        lengths = self.xp.diff(self.how["offsets"])
        inside = self.xp.arange(int(lengths.max())) < lengths[:, None]
        padded = self.xp.full(inside.shape, np.nan, self.array.dtype)
        padded[inside] = self.array
        answer = self.answer_along(padded, 1)
        return answer[inside] if self.case.function == "sort" else answer

    def agrees(self, result: Any, exactly: bool) -> bool:
        found = self.xp.asarray(result[0] if isinstance(result, tuple) else result)
        if exactly and self.case.function != "mean":
            return bool(((found == self.answer) | (self.answer != self.answer)).all())
        return bool(self.xp.allclose(found, self.answer, atol=1e-6, equal_nan=True))

    def seconds_of(self, runner: Runner) -> float:
        first = self.machine.time(runner, 1)
        return first if first > 0.02 else self.machine.time(runner, 9 if first < 0.002 else 3)

    def ours(self, function: str, array: Any, how: dict[str, Any]) -> Runner:
        """On a GPU it is given PyTorch's tensors, as most callers have those."""
        wrap = optional("torch").from_dlpack if self.on_gpu else np.asarray
        arguments = {name: each if name == "axis" else wrap(each) for name, each in how.items()}
        return partial(getattr(optional("bintally"), function), wrap(array), **arguments)

    def peers(self) -> Iterator[tuple[str, Runner]]:
        function, array, axis = self.case.function, self.array, self.case.axis
        if self.case.ragged or self.case.against == "floor":
            return
        yield "CuPy" if self.on_gpu else "NumPy", partial(getattr(self.xp, function), array, axis)
        if self.on_gpu:
            torch = optional("torch")
            yield "PyTorch", partial(getattr(torch, function), torch.from_dlpack(array), axis)
            return
        if function == "sort" and array.itemsize <= 2:
            yield "NumPy stable", partial(np.sort, array, axis, "stable")
        if "median" in function and (bottleneck := optional("bottleneck")):
            yield "Bottleneck", partial(getattr(bottleneck, function), array, axis)
        if "median" in function and (numbagg := numbagg_on(self.machine.threads)):
            yield "numbagg", partial(numbagg.nanmedian, array, axis=axis)

    def race_cub(self, figure: Figure) -> None:
        case = self.case
        if not (self.on_gpu and case.function == "sort" and case.axis == len(case.shape) - 1):
            return
        ends = self.ends if case.ragged else np.arange(0, self.array.size + 1, case.shape[-1])
        offsets, out = self.xp.asarray(ends, np.int32), self.xp.empty_like(self.array)
        keys, sorted_keys, starts = (c.c_void_p(x.data.ptr) for x in (self.array, out, offsets))
        run = self.machine.lib.peer_cub_segmented_sort
        run.restype = c.c_double
        repeats = 5 if case.shape[-1] < 10**6 else 1
        seconds = run(TYPES[case.type], keys, out.size, sorted_keys, starts, len(ends) - 1, repeats)
        if seconds > 0:
            figure.record("CUB", seconds, self.agrees(out, True))

    def score(self, rounds: int, with_peers: bool) -> Line:
        case = self.case
        figure = Figure(case.name, self.array.size, case.target)
        ours = self.ours(case.function, self.array, self.how)
        plain = self.ours(case.function.removeprefix("nan"), self.plain, {"axis": case.axis})
        right, others = self.agrees(ours(), True), math.inf
        for _ in range(rounds):
            figure.record("bintally", self.seconds_of(ours), right)
            others = min(others, self.seconds_of(plain)) if case.against == "plain" else others
        for name, runner in self.peers() if with_peers else ():
            try:
                same = self.agrees(runner(), False)
            except NotImplementedError:  # PyTorch lacks some functions for some types
                continue
            figure.record(name, self.seconds_of(runner), same)
        if with_peers:
            self.race_cub(figure)
        floor = self.machine.platform.floor(
            self.buffer.address, self.buffer.bytes, self.machine.threads
        )
        line = replace(figure.line("lines", self.machine.name()), floor_ms=1000 * floor)
        if not case.against:
            return line if figure.peers else replace(line, met=None)
        ratio = (floor if case.against == "floor" else others) / figure.seconds
        return replace(line, against=case.against, ratio=ratio, met=bool(ratio >= case.target))


@cache
def numbagg_on(threads: int) -> Any:
    if numbagg := optional("numbagg"):
        optional("numba").set_num_threads(threads)
    return numbagg


def score_lines(options: Namespace, machine: Machine) -> Iterator[Line]:
    warnings.simplefilter("ignore", RuntimeWarning)  # for lines that are all NaN
    optional("bintally").set_threads(machine.threads)
    total = options.samples or (1 << 24 if machine.space == native.CUDA else 1 << 22)
    for case in sweep(total) if options.sweep else CASES[machine.space]:
        for dist in options.dists if re.search(options.rows, case.name) else ():
            line = Trial(machine, case, dist).score(options.rounds, options.peers != "none")
            yield replace(line, table=options.table, dist=dist)
