"""Who breeds and who survives. Lower fitness is better, and a failed individual's is infinite.

A selection maps `(key, fitness, count)` to the indices of `count` parents.
"""

from typing import Any

import jax.numpy as jnp
from jaxtyping import Array, Int, PRNGKeyArray

from hijax.kernels.draws import to_index, uniform
from hijax.problems.task import PerIndividual, Population


def tournament(
    key: PRNGKeyArray, fitness: PerIndividual, count: int, size: int = 2
) -> Int[Array, " count"]:
    """Each parent is the best of `size` individuals drawn with replacement."""
    winners, *challengers = to_index(uniform(key, size, count), len(fitness))
    for challenger in challengers:
        winners = jnp.where(fitness[challenger] < fitness[winners], challenger, winners)
    return winners


def roulette(key: PRNGKeyArray, fitness: PerIndividual, count: int) -> Int[Array, " count"]:
    """Parents drawn with probability proportional to 1 / fitness.

    A fitness of 0 takes the whole wheel. None may be negative.
    """
    best = fitness.min()
    return _spin(key, jnp.where(fitness == best, 1, best / fitness), count)


def rank(key: PRNGKeyArray, fitness: PerIndividual, count: int) -> Int[Array, " count"]:
    """Parents drawn with probability proportional to their rank, from 1 for the worst.

    Equals share their ranks, and a failed individual is drawn only if all have failed.

    References:
        Baker (1985), Adaptive selection methods for genetic algorithms.
    """
    ordered = jnp.sort(fitness)
    better, no_worse = (jnp.searchsorted(ordered, fitness, side) for side in ("left", "right"))
    ranks = len(fitness) - (better + no_worse - 1) / 2
    return _spin(key, jnp.where(jnp.isfinite(fitness) | (better == 0), ranks, 0), count)


def _spin(key: PRNGKeyArray, slices: PerIndividual, count: int) -> Int[Array, " count"]:
    edges = jnp.cumsum(slices)
    spins = edges[-1] * (1 - uniform(key, count))
    return jnp.searchsorted(edges, spins, method="compare_all" if count <= 256 else "scan")


def other_than(share: Array, count: Any, *taken: Array) -> Array:
    """Uniform draws as indices below `count` that differ from each of the distinct `taken`."""
    index = to_index(share, count - len(taken))
    # Each pass steps over those that it has reached, so one pass for each of them is enough.
    passed = index
    for _ in taken:
        passed = index + sum((passed >= each).astype(jnp.int32) for each in taken)
    return passed


def keep_fitter(
    old: Population, old_fitness: PerIndividual, new: Population, new_fitness: PerIndividual
) -> tuple[Population, PerIndividual]:
    """For each individual, the new one and its fitness if that is lower, and else the old."""
    wins = new_fitness < old_fitness
    return jnp.where(wins[:, None], new, old), jnp.where(wins, new_fitness, old_fitness)


def elitism(
    parents: Population,
    parent_fitness: PerIndividual,
    children: Population,
    child_fitness: PerIndividual,
) -> tuple[Population, PerIndividual]:
    """The children and their fitness, with the best parent in place of the worst child."""
    best = jnp.argmin(parent_fitness)
    is_worst = jnp.arange(len(children)) == jnp.argmax(child_fitness)
    return (
        jnp.where(is_worst[:, None], parents[best], children),
        jnp.where(is_worst, parent_fitness[best], child_fitness),
    )


SELECTIONS = {"tournament": tournament, "roulette": roulette, "rank": rank}
