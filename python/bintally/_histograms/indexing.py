"""UHI's indexing, and projections.

Each index becomes a Choice, which says where the slots of its axis go. Together they pair the old
cells with the new, and the library adds those up exactly.
"""

import functools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .axes import Axis, BinnedAxis, Categories
from .state import State

_EVERYTHING = slice(None)


class Choice(NamedTuple):
    """An axis of bins has a slot below and one above. An axis that is gone leaves one slot."""

    sources: NDArray[np.int64]  # rising
    targets: NDArray[np.int64]
    axis: Axis | None


def _slots(axis: Axis | None) -> int:
    return 1 if axis is None else len(axis) + 2 * isinstance(axis, BinnedAxis)


def _summed(start: int, stop: int) -> Choice:
    sources = np.arange(start, stop)
    return Choice(sources, np.zeros_like(sources), None)


def _place(axis: Axis, item: Any) -> int:
    """A place that an item locates may be -1, below the axis, but a number counts from the end."""
    if callable(item):
        return operator.index(item(axis))
    if isinstance(item, str) and isinstance(axis, Categories):
        return axis.index(item)
    if isinstance(item, bool) or not hasattr(item, "__index__"):
        raise TypeError(f"{item!r} is not an index of {axis!r}; for a value, use bintally.loc()")
    number = operator.index(item)
    return number + len(axis) if number < 0 else number


def _one_slot(axis: Axis, item: Any) -> int:
    flow = isinstance(axis, BinnedAxis)
    place, beyond = _place(axis, item), flow and callable(item)
    if isinstance(axis, BinnedAxis) and axis._is_closed and hasattr(item, "offset"):
        place -= hasattr(item, "value") and axis._number(item.value) == axis._exact_edges[-1].item()
    if not -beyond <= place < len(axis) + beyond:
        raise IndexError(f"{item!r} is outside an axis of {len(axis)}")
    return place + flow


def _is_sum(step: Any) -> bool:
    """That of Python, NumPy or bintally."""
    return getattr(step, "__name__", None) == "sum"


def _some_categories(axis: Categories, places: Sequence[int]) -> Choice:
    if len(set(places)) < len(places):
        raise IndexError("a category is chosen twice")
    order = np.argsort(places)
    labels = Categories(map(axis.__getitem__, places), grow=axis.grow, **axis._names)
    return Choice(np.array(places, np.int64)[order], order, labels)


def _some_bins(axis: BinnedAxis, start: int, stop: int, factor: int) -> Choice:
    bins = (stop - start) // factor
    if bins < 1:
        raise IndexError(f"bins {start} to {stop} of {len(axis)}, in groups of {factor}, make none")
    sources = np.arange(len(axis) + 2)
    targets = ((sources - 1 - start) // factor).clip(-1, bins) + 1
    return Choice(sources, targets, axis._part(start, bins, factor))


def _sliced(axis: Axis, item: slice) -> Choice:
    flow, length = isinstance(axis, BinnedAxis), len(axis)
    if item == _EVERYTHING:
        return Choice(np.arange(_slots(axis)), np.arange(_slots(axis)), axis)

    def bound(given: Any, usual: int) -> int:
        reach = flow and _is_sum(item.step) and (given is None or callable(given))
        return min(max(usual if given is None else _place(axis, given), -reach), length + reach)

    start, stop = bound(item.start, -1), bound(item.stop, length + 1)
    if _is_sum(item.step):
        return _summed(start + flow, stop + flow)
    factor = 1 if item.step is None else getattr(item.step, "factor", None)
    if isinstance(axis, BinnedAxis) and factor is not None:
        return _some_bins(axis, start, stop, operator.index(factor))
    if isinstance(axis, Categories) and item.step is None:
        return _some_categories(axis, range(start, stop))
    raise TypeError(f"the step is {item.step!r}; it must be sum or, for bins, bintally.rebin()")


def _choice(axis: Axis, item: Any) -> Choice:
    if _is_sum(item) or hasattr(item, "factor"):
        item = slice(None, None, item)
    if isinstance(item, slice):
        return _sliced(axis, item)
    if isinstance(item, list) and isinstance(axis, Categories):
        return _some_categories(axis, [_one_slot(axis, each) for each in item])
    slot = _one_slot(axis, item)
    return _summed(slot, slot + 1)


def axis_number(axes: Sequence[Axis], key: int | str) -> int:
    names = [axis.name for axis in axes]
    if isinstance(key, str):
        if names.count(key) != 1:
            raise KeyError(f"{names.count(key)} axes are named {key!r}; their names are {names}")
        return names.index(key)
    if not -len(axes) <= operator.index(key) < len(axes):
        raise IndexError(f"there is no axis {key} among {len(axes)}")
    return operator.index(key) % len(axes)


def _item_for_each(axes: Sequence[Axis], index: Any) -> list[Any]:
    if isinstance(index, Mapping):
        given = {axis_number(axes, key): item for key, item in index.items()}
        if len(given) < len(index):
            raise IndexError("an axis is given twice")
        return [given.get(number, _EVERYTHING) for number in range(len(axes))]
    items = list(index) if isinstance(index, tuple) else [index]
    gaps = [at for at, item in enumerate(items) if item is Ellipsis]
    if len(gaps) == 1:
        items[gaps[0] : gaps[0] + 1] = [_EVERYTHING] * (len(axes) - len(items) + 1)
    if len(items) != len(axes) or len(gaps) > 1:
        raise IndexError(
            f"{len(items)} indices were given for {len(axes)} axes; one ... stands for the rest"
        )
    return items


def _combined(
    slots: Sequence[NDArray[np.int64]], lengths: Sequence[int], order: Sequence[int]
) -> NDArray[np.int64]:
    """The number of every combination of some slots, when the axes are in that order."""
    strides = {
        axis: math.prod(lengths[later] for later in order[at + 1 :])
        for at, axis in enumerate(order)
    }
    steps = [each * strides.get(axis, 0) for axis, each in enumerate(slots)]
    return functools.reduce(np.add.outer, steps, np.zeros((), np.int64)).ravel()


def _cells(
    slots: Sequence[NDArray[np.int64]],
    axes: Sequence[Axis | None],
    order: Sequence[int],
    state: State,
    accounts: bool,
) -> NDArray[np.int64]:
    """The cells of a storage with these axes. With `accounts`, each slice's two cells for missing
    and masked samples are among them. `state` tells which axes were of categories."""
    split, lengths = len(state.categories), list(map(_slots, axes))
    of_bins = [axis - split for axis in order if axis >= split]
    slices = _combined(slots[:split], lengths[:split], [axis for axis in order if axis < split])
    bins = _combined(slots[split:], lengths[split:], of_bins) + (not of_bins)
    missing = math.prod(lengths[split:]) if of_bins else 3
    own = np.append(bins, [missing, missing + 1]) if accounts else bins
    return np.add.outer(slices * (missing + 2), own).ravel()


def _chosen(state: State, choices: Sequence[Choice], order: Sequence[int]) -> State:
    """`order` lists the axes that remain."""
    axes, split = state.axes, len(state.categories)
    kept = [choice.axis for choice in choices]
    pairs = list(zip(axes, choices, strict=True))
    of_bins = [number - split for number in order if number >= split]
    units = state.units and (
        *([state.units[number] for number in of_bins] or [None]),
        *state.units[max(len(state.binned), 1) :],
    )
    result = state.emptied(
        categories=tuple(kept[number] for number in order if number < split),
        binned=tuple(kept[split + number] for number in of_bins),
        units=units,
        wraps=state.wraps or any(_stops_wrapping(axis, choice.axis) for axis, choice in pairs),
    )
    # Samples that are in no bin belong to a part only if that has all the bins and categories.
    accounts = all(len(choice.sources) == _slots(axis) for axis, choice in pairs)
    sources = _cells([each.sources for each in choices], axes, range(len(axes)), state, accounts)
    targets = _cells([each.targets for each in choices], kept, order, state, accounts)
    _native.merge_cells(result.storage, state.storage, sources, targets)
    return result


def _stops_wrapping(old: Axis, new: Axis | None) -> bool:
    return isinstance(new, BinnedAxis) and isinstance(old, BinnedAxis) and old.traits != new.traits


def indexed(state: State, index: Any) -> State:
    choices = list(map(_choice, state.axes, _item_for_each(state.axes, index)))
    return _chosen(state, choices, [at for at, each in enumerate(choices) if each.axis is not None])


def projected(state: State, keys: Sequence[int | str]) -> State:
    order = [axis_number(state.axes, key) for key in keys]
    if len(set(order)) < len(order):
        raise ValueError("an axis is given twice")
    are_bins = [number >= len(state.categories) for number in order]
    if are_bins != sorted(are_bins):
        raise ValueError("Categories must come before the axes of bins")
    items = (_EVERYTHING if number in order else sum for number in range(len(state.axes)))
    return _chosen(state, list(map(_choice, state.axes, items)), order)


def pooled(state: State) -> State:
    """The same, with all missing and masked samples in the first category. Those without a label
    are counted in whichever is first at the time of their fill."""
    slices = max(math.prod(map(len, state.categories)), 1)
    cells = (math.prod(map(_slots, state.binned)) if state.binned else 3) + 2
    sources = np.arange(slices * cells)
    targets = sources.copy().reshape(slices, cells)
    targets[:, -2:] = targets[0, -2:]
    result = state.emptied()
    _native.merge_cells(result.storage, state.storage, sources, targets.ravel())
    return result
