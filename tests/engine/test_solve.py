"""What `solve` adds to the contract that every algorithm keeps with it."""

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hijax
from hijax import Status

KEY = jax.random.key(0)


def distance(w, centre):
    return ((w - centre) ** 2).sum()


def bowl(centre=0.0):
    return hijax.Problem.from_function(distance, dim=1, args=(centre,), start=[8.0])


class Variants(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_a_run_by_hand_with_traced_settings(self):
        @self.variant
        def halving(algorithm, problem, target):
            return hijax.solve(algorithm, problem, KEY, 4, target=target)

        state, history = halving(hijax.bp(0.25), bowl(), 1.0)
        chex.assert_type([state.weights, history["loss"]], jnp.float32)
        assert history["loss"].tolist() == [16, 4, 1, 1]
        assert (state.status, state.steps_taken, state.cost) == (Status.TARGET, 3, 12)


def test_problems_can_be_made_under_vmap():
    def centre_found(centre):
        return hijax.solve(hijax.bp(0.5), bowl(centre), KEY, 1)[0].weights[0]

    def slope_found(slope):
        problem = hijax.Problem(hijax.MLP((1, 1)), np.arange(3), slope * jnp.arange(3))
        return hijax.solve(hijax.lm(), problem, KEY, 9)[0].weights[0]

    for found in (centre_found, slope_found):
        np.testing.assert_allclose(jax.vmap(found)(jnp.arange(3.0)), [0, 1, 2], atol=1e-5)


def test_100_steps_and_100_more_are_200():
    problem = hijax.problems.xor()
    half, first = hijax.solve(hijax.pso(), problem, KEY, 100)
    state, second = hijax.solve(hijax.pso(), problem, KEY, 100, state=half)
    whole, history = hijax.solve(hijax.pso(), problem, KEY, 200)
    chex.assert_trees_all_equal(state, whole)
    np.testing.assert_array_equal(np.append(first["loss"], second["loss"]), history["loss"])


def test_a_run_goes_on_past_a_limit_but_not_past_its_own_end():
    stopped, _ = hijax.solve(hijax.bp(0.25), bowl(), KEY, 4, budget=7)
    assert (stopped.status, stopped.loss) == (Status.BUDGET, 16)
    assert hijax.solve(hijax.bp(0.25), bowl(), KEY, 4, budget=12, state=stopped)[0].loss == 1

    problem = hijax.problems.sine()
    ended, _ = hijax.solve(hijax.lm(epochs=2), problem, KEY, 20)
    chex.assert_trees_all_equal(
        hijax.solve(hijax.lm(epochs=2), problem, KEY, 20, state=ended)[0], ended
    )


def test_split_and_old_style_keys_give_their_own_runs():
    problem = hijax.Problem.from_function(jnp.sum, dim=1)
    first = jax.jit(jax.vmap(lambda key: hijax.solve(hijax.bp(), problem, key, 0)[0].loss))
    assert len(np.unique(first(jax.random.split(KEY, 50)))) == 50
    assert first(jax.random.PRNGKey(0)[None]) == first(KEY[None])


def test_a_mistake_in_a_run_s_values_is_a_status():
    wheel, problem = hijax.ga(selection="roulette"), hijax.Problem.from_function(jnp.sum, dim=1)
    assert hijax.solve(wheel, problem, KEY, 2)[0].status == Status.NEGATIVE_FITNESS


@pytest.mark.parametrize(("key", "message"), [(0, "jax.random.key"), (KEY[None], "one key")])
def test_a_wrong_key_is_named(key, message):
    with pytest.raises(hijax.InputError, match=message):
        hijax.solve(hijax.bp(), bowl(), key, 1)
