"""Crossover and mutation probabilities that fall as an individual gets better."""

import jax.numpy as jnp
from jaxtyping import Array

from hijax.problems.task import PerIndividual


def merit(fitness: PerIndividual) -> PerIndividual:
    """`clip((mean − E) / (mean − best), 0, 1)`: 1 for the best, 0 from the mean down.

    It is 0 where all are equal. Failed individuals do not count in the mean.
    """
    finite = jnp.isfinite(fitness)
    # Measured from the best, equal values give exactly 0, however their mean would round.
    gap = fitness - fitness.min()
    mean_gap = jnp.sum(jnp.where(finite, gap, 0)) / finite.sum()
    return jnp.where(gap < mean_gap, 1 - gap / mean_gap, 0)


def adaptive_probability(ends: tuple[float, float], merit: Array) -> Array:
    """`P₁ − (P₁ − P₂) merit`, for `ends = (P₁, P₂)`."""
    ordinary, best = ends
    return ordinary - (ordinary - best) * merit
