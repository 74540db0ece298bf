import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hijax
from hijax.engine.loop import step_key

XOR = hijax.problems.xor()
BOWL = hijax.Problem.from_function(lambda w: w @ w - 10, dim=3, bounds=(-5, 5))


def test_hi_reaches_1e_20_on_xor(numpy_forward):
    result = hijax.run(hijax.hi(), XOR, seeds=64, steps=3000, target=1e-20)
    x, y = XOR.train.x.T, XOR.train.y.T
    errors = [((numpy_forward(XOR.net, w, x) - y) ** 2).sum() for w in result.weights.values]
    assert np.mean(np.less_equal(errors, 1.0001e-20)) >= 0.95


@pytest.mark.parametrize(("probability", "cost"), [(0, 20), (0.5, 50), (1, 80)])
def test_hi_pays_for_the_children_drawn_for_bp(probability, cost):
    result = hijax.run(hijax.hi(bp_probability=probability), XOR, seeds=64, steps=20)
    assert result.cost.diff("step").mean() == pytest.approx(cost, rel=0.015)


def test_the_best_survives_a_mutation_rate_of_one():
    result = hijax.run(hijax.hi(mutation_probability=1), XOR, seeds=64, steps=50)
    assert (result.loss.diff("step") <= 0).all()


@pytest.mark.parametrize(("make", "size"), [(hijax.hi, 3), (hijax.ga, 2), (hijax.pso, 11)])
def test_awkward_populations_on_one_feature_and_one_seed(make, size):
    problem = hijax.Problem(hijax.MLP((1, 2, 1)), [0, 1, 2], [1, 0, 1])
    result = hijax.run(make(population=size), problem, seeds=1, steps=60)
    assert result.cost[0, 0] == size
    assert result.loss[0, -1] < result.loss[0, 0]


def test_roulette_and_an_operator_of_one_s_own_minimise_a_negative_objective():
    def shrink(key, population, probability, bounds, progress):
        return population / 2

    result = hijax.run(hijax.ga(selection="roulette", mutation=shrink), BOWL, steps=60)
    assert result.loss[0, -1] == pytest.approx(-10)


def test_a_swarm_with_inertia_2_stays_finite_and_in_bounds():
    swarm = hijax.pso(inertia=2)

    def step(state, key):
        state = swarm.step(key, state, BOWL)
        return state, state.position

    keys = jax.random.split(step_key(jnp.uint32(0), 0), 2001)
    _, positions = jax.jit(lambda: jax.lax.scan(step, swarm.init(keys[0], BOWL), keys[1:]))()
    assert np.abs(positions).max() == 5


def test_a_swarm_s_step_by_hand(float64):
    swarm = hijax.pso(
        population=2, inertia=0.5, cognitive=0, social=2, time_step=0.1, per_dimension=False
    )
    places = np.array([[0.0, 0, 0], [1, 2, -4]])

    def moved(key):
        state = swarm.init(key, BOWL).replace(
            position=places,
            own_best=jnp.array(places),
            own_best_fitness=np.array([-10.0, 11]),
            velocity=np.array([[2.0, 4, 6], [0, 0, 0]]),
        )
        return swarm.step(key, state, BOWL).position

    leader, follower = jax.jit(jax.vmap(moved, out_axes=1))(
        jax.random.split(jax.random.key(0), 999)
    )
    np.testing.assert_allclose(leader, np.tile([0.1, 0.2, 0.3], (999, 1)))
    r = np.asarray((1 - follower / places[1]) / 0.2)
    np.testing.assert_allclose(r.std(axis=1), 0, atol=1e-12)
    np.testing.assert_allclose(np.quantile(r, [0, 0.5, 1]), [0, 0.5, 1], atol=0.05)


@pytest.mark.parametrize("keep", [False, True])
def test_fitness_after_training_by_hand(keep, float64):
    # The line w x + b through one point (1, 0): a step of 0.1 on error² takes the error to 0.6.
    problem = hijax.Problem(hijax.MLP((1, 1)), [1], [0])
    fitness = hijax.Fitness(loss="sae", trainer=hijax.bp(0.1), trainer_steps=2, keep_trained=keep)
    population = np.array([[1.0, 0], [0, -2]])
    found = jax.jit(lambda key: fitness(key, population, problem))(jax.random.key(0))
    errors = np.array([1, -2]) * (0.36 if keep else 1)
    np.testing.assert_allclose(found.fitness, [0.36, 0.72])
    np.testing.assert_allclose(found.population.sum(axis=1), errors)
    np.testing.assert_allclose(found.losses, errors**2)
    assert found.cost == 2 * (3 * 3 + 1 + (not keep))
