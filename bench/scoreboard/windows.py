"""Rank filters and the levels of images from Python, on noise and on a photograph."""

import math
import re
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .figure import Figure
from .job import optional
from .line import Line
from .native import Machine

Image = NDArray[Any]
TYPES = {"u8": np.uint8, "u16": np.uint16, "f32": np.float32, "f64": np.float64}
WIDTHS = 3, 5, 7, 9, 11, 15, 21, 31, 45, 63, 101
# A peer that sorts each window gets a strip with this many elements in all its windows.
MAX_SORTED_ELEMENTS = 1 << 26


class Case(NamedTuple):
    function: str
    type: str
    shape: tuple[int, ...]
    number: int  # the window's width, or Otsu's classes
    target: float
    against: str = ""  # the one peer that the target is for

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.function, self.type, str(self.number or "")]))

    @property
    def volume(self) -> int:
        """The elements of a window."""
        return int(self.number ** (2 if self.function == "colour" else len(self.shape)))


class Peer(NamedTuple):
    name: str
    run: Callable[[], Any]
    is_right: Callable[[Any], bool]  # takes our result
    share: float = 1  # of the image that it is timed on


_SMALL, _LARGE = (512, 512), (2048, 2048)
CASES = [
    *(Case("median", name, _SMALL, width, 1) for width in (3, 5) for name in ("u8", "u16", "f32")),
    Case("median", "u8", _SMALL, 15, 2),
    *(Case("median", name, _SMALL, 15, 25, "SciPy") for name in ("u16", "f32")),
    *(Case("colour", "u8", (1024, 1024, 3), width, 1) for width in (3, 5, 15)),
    *(Case("thumbnail", "u8", (32, 32), width, 1) for width in (3, 7)),
    *(Case("volume", "u16", (64, 128, 128), width, 1) for width in (3, 9)),
    *(Case("running", "f64", (1 << 21,), width, 1) for width in (5, 101, 10001, 999999)),
    *(Case("clahe", name, _LARGE, 0, 2) for name in ("u8", "u16")),
    Case("otsu", "u8", _LARGE, 4, 1),
    *(Case("match", name, _LARGE, 0, 1) for name in ("u16", "f32")),
    *(Case("stretch", name, _LARGE, 0, 1) for name in ("u16", "f32")),
]
SWEEP = [
    Case("median", name, _SMALL, width, 1) for name in ("u8", "u16", "f32") for width in WIDTHS
]


def make_image(case: Case, dist: str, seed: int = 1) -> Image:
    """The photograph is scikit-image's `camera`, tiled. Noise fills the bits that it lacks."""
    noise = np.random.default_rng(seed).random(case.shape)
    if dist == "image":
        camera = optional("skimage.data").camera()
        rows, columns = case.shape[:2] if case.function == "colour" else (1, *case.shape)[-2:]
        plane = np.resize(camera, (rows, columns)) if rows == 1 else np.tile(camera, (8, 8))
        plane = plane[:rows, :columns]
        noise = (noise + (plane[..., None] if case.function == "colour" else plane.squeeze())) / 256
    dtype = np.dtype(TYPES[case.type])
    return (noise * (256**dtype.itemsize if dtype.kind == "u" else 1)).astype(dtype)


def _strip_peer(name: str, function: Callable[[Image], Any], image: Image, case: Case) -> Peer:
    """The strip's results are compared where its windows do not pass its last row."""
    rows = min(max(MAX_SORTED_ELEMENTS // (case.volume * image[0].size), case.number), len(image))
    whole = rows if rows == len(image) else rows - case.number // 2
    # scikit-image's histograms have no mode, so only the inside is compared.
    edge = case.number // 2 if name == "scikit-image" else 0
    kept = slice(edge, min(whole, len(image) - edge)), slice(edge, image.shape[1] - edge)
    run = partial(function, image[:rows])
    return Peer(name, run, lambda ours: np.array_equal(run()[kept], ours[kept]), rows / len(image))


def _exact(name: str, run: Callable[[], Any], tolerance: float = 0) -> Peer:
    return Peer(name, run, lambda ours: bool(np.abs(run() - ours.astype(float)).max() <= tolerance))


def _median_peers(case: Case, image: Image, how: dict[str, Any]) -> Iterator[Peer]:
    width, scipy = case.number, optional("scipy.ndimage")
    if case.function == "running":
        yield _exact("SciPy", partial(scipy.median_filter, image, **how))
        run, half = partial(optional("bottleneck").move_median, image, width), width // 2
        yield Peer("Bottleneck", run, lambda ours: (run()[2 * half :] == ours[half:-half]).all())
        return
    yield _strip_peer("SciPy", partial(scipy.median_filter, **how), image, case)
    if case.function != "volume" and (case.type == "u8" or width <= 5):
        yield _exact("OpenCV", partial(optional("cv2").medianBlur, image, width))
    elif case.function == "median" and case.type == "u16":
        box = np.ones((width, width), bool)
        rank = partial(optional("skimage.filters.rank").median, footprint=box)
        yield _strip_peer("scikit-image", rank, image[: max(width + 1, 32)], case)._replace(
            share=max(width + 1, 32) / len(image)
        )


def _stretch_with_numpy(image: Image) -> Any:
    low, high = np.percentile(image, [0.5, 99.5]).astype(np.float32)
    return np.rint(np.clip((image - low) * (255 / (high - low)), 0, 255)).astype(np.uint8)


def contenders(case: Case, image: Image) -> tuple[Callable[[], Any], list[Peer]]:
    bt = optional("bintally")
    if case.function == "clahe":
        theirs = partial(optional("cv2").createCLAHE(2.0, (8, 8)).apply, image)
        return partial(bt.clahe, image), [_exact("OpenCV", theirs, 1)]
    if case.function == "otsu":
        # Its sums are in f32, which on a flat histogram moves a threshold.
        theirs = partial(optional("skimage.filters").threshold_multiotsu, image, case.number)
        return partial(bt.otsu, image, classes=case.number), [_exact("scikit-image", theirs, 2)]
    if case.function == "match":
        reference = make_image(case, "uniform", 2)
        theirs = partial(optional("skimage.exposure").match_histograms, image, reference)
        peer = _exact("scikit-image", theirs, 0.5001 if case.type[0] == "u" else 1e-6)
        return partial(bt.match_histograms, image, reference), [peer]
    if case.function == "stretch":
        theirs = partial(_stretch_with_numpy, image)
        return partial(bt.stretch, image, dtype="u1"), [_exact("NumPy", theirs, 1)]
    how = {"size": case.number, "mode": "nearest"}
    how |= {"axes": (0, 1)} if case.function == "colour" else {}
    return partial(bt.median_filter, image, **how), list(_median_peers(case, image, how))


def _seconds(machine: Machine, run: Callable[[], Any]) -> float:
    first = machine.time(run, 1)
    return first if first > 0.1 else machine.time(run, 3 if first > 0.002 else 25)


def score(machine: Machine, case: Case, dist: str, rounds: int) -> Line:
    """Our answer is right if it is that of the first peer."""
    ours, peers = contenders(case, make_image(case, dist))
    figure, result = Figure(case.name, math.prod(case.shape), case.target), ours()
    agreements = [peer.is_right(result) for peer in peers]
    for turn in range(rounds):
        figure.record("bintally", _seconds(machine, ours), agreements[0])
        for peer, agrees in zip(peers, agreements, strict=True):
            if turn == 0 or figure.peers.get(peer.name, math.inf) < 10 * figure.seconds:
                figure.record(peer.name, _seconds(machine, peer.run) / peer.share, agrees)
    line = replace(figure.line("windows", machine.name()), dist=dist)
    if not case.against:
        return line
    ratio = figure.peers[case.against] / figure.seconds
    return replace(line, against=case.against, ratio=ratio, met=ratio >= case.target)


def score_windows(options: Namespace, machine: Machine) -> Iterator[Line]:
    warnings.filterwarnings("ignore", "Bad rank filter performance")
    optional("bintally").set_threads(machine.threads)
    optional("cv2").setNumThreads(machine.threads)
    for case in SWEEP if options.sweep else CASES:
        for dist in ("uniform", "image") if re.search(options.rows, case.name) else ():
            yield score(machine, case, dist, options.rounds)
