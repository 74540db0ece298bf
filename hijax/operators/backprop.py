"""The BP operator of Li and Zhao: local search inside a genetic algorithm."""

import jax
import jax.numpy as jnp
from jaxtyping import Array

from hijax.problem import Population, Problem


def bp_operator(population: Population, problem: Problem, learning_rate: float) -> Population:
    """One pass over the rows in order, descending half of each row's loss: ½ error².

    On one individual it equals a step of `bp(learning_rate / 2, batch_size=1, shuffle=False)`.
    """

    def update(population: Population, row: Array) -> tuple[Population, None]:
        _, gradients = jax.vmap(problem.batch(row[None]).loss_and_gradient)(population)
        return problem.clip(population - learning_rate / 2 * gradients), None

    return jax.lax.scan(update, population, jnp.arange(problem.rows))[0]
