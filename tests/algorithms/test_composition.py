import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hijax
from hijax import Status
from hijax.algorithms.control import when
from hijax.core.settings import describe

XOR = hijax.problems.xor()
SINE = hijax.problems.sine()
BOWL = hijax.Problem.from_function(residuals=lambda w: w, dim=1, start=[8.0])

pytestmark = pytest.mark.usefixtures("hasty")


def test_each_stage_starts_where_the_last_ended_and_costs_add_up():
    # A rate of 0.25 halves w, and 0.375 quarters it.
    stages = hijax.chain(hijax.bp(0.25), hijax.bp(0.375), hijax.bp(0.25), lengths=(2, 1))
    result = hijax.run(stages, BOWL, steps=5)
    assert np.sqrt(result.loss[0]).values.tolist() == [8, 4, 2, 0.5, 0.25, 0.125]
    assert result.cost[0].values.tolist() == [3, 6, 9, 15, 21, 24]
    capped = hijax.run(stages, BOWL, steps=5, budget=23)
    assert (capped.status, capped.cost[0, -1], capped.weights) == (Status.BUDGET, 21, 0.25)


def test_a_stage_that_stops_waits_and_only_the_last_ends_the_run():
    result = hijax.run(
        hijax.chain(hijax.lm(epochs=1), hijax.lm(epochs=1), lengths=3), BOWL, steps=9
    )
    assert (result.cost[0].diff("step") > 0).values.tolist() == [1, 0, 0, 1, 0, 0, 0, 0, 0]
    assert result.stopped_at[0] == 4


def test_ga_bp_records_the_fitness_that_it_selects_on(numpy_forward):
    algorithm = hijax.ga_bp(generations=10, fitness=hijax.Fitness(loss="sae"))
    search = hijax.run(algorithm.stages[0], XOR, steps=10)
    errors = numpy_forward(XOR.net, search.weights[0], XOR.train.x.T) - XOR.train.y.T
    assert search.fitness[0, -1] == pytest.approx(np.abs(errors).sum())
    assert search.loss[0, -1] == pytest.approx((errors**2).sum())
    assert (abs(search.weights) <= 3).all()
    whole = hijax.run(algorithm, XOR, steps=100)
    assert (whole.fitness[0, 10:] == search.fitness[0, -1]).all()
    assert whole.loss[0, -1] < 1e-6


class Timed(hijax.Algorithm):
    """Its weight is the horizon that its last step was given."""

    horizon: int | None = None

    def init(self, key, problem):
        return hijax.State.empty(problem).replace(loss=jnp.ones(()), score=jnp.ones(())).spend(10)

    def step(self, key, state, problem):
        return state.replace(weights=self.horizon[None], score=state.score - 1).spend(10)


@pytest.mark.parametrize(
    ("algorithm", "limits", "horizon"),
    [
        (Timed(), {"steps": 7}, 7),
        (Timed(), {"budget": 500}, 49),
        (Timed(), {"steps": 500, "budget": 500}, 49),
        (Timed(), {"steps": 7, "budget": 500}, 7),
        (Timed(horizon=3), {"budget": 500}, 3),
        (hijax.restart(Timed(), 30), {"steps": 100}, 30),
        (hijax.chain(hijax.bp(0.1), Timed(), lengths=9), {"steps": 30}, 21),
        (hijax.chain(hijax.bp(0.1), Timed(), lengths=9), {"budget": 230}, 19),
    ],
)
def test_the_horizon_follows_whichever_limit_ends_the_run(algorithm, limits, horizon):
    assert hijax.run(algorithm, BOWL, **limits).weights.item() == pytest.approx(horizon)


def test_a_subclass_of_a_search_gets_its_horizon_and_a_budget_gives_the_run_of_its_steps():
    class Mine(hijax.ga):
        horizon: int | None = None

    problem = hijax.Problem.from_function(lambda w: w @ w, dim=4, bounds=(-100, 100))
    by_steps, *others = (
        hijax.run(Mine(mutation="non_uniform"), problem, 4, **limits).weights
        for limits in ({"steps": 74}, {"budget": 1500}, {"steps": 1500, "budget": 1500})
    )
    for other in others:
        np.testing.assert_allclose(other, by_steps)


@pytest.mark.parametrize("make", [hijax.ga_bp, hijax.pso_bp])
def test_the_papers_hybrids_leave_their_trainer_its_share(make):
    for limits in ({"budget": 10_000}, {"budget": 1500}, {"steps": 50}, {"steps": 30}):
        result = hijax.run(make(), SINE, 4, **limits)
        assert result.loss[:, -1].median() < 0.2  # a constant has 0.5
    searching = hijax.run(make(), SINE, 4, steps=400).diversity.diff("step") != 0
    assert searching.step[searching.any("seed")].max() == 50


@pytest.mark.parametrize("wrap", [lambda a: a, hijax.restart], ids=["plain", "restarted"])
@pytest.mark.parametrize("limits", [{"steps": 5}, {"steps": 3}, {"budget": 20}])
def test_given_lengths_that_leave_a_stage_no_turn_are_refused(wrap, limits, tmp_path):
    stages = wrap(hijax.chain(hijax.bp(0.25), hijax.bp(0.375), lengths=5))
    for call in (hijax.run, hijax.sweep):
        with pytest.raises(hijax.InputError, match="last stage"):
            call(stages, BOWL, **limits)


def test_early_stopping_lets_a_search_hand_over():
    x = np.linspace(-1, 1, 20)
    problem = hijax.Problem(hijax.MLP((1, 1)), x, 3 * x, validation=(x, 3 * x))
    idle = hijax.chain(hijax.bp(0.0), hijax.lm(), lengths=20)
    assert hijax.run(hijax.early_stopping(idle), problem, steps=40).loss[0, -1] < 1e-20


def test_restarts_find_the_deeper_of_two_wells():
    wells = hijax.Problem.from_function(
        lambda w: (w[0] ** 2 - 1) ** 2 + w[0] / 4, dim=1, bounds=(-1.5, 1.5), start=[1.0]
    )
    result = hijax.run(hijax.restart(hijax.bp(0.05), period=20), wells, seeds=4, steps=400)
    assert (result.loss[:, 20] > 0.2).all()
    assert (result.loss[:, -1] < -0.25).all()
    assert (result.cost[:, -1] == 3 * 401).all()


def test_a_setting_is_found_however_deep_it_lies():
    changes = {"population": 30, "epochs": 5, "trainer.epochs": 2, "lengths": 9}
    changed = hijax.with_settings(hijax.ga_bp(), changes)
    search, trainer = changed.stages
    assert (search.population, trainer.epochs, search.fitness.trainer.epochs) == (30, 5, 2)
    assert changed.lengths == (9,)
    described = json.loads(json.dumps(describe(hijax.with_settings(hijax.hi(), {"scale": 0.2}))))
    assert described["mutation"] == {"name": "gaussian", "scale": 0.2}


def test_an_ambiguous_setting_lists_its_paths():
    with pytest.raises(hijax.InputError, match=r"stages\.0\.damping, stages\.1\.damping"):
        hijax.with_settings(hijax.chain(hijax.lm(), hijax.lm(), lengths=1), {"damping": 1})


@pytest.mark.parametrize("conditions", [[[0, 0], [0, 0]], [[0, 1], [0, 0]], [[1, 1], [0, 1]]])
def test_when_skips_what_no_run_in_a_nested_batch_needs(conditions):
    calls = []

    def doubled(value):
        jax.debug.callback(lambda: calls.append(1))
        return 2 * value

    batched = jax.vmap(jax.vmap(lambda condition: when(condition, doubled, jnp.ones(()))))
    values = jax.jit(batched)(np.array(conditions, bool))
    jax.effects_barrier()
    np.testing.assert_array_equal(values, 1 + np.array(conditions))
    assert bool(calls) == np.any(conditions)
