"""Control flow for algorithms that branch, or run another algorithm inside a step."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax.custom_batching import custom_vmap
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.protocol import Algorithm, State
from hijax.problems.problem import Problem

T = TypeVar("T")


def when(condition: Array, update: Callable[[T], T], value: T) -> T:
    """`update(value)` if `condition` holds, else `value`.

    Under `vmap`, `lax.cond` computes `update` always. This skips it unless some run in the batch
    needs it.
    """

    def updated(old: T) -> T:
        return jax.tree.map(partial(jnp.where, _for_this_run(condition)), update(old), old)

    return jax.lax.cond(_for_any_run(condition), updated, lambda old: old, value)


@custom_vmap
def _for_any_run(condition: Array) -> Array:
    return condition


@custom_vmap
def _for_this_run(condition: Array) -> Array:
    return jnp.array(True)  # a lone run is in the branch only if it needs it


_for_any_run.def_vmap(lambda size, batched, conditions: (_for_any_run(conditions.any()), False))
_for_this_run.def_vmap(lambda size, batched, conditions: (conditions, True))


def train(
    algorithm: Algorithm, key: PRNGKeyArray, state: State, problem: Problem, steps: Any
) -> Any:
    """The state after `steps` more steps, or when the algorithm stops."""

    def step(carry: tuple[Array, State]) -> tuple[Array, State]:
        taken, state = carry
        return taken + 1, algorithm.step(jax.random.fold_in(key, taken), state, problem)

    return jax.lax.while_loop(
        lambda carry: (carry[0] < steps) & carry[1].running, step, (jnp.int32(0), state)
    )[1]
