import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["JAX_ENABLE_X64"] = "1"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


@dataclass
class Library:
    name: str
    put: Callable[[np.ndarray], Any]
    fetch: Callable[[Any], np.ndarray]
    holds: Callable[[Any], bool]

    def get(self, array):
        """Also checks that a result is in this library, and on its device."""
        assert self.holds(array), type(array)
        return self.fetch(array)


def torch_on(device):
    torch = pytest.importorskip("torch")
    return (
        lambda array: torch.from_numpy(np.array(array)).to(device),
        lambda tensor: tensor.cpu().numpy(),
        lambda tensor: isinstance(tensor, torch.Tensor) and tensor.device.type == device,
    )


def cupy_on(_):
    cupy = pytest.importorskip("cupy")
    return cupy.asarray, cupy.asnumpy, lambda array: isinstance(array, cupy.ndarray)


def jax_on(device):
    jax = pytest.importorskip("jax")
    place = jax.devices(device)[0]
    return (
        lambda array: jax.device_put(np.array(array), place),
        np.asarray,
        lambda array: isinstance(array, jax.Array) and array.device == place,
    )


def numpy_on(_):
    return np.array, np.asarray, lambda array: isinstance(array, np.ndarray | np.generic)


@pytest.fixture(params=["numpy-cpu", "torch-cpu", "jax-cpu", "torch-cuda", "cupy-cuda", "jax-cuda"])
def library(request):
    name, device = request.param.split("-")
    if device == "cuda":
        request.getfixturevalue("gpu")
    makers = {"numpy": numpy_on, "torch": torch_on, "cupy": cupy_on, "jax": jax_on}
    return Library(name, *makers[name](device))


@pytest.fixture
def arrays(rng):
    """The arguments of the calls in calls.py."""
    shape = 50, 40
    reals, integers = rng.normal(size=shape), rng.integers(0, 99, shape, np.int16)
    return reals.astype(np.float32), integers, rng.normal(size=shape), rng.random(shape) < 0.6


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param
