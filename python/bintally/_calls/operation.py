"""Each public function is described once, by @operation. Its plans, PyTorch's operators, JAX's
calls, and its forms for Dask, xarray and dates all follow from that and from its parameters' names.

The adapters of _libraries are imported when an array of theirs is first met.
"""

import enum
import functools
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from .. import _native
from .._arrays.inputs import Input, is_labelled, is_lazy
from .._arrays.namespaces import Array, is_from
from .._arrays.views import is_type
from .plans import LIBRARIES, Planner, Role, meet, planner_for

Arguments: TypeAlias = dict[str, Any]  # every parameter, by its name
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Family(enum.Enum):
    """How the dimensions of the result follow from those of the samples."""

    ALONG = enum.auto()  # an element for each sample, from its line along `axis`
    REDUCE = enum.auto()  # those of any `q`, and then those that `axis` leaves
    COUNT = enum.auto()  # those that `axis` leaves, and then the bins; any edges follow
    LEVELS = enum.auto()  # an element for each sample, from those of its `channel_axis`
    WINDOW = enum.auto()  # an element for each sample, from its neighbours along `axes`
    EACH = enum.auto()  # an element for each sample, from that sample alone
    WHOLE = enum.auto()  # none are the samples'


class Dates(enum.Enum):
    """What a function does with dates, which it is given as integers. NaT is treated as NaN is."""

    GREATEST = enum.auto()  # NaT is a value, and the first result is of dates or of indices
    SKIPPED = enum.auto()  # NaT is left out, and all results are of dates
    SPREADING = enum.auto()  # NaT is the result of its line


class Traits(NamedTuple):
    """What the parameters' names do not tell."""

    samples: int = 1  # how many of the first parameters are samples
    takes_points: bool = False  # they are a list of arrays, or a last dimension stands for that
    settings: Sequence[str] = ()  # `weights`, `where` and the like are data unless they are here
    output: str = "out"
    reorders: bool = False  # so the labels along a line no longer hold
    gives_indices: bool = False
    dates: Dates | None = None
    # Makes the result from the arguments and a list of its arrays, if it is more than a tuple.
    assemble: Callable[[Arguments, Sequence[Array]], Any] | None = None


class Operation:
    def __init__(self, function: Callable[..., Any], family: Family, traits: Traits) -> None:
        code = function.__code__
        self.function, self.name = function, function.__name__
        self.family, self.traits = family, traits
        self.parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self.samples = self.parameters[: traits.samples]
        own = [name for name in self.parameters if name not in traits.settings]
        # These have an element for each sample, or broadcast to that.
        self.beside = tuple(name for name in own if name in ("values", "weights", "where"))
        self.data = *self.samples, *self.beside, *(name for name in own if name == "offsets")
        self.output = traits.output if traits.output in self.parameters else None
        self.planner = self.planner_for(is_strict=True)

    def role_of(self, name: str) -> Role:
        if name in self.data:
            return Role.DATA
        return Role.OUTPUT if name == self.output else Role.SETTING

    def out_of(self, arguments: Arguments) -> Array:
        """The array that is to be overwritten, or None. The parameter may name a type instead."""
        out = arguments.get(self.output or "")
        return None if is_type(out) else out

    def planner_for(self, is_strict: bool) -> Planner:
        roles = {name: int(self.role_of(name)) for name in self.parameters}
        positional = bytes(roles.values())[: self.function.__code__.co_argcount]
        return planner_for(self.function, positional, roles, is_strict)

    @functools.cached_property
    def _signature(self) -> Any:
        import inspect  # slow to import

        return inspect.signature(self.function)

    def bind(self, args: Sequence[Any], kwargs: Arguments) -> Arguments:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return dict(bound.arguments)

    def unbind(self, arguments: Arguments) -> tuple[tuple[Any, ...], Arguments]:
        others = {name: each for name, each in arguments.items() if name not in self.samples}
        return tuple(arguments[name] for name in self.samples), others

    def compute(self, arguments: Arguments) -> Any:
        """Makes the call with no adapter."""
        args, kwargs = self.unbind(arguments)
        result = _native.run_planned(self.planner, args, kwargs)
        return self.function(*args, **kwargs) if result is None else result

    def call(self, arguments: Arguments) -> Any:
        """Makes the call as a user would."""
        args, kwargs = self.unbind(arguments)
        result = _native.run_planned(self.planner, args, kwargs)
        return self.dispatch(args, kwargs) if result is None else result

    def dispatch(self, args: tuple[Any, ...], kwargs: Arguments) -> Any:
        name = self._adapter_for(args, kwargs)
        if name is None:
            return self.function(*args, **kwargs)
        return adapter(name).call(self, self.bind(args, kwargs))

    def _adapter_for(self, args: tuple[Any, ...], kwargs: Arguments) -> str | None:
        given = dict(zip(self.parameters, args, strict=False)) | kwargs
        main = given.get(self.samples[0])
        if self.traits.takes_points and type(main) in (list, tuple) and main:
            main = main[0]
        if is_labelled(main):
            return "xarray"
        if "dask" in sys.modules and any(map(_is_lazy, leaves([*map(given.get, self.data)], 2))):
            return "dask"
        if "jax" in sys.modules and any(map(_is_traced_by_jax, leaves(list(given.values())))):
            return "jax"
        if type(main) not in LIBRARIES:
            meet(type(main))
        if is_from("torch", "Tensor", main):
            return "torch"
        return "dates" if self.traits.dates and _may_be_dates(main) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return find, (self.name,)


OPERATIONS: dict[str, Operation] = {}


def find(name: str) -> Operation:
    return OPERATIONS[name]


def adapter(name: str) -> Any:
    return importlib.import_module(f"bintally._libraries.{name}")


def register_torch_operators() -> None:
    """Import PyTorch and define `torch.ops.bintally`, as loading a saved graph needs.

    Any call on tensors does this by itself.
    """
    adapter("torch")


def leaves(argument: Any, depth: int = 3) -> Iterator[Any]:
    """A long list is taken to be of numbers."""
    if type(argument) in (list, tuple) and depth > 0 and len(argument) <= 2 * _native.MAX_AXES:
        for each in argument:
            yield from leaves(each, depth - 1)
    else:
        yield argument


def _is_traced_by_jax(array: Array) -> bool:
    return is_from("jax.core", "Tracer", array)


def _is_lazy(array: Array) -> bool:
    if type(array) is Input:
        return is_lazy(array.values)
    return is_lazy(array.data if is_labelled(array) else array)


def _may_be_dates(array: Array) -> bool:
    """Lists, and the arrays of Arrow's libraries, do not show NumPy's type."""
    dtype = getattr(array, "dtype", None)
    return not isinstance(dtype, np.dtype) or dtype.kind in "mM"


def operation(family: Family, **traits: Any) -> Callable[[_Function], _Function]:
    """Makes a function public. It may use the library only through its namespace."""

    def describe(function: Any) -> Any:
        name, described = function.__name__, Operation(function, family, Traits(**traits))
        OPERATIONS[name] = described
        planner, run_planned, modules = described.planner, _native.run_planned, sys.modules

        def call(*args: Any, **kwargs: Any) -> Any:
            if "torch._dynamo" in modules and modules["torch"].compiler.is_dynamo_compiling():
                # This runs only in the compiler's reading of the code, which does make imports.
                import bintally._libraries.torch_compile as compiled

                return compiled.entry_for(name, args, kwargs)(name, *args, **kwargs)
            result = run_planned(planner, args, kwargs)
            return described.dispatch(args, kwargs) if result is None else result

        # The compiler keeps its versions of a function with the code, and allows only a few.
        call.__code__ = call.__code__.replace(co_name=name)
        return functools.update_wrapper(call, function)

    return describe
