"""UHI's tags for indexing a Histogram. Those of `uhi`, `hist` and `boost_histogram` work too."""

import dataclasses
import operator
from typing import Any, Self

from .axes import Axis


@dataclasses.dataclass(frozen=True)
class _Locator:
    offset: int = dataclasses.field(default=0, kw_only=True)

    def __add__(self, bins: int) -> Self:
        return dataclasses.replace(self, offset=self.offset + operator.index(bins))

    def __sub__(self, bins: int) -> Self:
        return self + -bins


@dataclasses.dataclass(frozen=True)
class loc(_Locator):
    """The bin of a value or a label. Adding a number to it moves on by so many bins.

    >>> from bintally import Even, Histogram
    >>> Histogram(Even(10, 0, 1)).fill([0.25, 0.35, 0.35])[loc(0.2) + 1]
    2
    """

    value: Any

    def __call__(self, axis: Axis) -> int:
        return axis.index(self.value) + self.offset


@dataclasses.dataclass(frozen=True)
class _Flow(_Locator):
    """As an index, `underflow` is the bin below an axis, and `overflow` the bin above it."""

    is_above: bool

    def __call__(self, axis: Axis) -> int:
        return (len(axis) if self.is_above else -1) + self.offset


underflow, overflow = _Flow(is_above=False), _Flow(is_above=True)


@dataclasses.dataclass(frozen=True)
class rebin:
    """As the step of a slice, it joins so many neighbouring bins. Any left over go to the overflow.

    >>> from bintally import Histogram, Integer
    >>> Histogram(Integer(5)).fill([0, 1, 2, 4])[:: rebin(2)].values(flow=True)
    array([0, 2, 1, 1])
    """

    factor: int

    def __post_init__(self) -> None:
        if operator.index(self.factor) < 1:
            raise ValueError(f"the factor is {self.factor}; it must be positive")
