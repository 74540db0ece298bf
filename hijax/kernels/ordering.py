"""Ranks and orders of a population."""

import jax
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


def lowest(values: Float[Array, " n"], *others: Array) -> tuple[Array, ...]:
    """The first lowest of `values`, which are not NaN; its index; and `others` at that index.

    One pass finds them all, where `argmin` and indexing take a kernel each.
    """

    def lower(a: tuple[Array, ...], b: tuple[Array, ...]) -> tuple[Array, ...]:
        first = (a[0] < b[0]) | ((a[0] == b[0]) & (a[1] < b[1]))
        return tuple(jnp.where(first, *pair) for pair in zip(a, b, strict=True))

    parts = values, jnp.arange(len(values), dtype=jnp.int32), *others
    worst = jnp.inf, jnp.iinfo(jnp.int32).max, *[0] * len(others)
    starts = tuple(jnp.array(start, part.dtype) for start, part in zip(worst, parts, strict=True))
    return jax.lax.reduce(parts, starts, lower, (0,))
