"""The compiled loop: start a block of runs, and advance it."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P
from jaxtyping import Array

from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.problem import Problem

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


class Runs(NamedTuple):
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
    status = jnp.select(
        [state.loss <= limits.target, ~state.running, step >= limits.steps],
        [Status.TARGET.value, state.status, Status.MAX_STEPS.value],
        Status.RUNNING.value,
    )
    curves = {"loss": state.loss, "cost": state.cost, **state.curves()}
    return Outcome(state.weights, status.astype(jnp.int32), jnp.int32(step), curves)


def _start_one(run: Runs, problem: Problem | None, limits: Limits) -> Runs:
    state = run.algorithm.init(step_key(run.seed, 0), run.own_problem or problem)  # type: ignore[arg-type]
    return run._replace(state=state, outcome=_outcome(state, 0, limits))


def _step_one(run: Runs, problem: Problem | None, limits: Limits, step: Array) -> Runs:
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


def _each(function: Callable[..., Runs], runs: Runs, *shared: Any) -> Runs:
    with jax.default_matmul_precision("highest"):
        if len(runs.seed) > 1:
            return jax.vmap(lambda run: function(run, *shared))(runs)
        # Without vmap, a lone run's branches are real ones.
        run = function(jax.tree.map(lambda leaf: leaf[0], runs), *shared)
        return jax.tree.map(lambda leaf: leaf[None], run)


def _start(runs: Runs, problem: Problem | None, limits: Limits) -> Runs:
    return _each(_start_one, runs, problem, limits)


def _advance(
    runs: Runs, problem: Problem | None, limits: Limits, taken: Array, until: Array
) -> tuple[Runs, dict[str, Array]]:
    """Take the steps after `taken` up to `until`, and return each curve as `(record, run)`.

    Record `taken // every + 1` comes first. Records after a run's last step are meaningless.
    """

    def unfinished(carry: tuple[Array, Runs, Any]) -> Array:
        step, runs, _ = carry
        return (step < until) & (runs.outcome.status == Status.RUNNING.value).any()

    def take_step(carry: tuple[Array, Runs, Any]) -> tuple[Array, Runs, Any]:
        step, runs, history = carry
        runs = _each(_step_one, runs, problem, limits, step + 1)
        record = step // limits.every - taken // limits.every
        history = {name: history[name].at[record].set(v) for name, v in runs.outcome.curves.items()}
        return step + 1, runs, history

    blank = jax.tree.map(lambda v: jnp.zeros((RECORDS, *v.shape), v.dtype), runs.outcome.curves)
    return jax.lax.while_loop(unfinished, take_step, (taken, runs, blank))[1:]


@functools.cache
def compiled(devices: tuple[Any, ...], options: tuple[tuple[str, Any], ...]) -> tuple[Any, Any]:
    """`start` and `advance` for `Hardware` with these devices and options."""
    start, advance = _start, _advance
    if len(devices) > 1:
        # Each device loops over its own runs, and none waits for another between steps.
        shard = functools.partial(
            jax.shard_map, mesh=Mesh(np.array(devices), ("run",)), check_vma=False
        )
        start = shard(start, in_specs=(P("run"), P(), P()), out_specs=P("run"))
        advance = shard(
            advance, in_specs=(P("run"), P(), P(), P(), P()), out_specs=(P("run"), P(None, "run"))
        )
    return jax.jit(start, compiler_options=dict(options)), jax.jit(
        advance, compiler_options=dict(options)
    )
