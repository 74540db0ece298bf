"""First populations for a search. Each maps `(key, count, dim)` to points in the unit cube."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.kernels.draws import open_uniform, uniform
from hijax.problems.task import Population


def latin_hypercube(key: PRNGKeyArray, count: int, dim: int) -> Population:
    """In each coordinate, one point falls in each of `count` equal stretches."""
    shuffle, within = uniform(key, 2, count, dim)
    return (jnp.argsort(shuffle, axis=0) + within) / count


def opposition(key: PRNGKeyArray, count: int, dim: int) -> Population:
    """Uniform points, then their mirror images. The search pays for all, and keeps the better half.

    References:
        Rahnamayan, Tizhoosh and Salama (2008), Opposition-based differential evolution.
    """
    points = uniform(key, count, dim)
    return jnp.concatenate([points, 1 - points])


def tent(key: PRNGKeyArray, count: int, dim: int) -> Population:
    """Orbits of the tent map with its peak at 0.7. With the peak at ½, floats would soon be 0."""
    return _orbits(lambda x: jnp.where(x < 0.7, x / 0.7, (1 - x) / 0.3), key, count, dim)


def logistic(key: PRNGKeyArray, count: int, dim: int) -> Population:
    """Orbits of `x ← 4 x (1 − x)`, which crowd towards the ends."""
    return _orbits(lambda x: 4 * x * (1 - x), key, count, dim)


def _orbits(rule: Callable[[Array], Array], key: PRNGKeyArray, count: int, dim: int) -> Population:
    """Each individual is the image of the one before. In float32, so both dtypes agree."""

    def follow(x: Array, _: None) -> tuple[Array, Array]:
        return jnp.clip(rule(x), 2.0**-23, 1 - 2.0**-23), x

    first = open_uniform(key, dim).astype(jnp.float32)
    return jax.lax.scan(follow, first, length=count)[1].astype(float)


STARTS = {
    "latin_hypercube": latin_hypercube,
    "opposition": opposition,
    "tent": tent,
    "logistic": logistic,
}
