"""Lays results out as Markdown. Each kind of table takes a subject and the results of some runs."""

from collections.abc import Callable, Iterator

from .results import Case, Result

Runs = dict[str, dict[str, Result]]
Cells = Iterator[list[str]]


def rounded(number: float | str) -> str:
    return f"{float(f'{float(number):.3g}'):,.10g}"


def ratio(case: Case) -> str:
    text = rounded(case["ratio"]) if case["ratio"] else ""
    return f"**{text}**" if case["met"] == "NO" else text


def worst_ratio(result: Result) -> str:
    return f"{ratio(result.worst)} {result.worst['dist']}" if len(result.cases) > 1 else ""


def target(case: Case) -> str:
    unit = f" x {case['against']}" if case["against"] else ""
    return case["target"] + unit if float(case["target"]) else ""


def title(run: str) -> str:
    return run.removeprefix("sweep-").removeprefix("cpu-").replace("-", " ").replace("gpu", "GPU")


def rows(group: str, runs: Runs) -> Cells:
    """One run in full."""
    yield ["row", "ms", "floor, ms", "fastest peer, ms", "target", "uniform", "worst"]
    (results,) = runs.values()
    for name, result in results.items():
        case = result.uniform
        peer = f"{case['peer']} {rounded(case['peer_ms'])}" if case["peer"] else ""
        if case["group"] == group:
            times = rounded(case["ms"]), rounded(case["floor_ms"]), peer
            yield [name, *times, target(case), ratio(case), worst_ratio(result)]


def threads(group: str, runs: Runs) -> Cells:
    """Several runs of the CPU's rows, side by side."""
    yield ["row", *(f"{title(run)}{part}" for run in runs for part in (", G/s", ", ratios"))]
    for name, first in next(iter(runs.values())).items():
        cells = [name]
        for result in (results[name] for results in runs.values()):
            case = result.uniform
            cases = [case, result.worst][: len(result.cases)]
            cells += [rounded(int(case["samples"]) / float(case["ms"]) / 1e6)]
            cells += ["; ".join(map(ratio, cases))]
        if first.uniform["group"] == group:
            yield cells


def sweep(series: str, runs: Runs) -> Cells:
    """A line for each number of bins, or each length."""
    swept = [name for name in next(iter(runs.values())) if name.startswith(f"{series}-")]
    yield [series, *map(title, runs)]
    for name in swept:
        cells = [name.removeprefix(f"{series}-")]
        for result in (results[name] for results in runs.values()):
            cases = result.uniform, result.slowest
            cells += ["; ".join(rounded(int(x["samples"]) / float(x["ms"]) / 1e6) for x in cases)]
        yield cells


def devices(_: str, runs: Runs) -> Cells:
    """Host data."""
    yield ["row", "pinned upload", "GPU", "CPU", "`auto`", "target", "GPU over upload"]
    (results,) = runs.values()
    for name, result in results.items():
        case = result.uniform
        others = (each.split()[-1] for each in case["all_peers"].split("; "))
        times = map(rounded, (case["floor_ms"], case["ms"], *others))
        yield [name, *times, target(case), ratio(case)]


KINDS: dict[str, Callable[[str, Runs], Cells]] = {
    kind.__name__: kind for kind in (rows, threads, sweep, devices)
}


def markdown(kind: str, subject: str, runs: Runs) -> str:
    header, *lines = KINDS[kind](subject, runs)
    texts = [f"| {' | '.join(cells)} |\n" for cells in (header, *lines)]
    return "".join([texts[0], "|---" * len(header) + "|\n", *texts[1:]])
