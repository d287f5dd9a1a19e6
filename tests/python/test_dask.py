"""Lazy calls on Dask's arrays give the bits of calls on the whole."""

import subprocess
import sys
from pathlib import Path

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_array_equal

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

# Each takes reals, integers, weights and a mask, of shape 50 x 40.
CALLS = {
    "histogram": lambda x, k, w, m: [*bt.histogram(x, 30), *bt.histogram(k, 5, where=m[0], axis=0)],
    "range": lambda x, k, w, m: bt.histogram(x.T, 30, (-1, 1.5), weights=w.T**31, axis=0),
    "integer weights": lambda x, k, w, m: bt.histogram(x, [-1, 0, 2], weights=k[0]),
    "density": lambda x, k, w, m: bt.histogram(w, 4, bt.minmax(x), density=True, axis=1),
    "edges": lambda x, k, w, m: [
        bt.histogram_bin_edges(w, 3),
        bt.histogram_bin_edges(w, 3, (0, 1)),
    ],
    "huge": lambda x, k, w, m: bt.histogram(k.astype(int) * 1001 + 2**60 + 1, 3),
    "filtered": lambda x, k, w, m: [*bt.histogram(x[x > 2], 3), *bt.minmax(k[x > 2]), bt.sum(w[m])],
    "2d": lambda x, k, w, m: bt.histogram2d(x[0], k[0], (3, 4), [None, (0, 50)]),
    "dd": lambda x, k, w, m: [bt.histogramdd(x[:, :3], 2, weights=w[:, 0], density=True)[0]],
    "bincount": lambda x, k, w, m: [
        bt.bincount(k[1]),
        bt.bincount(k, w, 200, axis=1, where=m),
        bt.bincount(k[1], 0.1, length=20),
        bt.bincount(k[1], where=k[1] < 0),
    ],
    "minmax": lambda x, k, w, m: [
        *bt.minmax(x),
        *bt.minmax(k, 0, where=m, keepdims=True),
        *bt.minmax(w, 1, where=x > 2),
    ],
    "sums": lambda x, k, w, m: [
        bt.sum(w**31),
        bt.sum(k.astype("u4"), where=m),
        bt.mean(x, dtype="f2", keepdims=True),
        bt.sum(x, 0),
        bt.mean(k.ravel().reshape(2, 1000), 1),
        bt.sum(np.where(x > 2, np.inf, w)),
        bt.mean(np.where(x > 2, np.nan, w)),
        bt.mean(x, where=x > 9),
    ],
    "quantiles": lambda x, k, w, m: [
        bt.quantile(x, [[0, 0.3], [0.5, 1]]),
        bt.percentile(k, 33, method="lower", where=m, keepdims=True),
        bt.median(np.where(m, np.nan, w)),
        bt.nanmedian(np.where(m, np.nan, w), (0, 1)),
        bt.quantile(w, np.linspace(0, 1, 999)),
    ],
    "lines": lambda x, k, w, m: [
        bt.nanmedian(x, 0, where=m),
        bt.percentile(w, [5, 90], 1, method="hazen", dtype="f4", keepdims=True),
        bt.quantile(x, 0.4, 0, method="inverted_cdf", weights=k[:, 0]),
        bt.otsu(k, 1),
    ],
    "along": lambda x, k, w, m: [
        bt.sort(x, 0),
        bt.argsort(w, descending=True),
        bt.cumsum(m, 1),
        bt.convolve1d(x, w[0, :5], 0),
        bt.equalize(k, channel_axis=1),
    ],
}


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize("chunks", [(17, 15), -1], ids=["split", "whole"])
@pytest.mark.parametrize("name", CALLS)
def test_results(arrays, name, chunks):
    lazy = [da.from_array(each, chunks) for each in arrays]
    lazy[2] = lazy[2].rechunk((9, 40))
    results, wanted = CALLS[name](*lazy), CALLS[name](*arrays)
    assert isinstance(results[0], da.Array)
    for promised, got, each in zip(results, dask.compute(*results), wanted, strict=True):
        assert_array_equal(np.asarray(got), each, strict=True)
        assert promised.dtype == each.dtype
        assert promised.shape == each.shape or np.isnan(promised.shape[-1])


def test_nothing_is_computed_until_it_is_asked_for():
    def explode(chunk):
        raise RuntimeError("computed")

    x = da.ones((9, 9), chunks=4, dtype=int).map_blocks(explode, meta=np.ones((0, 0), int))
    for result in bt.histogram(x)[0], bt.bincount(x[0]), bt.median(x), bt.sum(x), bt.sort(x):
        with pytest.raises(RuntimeError, match="computed"):
            result.compute()


def test_arrays_in_memory_masks_and_series_mix_with_lazy_ones(arrays):
    x, k, w, m = arrays
    masked, lazy = np.ma.array(x, mask=m), da.from_array(w, 20)
    assert_array_equal(
        bt.histogram(masked, 4, weights=lazy)[0], bt.histogram(masked, 4, weights=w)[0]
    )
    assert bt.median(da.ma.masked_array(lazy, m)).compute() == bt.median(w, where=~m)
    frames, pd = pytest.importorskip("dask.dataframe"), pytest.importorskip("pandas")
    assert bt.sum(frames.from_pandas(pd.Series(k[0]), 3)).compute() == bt.sum(k[0])


def test_empty_chunks_keep_the_type():
    x = da.from_array(np.array([[2**63, 1], [5, 1]], "u8"), ((2,), (0, 2)))
    assert bt.cumsum(x, 0).compute().tolist() == [[2**63, 1], [2**63 + 5, 2]]


def test_a_histogram_is_filled_a_chunk_at_a_time(arrays):
    histograms = [bt.Histogram(bt.Categories(range(50)), bt.Even(9, -2, 2)) for _ in range(2)]
    for histogram, put in zip(
        histograms, (np.asarray, lambda a: da.from_array(a, 15)), strict=True
    ):
        x, _, w, m = map(put, arrays)
        histogram.fill(x, axis=1).fill(x, weights=w, where=m[0], axis=1).fill(x, axis=1)
    assert histograms[0] == histograms[1]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: bt.histogram(x, "auto"), TypeError, "whole array"),
        (lambda x: bt.unique_counts(x), TypeError, "whole array"),
        (lambda x: bt.cumsum(x), TypeError, "whole array"),
        (lambda x: bt.sum(x, offsets=[0, 1]), TypeError, "whole array"),
        (lambda x: bt.bincount(x / 2), TypeError, "integers"),
        (lambda x: bt.bincount(x, x[1:]), ValueError, "weights has the shape"),
        (lambda x: bt.bincount(x[x > 3], [1, 2]), ValueError, "compute_chunk_sizes"),
        (lambda x: bt.quantile(x, 2), ValueError, "range"),
        (lambda x: bt.bincount(x - 1).compute(), ValueError, "holds -1"),
        (lambda x: bt.histogram(x + np.nan)[0].compute(), ValueError, "not finite"),
        (lambda x: bt.minmax(x, where=False)[0].compute(), ValueError, "no numbers"),
        (lambda x: bt.sum(x + 2**62).compute(), OverflowError, "i64"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(da.arange(6, chunks=2))


ON_A_CLUSTER = """
import bintally as bt, dask, dask.array as da, distributed, numpy as np
CHUNK, CHUNKS = 1 << 20, 120
if __name__ == "__main__":
    # Nothing may go to disk, and a worker that outgrows its limit is killed.
    limits = {f"distributed.worker.memory.{name}": False for name in ("target", "spill", "pause")}
    dask.config.set({**limits, "distributed.scheduler.allowed-failures": 0})
    options = {"threads_per_worker": 1, "memory_limit": "400MB", "dashboard_address": None}
    with distributed.Client(n_workers=2, host="127.0.0.1", **options):
        size = CHUNK * CHUNKS
        x = da.arange(size, chunks=CHUNK, dtype=float)
        assert x.nbytes > 2 * 400e6
        lazy = bt.histogram(x, 4)[0], bt.quantile(x, [0.25, 1]), bt.sum(x), bt.minmax(x)[1]
        counts, quantiles, total, most = dask.compute(*lazy)
        assert counts.tolist() == [size // 4] * 4
        assert quantiles.tolist() == [(size - 1) / 4, size - 1]
        assert (total, most) == (size * (size - 1) // 2, size - 1)
        assert bt.Histogram(bt.Even(2, 0, size)).fill(x).values().tolist() == [size // 2] * 2
        kept = x[: 3 * CHUNK].persist()
        assert bt.median(kept).compute() == (3 * CHUNK - 1) / 2
"""


def test_an_array_larger_than_a_clusters_memory(tmp_path):
    pytest.importorskip("distributed")
    (tmp_path / "job.py").write_text(ON_A_CLUSTER)
    subprocess.run([sys.executable, "job.py"], cwd=tmp_path, check=True, timeout=600)


def test_the_example():
    pytest.importorskip("xarray")
    script = Path(__file__).parents[2] / "examples/median_of_a_stack.py"
    assert "the same" in subprocess.check_output([sys.executable, script], text=True, timeout=300)
