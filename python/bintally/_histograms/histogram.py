import functools
import math
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.dates import as_ticks
from .._arrays.fractions import exact_shares
from .._arrays.inputs import is_lazy, take, take_main, unwrap
from .._arrays.namespaces import Array, Namespace
from .._calls.operation import adapter
from . import uhi
from .axes import Axis, BinnedAxis, Categories, Integer, Log
from .counting import Axes, Batch, batch_of, fill
from .locks import Lock
from .state import (
    State,
    adopted_state,
    empty_state,
    with_unit_weights,
    with_units,
)

_PICKLE_FORMAT = 1
_MIN_LONG_FILL, _MIN_SAMPLES_PER_CELL = 1 << 20, 64


class Totals(NamedTuple):
    """Where every sample went: `total` is the sum of the rest. Missing samples are NaN or null."""

    total: int
    in_range: int
    below: int
    above: int
    missing: int
    masked: int


class Estimate(NamedTuple):
    """A quantile is sure to lie from `lo` to `hi`. `value` is a guess, or NaN outside the axis."""

    value: Any
    lo: Any
    hi: Any


def _fill_or_say(namespace: Namespace, state: State, batch: Batch) -> None:
    """A fill that fails or is interrupted leaves the histogram as it was, or says that it has not.

    Columns come in pieces, and long fills on the CPU can be interrupted, so those are counted
    apart. For a long fill of about as many cells as samples, that would cost too much."""
    size = batch.samples[0].size
    is_long = namespace.place is None and size >= _MIN_LONG_FILL
    if batch.columns or (is_long and size >= _MIN_SAMPLES_PER_CELL * math.prod(state.shape(True))):
        apart = empty_state(state.categories, state.binned, state.weighted, state.squares)
        fill(namespace, apart.storage, batch)
        add = functools.partial(_native.merge, state.storage, apart.storage)
    else:
        add = functools.partial(fill, namespace, state.storage, batch)
    try:
        add()
    except (ValueError, MemoryError, OverflowError):
        raise
    except BaseException as error:
        error.add_note("The histogram may have counted some of these samples; see its totals().")
        raise


class Histogram:
    """A histogram that is filled again and again, and stays exact through sums, pickles and files.

    It can be filled from host and GPU arrays alike, and from several threads. What is read from it
    comes as NumPy arrays. It follows UHI's protocols, so `hist` and `mplhep` take it.

    Once it is given weights, its values are their exact sums, each rounded once to float64, and a
    sample without a weight has the weight 1. With `variances=False` their squares are not summed,
    which is quicker.

    >>> from bintally import Even, Log
    >>> h = Histogram(Even(2, 0, 1), Log(2, 1, 100))
    >>> h.fill([0.1, 0.7, 0.7], [5, 50, 500], weights=[1, 0.5, 2]).values()
    array([[1. , 0. ],
           [0. , 0.5]])
    >>> (h + h).totals()
    Totals(total=6, in_range=4, below=0, above=2, missing=0, masked=0)
    """

    kind = "COUNT"  # UHI's word for a histogram that is not a profile
    __array_ufunc__ = None  # so that NumPy leaves `+` to this class

    def __init__(self, *axes: Axis, variances: bool = True) -> None:
        categories = tuple(axis for axis in axes if isinstance(axis, Categories))
        binned = tuple(axis for axis in axes[len(categories) :] if isinstance(axis, BinnedAxis))
        if not binned or len(categories) + len(binned) != len(axes):
            raise TypeError(
                "the axes must be any Categories, then one or more of Integer, Even, Log and Edges"
            )
        self._start(empty_state(categories, binned), variances)

    def _start(self, state: State, variances: bool = True) -> Self:
        self._state = state
        self._wants_squares = variances
        self._lock = Lock()
        return self

    @contextmanager
    def _held(self) -> Iterator[State]:
        with self._lock:
            yield self._state

    @property
    def axes(self) -> tuple[Any, ...]:
        return *self._state.categories, *self._state.binned

    @property
    def weighted(self) -> bool:
        return self._state.weighted

    def __repr__(self) -> str:
        return f"Histogram({', '.join(map(repr, self.axes))})"

    def fill(
        self, *samples: Array, weights: Array = None, where: Array = None, axis: Axes = None
    ) -> Self:
        """Add an array of samples for each axis of bins, and return the histogram.

        `weights` and the mask `where` broadcast to the samples. With Categories, `axis` names the
        dimensions to count over, and the others must have the lengths of the Categories. Dask's
        arrays are computed now, a chunk at a time.

        >>> image = np.array([[[0, 1], [1, 1]]], np.uint8)
        >>> h = Histogram(Categories(["grey", "alpha"], name="channel"), Integer(2))
        >>> h.fill(image, axis=(0, 1)).values()
        array([[1, 1],
               [0, 2]])
        """
        if len(samples) != len(self._state.binned):
            raise TypeError(
                f"{len(samples)} arrays of samples were given for {len(self._state.binned)} axes; "
                "weights go by name"
            )
        given = [unwrap(each, "samples") for each in samples]
        weights = None if weights is None else unwrap(weights, "weights")
        where = None if where is None or where is True else unwrap(where, "where")
        if any(each and is_lazy(each.values) for each in (*given, weights, where)):
            blank = self.copy()
            blank.clear()
            return self.__iadd__(adapter("dask").fill(blank, given, weights, where, axis))
        namespace, first = take_main(as_ticks(given[0]), "samples")
        inputs = [first, *(take(namespace, as_ticks(each), "samples") for each in given[1:])]
        with self._held() as state:
            if state.wraps:
                raise ValueError(
                    "this histogram came with a circular axis that cannot be filled here"
                )
            if weights is None and state.weighted:
                weights = 1
            batch = batch_of(namespace, inputs, weights, where, axis)
            state = with_units(state, batch.units)
            if batch.kept_shape != (wanted := tuple(map(len, state.categories))):
                raise ValueError(
                    f"the dimensions that axis leaves have the lengths {batch.kept_shape}, "
                    f"but the Categories have {wanted}"
                )
            if weights is not None and not state.weighted:
                state = with_unit_weights(state, self._wants_squares)
            _fill_or_say(namespace, state, batch)
            self._state = state
        return self

    def clear(self) -> None:
        """Empty every bin, and forget that there were weights."""
        with self._held() as state:
            self._state = empty_state(state.categories, state.binned)._replace(wraps=state.wraps)

    def copy(self) -> Self:
        """Return an equal histogram that shares nothing with this one."""
        with self._held() as state:
            blank = empty_state(state.categories, state.binned, state.weighted, state.squares)
            _native.merge(blank.storage, state.storage)
        copy = type(self).__new__(type(self))
        return copy._start(state._replace(storage=blank.storage), self._wants_squares)

    def __iadd__(self, other: "Histogram") -> Self:
        if not isinstance(other, Histogram):
            return NotImplemented
        if other is self:
            other = self.copy()
        first, second = (self, other) if id(self) < id(other) else (other, self)
        with first._lock, second._lock:
            added = other._state
            own = uhi.with_labels_of_sum(self._state, added)
            for ours, theirs in zip(own.binned, added.binned, strict=False):
                if ours.name and theirs.name and ours.name != theirs.name:
                    warnings.warn(f"adding the axis {theirs.name!r} to {ours.name!r}", stacklevel=2)
            if added.weighted and not own.weighted:
                own = with_unit_weights(own, added.squares)
            _native.merge(own.storage, added.storage)
            self._state = own
        return self

    def __add__(self, other: "Histogram") -> Self:
        return self.copy().__iadd__(other)

    def __radd__(self, other: int) -> Self:
        """So that sum() can start from 0."""
        return self.copy() if isinstance(other, int) and other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        """Whether the axes and the whole exact contents are the same."""
        if not isinstance(other, Histogram):
            return NotImplemented
        return self.axes == other.axes and self._exported() == other._exported()

    def _exported(self) -> bytes:
        with self._held() as state:
            return _native.export(state.storage)

    def values(self, flow: bool = False) -> NDArray[Any]:
        """Return the int64 counts, or with weights their float64 sums.

        With `flow`, each axis of bins has two more: the samples below it, and those above.
        """
        with self._held() as state:
            return state.values(flow)

    def variances(self, flow: bool = False) -> NDArray[Any] | None:
        """Return the sums of the squared weights, or None if those were not kept."""
        with self._held() as state:
            if not state.weighted:
                return state.values(flow)
            return state.read(_native.SQUARES, flow) if state.squares else None

    def counts(self, flow: bool = False) -> NDArray[Any] | None:
        """Return the number of samples in each bin, whatever their weights.

        This is None if another program saved the histogram with only its sums.
        """
        with self._held() as state:
            return state.read(_native.COUNTS, flow) if state.counted else None

    def totals(self) -> Totals:
        """Account for every sample."""
        with self._held() as state:
            return Totals(*_native.totals(state.storage))

    def to_numpy(self) -> tuple[NDArray[Any], ...]:
        """Return the values, and then the edges of each axis of bins."""
        return self.values(), *(axis.edges for axis in self._state.binned)

    def _running_totals(self) -> NDArray[Any]:
        with self._held() as state:
            if len(state.binned) > 1:
                raise ValueError(f"this needs one axis of bins, not {len(state.binned)}")
            return state.values(flow=True, cumulative=True)

    def cdf(self) -> NDArray[np.float64]:
        """Return the share of the samples, or of the weight, that lies in or before each bin.

        Samples below and above the axis take their shares too.

        >>> Histogram(Integer(3)).fill([0, 1, 1, 7]).cdf()
        array([0.25, 0.75, 0.75])
        """
        totals = self._running_totals()
        with np.errstate(invalid="ignore", divide="ignore"):
            shares: NDArray[np.float64] = totals[..., 1:-1] / totals[..., -1:]
        return shares

    def quantile(self, q: Array) -> Estimate:
        """Estimate quantiles. The dimensions of `q` come first, and then any Categories.

        >>> Histogram(Integer(10, 0, 10)).fill([5, 12, 14, 16, 18, 95]).quantile(0.5)
        Estimate(value=np.float64(15.0), lo=np.float64(10.0), hi=np.float64(20.0))
        """
        totals = self._running_totals()
        if not np.isfinite(totals).all() or (np.diff(totals, prepend=0) < 0).any():
            raise ValueError("a bin's sum of weights is negative or not finite")
        shares = exact_shares(Namespace(), q, "q", 1)
        fractions = np.array(shares.ratios, np.longdouble)
        fractions = fractions.reshape(*shares.shape, *(1,) * totals.ndim, 2)
        wanted = totals[..., -1:] * fractions[..., 0] / fractions[..., 1]
        cell = ((totals < wanted) | (totals == 0))[..., :-1].sum(-1, keepdims=True)
        totals = np.broadcast_to(totals, (*cell.shape[:-1], totals.shape[-1]))
        before, after = (np.take_along_axis(totals, at, -1) for at in (cell - 1, cell))
        axis = self._state.binned[0]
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

    def __getstate__(self) -> dict[str, Any]:
        with self._held() as state:
            return {
                "format": _PICKLE_FORMAT,
                "categories": state.categories,
                "names": [axis.name for axis in state.binned],
                "state": _native.export(state.storage),
                "counted": state.counted,
                "variances": self._wants_squares,
                "units": list(state.units),
                "wraps": state.wraps,
            }

    def __setstate__(self, saved: Mapping[str, Any]) -> None:
        if saved["format"] != _PICKLE_FORMAT:
            raise ValueError(f"the pickle's format {saved['format']} is that of a later bintally")
        state = adopted_state(saved["categories"], saved["names"], _native.restore(saved["state"]))
        state = state._replace(counted=saved["counted"], wraps=saved.get("wraps", False))
        self._start(with_units(state, saved.get("units", ())), saved["variances"])

    def _to_uhi_(self) -> dict[str, Any]:
        with self._held() as state:
            return uhi.describe_for_library(state, self._wants_squares)

    @classmethod
    def _of(cls, loaded: uhi.Loaded) -> Self:
        if loaded.edited:
            message = "the histogram was changed after bintally saved it"
            warnings.warn(f"{message}, so its exact state is left aside", stacklevel=3)
        return cls.__new__(cls)._start(loaded.state, loaded.wants_squares)

    @classmethod
    def _from_uhi_(cls, description: Mapping[str, Any]) -> Self:
        return cls._of(uhi.read_from_library(description))

    @classmethod
    def from_uhi(cls, other: Any) -> Self:
        """Convert another library's histogram that follows UHI, or the dict that describes one."""
        if not hasattr(other, "_to_uhi_"):
            return cls._of(uhi.read_from_library(other))
        has_variances = not hasattr(other, "variances") or other.variances() is not None
        return cls._of(uhi.read_from_library(other._to_uhi_(), has_variances))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write UHI JSON that loses nothing, as the command line does.

        An existing file is replaced only once the new one is whole.
        """
        from .files import save_json  # slow to import

        with self._held() as state:
            description = uhi.describe(state, self._wants_squares)
        save_json(description, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], name: str | None = None) -> Self:
        """Read UHI JSON from any program. `name` picks one of several histograms in the file."""
        from .files import load_json

        try:
            return cls._of(uhi.read(load_json(path), name))
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None
