"""Each pair of calls in docs/switching.md gives the same values."""

import re

import bintally as bt
import numpy as np
import pytest
from manual import ROOT
from numpy.testing import assert_allclose

MODULES = {
    "ndimage": "scipy.ndimage",
    "signal": "scipy.signal",
    "stats": "scipy.stats",
    "filters": "skimage.filters",
    "exposure": "skimage.exposure",
    "torch": "torch",
    "cv2": "cv2",
}
PAIRS = re.findall(r"(?m)^\| `(.*)` \| `(.*)` \|$", (ROOT / "docs/switching.md").read_text())


def arrays_of(result):
    if isinstance(result, tuple | list):
        return [array for each in result for array in arrays_of(each)]
    return [np.asarray(result, float)]


@pytest.mark.parametrize(("theirs", "ours"), PAIRS)
def test_the_same_values(rng, theirs, ours):
    arrays = {"x": rng.normal(size=200), "w": rng.random(200), "k": rng.integers(0, 5, 200)}
    names = {"np": np, "bt": bt, "image": rng.gamma(4, 15, (30, 40)).clip(0, 255).astype("u1")}
    used = "torch" if theirs.startswith("x.") else theirs.partition(".")[0]
    if used in MODULES:
        names[used] = pytest.importorskip(MODULES[used])
    names |= {name: names[used].tensor(x) if used == "torch" else x for name, x in arrays.items()}
    levels = 1 if re.search("CLAHE|equalizeHist", theirs) else 1e-6
    for got, wanted in zip(*(arrays_of(eval(each, names)) for each in (ours, theirs)), strict=True):
        assert_allclose(got, wanted, atol=levels, strict=True)
