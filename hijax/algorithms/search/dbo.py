"""The dung beetle optimiser."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.base import Round, Search, SearchState
from hijax.algorithms.search.remembering import RememberingState
from hijax.kernels.device import stored
from hijax.kernels.draws import coarse_uniform, normal, to_index, uniform
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population

ROLES = (6 / 30, 12 / 30, 19 / 30)
"""Where the rollers, the brood and the small beetles end. The rest are thieves."""


class BeetleState(RememberingState):
    earlier_best: Population


class DBO(Search):
    """Rollers move first. The brood, the small beetles and the thieves then move near the best.

    Every move starts from the agent's best position p. It takes every argument of `Search`.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.dbo(), sphere, budget=10_000).loss[0, -1] < 1e-3)
        True

    References:
        Xue and Shen (2023), Dung beetle optimizer.
    """

    population: int = 30

    @property
    def _ends(self) -> list[int]:
        return [max(round(share * self.population), 1) for share in ROLES]

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> BeetleState:
        return BeetleState.of(state, earlier_best=state.population)

    @property
    def rounds(self) -> Sequence[Round]:
        rollers = slice(self._ends[0])
        return [
            (self.roll, lambda _, state, *found: state.moved(rollers, *found)),
            (self.ask, self.tell),
        ]

    def roll(self, key: PRNGKeyArray, state: BeetleState, problem: Problem) -> tuple[Any, ...]:
        obstacle_key, beetle_key = jax.random.split(key)
        p, q = state.own_best[: self._ends[0]], state.earlier_best[: self._ends[0]]
        worst = state.population[jnp.argmax(state.fitness)]
        course, angle = uniform(beetle_key, 2, len(p), 1)
        rolling = p + 0.3 * abs(p - worst) + jnp.where(course < 0.9, 0.1, -0.1) * q
        slope = stored(jnp.tan(jnp.deg2rad(1.0 + to_index(angle, 180))))
        return jnp.where(uniform(obstacle_key) < 0.9, rolling, p + slope * abs(p - q)), state

    def ask(self, key: PRNGKeyArray, state: BeetleState, problem: Problem) -> tuple[Any, ...]:
        brood_key, small_key, step_key, thief_key = jax.random.split(key, 4)
        _, brood, small, thieves = jnp.split(state.own_best, self._ends)
        b = state.population[jnp.argmin(state.fitness)]
        g = state.own_best[jnp.argmin(state.own_best_fitness)]
        reach = 1 - self.progress(state)

        low, high = problem.clip(b * (1 - reach)), problem.clip(b * (1 + reach))
        u1, u2 = coarse_uniform(brood_key, 2, *brood.shape)
        brood = jnp.minimum(jnp.maximum(b + u1 * (brood - low) + u2 * (brood - high), low), high)

        low, high = problem.clip(g * (1 - reach)), problem.clip(g * (1 + reach))
        u = coarse_uniform(small_key, *small.shape)
        small += normal(step_key, len(small), 1) * (small - low) + u * (small - high)

        thieves = g + 0.5 * normal(thief_key, *thieves.shape) * (
            abs(thieves - b) + abs(thieves - g)
        )
        return jnp.concatenate([brood, small, thieves]), state

    def tell(
        self, key: PRNGKeyArray, state: BeetleState, population: Population, fitness: PerIndividual
    ) -> BeetleState:
        state = state.moved(slice(self._ends[0], None), population, fitness)
        return state.replace(earlier_best=state.own_best).remembering()


dbo = DBO
