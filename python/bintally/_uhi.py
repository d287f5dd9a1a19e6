"""UHI's description of a histogram, with the exact state that docs/files.md adds to it."""

import binascii
import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._axes import BinnedAxis, Categories, Edges, Even, Integer
from ._state import COUNTS, SQUARES, SUMS, State, empty_state, restored_state

_FORMAT = 1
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


def _shown(state: State, quantity: int) -> NDArray[Any]:
    """UHI has no cell below a circular axis, and JSON no number that is not finite."""
    kept: Any = (..., *(slice(int(axis.traits.circular), None) for axis in state.binned))
    cells = state.read(quantity, flow=True)[kept]
    return np.where(np.isfinite(cells), cells, 0)


def _storage_of(state: State) -> dict[str, Any]:
    if not state.weighted:
        return {"type": "int", "values": _shown(state, COUNTS)}
    if not state.squares:
        return {"type": "double", "values": _shown(state, SUMS)}
    return {"type": "weighted", "values": _shown(state, SUMS), "variances": _shown(state, SQUARES)}


def describe(state: State, squares_wanted: bool) -> dict[str, Any]:
    own = {
        "version": _native.version,
        "format": _FORMAT,
        "counted": state.counted,
        "state": binascii.b2a_base64(_native.export(state.tally), newline=False).decode(),
    }
    return {
        "uhi_schema": 1,
        "axes": [*map(_describe_axis, state.categories), *map(_describe_axis, state.binned)],
        "storage": _storage_of(state),
        "writer_info": {"bintally": own if squares_wanted else own | {"variances": False}},
    }


def wants_squares(description: Mapping[str, Any]) -> bool:
    own = description.get("writer_info", {}).get("bintally") or {}
    return own.get("variances") is not False


def _read_axis(axis: Mapping[str, Any]) -> Categories | BinnedAxis:
    """UHI's last bin does not hold its upper edge."""
    name = axis.get("metadata", {}).get("name") or None
    kind = axis["type"]
    if kind == "boolean":
        return Categories(["false", "true"], name=name)
    if kind in ("category_str", "category_int"):
        labels = list(axis["categories"])
        return Categories([*map(str, labels), "(other)"] if axis["flow"] else labels, name=name)
    if kind == "variable":
        return Edges(np.asarray(axis["edges"], np.float64), open_end=True, name=name)
    if kind != "regular":
        raise ValueError(f"an axis has the unknown type {kind!r}")
    even = Even(axis["bins"], axis["lower"], axis["upper"], open_end=True, name=name)
    lo, hi = float(axis["lower"]), float(axis["upper"])
    if lo.is_integer() and max(-lo, hi) < 2**52 and (hi - lo) % len(even) == 0:
        return Integer(len(even), int(lo), int(hi - lo) // len(even), name=name)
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


def _from_visible(description: Mapping[str, Any]) -> State:
    """Other programs count in doubles, so whole numbers without variances are counts."""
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
    counted = not squares and bool(((values >= 0) & (values < 2**63) & (values % 1 == 0)).all())
    state = empty_state(
        tuple(axis for axis in axes if isinstance(axis, Categories)),
        tuple(axis for axis in axes if isinstance(axis, BinnedAxis)),
        not counted,
        squares,
    )
    for quantity, cells in enumerate([values, *variances], COUNTS if counted else SUMS):
        _native.add(
            state.tally, quantity, np.ascontiguousarray(cells, np.int64 if counted else float)
        )
    return state._replace(counted=counted)


def _is_shown_by(exact: State, visible: State, description: Mapping[str, Any]) -> bool:
    if exact.shape(flow=True) != visible.shape(flow=True) or exact.squares != visible.squares:
        return False
    for own, shown in zip(exact.binned, description["axes"][len(exact.categories) :], strict=True):
        edges = _portable_edges(own)
        ends = shown.get("lower"), shown.get("upper")
        if not (np.array_equal(edges, shown.get("edges", ())) or (edges[0], edges[-1]) == ends):
            return False
    storage = description["storage"]
    return all(
        np.array_equal(cells, _read_cells(storage, key, cells.shape))
        for key, cells in _storage_of(exact).items()
        if key != "type"
    )


def _rebuild(description: Mapping[str, Any]) -> State:
    if description.get("uhi_schema", 1) != 1:
        raise ValueError("its uhi_schema is not 1")
    visible = _from_visible(description)
    own = description.get("writer_info", {}).get("bintally")
    if own is not None:
        if own["format"] != _FORMAT:
            raise ValueError(
                f"its exact state is in a format that bintally {_native.version} lacks"
            )
        names = [axis.name for axis in visible.binned]
        exported = binascii.a2b_base64(own["state"])
        exact = restored_state(visible.categories, names, exported, own["counted"])
        if exact is not None and _is_shown_by(exact, visible, description):
            return exact
        warnings.warn(
            "the histogram was changed after bintally saved it, so its exact state is left aside",
            stacklevel=5,
        )
    if any(axis.get("circular") for axis in description["axes"]):
        warnings.warn("a circular axis is taken as a plain one", stacklevel=5)
    return visible


def rebuild(description: Mapping[str, Any]) -> State:
    """Uses the exact state if it is there, and the rest still agrees with it."""
    try:
        return _rebuild(description)
    except KeyError as error:
        raise ValueError(f"not a UHI histogram: it lacks {error}") from None
    except (AttributeError, OverflowError, TypeError) as error:
        raise ValueError(f"not a UHI histogram: {error}") from None
