"""The functions under JAX's jit and vmap, in its 64-bit and its 32-bit mode."""

import bintally as bt
import numpy as np
import pytest
from calls import CALLS, DYNAMIC, STATIC
from numpy.testing import assert_array_equal

jax = pytest.importorskip("jax")
jnp = jax.numpy


@pytest.fixture(autouse=True)
def _on_device(device):
    with jax.default_device(jax.devices(device)[0]):
        yield


@pytest.fixture
def narrow():
    with jax.enable_x64(False):
        yield


def assert_same(results, wanted):
    for got, each in zip(results, wanted, strict=True):
        assert_array_equal(np.asarray(got), np.asarray(each), strict=True)


@pytest.mark.parametrize("name", STATIC)
def test_jit(arrays, name):
    assert_same(jax.jit(CALLS[name])(*arrays), CALLS[name](*arrays))


@pytest.mark.parametrize("name", sorted(DYNAMIC))
def test_a_shape_that_depends_on_the_data_is_refused(arrays, name):
    with pytest.raises(TypeError, match="depends on the data"):
        jax.jit(CALLS[name])(*arrays)


@pytest.mark.parametrize("mapped", [(0, 0, 0, 0), (1, None, 0, None)], ids=str)
@pytest.mark.parametrize("name", STATIC)
def test_vmap(arrays, name, mapped):
    pairs = list(zip(arrays, mapped, strict=True))
    rows = [[x if dim is None else np.roll(x, shift, 0) for x, dim in pairs] for shift in range(3)]
    stacks = [
        jnp.asarray(each[0]) if dim is None else jnp.stack(each, dim)
        for each, dim in zip(zip(*rows, strict=True), mapped, strict=True)
    ]
    wanted = map(np.stack, zip(*(CALLS[name](*row) for row in rows), strict=True))
    assert_same(jax.jit(jax.vmap(CALLS[name], mapped))(*stacks), wanted)


def test_calls_stay_on_the_device_and_a_batch_is_one_call():
    def call(x):
        return bt.median(x), bt.sort(x), bt.histogram(x, 9, (0, 1)), bt.convolve1d(x, [1, 2])

    text = jax.jit(jax.vmap(jax.vmap(call))).lower(jnp.ones((2, 3, 4))).as_text()
    assert (text.count("custom_call"), "callback" in text, "while" in text) == (4, False, False)


@pytest.mark.usefixtures("narrow")
@pytest.mark.parametrize("name", STATIC)
def test_results_follow_the_32_bit_mode(arrays, name):
    own = [jnp.asarray(each) for each in arrays]
    eager = CALLS[name](*own)
    assert_same(jax.jit(CALLS[name])(*own), eager)
    for got, wanted in zip(eager, CALLS[name](*map(np.asarray, own)), strict=True):
        assert got.dtype == jax.dtypes.canonicalize_dtype(wanted.dtype)
        np.testing.assert_allclose(got, wanted, rtol=2**-23)


@pytest.mark.usefixtures("narrow")
@pytest.mark.parametrize("transform", [lambda function: function, jax.jit], ids=["eager", "jit"])
def test_32_bit_results_are_rounded_once_or_refused(transform):
    terms, keys = jnp.array([1, 2.0**-24, 2.0**-80]), jnp.zeros(3, int)
    for call in bt.sum, lambda w: bt.bincount(keys, w, length=1)[0]:
        assert float(transform(call)(terms)) == 1 + 2.0**-23
    large = jnp.array([2**30, 2**30])
    for call in bt.sum, bt.cumsum, lambda w: bt.histogram(w, [0, 2**30], weights=w)[0]:
        with pytest.raises((OverflowError, jax.errors.JaxRuntimeError), match="does not fit"):
            transform(call)(large).block_until_ready()
        assert int(transform(call)(large - 1).max()) == 2**31 - 2
    many = jnp.zeros(2**24 + 1, bool)
    with pytest.raises((OverflowError, jax.errors.JaxRuntimeError), match="does not fit"):
        transform(lambda x: bt.histogram2d(x, x, 1, [(0, 1)] * 2)[0])(many).block_until_ready()


@pytest.mark.usefixtures("narrow")
def test_numpys_arrays_keep_their_64_bits():
    keys, weights = np.array([2**32 + 1, 1]), np.array([2.0**32 + 1, -(2.0**32)])
    own = jnp.array([1, 1])
    assert jax.jit(lambda w: bt.bincount(keys, w, length=2))(own).tolist() == [0, 1]
    assert jax.vmap(lambda w: bt.bincount(keys, w, length=2))(own[None]).tolist() == [[0, 1]]
    assert jax.jit(lambda k: bt.bincount(k, weights, length=2))(own).tolist() == [0, 1]
    assert jax.jit(lambda q: bt.quantile(weights, q))(0.5) == 0.5


def test_an_array_from_outside_the_trace():
    x = jnp.array([3.0, 1, 2])
    assert jax.jit(lambda y: y + bt.median(x))(1.0) == 3


def test_counts_may_be_logged_under_grad():
    def loss(x):
        return x[bt.argsort(x)[0]], bt.histogram(x, 2, (0, 4))[0]

    gradient, counts = jax.grad(loss, has_aux=True)(jnp.array([3.0, 1, 2]))
    assert (gradient.tolist(), counts.tolist()) == ([0, 1, 0], [1, 2])
    with pytest.raises(ValueError, match="cannot be differentiated"):
        jax.grad(bt.sum)(jnp.ones(2))


def test_bfloat16_and_large_scratch():
    x = jax.random.normal(jax.random.key(0), (3_000_000,))
    for each in x, x.astype(jnp.bfloat16):
        assert (jax.jit(bt.sort)(each) == jnp.sort(each)).all()
