"""Random search, the control that any other search should beat."""

from typing import Any

from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.problems.problem import Problem


class RandomSearch(Search):
    """Each step draws a new population as the first was drawn, and forgets the last.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.random_search(), sphere, budget=10_000).loss[0, -1] < 5)
        True
    """

    LEAST_POPULATION = 1

    @property
    def has_schedule(self) -> bool:
        return False

    def ask(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> tuple[Any, ...]:
        population, _ = self._first_population(key, problem.starting_at(None))
        return population[: self.population], state


random_search = RandomSearch
