"""Trains a small network under torch.compile, and logs the spread of a layer's activations.

python examples/log_activations.py [cpu|cuda]
"""

import sys

import bintally as bt
import torch

device = sys.argv[1] if len(sys.argv) > 1 else "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)
hidden, head = torch.nn.Linear(16, 256, device=device), torch.nn.Linear(256, 1, device=device)
optimizer = torch.optim.SGD([*hidden.parameters(), *head.parameters()], lr=0.02)


@torch.compile(fullgraph=True)
def step(x: torch.Tensor, y: torch.Tensor) -> tuple[torch.Tensor, ...]:
    activations = torch.nn.functional.gelu(hidden(x))
    # The median of the errors has a gradient, so it can be the loss.
    loss = bt.median((head(activations)[:, 0] - y).abs())
    counts, _ = bt.histogram(activations.detach(), bins=24, range=(-0.5, 2.5))
    return loss, counts, bt.percentile(activations.detach(), [1, 50, 99])


for index in range(301):
    x = torch.randn(512, 16, device=device)
    loss, counts, percentiles = step(x, x[:, :4].sum(1))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if index % 50 == 0:
        bars = "".join(" ▁▂▃▄▅▆▇█"[level] for level in (8 * counts / counts.max()).ceil().int())
        low, middle, high = percentiles.tolist()
        print(f"{index:3}  loss {loss:.3f}  {bars}  p1 {low:.2f}  p50 {middle:.2f}  p99 {high:.2f}")
