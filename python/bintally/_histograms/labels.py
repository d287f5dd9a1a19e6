"""The label of each sample, for an axis of Categories.

Integers are taken as they are. Other labels are first numbered in the order in which they come. The
numbers that occur then say which labels an axis needs, and a table takes them to their slices.
"""

import contextlib
import itertools
import math
import operator
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.arrow import Column
from .._arrays.inputs import Input, is_lazy, unwrap
from .._arrays.namespaces import Array, Namespace, is_from
from .._arrays.views import Operand
from . import uhi
from .axes import Categories
from .counting import Batch, digitized, distinct
from .state import State

_NAME = "the labels"


class Numbered(NamedTuple):
    numbers: Input
    labels: Sequence[Any] | None  # that the numbers stand for; None if they stand for themselves


def unwrap_labels(labels: Array) -> Input:
    """Strings, and whatever else is not an array of numbers, become NumPy's objects."""
    if isinstance(labels, Input):
        return labels
    if not isinstance(labels, str | bytes | list | tuple):
        with contextlib.suppress(TypeError):
            return unwrap(labels, _NAME)
    hidden = np.ma.getmaskarray(labels) if np.ma.is_masked(labels) else None
    rows: dict[Hashable, Any] = {None: labels.index} if is_from("pandas", "Series", labels) else {}
    return Input(np.asarray(labels, dtype=object), hidden, labels=rows)


def numbered(labels: Array) -> Numbered:
    if is_from("pandas", "CategoricalDtype", getattr(labels, "dtype", None)):
        codes = labels.cat.codes if hasattr(labels, "cat") else labels.codes
        # The code -1 is that of a missing label.
        return Numbered(unwrap(codes, _NAME), [*labels.dtype.categories.tolist(), None])
    given = unwrap_labels(labels)
    values = given.values
    if isinstance(values, Column):
        values, nulls = values.joined()
        given = given._replace(values=values)
        if nulls is not None:
            present, numbers = np.unique(values, return_inverse=True)
            numbers[nulls] = len(present)
            return Numbered(given._replace(values=numbers), [*present.tolist(), None])
    if is_lazy(values) or not isinstance(values, np.ndarray) or values.dtype.kind not in "OSTU":
        return Numbered(given, None)
    items = values.ravel().tolist()
    places = dict(zip(dict.fromkeys(items), itertools.count()))
    own = np.fromiter(map(places.__getitem__, items), np.int64, len(items))
    return Numbered(given._replace(values=own.reshape(values.shape)), list(places))


def _plain(label: Any) -> str | int | None:
    """None stands for all the ways of saying that a label is missing."""
    if isinstance(label, str | bytes):
        return label.decode() if isinstance(label, bytes) else label
    if label is None or type(label).__name__ in ("NAType", "NaTType"):
        return None
    # pandas makes floats of integers that have gaps.
    if isinstance(label, float | np.floating) and (math.isnan(label) or label.is_integer()):
        return None if math.isnan(label) else int(label)
    if not hasattr(label, "__index__"):
        raise TypeError(f"a label is {label!r}; labels are strings or integers")
    return operator.index(label)


def _occurring(
    namespace: Namespace, batch: Batch, numbers: Operand, labels: Sequence[Any] | None
) -> tuple[NDArray[Any], list[Any]]:
    """The numbers of the samples that are not masked, in order, and their labels."""
    found = distinct(namespace, batch._replace(samples=(numbers,), weights=None))[0]
    if found.size > _native.MAX_CATEGORIES:
        raise ValueError(
            f"there are {found.size} different labels; a fill takes up to {_native.MAX_CATEGORIES}"
        )
    present = namespace.download(found)
    own = present.tolist()
    return present, list(map(_plain, own if labels is None else map(labels.__getitem__, own)))


def _with_labels(state: State, wanted: Sequence[list[Any]]) -> State:
    """Those are for the last axes of Categories."""
    axes = list(state.categories)
    for index, labels in enumerate(wanted, len(axes) - len(wanted)):
        axis = axes[index]
        new = dict.fromkeys(itertools.filterfalse(axis._indices.__contains__, labels))
        new.pop(None, None)
        if new and not axis.grow:
            raise ValueError(
                f"{next(iter(new))!r} is not among the labels of {axis.name or 'the Categories'}; "
                "with grow=True, they would take it"
            )
        axes[index] = Categories(new) if new else axis
    is_same = all(map(operator.is_, axes, state.categories))
    return state if is_same else uhi.grown(state, tuple(axes))


def categorize(
    namespace: Namespace, state: State, batch: Batch, columns: Sequence[tuple[Operand, Numbered]]
) -> tuple[State, Operand]:
    """The state with any labels that are new, and each sample's combination of those of the last
    axes of Categories. That is negative if a label is missing."""
    occurring = [_occurring(namespace, batch, numbers, own.labels) for numbers, own in columns]
    state = _with_labels(state, [labels for _, labels in occurring])
    axes = state.categories[-len(columns) :]
    missing = -max(math.prod(map(len, axes)), 1)
    combined: Any = None
    for index, (axis, (numbers, _), (present, labels)) in enumerate(
        zip(axes, columns, occurring, strict=True)
    ):
        places = np.array(list(map(axis._indices.get, [*labels, None], itertools.repeat(-1))))
        table = np.where(places < 0, missing, places * math.prod(map(len, axes[index + 1 :])))
        ranks = digitized(namespace, [numbers], [present], _native.RIGHT_CLOSED)[0]
        own = namespace.copy(table.astype(np.int32))[namespace.finish([ranks], len(table))[0]]
        combined = own if combined is None else (combined + own).clip(missing)
    return state, namespace.view(np.asarray(combined) if namespace.is_numpy else combined, _NAME)
