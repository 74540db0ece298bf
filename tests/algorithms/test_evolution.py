"""CMA-ES against `cma`, L-SHADE against minionpy, and the parts of differential evolution."""

import cma
import cocoex
import jax
import jax.numpy as jnp
import minionpy
import numpy as np
import pytest
from scipy import stats

import hijax
from hijax.analysis import expected_running_time
from hijax.problems.suites import bbob_instances

DIM, TARGET, SEEDS = 5, 1e-8, 15

pytestmark = pytest.mark.usefixtures("brisk")


def coco(function, seed):
    problem = cocoex.BareProblem("bbob", function, DIM, seed % 15 + 1)
    return lambda x: problem(x) - problem.best_value()


def cma_s_running_time(function):
    runs = []
    for seed in range(SEEDS):
        options = {
            "seed": seed + 1,
            "ftarget": TARGET,
            "bounds": [-5, 5],
            "verbose": -9,
            "verb_log": 0,
        }
        start = np.random.default_rng(seed).uniform(-4, 4, DIM)
        result = cma.CMAEvolutionStrategy(start, 2, options).optimize(coco(function, seed)).result
        runs.append((result.evaluations, result.fbest <= TARGET))
    return expected_running_time(*zip(*runs, strict=True)).value


@pytest.mark.parametrize("function", [1, 6, 10, 14])
def test_cma_es_needs_about_as_many_evaluations_as_cma(function):
    ours = hijax.run(hijax.cma_es(), bbob_instances(function, DIM), 64, 10_000, target=TARGET)
    needed = expected_running_time(ours.cost[:, -1], ours.status == hijax.Status.TARGET).value
    assert needed <= 1.2 * cma_s_running_time(function)


def test_cma_es_stops_of_itself_and_its_restarts_double_the_population():
    problem = bbob_instances(15, DIM)
    once = hijax.run(hijax.cma_es(), problem, 64, 10_000)
    assert (once.status == hijax.Status.CONVERGED).all()
    restarted = hijax.run(hijax.cma_es(restarts=3), problem, 64, 10_000)
    assert (restarted.status == hijax.Status.CONVERGED).all()
    assert np.unique(restarted.cost.diff("step")).tolist() == [0, 8, 16, 32, 64]
    assert restarted.loss[:, -1].median() < once.loss[:, -1].median() / 3


def test_cma_es_finds_a_minimum_in_a_corner_of_an_uneven_box():
    problem = hijax.Problem.from_function(jnp.sum, dim=3, bounds=([0, -1e3, 5], [1e-3, 1e3, 6]))
    np.testing.assert_allclose(
        hijax.run(hijax.cma_es(), problem).weights[0], [0, -1e3, 5], atol=1e-8
    )


def minionpy_s_errors(function, budget):
    def error(seed):
        f, options = coco(function, seed), {"population_size": 18 * DIM, "x_tol": 0.0}
        found = minionpy.LSHADE(
            lambda xs: list(map(f, xs)),
            [(-5, 5)] * DIM,
            maxevals=budget,
            seed=seed,
            options=options,
        )
        return found.optimize().fun

    return [error(seed) for seed in range(2 * SEEDS)]


@pytest.mark.parametrize("function", [2, 3, 8, 10, 17])
def test_lshade_s_errors_are_no_worse_than_minionpy_s(function):
    ours = hijax.run(hijax.lshade(), bbob_instances(function, DIM), 64, budget=4000).loss[:, -1]
    errors = np.maximum(ours, TARGET), np.maximum(minionpy_s_errors(function, 4000), TARGET)
    assert stats.mannwhitneyu(*errors, alternative="greater").pvalue > 0.01


def test_lshade_s_population_falls_evenly_with_the_cost_and_fits_a_small_budget():
    cost = hijax.run(hijax.lshade(), bbob_instances(1, DIM), 64, budget=4000).cost[0].values
    np.testing.assert_allclose(np.diff(cost), 90 - 86 * cost[:-1] / 4000, atol=2.5)
    assert hijax.run(hijax.lshade(), bbob_instances(1, DIM), 64, budget=100).cost[0, 0] == 25


@pytest.mark.parametrize("strategy", ["rand/1/bin", "best/1/bin"])
def test_de_s_mutant_is_made_of_different_others(strategy):
    problem, keys = (
        hijax.Problem.from_function(jnp.sum, dim=4),
        jax.random.split(jax.random.key(0), 600),
    )
    evolution = hijax.de(population=4, strategy=strategy, weight=0.25, crossover_probability=1)
    state = evolution.init(keys[0], problem).replace(population=jnp.eye(4), best=jnp.zeros(4))
    mutants = np.array(jax.vmap(lambda key: evolution.ask(key, state, problem)[0])(keys))
    assert not mutants[:, range(4), range(4)].any()
    assert (
        np.sort(mutants) == ([-0.25, 0, 0.25, 1] if "rand" in strategy else [-0.25, 0, 0, 0.25])
    ).all()
    _, counts = np.unique(mutants[:, 1], axis=0, return_counts=True)
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 0.001


def test_annealing_accepts_a_rise_by_boltzmann_s_rule(float64):
    walks, key = hijax.annealing(population=20_000, cooling=0.25, horizon=2), jax.random.key(0)
    state = walks.init(key, hijax.Problem.from_function(jnp.sum, dim=1))
    state = state.replace(first_temperature=jnp.full(20_000, 6.0), steps_taken=jnp.int32(1))
    moved = walks.tell(key, state, state.population + 3, state.fitness + 3)
    assert float((moved.fitness > state.fitness).mean()) == pytest.approx(np.exp(-1), abs=0.01)


def test_random_search_s_best_is_that_of_independent_draws():
    problem = hijax.Problem.from_function(jnp.sum, dim=1, bounds=(0, 1))
    best = hijax.run(hijax.random_search(population=3), problem, seeds=500, steps=3).loss[:, -1]
    assert stats.kstest(best, stats.beta(1, 12).cdf).pvalue > 0.001


@pytest.mark.parametrize("make", [hijax.de, hijax.lshade])
def test_too_small_a_population_is_refused_by_name(make):
    with pytest.raises(hijax.InputError, match=r"population .* at least 4"):
        make(population=3)
