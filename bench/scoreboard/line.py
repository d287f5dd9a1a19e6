"""A line of the scoreboard's TSV."""

import math
from dataclasses import astuple, dataclass, fields


@dataclass
class Line:
    table: str
    machine: str
    group: str
    row: str
    dist: str
    samples: int
    ms: float
    floor_ms: float
    peer: str  # the fastest
    peer_ms: float
    against: str  # what the ratio is to: the floor, a named peer, or else the fastest
    ratio: float
    target: float
    met: bool | None
    right: bool
    all_peers: str
    remark: str = ""

    def __str__(self) -> str:
        return "\t".join(map(_text, astuple(self)))


HEADER = "\t".join(field.name for field in fields(Line))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "NO"
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4g}"
    return "" if value is None else str(value)


def fastest(peers: dict[str, float]) -> tuple[str, float]:
    return min(peers.items(), key=lambda each: each[1], default=("", math.nan))


def list_peers(peers: dict[str, float]) -> str:
    return "; ".join(f"{name} {1000 * seconds:.4g}" for name, seconds in peers.items())
