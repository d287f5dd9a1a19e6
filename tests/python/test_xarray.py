"""Axes by name, and results that keep their dimensions and coordinates."""

import bintally as bt
import numpy as np
import pytest
from numpy.testing import assert_array_equal

xr = pytest.importorskip("xarray")


@pytest.fixture(params=["in memory", "lazy"])
def stack(request, rng):
    coords = {"t": [5, 6, 7, 8], "y": [0.5, 1.5, 2.5], "band": "red"}
    coords["height"] = ("y", "x"), rng.random((3, 2))
    array = xr.DataArray(rng.integers(0, 99, (4, 3, 2), np.uint8), coords, ("t", "y", "x"), "dn")
    if request.param == "lazy":
        pytest.importorskip("dask.array")
        return array.chunk(t=2, y=2)
    return array


def test_reductions_are_like_xarrays_own(stack):
    same = xr.testing.assert_identical
    same(bt.median(stack, "t"), stack.compute().median("t"))
    same(bt.sum(stack, ("y", -1)), stack.sum(["y", "x"]))
    same(bt.mean(stack, "t", keepdims=True), stack.mean("t", keepdims=True))
    same(bt.minmax(stack, "x")[1], stack.max("x"))
    same(bt.median(stack.variable, "t"), stack.variable.compute().median("t"))
    quartiles = bt.quantile(stack, [0.25, 0.75], "t")
    same(
        quartiles.drop_vars(["band", "height"]),
        stack.compute().quantile([0.25, 0.75], "t").reset_coords(drop=True),
    )
    assert (quartiles.chunks is None) == (stack.chunks is None)
    assert bt.nanpercentile(stack, [5], "y").dims == ("percentile", "t", "x")
    assert bt.quantile(stack, xr.DataArray([0.5], dims="p"), "y").dims == ("p", "t", "x")


def test_a_sort_drops_the_labels_along_its_axis(stack):
    xr.testing.assert_identical(bt.cumsum(stack, "t"), stack.copy(data=stack.values.cumsum(0)))
    ordered = stack.copy(data=np.sort(stack.values, 1)).drop_vars(["y", "height"])
    xr.testing.assert_identical(bt.sort(stack, "y"), ordered)
    for result in bt.convolve1d(stack, [1, 2], "x"), bt.equalize(stack, channel_axis="t"):
        assert result.coords.identical(stack.coords)


def test_weights_and_masks_are_lined_up_by_name(stack):
    weights, mask = xr.DataArray([1, 2, 4], dims="y"), (stack > 9).T
    counts, edges = bt.histogram(stack, 5, weights=weights, where=mask, axis=("x", "y"))
    plain = {"weights": [[1], [2], [4]], "where": stack.values > 9, "axis": (1, 2)}
    wanted = bt.histogram(stack.values, 5, **plain)
    assert (counts.dims, set(counts.coords)) == (("t", "dn_bin"), {"t", "band"})
    assert_array_equal(counts, wanted[0])
    assert_array_equal(edges, wanted[1])
    assert bt.histogram2d(stack, stack.T, 2, axis="t")[0].dims == ("y", "x", "dn_bin", "dn_bin_")
    histogram = bt.Histogram(bt.Categories("ab"), bt.Integer(99)).fill(stack, axis=("t", "y"))
    assert_array_equal(histogram.values(), bt.bincount(stack.values, length=99, axis=(0, 1)))
    with pytest.raises(ValueError, match="reindex_like"):
        bt.sum(stack, "t", where=mask.assign_coords(t=[1, 2, 3, 4]))


def test_results_with_none_of_the_dimensions(stack):
    xr.testing.assert_identical(bt.mean(stack), stack.mean())
    assert not isinstance(bt.histogram(stack)[0], xr.DataArray)
    groups = stack[:, 0, 0].groupby(xr.DataArray([0, 0, 1, 1], dims="t", name="half"))
    assert groups.map(bt.quantile, q=[0, 1], axis="t").dims == ("half", "quantile")
    if stack.chunks:
        with pytest.raises(TypeError, match="give a length"):
            bt.bincount(stack, axis="t")
    assert bt.bincount(stack, length=5, axis="t").shape == (3, 2, 5)


def test_units_and_names_are_checked(stack):
    with pytest.raises(ValueError, match="'time' is none of the dimensions"):
        bt.median(stack, "time")
    edges = xr.DataArray([0, 1], attrs={"units": "km"})
    with pytest.raises(ValueError, match="one unit"):
        bt.histogram(stack.assign_attrs(units="m"), edges)
