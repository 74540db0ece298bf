"""The real-coded genetic algorithm."""

import inspect
from collections.abc import Mapping
from typing import Any, Self

import jax
import jax.numpy as jnp
from jax.tree_util import Partial
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.kernels.draws import uniform
from hijax.operators.adaptive import adaptive_probability, merit
from hijax.operators.crossover import CROSSOVERS
from hijax.operators.mutation import MUTATIONS
from hijax.operators.selection import SELECTIONS, elitism
from hijax.problems.problem import PerIndividual, Population, Problem
from hijax.problems.rows import Scalar

OPERATOR_ARGUMENTS = {
    "selection": ("key", "fitness", "count"),
    "crossover": ("key", "pairs"),
    "mutation": ("key", "population", "probability", "bounds", "progress"),
}


class GAState(SearchState):
    population: Population
    fitness: PerIndividual
    generation: Array

    @property
    def best_fitness(self) -> Scalar:
        return self.fitness.min()


class GA(Search):
    """A genetic algorithm: select, cross, mutate, evaluate, and keep the best.

    The defaults are those of `hi`. An operator is a name or your own function.

    Args:
        population: The number of individuals.
        selection: "tournament" or "roulette".
        crossover: "intermediate_outward", "intermediate" or "single_gene".
        crossover_probability: Per pair. A number, or `(P₁, P₂)` to adapt from P₁ for an average
            individual to P₂ for the best.
        mutation: "gaussian", "non_uniform" or "redraw".
        mutation_probability: Likewise; per gene for "gaussian", else per individual.
        horizon: The generation at which non-uniform mutation has shrunk to nothing. By default,
            the last.
        bounds: `(low, high)` for the genes, which also start within them.
        initializer: "uniform" or "nguyen_widrow".
        fitness: What to select on, if not the loss.

    Examples:
        >>> algorithm = hijax.ga(population=50, crossover="intermediate", mutation_probability=0.05)
    """

    selection: Any = "tournament"
    crossover: Any = "intermediate_outward"
    crossover_probability: Any = (0.9, 0.6)
    mutation: Any = "gaussian"
    mutation_probability: Any = (0.1, 0.001)
    horizon: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.horizon is not None:
            checks.count("horizon", self.horizon, least=0)
        self._set(
            selection=_operator("selection", self.selection, SELECTIONS),
            crossover=_operator("crossover", self.crossover, CROSSOVERS),
            mutation=_operator("mutation", self.mutation, MUTATIONS),
            crossover_probability=_ends("crossover_probability", self.crossover_probability),
            mutation_probability=_ends("mutation_probability", self.mutation_probability),
        )

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        # Under a budget alone it stays unset. Few mutations need it, and those say so.
        horizon = steps if self.horizon is None else self.horizon
        return super().prepare(problem, steps).replace(horizon=horizon)

    def init(self, key: PRNGKeyArray, problem: Problem) -> GAState:
        first = self.first_generation(key, problem)
        return GAState.empty(
            problem,
            population=first.population,
            fitness=first.fitness,
            generation=jnp.int32(0),
            separate_fitness=not self.fitness.is_objective,
        ).record(problem, first)

    def step(self, key: PRNGKeyArray, state: GAState, problem: Problem) -> GAState:
        breed_key, fitness_key = jax.random.split(key)
        return self.survive(fitness_key, self.breed(breed_key, state, problem), state, problem)

    def breed(self, key: PRNGKeyArray, state: GAState, problem: Problem) -> Population:
        """Select pairs of parents, cross them and mutate the children."""
        select_key, chance_key, cross_key, mutate_key = jax.random.split(key, 4)
        size, pairs = self.population, (self.population + 1) // 2
        problem = problem.within(self.bounds)

        chosen = self.selection(select_key, state.fitness, 2 * pairs)
        chosen = checks.shaped("What selection returns", chosen, (2 * pairs,)).reshape(2, pairs)
        parents, merits = state.population[chosen], merit(state.fitness)[chosen]

        p_cross = adaptive_probability(self.crossover_probability, merits.max(axis=0))
        crosses = uniform(chance_key, pairs) < p_cross
        crossed = self.crossover(cross_key, parents)
        checks.shaped("What crossover returns", crossed, parents.shape)
        children = jnp.where(crosses[:, None], crossed, parents).reshape(2 * pairs, -1)[:size]

        p_mutate = adaptive_probability(self.mutation_probability, merits.ravel()[:size])
        progress = None if self.horizon is None else jnp.minimum(state.generation / self.horizon, 1)
        mutated = self.mutation(mutate_key, children, p_mutate, problem.bounds, progress)
        return problem.clip(checks.shaped("What mutation returns", mutated, children.shape))

    def survive(
        self, key: PRNGKeyArray, children: Population, state: GAState, problem: Problem
    ) -> GAState:
        """Evaluate the children. The previous best, untouched, replaces the worst."""
        new = self.fitness(key, children, problem)
        population, fitness = elitism(state.population, state.fitness, new.population, new.fitness)
        state = state.record(problem, new)
        return state.replace(
            population=population, fitness=fitness, generation=state.generation + 1
        )


def _operator(argument: str, value: Any, named: Mapping[str, Any]) -> Partial:
    """The operator as a pytree, whose keyword arguments are traced like any other number."""
    if not callable(value):
        checks.choice(argument, value, named)
        value = named[value]
    if not isinstance(value, Partial):
        _check_signature(argument, value)
        return Partial(value)
    for name, number in value.keywords.items():
        checks.number(name, number)
    return value


def _check_signature(argument: str, operator: Any) -> None:
    try:
        inspect.signature(operator).bind(*OPERATOR_ARGUMENTS[argument])
    except TypeError as error:
        wanted = ", ".join(OPERATOR_ARGUMENTS[argument])
        raise InputError(f"{argument} must be a function of ({wanted}): {error}.") from None


def _ends(argument: str, value: Any) -> tuple[Any, ...]:
    """A fixed probability is an adaptive one with equal ends, so both share a compile."""
    ends = tuple(value) if isinstance(value, tuple | list) and len(value) == 2 else (value, value)
    for end in ends:
        checks.probability(argument, end)
    return ends


ga = GA
