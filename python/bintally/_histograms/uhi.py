"""A Histogram's state as src/uhi takes and gives it, and its passage through other libraries."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .. import _native
from .axes import Categories
from .state import State, adopted_state


class Labels(NamedTuple):
    """The fields of bty_labels."""

    # For each axis: its name, its labels, its own label, and if it grows, how many were declared.
    categories: Sequence[Sequence[Any]]
    names: Sequence[str | None]
    titles: Sequence[str | None]
    units: Sequence[str | None] | None
    uncounted: bool
    wraps: bool
    no_variances: bool
    binless: bool


class Loaded(NamedTuple):
    state: State
    wants_squares: bool
    edited: bool  # its exact state no longer agreed with the rest


def _labels_of(state: State, wants_squares: bool = True) -> Labels:
    return Labels(
        [
            [axis.name, list(axis), axis._names["label"], axis._declared]
            for axis in state.categories
        ],
        [axis.name for axis in state.binned],
        [axis._names["label"] for axis in state.binned],
        state.units,
        not state.counted,
        state.wraps,
        not wants_squares,
        not state.binned,
    )


def _categories_in(labels: Labels) -> tuple[Categories, ...]:
    return tuple(
        Categories._grown(each, declared, name=name, label=title)
        for name, each, title, declared in labels.categories
    )


def _labelled(state: State, labels: Labels) -> State:
    return state._replace(
        units=tuple(labels.units or ()), counted=not labels.uncounted, wraps=labels.wraps
    )


def _moved(state: State, own: Labels, wanted: Labels) -> State:
    if [each[1] for each in own.categories] == [each[1] for each in wanted.categories]:
        return state
    storage = _native.move_categories(state.storage, own, wanted)
    return state._replace(storage=storage or state.storage, categories=_categories_in(wanted))


def lined_up(total: State, added: State) -> tuple[State, State]:
    """Both with the categories of their sum, and the first with its other labels too. Neither is
    changed. Raises ValueError if their units differ, or categories that cannot grow."""
    ours, theirs = _labels_of(total), _labels_of(added)
    both = Labels(*_native.merge_labels(ours, theirs))
    return _labelled(_moved(total, ours, both), both), _moved(added, theirs, both)


def grown(state: State, categories: tuple[Categories, ...]) -> State:
    """With the labels of these axes too."""
    ours = _labels_of(state)
    theirs = _labels_of(state._replace(categories=categories))
    return _moved(state, ours, Labels(*_native.merge_labels(ours, theirs)))


def describe(state: State, wants_squares: bool, finite: bool = True) -> dict[str, Any]:
    return _native.describe_uhi(state.storage, _labels_of(state, wants_squares), finite)


def read(tree: object, name: str | None = None) -> Loaded:
    storage, fields, edited = _native.read_uhi(tree, name)
    labels = Labels(*fields)
    names = [] if labels.binless else list(zip(labels.names, labels.titles, strict=True))
    state = _labelled(adopted_state(_categories_in(labels), names, storage), labels)
    return Loaded(state, not labels.no_variances, edited)


def describe_for_library(state: State, wants_squares: bool) -> dict[str, Any]:
    """Another library drops `writer_info` but keeps metadata, so the state travels there too."""
    description = describe(state, wants_squares, finite=False)
    own = json.dumps(description["writer_info"]["bintally"])
    return description | {"metadata": description.get("metadata", {}) | {"bintally": own}}


def read_from_library(description: Mapping[str, Any], has_variances: bool = True) -> Loaded:
    """In another library's hands a histogram is there to be changed, so that is no edit."""
    tree = dict(description)
    if not has_variances:
        tree["metadata"] = {**tree.get("metadata", {}), "_variance_known": False}
    carried = tree.get("metadata", {}).get("bintally")
    if carried is None or "bintally" in tree.get("writer_info", {}):
        return read(tree)
    return read(tree | {"writer_info": {"bintally": json.loads(carried)}})._replace(edited=False)
