"""What every algorithm promises. Pass `--algorithm FILE:NAME -k yours` to hold your own to it."""

import runpy
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from evosax.algorithms import SNES

import hijax
from hijax import Status, analysis
from hijax.algorithms import ALGORITHMS, SEARCHES
from hijax.algorithms.hybrids.chain import Chain
from hijax.algorithms.protocol import follows_limits
from hijax.problems.allowance import Allowance

SEEDS, STEPS = [3, 7, 11, 2**32 - 1], 12
NET = hijax.MLP((2, 3, 1))
X = np.random.default_rng(0).uniform(-1, 1, (15, 2))
Y = X[:, 0] * X[:, 1]
PROBLEM = hijax.Problem(NET, X, Y)
CPU = hijax.Hardware.find()

COMPOSED = {
    "restart": lambda: hijax.restart(hijax.lm(), period=4),
    "falling_inertia": lambda: hijax.pso(inertia=(0.9, 0.4)),
    "then_train": lambda: hijax.then_train(hijax.pso(), hijax.adam()),
    "with_local_search": lambda: hijax.with_local_search(hijax.pso(), hijax.lm()),
    "cma_es_bp": lambda: hijax.then_train(hijax.cma_es()),
    "from_evosax": lambda: hijax.from_evosax(SNES, std_init=0.3),
}
# These choose their weights by a penalty or a separate fitness, so their loss may rise.
CHOOSE_OTHERWISE = {"bayesian_lm", "ga_bp", "pso_bp"}


class InPairs(hijax.Hardware):
    """Blocks of two for any number of seeds, so that the tests of an algorithm share a compile."""

    def block_size(self, runs, *_):
        return 2


pytestmark = pytest.mark.usefixtures("hasty")


def run(algorithm, problem=PROBLEM, seeds=SEEDS, steps=STEPS, **options):
    # On `PROBLEM`, each algorithm is compiled just as it is for users.
    hardware = InPairs(**vars(CPU if problem.net else hijax.Hardware.find()))
    return hijax.run(algorithm, problem, seeds, steps, hardware=hardware, **options)


def cliff(w, centre):
    """Least at `centre`, which is beyond the bounds, and not a number for w₀ < 0."""
    return w - centre + 0 * jnp.sqrt(w[0])


def on_the_cliff(algorithm, start, centre=2.0):
    problem = hijax.Problem.from_function(
        residuals=cliff, dim=2, args=(centre,), bounds=(-1, 1), start=start
    )
    if isinstance(algorithm, Chain) and hasattr(algorithm.stages[0], "fitness"):
        algorithm = hijax.with_settings(algorithm, {"fitness.loss": None})  # it needs a network
    with jax.enable_x64():
        return run(algorithm, problem, dtype="float32")


@pytest.fixture(scope="module", params=[*ALGORITHMS, *COMPOSED, "yours"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def algorithm(name, request):
    if name == "yours":
        file, _, factory = request.config.getoption("--algorithm").rpartition(":")
        return runpy.run_path(str(request.config.rootpath / file))[factory]()
    return (ALGORITHMS | COMPOSED)[name]()


@pytest.fixture(scope="module")
def result(algorithm):
    return run(algorithm)


@pytest.fixture(scope="module")
def budget(result):
    """About what `STEPS` cost."""
    return float(result.cost[:, -1].max())


def test_it_learns_and_never_forgets_its_best(name, result):
    assert result.loss[:, -1].mean() < result.loss[:, 0].mean()
    assert name in CHOOSE_OTHERWISE or (result.loss.diff("step") <= 0).all()


def test_the_loss_is_that_of_the_returned_weights(algorithm, result, budget, numpy_forward):
    stopped = run(algorithm, target=float(result.loss[0, 5]))
    assert stopped.status[0] == Status.TARGET
    for runs in (result, stopped, run(algorithm, steps=None, budget=budget / 2)):
        errors = [numpy_forward(NET, weights, X)[:, 0] - Y for weights in runs.weights.values]
        np.testing.assert_allclose(runs.loss[:, -1], np.mean(np.square(errors), axis=1), rtol=1e-9)


def test_every_step_is_paid_for(result):
    assert result.loss.dtype == result.cost.dtype == result.weights.dtype == np.float64
    assert (result.cost[:, 0] >= 1).all()
    spent = result.cost.diff("step")
    assert ((spent >= 1) == (spent.step <= result.stopped_at)).all()


def test_the_seed_alone_decides_the_run(algorithm, result, assert_same):
    assert_same(run(algorithm), result)
    elsewhere = run(algorithm, seeds=[7, 0, 1, 3])
    assert elsewhere.sel(seed=[3, 7]).equals(result.sel(seed=[3, 7]))
    assert len(np.unique(result.weights, axis=0)) == len(SEEDS)


def test_new_numbers_seeds_steps_and_data_do_not_recompile(algorithm, result, compiles):
    nudged = jax.tree.map(lambda x: 0.9 * x if isinstance(x, float) else x, algorithm)
    other = run(nudged, hijax.Problem(NET, -X, 2 * Y), 4, STEPS + 5, every=2, budget=1e9)
    assert other.step[-1] == STEPS + 5
    assert not compiles


def test_it_stays_finite_in_bounds_and_in_float32(algorithm):
    for centre in (2.0, 3.0):
        result = on_the_cliff(algorithm, [0.5, -0.5], centre)
        assert result.loss.dtype == result.weights.dtype == np.float32
        assert (abs(result.weights) <= 1).all()
        assert (result.weights[:, 0] >= 0).all()
        expected = ((result.weights - centre) ** 2).sum("weight")
        np.testing.assert_allclose(result.loss[:, -1], expected, 1e-6)


def test_an_optimum_at_the_start_is_returned(algorithm):
    assert (on_the_cliff(algorithm, start=[1, 1]).loss[:, -1] == 2).all()


def test_a_run_that_finds_nothing_finite_is_flagged(algorithm):
    result = run(algorithm, hijax.Problem(NET, X, Y + 1e200))
    assert (result.status == Status.DIVERGED).all()
    assert np.isposinf(result.loss).all()
    assert np.isfinite(result.weights).all()


@pytest.fixture(scope="module")
def solving(algorithm, hasty):
    """`STEPS` steps of each seed, under a budget that is an argument, so calls share a compile.

    Without a schedule, the run goes on from the state at step 0, so that going on is that compile.
    """
    keys = jax.vmap(jax.random.key)(np.array(SEEDS, np.uint32))

    def solve(steps):
        def one(key, state, budget):
            return hijax.solve(algorithm, PROBLEM, key, steps, budget=budget, state=state)

        return partial(jax.jit(jax.vmap(one, (0, 0, None)), compiler_options=hasty), keys)

    with jax.enable_x64():
        return solve(STEPS), None if follows_limits(algorithm) else solve(0)(None, 1e9)[0]


def test_solve_agrees_with_run_and_goes_on_from_its_state(algorithm, solving, budget, float64):
    solve, start = solving
    for limit in (0.6 * budget, 1e9):
        state, history = solve(start, limit)
        expected = run(algorithm, budget=limit)
        np.testing.assert_array_equal(state.status, expected.status)
        np.testing.assert_allclose(state.weights, expected.weights, rtol=1e-4, atol=1e-6)
        for curve, values in history.items():
            np.testing.assert_allclose(values, expected[curve][:, 1:], rtol=1e-4, atol=1e-9)
    if start is not None:
        expected = run(algorithm, steps=2 * STEPS).loss[:, STEPS + 1 :]
        np.testing.assert_allclose(solve(state, 1e9)[1]["loss"], expected, rtol=1e-3)


def test_every_stage_gets_its_turn_and_every_schedule_completes(
    algorithm, solving, budget, float64
):
    solve, start = solving
    for limit in (1e9, *np.random.default_rng(0).uniform(0.6, 0.9, 3) * budget):
        state, _ = solve(start, limit)
        assert (state.cost <= limit).all()
        if isinstance(algorithm, Chain):
            assert all((stage.steps_taken > 0).all() for stage in state.stages)
            assert (state.stages[0].cost <= limit / 2).all()
        elif follows_limits(algorithm):
            allowed = PROBLEM.allowing(Allowance(STEPS, limit))
            horizon = algorithm.paced(allowed, state).horizon
            assert (horizon - state.steps_taken <= 1.5).all()


def test_it_is_seldom_called_different_from_itself(algorithm, result, budget):
    random, alarms, verdicts = np.random.default_rng(0), 0, 0
    targets = [None, *np.quantile(result.loss[:, STEPS // 2], [0.2, 0.8])]
    for trial in range(12):
        sides = {
            side: run(
                algorithm,
                seeds=range(40 * trial + 20 * side, 40 * trial + 20 * side + 20),
                steps=None,
                budget=budget * random.choice([1, 1, 1, 2]),
                every=int(random.choice([1, 5, 1000])),
                target=targets[random.integers(3)],
            )
            for side in (0, 1)
        }
        try:
            found = analysis.compare(sides, cost=random.choice([None, 0.7 * budget]))
        except hijax.InputError:
            continue
        verdicts, alarms = verdicts + 1, alarms + (found.pairs["Better"][0] != "unclear")
    assert verdicts >= 4
    assert alarms <= 2  # at the 5 % level, three of twelve happen one time in fifty


@pytest.mark.parametrize("population", [2, 3, 11])
@pytest.mark.parametrize("search", SEARCHES.values())
def test_a_search_takes_an_awkward_population_or_refuses_it_by_name(search, population):
    problem = hijax.Problem(hijax.MLP((1, 1)), [0, 1], [1, 0])
    if population < search.LEAST_POPULATION:
        with pytest.raises(hijax.InputError, match="population"):
            search(population=population)
        return
    solve = partial(hijax.solve, search(population=population), problem, steps=2)
    assert jax.eval_shape(solve, jax.random.key(0))[0].population.shape == (population, 2)
