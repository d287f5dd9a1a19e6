"""The axes of a Histogram. Each is a sequence of its bins, as UHI's plotting protocol asks."""

import bisect
import math
import operator
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays import specs
from .._arrays.dates import as_ticks, in_unit_of
from .._arrays.inputs import take_small, unwrap
from .._arrays.namespaces import Array, Namespace
from .._arrays.specs import AxisSpec


class Traits(NamedTuple):
    circular: bool
    discrete: bool
    underflow: bool
    overflow: bool


class Axis:
    """An axis is its constructor's arguments, and never changes."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        if not isinstance(options.get("label") or "", str):
            raise TypeError(f"label is {options['label']!r}; it must be a string")
        self._arguments = arguments
        self._options = {key: value for key, value in options.items() if value}

    @property
    def name(self) -> str | None:
        return self._options.get("name")

    @property
    def label(self) -> str:
        """For plots. Without one of its own, it is the name."""
        return self._options.get("label") or self.name or ""

    @property
    def _names(self) -> dict[str, Any]:
        return {key: self._options.get(key) for key in ("name", "label")}

    def index(self, value: Any) -> int:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash((type(self), len(self)))

    def __repr__(self) -> str:
        options = [f"{key}={value!r}" for key, value in self._options.items()]
        return f"{type(self).__name__}({', '.join([*map(repr, self._arguments), *options])})"

    def __getstate__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        plain = (
            each.tolist() if isinstance(each, np.ndarray) else each for each in self._arguments
        )
        return tuple(plain), self._options

    def __setstate__(self, state: tuple[tuple[Any, ...], dict[str, Any]]) -> None:
        type(self).__init__(self, *state[0], **state[1])


class BinnedAxis(Axis):
    """Bin i holds edges[i] <= x < edges[i + 1]."""

    _unit: str | None = None  # that its edges were given in

    def __init__(self, spec: AxisSpec, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._spec = spec
        _native.check_axis(spec)

    def _in_unit(self, unit: str | None) -> Self:
        if unit == self._unit:
            return self
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _unit=unit)
        return twin

    @cached_property
    def edges(self) -> NDArray[np.float64]:
        """The very values that samples are compared with, but integers past 2**53 are rounded."""
        edges = _native.edges(self._spec)
        edges.flags.writeable = False
        return edges

    @property
    def centers(self) -> NDArray[np.float64]:
        return self.edges[:-1] / 2 + self.edges[1:] / 2

    @property
    def widths(self) -> NDArray[np.float64]:
        return np.diff(self.edges)

    @property
    def traits(self) -> Traits:
        return Traits(bool(self._spec[1] & _native.AXIS_PERIODIC), False, True, True)

    def __len__(self) -> int:
        return self._spec[2]

    def __getitem__(self, index: int) -> tuple[float, float]:
        first = range(len(self))[index]
        return float(self.edges[first]), float(self.edges[first + 1])

    @property
    def _is_closed(self) -> bool:
        return self._spec[0] != _native.AXIS_INTEGER and not self._spec[1] & _native.AXIS_OPEN

    @property
    def _exact_edges(self) -> NDArray[Any]:
        return self.edges if self._spec[7] is None else self._spec[7]

    def index(self, value: Any) -> int:
        """Return the number of the last edge that a value reaches, or -1 if it is below them all.

        >>> [Even(10, 0, 1).index(x) for x in (-5, 0.3, 1)]
        [-1, 3, 10]
        """
        number = self._number(value)
        return bisect.bisect_right(self._exact_edges, number, key=lambda edge: edge.item()) - 1

    def _number(self, value: Any) -> Any:
        """Python's own numbers compare exactly."""
        given = as_ticks(unwrap(in_unit_of(self._unit, value, "the value"), "the value"))
        number = take_small(Namespace(), given, "the value", self._unit).item()
        if math.isnan(number):
            raise ValueError("NaN lies in no bin")
        return number

    def _part(self, start: int, bins: int, factor: int) -> "BinnedAxis":
        """The axis of so many bins from `start` on, that each join `factor` of these. Its edges are
        the very same numbers, so it keeps its kind only if that gives them."""
        stop = start + bins * factor
        edges = self._exact_edges[start : stop + 1 : factor]
        is_open = stop < len(self) or not self._is_closed
        options: dict[str, Any] = {**self._names, "open_end": is_open}
        if isinstance(self, _Ranged) and edges[0] < edges[-1]:
            alike = type(self)(bins, float(edges[0]), float(edges[-1]), **options)
            if np.array_equal(alike.edges, edges):
                return alike
        return Edges(edges, **options)


class Integer(BinnedAxis):
    """Bins of `width` whole numbers each, from `first` on, in exact 64-bit arithmetic.

    On a `periodic` axis, values wrap round like hours round a clock.

    >>> list(Integer(3, first=-10, width=10))
    [(-10.0, 0.0), (0.0, 10.0), (10.0, 20.0)]
    """

    def __init__(
        self,
        bins: int,
        first: int = 0,
        width: int = 1,
        *,
        periodic: bool = False,
        name: str | None = None,
        label: str | None = None,
    ) -> None:
        bins, first, width = map(operator.index, (bins, first, width))
        if not (-(2**63) <= first < 2**64 and 0 < width < 2**64):
            raise ValueError(
                f"first is {first} and width {width}; they must fit 64 bits, width > 0"
            )
        flags = _native.AXIS_PERIODIC * bool(periodic) | _native.AXIS_UNSIGNED * (first >= 2**63)
        spec = _native.AXIS_INTEGER, flags, bins, first, width, 0, 0, None
        super().__init__(spec, bins, first, width, periodic=bool(periodic), name=name, label=label)

    def index(self, value: Any) -> int:
        bins, first, width = self._arguments
        number = self._number(value)
        if math.isinf(number):
            return bins if number > 0 else -1
        place = (math.floor(number) - first) // width
        return int(place % bins if self.traits.circular else min(max(place, -1), bins))

    def _part(self, start: int, bins: int, factor: int) -> "Integer":
        _, first, width = self._arguments
        periodic = self.traits.circular and bins * factor == len(self)
        return Integer(
            bins, first + start * width, width * factor, periodic=periodic, **self._names
        )


class _Ranged(BinnedAxis):
    _kind: int

    def __init__(
        self,
        bins: int,
        lo: float,
        hi: float,
        *,
        open_end: bool = False,
        name: str | None = None,
        label: str | None = None,
    ) -> None:
        ends = (
            unwrap([lo, hi], "the ends") if hasattr(lo, "shape") or hasattr(hi, "shape") else None
        )
        if ends is not None:
            (lo, hi), self._unit = take_small(Namespace(), ends, "the ends"), ends.unit
        bins, lo, hi = operator.index(bins), float(lo), float(hi)
        spec = self._kind, _native.AXIS_OPEN * bool(open_end), bins, 0, 0, lo, hi, None
        super().__init__(spec, bins, lo, hi, open_end=bool(open_end), name=name, label=label)


class Even(_Ranged):
    """Equal bins from `lo` to `hi`. The last also holds `hi`, unless `open_end` is set.

    Ends that are short decimals give edges that are the doubles nearest to decimals.

    >>> Even(10, 0, 1)[3]
    (0.3, 0.4)
    """

    _kind = _native.AXIS_EVEN


class Log(_Ranged):
    """Bins of equal ratio from `lo` > 0 to `hi`, and otherwise like `Even`.

    >>> Log(3, 1, 1000).edges
    array([   1.,   10.,  100., 1000.])
    """

    _kind = _native.AXIS_LOG


class Edges(BinnedAxis):
    """Bins between any edges that never fall. They may be infinite, integers of 64 bits, or dates
    in the samples' unit, which are kept as their ticks.

    >>> Edges([0, 1, np.inf])[1]
    (1.0, inf)
    """

    def __init__(
        self,
        edges: Array,
        *,
        open_end: bool = False,
        name: str | None = None,
        label: str | None = None,
    ) -> None:
        given = as_ticks(unwrap(edges, "edges"))
        own = take_small(Namespace(), given, "edges").copy()
        self._unit = given.unit
        if own.ndim != 1:
            raise ValueError(f"edges has {own.ndim} dimensions; it must have one")
        spec = specs.listed_bins(own, _native.AXIS_OPEN * bool(open_end))
        super().__init__(spec, spec[7], open_end=bool(open_end), name=name, label=label)


class Categories(Axis):
    """Labels, which are strings or integers, for histograms that are held side by side.

    These axes come first. `Histogram.fill` takes a label for each sample, or else a dimension of
    the samples for the axis. With `grow`, labels that are new join the axis, up to 2**20 in all.
    They follow those given here, in sorted order, so the axis does not depend on when they came.

    >>> Categories(["red", "green", "blue"], name="channel")[1]
    'green'
    """

    traits = Traits(False, True, False, False)

    def __init__(
        self,
        labels: Iterable[str] | Iterable[int] = (),
        *,
        grow: bool = False,
        name: str | None = None,
        label: str | None = None,
    ) -> None:
        own = [str(each) if isinstance(each, str) else operator.index(each) for each in labels]
        if len({type(each) for each in own}) > 1 or len(set(own)) != len(own):
            raise ValueError("labels must be different strings, or different integers")
        if not all(isinstance(each, str) or -(2**63) <= each < 2**64 for each in own):
            raise ValueError("labels that are integers must fit 64 bits")
        super().__init__(own, grow=bool(grow), name=name, label=label)
        # How many labels keep their places as it grows; None if it does not.
        self._declared = len(own) if grow else None

    @classmethod
    def _grown(cls, labels: Iterable[Any], declared: int | None, **names: Any) -> "Categories":
        axis = cls(labels, grow=declared is not None, **names)
        axis._declared = declared
        return axis

    @property
    def grow(self) -> bool:
        return self._declared is not None

    def __len__(self) -> int:
        return len(self._arguments[0])

    def __getitem__(self, index: int) -> Any:
        return self._arguments[0][index]

    def __iter__(self) -> Iterator[Any]:
        labels: list[Any] = self._arguments[0]
        return iter(labels)

    @cached_property
    def _indices(self) -> dict[Any, int]:
        return dict(zip(self, range(len(self)), strict=True))

    def index(self, value: Any) -> int:
        """Return the place of a label. One that the axis lacks is a KeyError."""
        if value not in self._indices:
            raise KeyError(f"{value!r} is not among the labels of {self.name or 'the Categories'}")
        return self._indices[value]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Categories) and Axis.__getstate__(self) == Axis.__getstate__(other)

    __hash__ = Axis.__hash__

    def __getstate__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self._arguments, self._options | ({"declared": self._declared} if self.grow else {})

    def __setstate__(self, state: tuple[tuple[Any, ...], dict[str, Any]]) -> None:
        options = dict(state[1])
        declared = options.pop("declared", None)
        super().__setstate__((state[0], options))
        self._declared = declared


def axis_from(spec: AxisSpec, name: str | None, label: str | None) -> BinnedAxis:
    kind, flags, bins, first, width, lo, hi, edges = spec
    options: dict[str, Any] = {"name": name, "label": label}
    if kind == _native.AXIS_INTEGER:
        first = first % 2**64 if flags & _native.AXIS_UNSIGNED else first
        return Integer(bins, first, width, periodic=bool(flags & _native.AXIS_PERIODIC), **options)
    options["open_end"] = bool(flags & _native.AXIS_OPEN)
    if kind == _native.AXIS_EDGES:
        return Edges(edges, **options)
    return (Even if kind == _native.AXIS_EVEN else Log)(bins, lo, hi, **options)
