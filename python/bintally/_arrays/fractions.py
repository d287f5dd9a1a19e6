"""Quantiles are meant as they are typed: 0.1 is a tenth, and not the double nearest to it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .inputs import take_small, unwrap
from .namespaces import Array, Namespace

MAX_QUANTILES = 1 << 20


class Shares(NamedTuple):
    """Numbers from 0 to 1, as pairs of whole numbers in C order."""

    shape: tuple[int, ...]
    ratios: list[tuple[int, int]]


def exact_shares(namespace: Namespace, numbers: Array, name: str, whole: int) -> Shares:
    """Each number over `whole`."""
    from decimal import Decimal  # these are slow to import
    from fractions import Fraction

    items = numbers if isinstance(numbers, list | tuple) else [numbers]
    if {Fraction, Decimal} & set(map(type, items)):
        array = np.array(numbers, object)
    else:
        given = unwrap(numbers, name)
        if given.unit not in (None, "", "dimensionless"):
            raise ValueError(f"{name} is in {given.unit!r}; it must be plain numbers")
        array = take_small(namespace, given, name)
    if array.size > MAX_QUANTILES:
        raise ValueError(f"{name} has {array.size} elements; the limit is 2^20")
    if not np.all((array >= 0) & (array <= whole)):
        kind = "Quantiles" if whole == 1 else "Percentiles"
        raise ValueError(f"{kind} must be in the range [0, {whole}], and {name} is not")
    typed = array.flat if array.dtype.kind in "fO" else array.astype(int).flat
    exact = (each if isinstance(each, Fraction) else Decimal(str(each)) for each in typed)
    pairs = (each.as_integer_ratio() for each in exact)
    return Shares(array.shape, [(top, bottom * whole) for top, bottom in pairs])


def _scaled(top: int, bottom: int, name: str) -> tuple[int, int, int, int]:
    """Moves twos and fives out of a denominator until it fits 64 bits."""
    twos = fives = 0
    while bottom >> 64 and bottom % 2 == 0:
        bottom, twos = bottom // 2, twos + 1
    while bottom >> 64 and bottom % 5 == 0:
        bottom, fives = bottom // 5, fives + 1
    if bottom >> 64 or top > bottom:
        raise ValueError(f"{name} has a fraction of more than 18 digits; pass float() of it")
    return top, bottom, twos, fives


def for_library(shares: Shares, name: str) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Rows of bty_fraction, and of bty_fraction_scale if any is needed."""
    if all(bottom < 1 << 64 for _, bottom in shares.ratios):
        return np.array(shares.ratios, np.uint64).reshape(-1, 2), None
    rows = np.array([_scaled(*ratio, name) for ratio in shares.ratios], np.uint64)
    return rows[:, :2].copy(), rows[:, 2:].astype(np.uint32)
