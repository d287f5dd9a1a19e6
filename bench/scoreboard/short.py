"""Every public function on short vectors, beside NumPy and SciPy, or on a GPU beside PyTorch.

A GPU's time runs from the call until the GPU has finished. An answer is right if it agrees with
NumPy's, SciPy's or scikit-image's, to rounding where theirs is inexact.
"""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .figure import Figure
from .job import optional

LENGTHS = 10**2, 10**4, 10**6
BINS, KEYS, RANGE = 100, 256, (-4.0, 4.0)
EDGES = np.linspace(*RANGE, BINS + 1)
TAPS = np.hanning(17)[1:-1].astype(np.float32)
SECONDS_PER_ROUND = 0.03


class Data(NamedTuple):
    reals: Any  # f32, normal
    others: Any
    keys: Any  # i64, uniform
    integers: Any  # i32
    weights: Any  # f32 on a GPU, and else f64, as NumPy would convert them
    pixels: Any  # u8
    taps: Any


Call = Callable[[Any, Data], Any]  # takes the library


class Case(NamedTuple):
    """The targets are the most that our time may be of the peer's."""

    name: str
    ours: Call
    on_host: Call | None = None  # the same as ours if it is None
    on_gpu: Call | None = None  # PyTorch has no such function if it is None
    gpu_target: float = 0
    host_target: float = 1
    host_library: str = "numpy"
    levels: int = 0  # by which an integer may differ from the peer's


def _conv1d(torch: Any, data: Data) -> Any:
    return torch.conv1d(data.reals[None, None], data.taps[None, None], padding=len(TAPS) // 2)[0, 0]


def _stretched(numpy: Any, data: Data) -> Any:
    lo, hi = numpy.percentile(data.pixels, (0.5, 99.5))
    return ((data.pixels.clip(lo, hi) - lo) * 255 / (hi - lo)).round().astype("u1")


def _square(pixels: Any) -> Any:
    return pixels.reshape(math.isqrt(len(pixels)), -1)


def _equalized(numpy: Any, data: Data) -> Any:
    totals = numpy.bincount(data.pixels).cumsum()
    totals -= totals[data.pixels.min()]
    return (totals * 255 / totals[-1]).clip(0).round().astype("u1")[data.pixels]


def _quantiles(name: str, *q: float) -> Case:
    def call(library: Any, data: Data) -> Any:
        return getattr(library, name)(data.reals, *q)

    def in_torch(torch: Any, data: Data) -> Any:
        function = torch.nanquantile if name.startswith("nan") else torch.quantile
        return function(data.reals, 0.9 if q else 0.5)

    return Case(name, call, None, in_torch, 1)


def _filter(name: str) -> Case:
    """The taps are symmetric, so that one peer serves all four."""
    mode, centre = "constant", {"mode": "constant"}
    how: dict[str, Any] = centre
    if name.startswith("circular"):
        mode, how = "wrap", {"origin": len(TAPS) // 2}
    return Case(
        name,
        lambda bt, d: getattr(bt, name)(d.reals, d.taps, **how),
        lambda ndimage, d: ndimage.correlate1d(d.reals, d.taps, mode=mode),
        _conv1d if mode == "constant" else None,
        1.25,
        host_library="scipy.ndimage",
    )


def _binned(name: str, samples: Callable[[Data], list[Any]]) -> Case:
    def call(library: Any, data: Data) -> Any:
        return getattr(library, name)(*samples(data), data.weights, "sum", 20).statistic

    return Case(name, call, host_library="scipy.stats")


CASES = [
    Case(
        "histogram-given",
        lambda m, d: m.histogram(d.reals, BINS, RANGE),
        on_gpu=lambda torch, d: torch.histc(d.reals, BINS, *RANGE),
        gpu_target=1.25,
    ),
    Case(
        "histogram",
        lambda m, d: m.histogram(d.reals, BINS),
        on_gpu=lambda torch, d: torch.histc(d.reals, BINS),
        gpu_target=1,
    ),
    Case(
        "histogram-weighted",
        lambda m, d: m.histogram(d.reals, BINS, RANGE, weights=d.weights),
        host_target=1.3,
    ),
    Case("histogram_bin_edges", lambda m, d: m.histogram_bin_edges(d.reals, BINS)),
    Case("histogram2d", lambda m, d: m.histogram2d(d.reals, d.others, 20)),
    Case("histogramdd", lambda m, d: m.histogramdd([d.reals, d.others], 20, [RANGE] * 2)),
    Case("bincount", lambda m, d: m.bincount(d.keys), None, lambda m, d: m.bincount(d.keys), 1),
    Case(
        "bincount-weighted",
        lambda bt, d: bt.bincount(d.keys, d.weights, length=KEYS),
        lambda numpy, d: numpy.bincount(d.keys, d.weights, KEYS),
        lambda torch, d: d.weights.new_zeros(KEYS).index_add_(0, d.keys, d.weights),
        1.25,
        1.3,
    ),
    Case(
        "minmax",
        lambda bt, d: bt.minmax(d.reals),
        lambda numpy, d: (d.reals.min(), d.reals.max()),
        lambda torch, d: torch.aminmax(d.reals),
        1.25,
    ),
    Case("sum", lambda m, d: m.sum(d.reals), None, lambda m, d: m.sum(d.reals)),
    Case("mean", lambda m, d: m.mean(d.reals), None, lambda m, d: m.mean(d.reals)),
    Case(
        "cumsum",
        lambda m, d: m.cumsum(d.integers),
        None,
        lambda m, d: m.cumsum(d.integers, 0),
        1.25,
    ),
    Case("sort", lambda m, d: m.sort(d.reals), None, lambda m, d: m.sort(d.reals)[0], 1),
    Case(
        "argsort",
        lambda bt, d: bt.argsort(d.reals),
        lambda numpy, d: numpy.argsort(d.reals, stable=True),
        lambda torch, d: torch.argsort(d.reals, stable=True),
        1,
    ),
    Case(
        "unique_counts",
        lambda m, d: m.unique_counts(d.keys),
        on_gpu=lambda torch, d: torch.unique(d.keys, return_counts=True),
    ),
    Case(
        "unique_inverse",
        lambda m, d: m.unique_inverse(d.keys),
        None,
        lambda torch, d: torch.unique(d.keys, return_inverse=True),
    ),
    Case("digitize", lambda m, d: m.digitize(d.reals, EDGES)),
    Case(
        "grouped",
        lambda bt, d: bt.grouped(d.keys, d.weights, "sum", KEYS),
        lambda ndimage, d: ndimage.sum_labels(d.weights, d.keys, np.arange(KEYS)),
        host_library="scipy.ndimage",
    ),
    _binned("binned_statistic", lambda d: [d.reals]),
    _binned("binned_statistic_2d", lambda d: [d.reals, d.others]),
    _binned("binned_statistic_dd", lambda d: [[d.reals, d.others]]),
    *(_quantiles(prefix + "quantile", 0.9) for prefix in ("", "nan")),
    *(_quantiles(prefix + "percentile", 90) for prefix in ("", "nan")),
    *(_quantiles(prefix + "median") for prefix in ("", "nan")),
    *map(_filter, ("correlate1d", "convolve1d", "circular_correlate", "circular_convolve")),
    Case("equalize", lambda bt, d: bt.equalize(d.pixels), _equalized),
    Case("stretch", lambda bt, d: bt.stretch(d.pixels), _stretched),
    Case(
        "otsu",
        lambda bt, d: bt.otsu(d.pixels),
        lambda filters, d: filters.threshold_otsu(d.pixels),
        host_library="skimage.filters",
    ),
    Case("median_filter", lambda m, d: m.median_filter(d.reals, 15), host_library="scipy.ndimage"),
    Case("rank_filter", lambda m, d: m.rank_filter(d.reals, 3, 15), host_library="scipy.ndimage"),
    Case(
        "percentile_filter",
        lambda m, d: m.percentile_filter(d.reals, 90, 15),
        host_library="scipy.ndimage",
    ),
    Case(
        "match_histograms",
        lambda m, d: m.match_histograms(d.reals, d.others),
        host_library="skimage.exposure",
    ),
    Case(
        "clahe",
        lambda bt, d: bt.clahe(_square(d.pixels)),
        lambda cv2, d: cv2.createCLAHE(2.0).apply(_square(d.pixels)),
        host_library="cv2",
        levels=1,
    ),
]


def make_data(length: int, on_gpu: bool) -> Data:
    random = np.random.default_rng(length)
    reals, others = random.normal(size=(2, length)).astype(np.float32)
    keys = random.integers(0, KEYS, length)
    weights = random.random(length).astype(np.float32 if on_gpu else np.float64)
    pixels = random.normal(120, 30, length).clip(0, 255).astype(np.uint8)
    return Data(reals, others, keys, keys.astype(np.int32), weights, pixels, TAPS)


def _arrays(result: Any) -> list[Any]:
    if isinstance(result, tuple | list):
        return [array for each in result for array in _arrays(each)]
    return [np.asarray(result.cpu() if hasattr(result, "cpu") else result)]


def agree(result: Any, answer: Any, levels: int = 0) -> bool:
    """A peer may give no edges."""
    return all(
        got.shape == wanted.shape
        and np.allclose(got, wanted, *((1e-4, 1e-5) if wanted.dtype.kind == "f" else (0, levels)))
        for got, wanted in zip(_arrays(result), _arrays(answer), strict=False)
    )


def median_seconds(call: Callable[[], Any], finish: Callable[[], None] | None) -> float:
    """Calls on the CPU are timed ten at a time, which hides the cost of the clock."""
    loops, times, end = 1 if finish else 10, list[float](), time.perf_counter() + SECONDS_PER_ROUND
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        for _ in range(loops):
            call()
        if finish:
            finish()
        times.append(time.perf_counter() - start)
    return statistics.median(times) / loops


def race(case: Case, length: int, on_gpu: bool, rounds: int) -> Figure:
    data, finish = make_data(length, on_gpu), None
    name, peer, target = case.host_library, case.on_host or case.ours, case.host_target
    answer = peer(optional(name), data)
    if on_gpu:
        torch = optional(name := "torch")
        data, finish = (
            Data(*(torch.tensor(each, device="cuda") for each in data)),
            torch.cuda.synchronize,
        )
        target = case.gpu_target if case.on_gpu else 0
    calls = {"bintally": case.ours, name: case.on_gpu if on_gpu else peer}
    runners = {key: partial(call, optional(key), data) for key, call in calls.items() if call}
    figure = Figure(case.name, length, target and 1 / target)
    for _ in range(rounds):
        for key, runner in runners.items():
            runner()
            same = agree(runner(), answer, case.levels)
            figure.record(key.partition(".")[0], median_seconds(runner, finish), same)
    return figure


def time_short_calls(
    on_gpu: bool, threads: int, wanted: Callable[[str], object], rounds: int
) -> Iterator[Figure]:
    optional("bintally").set_threads(threads)
    if cv2 := optional("cv2"):
        cv2.setNumThreads(threads)
    for case in CASES:
        for length in LENGTHS if wanted(case.name) else ():
            yield race(case, length, on_gpu, rounds)
