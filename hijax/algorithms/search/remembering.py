"""The state of a search whose agents each remember their best position."""

from typing import Any, Self

from jaxtyping import Array

from hijax.algorithms.search.base import SearchState
from hijax.operators.selection import keep_fitter
from hijax.problems.task import PerIndividual, Population


class RememberingState(SearchState):
    own_best: Population
    own_best_fitness: PerIndividual

    @classmethod
    def of(cls, state: SearchState, **fields: Any) -> Self:
        """The state in which each agent's best is where it starts."""
        own: dict[str, Any] = {"own_best": state.population, "own_best_fitness": state.fitness}
        return cls(**vars(state), **own, **fields)

    def moved(self, agents: slice | Array, population: Population, fitness: PerIndividual) -> Self:
        """With some of the agents in new positions."""
        return self.replace(
            population=self.population.at[agents].set(population),
            fitness=self.fitness.at[agents].set(fitness),
        )

    def remembering(self) -> Self:
        """With each agent's position as its best, if it is better."""
        best, fitness = keep_fitter(
            self.own_best, self.own_best_fitness, self.population, self.fitness
        )
        return self.replace(own_best=best, own_best_fitness=fitness)
