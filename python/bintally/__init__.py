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
from ._histograms.estimates import Estimate
from ._histograms.histogram import Histogram, Totals
from ._histograms.numpy_functions import histogram, histogram2d, histogram_bin_edges, histogramdd
from ._histograms.tags import loc, overflow, rebin, underflow
from ._native import version as __version__
from ._operations.binned import (
    BinnedStatistic,
    BinnedStatistic2d,
    binned_statistic,
    binned_statistic_2d,
    binned_statistic_dd,
)
from ._operations.filters import circular_convolve, circular_correlate, convolve1d, correlate1d
from ._operations.groups import grouped
from ._operations.images import clahe, equalize, match_histograms, otsu, stretch
from ._operations.order import (
    UniqueCounts,
    UniqueInverse,
    argsort,
    cumsum,
    digitize,
    sort,
    unique_counts,
    unique_inverse,
)
from ._operations.quantiles import (
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
)
from ._operations.reductions import mean, minmax, sum
from ._operations.windows import median_filter, percentile_filter, rank_filter

__all__ = [
    "BinnedStatistic",
    "BinnedStatistic2d",
    "Categories",
    "Edges",
    "Estimate",
    "Even",
    "Histogram",
    "Integer",
    "Log",
    "Totals",
    "UniqueCounts",
    "UniqueInverse",
    "__version__",
    "argsort",
    "bincount",
    "binned_statistic",
    "binned_statistic_2d",
    "binned_statistic_dd",
    "circular_convolve",
    "circular_correlate",
    "clahe",
    "convolve1d",
    "correlate1d",
    "cumsum",
    "digitize",
    "equalize",
    "get_threads",
    "grouped",
    "histogram",
    "histogram2d",
    "histogram_bin_edges",
    "histogramdd",
    "loc",
    "match_histograms",
    "mean",
    "median",
    "median_filter",
    "minmax",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "otsu",
    "overflow",
    "percentile",
    "percentile_filter",
    "quantile",
    "rank_filter",
    "rebin",
    "register_torch_operators",
    "set_threads",
    "sort",
    "stretch",
    "sum",
    "underflow",
    "unique_counts",
    "unique_inverse",
]

# Pickles then name the package, and not the private modules, which may change.
for _name in __all__:
    if hasattr(globals()[_name], "__qualname__"):
        globals()[_name].__module__ = __name__
