import dataclasses
import functools
import gc
import json
import subprocess
import sys
from contextlib import ExitStack

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import hijax
from hijax import Status
from hijax.core import programs
from hijax.engine import lapack
from hijax.engine.hardware import Hardware
from hijax.engine.lapack import one_blas_thread

XOR = hijax.problems.xor()
RAMP = hijax.Problem.from_function(lambda w: w[0], dim=1, bounds=(-1000, 1000))


class Countdown(hijax.Algorithm):
    """Lowers a whole number by one each step, so that every record is known in advance."""

    def init(self, key, problem):
        weights = jnp.floor(abs(problem.sample(key, 1)[0]))
        return hijax.State.empty(problem).offer(problem, weights, weights[0]).spend(2)

    def step(self, key, state, problem):
        return state.offer(problem, state.weights - 1, state.loss - 1).spend(2)


def in_blocks_of_four():
    return dataclasses.replace(Hardware.find(1), workspace=4 * 8 * RAMP.footprint)


def countdown(**options):
    return hijax.run(Countdown(), RAMP, seeds=203, hardware=in_blocks_of_four(), **options)


@pytest.mark.parametrize("every", [1, 7, 5000])
def test_records_are_right_while_finished_runs_are_dropped(every):
    result = countdown(steps=700, target=0, every=every)
    assert result.step.values.tolist() == [*range(0, 700, every), 700]
    first = result.loss[:, 0]
    assert (result.stopped_at == np.minimum(first, 700)).all()
    assert (result.status == np.where(first <= 700, Status.TARGET, Status.MAX_STEPS)).all()
    taken = np.minimum(result.stopped_at, result.step)
    assert (result.loss == first - taken).all()
    assert (result.cost == 2 + 2 * taken).all()
    assert (result.weights[:, 0] == result.loss[:, -1]).all()


def test_a_budget_is_never_exceeded_and_needs_no_steps():
    result = countdown(budget=101)
    assert result.step[-1] == 49
    assert (result.cost[:, -1] == 100).all()
    assert (result.status == Status.BUDGET).all()
    assert (result.weights[:, 0] == result.loss[:, 0] - 49).all()


def test_a_start_that_overspends_takes_no_step():
    result = countdown(budget=1.5)
    assert (result.status == Status.BUDGET).all()
    assert (result.stopped_at == 0).all()


def test_no_steps_give_the_start():
    result = countdown(steps=0)
    assert result.loss.shape == (203, 1)
    assert (result.status == Status.MAX_STEPS).all()


def test_the_attributes_hold_the_settings_versions_and_device():
    attributes = countdown(steps=3, target=0.5).attrs
    assert json.loads(attributes["algorithm"]) == {"name": "Countdown"}
    assert (attributes["steps"], attributes["target"], attributes["dtype"]) == (3, 0.5, "float64")
    assert attributes["jax_version"] == jax.__version__
    assert attributes["device"] == jax.devices()[0].device_kind


def test_progress_goes_to_standard_error(capsys):
    countdown(steps=3, progress=True)
    output = capsys.readouterr()
    assert "203 of 203" in output.err
    assert not output.out


def test_a_step_is_traced_once_a_call_and_not_for_each_thread():
    chex.clear_trace_counter()

    class Counted(Countdown):
        @chex.assert_max_traces(n=4)  # the first call traces it thrice
        def step(self, key, state, problem):
            return super().step(key, state, problem).spend(0.25)

    for steps in (3, 900):
        result = hijax.run(Counted(), RAMP, 203, steps, target=0, hardware=in_blocks_of_four())
        assert result.step[-1] == steps


def test_a_list_of_problems_is_crossed_or_paired_with_the_seeds():
    problems = [hijax.Problem(hijax.MLP((1, 1)), [0], [level]) for level in (10, 20)]
    crossed = hijax.run(hijax.bp(0.5), problems, seeds=[5, 6], steps=1)
    np.testing.assert_allclose(crossed.weights[..., 1], [[10, 10], [20, 20]])
    paired = hijax.run(hijax.bp(0.5), problems, seeds=[5, 6], steps=1, paired=True)
    np.testing.assert_allclose(paired.weights, crossed.weights.values[[0, 1], [0, 1]])


def batched_solve(w):
    return jnp.linalg.solve(jnp.eye(60) + jnp.outer(w, w), w) @ w


@pytest.mark.parametrize(
    ("algorithm", "problem", "takes_turns"),
    [
        (hijax.ga_bp(), hijax.problems.teacher((6, 5, 1), rows=10), False),
        (hijax.pso(), hijax.Problem.from_function(batched_solve, dim=60), True),
    ],
    ids=["ours", "a user's"],
)
def test_batched_linear_algebra_cannot_deadlock(algorithm, problem, takes_turns, monkeypatch):
    class Turn:
        taken = False

        def __enter__(self):
            Turn.taken = lock.acquire()

        def __exit__(self, *error):
            lock.release()

    lock = lapack._TURN
    monkeypatch.setattr(lapack, "_TURN", Turn())
    assert (hijax.run(algorithm, problem, seeds=20, steps=10).stopped_at == 10).all()
    assert Turn.taken == takes_turns


@pytest.mark.parametrize(
    "algorithm",
    [hijax.hi(population=2), hijax.ga(population=2), hijax.bp(batch_size=1)],
    ids=["hi", "ga", "bp"],
)
def test_the_smallest_loops_compile(algorithm):
    problem = hijax.Problem(hijax.MLP((1, 1)), [0, 1], [0.5, 0.5])
    result = hijax.run(algorithm, problem, steps=100, dtype="float32")
    assert result.loss[0, -1] < result.loss[0, 0]


def test_blas_gets_its_threads_back_when_runs_overlap():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with one_blas_thread:  # loads the libraries
        pass
    with threadpool_limits(2, "blas"), ExitStack() as first, ExitStack() as second:
        before = threads()
        first.enter_context(one_blas_thread)
        second.enter_context(one_blas_thread)
        first.close()
        assert threads() == {1}
        second.close()
        assert threads() == before


@pytest.mark.parametrize("wrap", [lambda a: a, hijax.restart], ids=["plain", "restarted"])
def test_float32_counts_cost_exactly(wrap):
    class Dear(Countdown):
        def init(self, key, problem):
            return super().init(key, problem).spend(-2).spend(2**26)

    result = hijax.run(wrap(Dear()), RAMP, steps=50, budget=2**26 + 23, dtype="float32")
    assert result.cost[0, :13].values.tolist() == [*range(2**26, 2**26 + 23, 2), 2**26 + 22]
    assert (result.status, result.stopped_at) == (Status.BUDGET, 11)


def test_only_so_many_programs_are_kept(monkeypatch):
    monkeypatch.setattr(programs, "_slot", functools.lru_cache(2)(programs._slot.__wrapped__))
    client = jax.devices()[0].client

    def live_after(rows):
        hijax.run(hijax.bp(), hijax.Problem(hijax.MLP((1, 1)), range(rows), range(rows)), steps=1)
        hijax.MLP((1, 1)).predict([1, 1], range(rows))
        gc.collect()
        return len(client.live_executables())

    assert len({live_after(rows) for rows in range(20, 24)}) == 1


def test_a_forked_child_is_told_to_spawn():
    code = """
import os, signal, hijax
problem = hijax.problems.xor()
hijax.run(hijax.bp(), problem, steps=1)
if os.fork():
    raise SystemExit(os.wait()[1])
signal.alarm(20)
try:
    hijax.run(hijax.bp(), problem, steps=1)
except hijax.InputError as error:
    print(error, flush=True)
os._exit(0)
"""
    assert (
        '"spawn"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    )
