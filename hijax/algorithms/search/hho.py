"""Harris hawks optimisation."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.search.base import Round, Search, SearchState
from hijax.kernels.draws import coarse_uniform, to_index, uniform
from hijax.operators.selection import keep_fitter
from hijax.operators.walks import levy
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population


class HawkState(SearchState):
    diving: Array
    dive: Population


class HHO(Search):
    """Hawks explore while the rabbit has energy E, and then besiege it or dive at it.

    A dive is kept only if it beats the hawk's position. One that fails is tried once more with a
    Lévy step added, and each try is an evaluation. It takes every argument of `Search`. All hawks
    move at once, so the mean and a random hawk are those of before the step.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.hho(), sphere, budget=10_000).loss[0, -1] < 0.1)
        True

    References:
        Heidari et al. (2019), Harris hawks optimization.
    """

    population: int = 30

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> HawkState:
        return HawkState(
            **vars(state), diving=jnp.zeros(self.population, bool), dive=state.population
        )

    @property
    def rounds(self) -> Sequence[Round]:
        return [(self.ask, self.tell), (self.dive_again, self.keep_better)]

    def ask(self, key: PRNGKeyArray, state: HawkState, problem: Problem) -> tuple[Any, ...]:
        x, rabbit, (low, high) = state.population, state.best, problem.box
        u0, u1, u2, u3, other, choice = uniform(key, 6, self.population, 1)
        energy, jump = 2 * (1 - self.progress(state)) * (2 * u0 - 1), 2 * (1 - u1)
        mean, z = x.mean(axis=0), x[to_index(other[:, 0], self.population)]
        explores, is_soft, is_first = abs(energy) >= 1, abs(energy) >= 0.5, choice < 0.5

        perched = z - u2 * abs(z - 2 * u3 * x)
        perched = jnp.where(is_first, perched, rabbit - mean - u2 * (low + u3 * (high - low)))
        soft, hard = rabbit - x - energy * abs(jump * rabbit - x), rabbit - energy * abs(rabbit - x)
        dive = rabbit - energy * abs(jump * rabbit - jnp.where(is_soft, x, mean))
        besieging = jnp.where(is_first, dive, jnp.where(is_soft, soft, hard))
        diving = (~explores & is_first)[:, 0]
        return jnp.where(explores, perched, besieging), state.replace(diving=diving, dive=dive)

    def tell(
        self, key: PRNGKeyArray, state: HawkState, population: Population, fitness: PerIndividual
    ) -> HawkState:
        failed = state.diving & ~(fitness < state.fitness)
        return state.replace(
            population=jnp.where(failed[:, None], state.population, population),
            fitness=jnp.where(failed, state.fitness, fitness),
            diving=failed,
        )

    def dive_again(self, key: PRNGKeyArray, state: HawkState, problem: Problem) -> tuple[Any, ...]:
        size_key, levy_key = jax.random.split(key)
        steps = coarse_uniform(size_key, *state.dive.shape) * levy(levy_key, state.dive.shape)
        return state.dive + steps, state, state.diving

    def keep_better(
        self, key: PRNGKeyArray, state: HawkState, population: Population, fitness: PerIndividual
    ) -> HawkState:
        population, fitness = keep_fitter(state.population, state.fitness, population, fitness)
        return state.replace(population=population, fitness=fitness)


hho = HHO
