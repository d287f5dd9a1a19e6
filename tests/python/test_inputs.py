"""An input that is more than its numbers is honoured or refused, and never stripped in silence."""

import math
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import bintally as bt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

BIG = 2**53 + 1


def pandas_column(values, kind):
    name = {"int64": "Int64", "float64": "Float64", "bool": "boolean", "uint8": "UInt8"}[kind]
    return pytest.importorskip("pandas").Series(values, dtype=name)


def polars_column(values, kind):
    pl = pytest.importorskip("polars")
    types = {"int64": pl.Int64, "float64": pl.Float64, "bool": pl.Boolean, "uint8": pl.UInt8}
    return pl.Series(values, dtype=types[kind])


def arrow_slice(values, kind):
    return pytest.importorskip("pyarrow").array([None] * 3 + values, kind)[3:]


def arrow_chunks(values, kind):
    chunks = values[:1], [], values[1:]
    return pytest.importorskip("pyarrow").chunked_array([arrow_slice(c, kind) for c in chunks])


def arrow_dictionary(values, kind):
    return arrow_slice(values, kind).dictionary_encode()


def pandas_categories(values, kind):
    return pandas_column(values, kind).astype("category")


def masked_array(values, kind):
    filled = np.array([77 if each is None else each for each in values], kind)
    return np.ma.array(filled, mask=[each is None for each in values])


NULLABLE = pandas_column, pandas_categories, polars_column, arrow_slice, arrow_chunks
WITH_GAPS = pytest.mark.parametrize("column", [*NULLABLE, arrow_dictionary, masked_array])


@WITH_GAPS
def test_integers_stay_exact_beside_gaps(column):
    x = column([BIG, None, BIG + 2, BIG], "int64")
    assert bt.minmax(x) == (BIG, BIG + 2)
    assert [each.tolist() for each in bt.unique_counts(x)] == [[BIG, BIG + 2], [2, 1]]
    assert bt.quantile(x, [0, 1], method="lower").tolist() == [BIG, BIG + 2]
    assert bt.histogram(x, [BIG - 1, BIG, BIG + 1, BIG + 2])[0].tolist() == [0, 2, 1]
    assert bt.otsu(x) == BIG
    totals = bt.Histogram(bt.Integer(2, BIG)).fill(x).totals()
    assert totals == ((4, 2, 0, 1, 0, 1) if column is masked_array else (4, 2, 0, 1, 1, 0))


@WITH_GAPS
def test_a_gap_in_any_argument_leaves_its_sample_out(column):
    keys = column([0, 1, None, 1, 1, 2], "int64")
    weights = column([1.0, None, 4, 8, 16, 32], "float64")
    where = column([True, True, True, None, True, False], "bool")
    assert bt.bincount(keys).tolist() == [1, 3, 1]
    assert bt.bincount(keys, weights).tolist() == [1, 24, 32]
    assert bt.bincount(keys, weights, where=where).tolist() == [1, 16]
    assert bt.bincount(np.arange(6), where=where).tolist() == [1, 1, 1, 0, 1]
    assert bt.histogram(weights, 2, weights=keys)[0].tolist() == [2, 2]
    assert bt.histogram(weights, "sqrt")[1].tolist() == np.linspace(1, 32, 4).tolist()
    assert bt.histogram2d(keys, weights, 2)[0].tolist() == [[1, 0], [2, 1]]
    assert bt.bincount(np.ones((2, 6), int), weights, axis=1).tolist() == [[0, 61]] * 2


@WITH_GAPS
def test_nothing_but_gaps(column):
    x = column([None, None], "int64")
    assert bt.bincount(x).tolist() == bt.unique_counts(x).values.tolist() == []
    assert [each.tolist() for each in bt.histogram(x, 1)] == [[0], [0, 1]]
    assert np.isnan(bt.quantile(x, 0.5))
    with pytest.raises(ValueError, match="no numbers"):
        bt.minmax(x)


@WITH_GAPS
@pytest.mark.parametrize(
    "call",
    [
        bt.sort,
        bt.argsort,
        bt.cumsum,
        bt.equalize,
        bt.stretch,
        bt.Edges,
        lambda x: bt.correlate1d(x, [1]),
        lambda x: bt.correlate1d([1.0], x),
        lambda x: bt.histogram([1], x),
        lambda x: bt.quantile([1], x),
    ],
)
def test_what_needs_every_element_refuses_gaps(column, call):
    with pytest.raises(ValueError, match=r"nulls|masked"):
        call(column([0, None, 1], "uint8"))
    call(column([0, 1], "uint8"))


@given(st.lists(st.tuples(st.none() | st.integers(0, 9), st.none() | st.integers(-9, 9))))
def test_nulls_are_counted_as_nan_is(rows):
    keys, weights = ([row[i] for row in rows] for i in range(2))
    floats = [math.nan if None in row else row[0] for row in rows]
    wanted = bt.Histogram(bt.Integer(5)).fill(floats, weights=[each or 0 for each in weights])
    columns = arrow_chunks(keys, "int64"), arrow_slice(weights, "int64")
    assert bt.Histogram(bt.Integer(5)).fill(columns[0], weights=columns[1]) == wanted


@pytest.mark.parametrize("name", ["pandas", "polars", "pyarrow"])
def test_nullable_columns_are_not_copied(name):
    pa, values = pytest.importorskip("pyarrow"), np.arange(4_000_000) % 1000
    column = pa.array(values, mask=values == 7)
    column = {
        "pandas": lambda: pandas_column(values, "int64").mask(values == 7),
        "polars": lambda: pytest.importorskip("polars").Series(column),
        "pyarrow": lambda: pa.chunked_array([column[:999], column[999:]]),
    }[name]()
    bt.quantile(column, 0.5)
    tracemalloc.start()
    counts, median = bt.bincount(column), bt.quantile(column, 0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (counts[6:9].tolist(), median) == ([4000, 0, 4000], 500)
    assert peak < values.nbytes / 50


def test_pandas_without_pyarrow():
    script = f"""import sys; sys.modules["pyarrow"] = None
import bintally, pandas
print(*bintally.minmax(pandas.Series([{BIG}, None], dtype="Int64")))"""
    pytest.importorskip("pandas")
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{BIG} {BIG}\n"


@pytest.mark.parametrize("name", ["pandas", "polars", "pyarrow"])
def test_each_column_of_a_table_keeps_its_type(name):
    library = pytest.importorskip(name)
    make = pandas_column if name == "pandas" else arrow_slice
    columns = {"n": make([BIG, BIG - 1, None], "int64"), "x": make([0.5, 0.5, 0.5], "float64")}
    table = (library.table if name == "pyarrow" else library.DataFrame)(columns)
    assert bt.histogramdd(table, [[BIG - 1, BIG, BIG + 1], [0, 1]])[0].tolist() == [[1], [1]]
    with pytest.raises(TypeError, match="exactly"):
        bt.minmax(table)
    assert bt.minmax(table[1:]) == (0.5, BIG - 1)


def test_lists_of_one_length_are_rows():
    pa = pytest.importorskip("pyarrow")
    rows = pa.array([[9, 9], [3, 1], None, [2, None]], pa.list_(pa.int8(), 2))[1:]
    assert_array_equal(bt.sort(rows), [[1, 3], [np.nan, np.nan], [2, np.nan]])


def test_arrow_types_that_are_no_numbers():
    pa, pd = pytest.importorskip("pyarrow"), pytest.importorskip("pandas")
    for column in (
        pa.array(["a"]),
        pa.array([None]),
        pa.array([1], pa.time32("s")),
        pa.array([[1]]),
        pa.array(pd.period_range("2020", periods=2)),
        pd.Series(["a"], dtype="category"),
        pd.Series(pd.period_range("2020", periods=2)),
    ):
        with pytest.raises(TypeError, match="must be of bools"):
            bt.unique_counts(column)
    assert bt.sort(pa.chunked_array([], pa.int8())).dtype == np.int8


def test_masks_of_many_dimensions():
    image = np.ma.masked_equal([[1, 9, 3], [9, 9, 9]], 9)
    assert bt.bincount(image, axis=1).tolist() == [[0, 1, 0, 1], [0] * 4]
    assert_array_equal(bt.quantile(image, 0.5, axis=1), [2, np.nan])
    assert bt.histogramdd(np.ma.masked_equal([[1, 9], [1, 2]], 9), 1)[0].tolist() == [[1]]
    assert bt.minmax(list(image)) == bt.minmax([1, np.ma.masked, 3]) == (1, 3)
    with pytest.raises(ValueError, match="out has masked"):
        bt.sort([1, 2, 3], out=image[0])


def test_masks_of_other_libraries():
    masked, nddata = (pytest.importorskip(f"astropy.{m}") for m in ("utils.masked", "nddata"))
    values, mask = np.array([1.0, 9, 3]), np.array([False, True, False])
    lazy = pytest.importorskip("dask.array").ma.masked_array(values, mask)
    for x in masked.Masked(values, mask), nddata.CCDData(values, mask=mask, unit="adu"), lazy:
        assert bt.minmax(x) == (1, 3)


def test_named_dimensions_are_lined_up():
    xr = pytest.importorskip("xarray")
    x = xr.DataArray([[0, 1], [2, 3]], dims=("y", "x"), coords={"y": [5, 6]})
    assert bt.bincount(x, x.T, axis=(0, 1)).values.tolist() == [0, 1, 2, 3]
    assert bt.bincount(x, axis=(0, 1), where=x.T == 1).values.tolist() == [0, 1]
    assert bt.bincount(x, xr.DataArray([1, 10], dims="y"), axis=(0, 1)).values.tolist() == [
        1,
        1,
        10,
        10,
    ]
    assert_array_equal(bt.histogram2d(x, x.T, 4, axis=(0, 1))[0], np.eye(4))
    assert bt.Histogram(bt.Integer(4)).fill(x, weights=x.T).values().tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="dimensions"):
        bt.histogram(x, weights=x.rename(x="z"))
    with pytest.raises(ValueError, match="labelled differently"):
        bt.histogram(x, weights=x[::-1])


def test_pandas_rows_go_by_position_unless_they_are_shuffled():
    x = pytest.importorskip("pandas").Series([0, 1, 2])
    assert bt.bincount(x[:-1], x[1:]).tolist() == [1, 2]
    with pytest.raises(ValueError, match="labelled differently"):
        bt.bincount(x, x[::-1])


@pytest.fixture(params=["astropy", "pint", "xarray"])
def quantity(request):
    if request.param == "astropy":
        return pytest.importorskip("astropy.units").Quantity
    library = pytest.importorskip(request.param)
    if request.param == "pint":
        return lambda values, unit: library.Quantity(np.array(values, float), unit)
    return lambda values, unit: library.DataArray(values, attrs={"units": unit})


def test_units_must_agree(quantity):
    x = quantity([500.0, 1500.0], "m")
    calls = (
        lambda unit: bt.histogram(x, quantity([0, 1000, 2000], unit))[0],
        lambda unit: bt.histogram(x, 2, quantity([0, 2000], unit))[0],
        lambda unit: bt.histogram(x, 2, (quantity(0, "m"), quantity(2000, unit)))[0],
        lambda unit: bt.histogram(x, [quantity(at, unit) for at in (0, 1000, 2000)])[0],
        lambda unit: bt.histogram2d([0, 0], x, [1, quantity([0, 1000, 2000], unit)])[0][0],
        lambda unit: bt.Histogram(bt.Edges(quantity([0, 1000, 2000], unit))).fill(x).values(),
        lambda unit: bt.Histogram(bt.Even(2, 0, quantity(2000, unit))).fill(x).values(),
        lambda unit: bt.correlate1d(x, [0, 0, 0], mode="constant", cval=quantity(1, unit)) + 1,
    )
    for call in calls:
        assert np.asarray(call("m")).tolist() == [1, 1]
        with pytest.raises(ValueError, match="one unit"):
            call("km")
    with pytest.raises(ValueError, match="plain numbers"):
        bt.quantile(x, quantity(0.5, "percent"))


def test_a_histogram_remembers_its_units(quantity, tmp_path):
    import pickle

    metres = bt.Histogram(bt.Even(2, 0, 9)).fill(quantity([1.0], "m"), weights=quantity([2], "g"))
    metres.save(tmp_path / "h.json")
    for h in metres, pickle.loads(pickle.dumps(metres)), bt.Histogram.load(tmp_path / "h.json"):
        with pytest.raises(ValueError, match="one unit"):
            h.fill(quantity([1.0], "km"))
        with pytest.raises(ValueError, match="one unit"):
            h.fill([1.0], weights=quantity([2], "kg"))
        with pytest.raises(ValueError, match="one unit"):
            h + bt.Histogram(bt.Even(2, 0, 9)).fill(quantity([1.0], "km"))
        assert h.values().tolist() == [2, 0]


def test_weights_broadcast(library):
    x = library.put(np.array([[0, 1], [1, 1]]))
    for weights in 0.5, np.float32(0.5), library.put(np.array([0.5, 0.5])):
        assert library.get(bt.bincount(x[0], weights)).tolist() == [0.5, 0.5]
        assert library.get(bt.histogram(x, 2, weights=weights)[0]).tolist() == [0.5, 1.5]
        assert library.get(bt.histogram2d(x[0], x[1], 1, weights=weights)[0]).tolist() == [[1]]
        assert library.get(bt.histogramdd(x, 1, weights=weights)[0]).tolist() == [[1]]
    assert library.get(bt.bincount(x[0], length=1, where=False)).tolist() == [0]


def test_lists_of_integers_are_never_rounded():
    assert bt.sort([2**63 + 1, 1]).tolist() == [1, 2**63 + 1]
    with pytest.raises(TypeError, match="object"):
        bt.sort([2**63 + 1, -1])


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.floats(0, 1))
def test_quantiles_are_exact_for_any_q(values, q):
    ordered = sorted(map(Fraction, values))
    for exact, given_q in (Fraction(str(q)), q), (Fraction(q), Fraction(q)):
        position = exact * (len(values) - 1)
        low, high = ordered[math.floor(position)], ordered[math.ceil(position)]
        assert bt.quantile(values, given_q) == float(low + (high - low) * (position % 1))
        assert bt.quantile(values, given_q, method="higher") == high


def test_the_finest_and_the_most_quantiles():
    assert bt.quantile([1, 2], 1e-20, method="higher") == 2
    assert bt.quantile([0, 2.0**1000], 5e-324) == 5 * 2**1000 / 10**324
    with pytest.raises(ValueError, match=r"2\^20"):
        bt.quantile([1], np.zeros(2**20 + 1))


def test_jax_arrays_on_several_devices():
    pytest.importorskip("jax")
    script = """
import os; os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
import bintally as bt, jax, numpy as np, pytest
from jax.sharding import Mesh, NamedSharding, PartitionSpec
devices = jax.devices("cpu")
for spec in PartitionSpec(), PartitionSpec("i"):
    x = jax.device_put(np.array([1, 0], "i4"), NamedSharding(Mesh(devices, "i"), spec))
    for call in bt.sort, lambda w: bt.bincount([0, 1], w), lambda e: bt.histogram([0], e):
        with pytest.raises(TypeError, match="device_put"):
            call(x)
    assert bt.sort(jax.device_put(x, devices[1])).tolist() == [0, 1]
    assert jax.jit(bt.sort)(x).tolist() == [0, 1]
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)
