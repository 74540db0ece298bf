"""The whale optimisation algorithm."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.kernels.device import stored
from hijax.kernels.draws import coarse_uniform, to_index, uniform
from hijax.problems.problem import Problem


class WOA(Search):
    """Each whale spirals around the best, closes in on it, or makes for a random other whale.

    It takes every argument of `Search`. All whales move at once, so a random whale is always seen
    where it was before the step.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.woa(), sphere, budget=10_000).loss[0, -1] < 1)
        True

    References:
        Mirjalili and Lewis (2016), The whale optimization algorithm.
    """

    population: int = 30

    def ask(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> tuple[Any, ...]:
        whale_key, other_key = jax.random.split(key)
        x, best, progress = state.population, state.best, self.progress(state)
        u1, u2, u3, p = uniform(whale_key, 4, self.population, 1)
        big_a, big_c = (2 - 2 * progress) * (2 * u1 - 1), 2 * u2
        turn = 1 - (2 + progress) * u3

        others = to_index(coarse_uniform(other_key, *x.shape), self.population)
        prey = jnp.where(abs(big_a) < 1, best, jnp.take_along_axis(x, others, axis=0))
        encircling = prey - big_a * abs(big_c * prey - x)
        coil = stored(jnp.exp(turn) * jnp.cos(2 * jnp.pi * turn))
        return jnp.where(p < 0.5, encircling, best + abs(best - x) * coil), state


woa = WOA
