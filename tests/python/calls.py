"""Calls of every function, for each library and each of its transforms to be tried on."""

import bintally as bt

# Each takes reals, integers, weights and a mask, of shape 50 x 40.
CALLS = {
    "histogram": lambda x, k, w, m: bt.histogram(x, 30),
    "range": lambda x, k, w, m: bt.histogram(x.T, 30, (-1, 1.5), weights=w.T, axis=0),
    "integer weights": lambda x, k, w, m: bt.histogram(x[:, ::3], [-1, 0, 2], weights=k[:, ::3]),
    "own edges": lambda x, k, w, m: bt.histogram(w, bt.sort(x[0]), density=True),
    "own range": lambda x, k, w, m: bt.histogram(w, 4, bt.minmax(x)),
    "own end": lambda x, k, w, m: [
        *bt.histogram(w, 4, (x.min(), 0)),
        bt.quantile(x, w[0, 0] * 0 + 0.5),
        bt.stretch(k, (x[0, 0] * 0 + 5, x[0, 0] * 0 + 50)),
        bt.histogram(k, range(0, 99, 9))[0],
    ],
    "own bins": lambda x, k, w, m: [*bt.histogram(x, k.max()), bt.bincount(k[0], length=k.max())],
    "where": lambda x, k, w, m: bt.histogram(x, "auto", where=m[0]),
    "empty": lambda x, k, w, m: bt.histogram(x[:0], 3),
    "rule": lambda x, k, w, m: [bt.histogram_bin_edges(k, "scott")],
    "2d": lambda x, k, w, m: bt.histogram2d(x[0], k[0], (3, 4)),
    "dd": lambda x, k, w, m: [bt.histogramdd(x[:, :3], 2, weights=w[:, 0], density=True)[0]],
    "bincount": lambda x, k, w, m: [bt.bincount(k[1]), bt.bincount(k, w, axis=1, where=m)],
    "length": lambda x, k, w, m: [
        bt.bincount(k[1] - 9, length=20),
        bt.bincount(k[1, :0], length=2),
    ],
    "sort": lambda x, k, w, m: [bt.sort(x, None), bt.sort(k, 0), bt.argsort(w, descending=True)],
    "unique": lambda x, k, w, m: [*bt.unique_counts(k), *bt.unique_counts(m)],
    "minmax": lambda x, k, w, m: [*bt.minmax(x), *bt.minmax(k)],
    "cumsum": lambda x, k, w, m: [bt.cumsum(m), bt.cumsum(k, 0, exclusive=True)],
    "quantile": lambda x, k, w, m: [
        bt.quantile(x, 0.3),
        bt.quantile(k, [0, 0.5], 1, method="lower"),
    ],
    "lines": lambda x, k, w, m: [
        bt.nanmedian(x, 0, where=m),
        bt.percentile(w, [5, 90], 1, method="hazen", dtype="f4"),
        bt.quantile(x, 0.4, 0, method="inverted_cdf", weights=k[:, 0]),
        bt.sum(k, 1, keepdims=True),
        bt.mean(w, where=m),
        *bt.minmax(x, 0),
        bt.otsu(k, 1),
    ],
    "filters": lambda x, k, w, m: [bt.convolve1d(x, w[0, :5], 0), bt.circular_correlate(k, [1, 2])],
    "fixed": lambda x, k, w, m: [
        *bt.histogram(x, 7, (-2, 2), where=m[0]),
        *bt.histogram2d(x, k, (3, 2), [(-2, 2), (0, 99)], weights=w, axis=0),
        bt.histogramdd(x[:, :2], [[-1, 0, 3], [-2, 1]])[0],
        bt.bincount(k, w[0], length=50, axis=(0, 1)),
        bt.bincount(k[0], 0.5, length=99),
    ],
    "ragged": lambda x, k, w, m: [
        bt.sort(x[0], offsets=[0, 3, 3, 40]),
        bt.median(w[0], offsets=[1, 3, 3, 30], where=m[0]),
    ],
    "sums": lambda x, k, w, m: [bt.sum(w), bt.sum(x, 0, where=m), bt.mean(k, -1), bt.sum(m)],
    "weighted": lambda x, k, w, m: [bt.nanquantile(x, [0.4], method="inverted_cdf", weights=k)],
    "variations": lambda x, k, w, m: [
        bt.histogram(x[0], 5, (-1, 1), weights=w[:6], where=m[0])[0],
        bt.bincount(k, w[:3, None], length=99, axis=0),
    ],
    "groups": lambda x, k, w, m: [
        *bt.grouped(k, w, ["count", "mean", "std", "max"], 90, ddof=1, where=m),
        bt.grouped(k[0], x[:3], "sum", 99),
        bt.digitize(x, [-1, 0, 0.5]),
        bt.digitize(w, bt.sort(x[0]), right=True),
    ],
    "quantiles of groups": lambda x, k, w, m: bt.grouped(k, w, ["median", "quantile"], 9, [0.1, 1]),
    "found groups": lambda x, k, w, m: [bt.grouped(k, m, "sum"), *bt.unique_inverse(k)],
    "binned": lambda x, k, w, m: [
        *bt.binned_statistic(x[0], w[:2], "mean", 4, (-1, 1)),
        *bt.binned_statistic_2d(x[0], k[0], w[0], "min", 3, expand_binnumbers=True),
        bt.binned_statistic_dd(x[:, :2], w[:, 0], "count", [[-1, 0, 3], [-2, 1]])[0],
    ],
    "levels": lambda x, k, w, m: [bt.equalize(k, channel_axis=1), bt.stretch(k), bt.otsu(k)],
    "contrast": lambda x, k, w, m: [
        bt.clahe(k, 3.0, (2, 3)),
        bt.stretch(x, dtype="u1", channel_axis=0),
        bt.match_histograms(x, w[:7]),
        bt.otsu(x, classes=3),
        bt.otsu(k, 0, classes=4),
    ],
    "windows": lambda x, k, w, m: [
        bt.median_filter(x, 3),
        bt.percentile_filter(k, 20, (4, 9), mode="constant", cval=7),
        bt.rank_filter(w, -2, 5, origin=1, axes=0, nan="omit"),
    ],
}

# In these, the shape of some result depends on the data.
DYNAMIC = {"own bins", "where", "rule", "bincount", "unique", "found groups"}
STATIC = [name for name in CALLS if name not in DYNAMIC]
