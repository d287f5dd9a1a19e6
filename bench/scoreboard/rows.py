"""The jobs that are timed, and their targets."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Row:
    name: str
    type: str
    bins: int  # per axis, or the range of keys; 0 finds the extremes, or takes the whole type
    target: float = 0  # GPU: most time over the floor's. CPU: least speed over the best peer's
    operation: str = "histogram"
    given: bool = False  # bintally and CUB are told the range of the keys
    axes: int = 1
    log: bool = False
    weights: str = ""
    mask: bool = False
    channels: int = 1
    row_length: int = 0  # if not 0, each row of this length gets its own histogram
    length: int = 0  # if not 0, replaces the usual size
    against: str = ""  # the target is set by this peer, not by the floor or the best peer
    taps: int = 0  # a correlation runs down the channels, or along the rows
    method: str = "auto"
    spikes: int = 0  # if not 0, one sample in this many is huge
    special_targets: tuple[tuple[str, float], ...] = ()

    @property
    def group(self) -> str:
        return {"histogram": "histograms", "correlate": "filters"}.get(self.operation, "arrays")

    def target_for(self, distribution: str, on_cpu: bool) -> float:
        """On a CPU and away from uniform data, a row need only be level with its peer."""
        usual = min(self.target, 1) if on_cpu and distribution != "uniform" else self.target
        return dict(self.special_targets).get(distribution, usual)


def filter_row(taps: int, target: float, suffix: str = "", **fields: Any) -> Row:
    row = Row(f"correlate-{taps}{suffix}", "f32", 0, target, "correlate", taps=taps)
    return replace(row, **fields)


def spike_rows(target: float, **fields: Any) -> list[Row]:
    """Their target is set by the same call on data without the spikes."""
    return [
        filter_row(taps, target, "-spikes", spikes=10_000, against="no spikes", **fields)
        for taps in (256, 1024, 4096, 9000, 1 << 17)
    ]


def other_filter_rows(short: float, long: float, **fields: Any) -> list[Row]:
    """Types and layouts without a target of their own."""
    variants: dict[str, dict[str, Any]] = {
        "-f64": {"type": "f64"},
        "-u16": {"type": "u16", "bins": 65536},
        "-rows": {"row_length": 4096},
        "-columns": {"channels": 4096},
        "-stereo": {"channels": 2},
    }
    return [
        filter_row(taps, target, suffix, **fields, **variant)
        for suffix, variant in variants.items()
        for taps, target in ((16, short), (256, long))
    ]


SIGNAL = 1 << 26
PRIME = SIGNAL - 5

GPU_ROWS = [
    Row("u8-256", "u8", 256, 1.05),
    Row("i32-256", "i32", 256, 1.05),
    Row("u16-4096", "u16", 4096, 1.1),
    Row("i32-4096", "i32", 4096, 1.1),
    Row("u16-65536", "u16", 65536, 1.5),
    Row("i32-65536", "i32", 65536, 1.15),
    Row("f32-256", "f32", 256, 1.1),
    Row("f32-1000", "f32", 1000, 1.15),
    Row("f32-10000", "f32", 10000, 1.15),
    Row("f32-log-1000", "f32", 1000, 1.5, log=True),
    Row("i32-256-short", "i32", 256, 0.6, length=300_000, against="CUB"),
    Row("rgb-u8", "u8", 256, 1.2, channels=3),
    Row("rows-u8", "u8", 256, 1.2, row_length=1 << 18),
    Row("minmax-f32", "f32", 0, 1.05),
    Row("minmax-u8", "u8", 0, 1.05),
    Row("i32-131072", "i32", 1 << 17, 1.25, special_targets=(("zipf", 1.6),)),
    Row("i32-220000", "i32", 220_000, 1.25, special_targets=(("zipf", 1.6),)),
    Row("i32-440000", "i32", 440_000, 2),
    Row("i32-2^20", "i32", 1 << 20, 3),
    Row("i32-2^24", "i32", 1 << 24, 12),
    Row("weighted-i32-256", "i32", 256, 1.25, weights="f32"),
    Row("weighted-i32-4096", "i32", 4096, 1.25, weights="f32"),
    Row("weighted-i32-65536", "i32", 65536, 1.25, weights="f32", against="PyTorch"),
    Row("joint-f32-256x256", "f32", 256, 1.3, axes=2),
    # These have no target of their own, and get twice that of their nearest row.
    Row("i64-4096", "i64", 4096, 2.2),
    Row("f64-1000", "f64", 1000, 2.3),
    Row("f16-256", "f16", 256, 2.2),
    Row("rgb-u16-4096", "u16", 4096, 2.4, channels=3),
    Row("masked-f32-1000", "f32", 1000, 2.3, mask=True),
    Row("short-rows-f32-64", "f32", 64, 2.4, row_length=256),
    Row("weighted-f64-1000", "f64", 1000, 2.5, weights="f64"),
    # Operations on whole arrays.
    Row("scan-i32", "i32", 256, 1.0, "scan", against="CUB"),
    Row("scan-i64", "i64", 256, 1.0, "scan", against="CUB"),
    *(Row(f"sort-i32-2^{n}-given", "i32", 1 << n, 1.15, "sort", given=True) for n in (8, 16)),
    *(Row(f"sort-i32-2^{n}", "i32", 1 << n, 1.15, "sort") for n in (8, 16)),
    Row("sort-i32-2^20-given", "i32", 1 << 20, 0.5, "sort", given=True, against="CUB"),
    Row("sort-i32-full", "i32", 0, 1.1, "sort", against="CUB"),
    *(Row(f"pairs-2^{n}", "i32", 1 << n, 1.0, "pairs", given=True, against="CUB") for n in (8, 16)),
    Row("argsort-2^8", "i32", 1 << 8, 0.25, "argsort", against="PyTorch"),
    Row("argsort-2^16", "i32", 1 << 16, 0.5, "argsort", against="PyTorch"),
    Row("quantiles-f32", "f32", 0, 0.2, "quantiles", length=1 << 26, against="PyTorch"),
    Row("equalize-u8", "u8", 256, 1.25, "equalize"),
    Row("equalize-rgb-u8", "u8", 256, 1.25, "equalize", channels=3),
    Row("equalize-u16", "u16", 65536, 1.25, "equalize"),
    Row("distinct-i32-2^16", "i32", 1 << 16, 1, "distinct", against="PyTorch"),
    *(Row(f"sort-{name}-full", name, 0, 1.1, "sort", against="CUB") for name in ("f32", "i64")),
    # Either side of the switch from counting to radix passes.
    *(
        Row(f"switch-2^{n}", "i32", 1 << n, 1.1, "sort", given=True, against="CUB")
        for n in (22, 24, 25)
    ),
    *(filter_row(taps, 1.2, length=SIGNAL) for taps in (3, 16)),
    filter_row(64, 0.143, length=SIGNAL, against="PyTorch"),
    *(filter_row(taps, 0.333, length=SIGNAL, against="cuFFT") for taps in (256, 1024, 4096)),
    *(filter_row(taps, 1, length=SIGNAL, against="cuFFT") for taps in (1 << 14, 1 << 17, 1 << 20)),
    *(filter_row(taps, 0, "-prime", length=PRIME) for taps in (16, 1024)),
    *spike_rows(3, length=SIGNAL),
    *other_filter_rows(2.4, 9.2, length=SIGNAL),
]

CPU_ROWS = [
    Row("u8-256", "u8", 256, 1.0, special_targets=(("image", 1.2), ("constant", 5))),
    Row("u16-4096", "u16", 4096, 1.0),
    Row("u16-65536", "u16", 65536, 1.1),
    Row("i32-256", "i32", 256, 2),
    Row("i32-65536", "i32", 65536, 2),
    Row("i32-2^20", "i32", 1 << 20, 2),
    Row("f32-1000", "f32", 1000, 3),
    Row("f64-1000", "f64", 1000, 2.3),
    Row("f32-log-1000", "f32", 1000, 5, log=True),
    Row("f64-log-1000", "f64", 1000, 5, log=True),
    Row("joint-f32-256x256", "f32", 256, 1.5, axes=2),
    Row("joint-f64-256x256", "f64", 256, 1.5, axes=2),
    Row("weighted-f32-1000", "f32", 1000, 1.0, weights="f32"),
    Row("weighted-f64-1000", "f64", 1000, 1.0, weights="f64"),
    # These need only be ahead of the peers.
    Row("rgb-u8", "u8", 256, 1, channels=3),
    Row("f32-100", "f32", 100, 1),
    Row("i64-4096", "i64", 4096, 1),
    Row("f16-256", "f16", 256, 1),
    Row("masked-u8-256", "u8", 256, 1, mask=True),
    Row("short-rows-f32-64", "f32", 64, 1, row_length=256),
    Row("i32-2^24", "i32", 1 << 24, 1),
    Row("minmax-f32", "f32", 0, 1),
    # Operations on whole arrays.
    Row("sort-u8", "u8", 256, 5, "sort"),
    Row("sort-u16", "u16", 65536, 5, "sort"),
    *(Row(f"sort-i32-2^{n}", "i32", 1 << n, 2, "sort") for n in (8, 16, 20)),
    Row("sort-i32-full", "i32", 0, 1, "sort"),
    *(Row(f"argsort-2^{n}", "i32", 1 << n, 6, "argsort") for n in (8, 16, 20)),
    Row("quantiles-f32", "f32", 0, 5, "quantiles"),
    Row("equalize-u8", "u8", 256, 1, "equalize"),
    Row("scan-i32", "i32", 256, 1, "scan"),
    Row("distinct-i32-2^16", "i32", 1 << 16, 1, "distinct"),
    *(Row(f"sort-{name}-full", name, 0, 1, "sort") for name in ("f32", "i64", "f64")),
    # Either side of the switch from counting to radix passes, in range and in length.
    *(Row(f"switch-2^{n}", "i32", 1 << n, 1, "sort") for n in (21, 22)),
    *(
        Row(f"short-{name}-{label}-1e{n}", name, bins, 1, "sort", length=10**n)
        for name, label, bins in (("i32", "2^12", 1 << 12), ("i32", "full", 0), ("f64", "full", 0))
        for n in (3, 4, 5, 6)
    ),
    *(filter_row(taps, 1.6, against="OpenCV") for taps in (3, 16, 64)),
    *(filter_row(taps, 3.5, against="OpenCV") for taps in (256, 4096)),
    *(filter_row(taps, 1, against="FFTW") for taps in (1024, 1 << 15)),
    filter_row(1 << 20, 1),
    *(filter_row(taps, 0, "-prime", length=PRIME) for taps in (16, 1024)),
    *spike_rows(0.333),
    *other_filter_rows(1, 1),
]

# Host data, on the GPU and with the automatic choice of device.
HOST_ROWS = [
    Row("u8-256", "u8", 256, 1.6),
    Row("f32-log-1000", "f32", 1000, log=True),
    Row("i32-2^24", "i32", 1 << 24),
    Row("weighted-f64-1000", "f64", 1000, weights="f64"),
]

# For finding cliffs, with no targets. Powers of two make exact edges, so others are tried too.
SWEPT_BINS = [*((2, power) for power in range(1, 25)), *((10, power) for power in (5, 6, 7))]
SWEEP_ROWS = [
    *(
        Row(f"bins-{name}-{base}^{power}", name, base**power)
        for name in ("i32", "f32")
        for base, power in sorted(SWEPT_BINS, key=lambda each: pow(*each))
    ),
    *(
        replace(row, name=f"length-{row.name}-{label}", length=length)
        for row in (
            Row("u8-256", "u8", 256),
            Row("f32-1000", "f32", 1000),
            Row("i32-65536", "i32", 65536),
        )
        for label, length in (*((f"10^{n}", 10**n) for n in range(3, 9)), ("2^30", 1 << 30))
    ),
]
