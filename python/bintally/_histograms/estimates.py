"""Quantiles of a Histogram, as far as its bins tell them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays.fractions import exact_shares
from .._arrays.namespaces import Array, Namespace
from .axes import Integer, Log
from .state import State


class Estimate(NamedTuple):
    """A quantile is sure to lie from `lo` to `hi`. `value` is a guess, or NaN outside the axis."""

    value: Any
    lo: Any
    hi: Any


def running_totals(state: State) -> NDArray[Any]:
    if len(state.binned) != 1:
        raise ValueError(f"this needs one axis of bins, not {len(state.binned)}")
    return state.weights(flow=True, cumulative=True)


def estimate_quantiles(state: State, q: Array) -> Estimate:
    totals = running_totals(state)
    if not np.isfinite(totals).all() or (np.diff(totals, prepend=0) < 0).any():
        raise ValueError("a bin's sum of weights is negative or not finite")
    shares = exact_shares(Namespace(), q, "q", 1)
    fractions = np.array(shares.ratios, np.longdouble)
    fractions = fractions.reshape(*shares.shape, *(1,) * totals.ndim, 2)
    wanted = totals[..., -1:] * fractions[..., 0] / fractions[..., 1]
    cell = ((totals < wanted) | (totals == 0))[..., :-1].sum(-1, keepdims=True)
    totals = np.broadcast_to(totals, (*cell.shape[:-1], totals.shape[-1]))
    before, after = (np.take_along_axis(totals, at, -1) for at in (cell - 1, cell))
    axis = state.binned[0]
    bounds = np.concatenate([[-np.inf], axis.edges, [np.inf]])
    lo, hi = (np.where(after > 0, bounds[at], np.nan) for at in (cell, cell + 1))
    with np.errstate(all="ignore"):
        onwards = ((wanted - before) / (after - before)).astype(np.float64)
        value = lo * (1 - onwards) + hi * onwards
        if isinstance(axis, Log):
            value = lo * (hi / lo) ** onwards
        if isinstance(axis, Integer):
            value = np.minimum(np.floor(value), hi - 1)
    value = np.where((cell > 0) & (cell <= len(axis)), value, np.nan)
    return Estimate(*(each[..., 0][()] for each in (value, lo, hi)))
