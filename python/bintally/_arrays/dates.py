"""Dates and durations are counted as their ticks: 64-bit integers whose unit is NumPy's type."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrow import Chunk, Column, refusal_of_zone
from .inputs import Input, unwrap, whole
from .namespaces import Array

NOT_A_TIME = np.iinfo(np.int64).min


def is_date(array: Array) -> bool:
    dtype = getattr(array, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "mM"


def date_type(unit: str | None) -> np.dtype[Any] | None:
    is_of_ticks = unit is not None and unit.startswith(("datetime64", "timedelta64"))
    return np.dtype(unit) if is_of_ticks else None


def ticks_of(dates: NDArray[Any]) -> NDArray[np.int64]:
    return dates.astype(dates.dtype.newbyteorder("="), copy=False).view(np.int64)


def as_ticks(given: Input) -> Input:
    """Leaves numbers as they are. NaT is a null in a vector, and otherwise masked."""
    dates = given.values
    if not is_date(dates):
        return given
    if isinstance(dates, Column):
        return given._replace(values=dates.map(ticks_of), unit=dates.dtype.name)
    ticks = ticks_of(dates)
    missing = ticks == NOT_A_TIME
    given = given._replace(values=ticks, unit=dates.dtype.name)
    if not missing.any():
        return given
    if ticks.ndim == 1 and given.hidden is None:
        return given._replace(values=Column([Chunk.where(ticks, ~missing)]))
    return given._replace(hidden=missing if given.hidden is None else missing | given.hidden)


def in_unit_of(samples: str | None, array: Array, name: str) -> Array:
    """Edges or a range as ticks, if the samples' unit is that of ticks. They may be anything that
    NumPy makes dates of, such as strings."""
    dtype = date_type(samples)
    if dtype is None:
        return array
    dates = np.asarray(whole(unwrap(array, name), name) if hasattr(array, "dtype") else array)
    if dates.dtype.kind in "OU":
        if any(getattr(each, "tzinfo", None) for each in dates.flat):
            raise refusal_of_zone(name)
        items = (getattr(each, "asm8", each) for each in dates.flat)  # pandas has nanoseconds
        dates = np.array(list(map(dtype.type, items))).reshape(dates.shape)
    if dates.dtype.kind != dtype.kind:
        raise TypeError(f"{name} is of {dates.dtype}, but the samples are of {dtype}")
    converted = dates.astype(dtype)
    if (converted.astype(dates.dtype) != dates).any():
        raise ValueError(f"{name} holds NaT, or what the samples' {dtype} cannot hold exactly")
    return ticks_of(converted)
