"""The real-coded genetic algorithm."""

import inspect
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax.tree_util import Partial
from jaxtyping import PRNGKeyArray

from hijax.algorithms.protocol import Status
from hijax.algorithms.search.base import Search, SearchState
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import static
from hijax.kernels.draws import uniform
from hijax.operators.adaptive import adaptive_probability, merit
from hijax.operators.crossover import CROSSOVERS
from hijax.operators.mutation import MUTATIONS, cauchy, gaussian, levy, redraw
from hijax.operators.selection import SELECTIONS, elitism, roulette, tournament
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population

OPERATOR_ARGUMENTS = {
    "selection": ("key", "fitness", "count"),
    "crossover": ("key", "pairs"),
    "mutation": ("key", "population", "probability", "bounds", "progress"),
}


class GA(Search):
    """A genetic algorithm: select, cross, mutate, evaluate, and keep the best.

    The defaults are those of `hi`. An operator is a name or your own function. It takes every
    argument of `Search`, and:

    Args:
        selection: "tournament", "roulette" (by 1 / fitness) or "rank".
        tournament_size: How many individuals compete to be each parent.
        crossover: "intermediate_outward", "intermediate" or "single_gene".
        crossover_probability: Per pair. A number, or `(P₁, P₂)` to adapt from P₁ for an average
            individual to P₂ for the best.
        mutation: "gaussian", "levy", "cauchy", "non_uniform" or "redraw".
        mutation_probability: Likewise; per gene for the first three, else per individual.

    Examples:
        >>> algorithm = hijax.ga(population=50, tournament_size=3)
        >>> bool(hijax.run(algorithm, hijax.problems.xor(), steps=300).loss[0, -1] < 1e-6)
        True
    """

    selection: Any = "tournament"
    crossover: Any = "intermediate_outward"
    crossover_probability: Any = (0.9, 0.6)
    mutation: Any = "gaussian"
    mutation_probability: Any = (0.1, 0.001)
    tournament_size: int = static(default=2)

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.count("tournament_size", self.tournament_size)
        self._set(
            selection=_operator("selection", self.selection, SELECTIONS),
            crossover=_operator("crossover", self.crossover, CROSSOVERS),
            mutation=_operator("mutation", self.mutation, MUTATIONS),
            crossover_probability=_ends("crossover_probability", self.crossover_probability),
            mutation_probability=_ends("mutation_probability", self.mutation_probability),
        )

    @property
    def has_schedule(self) -> bool:
        return self.mutation.func not in (gaussian, levy, cauchy, redraw)

    def ask(
        self, key: PRNGKeyArray, state: SearchState, problem: Problem
    ) -> tuple[Population, SearchState]:
        """Select pairs of parents, cross them and mutate the children."""
        select_key, chance_key, cross_key, mutate_key = jax.random.split(key, 4)
        size, pairs = self.population, (self.population + 1) // 2

        chosen, state = self._select(select_key, state, pairs)
        parents, merits = state.population[chosen], merit(state.fitness)[chosen]

        p_cross = adaptive_probability(self.crossover_probability, merits.max(axis=0))
        crosses = uniform(chance_key, pairs) < p_cross
        crossed = self.crossover(cross_key, parents)
        checks.shaped("What crossover returns", crossed, parents.shape)
        children = jnp.where(crosses[:, None], crossed, parents).reshape(2 * pairs, -1)[:size]

        p_mutate = adaptive_probability(self.mutation_probability, merits.ravel()[:size])
        progress = self.progress(state) if self.has_schedule else None
        mutated = self.mutation(mutate_key, children, p_mutate, problem.bounds, progress)
        return checks.shaped("What mutation returns", mutated, children.shape), state

    def tell(
        self, key: PRNGKeyArray, state: SearchState, population: Population, fitness: PerIndividual
    ) -> SearchState:
        """The previous best, untouched, replaces the worst child."""
        population, fitness = elitism(state.population, state.fitness, population, fitness)
        return state.replace(population=population, fitness=fitness)

    def _select(self, key: PRNGKeyArray, state: SearchState, pairs: int) -> tuple[Any, SearchState]:
        """The parents' indices as `(2, pair)`, and the state, stopped if they mean nothing."""
        selection = self.selection.func
        size = {"size": self.tournament_size} if selection is tournament else {}
        chosen = self.selection(key, state.fitness, 2 * pairs, **size)
        checks.shaped("What selection returns", chosen, (2 * pairs,))
        if not jnp.issubdtype(chosen.dtype, jnp.integer):
            raise InputError(f"selection must return indices, as integers, not {chosen.dtype}.")
        if selection is roulette:
            state = state.stop_if(state.fitness.min() < 0, Status.NEGATIVE_FITNESS)
        elif selection not in SELECTIONS.values():
            strays = (chosen < 0) | (chosen >= self.population)
            state = state.stop_if(strays.any(), Status.BAD_SELECTION)
        return chosen.reshape(2, pairs), state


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
