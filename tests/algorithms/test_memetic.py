"""`memetic_lm` and its local step, on each kind of problem."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hijax
from hijax import Status, problems

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(-1, 1, (60, 2))

pytestmark = pytest.mark.usefixtures("brisk")


def test_it_solves_parity_for_under_half_the_cost_of_restarted_lm():
    def cost(algorithm):
        result = hijax.run(algorithm, problems.parity(6), 24, 20_000, target=1e-4, every=20_000)
        assert (result.status == Status.TARGET).all()
        return result.cost[:, -1].mean()

    assert cost(hijax.memetic_lm()) < cost(hijax.restart(hijax.lm(), period=180)) / 2


def test_a_deep_softmax_network_with_every_option_returns_its_best_on_validation(numpy_forward):
    net = hijax.MLP((2, 4, 3, 3), output="softmax")
    y = np.eye(3)[np.digitize(X[:, 0] + X[:, 1] ** 2, [0, 0.6])]
    counts = RANDOM.integers(0, 3, 40)
    options = {"validation": (X[40:], y[40:]), "penalty": 1e-4, "row_weights": counts}
    problem = hijax.Problem(net, X[:40], y[:40], "cross_entropy", **options)
    # With a patience that is never reached, this is the curve of the validation loss.
    algorithm = hijax.early_stopping(hijax.memetic_lm(population=3, window=4), patience=1000)
    result = hijax.run(algorithm, problem, seeds=1, steps=150).isel(seed=0)

    surprise = -np.log(numpy_forward(net, result.weights, X)[y == 1])
    np.testing.assert_allclose(result.loss[-1], np.average(surprise[:40], weights=counts))
    np.testing.assert_allclose(result.validation_loss[-1], surprise[40:].mean())
    assert result.validation_loss[-1] < result.validation_loss[0] / 3


def test_it_leaves_the_local_minima_of_a_function():
    def rastrigin(w):
        return jnp.concatenate([w, 20**0.5 * jnp.sin(jnp.pi * w)])

    problem = hijax.Problem.from_function(residuals=rastrigin, dim=6, bounds=(-5, 5))
    result = hijax.run(hijax.memetic_lm(patience=100), problem, 2, steps=20_000, target=1e-12)
    np.testing.assert_allclose(result.weights, 0, atol=1e-6)


@pytest.mark.parametrize("solve_outputs", [True, False])
def test_the_local_step_finds_the_weighted_ridge_solution(solve_outputs):
    y, counts = RANDOM.normal(size=(60, 2)), RANDOM.integers(0, 3, 60)
    problem = hijax.Problem(hijax.MLP((2, 2)), X, y, "sse", penalty=5.0, row_weights=counts)
    result = hijax.run(hijax.corrected_lm(solve_outputs=solve_outputs), problem, steps=30)

    design = np.c_[X, np.ones(60)]
    weighted = design.T * counts
    expected = np.linalg.solve(weighted @ design + np.diag([5, 5, 0]), weighted @ y)
    np.testing.assert_allclose(result.weights[0], expected.ravel(), atol=1e-7)


def test_a_correction_follows_a_curved_valley(float64):
    """By hand: from (-1, 1), Gauss–Newton goes to (1, -3), and one correction on to (1, 1)."""
    problem = hijax.Problem.from_function(
        residuals=lambda w: jnp.stack([10 * (w[1] - w[0] ** 2), 1 - w[0]]), dim=2, start=[-1, 1]
    )
    for corrections, expected in [(0, [1, -3]), (1, [1, 1])]:
        trainer = hijax.corrected_lm(damping=1e-12, corrections=corrections, doublings=0)
        state = trainer.init(jax.random.key(0), problem)
        state = state.replace(equations=problem.normal_equations(state.current))
        np.testing.assert_allclose(trainer.propose(state, problem).weights, expected, atol=1e-6)


def test_the_cost_covers_every_call_of_the_function():
    calls = []

    def residuals(w):
        jax.debug.callback(lambda: calls.append(1))
        return jnp.stack([10 * (w[1] - w[0] ** 2), 1 - w[0], jnp.sin(3 * w[0]) + 2])

    problem = hijax.Problem.from_function(residuals=residuals, dim=2)
    result = hijax.run(hijax.memetic_lm(window=3), problem, steps=60)
    # Derivatives are charged beside the calls: at most 2 for a Jacobian and 10 for corrections.
    assert len(calls) > 2 * 60
    assert len(calls) <= result.cost[0, -1] <= len(calls) + 12 * 60


def test_the_best_newcomer_begins_the_line(float64):
    """Each trainee stalls after one trial, so each step judges one."""
    algorithm = hijax.memetic_lm(population=3, patience=2, trainer=hijax.lm(max_damping=1e-9))
    problem, key = hijax.Problem(hijax.MLP((2, 2, 1)), X, X[:, 0] ** 2), jax.random.key(0)
    step = jax.jit(lambda key, state: algorithm.step(key, state, problem))
    state = jax.jit(lambda key: algorithm.init(key, problem))(key)
    for newcomers_left in (2, 1, 0):
        best = min(state.parent_objective, state.trainee.objective)
        state = step(jax.random.fold_in(key, newcomers_left), state)
        assert state.failures == -newcomers_left
        assert state.parent_objective <= best
        np.testing.assert_allclose(problem.loss(state.parent), state.parent_objective)
    assert (state.trainee.current == 0).sum() == 1  # a child, whose new unit has no output yet


def test_the_units_of_the_inputs_do_not_change_its_start():
    starts = [
        hijax.run(hijax.memetic_lm(), hijax.Problem(hijax.MLP((2, 2, 1)), x, X[:, 0]), steps=0).loss
        for x in (X, 1000 * X)
    ]
    np.testing.assert_allclose(*starts)


@pytest.mark.parametrize(
    "make",
    [
        lambda: hijax.memetic_lm(population=0),
        lambda: hijax.memetic_lm(window=0),
        lambda: hijax.memetic_lm(trainer=hijax.adam()),
        lambda: hijax.corrected_lm(corrections=-1),
        lambda: hijax.run(hijax.corrected_lm(solve_outputs=True), problems.xor()),
        lambda: hijax.run(hijax.memetic_lm(), hijax.Problem.from_function(jnp.sum, dim=2)),
    ],
)
def test_bad_settings_and_problems_are_refused(make):
    with pytest.raises(hijax.InputError):
        make()
