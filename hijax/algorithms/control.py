"""Control flow for algorithms that branch, or run another algorithm inside a step."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.protocol import Algorithm, State
from hijax.problem import Problem

T = TypeVar("T")


def when(condition: Array, update: Callable[[T], T], value: T) -> T:
    """`update(value)` if `condition` holds, else `value`.

    Under `vmap`, `lax.cond` computes `update` always. A loop of one turn skips it unless some
    run in the batch needs it.
    """
    return jax.lax.while_loop(
        lambda carry: carry[0],
        lambda carry: (jnp.zeros_like(condition), update(carry[1])),
        (condition, value),
    )[1]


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
