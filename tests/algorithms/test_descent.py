import jax.numpy as jnp
import numpy as np
import optax
import pytest

import hijax
from hijax import Status

LINE = hijax.MLP((1, 1))

pytestmark = pytest.mark.usefixtures("hasty")


def test_gradient_descent_by_hand():
    # Errors 1 and 3 give the gradient (7, 4); then errors −0.1 and 1.2.
    result = hijax.run(hijax.bp(0.1), hijax.Problem(LINE, [1, 2], [0, -1], start=[1, 0]), steps=1)
    np.testing.assert_allclose(result.weights[0], [0.3, -0.4])
    np.testing.assert_allclose(result.loss[0], [5, 0.725])
    assert result.cost[0].values.tolist() == [3, 6]


def test_a_short_last_batch_counts_each_row_once():
    problem = hijax.Problem(LINE, [0, 0, 0], [1, 3, 5], start=[0, 0])
    result = hijax.run(hijax.bp(0.25, batch_size=2, shuffle=False), problem, steps=1)
    np.testing.assert_allclose(result.weights[0], [0, 3])  # halfway to 2, then halfway to 5


def test_shuffling_visits_every_row_in_any_order():
    problem = hijax.Problem(LINE, [0, 0, 0], [8, 16, 64], start=[0, 0])
    result = hijax.run(hijax.bp(0.25, batch_size=1), problem, seeds=64, steps=1)
    assert set(result.weights[:, 1].values) == {16, 18, 22, 25, 36, 37}


def test_a_built_optimiser_equals_its_factory_and_may_hold_a_random_key():
    problem = hijax.problems.xor()
    built = optax.chain(optax.add_noise(0, 0, key=0), optax.adam(0.05, b1=0.8))
    results = [
        hijax.run(algorithm, problem, 2, 20)
        for algorithm in (hijax.bp(built), hijax.bp(0.05, optax.adam, b1=0.8))
    ]
    np.testing.assert_allclose(results[0].weights, results[1].weights, rtol=1e-9)


@pytest.mark.parametrize("output", ["linear", "logistic"])
def test_a_huge_step_reports_divergence_and_keeps_the_best(output):
    result = hijax.run(hijax.bp(1e6), hijax.problems.xor(output=output), seeds=16, steps=10)
    worse = result.loss[:, -1] == result.loss[:, 0]
    assert worse.sum() >= 14
    assert (result.status[worse] == Status.DIVERGED).all()
    assert (abs(result.weights[worse]) <= 1).all()


def test_a_diverging_seed_leaves_the_others_untouched():
    problem, algorithm = hijax.problems.learning_rate(), hijax.bp(0.1, hijax.improved_rate)
    mixed = hijax.run(algorithm, problem, seeds=64, steps=300, target=1e-5)
    assert set(mixed.status.values) == {Status.TARGET, Status.DIVERGED}
    good = mixed.seed[mixed.status == Status.TARGET].values[:8].tolist()
    others = hijax.run(algorithm, problem, [*good, *range(100, 156)], steps=300, target=1e-5)
    assert others.sel(seed=good).equals(mixed.sel(seed=good))


def test_validation_rows_choose_the_weights():
    # The bias goes 0, 2, 3, 3.5, … towards 4, and validation wants 3.
    problem = hijax.Problem(LINE, [0], [4], validation=([0, 0], [3, 3]), start=[0, 0])
    result = hijax.run(hijax.bp(0.25), problem, steps=9)
    assert result.weights[0].values.tolist() == [0, 3]
    assert result.loss[0, -1] == 1
    assert result.cost[0, -1] == 10 * (3 + 2)


@pytest.mark.parametrize("start", [(100, 1, 0.1), (75, 2.5, 0.07)])
def test_lm_reaches_nist_s_certified_residual(start, outside_data):
    y, x = np.loadtxt(outside_data("nist") / "Rat42.dat", skiprows=60).T
    problem = hijax.Problem.from_function(
        residuals=lambda b: b[0] / (1 + jnp.exp(b[1] - b[2] * x)) - y, dim=3, start=start
    )
    result = hijax.run(hijax.lm(), problem, steps=200)
    assert result.loss[0, -1] == pytest.approx(8.0565229338, rel=1e-10)
    np.testing.assert_allclose(
        result.weights[0], [72.462237576, 2.6180768402, 0.067359200066], 1e-6
    )
    assert result.status[0] == Status.CONVERGED


def test_lm_solves_ridge_regression_and_is_charged_by_its_operations():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(30, 2)), random.normal(size=30)
    result = hijax.run(hijax.lm(), hijax.Problem(hijax.MLP((2, 1)), x, y, penalty=0.5), steps=30)
    design = np.column_stack([x, np.ones(30)])
    exact = np.linalg.solve(design.T @ design + np.diag([15, 15, 0]), design.T @ y)
    np.testing.assert_allclose(result.weights[0], exact, rtol=1e-6)
    assert result.loss[0, -1] == pytest.approx(np.mean((design @ exact - y) ** 2))
    trial = 1 + 3**2 / (6 * 30)
    spent = np.diff(result.cost[0, : int(result.stopped_at[0]) + 1])
    np.testing.assert_allclose(spent[[0, -1]], [trial + 1 + 2 + 3 / 2, trial])


def test_lm_takes_duplicate_columns_and_more_weights_than_rows_and_counts_epochs():
    x = np.repeat([[0.0], [1], [2]], 2, axis=1)
    problem = hijax.Problem(hijax.MLP((2, 5, 1)), x, [1, -1, 1])
    assert (hijax.run(hijax.lm(epochs=99), problem, 4, 300).loss[:, -1] < 1e-20).all()
    short = hijax.run(hijax.lm(epochs=3), problem, 4, 300)
    assert ((short.loss.diff("step") < 0).sum("step") == 3).all()


@pytest.mark.parametrize(
    ("algorithm", "weight"),
    [
        (hijax.bp(optax.linear_schedule(0.25, 0.125, 1)), 8 * 0.5 * 0.75),
        # The trace is 16, then 0.5 · 16 + 10; each update looks one trace ahead.
        (hijax.bp(0.125, momentum=0.5, nesterov=True), 8 - 24 / 8 - (10 + 9) / 8),
    ],
    ids=["schedule", "nesterov"],
)
def test_schedules_and_flags_by_hand(algorithm, weight):
    bowl = hijax.Problem.from_function(lambda w: w @ w, dim=1, start=[8.0])
    assert hijax.run(algorithm, bowl, steps=2).weights.item() == weight


def test_an_optimiser_in_the_rate_s_place_is_named():
    with pytest.raises(hijax.InputError, match=r"bp\(0\.01, adam\)"):
        hijax.bp(optax.adam)
