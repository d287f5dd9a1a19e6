"""Calls under JAX's jit and vmap. Each is traced into a program, which XLA runs as a custom call.

Calls on arrays that have values do not come here.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.namespaces import Array, Namespace, is_narrow_in_jax, list_results
from .._arrays.tracer import DynamicShapeError, Tracer
from .._arrays.views import Symbol, check_type, from_numpy, type_name
from .._calls.operation import Arguments, Operation, leaves
from .arguments import as_result, columns_of, is_constant_in, join, map_leaves, split
from .batching import Mapped, as_one_call

_TARGET = "bintally"

for _platform, _handler in zip(("cpu", "CUDA"), _native.xla_handlers(), strict=True):
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)


def _is_array(argument: object) -> bool:
    return isinstance(argument, jax.Array)


def _form_of(symbol: Symbol) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(symbol.shape, jnp.dtype(type_name(symbol.dtype)))


def _call_on(
    operation: Operation, arguments: Arguments, to_symbol: Callable[[NDArray[Any]], Symbol]
) -> list[Any]:
    """Any data that is still NumPy's joins the namespace of the other symbols."""

    def join_in(leaf: Any) -> Any:
        return to_symbol(from_numpy(leaf, "an array")) if isinstance(leaf, np.ndarray) else leaf

    data = {name: map_leaves(join_in, arguments[name]) for name in operation.data}
    args, kwargs = operation.unbind(arguments | data)
    return list_results(operation.function(*args, **kwargs))


def _compute_on_host(
    operation: Operation, template: Arguments, is_narrow: bool, *arrays: Array
) -> list[Any]:
    namespace = Namespace()
    namespace.is_narrow, namespace.is_strict = is_narrow, False
    to_symbol = functools.partial(Symbol, namespace=namespace)
    arguments = join(template, [to_symbol(np.asarray(each)) for each in arrays])
    return list(map(np.asarray, _call_on(operation, arguments, to_symbol)))


def _stage(operation: Operation, template: Arguments, *arrays: Array) -> list[Array]:
    """The steps for a GPU also serve the CPU, and which it will be is not yet known."""
    is_narrow = is_narrow_in_jax(arrays[0])
    tracer = Tracer(on_gpu=True, is_narrow=is_narrow)
    for each in arrays:
        check_type(each.dtype, "an array")
    symbols = [tracer.argument(each.dtype, each.shape) for each in arrays]
    try:
        results = _call_on(operation, join(template, symbols), tracer.copy)
    except DynamicShapeError as error:
        raise TypeError(f"JAX cannot trace this call of {operation.name}: {error}") from None
    if tracer.needs_python:
        compute = functools.partial(_compute_on_host, operation, template, is_narrow)
        return list(jax.pure_callback(compute, list(map(_form_of, results)), *arrays))
    # Scratch is asked for as bytes, which JAX's 32-bit mode leaves alone.
    forms = [
        _form_of(each)
        if each in results
        else jax.ShapeDtypeStruct((each.operand.size * each.dtype.itemsize,), np.uint8)
        for each in tracer.allocated
    ]
    made = jax.ffi.ffi_call(_TARGET, forms)(*arrays, program=tracer.program())
    return [made[tracer.allocated.index(each)] for each in results]


def _apply(operation: Operation, arguments: Arguments) -> list[Array]:
    template, arrays = split(arguments, _is_array)
    staged = jax.custom_batching.custom_vmap(lambda *own: _stage(operation, template, *own))

    def map_over(size: int, is_mapped: Sequence[bool], *own: Array) -> tuple[Any, list[bool]]:
        pairs = list(zip(own, is_mapped, strict=True))
        example = join(template, [Mapped(each) if mapped else each for each, mapped in pairs])
        if batched := as_one_call(operation, example, size, jnp):
            results = _apply(operation, batched.arguments)
            dims = batched.batch_dims(results)
            moved = zip(results, dims, strict=True)
            return [jnp.moveaxis(x, dim, 0) if dim else x for x, dim in moved], [
                dim is not None for dim in dims
            ]

        def run_row(row: list[Array]) -> Any:
            rest = iter(row)
            return staged(*(next(rest) if mapped else each for each, mapped in pairs))

        results = jax.lax.map(run_row, [each for each, mapped in pairs if mapped])
        return results, [True] * len(results)

    staged.def_vmap(map_over)
    return list(staged(*arrays))


def _prepared(operation: Operation, arguments: Arguments, name: str) -> Any:
    """Data becomes JAX's. Settings that have values become constants of the program."""
    given = arguments[name]
    if name not in operation.data:
        return map_leaves(_as_constant, given)
    if name in operation.samples and operation.traits.takes_points and not _is_array(given):
        return [_as_data(each, name) for each in columns_of(operation, arguments)]
    is_scalar = not _is_array(given) and np.ndim(given) == 0 and name not in operation.samples
    return given if is_scalar else _as_data(given, name)


def _as_constant(leaf: Any) -> Any:
    return np.asarray(leaf) if _is_array(leaf) and not isinstance(leaf, jax.core.Tracer) else leaf


def _as_data(array: Array, name: str) -> Array:
    if not (_is_array(array) or type(array) in (np.ndarray, list, tuple)):
        raise TypeError(
            f"{name} is a {type(array).__name__}; under JAX's transforms it must be JAX's"
        )
    if any(map(_is_array, leaves(array))):
        return jnp.asarray(array)
    # What JAX's 32-bit mode would cut short becomes a constant of the program.
    own = np.asarray(array)
    return jnp.asarray(own) if jax.dtypes.canonicalize_dtype(own.dtype) == own.dtype else own


def call(operation: Operation, arguments: Arguments) -> Any:
    if operation.out_of(arguments) is not None:
        raise TypeError("under JAX's transforms, there is no array that can be changed")
    arguments = {name: _prepared(operation, arguments, name) for name in arguments}
    for name in operation.data:
        if split({name: arguments[name]}, _is_array)[1] and is_constant_in(
            operation, arguments, name
        ):
            arguments[name] = jax.lax.stop_gradient(arguments[name])
    return as_result(operation, arguments, _apply(operation, arguments))
