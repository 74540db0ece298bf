"""Differential evolution."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.core import checks
from hijax.core.pytree import static
from hijax.kernels.draws import uniform
from hijax.operators.crossover import binomial
from hijax.operators.selection import keep_fitter, other_than
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population


class DE(Search):
    """Each individual competes with a blend of itself and the mutant `x₁ + F (x₂ − x₃)`.

    It takes every argument of `Search`, and:

    Args:
        strategy: "rand/1/bin", where x₁ is a random other individual, or "best/1/bin".
        weight: F.
        crossover_probability: CR, each gene's chance of coming from the mutant.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.de(), sphere, budget=10_000).loss[0, -1] < 1e-12)
        True

    References:
        Storn and Price (1997), Differential evolution.
    """

    LEAST_POPULATION = 4

    population: int = 30
    strategy: str = static(default="rand/1/bin")
    weight: float = 0.5
    crossover_probability: float = 0.9

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.choice("strategy", self.strategy, ["rand/1/bin", "best/1/bin"])
        checks.number("weight", self.weight, low=0)
        checks.probability("crossover_probability", self.crossover_probability)

    @property
    def has_schedule(self) -> bool:
        return False

    def ask(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> tuple[Any, ...]:
        pick_key, cross_key = jax.random.split(key)
        x, picked = state.population, [jnp.arange(self.population)]
        for share in uniform(pick_key, 3, self.population):
            picked.append(other_than(share, self.population, *picked))
        _, r1, r2, r3 = picked
        base = x[r1] if self.strategy == "rand/1/bin" else state.best
        mutants = base + self.weight * (x[r2] - x[r3])
        return binomial(cross_key, x, mutants, self.crossover_probability), state

    def tell(
        self, key: PRNGKeyArray, state: SearchState, population: Population, fitness: PerIndividual
    ) -> SearchState:
        population, fitness = keep_fitter(population, fitness, state.population, state.fitness)
        return state.replace(population=population, fitness=fitness)


de = DE
