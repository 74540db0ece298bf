"""Random numbers for the operators.

Each takes at most 32 random bits whatever the run's dtype. That halves their cost, and gives a
seed the same stream in both dtypes.
"""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray


def uniform(key: PRNGKeyArray, *shape: int) -> Array:
    """Draws from U[0, 1), in the run's dtype."""
    top_bits = (_words(key, math.prod(shape)) >> 8).astype(jnp.int32)
    return top_bits.astype(float).reshape(shape) * 2.0**-24


def coarse_uniform(key: PRNGKeyArray, *shape: int) -> Array:
    """Draws from 65,536 even steps over (0, 1), at half the cost. For blending coefficients."""
    count = math.prod(shape)
    halves = jax.lax.bitcast_convert_type(_words(key, -(-count // 2)), jnp.uint16)
    return (halves.ravel()[:count].reshape(shape).astype(float) + 0.5) * 2.0**-16


def _words(key: PRNGKeyArray, count: int) -> Array:
    # Without the barrier, XLA would hash again inside each loop that reads the result.
    return jax.lax.optimization_barrier(jax.random.bits(key, (count,), jnp.uint32))


def to_index(share: Array, count: int) -> Array:
    """Uniform draws as whole numbers below `count`."""
    return jnp.minimum((share * count).astype(jnp.int32), count - 1)


def to_one_hot(share: Array, count: int) -> Array:
    """Uniform draws as masks that each pick one of `count` genes."""
    return to_index(share, count)[..., None] == jnp.arange(count)
