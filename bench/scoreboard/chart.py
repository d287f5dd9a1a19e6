"""The README's chart: bintally's speed over its fastest peer's, on some rows of each kind."""

from pathlib import Path
from typing import Any

from .job import optional
from .results import Case, Result
from .tables import Runs, rounded

JOBS = {
    "u8-256": "histogram, u8",
    "u16-65536": "histogram, u16",
    "i32-256": "histogram, i32, 256 bins",
    "i32-2^20": "histogram, i32, 2^20 bins",
    "f32-1000": "histogram, f32, 1,000 bins",
    "f32-log-1000": "histogram, f32, log bins",
    "joint-f32-256x256": "histogram, two axes",
    "weighted-f64-1000": "weighted histogram, f64",
    "minmax-f32": "min and max",
    "scan-i32": "prefix sum",
    "sort-i32-2^16": "sort i32, range 2^16",
    "sort-i32-full": "sort i32, full range",
    "argsort-2^16": "argsort, range 2^16",
    "quantiles-f32": "quantiles",
    "correlate-16": "correlate, 16 taps",
    "correlate-4096": "correlate, 4,096 taps",
}
TICKS = 0.5, 1, 2, 5, 10, 20, 50, 100
AHEAD, BEHIND = "#3b7dbf", "#d1603d"


def speed_up(case: Case) -> float:
    return float(case["peer_ms"]) / float(case["ms"])


def draw_panel(axes: Any, title: str, results: list[Result]) -> None:
    uniform = [speed_up(result.uniform) for result in results]
    worst = [min(map(speed_up, result.cases)) for result in results]
    places = range(len(results))
    colours = [AHEAD if each >= 1 else BEHIND for each in uniform]
    axes.barh(places, [each - 1 for each in uniform], left=1, color=colours, label="uniform data")
    axes.plot(worst, places, "k|", markersize=9, markeredgewidth=2, label="worst distribution")
    for place, each, result in zip(places, uniform, results, strict=True):
        peer = result.uniform["peer"].split(" (")[0]
        axes.text(1.1 * max(each, 1), place, f"{rounded(each)}x {peer}", va="center")
    axes.set(title=title, xscale="log", xlim=(TICKS[0] * 0.8, TICKS[-1] * 5))
    axes.set_xticks(TICKS, [f"{each:g}x" for each in TICKS])
    axes.minorticks_off()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)


def draw_chart(path: Path, runs: Runs) -> None:
    plot = optional("matplotlib.pyplot")
    plot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bintally", "font.size": 9})
    figure, panels = plot.subplots(
        1, len(runs), sharey=True, figsize=(9, 4.6), layout="constrained"
    )
    for axes, results in zip(panels, runs.values(), strict=True):
        chosen = [results[row] for row in JOBS]
        case = chosen[0].uniform
        core = f"One CPU core, {case['machine'].split()[0].upper()}"
        draw_panel(axes, case["machine"] if case["table"] == "gpu" else core, chosen)
    panels[0].set_yticks(range(len(JOBS)), JOBS.values())
    panels[0].invert_yaxis()
    figure.suptitle("Speed over the fastest peer")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
