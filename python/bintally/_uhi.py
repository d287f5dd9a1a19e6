"""UHI's description of a histogram, with the exact state that docs/files.md adds to it."""

import binascii
import json
import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._axes import BinnedAxis, Categories, Edges, Even, Integer
from ._state import COUNTS, SQUARES, SUMS, State, empty_state, restored_state, with_units

_FORMAT = 1
_VARIANCES_KNOWN = "_variance_known"
_MOST_SPARSE_CELLS = 1 << 24  # a dense array proves its size by being there
_GREATEST = np.finfo(np.float64).max


def _portable_edges(axis: BinnedAxis) -> NDArray[np.float64]:
    """Other programs need edges that are finite and rise."""
    edges = np.clip(axis.edges, -_GREATEST, _GREATEST)
    if (edges[:-1] < edges[1:]).all():
        return edges
    for i in range(1, len(edges)):
        edges[i] = min(max(edges[i], math.nextafter(edges[i - 1], math.inf)), _GREATEST)
    for i in reversed(range(len(edges) - 1)):
        edges[i] = min(edges[i], math.nextafter(edges[i + 1], -math.inf))
    return edges


def _is_regular(axis: BinnedAxis, edges: NDArray[np.float64]) -> bool:
    """Whether Boost.Histogram's arithmetic, from the ends alone, puts every sample in our bin."""
    bins, lo, later = len(axis), edges[0], edges[1:]
    numbers = np.arange(1, bins + 1)
    shares = numbers / bins
    with np.errstate(all="ignore"):
        span = edges[-1] - lo
        below = later - 1 if isinstance(axis, Integer) else np.nextafter(later, -np.inf)
        return bool(
            ((1 - shares) * lo + shares * (lo + span) == later).all()
            and (np.floor((later - lo) / span * bins) == numbers).all()
            and ((below - lo) / span * bins < numbers).all()
        )


def _describe_axis(axis: Categories | BinnedAxis) -> dict[str, Any]:
    metadata = {"metadata": {"name": axis.name}} if axis.name else {}
    if isinstance(axis, Categories):
        kind = "category_str" if isinstance(axis[0], str) else "category_int"
        return {"type": kind, "flow": False, "categories": list(axis)} | metadata
    edges = _portable_edges(axis)
    bins: dict[str, Any] = {"type": "variable", "edges": edges}
    if _is_regular(axis, edges):
        bins = {
            "type": "regular",
            "bins": len(axis),
            "lower": float(edges[0]),
            "upper": float(edges[-1]),
        }
    wraps = axis.traits.circular
    return bins | {"underflow": not wraps, "overflow": True, "circular": wraps} | metadata


def _shown(state: State, quantity: int, finite: bool) -> NDArray[Any]:
    """UHI has no cell below a circular axis, and JSON no number that is not finite."""
    kept: Any = (..., *(slice(int(axis.traits.circular), None) for axis in state.binned))
    cells = state.read(quantity, flow=True)[kept]
    return np.where(np.isfinite(cells), cells, 0) if finite else cells


def _storage_of(state: State, finite: bool = True) -> dict[str, Any]:
    if not state.weighted:
        return {"type": "int", "values": _shown(state, COUNTS, finite)}
    sums = _shown(state, SUMS, finite)
    if not state.squares:
        return {"type": "double", "values": sums}
    return {"type": "weighted", "values": sums, "variances": _shown(state, SQUARES, finite)}


def optional_fields(state: State) -> dict[str, Any]:
    """What a pickle and a file hold only if the histogram has it."""
    fields = {"units": list(state.units), "wraps": state.wraps}
    return {key: value for key, value in fields.items() if value}


def with_optional_fields(state: State, saved: Mapping[str, Any]) -> State:
    state = with_units(state, saved.get("units", ()))
    return state._replace(wraps=bool(saved.get("wraps")))


def without_variances(description: Mapping[str, Any]) -> dict[str, Any]:
    """Boost.Histogram takes sums for their own variances, unless its metadata says otherwise."""
    return {**description, "metadata": {**description.get("metadata", {}), _VARIANCES_KNOWN: False}}


def describe(state: State, squares_wanted: bool, finite: bool = True) -> dict[str, Any]:
    own = {
        "version": _native.version,
        "format": _FORMAT,
        "counted": state.counted,
        "state": binascii.b2a_base64(_native.export(state.tally), newline=False).decode(),
    } | optional_fields(state)
    description = {
        "uhi_schema": 1,
        "axes": [*map(_describe_axis, state.categories), *map(_describe_axis, state.binned)],
        "storage": _storage_of(state, finite),
        "writer_info": {"bintally": own if squares_wanted else own | {"variances": False}},
    }
    return without_variances(description) if state.weighted and not state.squares else description


def describe_for_library(state: State, squares_wanted: bool) -> dict[str, Any]:
    """Another library drops `writer_info` but keeps metadata, so the state travels there too."""
    description = describe(state, squares_wanted, finite=False)
    own = json.dumps(description["writer_info"]["bintally"])
    return description | {"metadata": description.get("metadata", {}) | {"bintally": own}}


def _own_fields(description: Mapping[str, Any]) -> Any:
    own = description.get("writer_info", {}).get("bintally")
    carried = description.get("metadata", {}).get("bintally")
    return json.loads(carried) if own is None and carried is not None else own


def wants_squares(description: Mapping[str, Any]) -> bool:
    return (_own_fields(description) or {}).get("variances") is not False


def _read_axis(axis: Mapping[str, Any]) -> Categories | BinnedAxis:
    """UHI's last bin does not hold its upper edge, but Boost's does if nothing lies above it."""
    name = axis.get("metadata", {}).get("name") or None
    kind = axis["type"]
    if kind == "boolean":
        return Categories(["false", "true"], name=name)
    if kind in ("category_str", "category_int"):
        labels = list(axis["categories"])
        return Categories([*map(str, labels), "(other)"] if axis["flow"] else labels, name=name)
    if kind not in ("variable", "regular"):
        raise ValueError(f"an axis has the unknown type {kind!r}")
    wraps = bool(axis.get("circular"))
    boost = axis.get("writer_info", {}).get("boost-histogram", {})
    open_end = axis["overflow"] or wraps or boost.get("orig_type") == "Integer"
    if kind == "variable":
        return Edges(np.asarray(axis["edges"], np.float64), open_end=open_end, name=name)
    even = Even(axis["bins"], axis["lower"], axis["upper"], open_end=open_end, name=name)
    lo, hi = float(axis["lower"]), float(axis["upper"])
    if open_end and lo.is_integer() and max(-lo, hi) < 2**52 and (hi - lo) % len(even) == 0:
        return Integer(len(even), int(lo), int(hi - lo) // len(even), periodic=wraps, name=name)
    return even


def _read_cells(storage: Mapping[str, Any], key: str, shape: tuple[int, ...]) -> NDArray[Any]:
    is_dense = "index" not in storage and "values" in storage
    values = np.asarray(storage[key] if "values" in storage else [])
    if values.dtype.kind not in "iuf":
        raise ValueError(f"its {key} are not all numbers")
    if is_dense and values.shape != shape:
        raise ValueError(f"its {key} have the shape {values.shape}, but its axes have {shape}")
    if is_dense:
        return values
    cells = np.zeros(shape, values.dtype)
    if values.size > 0:
        index = np.asarray(storage["index"])
        if index.shape != (len(shape), len(values)):
            raise ValueError(f"its index and its {key} differ in length")
        np.add.at(cells.reshape(-1), np.ravel_multi_index(tuple(index), shape), values)
    return cells


def _from_visible(description: Mapping[str, Any], binned: tuple[BinnedAxis, ...] = ()) -> State:
    """Other programs count in doubles, so whole numbers without variances are counts.

    `binned` are our own axes, where those are known to be the ones described.
    """
    storage = description["storage"]
    if storage["type"] not in ("int", "double", "weighted"):
        raise ValueError(f"its storage is {storage['type']!r}, not int, double or weighted")
    axes = [_read_axis(axis) for axis in description["axes"]]
    gaps = [
        (0, 0) if isinstance(axis, Categories) else (1 - shown["underflow"], 1 - shown["overflow"])
        for axis, shown in zip(axes, description["axes"], strict=True)
    ]
    padded = [len(axis) + 2 * isinstance(axis, BinnedAxis) for axis in axes]
    shape = tuple(length - sum(gap) for length, gap in zip(padded, gaps, strict=True))
    listed = math.prod(shape) if "values" in storage and "index" not in storage else 1
    if math.prod(padded) > max(_MOST_SPARSE_CELLS, 8 * listed):
        raise ValueError("it is sparse, and claims more than 2^24 cells")
    order = sorted(range(len(axes)), key=lambda dim: isinstance(axes[dim], BinnedAxis))
    squares = storage["type"] == "weighted"
    values, *variances = (
        np.pad(_read_cells(storage, key, shape), gaps).transpose(order)
        for key in ["values", "variances"][: 1 + squares]
    )
    with np.errstate(invalid="ignore"):
        are_whole = ((values >= 0) & (values < 2**63) & (values % 1 == 0)).all()
    counted = bool(
        are_whole and not squares and description.get("metadata", {}).get(_VARIANCES_KNOWN, True)
    )
    state = empty_state(
        tuple(axis for axis in axes if isinstance(axis, Categories)),
        binned or tuple(axis for axis in axes if isinstance(axis, BinnedAxis)),
        not counted,
        squares,
    )
    for quantity, cells in enumerate([values, *variances], COUNTS if counted else SUMS):
        _native.add(
            state.tally, quantity, np.ascontiguousarray(cells, np.int64 if counted else float)
        )
    pairs = zip(axes, description["axes"], strict=True)
    wraps = any(shown.get("circular") and not axis.traits.circular for axis, shown in pairs)
    return state._replace(counted=counted, wraps=wraps)


def _has_axes_of(exact: State, visible: State, description: Mapping[str, Any]) -> bool:
    if exact.shape(flow=True) != visible.shape(flow=True):
        return False
    for own, shown in zip(exact.binned, description["axes"][len(exact.categories) :], strict=True):
        edges = _portable_edges(own)
        ends = shown.get("lower"), shown.get("upper")
        if not (np.array_equal(edges, shown.get("edges", ())) or (edges[0], edges[-1]) == ends):
            return False
    return True


def _has_cells_of(exact: State, visible: State, description: Mapping[str, Any]) -> bool:
    def agrees(key: str, cells: NDArray[Any]) -> bool:
        shown = _read_cells(description["storage"], key, cells.shape)
        in_json = np.where(np.isfinite(cells), cells, 0)
        return np.array_equal(cells, shown, equal_nan=True) or np.array_equal(in_json, shown)

    stored = _storage_of(exact, finite=False)
    return exact.squares == visible.squares and all(
        agrees(key, cells) for key, cells in stored.items() if key != "type"
    )


def _rebuild(description: Mapping[str, Any]) -> State:
    if description.get("uhi_schema", 1) != 1:
        raise ValueError("its uhi_schema is not 1")
    visible = _from_visible(description)
    own = _own_fields(description)
    if own is None:
        return visible
    if own["format"] != _FORMAT:
        raise ValueError(f"its exact state is in a format that bintally {_native.version} lacks")
    names = [axis.name for axis in visible.binned]
    exported = binascii.a2b_base64(own["state"])
    exact = restored_state(visible.categories, names, exported, own["counted"])
    if exact is not None and _has_axes_of(exact, visible, description):
        exact = with_optional_fields(exact, own)
        if _has_cells_of(exact, visible, description):
            return exact
        visible = _from_visible(description, exact.binned)._replace(units=exact.units)
    # In another library's hands, a histogram is there to be changed.
    if "bintally" in description.get("writer_info", {}):
        warnings.warn(
            "the histogram was changed after bintally saved it, so its exact state is left aside",
            stacklevel=5,
        )
    return visible


def rebuild(description: Mapping[str, Any]) -> State:
    """Uses the exact state if it is there, and the rest still agrees with it."""
    try:
        return _rebuild(description)
    except KeyError as error:
        raise ValueError(f"not a UHI histogram: it lacks {error}") from None
    except (AttributeError, OverflowError, TypeError) as error:
        raise ValueError(f"not a UHI histogram: {error}") from None
