"""Each library's arrays give NumPy's results, in that library and on that device."""

import bintally as bt
import numpy as np
import pytest
from calls import CALLS
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("name", CALLS)
def test_results(library, arrays, name):
    """The first calls are made in Python. Then a plan is made, and found."""
    if (library.name, name) == ("cupy", "own bins"):
        pytest.skip("CuPy's scalars are not integers to Python")
    for _ in range(4):
        results = CALLS[name](*map(library.put, arrays))
        for got, wanted in zip(results, CALLS[name](*arrays), strict=True):
            assert_array_equal(library.get(got), wanted, strict=True)


def test_a_histogram_is_filled_from_anywhere(library, arrays):
    x, k, w, m = arrays
    histograms = [bt.Histogram(bt.Even(9, -2, 2), bt.Integer(10, 0, 10)) for _ in range(2)]
    for histogram, put in zip(histograms, (library.put, np.asarray), strict=True):
        histogram.fill(put(x), put(k)).fill(x, k).fill(put(x), put(k), weights=put(w), where=put(m))
        histogram.fill(put(x), put(k)).fill(put(x), put(k), weights=0.1)
    assert histograms[0] + histograms[0] == histograms[1] + histograms[1]


def test_errors_in_the_data_are_raised_by_the_call(library):
    large = library.put(np.array([2**62, 2**62]))
    with pytest.raises(OverflowError):
        bt.cumsum(large)
    with pytest.raises(OverflowError):
        bt.histogram(large, [0, 2**63 - 1], weights=large)
    with pytest.raises(ValueError, match="not finite"):
        bt.histogram(library.put(np.array([1, np.nan])))
    with pytest.raises(TypeError, match="real floats"):
        bt.sort(library.put(np.array([1j])))
    assert library.get(bt.cumsum(large[:1])).tolist() == [2**62]


def test_out(library):
    x, out = library.put(np.array([1, 1])), library.put(np.array([7, 7]))
    if library.name == "jax":
        with pytest.raises(TypeError, match="can be changed"):
            bt.bincount(x, out=out)
        return
    assert bt.bincount(x, out=out) is out
    assert library.get(out).tolist() == [0, 2]


@pytest.mark.parametrize("function", [bt.sort, bt.argsort, bt.cumsum, bt.correlate1d])
@pytest.mark.parametrize("shift", [-1, 0, 1])
def test_out_may_overlap_the_input(library, rng, function, shift):
    if library.name == "jax":
        pytest.skip("JAX's arrays cannot be changed")
    filters = function is bt.correlate1d
    values = rng.integers(0, 99, (5, 4)).astype(float if filters else int)
    both = library.put(values)
    argument, out = ([1, 2], "output") if filters else (1, "out")
    function(both[1:4], argument, **{out: both[1 + shift : 4 + shift]})
    assert_array_equal(library.get(both)[1 + shift : 4 + shift], function(values[1:4], argument))


def test_autograd_hears_of_a_write():
    torch = pytest.importorskip("torch")
    x, y = torch.tensor([3.0, 1], requires_grad=True), torch.tensor([2.0, 1])
    with pytest.raises(ValueError, match="requires grad"):
        bt.sort(y, out=x)
    product = (x * y).sum()
    bt.sort(y, out=y)
    with pytest.raises(RuntimeError, match="inplace"):
        product.backward()


def test_bfloat16(library):
    if library.name == "cupy":
        pytest.skip("CuPy has no bfloat16")
    x = library.put(np.float32([2.5, -1, 256]))
    if library.name == "torch":
        x = x.bfloat16()
    else:
        x = x.astype(pytest.importorskip("ml_dtypes").bfloat16)
    assert bt.sort(x).dtype == bt.minmax(x)[0].dtype == x.dtype
    assert [float(each) for each in bt.sort(x)] == [-1, 2.5, 256]
    assert library.get(bt.histogram(x, 2)[0]).tolist() == [2, 1]


def test_an_array_of_an_unknown_library():
    class Wrapper:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    values = np.array([3, 0, 1, 0, 1])[::-2]
    values.flags.writeable = False
    assert bt.bincount(Wrapper(values)).tolist() == [0, 2, 0, 1]
