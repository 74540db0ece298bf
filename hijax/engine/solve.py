"""`hijax.solve`: one run as a pure function."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.control import judged, started, status_under_limits, stepped, when
from hijax.algorithms.protocol import Algorithm, State, check_algorithm
from hijax.core import checks, programs
from hijax.core.errors import InputError
from hijax.engine.arrays import as_arrays, shapes_of
from hijax.engine.own_code import holds_own_code
from hijax.engine.request import MAX_STEPS, Stopping
from hijax.engine.steps import Limits, curves_of, stacked, step_key
from hijax.kernels.branches import choose
from hijax.kernels.device import for_any_device, on_cpu
from hijax.problems.problem import Problem

_SPREAD = np.uint32(0x9E3779B9)


def solve(
    algorithm: Algorithm,
    problem: Problem,
    key: PRNGKeyArray,
    steps: int,
    *,
    target: Any = None,
    budget: Any = None,
    state: State | None = None,
) -> tuple[Any, dict[str, Array]]:
    """One run, as a pure function on `lax.scan`, for use under your own `jit` and `vmap`.

    It computes in the dtype of your JAX setting. It cannot raise an error that shows only in a
    run's values, so it sets that as the state's `status`.

    Args:
        algorithm: Such as `hijax.hi()`.
        problem: What to minimise.
        key: `jax.random.key(s)` gives the run that `hijax.run` gives for seed `s`.
        steps: The steps to take, which `jit` must know. A run that has stopped waits them out.
        target: The run stops once its loss is at most this.
        budget: The run stops at the last step that keeps its whole cost within this.
        state: The state to go on from. With the same `key`, it goes on as one longer run would,
            unless a schedule depends on the run's length.

    Returns:
        The last state, and for "loss", "cost" and each of the algorithm's curves, its value
        after each step.

    Examples:
        >>> keys = jax.vmap(jax.random.key)(jnp.arange(4))
        >>> one_run = lambda key: hijax.solve(hijax.hi(), hijax.problems.xor(), key, 200)
        >>> state, history = jax.jit(jax.vmap(one_run))(keys)
        >>> history["loss"].shape, bool((state.loss < 1e-3).all())
        ((4, 200), True)
    """
    check_algorithm("algorithm", algorithm)
    if not isinstance(problem, Problem):
        raise InputError(f"problem must be a hijax.Problem, not {problem!r:.80}.")
    if checks.is_traced(steps) or steps is None:
        raise InputError("steps sets the history's length, so give it as a Python number.")
    if not isinstance(state, State | None):
        raise InputError(f"state must be one that solve returned, not {state!r:.80}.")
    Stopping(steps, target, budget)
    # Lengths that suit the whole run need not suit one part of it.
    algorithm = algorithm.prepare(problem, steps if state is None else None)
    dtype = np.dtype(jnp.result_type(float))
    given = -math.inf if target is None else target, math.inf if budget is None else budget
    limits = Limits(steps, 1, *given)
    if not checks.is_traced(limits):
        limits = limits.in_dtype(dtype)
    pair = as_arrays(algorithm, dtype), as_arrays(problem.replace(test=None), dtype)

    def compiled() -> Any:
        return jax.jit(partial(for_any_device, partial(_solve, steps)))

    with checks.traceable():
        if holds_own_code(pair):  # it may have changed, so it is traced afresh
            return compiled()(*pair, _words(key), limits, state)
        leaves, structure = jax.tree.flatten(shapes_of(pair))
        return programs.kept((steps, structure, *leaves), compiled)(
            *pair, _words(key), limits, state
        )


def _words(key: PRNGKeyArray) -> Array:
    try:
        words = jax.random.key_data(key)
    except TypeError:
        raise InputError(f"key must be like jax.random.key(0), not {key!r:.80}.") from None
    if words.ndim != 1:
        raise InputError("solve takes one key. For many, use jax.vmap, or hijax.run.")
    return words[-2:]


def _solve(
    steps: int, algorithm: Algorithm, problem: Problem, words: Array, limits: Limits, state: Any
) -> tuple[State, dict[str, Array]]:
    def key_at(step: Any) -> PRNGKeyArray:
        # A seed's upper word is 0. That of a split key moves it to other steps.
        return step_key(words[1], jnp.asarray(step, jnp.uint32) ^ words[0] * _SPREAD)

    def take_step(old: State) -> State:
        inner = old.replace(own_status=None)
        new = stepped(algorithm, key_at(old.steps_taken + 1), inner, problem)
        stands, status = judged(inner, new, problem, limits.target)
        kept = choose(old.running & stands, new.replace(own_status=new.status), old)
        return kept.replace(status=jnp.where(old.running, status, old.status))

    def scanned(state: State, _: None) -> tuple[State, Array]:
        # On a GPU, a branch would wait for the host at every step.
        skips = on_cpu() or problem.calls_python
        state = when(state.running, take_step, state) if skips else take_step(state)
        return state, stacked(curves_of(state))

    last = steps if state is None else jnp.minimum(state.steps_taken, MAX_STEPS - steps) + steps
    problem = problem.allowing(limits.allowance._replace(steps=last))
    with jax.default_matmul_precision("highest"):
        state = started(algorithm, key_at(0), problem) if state is None else state
        if state.own_status is not None:
            state = state.replace(status=state.own_status)
        status = status_under_limits(state, problem, limits.target)
        state = state.replace(status=status, own_status=state.status)
        state, history = jax.lax.scan(scanned, state, length=steps)
    return state, dict(zip(sorted(curves_of(state)), history.T, strict=True))
