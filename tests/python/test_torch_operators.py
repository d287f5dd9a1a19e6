"""The functions as PyTorch's operators: compiled, mapped, traced and differentiated."""

import functools
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import bintally as bt
import numpy as np
import pytest
from calls import CALLS, DYNAMIC, STATIC

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


@pytest.fixture
def tensors(arrays, device):
    torch._dynamo.reset()
    return [torch.tensor(each, device=device) for each in arrays]


def assert_same(results, wanted):
    torch.testing.assert_close(list(results), list(wanted), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("name", CALLS)
def test_compiled(tensors, name):
    compiled = torch.compile(CALLS[name], fullgraph=name not in DYNAMIC, backend="aot_eager")
    assert_same(compiled(*tensors), CALLS[name](*tensors))


def statistics(x, w):
    counts, edges = bt.histogram(x * 2, 8)
    smooth = bt.convolve1d(x, w)
    loss = bt.median(smooth, 1).sum() + bt.sort(x, 0)[0].sum() + bt.minmax(x)[1]
    return loss, counts + 1, edges, bt.percentile(x, [1, 99]), bt.cumsum(x > 0)


def test_one_graph_serves_every_size_with_gradients(device):
    torch._dynamo.reset()
    compiled = torch.compile(statistics, fullgraph=True, dynamic=True)
    for index, shape in enumerate([(5, 9), (7, 30), (11, 4)]):
        x, w = (torch.randn(each, device=device, requires_grad=True) for each in (shape, 3))
        with torch.compiler.set_stance("fail_on_recompile" if index else "default"):
            results, wanted = compiled(x, w), statistics(x, w)
        assert_same(results[1:], wanted[1:])
        torch.testing.assert_close(*(torch.autograd.grad(r[0], (x, w)) for r in (results, wanted)))


def test_settings_that_change_or_are_not_plain(tensors):
    edges, x = np.array([-1.0, 0, 2]), tensors[0]

    def call(x, bins, hi, out):
        bt.sort(x, out=out)
        counts = bt.histogram(x, edges)[0], *bt.histogram(x, bins, (0, hi))
        return *counts, bt.sum(x, dtype=torch.float16), bt.median(x, dtype="f4"), out + 1

    compiled = torch.compile(call, fullgraph=True, backend="aot_eager")
    for settings in (3, 1.0), (4, 1.5), (5, 2.5):
        assert_same(compiled(x, *settings, x.clone()), call(x, *settings, x.clone()))


def test_other_arrays_in_compiled_code_break_the_graph():
    result = torch.compile(lambda t: (bt.sort([2, 1]), t + 1), backend="eager")(torch.ones(1))[0]
    assert isinstance(result, np.ndarray)
    assert result.tolist() == [1, 2]


def test_compiled_code_gives_nan_where_it_would_have_to_wait(device):
    torch._dynamo.reset()
    x = torch.full((3,), torch.nan, device=device)
    call = torch.compile(lambda t: (*bt.histogram(t, 2), *bt.minmax(t)), backend="aot_eager")
    for _ in range(3):
        counts, *others = call(x)
        assert counts.tolist() == [0, 0]
        assert all(each.isnan().all() for each in others)
    with pytest.raises(ValueError, match="not finite"):
        bt.histogram(x, 2)


def test_the_compilers_cuda_graphs(gpu):
    torch._dynamo.reset()

    def call(x):
        ragged = bt.median(x[0], offsets=[0, 2, 9])
        return *statistics(x, x[0, :3])[1:], ragged, bt.histogram(x, 4, density=True)[0]

    compiled = torch.compile(call, fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        x = torch.randn(64, 512, device="cuda")
        assert_same(compiled(x), call(x))


@pytest.mark.parametrize("mapped", [(0, 0, 0, 0), (1, None, 0, None), (None, 0, None, 2)], ids=str)
@pytest.mark.parametrize("name", STATIC)
def test_vmap(tensors, name, mapped):
    rows = [
        [
            each if dim is None else each.roll(shift, 0)
            for each, dim in zip(tensors, mapped, strict=True)
        ]
        for shift in range(3)
    ]
    stacks = [
        each[0] if dim is None else torch.stack(each, dim)
        for each, dim in zip(zip(*rows, strict=True), mapped, strict=True)
    ]
    wanted = map(torch.stack, zip(*(CALLS[name](*row) for row in rows), strict=True))
    assert_same(torch.vmap(CALLS[name], mapped)(*stacks), wanted)


def test_vmap_is_one_call(monkeypatch):
    from bintally._calls.operation import Operation

    shapes, compute = [], Operation.compute

    def spy(self, arguments, *others):
        shapes.append(arguments["a"].shape)
        return compute(self, arguments, *others)

    monkeypatch.setattr(Operation, "compute", spy)
    for function in bt.median, bt.sort, lambda t: bt.histogram(t, 3, (0, 1))[0]:
        torch.vmap(torch.vmap(function))(torch.rand(4, 5, 6))
    assert shapes == [(4, 5, 6)] * 3
    with pytest.raises(ValueError, match="give a length"):
        torch.vmap(bt.bincount)(torch.ones(2, 2, dtype=int))


def test_other_tracers():
    from torch.fx.experimental.proxy_tensor import make_fx

    def call(t):
        return (
            bt.quantile(bt.sort(t), Fraction(1, 3), 1) + bt.histogram(t, 1, (np.float64(0), 9))[1]
        )

    class Model(torch.nn.Module):
        forward = staticmethod(call)

    x, y = torch.rand(2, 4), torch.rand(2, 4)
    for traced in (
        make_fx(call)(x),
        make_fx(call, tracing_mode="symbolic")(x),
        torch.func.functionalize(call),
        torch.export.export(Model(), (x,), strict=False).module(),
    ):
        assert_same([traced(y)], [call(y)])
    assert call(x.to("meta")).shape == (2,)


def test_a_saved_graph_loads_in_another_process(tmp_path):
    class Model(torch.nn.Module):
        def forward(self, t):
            return bt.median(t, 0)

    torch.export.save(torch.export.export(Model(), (torch.ones(3),)), tmp_path / "median.pt2")
    script = """
import sys, bintally
assert not {"torch", "jax", "dask", "xarray"} & set(sys.modules)
bintally.register_torch_operators()
import torch
print(float(torch.export.load("median.pt2").module()(torch.tensor([9.0, 1, 2]))))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"2.0\n"


KEYS = [[0, 1, 1, 5, 2, 0], [3, 3, -1, 0, 1, 2]]
MASK = [True, False, True, True, True, True]
MODES = "wrap", "reflect", "mirror", "nearest", "constant"
# Each takes reals of the shape 2 x 6.
DIFFERENTIABLE = {
    "sort": lambda x: (bt.sort(x), bt.sort(x, 0, descending=True), bt.sort(x, None)),
    "ragged sort": lambda x: bt.sort(x[0], offsets=[0, 2, 2, 6]),
    "sums": lambda x: (bt.sum(x), bt.sum(x, 0, keepdims=True), bt.mean(x, 1, where=MASK)),
    "ragged sums": lambda x: (bt.sum(x[0], offsets=[1, 3, 3, 5]), bt.mean(x[0], offsets=[1, 4])),
    "minmax": lambda x: (*bt.minmax(x), *bt.minmax(x, 1, where=MASK)),
    "quantiles": lambda x: (bt.quantile(x, [[0, 0.3], [0.35, 1]]), bt.median(x, 0, keepdims=True)),
    "methods": lambda x: bt.percentile(x.reshape(2, 3, 2), [9, 60], (2, 0), method="hazen"),
    "weighted": lambda x: bt.quantile(x, 0.6, 1, method="inverted_cdf", weights=x.detach()[0] ** 2),
    "missing": lambda x: bt.nanmedian(torch.where(x > 0.5, torch.nan, x), where=MASK),
    "ragged quantiles": lambda x: bt.quantile(x.flatten(), [0.2, 0.9], offsets=[1, 4, 11]),
    **{
        mode: lambda x, mode=mode: (
            bt.correlate1d(x, x[0, :4], mode=mode, cval=x[1, 0], origin=1),
            bt.convolve1d(x, x[1], 0, mode=mode, origin=-1),
        )
        for mode in MODES
    },
    "circular": lambda x: (
        bt.circular_correlate(x, [1, 2], origin=9),
        bt.circular_convolve(x[0], x[1].repeat(12), origin=-2),
    ),
    "bincount": lambda x: (
        bt.bincount(x.new_tensor(KEYS, dtype=int), x, length=4, axis=1, where=MASK),
        bt.bincount(x.new_tensor(KEYS[0], dtype=int), x[0, 0]),
    ),
    "histogram": lambda x: bt.histogram(x.new_tensor(KEYS), 3, (0, 3), weights=x[0], axis=0)[0],
    "density": lambda x: bt.histogram(x[0], 2, density=True, weights=x[1].exp()),
    "edges": lambda x: (bt.histogram(x, 3, where=MASK)[1], bt.histogram_bin_edges(x, 2)),
    "joint": lambda x: bt.histogram2d(x[0], x[1], 2, density=True, weights=x[0].exp()),
    "points": lambda x: bt.histogramdd(x.T, 2)[1][1] + bt.histogramdd([x[0], x[1]], 2)[1][1],
    "out": lambda x: bt.sort(x, out=torch.empty_like(x)),
    "in place": lambda x: (lambda own: bt.sort(own, out=own))(x * 1),
    "over a gradient": lambda x: bt.sort(x.new_ones(2, 6), out=x * 1) + x,
}


def reals(device):
    values = np.random.default_rng(5).normal(size=(2, 6))
    return torch.tensor(values, device=device, requires_grad=True)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradients(device, name):
    assert torch.autograd.gradcheck(DIFFERENTIABLE[name], reals(device), nondet_tol=1e-12)


@pytest.mark.parametrize("name", ["sort", "sums", "quantiles", "reflect", "circular"])
def test_second_gradients(name):
    assert torch.autograd.gradgradcheck(DIFFERENTIABLE[name], reals("cpu"))


@pytest.mark.parametrize("name", ["sort", "minmax", "methods", "mirror", "histogram", "edges"])
def test_gradients_compiled_and_for_each_example(name):
    def loss(x):
        results = DIFFERENTIABLE[name](x)
        return sum((each**2).sum() for each in (results if type(results) is tuple else [results]))

    torch._dynamo.reset()
    x = reals("cpu")
    wanted = [torch.autograd.grad(loss(each), each)[0] for each in (x, -x)]
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(torch.autograd.grad(compiled(x), x)[0], wanted[0])
    mapped = torch.vmap(torch.func.grad(loss))(torch.stack([x, -x]).detach())
    torch.testing.assert_close(list(mapped), wanted)


@pytest.mark.parametrize("name", ["sort", "sums", "quantiles", "wrap", "histogram", "edges"])
def test_gradients_through_vmap(name):
    def loss(x):
        results = DIFFERENTIABLE[name](x)
        own = sum((each**2).sum() for each in (results if type(results) is tuple else [results]))
        return own + bt.argsort(x)[0, 0] + bt.histogram(x, 2, (0, 1))[0][0]

    def mapped(stack):
        return torch.vmap(loss)(stack).sum()

    torch._dynamo.reset()
    stack = torch.stack([reals("cpu"), -reals("cpu")])
    wanted = torch.autograd.grad(loss(stack[0]) + loss(stack[1]), stack)[0]
    for function in mapped, torch.compile(mapped, backend="aot_eager"):
        torch.testing.assert_close(torch.autograd.grad(function(stack), stack)[0], wanted)
    torch.testing.assert_close(torch.func.grad(mapped)(stack.detach()), wanted)


def test_results_and_settings_may_change_before_the_gradient_is_found():
    x, taps = torch.ones(3, requires_grad=True), np.array([2.0])
    results = bt.sum(x, where=np.True_), bt.median(x), bt.bincount(torch.arange(3), x)
    total = sum(each.mul_(2).sum() for each in (*results, bt.correlate1d(x, taps)))
    taps[0] = 0
    assert torch.autograd.grad(total, x)[0].tolist() == [8, 10, 8]


def test_bfloat16(device):
    def call(x):
        return bt.sort(x), *bt.histogram(x, 4), bt.median(x, dtype=torch.bfloat16)

    torch._dynamo.reset()
    x = torch.randn(1, 99, device=device, dtype=torch.bfloat16)
    assert_same(torch.compile(call, fullgraph=True, backend="aot_eager")(x[0]), call(x[0]))
    assert_same([each[0] for each in torch.vmap(call)(x)], call(x[0]))


def test_equal_extremes_share_a_gradient_and_nan_has_none():
    x = torch.tensor([[1.0, 1, 3], [2, torch.nan, 0]], requires_grad=True)
    (bt.minmax(x[0])[0] + bt.median(x, 1).nansum()).backward()
    assert x.grad.tolist() == [[0.5, 1.5, 0], [0, 0, 0]]


def operator_calls(call, *tensors):
    """The operators' calls that a public one makes."""
    from torch.utils._python_dispatch import TorchDispatchMode

    calls = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            if operator.namespace == "bintally":
                calls.append((operator, args))
            return operator(*args, **(kwargs or {}))

    with Recorder():
        call(*tensors)
    return calls


@pytest.mark.parametrize(
    "name", ["histogram", "sort", "cumsum", "lines", "filters", "levels", "fixed"]
)
def test_opcheck(tensors, name):
    calls = operator_calls(CALLS[name], *(each[:, :6] for each in tensors))
    assert calls
    for operator, (arrays, settings) in calls:
        # To check gradients, opcheck adds all the results to the first.
        is_real = operator(arrays, settings)[0].is_floating_point() and "otsu" not in str(operator)
        own = [each.clone().requires_grad_(is_real and each.is_floating_point()) for each in arrays]
        torch.library.opcheck(operator, (own, settings))


def test_the_example(device):
    script = Path(__file__).parents[2] / "examples/log_activations.py"
    run = functools.partial(subprocess.check_output, text=True, timeout=900)
    assert "p99" in run([sys.executable, script, device])
