"""The one place where an argument becomes a view.

An argument is first unwrapped: its numbers are parted from any mask, names of dimensions, labels
and unit. Each of those is then honoured or refused, and none is dropped in silence. What belongs to
an array library itself, such as gradients and sharding, is left to that library's namespace.
"""

import itertools
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .arrow import Chunk, Column, is_arrow, read_arrow, refusal_of_zone
from .namespaces import Array, Namespace, is_foreign, is_from, namespace_for
from .views import Operand, Symbol, View, broadcast, check_type, is_dense, transpose

Values: TypeAlias = Operand | Column
_NUMBERS = frozenset([bool, int, float, complex, *np.sctypeDict.values()])


class Input(NamedTuple):
    values: Any  # Values once taken. Before that, a plain array, a Column or a list of those
    hidden: NDArray[np.bool_] | None = None  # true where it is masked
    dims: tuple[Hashable, ...] | None = None
    labels: Mapping[Hashable, Any] = {}  # a pandas Index for some of the dimensions
    unit: str | None = None


# ---- Unwrapping ----------------------------------------------------------------------------------


def _from_xarray(array: Any, name: str) -> Input:
    inner = unwrap(array.data, name)
    unit = inner.unit or array.attrs.get("units")
    labels = {
        dim: index for dim, index in getattr(array, "indexes", {}).items() if dim in array.dims
    }
    return inner._replace(dims=array.dims, labels=labels, unit=None if unit is None else str(unit))


def _pandas_column(array: Any, name: str) -> NDArray[Any] | Column:
    pandas: Any = sys.modules["pandas"]
    if isinstance(array.dtype, np.dtype | pandas.SparseDtype):
        return np.asarray(array)
    if isinstance(array.dtype, pandas.DatetimeTZDtype):
        raise refusal_of_zone(name)
    series = pandas.Series(array, copy=False)
    is_categorical = isinstance(array.dtype, pandas.CategoricalDtype)
    plain = array.dtype.categories.dtype if is_categorical else array.dtype
    plain = getattr(plain, "numpy_dtype", plain)
    check_type(plain if isinstance(plain, np.dtype) else np.dtype(object), name)
    try:
        column = read_arrow(series, name)
    except ImportError:  # pandas has the interface only where pyarrow is installed
        valid = series.notna().to_numpy()
        values = np.zeros(len(series), plain)
        values[valid] = series[valid].to_numpy(plain)
        return Column([Chunk.where(values, valid)])
    assert isinstance(column, Column)
    return column


def _from_pandas(array: Any, name: str) -> Input:
    """The key None stands for the rows of any pandas object."""
    has_index = is_from("pandas", "Series", array) or array.ndim == 2
    labels: dict[Hashable, Any] = {None: array.index} if has_index else {}
    if array.ndim == 1:
        return Input(_pandas_column(array, name), labels=labels)
    if len(set(array.dtypes)) == 1 and isinstance(array.dtypes.iloc[0], np.dtype):
        return Input(np.asarray(array), labels=labels)
    return Input([_pandas_column(column, name) for _, column in array.items()], labels=labels)


def _from_subclass(array: Any, name: str) -> Input:
    """NumPy's and astropy's masked arrays, and the quantities of astropy and unyt."""
    unit = getattr(array, "unit", getattr(array, "units", None))
    hidden = None
    if isinstance(array, np.ma.MaskedArray) or hasattr(array, "unmasked"):
        if array.dtype.kind not in "mM":
            check_type(array.dtype, name)
        unit = getattr(array.data, "unit", None) if unit is None else unit
        hidden = np.ma.getmaskarray(array) if np.any(array.mask) else None
    return Input(np.asarray(array), hidden, unit=None if unit is None else str(unit))


def _leaf_types(items: Sequence[Any]) -> set[type]:
    kinds = set(map(type, items))
    if kinds and kinds <= {list, tuple}:
        return _leaf_types(list(itertools.chain.from_iterable(items)))
    return kinds


def _from_sequence(items: Sequence[Any], name: str) -> Input:
    """NumPy would strip the items of their masks and units."""
    kinds = _leaf_types(items)
    if kinds <= _NUMBERS:
        array = np.asarray(items)
        # NumPy makes floats of integers that no signed type holds together.
        if kinds == {int} and array.dtype.kind == "f":
            array = np.asarray(items, np.uint64 if array.min() >= 0 else object)
        return Input(array)
    parts = [unwrap(item, name) for item in items]
    unit = None
    for part in parts:
        unit = common_unit(unit, part.unit, f"the items of {name}")
    if any(getattr(part.values, "requires_grad", False) for part in parts):
        raise TypeError(f"{name} is a list of tensors that require grad; torch.stack() them")
    namespace = Namespace()
    dense = [densify(_to_host(namespace, part, name)) for part in parts]
    hidden = None
    if any(part.hidden is not None for part in dense):
        hidden = np.array(
            [np.zeros(p.values.shape, bool) if p.hidden is None else p.hidden for p in dense]
        )
    return Input(np.array([part.values for part in dense]), hidden, unit=unit)


def has_own_type(array: Array) -> bool:
    """An empty list has none, though NumPy makes floats of it."""
    return hasattr(array, "dtype") or type(array) is Input


def is_labelled(array: Array) -> bool:
    return is_from("xarray", "DataArray", array) or is_from("xarray", "Variable", array)


def is_lazy(array: Array) -> bool:
    return is_from("dask.base", "DaskMethodsMixin", array)


def unwrap(array: Array, name: str) -> Input:
    kind = type(array)
    if kind is np.ndarray:
        return Input(array)
    if kind is Input:
        known: Input = array
        return known
    if kind in _NUMBERS:
        return Input(np.asarray(array))
    if isinstance(array, np.ndarray):
        return _from_subclass(array, name)
    if isinstance(array, list | tuple):
        return _from_sequence(array, name)
    if is_from("torch", "Tensor", array):
        names = getattr(array, "names", ())
        return Input(array.rename(None), dims=names) if any(names) else Input(array)
    if is_labelled(array):
        return _from_xarray(array, name)
    if is_from("pint.facets.plain", "PlainQuantity", array):
        return unwrap(array.magnitude, name)._replace(unit=str(array.units))
    if is_from("astropy.nddata", "NDData", array):
        masked = np.ma.array(array.data, mask=False if array.mask is None else array.mask)
        return unwrap(masked, name)._replace(unit=None if array.unit is None else str(array.unit))
    if any(is_from("pandas", each, array) for each in ("Series", "DataFrame", "Index")) or is_from(
        "pandas.api.extensions", "ExtensionArray", array
    ):
        return _from_pandas(array, name)
    if is_arrow(array):
        return Input(read_arrow(array, name))
    if is_foreign(array) or is_lazy(array):
        return Input(array)
    return unwrap(np.asanyarray(memoryview(array) if isinstance(array, bytes) else array), name)


def columns_of(table: Input) -> list[Input] | None:
    """Each column of a table whose columns lie apart, with its own type and nulls."""
    is_table = isinstance(table.values, list)
    return [table._replace(values=each) for each in table.values] if is_table else None


def _stack(columns: list[NDArray[Any] | Column], name: str) -> NDArray[Any]:
    """A table as one array, in which a null is NaN."""
    parts = [each.joined() if isinstance(each, Column) else (each, None) for each in columns]
    for values, _ in parts:
        check_type(values.dtype, name)
    floats = [np.float32] if any(nulls is not None for _, nulls in parts) else []
    dtype = np.result_type(np.bool_, *floats, *(values.dtype for values, _ in parts))
    table = np.empty((len(parts), len(parts[0][0]) if parts else 0), dtype)
    for row, (values, nulls) in zip(table, parts, strict=True):
        row[:] = values
        with np.errstate(invalid="ignore"):
            rounded = (row.astype(values.dtype) != values) & (values.dtype.kind in "iu")
        if (rounded if nulls is None else rounded & ~nulls).any():
            raise TypeError(f"no one type holds all of {name} exactly; pass a column at a time")
        if nulls is not None:
            row[nulls] = np.nan
    return table.T


def _settled(given: Input, name: str) -> Input:
    """Makes one array of a table, and of a Column that is no more than that. Lazy data never gets
    here, but lazy edges and the like do, and are computed."""
    values = given.values
    if is_lazy(values):
        computed = _settled(unwrap(values.compute(), name), name)
        return given._replace(values=computed.values, hidden=computed.hidden)
    if isinstance(values, list):
        return given._replace(values=_stack(values, name))
    if isinstance(values, Column) and len(values.chunks) == 1 and values.chunks[0].validity is None:
        return given._replace(values=values.chunks[0].values)
    return given


def _to_host(namespace: Namespace, given: Input, name: str) -> Input:
    given = _settled(given, name)
    if isinstance(given.values, Column):
        return given
    return given._replace(values=namespace.fetch(given.values, name))


# ---- Taking arguments ----------------------------------------------------------------------------


def take(namespace: Namespace, array: Array, name: str) -> Input:
    if type(array) is np.ndarray:
        return Input(namespace.view(array, name))
    given = _settled(unwrap(array, name), name)
    if isinstance(given.values, Column):
        check_type(given.values.dtype, name)
    if isinstance(given.values, Column | View):
        return given
    return Input(namespace.view(given.values, name), *given[1:])


def take_main(array: Array, name: str, out: Array = None) -> tuple[Namespace, Input]:
    """Starts a call from its main input. Also checks what `out` is, though not yet its form."""
    given = unwrap(array, name)
    namespace = namespace_for(given.values, name)
    if out is not None:
        _check_output(out, given)
        namespace.is_narrow = False  # as JAX makes no `out`
    return namespace, take(namespace, given, name)


def _check_output(out: Array, main: Input) -> None:
    is_array = isinstance(out, np.ndarray | Symbol) or (
        is_foreign(out) and hasattr(out, "__setitem__")
    )
    if not is_array or is_from("jax", "Array", out) or is_arrow(out):
        raise TypeError(f"out is a {type(out).__name__}; it must be an array that can be changed")
    given = unwrap(out, "out")
    if given.hidden is not None:
        raise ValueError("out has masked elements, which would hide the result")
    if given.dims not in (None, main.dims):
        raise ValueError(f"out has the dimensions {given.dims}, but the input {main.dims}")
    if isinstance(out, np.ndarray) and out.dtype.kind == "V":
        check_type(out.dtype, "out")
    common_unit(main.unit, given.unit, "the input and out")


def densify(given: Input) -> Input:
    """Makes a Column one array, whose nulls are masked."""
    if not isinstance(given.values, Column):
        return given
    values, nulls = given.values.joined()
    return given._replace(values=values, hidden=nulls)


def whole(given: Input, name: str) -> Operand:
    """For a function that needs every element."""
    dense = densify(given)
    if dense.hidden is not None and isinstance(given.values, Column):
        raise ValueError(f"{name} has nulls; drop them, or fill them in")
    if dense.hidden is not None:
        raise ValueError(f"{name} has masked elements; pass its filled(value), or [~mask] of it")
    values: Operand = dense.values
    return values


def take_small(
    namespace: Namespace, array: Array, name: str, unit: str | None = None
) -> NDArray[Any]:
    """An argument such as edges, from any library and device. `unit` is that of the samples."""
    given = _to_host(namespace, unwrap(array, name), name)
    common_unit(unit, given.unit, f"the samples and {name}")
    values = whole(given, name)
    assert isinstance(values, np.ndarray)
    return values


def take_vector(namespace: Namespace, array: Array, name: str, unit: str | None = None) -> Operand:
    """The same, but contiguous, and left where it is if that is with the samples."""
    given = unwrap(array, name)
    if not namespace.owns(given.values) or "bfloat16" in str(given.values.dtype):
        return np.asarray(take_small(namespace, given, name, unit), order="C")
    common_unit(unit, given.unit, f"the samples and {name}")
    view = namespace.view(given.values, name)
    return view if is_dense(view) else namespace.duplicate(view)


def common_unit(one: str | None, other: str | None, names: str) -> str | None:
    """Plain numbers are taken to be in the unit that the others have."""
    if one is not None and other is not None and one != other:
        raise ValueError(f"{names} are in {one!r} and {other!r}; convert them to one unit")
    return other if one is None else one


def check_labels(given: Input, main: Input, name: str) -> None:
    """Rows of pandas go by position, as in NumPy, unless their labels are merely shuffled."""
    for dim, own in given.labels.items():
        wanted = main.labels.get(dim)
        if wanted is None or own.equals(wanted):
            continue
        if dim is not None or (len(own) == len(wanted) and own.isin(wanted).all()):
            raise ValueError(
                f"{name} and the samples are labelled differently along {dim or 'their rows'!r}; "
                "line them up with reindex_like()"
            )


def order_by_name(given: Input, main: Input, name: str) -> list[int | None] | None:
    """For each dimension of the main argument, its namesake in the other, if it has one. This is
    None if the two go by position."""
    if given.dims is None or main.dims is None or given.dims == main.dims:
        return None
    if None in (*given.dims, *main.dims) or not set(given.dims) <= set(main.dims):
        raise ValueError(f"{name} has the dimensions {given.dims}, but the samples {main.dims}")
    return [given.dims.index(dim) if dim in given.dims else None for dim in main.dims]


def line_up(given: Input, main: Input, name: str, broadcasts: bool = True) -> Input:
    """Gives a taken argument the shape of the main one: by the names of dimensions if both have
    them, and otherwise by NumPy's rules."""
    shape = main.values.shape
    check_labels(given, main, name)
    order = order_by_name(given, main, name)
    if given.values.shape == shape and order is None:
        return given
    given = densify(given)
    arrays = [given.values, given.hidden]
    if order is not None:
        arrays = [None if each is None else transpose(each, order) for each in arrays]
    elif not broadcasts:
        raise ValueError(f"the samples have the shapes {shape} and {given.values.shape}")
    values, hidden = (None if each is None else broadcast(each, shape, name) for each in arrays)
    assert hidden is None or isinstance(hidden, np.ndarray)
    return given._replace(values=values, hidden=hidden, dims=main.dims)


def by_position(axis: Any, dims: tuple[Hashable, ...] | None) -> Any:
    """Replaces the names in an axis, or in a sequence of axes."""
    if (
        isinstance(axis, Iterable)
        and not isinstance(axis, str)
        and getattr(axis, "ndim", None) != 0
    ):
        return tuple(by_position(each, dims) for each in axis)
    if dims is None or axis is None or hasattr(axis, "__index__"):
        return axis
    if axis not in dims:
        raise ValueError(f"{axis!r} is none of the dimensions {dims}")
    return dims.index(axis)
