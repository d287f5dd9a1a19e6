"""The lines of the tables that are timed from outside the library."""

from dataclasses import dataclass, field

import numpy as np

from .line import Line, fastest, list_peers


@dataclass
class Figure:
    """The ratio is the best peer's time over bintally's, and the target is the least ratio."""

    row: str
    samples: int
    target: float
    seconds: float = np.inf
    right: bool = True
    peers: dict[str, float] = field(default_factory=dict)
    remark: str = ""

    def record(self, name: str, seconds: float, same: bool) -> None:
        """Keeps the best time of bintally and of each peer."""
        if name == "bintally":
            self.seconds, self.right = min(self.seconds, seconds), self.right and same
        else:
            label = name + ("" if same else " (differs)")
            self.peers[label] = min(seconds, self.peers.get(label, seconds))

    def line(self, table: str, machine: str) -> Line:
        peer, seconds = fastest(self.peers)
        ratio = seconds / self.seconds
        return Line(
            table, machine, table, self.row, "uniform", self.samples, 1000 * self.seconds, np.nan,
            peer, 1000 * seconds, "", ratio, float(self.target),
            bool(ratio >= self.target) if self.target else None, bool(self.right),
            list_peers(self.peers), self.remark,
        )  # fmt: skip
