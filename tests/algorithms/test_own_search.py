"""A search of one's own joins everything with no further code."""

import runpy
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from evosax.algorithms import CMA_ES, DifferentialEvolution

import hijax
from hijax.studies.sweep_file import read_sweep

FILE = Path(__file__).parents[2] / "experiments" / "differential_evolution.py"
Evolution = runpy.run_path(str(FILE))["DifferentialEvolution"]
XOR = hijax.problems.xor()
BOWL = hijax.Problem.from_function(lambda w: ((w - 2) ** 2).sum(), dim=3, bounds=(-1, 1))

pytestmark = pytest.mark.usefixtures("hasty")


def test_the_example_is_short_and_works_in_hybrids_files_and_grids(tmp_path):
    assert len(FILE.read_text().splitlines()) <= 25
    (tmp_path / "sweep.toml").write_text(f"""
        problem = "xor"
        algorithm = [
            {{ name = "{FILE}:DifferentialEvolution", label = "alone" }},
            {{ name = "then_train", search = "{FILE}:DifferentialEvolution", label = "trained" }},
            {{ name = "with_local_search", search = "{FILE}:DifferentialEvolution", label = "hi" }},
        ]
        seeds = 6
        steps = 40
        grid.weight = [0.4, 0.8]
    """)
    result = hijax.sweep(**read_sweep(tmp_path / "sweep.toml"))
    loss, cost = result.loss[..., -1].median("seed"), result.cost[..., -1].mean("seed")
    assert (loss.sel(algorithm="trained") < 1e-3).all()
    assert len(np.unique(loss.sel(algorithm=["alone", "hi"]))) == 4
    assert (cost.sel(algorithm="alone") == 41 * 20).all()
    np.testing.assert_allclose(cost.sel(algorithm="hi"), 20 + 40 * 50, rtol=0.03)


class InRounds(hijax.Search):
    """It asks for three individuals of which it wants the worse two, then for one far away."""

    @property
    def rounds(self):
        return [(self.ask, self.ignore), (self.ask_far, self.ignore)]

    def ask(self, key, state, problem):
        return jnp.array([[1.0] * 3, [0.5] * 3, [0.0] * 3]), state, jnp.array([False, True, True])

    def ask_far(self, key, state, problem):
        return jnp.array([[9.0, 9.0, -9.0]]), state

    def ignore(self, key, state, population, fitness):
        return state


def test_rounds_pay_for_what_they_want_and_only_that_counts():
    result = hijax.run(InRounds(population=2), BOWL.starting_at(np.zeros(3)), seeds=[1], steps=2)
    assert result.cost.values.tolist() == [[2, 5, 8]]
    assert result.weights.values.tolist() == [[0.5] * 3]


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (lambda state: state.population, r"must return \(population, state\)"),
        (lambda state: (state.population[:, 1:], state), r"shape \(20, 3\), not \(20, 2\)"),
        (lambda state: (state.population, state, jnp.ones(3)), "third item"),
    ],
)
def test_a_faulty_ask_is_named(returned, message):
    class Mine(hijax.Search):
        def ask(self, key, state, problem):
            return returned(state)

    with pytest.raises(hijax.InputError, match=message):
        hijax.run(Mine(), BOWL)


def test_a_subclass_s_population_stays_a_size():
    class Large(Evolution):
        population: int = 33

    assert hijax.run(Large(), BOWL, steps=0).cost == 33


@pytest.mark.parametrize("strategy", [CMA_ES, DifferentialEvolution])
def test_an_evosax_strategy_keeps_our_bounds_and_cost(strategy):
    result = hijax.run(hijax.from_evosax(strategy, population=12), BOWL, seeds=2, budget=1000)
    np.testing.assert_allclose(result.weights, 1, atol=1e-3)
    assert (result.weights <= 1).all()
    assert (result.cost[:, -1] == 996).all()
    with pytest.raises(hijax.InputError, match="Unknown setting 'sigma'"):
        hijax.run(hijax.from_evosax(strategy, sigma=1.0), BOWL)
