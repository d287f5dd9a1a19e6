"""Correlation and convolution."""

import operator
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _native
from .._arrays.inputs import take_main, take_small, take_vector, whole
from .._arrays.namespaces import FLOAT32, FLOAT64, Array
from .._arrays.views import is_float, is_type, numpy_type
from .._calls.operation import Family, operation

Method: TypeAlias = Literal["auto", "direct", "fft"]

_MODES = "wrap", "reflect", "mirror", "nearest", "constant"
_SYNONYMS = {"grid-wrap": "wrap", "grid-mirror": "reflect", "grid-constant": "constant"}


def mode_of(name: str) -> str:
    if name not in (*_MODES, *_SYNONYMS):
        raise ValueError(f"mode is {name!r}; it must be one of {', '.join([*_MODES, *_SYNONYMS])}")
    return _SYNONYMS.get(name, name)


def _filter(
    signal: Array,
    taps: Array,
    convolves: bool,
    axis: int,
    output: Array,
    mode: str,
    constant: Array,
    origin: int,
    method: Method,
    centred: bool,
) -> Array:
    boundary = getattr(_native, f"MODE_{mode_of(mode).upper()}")
    if method not in get_args(Method):
        raise ValueError(f"method is {method!r}; it must be auto, direct or fft")
    names_type = is_type(output)
    namespace, given = take_main(signal, "the signal", None if names_type else output)
    samples = whole(given, "the signal")
    weights = take_vector(namespace, taps, "the filter")
    if not isinstance(constant, int | float):
        constant = float(take_small(namespace, constant, "cval", given.unit))
    if weights.ndim != 1 or weights.size == 0:
        raise ValueError("the filter must have one dimension, and at least one weight")
    start = operator.index(origin) + (weights.size // 2 if centred else 0)
    if centred and not 0 <= start < weights.size:
        raise ValueError(f"origin is {origin}, which lies outside the {weights.size} weights")

    dim = normalize_axis_index(axis, samples.ndim)
    narrow = is_float(samples.dtype) and samples.dtype.itemsize < 8
    dtype = FLOAT32 if narrow else FLOAT64
    if names_type:
        dtype, output = numpy_type(output), None
    elif output is not None:
        dtype = namespace.view(output, "the output", writes=True).dtype
    if dtype not in (np.float32, np.float64):
        raise TypeError(f"the output is of {dtype}; it must be of float32 or float64")
    result, view = namespace.result(samples.shape, dtype, output)
    if output is not None:
        samples = namespace.apart(samples, view)
        weights = namespace.apart(weights, view)
    how = convolves, dim, boundary, start, get_args(Method).index(method)
    namespace.run("filter", (samples, weights, np.array(constant, FLOAT64)), (view,), *how)
    return namespace.finish(result)


@operation(Family.ALONG, settings=["weights"], output="output")
def correlate1d(
    input: Array,
    weights: Array,
    axis: int = -1,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
    *,
    method: Method = "auto",
) -> Any:
    """Correlate along one axis, as `scipy.ndimage.correlate1d` does.

    Floats of up to 32 bits give float32, and all else float64, unless `output` is the other of
    those types or an array of it. An output's error depends only on its own window, unless
    `method` is "fft". With "direct", the bits are the same on every device.

    >>> correlate1d([1, 2, 3, 4], [1, 0, -1])
    array([-1., -2., -2., -1.])
    """
    return _filter(input, weights, False, axis, output, mode, cval, origin, method, True)


@operation(Family.ALONG, settings=["weights"], output="output")
def convolve1d(
    input: Array,
    weights: Array,
    axis: int = -1,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
    *,
    method: Method = "auto",
) -> Any:
    """Convolve along one axis, as `scipy.ndimage.convolve1d` does. See `correlate1d`.

    >>> convolve1d([1, 2, 3, 4], [1, 0, -1])
    array([1., 2., 2., 1.])
    """
    return _filter(input, weights, True, axis, output, mode, cval, origin, method, True)


@operation(Family.ALONG)
def circular_correlate(
    x: Array,
    w: Array,
    axis: int = -1,
    *,
    origin: int = 0,
    method: Method = "auto",
    out: Array = None,
) -> Any:
    """Return y[i] = sum of x[(i + p - origin) % n] * w[p]. Types are as in `correlate1d`.

    >>> circular_correlate([1, 2, 3, 4, 5, 6], [1, 10])
    array([21., 32., 43., 54., 65., 16.])
    """
    return _filter(x, w, False, axis, out, "wrap", 0.0, origin, method, False)


@operation(Family.ALONG)
def circular_convolve(
    x: Array,
    w: Array,
    axis: int = -1,
    *,
    origin: int = 0,
    method: Method = "auto",
    out: Array = None,
) -> Any:
    """Return y[i] = sum of x[(i - p + origin) % n] * w[p]. Types are as in `correlate1d`.

    >>> circular_convolve([1, 2, 3], [1, 10])
    array([31., 12., 23.])
    """
    return _filter(x, w, True, axis, out, "wrap", 0.0, origin, method, False)
