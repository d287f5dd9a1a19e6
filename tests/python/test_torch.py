"""What a tensor carries besides its numbers: lazy negation, other layouts, and gradients that
have no rule."""

import subprocess
import sys

import bintally as bt
import numpy as np
import pytest

torch = pytest.importorskip("torch")


def negated(values):
    tensor = (torch.tensor(values, dtype=torch.float64) * -1j).conj().imag
    assert tensor.is_neg()
    return tensor


def test_lazy_negation_is_honoured_in_every_argument():
    x = np.array([1, 2])
    assert bt.sort(negated([2, -1])).tolist() == [-1, 2]
    assert bt.bincount(x, negated([3, 4])).tolist() == [0, 3, 4]
    assert bt.histogram(x, negated([0, 1.5, 3]))[0].tolist() == [1, 1]
    assert bt.histogram(x, 1, negated([0, 1]))[0].tolist() == [1]
    assert bt.histogram2d(x, negated([1, 2]), 1)[2].tolist() == [1, 2]
    assert bt.quantile(x, negated([0.5])).tolist() == [1.5]
    assert bt.correlate1d(x, negated([3])).tolist() == [3, 6]
    assert bt.Histogram(bt.Integer(3)).fill(x, weights=negated([3, 4])).values()[2] == 4
    for signal in x, torch.tensor(x):
        assert bt.correlate1d(signal, [3], output=negated([0, 0])).tolist() == [3, 6]


KEYS = torch.tensor([0, 1, 1])
PLAIN = torch.tensor([0.25, 0.5, 1.0], dtype=torch.float64)
WITHOUT_A_RULE = {
    "edges": lambda t: bt.histogram(PLAIN, t)[1],
    "range": lambda t: bt.histogram(PLAIN, 2, t[:2])[1],
    "unique": lambda t: bt.unique_counts(t).values,
    "otsu": bt.otsu,
    "q": lambda t: bt.quantile(PLAIN, t),
    "out of NumPy's": lambda t: bt.bincount(KEYS.numpy(), t, out=PLAIN[:2].clone()),
    "a masked array": lambda t: bt.sum(t, where=np.ma.array([True] * 3, mask=[0, 1, 0])),
}


@pytest.mark.parametrize("name", WITHOUT_A_RULE)
def test_a_gradient_is_never_silently_zero(name):
    tensor, call = PLAIN.clone().requires_grad_(), WITHOUT_A_RULE[name]
    result = call(tensor)
    assert result.tolist() == call(PLAIN.clone()).tolist()
    with pytest.raises(NotImplementedError, match="no gradient"):
        (result.sum() + tensor.sum()).backward()
    with torch.no_grad():
        assert not call(tensor).requires_grad


def test_whole_numbers_need_no_gradient():
    tensor = PLAIN.clone().requires_grad_()
    tensor[bt.argsort(tensor)[0]].backward()
    assert tensor.grad.tolist() == [1, 0, 0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("call", [lambda t: bt.sort(t), lambda t: bt.bincount(KEYS, t)])
def test_tangents_are_refused(call):
    with pytest.raises(TypeError, match="tangent"):
        torch.func.jvp(call, (PLAIN,), (PLAIN,))
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(TypeError, match="tangent"):
        call(forward.make_dual(PLAIN, PLAIN))


def test_a_trace_of_what_is_no_operator_is_refused():
    from torch.fx.experimental.proxy_tensor import make_fx

    histogram = bt.Histogram(bt.Integer(1))
    for call in lambda t: bt.bincount([0, 1, 1], t), lambda t: histogram.fill(t):
        with pytest.raises(TypeError, match="cannot trace"):
            make_fx(call)(PLAIN)


def freed():
    tensor = torch.ones(9)[3:]
    tensor.untyped_storage().resize_(0)
    return tensor


def shrunk():
    tensor = torch.ones(1 << 22)
    tensor.untyped_storage().resize_(8)
    return tensor


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make",
    [
        freed,
        shrunk,
        PLAIN.to_sparse,
        lambda: torch.nested.nested_tensor([PLAIN]),
        lambda: torch.masked.masked_tensor(PLAIN, PLAIN > 0.3),
        lambda: torch._efficientzerotensor(9)[3:],
        lambda: PLAIN.to(torch.float8_e5m2),
    ],
)
def test_tensors_without_plain_memory_are_refused(make):
    for call in bt.sort, lambda t: bt.histogram([1], t), lambda t: bt.sort(PLAIN, out=t):
        with pytest.raises(TypeError):
            call(make())


def test_a_distributed_tensor(tmp_path):
    script = f"""
import bintally as bt, pytest, torch, torch.distributed as dist
from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh
dist.init_process_group("gloo", "file://{tmp_path}/store", rank=0, world_size=1)
x = distribute_tensor(torch.tensor([3.0, 2, 1]), init_device_mesh("cpu", (1,)), [Shard(0)])[1:]
with pytest.raises(TypeError, match="full_tensor"):
    bt.sort(x)
assert bt.sort(x.full_tensor()).tolist() == [1, 2]
dist.destroy_process_group()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


def test_a_plan_from_inference_mode_serves_outside_it():
    with torch.inference_mode():
        assert all(bt.sort(PLAIN, descending=1).is_inference() for _ in range(4))
    assert not bt.sort(PLAIN, descending=1).is_inference()
