"""A Histogram's state as src/uhi takes and gives it, and its passage through other libraries."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .. import _native
from .axes import Categories
from .state import State, adopted_state


class Labels(NamedTuple):
    """The fields of bty_labels."""

    categories: Sequence[tuple[str | None, Sequence[Any]]]  # the name and the labels of each axis
    names: Sequence[str | None]
    units: Sequence[str | None] | None
    uncounted: bool
    wraps: bool
    no_variances: bool


class Loaded(NamedTuple):
    state: State
    wants_squares: bool
    edited: bool  # its exact state no longer agreed with the rest


def _labels_of(state: State, wants_squares: bool = True) -> Labels:
    categories = [(axis.name, list(axis)) for axis in state.categories]
    names = [axis.name for axis in state.binned]
    return Labels(categories, names, state.units, not state.counted, state.wraps, not wants_squares)


def _labelled(state: State, labels: Labels) -> State:
    return state._replace(
        units=tuple(labels.units or ()), counted=not labels.uncounted, wraps=labels.wraps
    )


def with_labels_of_sum(total: State, added: State) -> State:
    """Raises ValueError if their categories or units differ."""
    return _labelled(total, Labels(*_native.merge_labels(_labels_of(total), _labels_of(added))))


def describe(state: State, wants_squares: bool, finite: bool = True) -> dict[str, Any]:
    return _native.describe_uhi(state.storage, _labels_of(state, wants_squares), finite)


def read(tree: object, name: str | None = None) -> Loaded:
    storage, fields, edited = _native.read_uhi(tree, name)
    labels = Labels(*fields)
    categories = tuple(Categories(each, name=title) for title, each in labels.categories)
    state = _labelled(adopted_state(categories, labels.names, storage), labels)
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
