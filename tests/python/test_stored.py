"""What earlier versions stored must open, whole. Add files to tests/stored; never change one."""

import pickle
from pathlib import Path

import bintally as bt
import numpy as np
import pytest

STORED = Path(__file__).parents[1] / "stored"
EVENTS = np.genfromtxt(STORED / "events.csv", delimiter=",", names=True)
X, K, W = EVENTS["x"], EVENTS["k"].astype(int), EVENTS["w"]
TOOL_OPTIONS = "-c", "x", "--bins", 4, "--range", "0:1", "--weight", "w"


def weighted():
    return bt.Histogram(bt.Even(4, 0, 1, name="x")).fill(X, weights=W)


def joint():
    axes = bt.Log(2, 0.01, 1, name="x"), bt.Integer(3, -1, periodic=True, name="k")
    return bt.Histogram(*axes, variances=False).fill(X, K, weights=W, where=K != 2)


def categorised():
    axes = bt.Categories(["k", "-k"], name="sign"), bt.Edges([-3, 0, 2**60 + 1], name="é")
    return bt.Histogram(*axes).fill(np.stack([K, -K]), axis=1)


def profile():
    axes = bt.Categories(["z"], grow=True, label="sign"), bt.Even(2, 0, 1, name="x", label="x / m")
    histogram = bt.Histogram(*axes, statistics=["var", "min", "max"])
    return histogram.fill(np.where(K < 0, "-", "+"), X, sample=K + 1e15, weights=W)


def by_label():
    return bt.Histogram(bt.Categories(grow=True, name="k"), statistics="mean").fill(K, sample=X)


def with_a_stray():
    return bt.Histogram(bt.Integer(70)).fill([3, 3, 69, 5], weights=[1e-300, -2, 0.1, np.inf])


SECOND = [weighted, profile, by_label, with_a_stray]


@pytest.mark.parametrize("make", SECOND)
def test_uhi_json_2(make):
    assert bt.Histogram.load(STORED / f"{make.__name__}-2.json") == make()


def test_pickle_2():
    histograms = pickle.loads((STORED / "histograms-2.pickle").read_bytes())
    assert histograms == [make() for make in SECOND]
    grown = histograms[1].fill("a", [0.5], sample=1)
    assert list(grown.axes[0]) == ["z", "+", "-", "a"]


def test_the_versions_merge(tool):
    files = [STORED / f"weighted-{version}.json" for version in (1, 2)]
    tool("merge", *files, "-o", "both.json")
    assert bt.Histogram.load(tool.folder / "both.json") == weighted() + weighted()
    assert sum(map(bt.Histogram.load, files)) == weighted() + weighted()


@pytest.mark.parametrize("make", [weighted, joint, categorised])
def test_uhi_json_1(make):
    assert bt.Histogram.load(STORED / f"{make.__name__}-1.json") == make()


def test_pickle_1():
    histograms = pickle.loads((STORED / "histograms-1.pickle").read_bytes())
    assert histograms == [weighted(), joint(), categorised()]
    assert histograms[0].fill(X, weights=W) == weighted() + weighted()


def test_the_tool_shows_and_merges_uhi_json_1(tool):
    saved = STORED / "weighted-1.json"
    assert tool("show", saved).out == tool("hist", STORED / "events.csv", *TOOL_OPTIONS).out
    tool("merge", saved, saved, "-o", "twice.json")
    assert bt.Histogram.load(tool.folder / "twice.json") == weighted() + weighted()
