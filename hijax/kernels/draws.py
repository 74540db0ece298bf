"""Random numbers for the operators.

Each takes at most 32 random bits whatever the run's dtype. That halves their cost, and gives a
seed the same stream in both dtypes.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.kernels.device import stored


def uniform(key: PRNGKeyArray, *shape: int) -> Array:
    """Draws from U[0, 1), in the run's dtype."""
    top_bits = (_words(key, math.prod(shape)) >> 8).astype(jnp.int32)
    return top_bits.astype(float).reshape(shape) * 2.0**-24


def open_uniform(key: PRNGKeyArray, *shape: int) -> Array:
    """Draws from U(0, 1) that are never 0, to divide by or to invert a distribution at."""
    top_bits = (_words(key, math.prod(shape)) >> 9).astype(jnp.int32)
    return (top_bits.astype(float).reshape(shape) + 0.5) * 2.0**-23


def normal(key: PRNGKeyArray, *shape: int) -> Array:
    """Draws from N(0, 1), which are never 0."""
    share = open_uniform(key, *shape).astype(jnp.float32)
    return stored(2**0.5 * jax.lax.erf_inv(2 * share - 1)).astype(float)


def coarse_uniform(key: PRNGKeyArray, *shape: int) -> Array:
    """Draws from 65,536 even steps over (0, 1), at half the cost. For blending coefficients."""
    count = math.prod(shape)
    halves = jax.lax.bitcast_convert_type(_words(key, -(-count // 2)), jnp.uint16)
    return (halves.ravel()[:count].reshape(shape).astype(float) + 0.5) * 2.0**-16


def _words(key: PRNGKeyArray, count: int) -> Array:
    return stored(jax.random.bits(key, (count,), jnp.uint32))


def to_index(share: Array, count: Any) -> Array:
    """Uniform draws as whole numbers below `count`."""
    return jnp.minimum(share * count, count - 1).astype(jnp.int32)


def to_one_hot(share: Array, count: int) -> Array:
    """Uniform draws as masks that each pick one of `count` genes."""
    return to_index(share, count)[..., None] == jnp.arange(count)
