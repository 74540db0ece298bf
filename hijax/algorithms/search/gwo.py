"""The grey wolf optimiser."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.kernels.draws import coarse_uniform
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population


class PackState(SearchState):
    leaders: Population  # alpha, beta and delta
    leader_fitness: PerIndividual


class GWO(Search):
    """Each wolf moves to the mean of `L − A |C L − x|` over the three leaders L.

    For each coordinate `A = a (2U − 1)` and `C = 2U`, where a falls from 2 to 0. It takes every
    argument of `Search`.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.gwo(), sphere, budget=10_000).loss[0, -1] < 1e-2)
        True

    References:
        Mirjalili, Mirjalili and Lewis (2014), Grey wolf optimizer.
    """

    population: int = 30

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> PackState:
        leaders, unset = jnp.stack([state.best] * 3), jnp.full(3, jnp.inf, float)
        pack = PackState(**vars(state), leaders=leaders, leader_fitness=unset)
        return self.tell(key, pack, state.population, state.fitness)

    def ask(self, key: PRNGKeyArray, state: PackState, problem: Problem) -> tuple[Any, ...]:
        a, x = 2 - 2 * self.progress(state), state.population
        r1, r2 = coarse_uniform(key, 2, 3, *x.shape)
        moves = [
            leader - a * (2 * r1[k] - 1) * abs(2 * r2[k] * leader - x)
            for k, leader in enumerate(state.leaders)
        ]
        return sum(moves) / 3, state

    def tell(
        self, key: PRNGKeyArray, state: PackState, population: Population, fitness: PerIndividual
    ) -> PackState:
        """As in the authors' loop over the wolves, a leader that is displaced is not demoted."""
        everyone = jnp.concatenate([state.leaders, population])
        contenders, chosen, scores = fitness, [], []
        for k, held in enumerate(state.leader_fitness):
            best_so_far = jnp.minimum(held, jax.lax.cummin(contenders))
            chosen.append(jnp.where(best_so_far[-1] < held, 3 + jnp.argmin(contenders), k))
            scores.append(best_so_far[-1])
            contenders = jnp.where(contenders > best_so_far, contenders, jnp.inf)
        state = state.replace(leaders=everyone[jnp.stack(chosen)], leader_fitness=jnp.stack(scores))
        return state.replace(population=population, fitness=fitness)


gwo = GWO
