"""Statistics in bins and groups, through the installed Python package.

The distribution is that of the keys, and the values are normal. Exact answers are checked in a few
groups, against whole-number arithmetic. A peer's need only agree with ours to rounding.
"""

import math
import pickle
import re
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import native
from .figure import Figure
from .job import optional
from .line import Line
from .native import Buffer, Machine
from .scores import load_photo

Runner = Callable[[], Any]
CHECKED_SAMPLES = 20000  # past this many in a group, sums of doubles are trusted to check it


class Race(NamedTuple):
    """Both give an array whose last dimension is the groups."""

    ours: Runner
    peer: str
    theirs: Runner
    statistic: str
    keys: Any
    values: Any  # those of the result's last row


class Data(NamedTuple):
    keys: Any  # i64 on the host, and i32 on a GPU
    reals: Any  # one inside each key's bin of 0:1
    values: Any
    groups: int


class Case(NamedTuple):
    name: str
    samples: int
    groups: int
    target: float
    race: Callable[[Data], Race]


def _profile(statistic: str, data: Data) -> Race:
    bt, boost = optional("bintally"), optional("boost_histogram")

    def ours() -> Any:
        h = bt.Histogram(bt.Even(data.groups, 0, 1), statistics=statistic)
        return h.fill(data.reals, sample=data.values).statistic(statistic)

    def theirs() -> Any:
        h = boost.Histogram(boost.axis.Regular(data.groups, 0, 1), storage=boost.storage.Mean())
        view = h.fill(data.reals, sample=data.values).view()
        return (
            view.value if statistic == "mean" else np.sqrt(view._sum_of_deltas_squared / view.count)
        )

    return Race(ours, "Boost", theirs, statistic, data.keys, data.values)


def _binned(statistic: str, data: Data) -> Race:
    def call(library: Any) -> Any:
        return library.binned_statistic(data.reals, data.values, statistic, data.groups, (0, 1))[0]

    ours, theirs = (partial(call, optional(name)) for name in ("bintally", "scipy.stats"))
    return Race(ours, "SciPy", theirs, statistic, data.keys, data.values)


def _many_cells(data: Data) -> Race:
    """Create, fill, add, pickle and read."""
    bt, boost, side = optional("bintally"), optional("boost_histogram"), math.isqrt(data.groups)
    points = [(each + 0.5) / side for each in divmod(data.keys, side)]

    def finish(h: Any) -> Any:
        total = pickle.loads(pickle.dumps(h + h, pickle.HIGHEST_PROTOCOL))
        total.variances()
        return total.values()

    def ours() -> Any:
        return finish(bt.Histogram(*[bt.Even(side, 0, 1)] * 2).fill(*points, weights=data.values))

    def theirs() -> Any:
        h = boost.Histogram(*[boost.axis.Regular(side, 0, 1)] * 2, storage=boost.storage.Weight())
        return finish(h.fill(*points, weight=data.values))

    return Race(ours, "Boost", theirs, "sum", data.keys, 2 * data.values)


def _bincount(data: Data) -> Race:
    calls = (
        partial(each.bincount, data.keys, data.values, data.groups)
        for each in (optional("bintally"), np)
    )
    return Race(next(calls), "NumPy", next(calls), "sum", data.keys, data.values)


def _variations(order: str, data: Data) -> Race:
    """Boost has the weights of a sample together, whichever way ours lie."""
    bt, boost = optional("bintally"), optional("boost_histogram")
    theirs = np.multiply.outer(data.values, np.linspace(0.8, 1.2, 20))
    weights = np.ascontiguousarray(theirs.T) if order == "rows" else theirs.T

    def in_boost() -> Any:
        h = boost.Histogram(
            boost.axis.Regular(data.groups, 0, 1), storage=boost.storage.MultiCell(20)
        )
        return h.fill(data.reals, weight=theirs).view()

    def ours() -> Any:
        return bt.histogram(data.reals, data.groups, (0, 1), weights=weights)[0]

    return Race(ours, "Boost", in_boost, "sum", data.keys, weights[-1])


def _on_gpu(statistic: str, data: Data) -> Race:
    """Each is given the keys' type that suits it."""
    bt, keys, values = optional("bintally"), data.keys, data.values
    wide = keys.long()

    def theirs() -> Any:
        if statistic == "sum":
            return values.new_zeros(data.groups).index_add_(0, keys, values)
        return values.new_full((data.groups,), -math.inf).scatter_reduce_(0, wide, values, "amax")

    ours = partial(bt.grouped, keys, values, statistic, data.groups)
    return Race(ours, "PyTorch", theirs, statistic, keys, values)


def _wide_weights(data: Data) -> Race:
    """Their exponents are uniform from -100 to 100, in decimal."""
    bt, torch = optional("bintally"), optional("torch")
    weights = 10 ** (100 * torch.erf(data.values.double() / math.sqrt(2)))
    ours = partial(bt.bincount, data.keys, weights, length=data.groups)
    theirs = partial(torch.bincount, data.keys, weights, data.groups)
    return Race(ours, "PyTorch", theirs, "sum", data.keys, weights)


CASES = {
    native.HOST: [
        Case("mean-1000", 2**21, 1000, 1.3, partial(_profile, "mean")),
        Case("std-1000", 2**21, 1000, 1, partial(_profile, "std")),
        Case("max-1000", 2**21, 1000, 20, partial(_binned, "max")),
        Case("median-1000", 2**21, 1000, 20, partial(_binned, "median")),
        Case("weighted-400x400", 50000, 400**2, 1 / 4, _many_cells),
        Case("bincount-1000000", 2**21, 10**6, 1 / 2, _bincount),
        Case("variations-columns", 2**18, 100, 1, partial(_variations, "columns")),
        Case("variations-rows", 2**18, 100, 1, partial(_variations, "rows")),
    ],
    native.CUDA: [
        Case("sum-1000", 2**26, 1000, 1, partial(_on_gpu, "sum")),
        Case("sum-1000000", 2**26, 10**6, 1 / 1.25, partial(_on_gpu, "sum")),
        Case("sum-wide-f64-1000", 2**26, 1000, 1 / 1.25, _wide_weights),
        Case("max-1000", 2**26, 1000, 2, partial(_on_gpu, "max")),
        Case("max-1000000", 2**26, 10**6, 2, partial(_on_gpu, "max")),
    ],
}


def make_data(machine: Machine, case: Case, dist: str, image: Buffer | None) -> Data:
    span = 1 if dist == "two" else case.groups - 1
    buffer = machine.generate(
        "i32", case.samples, "uniform" if dist == "two" else dist, image, span=span
    )
    if machine.space == native.CUDA:
        torch = optional("torch")
        keys = torch.from_dlpack(optional("cupy").asarray(buffer)).clamp(0, span)
        random = torch.Generator("cuda").manual_seed(1)
        return Data(
            keys, None, torch.randn(case.samples, device="cuda", generator=random), case.groups
        )
    keys, random = buffer.numpy().astype(np.int64).clip(0, span), np.random.default_rng(1)
    reals = (keys + random.uniform(0.1, 0.9, case.samples)) / case.groups
    return Data(keys, reals, random.normal(size=case.samples), case.groups)


def _on_host(array: Any) -> Any:
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array, np.float64)


def is_exact(statistic: str, found: float, values: Any) -> bool:
    if statistic in ("max", "median"):
        return bool(found == getattr(np, statistic)(values))
    if statistic == "sum" and len(values) <= 2**22:
        return found == math.fsum(values)
    if len(values) > CHECKED_SAMPLES or statistic == "sum":
        return bool(np.isclose(found, getattr(np, statistic)(values), 1e-9, 0))
    exact = list(map(Fraction, values))
    mean = sum(exact, Fraction()) / len(exact)
    if statistic == "mean":
        return found == float(mean)
    below, above = (
        (Fraction(found) + Fraction(math.nextafter(found, to))) / 2 for to in (0, math.inf)
    )
    return below**2 <= sum((each - mean) ** 2 for each in exact) / len(exact) <= above**2


def score(machine: Machine, case: Case, data: Data, rounds: int) -> Line:
    race, figure = case.race(data), Figure(case.name, case.samples, case.target)
    found, theirs = (
        _on_host(each()).reshape(-1, case.groups)[-1] for each in (race.ours, race.theirs)
    )
    keys = [int(race.keys[at]) for at in (0, case.samples // 2, -1)]
    right = all(
        is_exact(race.statistic, found[key], _on_host(race.values[race.keys == key]))
        for key in keys
    )
    # A peer's sums of f32 are far from exact.
    slack = 1e-9 if machine.space == native.HOST else 1e-2
    same = bool(np.allclose(found[keys], theirs[keys], slack, slack * 10))
    for _ in range(rounds):
        for name, runner, agrees in ("bintally", race.ours, right), (race.peer, race.theirs, same):
            first = machine.time(runner, 1)
            figure.record(name, first if first > 0.05 else machine.time(runner, 7), agrees)
    return figure.line("groups", machine.name())


def score_groups(options: Namespace, machine: Machine) -> Iterator[Line]:
    optional("bintally").set_threads(machine.threads)
    image = machine.upload("u8", load_photo(options.image).grey) if options.image else None
    dists = [each for each in options.dists if image or each != "image"]
    for case in CASES[machine.space]:
        for dist in dists if re.search(options.rows, case.name) else ():
            data = make_data(machine, case, dist, image)
            with np.errstate(invalid="ignore"):  # for empty groups
                line = score(machine, case, data, options.rounds)
            yield replace(line, table=options.table, dist=dist)
