"""Mutation. Each maps `(key, population, probability, bounds, progress)` to a new population.

`probability` has a value per individual, and `progress` is the share of the run that is past.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax.scipy.special import erfinv
from jax.tree_util import Partial
from jaxtyping import PRNGKeyArray

from hijax.core.errors import InputError
from hijax.kernels.device import stored
from hijax.kernels.draws import to_one_hot, uniform
from hijax.operators import walks
from hijax.problems.problem import Bounds
from hijax.problems.task import PerIndividual, Population, Scalar


def gaussian(
    key: PRNGKeyArray,
    population: Population,
    probability: PerIndividual,
    bounds: Bounds | None = None,
    progress: Scalar | None = None,
    scale: float = 1.0,
) -> Population:
    """Add N(0, scale²) to each gene with the given probability."""
    # One draw serves twice: given that it is below p, it is uniform on (0, p).
    draw = uniform(key, *population.shape).astype(jnp.float32) + 2.0**-24
    share = draw / probability[:, None].astype(jnp.float32)
    noise = jnp.where(share < 1, 2**0.5 * erfinv(2 * share - 1), 0)
    return population + scale * stored(noise)


def non_uniform(
    key: PRNGKeyArray,
    population: Population,
    probability: PerIndividual,
    bounds: Bounds | None,
    progress: Scalar,
) -> Population:
    """Move one gene towards a random bound, by the share `r (1 − progress)²` of the distance."""
    if bounds is None:
        raise InputError("mutation 'non_uniform' needs bounds=(low, high).")
    chance, gene, side, r = uniform(key, 4, len(population))
    bound = jnp.where(side[:, None] < 0.5, *bounds)
    moved = population + (bound - population) * r[:, None] * (1 - progress) ** 2
    mutates = (chance < probability)[:, None] & to_one_hot(gene, population.shape[1])
    return jnp.where(mutates, moved, population)


def redraw(
    key: PRNGKeyArray,
    population: Population,
    probability: PerIndividual,
    bounds: Bounds | None = None,
    progress: Scalar | None = None,
) -> Population:
    """Draw one gene afresh, within the bounds or [-1, 1]."""
    low, high = bounds or (-1, 1)
    chance, gene, r = uniform(key, 3, len(population))
    mutates = (chance < probability)[:, None] & to_one_hot(gene, population.shape[1])
    return jnp.where(mutates, low + (high - low) * r[:, None], population)


def levy(
    key: PRNGKeyArray,
    population: Population,
    probability: PerIndividual,
    *_: Any,
    scale: float = 1.0,
) -> Population:
    """Add a Lévy step, times `scale`, to each gene with the given probability."""
    return population + scale * _for_some(walks.levy, key, population.shape, probability)


def cauchy(
    key: PRNGKeyArray,
    population: Population,
    probability: PerIndividual,
    *_: Any,
    scale: float = 1.0,
) -> Population:
    """Add a Cauchy step, times `scale`, to each gene with the given probability."""
    return population + scale * _for_some(walks.cauchy, key, population.shape, probability)


def _for_some(walk: Any, key: PRNGKeyArray, shape: tuple[int, ...], chances: Any) -> Population:
    chance_key, walk_key = jax.random.split(key)
    return jnp.where(uniform(chance_key, *shape) < chances[:, None], walk(walk_key, shape), 0)


MUTATIONS = {
    "gaussian": Partial(gaussian, scale=1.0),
    "levy": Partial(levy, scale=1.0),
    "cauchy": Partial(cauchy, scale=1.0),
    "non_uniform": non_uniform,
    "redraw": redraw,
}
