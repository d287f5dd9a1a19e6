"""The statistics of bins and groups, by their names."""

import operator
from collections.abc import Collection, Sequence
from typing import Literal, TypeAlias

from .. import _native

Statistic: TypeAlias = Literal[
    "count", "sum", "mean", "var", "std", "min", "max", "median", "quantile"
]

# Those that a histogram can keep, as bty_statistic numbers them.
MERGING: dict[str, int] = {
    "count": _native.COUNT,
    "sum": _native.SUM,
    "mean": _native.MEAN,
    "var": _native.VARIANCE,
    "std": _native.DEVIATION,
    "min": _native.MIN,
    "max": _native.MAX,
}
NUMBERS = MERGING | {"median": _native.QUANTILES, "quantile": _native.QUANTILES}


def names_in(statistics: str | Sequence[str], allowed: Collection[str]) -> list[str]:
    names = list(statistics) if isinstance(statistics, list | tuple) else [statistics]
    for name in names:
        if not isinstance(name, str) or name not in allowed:
            why = "; it needs all the values at once, as bintally.grouped() has them"
            raise ValueError(
                f"invalid statistic {name!r}{why if name in ('median', 'quantile') else ''}. "
                f"The choices here are {', '.join(allowed)}"
            )
    return list(map(str, names))


def bits_of(names: Sequence[str]) -> int:
    """As the option of a histogram has them. The count needs no bit."""
    return sum({1 << MERGING[name] for name in names if name != "count"})


def checked_ddof(ddof: int) -> int:
    if not 0 <= operator.index(ddof) < 2**32:
        raise ValueError(f"ddof is {ddof}; it must be a whole number from 0 to 2**32 - 1")
    return operator.index(ddof)
