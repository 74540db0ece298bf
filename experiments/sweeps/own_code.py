"""A problem and a mutation operator of one's own, for own-code.toml."""

import jax
import jax.numpy as jnp
from jaxtyping import Array

import hijax


def rastrigin(dim: int = 2) -> hijax.Problem:
    """A bowl with a local minimum near every whole-numbered point, and 0 at the origin."""
    return hijax.Problem.from_function(
        lambda w: jnp.sum(w**2 + 10 * (1 - jnp.cos(2 * jnp.pi * w))), dim=dim, bounds=(-5.12, 5.12)
    )


def cauchy(key: Array, population: Array, probability: Array, *_: object) -> Array:
    """Add heavy-tailed noise to each gene with its individual's probability."""
    chance_key, noise_key = jax.random.split(key)
    chosen = jax.random.bernoulli(chance_key, probability[:, None], population.shape)
    return population + jnp.where(chosen, jax.random.cauchy(noise_key, population.shape), 0)
