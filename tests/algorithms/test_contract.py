"""What every algorithm promises. Pass `--algorithm FILE:NAME -k yours` to hold your own to it."""

import runpy

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hijax
from hijax import Status
from hijax.algorithms import ALGORITHMS

SEEDS, STEPS = [3, 7, 11, 2**32 - 1], 12
NET = hijax.MLP((2, 3, 1))
X = np.random.default_rng(0).uniform(-1, 1, (15, 2))
Y = X[:, 0] * X[:, 1]
PROBLEM = hijax.Problem(NET, X, Y)
# These choose their weights by a penalty or a separate fitness, so their loss may rise.
CHOOSE_OTHERWISE = {"bayesian_lm", "ga_bp", "pso_bp"}
SHORTER = {"ga_bp": {"generations": 2}, "pso_bp": {"generations": 2}}


def cliff(w):
    """Least at (2, 2) beyond the bounds, and not a number for w₀ < 0."""
    return w - 2 + 0 * jnp.sqrt(w[0])


def on_the_cliff(algorithm, start):
    problem = hijax.Problem.from_function(residuals=cliff, dim=2, bounds=(-1, 1), start=start)
    if isinstance(algorithm, hijax.algorithms.hybrids.chain.Chain):  # Σ|error| needs a network
        algorithm = hijax.with_settings(algorithm, {"fitness.loss": None})
    with jax.enable_x64():
        return hijax.run(algorithm, problem, SEEDS, STEPS, dtype="float32")


@pytest.fixture(scope="module", params=[*ALGORITHMS, "restart", "yours"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def algorithm(name, request):
    if name == "restart":
        return hijax.restart(hijax.lm(), period=4)
    if name == "yours":
        file, _, factory = request.config.getoption("--algorithm").rpartition(":")
        return runpy.run_path(str(request.config.rootpath / file))[factory]()
    return ALGORITHMS[name](**SHORTER.get(name, {}))


@pytest.fixture(scope="module")
def result(algorithm):
    return hijax.run(algorithm, PROBLEM, SEEDS, STEPS)


def test_it_learns_and_never_forgets_its_best(name, result):
    assert result.loss[:, -1].mean() < result.loss[:, 0].mean()
    assert name in CHOOSE_OTHERWISE or (result.loss.diff("step") <= 0).all()


def test_the_loss_is_that_of_the_returned_weights(algorithm, result, numpy_forward):
    stopped = hijax.run(algorithm, PROBLEM, SEEDS, STEPS, target=float(result.loss[0, 5]))
    assert stopped.status[0] == Status.TARGET
    for runs in (result, stopped):
        errors = [numpy_forward(NET, weights, X)[:, 0] - Y for weights in runs.weights.values]
        np.testing.assert_allclose(runs.loss[:, -1], np.mean(np.square(errors), axis=1), rtol=1e-9)


def test_every_step_is_paid_for(result):
    assert result.loss.dtype == result.cost.dtype == result.weights.dtype == np.float64
    assert (result.cost[:, 0] >= 1).all()
    spent = result.cost.diff("step")
    assert ((spent >= 1) == (spent.step <= result.stopped_at)).all()


def test_the_seed_alone_decides_the_run(algorithm, result):
    assert hijax.run(algorithm, PROBLEM, SEEDS, STEPS).identical(result)
    elsewhere = hijax.run(algorithm, PROBLEM, [7, 0, 1, 3], STEPS)
    assert elsewhere.sel(seed=[3, 7]).equals(result.sel(seed=[3, 7]))
    assert len(np.unique(result.weights, axis=0)) == len(SEEDS)


def test_new_numbers_seeds_steps_and_data_do_not_recompile(algorithm, result, compiles):
    nudged = jax.tree.map(lambda x: 0.9 * x if isinstance(x, float) else x, algorithm)
    other = hijax.run(nudged, hijax.Problem(NET, -X, 2 * Y), 4, STEPS + 5, every=2, budget=1e9)
    assert other.step[-1] == STEPS + 5
    assert not compiles


def test_it_stays_finite_in_bounds_and_in_float32(algorithm):
    result = on_the_cliff(algorithm, start=[0.5, -0.5])
    assert result.loss.dtype == result.cost.dtype == result.weights.dtype == np.float32
    assert (abs(result.weights) <= 1).all()
    assert (result.weights[:, 0] >= 0).all()
    np.testing.assert_allclose(result.loss[:, -1], ((result.weights - 2) ** 2).sum("weight"), 1e-6)


def test_an_optimum_at_the_start_is_returned(algorithm):
    assert (on_the_cliff(algorithm, start=[1, 1]).loss[:, -1] == 2).all()


def test_a_run_that_finds_nothing_finite_is_flagged(algorithm):
    result = hijax.run(algorithm, hijax.Problem(NET, X, Y + 1e200), SEEDS, STEPS)
    assert (result.status == Status.DIVERGED).all()
    assert np.isposinf(result.loss).all()
    assert np.isfinite(result.weights).all()
