import jax
import numpy as np
import optax
import pytest
from scipy.special import expit

import hijax
from hijax.operators.backprop import bp_operator

pytestmark = pytest.mark.usefixtures("float64")


def delta_rule(weights, rate):
    """One pass over XOR by the deltas that Li and Zhao print."""
    w, b, v, c = np.split(weights.copy(), [12, 18, 24])
    w = w.reshape(2, 6)
    for x, y in [([0, 0], 0), ([0, 1], 1), ([1, 0], 1), ([1, 1], 0)]:
        hidden = expit(x @ w + b)
        out = expit(hidden @ v + c)
        delta = (y - out) * out * (1 - out)
        deltas = delta * v * hidden * (1 - hidden)
        w, b = w + rate * np.outer(x, deltas), b + rate * deltas
        v, c = v + rate * delta * hidden, c + rate * delta
    return np.concatenate([w.ravel(), b, v, c])


def test_the_bp_operator_is_the_paper_s_delta_rule():
    population = np.random.default_rng(0).uniform(-1, 1, (3, 25))
    trained = jax.jit(bp_operator)(population, hijax.problems.xor(), 0.5)
    np.testing.assert_allclose(trained, [delta_rule(w, 0.5) for w in population], rtol=1e-12)


def test_per_sample_bp_at_half_the_rate_is_the_operator_repeated():
    start = np.random.default_rng(0).uniform(-1, 1, 25)
    algorithm = hijax.bp(0.25, batch_size=1, shuffle=False)
    result = hijax.run(algorithm, hijax.problems.xor().starting_at(start), steps=2)
    np.testing.assert_allclose(result.weights[0], delta_rule(delta_rule(start, 0.5), 0.5))


def rates(rule, losses):
    chain = optax.chain(optax.scale(2.0), rule)
    state, found = chain.init(np.zeros(1)), []
    for loss in losses:
        update, state = chain.update(np.ones(1), state, value=loss)
        found.append(-update[0] / 2)
    return found


def test_the_decaying_rate():
    found = rates(hijax.decaying_rate(0.1, 0.5), [3, 2, 1])
    np.testing.assert_allclose(found, [0.1, 0.0606530660, 0.0367879441])


def test_the_improved_rate_grows_only_after_a_fall():
    found = rates(hijax.improved_rate(0.1, np.log(2)), [5, 4, 3, 3, 9, 8])
    np.testing.assert_allclose(found, [0.1, 0.105, 0.11025, 0.055125, 0.0275625, 0.028940625])
