"""Columns and tables from pandas, polars, pyarrow or any other library with Arrow's C interface."""

import bisect
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native

_TYPES = dict(zip("cCsSiIlLefg", map(np.dtype, "bBhHiIlLefd"), strict=True))
# Dates, times that have no zone, and durations.
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_DATES = {"tdD": "M8[D]", "tdm": "M8[ms]"}
_DATES |= {f"ts{letter}:": f"M8[{unit}]" for letter, unit in _UNITS.items()}
_DATES |= {f"tD{letter}": f"m8[{unit}]" for letter, unit in _UNITS.items()}


class Chunk(NamedTuple):
    """Value i is null unless bit `offset + i` of `validity` is set, or there is no `validity`."""

    values: NDArray[Any]
    validity: NDArray[np.uint8] | None = None
    offset: int = 0

    @classmethod
    def where(cls, values: NDArray[Any], valid: NDArray[np.bool_] | None) -> Self:
        if valid is None or valid.all():
            return cls(values)
        return cls(values, np.packbits(valid, bitorder="little"))

    def valid(self, begin: int = 0, end: int | None = None) -> NDArray[np.bool_] | None:
        end = len(self.values) if end is None else end
        return _unpack(self.validity, self.offset + begin, self.offset + end)


class Column:
    """A vector that has nulls or lies in several chunks, and so is not one strided array."""

    ndim = 1

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self.chunks = chunks
        self.ends = list(itertools.accumulate(len(chunk.values) for chunk in chunks))
        self.size = self.ends[-1]
        self.shape = (self.size,)
        self.dtype: np.dtype[Any] = chunks[0].values.dtype

    def map(self, function: Callable[[NDArray[Any]], NDArray[Any]]) -> "Column":
        return Column([chunk._replace(values=function(chunk.values)) for chunk in self.chunks])

    def cut(self, begin: int, end: int) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
        """Some values of one chunk, and which of them are valid."""
        index = bisect.bisect_right(self.ends, begin)
        chunk = self.chunks[index]
        start = self.ends[index] - len(chunk.values)
        return chunk.values[begin - start : end - start], chunk.valid(begin - start, end - start)

    def joined(self) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
        """All the values, and which of them are null, or None if none is."""
        parts = [chunk.values for chunk in self.chunks]
        values = parts[0] if len(parts) == 1 else np.concatenate(parts)
        nulls = np.zeros(self.size, bool)
        for chunk, end in zip(self.chunks, self.ends, strict=True):
            if (valid := chunk.valid()) is not None:
                nulls[end - len(valid) : end] = ~valid
        return values, nulls if nulls.any() else None


class _Node(NamedTuple):
    """An ArrowArray with its format, which is empty for an extension type."""

    format: str
    length: int
    offset: int
    validity: NDArray[np.uint8] | None
    data: NDArray[np.uint8] | None
    children: tuple[Any, ...]
    dictionary: Any


def _unpack(bits: NDArray[np.uint8] | None, begin: int, end: int) -> NDArray[np.bool_] | None:
    if bits is None:
        return None
    flags = np.unpackbits(bits[begin // 8 : (end + 7) // 8], bitorder="little")
    return flags[begin % 8 : begin % 8 + end - begin].view(bool)


def refusal_of_zone(name: str) -> TypeError:
    return TypeError(f"{name} has a time zone, which the result would lose; take it off first")


def _read_chunk(node: _Node, name: str) -> Chunk:
    data = np.zeros(0, np.uint8) if node.data is None else node.data
    values: Any
    if node.format == "b":
        values = _unpack(data, node.offset, node.offset + node.length)
    elif node.format in _TYPES:
        values = data.view(_TYPES[node.format])[node.offset : node.offset + node.length]
        values = values if values.flags.aligned else values.copy()
    elif node.format in _DATES:
        ticks = _read_chunk(node._replace(format="i" if node.format == "tdD" else "l"), name)
        values = ticks.values.astype(np.int64, copy=False).view(_DATES[node.format])
    elif node.format.startswith("ts"):
        raise refusal_of_zone(name)
    else:
        kind = f"Arrow's type {node.format!r}" if node.format else "an extension type of Arrow's"
        raise TypeError(f"{name} is of {kind}; it must be of bools, integers or real floats")
    chunk = Chunk(values, node.validity, node.offset)
    if node.dictionary is None:
        return chunk
    entries = _read_chunk(_Node(*node.dictionary), name)
    valid, known = chunk.valid(), entries.valid()
    # A null's index is arbitrary, so it is sent to an extra entry, which is null.
    indices = values if valid is None else np.where(valid, values.astype(np.int64), -1)
    known = np.append(np.ones(len(entries.values), bool) if known is None else known, False)
    padded = np.append(entries.values, np.zeros(1, entries.values.dtype))
    return Chunk.where(padded[indices], known[indices])


def _read_fields(node: _Node, name: str) -> list[Chunk]:
    """The columns of a struct, or of lists of one length. A null row is null in each."""
    width = int(node.format[3:] or 1)
    begin, end = node.offset * width, (node.offset + node.length) * width
    rows = _unpack(node.validity, node.offset, node.offset + node.length)
    fields = []
    for child in node.children:
        whole = _read_chunk(_Node(*child), name)
        values, valid = whole.values[begin:end], whole.valid(begin, end)
        for first in range(width):
            own = rows if valid is None else valid[first::width] & (rows is None or rows)
            fields.append(Chunk.where(values[first::width], own))
    return fields


def is_arrow(array: object) -> bool:
    kind = type(array)
    return hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__")


def read_arrow(array: Any, name: str) -> Column | list[Column]:
    """A table gives a list. Only bools, days and the values behind a dictionary are copied."""
    if hasattr(array, "__arrow_c_array__"):
        nodes = [_Node(*_native.read_arrow_array(*array.__arrow_c_array__()))]
    else:
        nodes = [_Node(*node) for node in _native.read_arrow_stream(array.__arrow_c_stream__())]
    if nodes[0].format.startswith(("+s", "+w:")):
        chunks = (_read_fields(node, name) for node in nodes)
        return [Column(field) for field in zip(*chunks, strict=True)]
    return Column([_read_chunk(node, name) for node in nodes])
