"""Heavy-tailed steps, from which many variants of a search are made."""

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.kernels.draws import normal, open_uniform

MANTEGNA = 0.6965745025576967
"""The scale that gives Mantegna's ratio a Lévy tail of index 1.5."""


def levy(key: PRNGKeyArray, shape: tuple[int, ...]) -> Array:
    """Lévy steps of index 1.5: `0.6966 u / |v|^(2/3)` for standard normal u and v.

    References:
        Mantegna (1994), Fast, accurate algorithm for numerical simulation of Lévy stable
        stochastic processes.
    """
    u, v = normal(key, 2, *shape).astype(jnp.float32)
    return (MANTEGNA * u * jnp.exp(-2 / 3 * jnp.log(abs(v)))).astype(float)


def cauchy(key: PRNGKeyArray, shape: tuple[int, ...]) -> Array:
    """Standard Cauchy steps."""
    return jnp.tan(jnp.pi * (open_uniform(key, *shape) - 0.5))
