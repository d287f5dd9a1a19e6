"""The one table of docs/performance.md, which is picked from those of docs/scoreboard.md."""

import re

from .tables import rounded

# The job, where it ran, and the run and the row that have its times.
HEADLINES = [
    ("histogram of 1 GiB of bytes", "H100", "gpu", "u8-256"),
    ("histogram of 1 GiB of i32, 65,536 bins", "H100", "gpu", "i32-65536"),
    ("sort of 1 GiB of i32 below 2^16", "H100", "gpu", "sort-i32-2^16"),
    ("sort of 1 GiB of f32", "H100", "gpu", "sort-f32-full"),
    ("quantiles of 2^26 f32", "H100", "gpu", "quantiles-f32"),
    ("correlation of 2^26 f32 with 1,024 taps", "H100", "gpu", "correlate-1024"),
    ("medians of a stack of 365 images", "H100", "lines-gpu", "median-f32-365x128x128-0"),
    ("exact sums of 2^26 f32 in 1,000 groups", "H100", "groups-gpu", "sum-1000"),
    ("3 x 3 median of 4,096 x 4,096 u16", "H100", "windows-gpu", "median-u16-3"),
    ("15 x 15 median of the same", "H100", "windows-gpu", "median-u16-15"),
    ("histogram of 2^24 bytes", "Ice Lake core", "cpu-1-of-2", "u8-256"),
    ("histogram of 2^24 f32, 1,000 bins", "Ice Lake core", "cpu-1-of-2", "f32-1000"),
    ("sort of 2^24 i32 below 2^16", "Ice Lake core", "cpu-1-of-2", "sort-i32-2^16"),
    ("sort of 2^24 f32", "Ice Lake core", "cpu-1-of-2", "sort-f32-full"),
    ("quantiles of 2^24 f32", "Ice Lake core", "cpu-1-of-2", "quantiles-f32"),
    ("exact means of 2^21 f64 in 1,000 bins", "Ice Lake core", "groups-1-of-2", "mean-1000"),
    ("medians of a stack of 15 images", "Ice Lake core", "lines-1-of-2", "median-f32-15x256x512-0"),
    ("5 x 5 median of 512 x 512 bytes", "Ice Lake core", "windows-1-of-2", "median-u8-5"),
    ("15 x 15 median of 512 x 512 u16", "Ice Lake core", "windows-1-of-2", "median-u16-15"),
    ("running median of 2^21 f64, 101 wide", "Ice Lake core", "windows-1-of-2", "running-f64-101"),
    ("CLAHE of 2,048 x 2,048 bytes", "Ice Lake core", "windows-1-of-2", "clahe-u8"),
]
_TABLE = re.compile(r"(<!-- headlines -->\n)(\|.*\n)*")


def _find_row(scoreboard: str, run: str, row: str) -> dict[str, str]:
    tables = re.findall(
        rf"<!-- scoreboard: (?:rows|lines) \S+ {run} -->\n((?:\|.*\n)*)", scoreboard
    )
    for table in tables:
        header, _, *body = (line.strip("| ").split(" | ") for line in table.splitlines())
        for cells in body:
            if cells[0] == row:
                return dict(zip(header, cells, strict=False))
    raise LookupError(f"no table of the run {run} has the row {row}")


def rewrite_headlines(page: str, scoreboard: str) -> str:
    lines = ["| job | on | ms | fastest peer, ms | times as fast |", "|---|---|---|---|---|"]
    for job, place, run, row in HEADLINES:
        found = _find_row(scoreboard, run, row)
        own, peer = found["ms"], found["fastest peer, ms"]
        ratio = float(peer.split()[-1].replace(",", "")) / float(own.replace(",", ""))
        lines.append(f"| {job} | {place} | {own} | {peer} | {rounded(f'{ratio:.2g}')} |")
    return _TABLE.sub(lambda found: found[1] + "\n".join(lines) + "\n", page)
