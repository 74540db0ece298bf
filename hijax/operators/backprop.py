"""The BP operator of Li and Zhao: local search inside a genetic algorithm."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array

from hijax.kernels.registers import ROWS_A_KERNEL, Apart
from hijax.networks.base import BaseNetwork
from hijax.networks.mlp import MLP
from hijax.problems.losses import SQUARED
from hijax.problems.problem import Problem
from hijax.problems.rows import Rows
from hijax.problems.task import PerIndividual, Population

PAPERS_RATE = 0.5

SHARE = 0.1
"""Unless a step size is given, one update removes at most this share of its row's error."""

MOST_UNITS = 16
"""Behind a logistic output, the widest layer for which the paper's step size is always stable."""


def bp_operator(
    population: Population, problem: Problem, learning_rate: float | None = None
) -> Population:
    """One pass over the rows in order, descending half of each row's loss: ½ error².

    On one individual it equals a step of `bp(learning_rate / 2, batch_size=1, shuffle=False)`.
    Without a `learning_rate` the step size is `PAPERS_RATE`. On any network but one like the
    paper's it is lowered wherever it would remove more than `SHARE` of the row's error.
    """
    if learning_rate is None and _is_like_the_papers(problem):
        learning_rate = PAPERS_RATE
    # Individuals are columns, so that each vector lane trains one. They are carried in parts,
    # which XLA updates in place; a flat matrix would be rebuilt for every row.
    split, join, read, unroll = _in_parts(problem.net)

    def update(parts: Any, row: Array) -> tuple[Any, None]:
        sample = problem.batch(row[None])

        def half_loss(parts: Any) -> tuple[Array, Array]:
            each = sample.objective(join(parts).T, sample.loss(read(parts)))
            return each.sum() / 2, each

        gradient, losses = jax.grad(half_loss, has_aux=True)(parts)
        rate = _safe_rate(losses, gradient) if learning_rate is None else learning_rate
        parts = jax.tree.map(lambda part, slope: part - rate * slope, parts, gradient)
        return parts if problem.bounds is None else split(problem.clip(join(parts).T).T), None

    parts, _ = jax.lax.scan(update, split(population.T), jnp.arange(problem.rows), unroll=unroll)
    return join(parts).T


def _in_parts(net: BaseNetwork | None) -> tuple[Any, Any, Any, int]:
    """How to split weights, join them and hand them to the loss; and the rows to a turn."""
    if net is None:
        return jnp.asarray, jnp.asarray, jnp.asarray, 1
    if net.in_registers:
        return jnp.unstack, jnp.stack, Apart, ROWS_A_KERNEL
    return net.layers, net.joined, net.joined, 1


def _is_like_the_papers(problem: Problem) -> bool:
    """A logistic output's slope is at most ¼, so only a wide layer before it can overshoot."""
    task, net = problem.train, problem.net
    if not (isinstance(task, Rows) and task.rule is SQUARED and isinstance(net, MLP)):
        return False
    return net.output == "logistic" and len(net.sizes) == 3 and net.sizes[1] <= MOST_UNITS


def _safe_rate(losses: PerIndividual, gradient: Any) -> PerIndividual:
    """Polyak's step, which for a squared error is the normalised LMS rule."""
    squares = sum(jnp.sum(g**2, axis=tuple(range(g.ndim - 1))) for g in jax.tree.leaves(gradient))
    return jnp.fmin(PAPERS_RATE, SHARE * abs(losses) / squares)
