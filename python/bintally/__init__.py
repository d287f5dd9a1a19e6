"""Exact counting at the speed of memory, for NumPy, PyTorch, CuPy, JAX, Dask and xarray.

A result lives where its input does, in the input's library.

>>> import bintally as bt
>>> bt.histogram([1, 2, 2, 9], bins=2, range=(0, 10))
(array([3, 1]), array([ 0.,  5., 10.]))
"""

from ._threads import get_threads, set_threads  # isort: skip - it must load the library
from ._calls.operation import register_torch_operators
from ._histograms.axes import Categories, Edges, Even, Integer, Log
from ._histograms.bincount import bincount
from ._histograms.histogram import Estimate, Histogram, Totals
from ._histograms.numpy_functions import histogram, histogram2d, histogram_bin_edges, histogramdd
from ._native import version as __version__
from ._operations.filters import circular_convolve, circular_correlate, convolve1d, correlate1d
from ._operations.images import equalize, otsu, stretch
from ._operations.order import UniqueCounts, argsort, cumsum, sort, unique_counts
from ._operations.quantiles import (
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
)
from ._operations.reductions import mean, minmax, sum

__all__ = [
    "Categories",
    "Edges",
    "Estimate",
    "Even",
    "Histogram",
    "Integer",
    "Log",
    "Totals",
    "UniqueCounts",
    "__version__",
    "argsort",
    "bincount",
    "circular_convolve",
    "circular_correlate",
    "convolve1d",
    "correlate1d",
    "cumsum",
    "equalize",
    "get_threads",
    "histogram",
    "histogram2d",
    "histogram_bin_edges",
    "histogramdd",
    "mean",
    "median",
    "minmax",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "otsu",
    "percentile",
    "quantile",
    "register_torch_operators",
    "set_threads",
    "sort",
    "stretch",
    "sum",
    "unique_counts",
]

# Pickles then name the package, and not the private modules, which may change.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
