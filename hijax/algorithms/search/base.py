"""What the genetic algorithm and the swarm share: a population, bounds and a fitness."""

from typing import Self

import jax
from jaxtyping import PRNGKeyArray

from hijax.algorithms.protocol import Algorithm, State
from hijax.algorithms.search.fitness import Evaluation, Fitness
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import static
from hijax.networks.mlp import INITIALIZERS
from hijax.problems.problem import Bounds, Problem
from hijax.problems.rows import Scalar


class SearchState(State):
    """Records the best fitness so far, where that is not the loss."""

    separate_fitness: bool = static()

    def record(self, problem: Problem, evaluation: Evaluation) -> Self:
        """Offer the fittest individual, and pay for the evaluation."""
        population, losses, fitness, cost = evaluation
        return self.offer_best(problem, population, losses, fitness).spend(cost)

    @property
    def best_fitness(self) -> Scalar:
        raise NotImplementedError

    def curves(self) -> dict[str, Scalar]:
        return {"fitness": self.best_fitness} if self.separate_fitness else {}


class Search(Algorithm):
    population: int = static(default=20)
    bounds: Bounds | None = None
    initializer: str = static(default="uniform")
    fitness: Fitness = Fitness()

    def __post_init__(self) -> None:
        checks.count("population", self.population, least=2)
        checks.choice("initializer", self.initializer, INITIALIZERS)
        if not isinstance(self.fitness, Fitness):
            raise InputError(f"fitness must be a hijax.Fitness, not {self.fitness!r}.")
        self._set(bounds=checks.bounds(self.bounds))

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        problem.check_bounds(self.bounds)
        return self.replace(fitness=self.fitness.prepare(problem))

    def footprint(self, problem: Problem) -> int:
        return self.population * self.fitness.footprint(problem)

    def first_generation(self, key: PRNGKeyArray, problem: Problem) -> Evaluation:
        """A random population within the bounds, evaluated."""
        draw_key, fitness_key = jax.random.split(key)
        population = problem.within(self.bounds).sample(draw_key, self.population, self.initializer)
        return self.fitness(fitness_key, population, problem)
