"""Rank filters against SciPy's, and the levels of images against OpenCV's and scikit-image's."""

import subprocess
import sys
from pathlib import Path

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

MODES = "reflect", "constant", "nearest", "mirror", "wrap"


def same(got, wanted):
    assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("code", ["?", "u1", "i2", "u4", "i8", "f4", "f8"])
def test_filters_are_scipys(rng, code, mode):
    for _ in range(12):
        shape = rng.integers(2, 24, rng.integers(1, 4))
        image = rng.normal(size=shape) * 40
        image = (image > 0 if code == "?" else abs(image)).astype(code).T
        size = [int(rng.integers(1, min(2 * each, 9))) for each in image.shape]
        origin = [int(rng.integers(each) - each // 2) for each in size]
        # SciPy's running median takes one origin, and not a list of one.
        how = {"size": size, "mode": mode, "cval": 1, "origin": origin if len(size) > 1 else 0}
        rank, percentile = int(rng.integers(-np.prod(size), np.prod(size))), rng.uniform(-100, 100)
        for name, first in ("median", ()), ("rank", (rank,)), ("percentile", (percentile,)):
            ours, theirs = (getattr(each, f"{name}_filter") for each in (bt, ndimage))
            same(ours(image, *first, **how), theirs(image, *first, **how))


@pytest.mark.parametrize("mode", MODES)
def test_a_window_larger_than_the_image(rng, mode):
    image = rng.integers(0, 999, (3, 5), "u2")
    name = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}.get(mode, mode)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 50, name), (101, 101))
    same(bt.median_filter(image, 101, mode=mode), np.median(windows, (2, 3)).astype("u2"))


def test_a_window_of_a_million(rng):
    signal = rng.normal(size=1_200_000).astype("f4")
    got = bt.median_filter(signal, 10**6, mode="wrap")
    for i in 0, 77, 600_000, 1_199_999:
        assert got[i] == np.sort(np.roll(signal, 500_000 - i)[: 10**6])[500_000]


def test_every_percentile_has_scipys_rank():
    ramp = np.arange(1000.0)[None]
    for percentile in *np.arange(0, 100.1, 0.7), 100, -100, 1e-30:
        wanted = min(int(1000.0 * (percentile + 100 * (percentile < 0)) / 100.0), 999)
        assert bt.percentile_filter(ramp, percentile, (1, 1000), mode="wrap")[0, 0] == wanted


def test_axes_footprints_and_outputs(rng):
    stack = rng.integers(0, 999, (3, 8, 9, 2), "u2")
    wanted = ndimage.median_filter(stack, (1, 3, 4, 1))
    same(bt.median_filter(stack, (3, 4), axes=(1, 2)), wanted)
    same(bt.median_filter(stack, (4, 3), axes=(-2, 1)), wanted)
    same(bt.median_filter(stack, footprint=np.ones((3, 4)), axes=(1, 2)), wanted)
    same(bt.median_filter(stack, (1, 3, 4, 1), output=np.float32), wanted.astype("f4"))
    for out in np.zeros(stack.shape, "u2", order="F"), np.zeros(stack.shape, "i8"), stack:
        assert bt.median_filter(stack, (1, 3, 4, 1), output=out) is out
        assert_array_equal(out, wanted)
    assert bt.median_filter(np.zeros((0, 4)), 3).shape == (0, 4)


def test_wide_integers_stay_exact():
    big = np.array([[1, 3, 2]], "u8") + np.uint64(2**63)
    same(bt.median_filter(big, (1, 3), mode="constant", cval=2**64 - 1), big[:, [1, 2, 1]])


@pytest.mark.parametrize("percentile", [0, 30, 50, 100])
def test_nan_is_last_or_left_out(rng, percentile):
    image = np.where(rng.random((9, 14)) < 0.6, np.nan, rng.random((9, 14)))

    def select(window, count):
        return np.sort(window)[max(min(count * percentile // 100, count - 1), 0)]

    last = ndimage.generic_filter(image, lambda each: select(each, 6), (2, 3))
    omitted = ndimage.generic_filter(image, lambda x: select(x, np.isfinite(x).sum()), (2, 3))
    same(bt.percentile_filter(image, percentile, (2, 3)), last)
    same(bt.percentile_filter(image, percentile, (2, 3), nan="omit"), omitted)


@pytest.mark.parametrize("size", [3, 7])
def test_a_few_nans_in_a_large_image(rng, size):
    image = np.where(rng.random((200, 300)) < 1e-4, np.nan, rng.random((200, 300))).astype("f4")
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(image, size // 2, "wrap"), (size, size)
    )
    ordered = np.sort(windows.reshape(200, 300, -1))
    wanted = np.take_along_axis(ordered, np.isfinite(ordered).sum(2, keepdims=True) // 2, 2)
    same(bt.median_filter(image, size, mode="wrap", nan="omit"), wanted[..., 0])


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({}, "size or a footprint"),
        ({"size": 0}, "at least 1"),
        ({"size": (3, 3, 3)}, "3 numbers"),
        ({"size": 10**5}, "2\\^26"),
        ({"footprint": [[0, 1, 0], [1, 1, 1]]}, "box"),
        ({"size": 3, "origin": 2}, "origin"),
        ({"size": 3, "mode": "edge"}, "mode"),
        ({"size": 3, "mode": "constant", "cval": -1}, "cval"),
    ],
)
@pytest.mark.parametrize("kind", [ValueError, RuntimeError])
def test_refusals(how, words, kind):
    with pytest.raises(kind, match=words):
        bt.median_filter(np.zeros((4, 4), "u1"), **how)


@pytest.mark.parametrize("mode", MODES)
def test_dask_chunks_get_margins(rng, mode):
    da = pytest.importorskip("dask.array")
    image = rng.normal(size=(5, 40, 33))
    how = {"size": (7, 6, 5), "origin": (0, 2, -2), "mode": mode, "cval": 0.3}
    lazy = bt.rank_filter(da.from_array(image, (2, 11, (15, 16, 2))), 50, **how)
    assert lazy.numblocks[1] > 1
    same(lazy.compute(), bt.rank_filter(image, 50, **how))


def test_lazy_and_labelled_images(rng):
    da = pytest.importorskip("dask.array")
    xarray = pytest.importorskip("xarray")
    stack = rng.integers(0, 999, (4, 20, 21), "u2")
    lazy, labelled = da.from_array(stack, (1, 9, 21)), xarray.DataArray(stack, dims=list("tyx"))
    same(bt.clahe(lazy, channel_axis=0).compute(), bt.clahe(stack, channel_axis=0))
    wanted = bt.match_histograms(stack, stack[0], channel_axis=0)
    same(bt.match_histograms(lazy, stack[0], channel_axis=0).compute(), wanted)
    same(bt.otsu(lazy, (1, 2), classes=3).compute(), bt.otsu(stack, (1, 2), classes=3))
    assert bt.otsu(labelled, ("y", "x"), classes=3).dims == ("threshold", "t")
    assert bt.match_histograms(labelled, labelled.T, channel_axis="t").identical(labelled)
    filtered = bt.median_filter(labelled, 3, axes=("y", "x"))
    assert filtered.identical(labelled.copy(data=ndimage.median_filter(stack, (1, 3, 3))))


@pytest.mark.parametrize("how", [{}, {"mode": "constant", "cval": 0.4}, {"nan": "omit"}])
def test_a_gradient_goes_to_the_sample_that_was_taken(rng, how):
    torch = pytest.importorskip("torch")
    image = torch.tensor(rng.random((5, 6)), requires_grad=True)
    holes = torch.where(torch.tensor(rng.random((5, 6)) < 0.2 * ("nan" in how)), torch.nan, 0)
    assert torch.autograd.gradcheck(lambda x: bt.median_filter(x + holes, (3, 4), **how), image)


@pytest.mark.parametrize("code", ["u1", "u2"])
@pytest.mark.parametrize("shape", [(512, 512), (301, 512), (97, 131), (5, 3), (1, 1)])
def test_clahe_is_within_a_level_of_opencvs(rng, code, shape):
    camera = pytest.importorskip("skimage.data").camera
    cv2 = pytest.importorskip("cv2")
    photo = camera()[: shape[0], : shape[1]]
    image = photo if code == "u1" else photo * np.uint16(200) + rng.integers(0, 200, shape, code)
    for clip, tiles in (2.0, (8, 8)), (0, (3, 5)), (40, (1, 1)):
        wanted = cv2.createCLAHE(clip, tiles[::-1]).apply(np.ascontiguousarray(image))
        assert np.abs(bt.clahe(image, clip, tiles) - wanted.astype(int)).max() <= 1


def test_clahe_breaks_ties_in_its_tables_as_opencv_does():
    cv2 = pytest.importorskip("cv2")
    image = np.random.default_rng(29).integers(0, 6, (33, 100), dtype="u1")
    wanted = cv2.createCLAHE(0, (16, 1)).apply(image).astype(int)
    assert np.abs(bt.clahe(image, 0, (1, 16)) - wanted).max() <= 1


def test_clahe_of_colours_and_in_place(rng):
    image = rng.integers(0, 99, (30, 40, 3), "u1")
    wanted = np.dstack([bt.clahe(image[..., i], tiles=4) for i in range(3)])
    with pytest.raises(ValueError, match="channel_axis"):
        bt.clahe(image)
    same(bt.clahe(image, tiles=4, channel_axis=-1, out=image), wanted)


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_thresholds_are_scikit_images(classes):
    threshold_multiotsu = pytest.importorskip("skimage.filters").threshold_multiotsu
    camera = pytest.importorskip("skimage.data").camera
    photo = camera()
    same(bt.otsu(photo, classes=classes), threshold_multiotsu(photo, classes).astype("u1"))
    assert_allclose(bt.otsu(photo / 7, classes=classes), threshold_multiotsu(photo / 7, classes))
    with pytest.raises(ValueError, match="fewer levels"):
        bt.otsu(photo % (classes - 1), classes=classes)


@pytest.mark.parametrize("code", ["u1", "u2", "i4", "f4", "f8"])
def test_matching_is_scikit_images(rng, code):
    match_histograms = pytest.importorskip("skimage.exposure").match_histograms
    image, like = (
        rng.gamma(k, 9, shape).astype(code) for k, shape in [(2, (50, 60)), (5, (9, 40))]
    )
    wanted = match_histograms(image, like)
    got = bt.match_histograms(image, like)
    assert got.dtype == image.dtype
    assert_allclose(got, wanted, atol=1e-5 if code[0] == "f" else 0.5 + 1e-9)
    same(bt.match_histograms(image, image), image)


def test_stretch_chooses_its_type(rng):
    image = rng.normal(size=(30, 40))
    low, high = np.percentile(image, [0.5, 99.5])
    shares = ((image - low) / (high - low)).clip(0, 1)
    assert_allclose(bt.stretch(image), shares.astype("f4"), atol=1e-7, strict=True)
    same(bt.stretch(image, dtype="u1"), np.rint(shares * 255).astype("u1"))
    same(bt.stretch(image, out=np.zeros(image.shape, "u2")), np.rint(shares * 65535).astype("u2"))
    wide = rng.integers(-999, 999, (400, 400, 3), "i2")
    same(*(bt.stretch(each, dtype="u1", channel_axis=2) for each in (wide, wide.astype("f8"))))
    with pytest.raises(TypeError, match="uint8, uint16 or float32"):
        bt.stretch(image, dtype="i4")


def test_the_example_takes_the_hot_pixels_out(tmp_path):
    script = Path(__file__).parents[2] / "examples/clean_an_image.py"
    subprocess.run([sys.executable, script, tmp_path / "out.png"], check=True)
    picture = np.asarray(pytest.importorskip("PIL.Image").open(tmp_path / "out.png"))
    dark_before, dark_after = picture[22:, :50], picture[22:, 306:356]
    assert (dark_before.max(), dark_after.max() < 100) == (255, True)
