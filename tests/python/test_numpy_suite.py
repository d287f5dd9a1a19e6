"""The installed NumPy's own tests, with bintally's functions in place of its own."""

import importlib

import bintally as bt
import numpy as np
import pytest

NAMES = "bincount", "histogram", "histogram2d", "histogramdd", "histogram_bin_edges"
NAMES += "median", "percentile", "quantile", "nanmedian", "nanpercentile", "nanquantile"
CLASSES = {
    "test_histograms": ["TestHistogram", "TestHistogramOptimBinNums", "TestHistogramdd"],
    "test_function_base": ["TestBincount", "TestPercentile", "TestQuantile", "TestMedian"],
    "test_nanfunctions": [
        f"TestNanFunctions_{name}" for name in ("Median", "Percentile", "Quantile")
    ],
    "test_twodim_base": ["TestHistogram2d"],
}
# docs/python.md gives the reasons.
DIFFERENCES = {
    "test_bool_conversion": "bools are counted without a warning",
    "test_exotic_weights": "objects, such as Decimal, are refused",
    "test_datetime": "dates are refused",
    "test_precision": "long double is refused",
    "test_dispatch": "__array_function__ is not consulted",
}


def adopt(module, name):
    @pytest.fixture(autouse=True)
    def _use_bintally(self, request, monkeypatch):
        for function in NAMES:
            monkeypatch.setattr(np, function, getattr(bt, function))
            monkeypatch.setattr(module, function, getattr(bt, function), raising=False)
        if reason := DIFFERENCES.get(request.node.originalname):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))

    return type(name, (getattr(module, name),), {"_use_bintally": _use_bintally})


for module_name, class_names in CLASSES.items():
    suite = importlib.import_module(f"numpy.lib.tests.{module_name}")
    globals().update({name: adopt(suite, name) for name in class_names})
