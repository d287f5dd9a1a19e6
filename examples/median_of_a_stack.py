"""The median of each pixel over a year of cloudy images, lazily, with xarray and Dask.

python examples/median_of_a_stack.py
"""

import bintally as bt
import dask.array as da
import numpy as np
import xarray as xr

days = np.arange("2025-01-01", "2026-01-01", 5, dtype="M8[D]")
random = da.random.default_rng(0)
shape, chunks = (len(days), 512, 512), (-1, 256, 256)
coords = {"time": days, "y": 10.0 * np.arange(512), "x": 10.0 * np.arange(512)}
stack = xr.DataArray(random.integers(0, 4000, shape, np.uint16, chunks=chunks), coords, name="red")
is_clear = xr.DataArray(random.random(shape, chunks=chunks) > 0.4, coords)

composite = bt.median(stack, axis="time", where=is_clear)
print(composite)  # Nothing has been computed yet.

xr.testing.assert_equal(
    composite[:8, :8], stack.where(is_clear)[:, :8, :8].median("time").astype(float)
)
print("xarray's own median of a corner is the same.")

# These are exact too, though no worker ever holds more than a chunk.
print("2nd and 98th percentiles:", bt.percentile(composite, [2, 98]).compute())
