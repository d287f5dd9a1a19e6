"""Quantiles are meant as they are typed: 0.1 is a tenth, and not the double nearest to it."""

import numpy as np
from numpy.typing import NDArray

from ._homes import Array, to_numpy


def exact_fractions(numbers: Array, name: str, whole: int, finest: int) -> NDArray[np.uint64]:
    """Adds a last dimension: each number over `whole`, as a numerator and a denominator."""
    from fractions import Fraction  # slow to import

    items = numbers if isinstance(numbers, list | tuple) else [numbers]
    has_fractions = any(isinstance(each, Fraction) for each in items)
    array = np.array(numbers, object) if has_fractions else to_numpy(numbers, name)
    if not np.all((array >= 0) & (array <= whole)):
        raise ValueError(f"{name} must be in the range [0, {whole}]")
    typed = array.flat if array.dtype.kind in "fO" else array.astype(int).flat
    shares = [(Fraction(str(each)) / whole).limit_denominator(finest) for each in typed]
    pairs = np.array([share.as_integer_ratio() for share in shares], np.uint64)
    return pairs.reshape(*array.shape, 2)
