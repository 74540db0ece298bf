"""The compiled loop: start a block of runs, and advance it."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec as P
from jaxtyping import Array

from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.engine.sharding import AXIS, jit_sharded
from hijax.problems.problem import Problem

RECORDS = 256
"""The most records that one call of `advance` makes."""


class Limits(NamedTuple):
    """When to stop and record. These are traced, so changing them does not recompile."""

    steps: Any
    every: Any
    target: Any
    budget: Any


class Outcome(NamedTuple):
    """What a run reports. Once it stops this is frozen, while its block's states move on."""

    weights: Array
    status: Array
    stopped_at: Array
    curves: dict[str, Array]


class Block(NamedTuple):
    """A block of runs: every leaf has a first axis over them."""

    algorithm: Algorithm
    own_problem: Problem | None
    seed: Array
    state: Any = None
    outcome: Any = None


def step_key(seed: Array, step: Any) -> Array:
    """The key for one step of one seed, where step 0 is `init`. Nothing else affects it."""
    # Philox is a keyed hash, so distinct (seed, step) pairs are independent keys as they stand.
    words = jnp.stack([seed, jnp.asarray(step, jnp.uint32)])
    return jax.random.wrap_key_data(words, impl="philox4x32")


def _outcome(state: State, step: Any, limits: Limits) -> Outcome:
    state = state.stop_if(state.cost > limits.budget, Status.BUDGET)  # as a costly start can be
    status = state.stop_if(step >= limits.steps, Status.MAX_STEPS).status
    status = jnp.where(state.loss <= limits.target, Status.TARGET.value, status)
    curves = {"loss": state.loss, "cost": state.cost, **state.curves()}
    return Outcome(state.weights, status.astype(jnp.int32), jnp.int32(step), curves)


def _start_one(run: Block, problem: Problem | None, limits: Limits) -> Block:
    state = run.algorithm.init(step_key(run.seed, 0), run.own_problem or problem)  # type: ignore[arg-type]
    return run._replace(state=state, outcome=_outcome(state, 0, limits))


def _step_one(run: Block, problem: Problem | None, limits: Limits, step: Array) -> Block:
    state = run.algorithm.step(step_key(run.seed, step), run.state, run.own_problem or problem)  # type: ignore[arg-type]
    was_running = run.outcome.status == Status.RUNNING.value
    # A step that overspends is discarded, so no method gets more than the budget.
    overspent = was_running & (state.cost > limits.budget)
    outcome = jax.tree.map(
        functools.partial(jnp.where, was_running & ~overspent),
        _outcome(state, step, limits),
        run.outcome,
    )
    status = jnp.where(overspent, Status.BUDGET.value, outcome.status)
    return run._replace(state=state, outcome=outcome._replace(status=status))


def _each(function: Callable[..., Block], runs: Block, *shared: Any) -> Block:
    with jax.default_matmul_precision("highest"):
        if len(runs.seed) > 1:
            return jax.vmap(lambda run: function(run, *shared))(runs)
        # Without vmap, a lone run's branches are real ones.
        run = function(jax.tree.map(lambda leaf: leaf[0], runs), *shared)
        return jax.tree.map(lambda leaf: leaf[None], run)


@jax.jit
def _start(runs: Block, problem: Problem | None, limits: Limits) -> Block:
    return _each(_start_one, runs._replace(state=None, outcome=None), problem, limits)


def shapes(runs: Block, problem: Problem | None, limits: Limits) -> tuple[Any, Outcome]:
    """The shapes and dtypes that the runs' state and outcome will have."""
    started = _start.eval_shape(runs, problem, limits)
    return started.state, started.outcome


def _advance(
    runs: Block, problem: Problem | None, limits: Limits, taken: Array, until: Array
) -> tuple[Block, dict[str, Array]]:
    """Take the steps after `taken` up to `until`, and return each curve as `(record, run)`.

    The curves at `taken` come first, then record `taken // every + 1`. Records after a run's
    last step are meaningless. If `taken` is 0 the runs are started first. One program does both,
    because most of their kernels are the same and XLA then compiles those once.
    """

    def unfinished(carry: tuple[Array, Block, Any]) -> Array:
        step, runs, _ = carry
        return (step < until) & (runs.outcome.status == Status.RUNNING.value).any()

    def take_step(carry: tuple[Array, Block, Any]) -> tuple[Array, Block, Any]:
        step, runs, history = carry
        runs = _each(_step_one, runs, problem, limits, step + 1)
        record = 1 + jax.lax.div(step, limits.every) - jax.lax.div(taken, limits.every)
        history = {name: history[name].at[record].set(v) for name, v in runs.outcome.curves.items()}
        return step + 1, runs, history

    runs = jax.lax.cond(taken == 0, _start, lambda runs, *_: runs, runs, problem, limits)
    history = jax.tree.map(lambda v: jax.lax.broadcast(v, [1 + RECORDS]), runs.outcome.curves)
    return jax.lax.while_loop(unfinished, take_step, (taken, runs, history))[1:]


@functools.cache
def compiled(devices: tuple[Any, ...], options: tuple[tuple[str, Any], ...]) -> Any:
    """`_advance` for `Hardware` with these devices and options."""
    if len(devices) == 1:
        return jax.jit(_advance, compiler_options=dict(options))
    in_specs, out_specs = (P(AXIS), P(), P(), P(), P()), (P(AXIS), P(None, AXIS))
    return jit_sharded(_advance, devices, in_specs, out_specs, compiler_options=dict(options))
