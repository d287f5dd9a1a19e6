"""A remembered plan gives what Python would, for no call but those that it was made for."""

import pickle
import signal
import sys

import bintally as bt
import numpy as np
import pytest
from bintally._calls.operation import OPERATIONS
from numpy.testing import assert_array_equal

# Each takes vectors of reals and of bytes.
SHORT = {
    "bincount": lambda f, x, k: [f(k), f(k, x, 3), f(k, length=5)],
    "histogram": lambda f, x, k: [*f(x, 5), *f(x, 5, (0, 1), weights=x), *f(k, [0, 1, 9])],
    "histogram2d": lambda f, x, k: f(x, k, 3),
    "histogramdd": lambda f, x, k: f([x, k], 3)[1],
    "histogram_bin_edges": lambda f, x, k: [f(x)],
    "minmax": lambda f, x, k: [*f(x), *f(k)],
    "unique_counts": lambda f, x, k: [*f(x), *f(k)],
    "unique_inverse": lambda f, x, k: [*f(x), *f(k)],
    "digitize": lambda f, x, k: [f(x, [-1, 0, 0.5]), f(k, np.array([9, 3]), right=True)],
    "grouped": lambda f, x, k: [f(k, x), *f(k, k, ["sum", "median"], 5)],
    "binned_statistic": lambda f, x, k: f(x, k, "std", [-1, 0, 2]),
    "binned_statistic_2d": lambda f, x, k: f(x, k, x, "max", [[-1, 1], [0, 3, 9]]),
    "binned_statistic_dd": lambda f, x, k: f([x, k], None, "count", [2, 3], [(0, 1)] * 2)[::2],
    "median_filter": lambda f, x, k: [f(x, 5), f(k, 40, mode="constant", cval=3)],
    **dict.fromkeys(["percentile_filter", "rank_filter"], lambda f, x, k: [f(x, 2, 9)]),
    "match_histograms": lambda f, x, k: [f(x, np.array([1, 5.0])), f(k, [3, 9])],
    "clahe": lambda f, x, k: [f(np.resize(k, (6, 9)))],
    **dict.fromkeys(["cumsum", "equalize", "stretch", "otsu"], lambda f, x, k: [f(k)]),
    **dict.fromkeys(
        ["sort", "argsort", "sum", "mean", "median", "nanmedian"], lambda f, x, k: [f(x), f(k)]
    ),
    **dict.fromkeys(
        ["quantile", "percentile", "nanquantile", "nanpercentile"],
        lambda f, x, k: [f(x, 0.3), f(k, [0.1, 1], method="lower")],
    ),
    **dict.fromkeys(
        ["correlate1d", "convolve1d", "circular_correlate", "circular_convolve"],
        lambda f, x, k: [f(x, np.array([1, 2.0]))],
    ),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_one_plan_serves_every_length_without_python(rng, name):
    function, entered = getattr(bt, name), []
    for length in 7, 7, 2, 100, 5000:
        arrays = rng.normal(size=length), rng.integers(0, 9 + length % 99, length, np.uint8)
        entered.clear()
        sys.setprofile(lambda frame, event, _: entered.append(frame.f_code.co_name))
        try:
            results = SHORT[name](function, *arrays)
        finally:
            sys.setprofile(None)
        assert length == 7 or "dispatch" not in entered
        assert length == 7 or "make_plan" not in entered
        plain = [each.tolist() for each in arrays]
        wanted = SHORT[name](function, np.ma.array(plain[0]), np.ma.array(plain[1], dtype="u1"))
        for got, each in zip(results, wanted, strict=True):
            assert type(got) is type(each)
            assert_array_equal(got, each, strict=True)


def test_the_scoreboard_has_every_function():
    from scoreboard import short

    assert {case.name.partition("-")[0] for case in short.CASES} == set(OPERATIONS)
    data = short.make_data(100, on_gpu=False)
    for case in short.CASES:
        peer = pytest.importorskip(case.host_library)
        answer = (case.on_host or case.ours)(peer, data)
        assert short.agree(case.ours(bt, data), answer, case.levels), case.name


@pytest.mark.parametrize("time", ["first", "second", "third"])
def test_what_differs_gets_another_plan(time):
    x, edges = np.arange(6.0), np.array([0, 2.0, 9])
    for _ in range(2):
        assert bt.histogram(x, edges)[0].tolist() == [edges[1], 6 - edges[1]]
        edges[1] += 1
    assert bt.sort(x[::-1]).tolist() == bt.sort(x).tolist()
    assert bt.sum(x[::2]) == 6
    assert bt.histogram(np.float32(x), 2, (0, np.float64(1)))[1].dtype == np.float64
    assert bt.histogram(np.float32(x), 2, (0, 1.0))[1].dtype == np.float32
    keys = np.array([0, 1, 1])
    assert bt.bincount(keys, x[:3]).tolist() == [0, 3]
    assert bt.bincount(keys, x[5:]).tolist() == [5, 10]
    with pytest.raises(ValueError, match=r"shape \(2,\).*\(3,\)"):
        bt.bincount(keys, x[:2])
    with pytest.raises(ValueError, match="holds -1"):
        bt.bincount(-keys)
    assert bt.sum(x[:3], offsets=np.array([0, 1, 3])).tolist() == [0, 3]
    assert bt.quantile(x[:3], [0, 0.5, 1], out=np.empty(3)).tolist() == [0, 1, 2]


def test_a_planned_call_warns_where_it_was_made():
    for values in [1.0, 2], [1.0, 2], [np.nan] * 2:
        x = np.array(values)
        if np.isnan(x[0]):
            with pytest.warns(RuntimeWarning, match="All-NaN") as heard:
                bt.nanmedian(x)
        else:
            assert bt.nanmedian(x) == 1.5
    assert [each.filename for each in heard] == [__file__]


def test_plans_are_bounded_and_keep_no_data():
    x = np.arange(9.0)
    before = sys.getrefcount(x)
    for end in range(1, 600):
        result = [bt.histogram(x, 2, (0, end))[0] for _ in range(2)].pop()
    assert len(OPERATIONS["histogram"].planner.plans) <= 256
    assert (sys.getrefcount(x), sys.getrefcount(result)) == (before, 2)


def test_functions_keep_their_names_and_signatures():
    import inspect

    assert pickle.loads(pickle.dumps(bt.sort)) is bt.sort
    assert list(inspect.signature(bt.sort).parameters)[:2] == ["a", "axis"]
    with pytest.raises(TypeError, match="unexpected keyword"):
        bt.sort(np.ones(2), kind="stable")


@pytest.fixture
def interrupted():
    """Makes a call, which would take many minutes if Ctrl-C did not stop it."""

    def run(call):
        previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            with pytest.raises(KeyboardInterrupt) as caught:
                call()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
        return caught.value

    return run


ENDLESS = np.broadcast_to(np.arange(4096.0), (1 << 28, 4096))


@pytest.mark.parametrize(
    "call",
    [
        lambda: bt.histogram(ENDLESS, 9, (0, 1)),
        lambda: bt.histogram(ENDLESS),
        lambda: bt.minmax(ENDLESS),
        lambda: bt.median(ENDLESS),
        lambda: bt.sum(ENDLESS),
        lambda: bt.mean(ENDLESS, 0),
        lambda: bt.correlate1d(np.ones(1 << 24), np.ones(1 << 20), method="direct"),
    ],
)
def test_ctrl_c_stops_a_long_call(interrupted, call):
    interrupted(call)
    assert bt.sum(np.ones(1 << 20)) == 1 << 20


def test_an_interrupted_fill_leaves_its_histogram_or_says_so(interrupted, monkeypatch):
    histogram = bt.Histogram(bt.Even(9, 0, 1)).fill([0.5])
    before = histogram.copy()
    assert not hasattr(interrupted(lambda: histogram.fill(ENDLESS)), "__notes__")
    assert histogram == before
    monkeypatch.setattr("bintally._histograms.filling._MIN_SAMPLES_PER_CELL", 1 << 60)
    assert "may have counted" in interrupted(lambda: histogram.fill(ENDLESS)).__notes__[0]
    total, *parts = histogram.totals()
    assert 1 < total == sum(parts) < ENDLESS.size
