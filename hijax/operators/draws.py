"""Random numbers for the operators.

They are drawn in float32 whatever the run's dtype: that halves their cost, and gives a seed the
same stream in both dtypes.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray


def uniform(key: PRNGKeyArray, *shape: int) -> Array:
    """Draws from U[0, 1), in the run's dtype."""
    return jax.random.uniform(key, shape, jnp.float32).astype(float)


def to_index(share: Array, count: int) -> Array:
    """Uniform draws as whole numbers below `count`."""
    return jnp.minimum((share * count).astype(jnp.int32), count - 1)


def to_one_hot(share: Array, count: int) -> Array:
    """Uniform draws as masks that each pick one of `count` genes."""
    return to_index(share, count)[..., None] == jnp.arange(count)
