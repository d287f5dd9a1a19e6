"""Each error that gives advice is provoked, and then its advice is followed.

The advice about several devices is followed where those are set up: in test_inputs.py for JAX, and
in test_torch.py for a distributed tensor.
"""

from fractions import Fraction

import bintally as bt
import numpy as np
import pytest

need = pytest.importorskip


def test_floats_for_bincount():
    with pytest.raises(TypeError, match=r"histogram\(\) takes floats"):
        bt.bincount([0.5])
    assert bt.histogram([0.5], 1)[0].tolist() == [1]


def test_a_huge_key():
    with pytest.raises(ValueError, match="see unique_counts"):
        bt.bincount([2**40])
    assert bt.unique_counts([2**40]).values.tolist() == [2**40]


def test_rows_for_bincount():
    with pytest.raises(ValueError, match="unless axis is given"):
        bt.bincount([[1]])
    assert bt.bincount([[1]], axis=1).tolist() == [[0, 1]]


def test_weights_by_position():
    histogram = bt.Histogram(bt.Integer(1))
    with pytest.raises(TypeError, match="weights go by name"):
        histogram.fill([0], [2])
    assert histogram.fill([0], weights=[2]).values().tolist() == [2]


def test_integer_weights_that_overflow():
    weights = np.array([2**62, 2**62])
    with pytest.raises(OverflowError, match="as a float"):
        bt.histogram([0, 0], 1, weights=weights)
    assert bt.histogram([0, 0], 1, weights=weights.astype(float))[0].tolist() == [2**63]


@pytest.mark.parametrize("library", ["numpy.ma", "astropy.utils.masked"])
def test_a_masked_array(library):
    module = need(library)
    x = getattr(module, "Masked", np.ma.array)([3, 9, 1], mask=[False, True, False])
    with pytest.raises(ValueError, match=r"filled\(value\), or \[~mask\]"):
        bt.sort(x)
    assert bt.sort(x.filled(0)).tolist() == [0, 1, 3]
    assert bt.sort(x[~x.mask]).tolist() == [1, 3]


def test_nulls():
    values = [3, None, 1]
    for x, drop, fill in (
        (need("pandas").Series(values, dtype="Int64"), "dropna", "fillna"),
        (need("polars").Series(values), "drop_nulls", "fill_null"),
        (need("pyarrow").array(values), "drop_null", "fill_null"),
    ):
        with pytest.raises(ValueError, match="drop them, or fill them in"):
            bt.sort(x)
        assert bt.sort(getattr(x, drop)()).tolist() == [1, 3]
        assert bt.sort(getattr(x, fill)(0)).tolist() == [0, 1, 3]


def test_a_table_of_mixed_types():
    table = need("pandas").DataFrame({"n": [2**53 + 1], "x": [0.5]})
    with pytest.raises(TypeError, match="a column at a time"):
        bt.minmax(table)
    assert bt.minmax(table["n"])[0] == 2**53 + 1


def test_other_labels():
    for x in need("pandas").Series([0, 1]), need("xarray").DataArray([0, 1], {"t": [5, 6]}):
        with pytest.raises(ValueError, match="reindex_like"):
            bt.bincount(x, x[::-1])
        assert bt.bincount(x, x[::-1].reindex_like(x)).tolist() == [0, 1]


def test_other_units():
    units = need("astropy.units")
    x, edges = [500] * units.m, [0, 1, 2] * units.km
    with pytest.raises(ValueError, match="convert them to one unit"):
        bt.histogram(x, edges)
    assert bt.histogram(x, edges.to(x.unit))[0].tolist() == [1, 0]


def test_a_fraction_of_too_many_digits():
    q = Fraction(1, 3**50)
    with pytest.raises(ValueError, match=r"pass float\(\)"):
        bt.quantile([1, 2], q)
    assert bt.quantile([1, 2], float(q), method="higher") == 2


def test_gradients():
    torch = need("torch")
    x = torch.tensor([2.0, 1.0], requires_grad=True)
    with pytest.raises(NotImplementedError, match=r"detach\(\)"):
        (x * bt.unique_counts(x).values).sum().backward()
    (x * bt.unique_counts(x.detach()).values).sum().backward()
    assert x.grad.tolist() == [1, 2]
    with pytest.raises(TypeError, match=r"torch.stack\(\)"):
        bt.sort(list(x))
    assert bt.sort(torch.stack(list(x))).tolist() == [1, 2]


@pytest.mark.filterwarnings("ignore")
def test_sparse_and_quantized_tensors():
    torch = need("torch")
    x = torch.tensor([2.0, 0.0])
    quantized = torch.quantize_per_tensor(x, 0.5, 3, torch.qint8)
    for tensor, method in (x.to_sparse(), "to_dense"), (quantized, "dequantize"):
        with pytest.raises(TypeError, match=method):
            bt.sort(tensor)
        assert bt.sort(getattr(tensor, method)()).tolist() == [0, 2]


def test_a_jax_trace():
    jax = need("jax")
    x, histogram = jax.numpy.array([2, 1]), bt.Histogram(bt.Integer(3))
    with pytest.raises(TypeError, match="give a length"):
        jax.jit(bt.bincount)(x)
    assert jax.jit(lambda each: bt.bincount(each, length=3))(x).tolist() == [0, 1, 1]
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(histogram.fill)(x)
    assert histogram.fill(x).values().tolist() == [0, 1, 1]


def test_a_dask_array_that_would_be_loaded():
    x = need("dask.array").from_array(np.array([3, 1, 2]), 2)
    with pytest.raises(TypeError, match=r"compute\(\) it first"):
        bt.sort(x)
    assert bt.sort(x.compute()).tolist() == [1, 2, 3]
    out = np.zeros(4, int)
    with pytest.raises(TypeError, match=r"store\(\)"):
        bt.bincount(x, length=4, out=out)
    bt.bincount(x, length=4).store(out)
    assert out.tolist() == [0, 1, 1, 1]


def test_a_time_zone():
    times = need("polars").Series(np.array(["2026-01-02"], "M8[ms]")).dt.replace_time_zone("UTC")
    with pytest.raises(TypeError, match="take it off"):
        bt.sort(times)
    assert bt.sort(times.dt.replace_time_zone(None)) == np.datetime64("2026-01-02")


def test_a_file_of_several_histograms(tmp_path):
    path = tmp_path / "h.json"
    bt.Histogram(bt.Integer(1)).fill([0]).save(path)
    inner = path.read_text().strip()[1:-1]
    path.write_text(f"{{{inner}, {inner.replace('histogram', 'other', 1)}}}")
    with pytest.raises(
        ValueError, match="give the name of one of its histograms: histogram, other"
    ):
        bt.Histogram.load(path)
    assert bt.Histogram.load(path, "other").values().tolist() == [1]


@pytest.mark.usefixtures("gpu")
def test_a_gpu_array_of_an_unknown_library():
    class Wrapper:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    cupy = need("cupy")
    x = Wrapper(cupy.array([2, 1]))
    with pytest.raises(TypeError, match="from_dlpack"):
        bt.sort(x)
    for library in cupy, need("torch"), need("jax.numpy"):
        assert bt.sort(library.from_dlpack(x)).tolist() == [1, 2]
    assert bt.bincount(cupy.array([0, 1]), x).tolist() == [2, 1]
