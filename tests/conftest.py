import gc
import os
import tempfile
from itertools import pairwise
from pathlib import Path

import jax
import numpy as np
import pytest
import xarray as xr
from scipy.special import expit, softmax

from hijax.engine import hardware

LONGEST = ("test_contract", "test_gpu_compiles", "test_docs", "test_scripts")

ACTIVATIONS = {
    "tanh": np.tanh,
    "logistic": expit,
    "relu": lambda z: np.maximum(z, 0),
    "linear": lambda z: z,
    "softmax": lambda z: softmax(z, axis=1),
}


def pytest_addoption(parser):
    parser.addoption(
        "--algorithm",
        default="experiments/differential_evolution.py:DifferentialEvolution",
        help="FILE:NAME of an algorithm of your own, for the contract tests",
    )


def pytest_configure(config):
    """Workers and commands share what they compile, for this run of the tests alone."""
    gc.set_threshold(100_000)  # tracing makes many objects, and a worker's heap grows large
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        settings = {
            "jax_compilation_cache_dir": folder.name,
            "jax_compilation_cache_max_size": 2**31,  # with a limit, JAX locks the folder
            "jax_persistent_cache_min_compile_time_secs": 0.3,
        }
        for name, value in settings.items():
            os.environ[name.upper()] = str(value)
            jax.config.update(name, value)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that the workers end together."""
    items.sort(key=lambda item: item.path.stem not in LONGEST)


def compiling_at(level):
    """Lowers the CPU's compiler options, unless a test passes hardware of its own; yields them."""
    options = {"xla_backend_optimization_level": level}
    if jax.__version_info__ < (0, 11):  # which has only the slower emitters
        options["xla_cpu_use_fusion_emitters"] = False
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hardware, "CPU_OPTIONS", (*hardware.CPU_OPTIONS, *options.items()))
        yield options


@pytest.fixture(scope="module")
def hasty():
    """A third of the time to compile, and slow programs: for tests of logic, on short runs."""
    yield from compiling_at(0)


@pytest.fixture(scope="module")
def brisk():
    """Half the time to compile, for tests of logic that make long runs."""
    yield from compiling_at(1)


@pytest.fixture(scope="session")
def numpy_forward():
    """The documented weight layout and forward pass, in code that shares nothing with hijax."""

    def forward(net, weights, x):
        weights, values = np.asarray(weights, float), np.asarray(x, float)
        for depth, (inputs, outputs) in enumerate(pairwise(net.sizes), start=2):
            matrix, biases, weights = np.split(weights, [inputs * outputs, (inputs + 1) * outputs])
            name = net.output if depth == len(net.sizes) else net.hidden
            values = ACTIVATIONS[name](values @ matrix.reshape(inputs, outputs) + biases)
        return values

    return forward


@pytest.fixture
def float64():
    with jax.enable_x64():
        yield


@pytest.fixture
def compiles():
    """The names of the programs that XLA is asked for during a test."""
    names = []

    def listen(event, duration, **details):
        if event.endswith("backend_compile_duration"):
            names.append(details.get("fun_name"))

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield names
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.fixture(scope="session")
def assert_same():
    """Two results are identical but for the time that they took."""

    def untimed(result):
        kept = {name: value for name, value in result.attrs.items() if "seconds" not in name}
        return result.drop_attrs(deep=False).assign_attrs(kept)

    return lambda first, second: xr.testing.assert_identical(untimed(first), untimed(second))


@pytest.fixture(scope="session")
def outside_data():
    """A folder of reference data. Without HIJAX_DATA the test skips; with it, it must be there."""

    def folder(name):
        if "HIJAX_DATA" not in os.environ:
            pytest.skip(f"set HIJAX_DATA to the folder that holds {name}")
        return Path(os.environ["HIJAX_DATA"], name)

    return folder
