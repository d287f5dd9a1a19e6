import itertools
import numbers
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.inputs import is_lazy, unwrap
from .._arrays.namespaces import Array
from .._calls.operation import adapter
from . import uhi
from .axes import Axis, BinnedAxis, Categories
from .counting import Axes
from .estimates import Estimate, estimate_quantiles, running_totals
from .filling import Arrays, filled
from .indexing import indexed, pooled, projected
from .locks import Lock
from .state import State, adopted_state, empty_state, with_units
from .statistics import MERGING, Statistic, bits_of, checked_ddof, names_in

# The second brought labels of axes, categories that grow, and version 2 of the exported state.
_PICKLE_FORMAT = 2


class Totals(NamedTuple):
    """Where every sample went: `total` is the sum of the rest. Missing samples are NaN or null."""

    total: int
    in_range: int
    below: int
    above: int
    missing: int
    masked: int


def _effective_counts(state: State, flow: bool) -> NDArray[Any]:
    weights = state.weights(flow)
    if not state.weighted:
        return weights
    squares = state.read(_native.SQUARES, flow)
    is_known = np.isfinite(squares) & (squares >= np.finfo(np.float64).tiny)
    ratios = np.divide(weights, squares, out=np.where(weights == 0, 0, np.nan), where=is_known)
    return np.asarray(weights * ratios)


class Histogram:
    """A histogram that is filled again and again, and stays exact through sums, pickles and files.

    It can be filled from host and GPU arrays alike, and from several threads. What is read from it
    comes as NumPy arrays. It follows UHI's protocols, so `hist` and `mplhep` take it.

    Once it is given weights, its values are their exact sums, each rounded once to float64, and a
    sample without a weight has the weight 1. With `variances=False` their squares are not summed,
    which is quicker.

    With `statistics`, every sample has a value, and each bin keeps those of "sum", "mean", "var",
    "std", "min" and "max" of its values. With any of the first four it is a profile, whose `values`
    are the means. A profile always sums the squares of its weights.

    >>> from bintally import Even, Log
    >>> h = Histogram(Even(2, 0, 1), Log(2, 1, 100))
    >>> h.fill([0.1, 0.7, 0.7], [5, 50, 500], weights=[1, 0.5, 2]).values()
    array([[1. , 0. ],
           [0. , 0.5]])
    >>> (h + h).totals()
    Totals(total=6, in_range=4, below=0, above=2, missing=0, masked=0)
    """

    __array_ufunc__ = None  # so that NumPy leaves `+` and `*` to this class
    __iter__ = None  # as indexing would otherwise make it look like a sequence

    def __init__(
        self, *axes: Axis, variances: bool = True, statistics: Statistic | Sequence[Statistic] = ()
    ) -> None:
        categories = tuple(axis for axis in axes if isinstance(axis, Categories))
        binned = tuple(axis for axis in axes[len(categories) :] if isinstance(axis, BinnedAxis))
        if not axes or len(categories) + len(binned) != len(axes):
            raise TypeError(
                "give one or more axes: any Categories, then any Integer, Even, Log and Edges"
            )
        wanted = bits_of(names_in(statistics, MERGING))
        self._start(empty_state(categories, binned, wanted), variances)

    def _start(self, state: State, variances: bool = True) -> Self:
        self._state = state
        self._wants_squares = variances
        self._lock = Lock()
        return self

    def _like(self, state: State) -> Self:
        return type(self).__new__(type(self))._start(state, self._wants_squares)

    @contextmanager
    def _held(self) -> Iterator[State]:
        with self._lock:
            yield self._state

    @property
    def axes(self) -> tuple[Any, ...]:
        return self._state.axes

    @property
    def weighted(self) -> bool:
        return self._state.weighted

    @property
    def kind(self) -> str:
        """UHI's word for it: "MEAN" for a profile, and otherwise "COUNT"."""
        return "MEAN" if self._state.is_profile else "COUNT"

    @property
    def statistics(self) -> tuple[str, ...]:
        """Those of the values that `statistic` can give, which may be more than were asked for."""
        return tuple(name for name, bit in MERGING.items() if self._state.statistics >> bit & 1)

    @property
    def nbytes(self) -> int:
        """The memory that the bins take now, on the host and any GPU."""
        with self._held() as state:
            return _native.describe(state.storage)[5]

    def __repr__(self) -> str:
        statistics = [f"statistics={list(self.statistics)}"] if self.statistics else []
        return f"Histogram({', '.join([*map(repr, self.axes), *statistics])})"

    def _repr_svg_(self) -> str | None:
        from .picture import svg_of  # only notebooks need it

        with self._held() as state:
            return svg_of(state)

    def fill(
        self,
        *samples: Array,
        sample: Array = None,
        weights: Array = None,
        where: Array = None,
        axis: Axes = None,
    ) -> Self:
        """Add an array for each axis, and return the histogram.

        Categories take a label for each sample, or one for all. `sample` has the values that the
        statistics are of. It, the labels, `weights` and the mask `where` broadcast to the samples.
        A sample is missing if its value is NaN or its label None. Dask's arrays are computed now, a
        chunk at a time.

        >>> from bintally import Even, Integer
        >>> h = Histogram(Categories(grow=True), Even(2, 0, 1), statistics="mean")
        >>> h.fill(["mu", "e", "mu"], [0.1, 0.1, 0.2], sample=[1, 5, 2])["mu", :].values()
        array([1.5, nan])

        The first Categories may go without labels, and then stand for dimensions. Weights with one
        more dimension than the samples are variations, and that first dimension is one of them.
        With `axis`, which names the dimensions to count over, so are those that it leaves.

        >>> image = np.array([[[0, 1], [1, 1]]], np.uint8)
        >>> h = Histogram(Categories(["grey", "alpha"], name="channel"), Integer(2))
        >>> h.fill(image, axis=(0, 1)).values()
        array([[1, 1],
               [0, 2]])
        """
        own = self._state
        labelled = len(samples) - len(own.binned)
        if not 0 <= labelled <= len(own.categories):
            raise TypeError(
                f"{len(samples)} arrays of samples were given for {len(own.axes)} axes; "
                "sample and weights go by name"
            )
        if (sample is None) == bool(own.statistics):
            raise TypeError("sample= goes with a histogram that has statistics, and only with that")
        arrays = Arrays(
            samples[:labelled],
            [unwrap(each, "samples") for each in samples[labelled:]],
            None if sample is None else unwrap(sample, "sample"),
            None if weights is None else unwrap(weights, "weights"),
            None if where is None or where is True else unwrap(where, "where"),
            axis,
        )
        given = (*arrays.samples, arrays.sample, arrays.weights, arrays.where)
        if any(map(is_lazy, [*arrays.labels, *(each.values for each in given if each)])):
            blank = self._like(empty_state(own.categories, own.binned, own.statistics))
            blank._state = blank._state._replace(wraps=own.wraps)
            blank._wants_squares = own.squares if own.weighted else self._wants_squares
            return self.__iadd__(adapter("dask").fill(blank, arrays))
        with self._held() as state:
            self._state = filled(state, arrays, self._wants_squares)
        return self

    def clear(self) -> None:
        """Empty every bin, and forget that there were weights."""
        with self._held() as state:
            blank = empty_state(state.categories, state.binned, state.statistics)
            self._state = blank._replace(wraps=state.wraps)

    def copy(self) -> Self:
        """Return an equal histogram that shares nothing with this one."""
        with self._held() as state:
            return self._like(state.copied())

    def _part(self, state: State) -> Any:
        return self._like(state) if state.axes else state.values(False).item()

    def __getitem__(self, index: Any) -> Any:
        """Pick, slice, rebin or sum each axis, as UHI describes. All of it is exact.

        What a slice cuts off goes to the bins below and above. A sum takes those in too, unless it
        has an end on their side. A dict gives the indices of some axes, by number or by name, and a
        list picks categories. If no axis is left, the result is a number.

        >>> from bintally import Even, loc, rebin
        >>> h = Histogram(Even(10, 0, 1)).fill([0.1, 0.3, 0.5, 0.5, 0.9])
        >>> h[loc(0.2) : loc(0.8) : rebin(2)].values(flow=True)
        array([1, 1, 2, 0, 1])
        >>> h[loc(0.5)], h[3::sum]
        (2, 4)
        """
        with self._held() as state:
            return self._part(indexed(state, index))

    def project(self, *axes: int | str) -> Any:
        """Keep these axes, given by number or by name, and sum over the rest and their flow bins.

        >>> from bintally import Integer
        >>> h = Histogram(Integer(2, name="x"), Integer(2, name="y")).fill([0, 0, 1], [0, 7, 1])
        >>> h.project("x").values()
        array([2, 1])
        """
        with self._held() as state:
            return self._part(projected(state, axes))

    def _scaled(self, state: State, multiplier: Any, divisor: Any) -> State:
        if state.is_profile:
            raise TypeError(
                "a profile cannot be scaled, as that could mean its weights or its values; "
                "scale those before the fill"
            )
        if divisor == 0:
            raise ZeroDivisionError("a histogram cannot be divided by zero")
        squares = state.squares if state.weighted else self._wants_squares
        scaled = state.copied(weighted=True, squares=squares)
        _native.scale(scaled.storage, float(multiplier), float(divisor))
        return scaled

    def __mul__(self, factor: float) -> Self:
        """Scale every weight. Each sum is rounded once, and the counts of samples stay.

        >>> from bintally import Integer
        >>> h = Histogram(Integer(2)).fill([0, 0, 1]) * 0.5
        >>> h.values(), h.variances()
        (array([1. , 0.5]), array([0.5 , 0.25]))
        """
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        with self._held() as state:
            return self._like(self._scaled(state, factor, 1))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Self:
        if not isinstance(divisor, numbers.Real):
            return NotImplemented
        with self._held() as state:
            return self._like(self._scaled(state, 1, divisor))

    def __imul__(self, factor: float) -> Self:
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        with self._held() as state:
            self._state = self._scaled(state, factor, 1)
        return self

    def __itruediv__(self, divisor: float) -> Self:
        if not isinstance(divisor, numbers.Real):
            return NotImplemented
        with self._held() as state:
            self._state = self._scaled(state, 1, divisor)
        return self

    def __iadd__(self, other: "Histogram") -> Self:
        if not isinstance(other, Histogram):
            return NotImplemented
        if other is self:
            other = self.copy()
        first, second = (self, other) if id(self) < id(other) else (other, self)
        with first._lock, second._lock:
            own, added = uhi.lined_up(self._state, other._state)
            for ours, theirs in zip(own.binned, added.binned, strict=False):
                if ours.name and theirs.name and ours.name != theirs.name:
                    warnings.warn(f"adding the axis {theirs.name!r} to {ours.name!r}", stacklevel=2)
            if added.weighted and not own.weighted:
                own = own.copied(weighted=True, squares=added.squares)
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
            return _native.export((pooled(state) if state.categories else state).storage)

    def values(self, flow: bool = False) -> NDArray[Any]:
        """Return the int64 counts, or with weights their float64 sums. A profile gives its means.

        With `flow`, each axis of bins has two more: the samples below it, and those above.
        """
        with self._held() as state:
            return state.values(flow)

    def variances(self, flow: bool = False) -> NDArray[Any] | None:
        """Return the variance of each of the `values`, or None if what that needs was not kept.

        These are the sums of the squared weights. For a profile they are the variances of the
        means: `statistic("var", ddof=1)` over `counts()`.
        """
        with self._held() as state:
            if state.is_profile:
                if not state.statistics >> _native.VARIANCE & 1:
                    return None
                spreads = state.statistic(_native.VARIANCE, flow, 1)
                spreads /= _effective_counts(state, flow)
                return spreads
            if not state.weighted:
                return state.values(flow)
            return state.read(_native.SQUARES, flow) if state.squares else None

    def counts(self, flow: bool = False) -> NDArray[Any] | None:
        """Return the number of samples in each bin, whatever their weights.

        This is None if another program saved the histogram with only its sums. A weighted profile
        gives the effective number that UHI asks for: the squared sum of the weights, over the sum
        of their squares. That is NaN if the second sum is beyond the range of a double.
        """
        with self._held() as state:
            if state.is_profile:
                return _effective_counts(state, flow)
            return state.read(_native.COUNTS, flow) if state.counted else None

    def statistic(self, name: Statistic, flow: bool = False, *, ddof: int = 0) -> NDArray[Any]:
        """Return "count", or one of `statistics`, for each bin. It is exact, and rounded once.

        An empty bin has the count 0 and the sum 0, and otherwise NaN. With weights, sums, means and
        variances are weighted, and a variance divides by sum(w) - ddof * sum(w**2) / sum(w).

        >>> from bintally import Integer
        >>> h = Histogram(Integer(1), statistics="var").fill([0, 0], sample=[1e15, 1e15 + 1])
        >>> h.statistic("var")
        array([0.25])
        """
        (own,) = names_in([name], MERGING)
        with self._held() as state:
            if own == "count" and state.counted:
                return state.read(_native.COUNTS, flow)
            if own not in self.statistics:
                raise ValueError(f"the histogram does not keep {own!r}; it has {self.statistics}")
            return state.statistic(MERGING[own], flow, checked_ddof(ddof))

    def totals(self) -> Totals:
        """Account for every sample."""
        with self._held() as state:
            return Totals(*_native.totals(state.storage))

    def to_numpy(self) -> tuple[NDArray[Any], ...]:
        """Return the values, and then the edges of each axis of bins."""
        return self.values(), *(axis.edges for axis in self._state.binned)

    def cdf(self) -> NDArray[np.float64]:
        """Return the share of the samples, or of the weight, that lies in or before each bin.

        Samples below and above the axis take their shares too.

        >>> from bintally import Integer
        >>> Histogram(Integer(3)).fill([0, 1, 1, 7]).cdf()
        array([0.25, 0.75, 0.75])
        """
        with self._held() as state:
            totals = running_totals(state)
        with np.errstate(invalid="ignore", divide="ignore"):
            shares: NDArray[np.float64] = totals[..., 1:-1] / totals[..., -1:]
        return shares

    def quantile(self, q: Array) -> Estimate:
        """Estimate quantiles. The dimensions of `q` come first, and then any Categories.

        >>> from bintally import Integer
        >>> Histogram(Integer(10, 0, 10)).fill([5, 12, 14, 16, 18, 95]).quantile(0.5)
        Estimate(value=np.float64(15.0), lo=np.float64(10.0), hi=np.float64(20.0))
        """
        with self._held() as state:
            return estimate_quantiles(state, q)

    def __getstate__(self) -> dict[str, Any]:
        with self._held() as state:
            return {
                "format": _PICKLE_FORMAT,
                "categories": state.categories,
                "names": [axis.name for axis in state.binned],
                "labels": [axis._names["label"] for axis in state.binned],
                "state": _native.export(state.storage),
                "counted": state.counted,
                "variances": self._wants_squares,
                "units": list(state.units),
                "wraps": state.wraps,
            }

    def __setstate__(self, saved: Mapping[str, Any]) -> None:
        if saved["format"] > _PICKLE_FORMAT:
            raise ValueError(f"the pickle's format {saved['format']} is that of a later bintally")
        names = list(itertools.zip_longest(saved["names"], saved.get("labels", ())))
        state = adopted_state(saved["categories"], names, _native.restore(saved["state"]))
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
