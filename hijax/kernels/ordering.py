"""Ranks and orders of a population."""

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

MOST_COMPARED = 1024
"""Up to this many values, comparing all pairs is quicker than XLA's sort."""


def ranks(values: Float[Array, " n"]) -> Int[Array, " n"]:
    """Each value's place in rising order, from 0. Equals keep their order, and none is NaN."""
    if len(values) > MOST_COMPARED:
        return jnp.argsort(jnp.argsort(values)).astype(jnp.int32)
    places = jnp.arange(len(values), dtype=jnp.int32)
    others = values[:, None]
    before = (others < values) | ((others == values) & (places[:, None] < places))
    return before.sum(axis=0, dtype=jnp.int32)


def order(values: Float[Array, " n"]) -> Int[Array, " n"]:
    """`argsort`, for values that are not NaN."""
    places = jnp.arange(len(values), dtype=jnp.int32)
    return jnp.zeros_like(places).at[ranks(values)].set(places, unique_indices=True)
