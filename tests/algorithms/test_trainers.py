"""The trainers against hand-worked steps and closed forms."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize, stats

import hijax
from hijax import Status


def square(w):
    return jnp.sum(w**2)


def descend(algorithm, steps):
    """The weights that an update rule visits on w², from 1."""
    rule, w, visited = algorithm.transformation, jnp.ones(1), []
    state = rule.init(w)
    for _ in range(steps):
        update, state = rule.update(2 * w, state, w, value=square(w))
        w = w + update
        visited.append(float(w[0]))
    return visited


@pytest.mark.parametrize(
    ("algorithm", "expected"),
    [
        # d = -0.02, then 0.9 d - 0.01 · 1.96.
        (hijax.momentum(0.1), [0.98, 0.9424]),
        # Steps of 0.5 and 0.6 cross the minimum; then 0.3 back; then 0.15; then 0.18.
        (hijax.rprop(0.5), [0.5, -0.1, 0.2, 0.05, -0.13]),
        (hijax.rprop(0.25, max_step=0.28), [0.75, 0.47, 0.19]),
        # A plain step, then 0.9 · -0.2 - 0.1 · 0.105 · 1.6.
        (hijax.adaptive_rate(0.1), [0.8, 0.6032]),
        # Rates 2 and 1.4 are undone. From 1 again, 0.98 is accepted and grows to 1.029.
        (hijax.adaptive_rate(2, momentum=0), [-3, -1.8, -0.96, 1.01568]),
        # A rise of 2 % is accepted, and leaves the rate alone.
        (hijax.adaptive_rate(1.005, momentum=0), [-1.01, 1.0201]),
        # Adam's first step is its learning rate.
        (hijax.adam(0.25), [0.75]),
    ],
)
def test_first_steps_match_hand_working(algorithm, expected):
    np.testing.assert_allclose(descend(algorithm, len(expected)), expected, atol=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: hijax.momentum(momentum=1.5),
        lambda: hijax.adaptive_rate(max_rise=0.9),
        lambda: hijax.rprop(decrease=0),
        lambda: hijax.adam(beta=0.9),
        lambda: hijax.lbfgs(memory=0),
        lambda: hijax.early_stopping(hijax.rprop),
        lambda: hijax.early_stopping(hijax.rprop(), patience=0),
        lambda: hijax.run(hijax.early_stopping(hijax.rprop()), hijax.problems.xor()),
    ],
)
def test_bad_settings_are_refused(make):
    with pytest.raises(hijax.InputError):
        make()


def test_lbfgs_finds_a_minimum_on_a_bound_and_pays_for_each_evaluation():
    visited = []

    def rosenbrock(w):
        jax.debug.callback(visited.append, w)
        return 100 * (w[1] - w[0] ** 2) ** 2 + (1 - w[0]) ** 2

    problem = hijax.Problem.from_function(rosenbrock, dim=2, bounds=(-2, 0.5), start=[-1.2, 0.4])
    result = hijax.run(hijax.lbfgs(), problem, steps=200).isel(seed=0)

    assert result.status == Status.CONVERGED
    np.testing.assert_allclose(result.weights, [0.5, 0.25], atol=1e-6)
    assert result.cost[-1] == 3 * len(visited)
    assert len(np.unique(visited[:10], axis=0)) == 10
    assert np.min(visited) >= -2
    assert np.max(visited) <= 0.5


def test_bayesian_lm_finds_the_ridge_of_greatest_evidence():
    random = np.random.default_rng(0)
    x = random.normal(size=(30, 8))
    y = x @ random.normal(size=8) * 0.3 + random.normal(size=30)
    design = np.c_[x, np.ones(30)]

    def surprise(log_variances):
        noise, prior = np.exp(log_variances)
        covariance = noise * np.eye(30) + prior * design @ design.T
        return -stats.multivariate_normal.logpdf(y, cov=covariance)

    noise, prior = np.exp(optimize.minimize(surprise, [0, 0]).x)
    expected = np.linalg.solve(design.T @ design + noise / prior * np.eye(9), design.T @ y)
    problem = hijax.Problem(hijax.MLP((8, 1)), x, y)
    for warm_up in (2, 8, 80):  # the fit itself is finished within the longer two
        result = hijax.run(hijax.bayesian_lm(warm_up=warm_up), problem, steps=200)
        np.testing.assert_allclose(result.weights[0], expected, atol=1e-4)


@pytest.mark.parametrize("algorithm", [hijax.rprop(), hijax.lm()], ids=["rprop", "lm"])
def test_early_stopping_waits_its_patience_and_returns_the_best_on_validation(algorithm):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (50, 1))
    y = np.sin(3 * x) + 0.3 * random.normal(size=x.shape)
    net = hijax.MLP((1, 8, 1))
    problem = hijax.Problem(net, x[:20], y[:20], validation=(x[20:], y[20:]))
    result = hijax.run(hijax.early_stopping(algorithm, patience=4), problem, seeds=4, steps=300)

    assert (result.status == Status.EARLY_STOPPED).all()
    squares = (net.predict(result.weights, x) - y) ** 2
    np.testing.assert_allclose(result.loss[:, -1], squares[:, :20].mean(axis=(1, 2)))
    np.testing.assert_allclose(result.validation_loss[:, -1], squares[:, 20:].mean(axis=(1, 2)))
    waited = result.stopped_at - result.validation_loss.argmin("step")
    if isinstance(algorithm, hijax.lm):
        assert waited.min() >= 4
        assert waited.max() > 4  # rejected trials are not counted
    else:
        assert (waited == 4).all()
