"""Lays results out as Markdown. Each kind of table takes a subject and the results of some runs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import median

from .results import Case, Result

Runs = dict[str, dict[str, Result]]
Cells = Iterator[list[str]]


def rounded(number: float | str) -> str:
    return f"{float(f'{float(number):.3g}'):,.10g}"


def ratio(case: Case) -> str:
    text = rounded(case["ratio"]) if case["ratio"] else ""
    return f"**{text}**" if case["met"] == "NO" else text


def worst_ratio(result: Result) -> str:
    worst = result.worst
    return f"{ratio(worst)} {worst['dist']}" if worst["ratio"] and len(result.cases) > 1 else ""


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


def speeds(result: Result) -> str:
    """G samples a second, on uniform data and on the slowest."""
    cases = [result.uniform, result.slowest][: len(result.cases)]
    return "; ".join(rounded(int(case["samples"]) / float(case["ms"]) / 1e6) for case in cases)


def ratios(result: Result) -> str:
    cases = [result.uniform, result.worst][: len(result.cases)]
    return "; ".join(filter(None, map(ratio, cases)))


def threads(group: str, runs: Runs) -> Cells:
    """The rows of the first run, with the other runs beside it."""
    yield ["row", *(f"{title(run)}{part}" for run in runs for part in (", G/s", ", ratios"))]
    for name, first in next(iter(runs.values())).items():
        if first.uniform["group"] == group:
            results = [run.get(name) for run in runs.values()]
            yield [name, *(cell(x) if x else "" for x in results for cell in (speeds, ratios))]


def sweep(series: str, runs: Runs) -> Cells:
    """A line for each number of bins, or each length."""
    yield [series, *map(title, runs)]
    for name in next(iter(runs.values())):
        if name.startswith(f"{series}-"):
            yield [name.removeprefix(f"{series}-"), *(speeds(run[name]) for run in runs.values())]


def devices(_: str, runs: Runs) -> Cells:
    """Host data."""
    yield ["row", "pinned upload", "GPU", "CPU", "`auto`", "target", "GPU over upload"]
    (results,) = runs.values()
    for name, result in results.items():
        case = result.uniform
        others = (each.split()[-1] for each in case["all_peers"].split("; "))
        times = map(rounded, (case["floor_ms"], case["ms"], *others))
        yield [name, *times, target(case), ratio(case)]


def lines(dist: str, runs: Runs) -> Cells:
    """One run along an axis, with the times for one distribution."""
    yield ["row", "ms", "fastest peer, ms", "target", dist, "worst"]
    (results,) = runs.values()
    for name, result in results.items():
        case = result.on(dist)
        peer = f"{case['peer']} {rounded(case['peer_ms'])}" if case["peer"] else ""
        yield [name, rounded(case["ms"]), peer, target(case), ratio(case), worst_ratio(result)]


def lengths(dist: str, runs: Runs) -> Cells:
    """A sweep of lines, summed up for each function and type."""
    yield [
        "function",
        "shapes",
        "behind a peer",
        "median ratio",
        "least ratio",
        "its shape and axis",
    ]
    (results,) = runs.values()
    series = defaultdict(list)
    for name, result in results.items():
        function, type_name, shape = name.split("-", 2)
        series[f"{function}-{type_name}"].append((float(result.on(dist)["ratio"]), shape))
    for name, points in series.items():
        found = [each for each, _ in points]
        counts = len(found), sum(each < 1 for each in found)
        yield [name, *map(str, counts), rounded(median(found)), rounded(min(found)), min(points)[1]]


def widths(_: str, runs: Runs) -> Cells:
    """A sweep of windows. Each cell has our nanoseconds a pixel and the ratio, on the worst
    image."""
    (results,) = runs.values()
    table: dict[str, dict[str, str]] = defaultdict(dict)
    for name, result in results.items():
        _, type_name, width = name.split("-")
        each = 1e6 * float(result.slowest["ms"]) / int(result.slowest["samples"])
        table[width][type_name] = f"{rounded(each)}; {ratio(result.worst)} {result.worst['peer']}"
    types = list(next(iter(table.values())))
    yield ["width", *types]
    for width, cells in table.items():
        yield [width, *(cells[each] for each in types)]


def short(_: str, runs: Runs) -> Cells:
    """Short calls. Each cell has our microseconds, and our speed over the peer's."""
    lengths = [case["samples"] for case in next(iter(next(iter(runs.values())).values())).cases]
    places = ("GPU" if "gpu" in run else "CPU" for run in runs)
    yield ["call", *(f"{place}, {int(length):,}" for place in places for length in lengths)]
    for name in next(iter(runs.values())):
        cases = (case for run in runs.values() for case in run[name].cases)
        pairs = ((rounded(1000 * float(case["ms"])), ratio(case)) for case in cases)
        yield [name, *("; ".join(filter(None, pair)) for pair in pairs)]


def text(_: str, runs: Runs) -> Cells:
    """The tool on text. Each cell has our milliseconds, and our speed over the fastest peer's."""
    firsts = (next(iter(run.values())).uniform for run in runs.values())
    heads = (f"{int(case['samples']):,} rows, {case['machine'].split()[-1]}" for case in firsts)
    yield ["row", "target", *heads]
    for name, first in next(iter(runs.values())).items():
        cases = (run[name].uniform if name in run else None for run in runs.values())
        cells = (f"{rounded(case['ms'])}; {ratio(case)}" if case else "" for case in cases)
        yield [name, target(first.uniform), *cells]


def contenders(unit: str, runs: Runs) -> Cells:
    """Everyone's milliseconds on text, or their peaks of megabytes. A cell has one for each run."""

    def figures(case: Case) -> dict[str, str]:
        times = [f"bintally {case['ms']}", *case["all_peers"].split("; ")]
        listed = times if unit == "ms" else case["remark"].removeprefix("MB: ").split(", ")
        return {name: figure for name, _, figure in (each.rpartition(" ") for each in listed)}

    found = {
        name: [figures(run[name].uniform) for run in runs.values()]
        for name in next(iter(runs.values()))
    }
    names = list(dict.fromkeys(name for row in found.values() for name in row[0]))
    yield ["row", *(name.replace("|", "\\|") for name in names)]
    for row, each in found.items():
        cells = ("; ".join(rounded(run[name]) for run in each if name in run) for name in names)
        yield [row, *cells]


KINDS: dict[str, Callable[[str, Runs], Cells]] = {
    kind.__name__: kind
    for kind in (rows, threads, sweep, devices, lines, lengths, widths, short, text, contenders)
}


def markdown(kind: str, subject: str, runs: Runs) -> str:
    header, *body = KINDS[kind](subject, runs)
    texts = [f"| {' | '.join(cells)} |\n" for cells in (header, *body)]
    return "".join([texts[0], "|---" * len(header) + "|\n", *texts[1:]])
