"""Simulated annealing."""

from typing import Any

import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.core import checks
from hijax.kernels.draws import normal, open_uniform
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population


class AnnealingState(SearchState):
    first_temperature: PerIndividual


class Annealing(Search):
    """A random walk that accepts a rise Δ with probability `exp(−Δ / T)`, while T falls.

    T falls geometrically over the run, from the size of the first change that the walk meets. The
    steps are normal, with a variance in proportion to T. It takes every argument of `Search`, and:

    Args:
        population: The number of independent walks.
        step_size: The steps' first standard deviation, as a share of the bounds' width.
        cooling: The last T, as a share of the first.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.annealing(), sphere, budget=10_000).loss[0, -1] < 1e-5)
        True

    References:
        Kirkpatrick, Gelatt and Vecchi (1983), Optimization by simulated annealing.
    """

    LEAST_POPULATION = 1

    population: int = 1
    step_size: float = 0.2
    cooling: float = 1e-8

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("step_size", self.step_size)
        checks.positive("cooling", self.cooling)
        checks.probability("cooling", self.cooling)

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> AnnealingState:
        return AnnealingState(**vars(state), first_temperature=jnp.zeros(self.population))

    def ask(self, key: PRNGKeyArray, state: AnnealingState, problem: Problem) -> tuple[Any, ...]:
        low, high = problem.box
        deviation = self.step_size * (high - low) * self.cooling ** (self.progress(state) / 2)
        return state.population + deviation * normal(key, *state.population.shape), state

    def tell(
        self,
        key: PRNGKeyArray,
        state: AnnealingState,
        population: Population,
        fitness: PerIndividual,
    ) -> AnnealingState:
        rise = fitness - state.fitness
        is_known = (state.first_temperature > 0) | ~jnp.isfinite(rise)
        first = jnp.where(is_known, state.first_temperature, abs(rise))
        temperature = first * self.cooling ** self.progress(state)
        accepted = rise <= -temperature * jnp.log(open_uniform(key, self.population))
        accepted |= jnp.isinf(state.fitness)
        return state.replace(
            population=jnp.where(accepted[:, None], population, state.population),
            fitness=jnp.where(accepted, fitness, state.fitness),
            first_temperature=first,
        )


annealing = Annealing
