"""Threads, forks and references."""

import ctypes
import gc
import platform
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("call", [bt.bincount, bt.sort, bt.Histogram(bt.Integer(9)).fill])
def test_the_gil_is_released(call):
    x = np.zeros(1 << 24, np.int32)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(200):
            if not ran:
                call(x)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_many_threads(library, rng):
    values = rng.integers(0, 50, (24, 50_000))
    rows = [library.put(row) for row in values]
    shared, added = bt.Histogram(bt.Integer(50)), bt.Histogram(bt.Integer(50))

    def work(row):
        shared.fill(row)
        added.__iadd__(bt.Histogram(bt.Integer(50)).fill(row))
        return library.get(bt.bincount(bt.sort(row)))

    with ThreadPoolExecutor(6) as pool:
        assert_array_equal(list(pool.map(work, rows)), [np.bincount(row) for row in values])
    assert_array_equal(shared.values(), np.bincount(values.ravel()))
    assert added == shared


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the modes are numbered as on x86")
@pytest.mark.parametrize("mode", [0x400, 0x800, 0xC00], ids=["down", "up", "to zero"])
def test_the_rounding_mode_changes_no_sum(mode):
    keys, weights = np.array([0, 0, 1, 1]), np.array([1, 2.0**-60, 1, -(2.0**-60)])
    libm = ctypes.CDLL("libm.so.6")
    libm.fesetround(mode)
    try:
        sums = bt.bincount(keys, weights)
    finally:
        libm.fesetround(0)
    assert sums.tolist() == [1, 1]


FORKS = """
import ctypes, multiprocessing, numpy as np
def count(_):
    import bintally as bt
    bt.set_threads(4)
    return bt.Histogram(bt.Integer(2)).fill(np.ones(1 << 22, np.int32))
{}
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(sum(pool.map_async(count, range(3)).get(60)).values())
"""
OPENMP_ELSEWHERE = """
nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 4, 0)
"""


@pytest.mark.parametrize("before", ["count(0)", OPENMP_ELSEWHERE], ids=["ours", "another's"])
def test_a_fork_after_threads_have_run(before):
    assert run(sys.executable, "-c", FORKS.format(before)) == f"[       0 {3 << 22}]\n"


@pytest.mark.parametrize("imports", ["torch, bintally", "bintally, torch"])
def test_beside_torchs_openmp(imports):
    pytest.importorskip("torch")
    script = f"""import {imports}
torch.set_num_threads(3); bintally.set_threads(2)
x = torch.arange(1 << 22) % 7
print(torch.equal(bintally.bincount(x), torch.bincount(x)), torch.get_num_threads())"""
    assert run(sys.executable, "-c", script) == "True 3\n"


def test_no_references_leak(library):
    host = np.arange(200) % 9
    x, edges = library.put(host), np.arange(5.0)

    def work():
        bt.bincount(x), bt.histogram(x, edges, weights=x, where=x > 1), bt.unique_counts(x)
        bt.quantile(x, 0.5), bt.circular_convolve(x, edges), bt.bincount(host)
        histogram = bt.Histogram(bt.Edges(edges)).fill(x)
        bt.Histogram.from_uhi(histogram + histogram).totals()
        with pytest.raises(ValueError, match="edge"):
            bt.histogram(x, edges[::-1])

    def growth():
        before = tracemalloc.get_traced_memory()[0]
        for _ in range(100):
            work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0] - before

    growth()
    references = list(map(sys.getrefcount, (x, host, edges)))
    tracemalloc.start()
    # The libraries' caches fill up in the end, but a leak shows every time.
    settles = any(growth() < 100 * 16 for _ in range(30))
    tracemalloc.stop()
    assert settles
    assert list(map(sys.getrefcount, (x, host, edges))) == references


def test_import_loads_no_other_library():
    script = (
        "import sys, numpy; old = set(sys.modules); import bintally; print(*set(sys.modules) - old)"
    )
    loaded = {name.split(".")[0] for name in run(sys.executable, "-c", script).split()}
    assert loaded - sys.stdlib_module_names - {"numpy"} == {"bintally"}


FORK_DURING_A_FILL = """
import os, signal, threading, bintally as bt, numpy as np
histogram, x, stop = bt.Histogram(bt.Integer(2)), np.ones(1 << 24, np.int32), threading.Event()
def fill():
    while not stop.is_set():
        histogram.fill(x)
thread = threading.Thread(target=fill)
thread.start()
for _ in range(20):
    if (child := os.fork()) == 0:
        signal.alarm(20)
        try:
            os._exit(int(histogram.values()[1] % len(x) != 0))
        except RuntimeError:
            os._exit(0)
    status = os.waitpid(child, 0)[1]
    if status:
        break
stop.set()
print(status)
"""


def test_a_fork_while_another_thread_fills():
    assert run(sys.executable, "-W", "ignore", "-c", FORK_DURING_A_FILL) == "0\n"
