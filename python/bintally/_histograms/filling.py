"""Adds a call's arrays to a Histogram's state."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.arrow import Column
from .._arrays.dates import as_ticks
from .._arrays.inputs import Input, line_up, take, take_main
from .._arrays.namespaces import Array, Namespace, is_foreign
from .._arrays.views import broadcast
from .counting import Axes, Batch, PieceWithValues, batch_of, pieces, take_beside
from .labels import categorize, numbered
from .state import State, with_units

if TYPE_CHECKING:
    from .._native import Storage

_MIN_LONG_FILL, _MIN_SAMPLES_PER_CELL = 1 << 20, 64


class Arrays(NamedTuple):
    """What a fill is given. All but the labels have been unwrapped."""

    labels: Sequence[Array]  # for the last axes of Categories
    samples: Sequence[Input]
    sample: Input | None
    weights: Input | None
    where: Input | None
    axis: Axes


class Fill(NamedTuple):
    """The batch's samples are those of the storage's axes, then any values, then any categories."""

    namespace: Namespace
    batch: Batch
    axis_count: int
    has_values: bool
    category_count: int  # 0 without categories

    def pieces(self) -> Iterator[PieceWithValues]:
        for arrays, weights, mask, slice_dims in pieces(self.namespace, self.batch, True):
            values = arrays[self.axis_count] if self.has_values else None
            categories = arrays[-1] if self.category_count else None
            own = arrays[: self.axis_count]
            yield own, weights, mask, slice_dims, values, categories, self.category_count

    def add_to(self, storage: "Storage") -> None:
        for piece in self.pieces():
            try:
                _native.fill(self.namespace.place, storage, piece)
            except MemoryError:
                # Nothing was counted. A histogram outlives the call, so it cannot borrow memory.
                if self.namespace.place is None:
                    raise
                self.namespace.release_cache()
                _native.fill(self.namespace.place, storage, piece)


def _add_or_say(state: State, fill: Fill) -> None:
    """A fill that fails or is interrupted leaves the histogram as it was, or says that it has not.

    Columns come in pieces, and long fills on the CPU can be interrupted, so those are counted
    apart. For a long fill of about as many cells as samples, that would cost too much."""
    size = fill.batch.samples[0].size
    is_long = fill.namespace.place is None and size >= _MIN_LONG_FILL
    apart = None
    if fill.batch.columns or (
        is_long and size >= _MIN_SAMPLES_PER_CELL * math.prod(state.shape(True))
    ):
        apart = state.emptied().storage
        fill.add_to(apart)
    try:
        if apart is None:
            fill.add_to(state.storage)
        else:
            _native.merge(state.storage, apart)
    except (ValueError, MemoryError, OverflowError):
        raise
    except BaseException as error:
        error.add_note("The histogram may have counted some of these samples; see its totals().")
        raise


def _take_samples(arrays: Arrays, labels: Sequence[Input]) -> tuple[Namespace, list[Input]]:
    """Without axes of bins, every sample is a zero, and the widest array gives them their shape."""
    if arrays.samples:
        namespace, first = take_main(as_ticks(arrays.samples[0]), "samples")
        others = (take(namespace, as_ticks(each), "samples") for each in arrays.samples[1:])
        return namespace, [first, *others]
    given = [each for each in (arrays.sample, *labels) if each is not None]
    if not given:
        raise TypeError("a histogram that has only Categories needs their labels, or sample=")
    namespace, main = take_main(max(given, key=lambda each: each.values.ndim), "the labels")
    zeros = broadcast(namespace.duplicate(np.zeros((), np.uint8)), main.values.shape, "samples")
    return namespace, [Input(zeros, None, main.dims, main.labels)]


def _take_labels(namespace: Namespace, numbers: Input) -> Input:
    """Strings are always on the host, wherever the samples are."""
    given = take(namespace, numbers, "the labels")
    if namespace.place is None or is_foreign(numbers.values):
        return given
    return given._replace(values=namespace.duplicate(given.values))


def _without_nulls(given: Input, nulls: list[NDArray[np.bool_]]) -> Input:
    """Makes a Column one array with zeros for its nulls, and lists where those were."""
    if not isinstance(given.values, Column):
        return given
    values, own = given.values.joined()
    if own is not None:
        nulls.append(own)
        values = np.where(own, np.zeros((), values.dtype), values)
    return given._replace(values=values)


def _check_dimensions(state: State, batch: Batch, labelled: int) -> None:
    wanted = tuple(map(len, state.categories[: len(state.categories) - labelled]))
    if wanted and not batch.kept_shape:
        raise ValueError(
            "the Categories need labels, ahead of the samples; or else dimensions to stand for, "
            "from variations of the weights or from axis="
        )
    if batch.kept_shape != wanted:
        raise ValueError(
            "the dimensions that axis leaves, after any variations of the weights, have the "
            f"lengths {batch.kept_shape}, but the Categories without labels have {wanted}"
        )


def filled(state: State, arrays: Arrays, wants_squares: bool) -> State:
    """The state once it has the samples. If this fails, the old one is as it was."""
    if state.wraps:
        raise ValueError("this histogram came with a circular axis that cannot be filled here")
    labels = list(map(numbered, arrays.labels))
    namespace, inputs = _take_samples(arrays, [each.numbers for each in labels])
    main, axis_count = inputs[0], len(inputs)
    if arrays.sample is not None:
        inputs.append(line_up(take_beside(namespace, arrays.sample, "sample"), main, "sample"))
    weights = Input(np.asarray(1)) if arrays.weights is None and state.weighted else arrays.weights
    nulls: list[NDArray[np.bool_]] = []
    if labels:
        inputs += [
            line_up(_take_labels(namespace, each.numbers), main, "the labels") for each in labels
        ]
        inputs = [_without_nulls(each, nulls) for each in inputs]
        weights = weights and _without_nulls(take_beside(namespace, weights, "weights"), nulls)
    batch = batch_of(namespace, inputs, weights, arrays.where, arrays.axis)
    _check_dimensions(state, batch, len(labels))
    end = len(inputs) - len(labels)
    units = batch.units
    state = with_units(state, (*units[:axis_count], units[-1], *units[axis_count:end]))
    if weights is not None and not state.weighted:
        state = state.copied(weighted=True, squares=wants_squares or state.is_profile)
    category_count = 0
    if labels:
        columns = list(zip(batch.arrays[2 + end :], labels, strict=True))
        state, categories = categorize(namespace, state, batch, columns)
        for each in nulls:
            categories = np.where(each, -1, namespace.download(categories))
        category_count = math.prod(map(len, state.categories[-len(labels) :]))
        # An axis that has no labels yet leaves one slice, for samples that are missing.
        batch = batch._replace(
            samples=(*batch.samples[:end], categories),
            slice_dims=batch.slice_dims if category_count else 0,
        )
        category_count = max(category_count, 1)
    _add_or_say(state, Fill(namespace, batch, axis_count, end > axis_count, category_count))
    return state
