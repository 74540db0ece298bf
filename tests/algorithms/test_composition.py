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
BOWL = hijax.Problem.from_function(residuals=lambda w: w, dim=1, start=[8.0])


def test_each_stage_starts_where_the_last_ended_and_costs_add_up():
    # A rate of 0.25 halves w, and 0.375 quarters it.
    stages = hijax.chain(hijax.bp(0.25), hijax.bp(0.375), hijax.bp(0.25), lengths=(2, 1))
    result = hijax.run(stages, BOWL, steps=5)
    assert np.sqrt(result.loss[0]).values.tolist() == [8, 4, 2, 0.5, 0.25, 0.125]
    assert result.cost[0].values.tolist() == [3, 6, 9, 15, 21, 24]
    capped = hijax.run(stages, BOWL, steps=5, budget=20)
    assert (capped.status[0], capped.cost[0, -1], capped.weights[0, 0]) == (Status.BUDGET, 15, 0.5)


def test_a_stage_that_stops_waits_and_only_the_last_ends_the_run():
    result = hijax.run(
        hijax.chain(hijax.lm(epochs=1), hijax.lm(epochs=1), lengths=3), BOWL, steps=9
    )
    assert (result.cost[0].diff("step") > 0).values.tolist() == [1, 0, 0, 1, 0, 0, 0, 0, 0]
    assert result.stopped_at[0] == 4


def test_ga_bp_records_the_fitness_that_it_selects_on(numpy_forward):
    algorithm = hijax.ga_bp(generations=10, fitness=hijax.Fitness(loss="sae"))
    search = hijax.run(algorithm, XOR, steps=10)
    errors = numpy_forward(XOR.net, search.weights[0], XOR.train.x.T) - XOR.train.y.T
    assert search.fitness[0, -1] == pytest.approx(np.abs(errors).sum())
    assert search.loss[0, -1] == pytest.approx((errors**2).sum())
    assert (abs(search.weights) <= 3).all()
    whole = hijax.run(algorithm, XOR, steps=100)
    assert (whole.fitness[0, 10:] == search.fitness[0, -1]).all()
    assert whole.loss[0, -1] < 1e-6


def test_the_horizon_is_the_stage_s_length_unless_set():
    stages = hijax.chain(hijax.ga(), hijax.ga(horizon=7), hijax.ga(), lengths=(10, 20))
    assert [stage.horizon for stage in stages.prepare(XOR, 100).stages] == [10, 7, 70]
    assert hijax.restart(hijax.ga(), 30).prepare(XOR, 100).algorithm.horizon == 30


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
