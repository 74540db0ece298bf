import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hijax

XOR = hijax.problems.xor()
BOWL = hijax.Problem.from_function(lambda w: w @ w - 10, dim=3, bounds=(-5, 5))

pytestmark = pytest.mark.usefixtures("brisk")


def test_hi_reaches_1e_20_on_xor(numpy_forward):
    result = hijax.run(hijax.hi(), XOR, seeds=64, steps=3000, target=1e-20)
    x, y = XOR.train.x.T, XOR.train.y.T
    errors = [((numpy_forward(XOR.net, w, x) - y) ** 2).sum() for w in result.weights.values]
    assert np.mean(np.less_equal(errors, 1.0001e-20)) >= 0.95


@pytest.mark.parametrize(("probability", "cost"), [(0, 20), (0.5, 50), (1, 80)])
def test_hi_pays_for_the_children_drawn_for_bp(probability, cost):
    result = hijax.run(hijax.hi(bp_probability=probability), XOR, seeds=64, steps=20)
    assert result.cost.diff("step").mean() == pytest.approx(cost, rel=0.015)


def test_the_best_survives_in_the_population_at_a_mutation_rate_of_one():
    watched = hijax.watch(hijax.hi(mutation_probability=1), kept=lambda s, _: s.fitness.min())
    result = hijax.run(watched, XOR, seeds=64, steps=50)
    assert (result.kept == result.loss).all()


@pytest.mark.parametrize(
    ("sizes", "output", "scale"), [((2, 8, 1), "linear", 1), ((5, 40, 2), "linear", 3)]
)
def test_hi_s_default_step_beats_the_ga_on_any_network(sizes, output, scale):
    x = np.random.default_rng(0).uniform(-scale, scale, (100, sizes[0]))
    y = (x[:, :2] ** 2).sum(1, keepdims=True) * np.ones(sizes[-1]) / scale**2
    problem = hijax.Problem(hijax.MLP(sizes, output=output), x, y)
    hi, ga = (hijax.run(m, problem, 8, 100).loss[:, -1].median() for m in (hijax.hi(), hijax.ga()))
    assert hi < ga / 4


def test_hi_keeps_the_paper_s_step_on_xor_and_is_a_ga_with_local_search():
    default, *others = (
        hijax.run(algorithm, XOR, seeds=64, steps=20).weights
        for algorithm in (
            hijax.hi(),
            hijax.hi(learning_rate=0.5),
            hijax.with_local_search(hijax.ga()),
        )
    )
    for other in others:
        np.testing.assert_allclose(other, default, rtol=1e-9)


@pytest.mark.parametrize(("dim", "width"), [(30, 100), (12, 1)])
def test_a_swarm_does_not_stick_to_its_bounds(dim, width):
    centre = np.random.default_rng(dim).uniform(-0.8, 0.8, dim) * width
    problem = hijax.Problem.from_function(
        lambda w: ((w - centre) ** 2).sum(), dim=dim, bounds=(-width, width)
    )
    result = hijax.run(hijax.pso(population=30), problem, seeds=16, steps=2000, every=2000)
    assert result.loss[:, -1].median() < 1e-10
    assert (abs(result.weights) < width).all()


@pytest.mark.parametrize("algorithm", [hijax.lm(), hijax.corrected_lm()], ids=["lm", "corrected"])
def test_lm_slides_along_a_bound_to_its_minimum(algorithm):
    problem = hijax.Problem.from_function(
        residuals=lambda w: jnp.stack([10 * (w[1] - w[0]), w[0] - 5]),
        dim=2,
        bounds=([-9, -9], [1, 9]),
    )
    np.testing.assert_allclose(hijax.run(algorithm, problem, 4, 100).weights, 1, atol=1e-6)


@pytest.mark.parametrize(("make", "size"), [(hijax.hi, 3), (hijax.ga, 2), (hijax.pso, 11)])
def test_awkward_populations_on_one_feature_and_one_seed(make, size):
    problem = hijax.Problem(hijax.MLP((1, 2, 1)), [0, 1, 2], [1, 0, 1])
    result = hijax.run(make(population=size), problem, seeds=1, steps=60)
    assert result.cost[0, 0] == size
    assert result.loss[0, -1] < result.loss[0, 0]


def test_roulette_refuses_a_negative_fitness_wherever_it_is_used():
    wheel = hijax.ga(selection="roulette")
    for algorithm in (wheel, hijax.then_train(wheel, hijax.bp())):
        with pytest.raises(hijax.InputError, match=r"'roulette'.*negative.*'rank'"):
            hijax.run(algorithm, BOWL, steps=60)


def test_no_shift_of_the_loss_affects_the_rank_wheel():
    problems = [
        hijax.Problem.from_function(shifted, dim=3, args=(shift,), bounds=(-5, 5))
        for shift in (0.0, -100.0, 1e6)
    ]
    weights = hijax.run(hijax.ga(selection="rank"), problems, seeds=4, steps=60).weights
    assert abs(weights).max() < 0.2


def shifted(w, shift):
    return w @ w + shift


def test_a_swarm_with_inertia_2_stays_finite_and_in_bounds():
    watched = hijax.watch(hijax.pso(inertia=2), reach=lambda state, _: abs(state.population).max())
    assert hijax.run(watched, BOWL, steps=2000).reach.max(skipna=False) == 5


def test_inertia_falls_evenly_over_the_run(float64):
    swarm = hijax.pso(inertia=(0.9, 0.4), cognitive=0, social=0)
    problem = hijax.Problem.from_function(jnp.sum, dim=1)
    state, _ = hijax.solve(swarm, problem, jax.random.key(0), 0)
    state = state.replace(velocity=jnp.ones_like(state.velocity))
    state, _ = hijax.solve(swarm, problem, jax.random.key(0), 5, state=state)
    np.testing.assert_allclose(state.velocity, 0.9 * 0.8 * 0.7 * 0.6 * 0.5)


def test_a_larger_tournament_makes_the_population_alike_sooner():
    grid = {"tournament_size": [1, 20]}
    still = hijax.ga(crossover_probability=0, mutation_probability=0)
    diversity = hijax.sweep(still, BOWL, grid, seeds=32, steps=2).diversity.median("seed")
    np.testing.assert_allclose(diversity[:, 0], (3 * 10**2 / 12 * 19 / 20) ** 0.5, rtol=0.03)
    assert diversity[1, -1] < 1e-9 < 3 < diversity[0, -1]


def test_a_swarm_s_step_by_hand(float64):
    swarm = hijax.pso(
        population=2, inertia=0.5, cognitive=0, social=2, time_step=0.1, per_dimension=False
    )
    places = np.array([[0.0, 0, 0], [1, 2, -4]])

    def moved(key):
        state = swarm.init(key, BOWL).replace(
            population=places,
            best=jnp.zeros(3),
            own_best=jnp.array(places),
            own_best_fitness=np.array([-10.0, 11]),
            velocity=np.array([[2.0, 4, 6], [0, 0, 0]]),
        )
        return swarm.step(key, state, BOWL).population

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
    assert found.costs.sum() == 2 * (3 * 3 + 1 + (not keep))
