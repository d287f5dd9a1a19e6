"""Rank filters and the levels of images on a GPU. An answer is right if it has the CPU's bits."""

import math
import re
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .figure import Figure
from .job import optional
from .line import Line
from .native import Machine
from .windows import WIDTHS, Case, make_image

# CuPy sorts each window, so past this many elements in one it gets a strip that still fills the
# GPU, and past the second number it takes too long to be timed.
MAX_WHOLE_VOLUME, MAX_PEER_VOLUME = 125, 1000
STRIP_ELEMENTS = 1 << 20

_IMAGE, _TARGETS = (4096, 4096), {3: 4, 5: 4, 7: 4, 15: 20}
CASES = [
    *(
        Case("median", name, _IMAGE, width, _TARGETS.get(width, width**2 <= MAX_PEER_VOLUME))
        for name in ("u8", "u16", "f32")
        for width in WIDTHS
    ),
    *(Case("colour", "u8", (2048, 2048, 3), width, 1) for width in (3, 15)),
    *(Case("thumbnail", "u8", (256, 256), width, 1) for width in (3, 6, 11)),
    *(Case("volume", "u16", (256, 256, 256), width, 1) for width in (3, 5, 9)),
    *(Case("running", "f32", (1 << 24,), width, 1) for width in (5, 31, 33, 49, 101)),
    *(Case("running", "f32", (1 << 24,), width, 0) for width in (10001, 999999)),
    *(Case("clahe", name, _IMAGE, 0, 0) for name in ("u8", "u16")),
    *(Case(call, name, _IMAGE, 0, 0) for call in ("match", "stretch") for name in ("u16", "f32")),
]


def _settings(case: Case) -> dict[str, Any]:
    width = case.number
    return {"size": (width, width, 1) if case.function == "colour" else width, "mode": "nearest"}


def _our_call(case: Case, array: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`array` moves a NumPy array to where the call is to run."""
    bt = optional("bintally")
    if case.function == "match":
        return partial(bt.match_histograms, reference=array(make_image(case, "uniform", 2)))
    others = {"clahe": bt.clahe, "stretch": partial(bt.stretch, dtype="u1")}
    return others.get(case.function) or partial(bt.median_filter, **_settings(case))


def _time_cupy(machine: Machine, case: Case, image: Any, ours: Any, figure: Figure) -> None:
    if not 0 < case.volume <= MAX_PEER_VOLUME:
        return
    rows = len(image) if case.volume <= MAX_WHOLE_VOLUME else STRIP_ELEMENTS // image[0].size
    run = partial(optional("cupyx.scipy.ndimage").median_filter, image[:rows], **_settings(case))
    whole = rows if rows == len(image) else rows - case.number // 2
    same = bool((run()[:whole] == ours[:whole]).all())
    first = machine.time(run, 1)
    seconds = first if first > 0.02 else machine.time(run, 9)
    figure.record("CuPy", seconds * len(image) / rows, same)


def score(machine: Machine, case: Case, dist: str, with_peers: bool) -> Line:
    upload, host = optional("cupy").asarray, make_image(case, dist)
    image, figure = upload(host), Figure(case.name, math.prod(case.shape), case.target)
    run = partial(_our_call(case, upload), image)
    right = np.array_equal(run().get(), _our_call(case, np.asarray)(host))
    figure.record("bintally", machine.time(run, 9), right)
    if with_peers:
        _time_cupy(machine, case, image, run(), figure)
    return replace(figure.line("windows-gpu", machine.name()), dist=dist)


def score_windows_on_gpu(options: Namespace, machine: Machine) -> Iterator[Line]:
    for case in CASES:
        for dist in ("uniform", "image") if re.search(options.rows, case.name) else ():
            yield score(machine, case, dist, options.peers != "none")
