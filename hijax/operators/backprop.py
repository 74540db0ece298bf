"""The BP operator of Li and Zhao: local search inside a genetic algorithm."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array

from hijax.problems.problem import Population, Problem


def bp_operator(population: Population, problem: Problem, learning_rate: float) -> Population:
    """One pass over the rows in order, descending half of each row's loss: ½ error².

    On one individual it equals a step of `bp(learning_rate / 2, batch_size=1, shuffle=False)`.
    """
    # Individuals are columns, so that each vector lane trains one. They are carried layer by
    # layer, which XLA updates in place; a flat matrix would be rebuilt for every row.
    net = problem.net
    split, join = (net.layers, net.flatten) if net else (lambda whole: whole,) * 2

    def update(layers: Any, row: Array) -> tuple[Any, None]:
        sample = problem.batch(row[None])

        def half_loss(layers: Any) -> Array:
            return sample.objective(join(layers).T, sample.loss(join(layers))).sum() / 2

        layers = optax.tree.add_scale(layers, -learning_rate, jax.grad(half_loss)(layers))
        return split(problem.clip(join(layers).T).T), None

    return join(jax.lax.scan(update, split(population.T), jnp.arange(problem.rows))[0]).T
