"""The installed NumPy's and SciPy's own tests, with bintally's functions in place of its own."""

import importlib
import re

import bintally as bt
import numpy as np
import pytest

scipy_suite = pytest.importorskip("scipy.stats.tests.test_binned_statistic")

NAMES = "bincount", "histogram", "histogram2d", "histogramdd", "histogram_bin_edges"
NAMES += "digitize", "unique_inverse"
QUANTILES = "median", "percentile", "quantile", "nanmedian", "nanpercentile", "nanquantile"
CLASSES = {
    "test_histograms": ["TestHistogram", "TestHistogramOptimBinNums", "TestHistogramdd"],
    "test_function_base": [
        "TestBincount",
        "TestDigitize",
        "TestPercentile",
        "TestQuantile",
        "TestMedian",
    ],
    "test_nanfunctions": [
        f"TestNanFunctions_{name}" for name in ("Median", "Percentile", "Quantile")
    ],
    "test_twodim_base": ["TestHistogram2d"],
}
WORDING = "the error is worded otherwise"
# docs/python.md and docs/statistics.md give the reasons.
DIFFERENCES = {
    "test_bool_conversion": "bools are counted without a warning",
    "test_exotic_weights": "objects, such as Decimal, are refused",
    "test_precision": "long double is refused",
    "test_dispatch": "__array_function__ is not consulted",
    "test_correct_quantile_value": "quantiles are float64",
    "test_float16_gh_29003": "quantiles are float64",
    "test_quantile_gh_29003_Fraction": "quantiles are float64",
    "test_percentile_gh_29003_Fraction": "quantiles are float64",
    "test_unique_array_api_functions": "all NaNs are one value",
    "test_masked_mask_ignored": "masked elements are left out",
    "test_too_large_unsigned": WORDING,
    "test_non_monotonic_bins_error": WORDING,
    "test_bins_must_be_one_dimensional": WORDING,
    "test_subclass2": "results are plain arrays",
    "TestMedian.test_subclass": "results are plain arrays",
    "TestMedian.test_empty": "the median of nothing is NaN without a warning",
}


# These fail for some of their parameters, or in some versions of NumPy.
FLOAT64 = "quantiles are float64"
PARTLY = {
    "test_linear_nan_1D": FLOAT64,
    "test_percentile_gh_29003": FLOAT64,
    "test_q_strong_promotion": FLOAT64,
    "test_q_weak_promotion": FLOAT64,
    "test_float16_gh_31487": "it keeps NumPy's own function, and then takes that for another",
    "test_casting_error": WORDING,
    "test_error_not_int": "bytes are an array of u8",
    "test_arr_weights_mismatch": "weights are broadcast, or are variations",
    "test_bad_weights_shape": "weights are broadcast, or are variations",
    "test_allnans": FLOAT64 + ", and a call warns once",
    "test_inf_zeroes_err": "weights whose sum overflows a double are added exactly",
}


def unless_refused(function):
    """A test of a type that bintally does not take is expected to fail."""

    def call(*arguments, **keywords):
        try:
            return function(*arguments, **keywords)
        except TypeError as error:
            if re.search(r"is of (object|float128)", str(error)):
                pytest.xfail("objects and long double are refused")
            raise

    return call


def adopt(module, name):
    @pytest.fixture(autouse=True)
    def _use_bintally(self, request, monkeypatch):
        for function in NAMES + QUANTILES:
            ours = getattr(bt, function)
            ours = unless_refused(ours) if function in QUANTILES else ours
            monkeypatch.setattr(np, function, ours)
            monkeypatch.setattr(module, function, ours, raising=False)
        test = request.node.originalname
        if reason := DIFFERENCES.get(test) or DIFFERENCES.get(f"{name}.{test}"):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
        if test in PARTLY:
            request.applymarker(pytest.mark.xfail(reason=PARTLY[test]))

    return type(name, (getattr(module, name),), {"_use_bintally": _use_bintally})


for module_name, class_names in CLASSES.items():
    suite = importlib.import_module(f"numpy.lib.tests.{module_name}")
    globals().update({name: adopt(suite, name) for name in class_names})

# Up to 2.5, it fails in NumPy itself, which rounds the edges.
if rounded := getattr(TestDigitize, "test_large_integers_decreasing", None):  # noqa: F821
    rounded.pytestmark = []

unique = adopt(importlib.import_module("numpy.lib.tests.test_arraysetops"), "TestUnique")
TestUnique = type(
    "TestUnique",
    (),
    {
        name: getattr(unique, name)
        for name in (
            "_use_bintally",
            "test_unique_inverse_shape",
            "test_unique_array_api_functions",
        )
    },
)


class TestBinnedStatistic(scipy_suite.TestBinnedStatistic):
    @pytest.fixture(autouse=True)
    def _use_bintally(self, request, monkeypatch):
        reasons = {"test_nan_gh17154": WORDING, "test_inf_gh17154": "infinite samples need edges"}
        if reason := reasons.get(request.node.originalname):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
        for name in "binned_statistic", "binned_statistic_2d", "binned_statistic_dd":
            monkeypatch.setattr(scipy_suite, name, getattr(bt, name))
