"""Streams, graphs and memory on a GPU, with each array library and with a mix of them."""

import ctypes
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import bintally as bt
import numpy as np
import pytest

LENGTH = 1 << 26


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


def test_work_follows_torchs_current_stream(torch):
    x = torch.zeros(LENGTH, dtype=torch.int32, device="cuda")
    histogram = bt.Histogram(bt.Integer(4)).fill(x)
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        for step in 1, 2:  # the first time loads kernels, and allocates
            torch.cuda.synchronize()
            torch.cuda._sleep(500_000_000)
            x += step
            counts = bt.bincount(x, length=4).clone()
            binned, edges = bt.histogram(x, 2, (0, 4))
        assert not stream.query()
        histogram.fill(x)
    assert histogram.values().tolist() == [LENGTH, 0, 0, LENGTH]
    stream.synchronize()
    assert counts.tolist() == [0, 0, 0, LENGTH]
    assert (binned.tolist(), edges.tolist()) == ([0, LENGTH], [0, 2, 4])


def test_work_follows_cupys_current_stream(cupy):
    x = cupy.zeros(LENGTH, cupy.int32)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for _ in range(2):  # the first time compiles, and allocates
            cupy.cuda.Device().synchronize()
            keep_busy(cupy)
            x += 1
            counts = bt.bincount(x, length=3).copy()
        assert not stream.done
        assert counts.get().tolist() == [0, 0, LENGTH]


def test_bincount_is_captured_in_a_torch_graph(torch):
    x = torch.zeros(100_000, dtype=torch.int64, device="cuda")
    y = bt.bincount(x, length=300)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        bt.bincount(x, length=300, out=y)
    for _ in range(3):
        x.random_(0, 400)
        graph.replay()
        assert torch.equal(y, torch.bincount(x)[:300])


@pytest.mark.parametrize("bins", [10, 100_000, 5_000_000])
def test_bincount_is_captured_in_a_cupy_graph(cupy, bins):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.zeros(1 << 24, cupy.int32)
        y = bt.bincount(x, length=bins)
        stream.begin_capture()
        bt.bincount(x, length=bins, out=y)
        graph = stream.end_capture()
        for _ in range(3):
            x[:] = cupy.random.randint(0, bins, x.size)
            graph.launch(stream)
            assert (y == cupy.bincount(x, minlength=bins)).all()


def test_libraries_mix_but_memory_spaces_do_not(torch, cupy):
    keys = torch.tensor([1, 1], device="cuda")
    assert bt.bincount(keys, cupy.array([0.5, 2.0])).tolist() == [0, 2.5]
    assert bt.bincount(cupy.array([1, 1]), keys).tolist() == [0, 2]
    with pytest.raises(ValueError, match="memory spaces"):
        bt.bincount(keys, [0.5, 2.0])
    with pytest.raises(ValueError, match="on a GPU"):
        bt.bincount([1, 1], keys)


def test_no_gpu_memory_leaks(torch):
    x = torch.randint(0, 1 << 22, (1 << 22,), device="cuda")

    def in_use(rounds):
        for _ in range(rounds):
            bt.Histogram(bt.Integer(1 << 22)).fill(x)
            bt.bincount(x), bt.sort(x), bt.circular_correlate(x, np.ones(500))
        gc.collect()
        torch.cuda.synchronize()
        return torch.cuda.memory_allocated(), torch.cuda.mem_get_info()[0]

    (allocated, free), (allocated_later, free_later) = in_use(5), in_use(100)
    assert allocated_later == allocated
    assert free_later > free - (256 << 20)


def in_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def keep_busy(cupy):
    """Queues about a quarter of a second on CuPy's current stream."""
    source = (
        'extern "C" __global__ void idle() { for (long long t = clock64(); clock64() - t < 5e8;); }'
    )
    cupy.RawKernel(source, "idle")((1,), (1,), ())


@pytest.mark.parametrize("then", ["read", "fill", "add", "delete"])
def test_a_fill_on_one_threads_own_stream_is_seen_by_another(cupy, then):
    x = cupy.zeros(1 << 20, cupy.int32)
    histograms = [bt.Histogram(bt.Integer(2)).fill(x)]
    histograms[0].values()

    def fill(slowly):
        with cupy.cuda.Stream.ptds:
            if slowly:
                keep_busy(cupy)
            histograms[0].fill(x)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(fill, True).result()
        if then == "fill":
            fill(False)
        if then == "add":
            histograms[0] = bt.Histogram(bt.Integer(2)) + histograms[0]
        if then == "delete":  # its memory must not be reused while the fill is queued
            histograms.clear()
            histograms.append(bt.Histogram(bt.Integer(2)))
            fill(False), fill(False)
            cupy.cuda.Device().synchronize()
        assert histograms[0].values().tolist() == [(3 if then == "fill" else 2) * x.size, 0]


def test_a_histogram_outlives_the_stream_of_its_fill(cupy):
    histogram = bt.Histogram(bt.Integer(2))
    pointer = cupy.cuda.runtime.streamCreate()
    with cupy.cuda.ExternalStream(pointer):
        histogram.fill(cupy.ones(9, cupy.int32))
    cupy.cuda.runtime.streamSynchronize(pointer)
    cupy.cuda.runtime.streamDestroy(pointer)
    assert histogram.values().tolist() == [0, 9]


class Side:
    """A library whose current stream is its own, and does not synchronise with stream 0."""

    def __init__(self, name, torch, cupy):
        self.name = name
        if name == "torch":
            self.stream = torch.cuda.stream(torch.cuda.Stream())
            self.full = lambda value: torch.full((1 << 20,), value, device="cuda")
            self.keep_busy = lambda: torch.cuda._sleep(500_000_000)
        elif name == "jax":
            jax = pytest.importorskip("jax")
            self.stream = jax.default_device(jax.devices("cuda")[0])
            self.full = lambda value: jax.numpy.full(1 << 20, value).block_until_ready()
        else:
            own = cupy.cuda.Stream(non_blocking=True)
            self.stream = cupy.cuda.Stream.ptds if name == "cupy per thread" else own
            self.full = lambda value: cupy.full(1 << 20, value)
            self.keep_busy = lambda: keep_busy(cupy)


MIXES = [("torch", "cupy"), ("cupy", "torch"), ("torch", "cupy per thread")]
MIXES += [("cupy per thread", "torch")]


@pytest.mark.parametrize("names", [*MIXES, ("torch", "jax"), ("cupy", "jax")], ids="+".join)
def test_another_librarys_input_lives_until_it_has_been_read(torch, cupy, names):
    home, guest = (Side(name, torch, cupy) for name in names)
    with home.stream, guest.stream:
        keys = home.full(0)
        for _ in range(2):  # the first time compiles, and allocates
            torch.cuda.synchronize()
            home.keep_busy()
            sums = bt.bincount(keys, guest.full(1.0), length=1)
            others = [guest.full(7.0) for _ in range(3)]
            assert sums.tolist() == [1 << 20]
            del others


@pytest.mark.parametrize("names", MIXES, ids="+".join)
def test_another_librarys_stream_is_followed_and_follows(torch, cupy, names):
    home, guest = (Side(name, torch, cupy) for name in names)
    with home.stream, guest.stream:
        keys, weights, out = home.full(0), guest.full(0.0), guest.full(0.0)
        for step, slow in enumerate([home, guest, home, guest], 1):
            torch.cuda.synchronize()
            slow.keep_busy()
            weights += 1
            into = out[:1] if out.itemsize == 8 else out.double()[:1]
            assert bt.bincount(keys, weights, length=1, out=into).tolist() == [step << 20]


HOARDING = """
import bintally as bt, {0}
x, y = {1}(1 << 28), {1}(1 << 28)
x[:] = 1
x[::2] = 2**40
bt.sort(x[:9], out=y[:9])
hoard = {1}(({2}[0] - (512 << 20)) // 8)
del hoard
print(int(bt.sort(x, out=y)[-1]))
print(bt.Histogram(bt.Integer(1 << 27)).fill(x[:9]).totals().in_range)
"""
HOARDERS = {
    "torch": ("torch.zeros(1, dtype=int, device='cuda').new_empty", "torch.cuda.mem_get_info()"),
    "cupy": ("(lambda size: cupy.empty(size, int))", "cupy.cuda.runtime.memGetInfo()"),
}


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("name", HOARDERS)
def test_memory_that_a_library_caches_is_there_for_us(name):
    """In a new process, where our own pool has kept nothing."""
    pytest.importorskip(name)
    command = sys.executable, "-c", HOARDING.format(name, *HOARDERS[name])
    assert subprocess.check_output(command, text=True, timeout=120) == f"{2**40}\n4\n"


def test_scratch_is_borrowed_and_given_back(torch):
    x = torch.rand(1 << 24, device="cuda")
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    bt.sort(x, out=x)
    assert torch.cuda.max_memory_allocated() >= before + x.nbytes
    assert torch.cuda.memory_allocated() == before


CAPTURED = {
    "median filter": lambda keys, weights: bt.median_filter(keys[:40000].reshape(200, 200), 3),
    "wide median filter": lambda keys, weights: bt.median_filter(
        keys[:40000].reshape(200, 200), 12
    ),
    "running median": lambda keys, weights: bt.median_filter(keys[:40000], 101),
    "clahe": lambda keys, weights: bt.clahe(keys[:40000].reshape(200, 200).short()),
    "many weighted bins": lambda k, w: bt.bincount(k, w, length=70_000),
    "edges": lambda k, w: bt.histogram(w, [0, 0.1, 0.5, 2], weights=0.5)[0],
    "range": lambda k, w: bt.histogram(w, 5000, (0, 1))[1] + bt.histogram(w, 5001, (0, 1))[0],
    "filter": lambda k, w: bt.correlate1d(w, np.arange(3000.0)),
    "sort": lambda k, w: bt.sort(k.byte()),
    "wide sort": lambda k, w: bt.sort(w) + bt.argsort(k),
    "found range": lambda k, w: (lambda counts, edges: counts * edges[1:])(*bt.histogram(w, 50)),
    "extremes": lambda k, w: bt.minmax(w)[1] + bt.minmax(k)[0],
    "quantiles": lambda k, w: bt.quantile(w, [0.1, 0.9]),
    "sums": lambda k, w: bt.cumsum(k) * bt.sum(w),
    "taps": lambda k, w: bt.correlate1d(w, w[:15]),
}


@pytest.mark.parametrize("name", CAPTURED)
def test_a_graph_gives_what_a_call_does(torch, name):
    keys = torch.randint(0, 70_000, (300_000,), device="cuda")
    weights = torch.rand(300_000, dtype=torch.float64, device="cuda")
    CAPTURED[name](keys, weights)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = CAPTURED[name](keys, weights)
    for scale in 1, 1e-200, 0.5:
        keys.random_(0, 70_000), weights.uniform_(0, scale)
        litter = [np.full(size, 7.0) for size in (4, 3000, 5001, 20_000) for _ in range(9)]
        graph.replay()
        assert torch.equal(result, CAPTURED[name](keys, weights))
        del litter


FIRST_CALL_IN_A_GRAPH = """
import bintally as bt, torch
x, graph = torch.ones(300_000, dtype=int, device="cuda"), torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    sums = bt.cumsum(x)
graph.replay()
print(int(sums[-1]))
"""


@pytest.mark.usefixtures("torch")
def test_the_first_call_may_be_in_a_graph():
    assert subprocess.check_output([sys.executable, "-c", FIRST_CALL_IN_A_GRAPH]) == b"300000\n"


def test_calls_do_not_wait(torch):
    x = torch.rand(100_000, device="cuda")
    keys, stream = (x * 9).int(), torch.cuda.current_stream()
    for _ in range(4):  # the first times load kernels, allocate and plan
        torch.cuda.synchronize()
        torch.cuda._sleep(500_000_000)
        bt.histogram(x, 9, (0, 1), weights=x), bt.bincount(keys, x, length=9), bt.cumsum(keys)
        bt.sort(x), bt.argsort(x), bt.quantile(x, 0.3), bt.mean(x), bt.convolve1d(x, x[:15])
        ends = bt.minmax(x * torch.nan)
    assert not stream.query()
    assert all(each.isnan() for each in ends)


def test_what_a_graph_cannot_hold_is_refused(torch):
    x = torch.ones(9, device="cuda")
    histogram = bt.Histogram(bt.Integer(2)).fill(x)
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        y = x + 1
        for call in histogram.fill, bt.Histogram(bt.Integer(2)).fill, bt.unique_counts:
            with pytest.raises(ValueError, match="cannot be captured"):
                call(y)
    assert histogram.values().tolist() == [0, 9]


def test_a_new_thread_is_left_without_a_current_gpu(cupy):
    """Otherwise, data on another GPU would start GPU 0 when the thread is set back."""
    from bintally._arrays.namespaces import on_gpu

    x, out = cupy.ones(9, cupy.int32), cupy.empty(2, cupy.int64)

    def work():
        bt.bincount(x, length=2, out=out)
        with on_gpu(0):
            cupy.empty(1 << 27)
        context = ctypes.c_void_p()
        ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context))
        return context.value

    assert in_new_thread(work) is None
    assert out.tolist() == [0, 9]
