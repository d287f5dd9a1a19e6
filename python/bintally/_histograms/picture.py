"""A small SVG of a Histogram, for notebooks: steps for each category, or a map of two axes."""

import html
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .axes import Axis, BinnedAxis, Log
from .state import State

_WIDTH, _HEIGHT = 560, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 440, 12, 256
# Okabe and Ito's colours, which people with colour blindness can tell apart.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
_MAX_COLUMNS, _MAX_TILES, _MAX_NAMED_TICKS, _MAX_CHARS = 512, 64, 12, 16
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def _text(x: float, y: float, content: object, anchor: str, more: str = "") -> str:
    own = html.escape(_NOT_IN_XML.sub("\ufffd", str(content)))
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {more}>{own}</text>'


def _shortened(label: object) -> str:
    text = str(label)
    return text if len(text) <= _MAX_CHARS else text[: _MAX_CHARS - 1] + "\u2026"


def _shares(values: NDArray[Any], lo: float, hi: float) -> NDArray[np.float64]:
    """Halves cannot overflow."""
    return np.asarray((values / 2 - lo / 2) / (hi / 2 - lo / 2 or 1))


def _places(axis: Axis) -> NDArray[np.float64]:
    """Of the edges, from 0 to 1. The bins are drawn alike unless their widths can be shown."""
    if isinstance(axis, BinnedAxis) and not isinstance(axis, Log):
        lo, hi = axis.edges[[0, -1]]
        if np.isfinite([lo, hi]).all() and lo < hi:
            return _shares(axis.edges, lo, hi)
    return np.linspace(0, 1, len(axis) + 1)


def _ticks(axis: Axis) -> Iterator[tuple[float, str]]:
    places = _places(axis)
    if isinstance(axis, BinnedAxis):
        nearest = np.searchsorted(places, np.linspace(0, 1, 5) - 1e-9).clip(0, len(axis))
        return ((float(places[at]), f"{axis.edges[at]:.4g}") for at in np.unique(nearest))
    shown = range(0, len(axis), math.ceil(len(axis) / _MAX_NAMED_TICKS))
    return ((places[at : at + 2].mean(), _shortened(axis[at])) for at in shown)


def _frame(across: Axis, heights: Iterator[tuple[float, str]], title: str) -> Iterator[str]:
    yield f'<path d="M{_LEFT} {_TOP}V{_BOTTOM}H{_RIGHT}" fill="none" stroke="currentColor"/>'
    for share, label in _ticks(across):
        yield _text(_LEFT + share * (_RIGHT - _LEFT), _BOTTOM + 16, label, "middle")
    for share, label in heights:
        yield _text(_LEFT - 5, _BOTTOM + share * (_TOP - _BOTTOM) + 4, label, "end")
    yield _text((_LEFT + _RIGHT) / 2, _HEIGHT - 8, across.label, "middle")
    yield _text(-(_TOP + _BOTTOM) / 2, 12, title, "middle", 'transform="rotate(-90)"')


def _starts(length: int, most: int) -> NDArray[np.intp]:
    return np.arange(0, length, math.ceil(length / most))


def _span(values: NDArray[Any], from_zero: bool) -> tuple[float, float]:
    finite = np.append(values[np.isfinite(values)], [0] * from_zero)
    return (float(finite.min()), float(finite.max())) if finite.size else (0, 1)


def _steps(state: State, values: NDArray[Any], title: str) -> Iterator[str]:
    """Where several bins share a column, it spans their least and their greatest."""
    across = state.axes[-1]
    series = values.reshape(-1, len(across))
    shown = series[: len(_COLOURS)]
    lo, hi = _span(shown, not state.is_profile)
    yield from _frame(across, ((at, f"{lo * (1 - at) + hi * at:.3g}") for at in (0, 0.5, 1)), title)
    starts = _starts(len(across), _MAX_COLUMNS)
    xs = _LEFT + _places(across)[np.append(starts, len(across))] * (_RIGHT - _LEFT)
    names = itertools.product(*state.axes[:-1])
    for number, (own, colour, name) in enumerate(zip(shown, _COLOURS, names, strict=False)):
        ys = _BOTTOM + _shares(own, lo, hi) * (_TOP - _BOTTOM)
        path, pen = [], "M"
        for left, right, low, high in zip(
            xs, xs[1:], np.fmax.reduceat(ys, starts), np.fmin.reduceat(ys, starts), strict=False
        ):
            if is_drawn := math.isfinite(low + high):
                path.append(f"{pen}{left:.1f} {low:.1f}V{high:.1f}H{right:.1f}")
            pen = "L" if is_drawn else "M"
        yield f'<path d="{"".join(path)}" fill="none" stroke="{colour}" stroke-width="1.5"/>'
        if name:
            legend = _shortened(", ".join(map(str, name)))
            yield _text(_RIGHT + 8, _TOP + 12 + 16 * number, legend, "start", f'fill="{colour}"')
    if len(series) > len(shown):
        more = f"and {len(series) - len(shown)} more"
        yield _text(_RIGHT + 8, _TOP + 12 + 16 * len(shown), more, "start")


def _tiles(state: State, values: NDArray[Any], title: str) -> Iterator[str]:
    """Where several bins share a tile, it shows their greatest."""
    across, up = state.binned
    columns, rows = (_starts(len(axis), _MAX_TILES) for axis in state.binned)
    greatest = np.fmax.reduceat(np.fmax.reduceat(values, columns, 0), rows, 1)
    lo, hi = _span(greatest, not state.is_profile)
    xs = _LEFT + _places(across)[np.append(columns, len(across))] * (_RIGHT - _LEFT)
    ys = _BOTTOM + _places(up)[np.append(rows, len(up))] * (_TOP - _BOTTOM)
    yield f'<g fill="{_COLOURS[0]}" shape-rendering="crispEdges">'
    for (i, j), share in np.ndenumerate(_shares(greatest, lo, hi)):
        if math.isfinite(share) and (share > 0 or state.is_profile):
            corners = f"M{xs[i]:.1f} {ys[j]:.1f}H{xs[i + 1]:.1f}V{ys[j + 1]:.1f}H{xs[i]:.1f}z"
            yield f'<path d="{corners}" opacity="{0.08 + 0.92 * share:.2f}"/>'
    yield "</g>"
    yield from _frame(across, _ticks(up), up.label)
    for number, line in enumerate([title, f"{lo:.3g} to {hi:.3g}"]):
        yield _text(_RIGHT + 8, _TOP + 12 + 16 * number, line, "start")


def _drawing(state: State) -> Sequence[str]:
    is_map = len(state.binned) == 2 and not state.categories
    if 0 in state.shape(False) or (len(state.binned) > 1 and not is_map):
        return []
    title = "mean" if state.is_profile else "sum of weights" if state.weighted else "count"
    with np.errstate(all="ignore"):
        return list((_tiles if is_map else _steps)(state, state.values(False).astype(float), title))


def svg_of(state: State) -> str | None:
    """None if there is nothing to draw, or there are too many axes."""
    if not (parts := _drawing(state)):
        return None
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
        f'font-family="sans-serif" font-size="11" fill="currentColor">{"".join(parts)}</svg>'
    )
