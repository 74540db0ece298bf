"""L-SHADE: differential evolution that learns its rates, and shrinks its population."""

import math
from functools import partial
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.core import checks
from hijax.core.pytree import static
from hijax.kernels.branches import largest
from hijax.kernels.device import stored
from hijax.kernels.draws import normal, open_uniform, to_index, uniform
from hijax.kernels.ordering import order
from hijax.operators.crossover import binomial
from hijax.operators.selection import keep_fitter, other_than
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population, Scalar

SMALLEST = 4
ENDED = -1.0
"""A memory of CR that stays at 0 from now on."""


class ShadeState(SearchState):
    """The living come first in the population, in order of fitness. The dead keep their places."""

    living: Array
    first_size: Array
    archive: Population
    archived: Array
    memory: Array  # F and CR, for each slot
    slot: Array
    rates: Array | None = None  # each child's F and CR, from `ask` to `tell`

    @property
    def diversity(self) -> Scalar:
        alive = (jnp.arange(len(self.population)) < self.living)[:, None]
        deviations = self.population - self.population.mean(axis=0, where=alive)
        return jnp.sqrt(jnp.sum(deviations**2, where=alive) / self.living)


class LSHADE(Search):
    """Current-to-pbest/1/bin, with F and CR drawn around the values that have lately succeeded.

    The population falls linearly to 4 over the run. It takes every argument of `Search`, and:

    Args:
        population: The first size: by default 18 times the dimension. It is lowered to a quarter
            of the budget if that is less.
        memory: H, the number of remembered rates.
        best_share: p. A child is drawn towards one of this share of the population, from the best.
        archive_rate: The size of the archive of replaced parents, relative to the population.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.lshade(), sphere, budget=10_000).loss[0, -1] < 1e-12)
        True

    References:
        Tanabe and Fukunaga (2014), Improving the search performance of SHADE using linear
        population size reduction.
    """

    LEAST_POPULATION = SMALLEST

    population: Any = None
    memory: int = static(default=6)
    best_share: float = 0.11
    archive_rate: float = static(default=2.6)

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.count("memory", self.memory)
        checks.probability("best_share", self.best_share)
        checks.number("archive_rate", self.archive_rate, low=0)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        return (
            super().prepare(problem, steps).replace(population=self.population or 18 * problem.dim)
        )

    def _first_size(self, problem: Problem) -> Array:
        return jnp.clip(problem.allowed.budget / 4, SMALLEST, self.population).astype(jnp.int32)

    def _first_population(self, key: PRNGKeyArray, space: Problem) -> tuple[Population, Any]:
        points, _ = super()._first_population(key, space)
        return points, jnp.arange(len(points)) % self.population < self._first_size(space)

    def _archive_size(self, population: int) -> int:
        return max(round(self.archive_rate * population), 1)

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> ShadeState:
        places, size = order(state.fitness), self._first_size(problem)
        return ShadeState(
            **vars(
                state.replace(population=state.population[places], fitness=state.fitness[places])
            ),
            living=size,
            first_size=size,
            archive=jnp.zeros((self._archive_size(self.population), problem.dim)),
            archived=jnp.int32(0),
            memory=jnp.full((self.memory, 2), 0.5, float),
            slot=jnp.int32(0),
        )

    def step(self, key: PRNGKeyArray, state: ShadeState, problem: Problem) -> ShadeState:  # type: ignore[override]
        """Arrays cannot shrink, so it steps on the least of a few sizes that holds the living."""

        def on_the_first(size: int) -> ShadeState:
            sizes = {"population": size, "fitness": size, "archive": self._archive_size(size)}
            part: Any = state.replace(
                **{k: getattr(state, k)[:count] for k, count in sizes.items()}
            )
            part = Search.step(self, key, part, problem)
            whole = {k: getattr(state, k).at[:n].set(getattr(part, k)) for k, n in sizes.items()}
            return part.replace(**whole)

        sizes = [self.population]
        while sizes[-1] >= 48:
            sizes.append(math.ceil(sizes[-1] / 3))
        fitting = jnp.sum(largest(state.living) <= np.array(sizes)) - 1
        return jax.lax.switch(fitting, [partial(on_the_first, size) for size in sizes])

    def ask(self, key: PRNGKeyArray, state: ShadeState, problem: Problem) -> tuple[Any, ...]:
        # Each draw has the individual as its first axis, so it is the same at any of those sizes.
        draw_key, rate_key, cross_key = jax.random.split(key, 3)
        x, own = state.population, jnp.arange(len(state.population), dtype=jnp.int32)
        slot, u, leader, first, second = open_uniform(draw_key, len(x), 5).T
        mean_f, mean_cr = state.memory[to_index(slot, self.memory)].T
        # The inverse of the Cauchy distribution over F > 0 stands in for drawing again.
        lowest = jnp.arctan(-state.memory[:, 0] / 0.1)[to_index(slot, self.memory)]
        f = jnp.clip(mean_f + 0.1 * jnp.tan(lowest + u * (jnp.pi / 2 - lowest)), 1e-9, 1)
        cr = jnp.where(
            mean_cr == ENDED, 0, jnp.clip(mean_cr + 0.1 * normal(rate_key, len(x)), 0, 1)
        )
        rates = stored(jnp.stack([f, cr], axis=1))

        pbest = x[to_index(leader, jnp.maximum(jnp.round(self.best_share * state.living), 2))]
        r1 = other_than(first, state.living, own)
        r2 = other_than(second, state.living + state.archived, own, r1)
        x2 = jnp.where((r2 < state.living)[:, None], x[r2], state.archive[r2 - state.living])
        mutants = x + rates[:, :1] * (pbest - x + x[r1] - x2)
        inside = problem.clip(mutants)
        mutants = jnp.where(inside == mutants, mutants, (inside + x) / 2)
        children = binomial(cross_key, x, mutants, rates[:, 1:])
        return children, state.replace(rates=rates), own < state.living

    def tell(
        self, key: PRNGKeyArray, state: ShadeState, population: Population, fitness: PerIndividual
    ) -> ShadeState:
        won = fitness < state.fitness
        state = self._archiving(key, _learning(state, fitness), won)
        alive = jnp.arange(len(population)) < state.living
        fitness = jnp.where(alive, fitness, jnp.inf)
        population, fitness = keep_fitter(population, fitness, state.population, state.fitness)

        progress = self.progress(state.replace(steps_taken=state.steps_taken + 1))
        planned = jnp.round(state.first_size + (SMALLEST - state.first_size) * progress)
        living = jnp.minimum(planned.astype(jnp.int32), state.living)
        places = order(fitness)
        return state.replace(
            population=population[places],
            fitness=jnp.where(jnp.arange(len(places)) < living, fitness[places], jnp.inf),
            living=living,
            archived=jnp.minimum(state.archived, self._room(living)),
            rates=None,
        )

    def _room(self, living: Array) -> Array:
        return jnp.floor(self.archive_rate * living).astype(jnp.int32)

    def _archiving(self, key: PRNGKeyArray, state: ShadeState, won: Array) -> ShadeState:
        """Parents that were beaten fill the archive, and then take random places in it."""
        room, own = self._room(state.living), jnp.arange(len(won), dtype=jnp.int32)
        place = state.archived + jnp.cumsum(won, dtype=jnp.int32) - 1
        place = jnp.where(
            place < room, place, to_index(uniform(key, len(won)), jnp.maximum(room, 1))
        )
        source = jnp.full(len(state.archive), -1, jnp.int32).at[place].max(jnp.where(won, own, -1))
        return state.replace(
            archive=jnp.where((source >= 0)[:, None], state.population[source], state.archive),
            archived=jnp.minimum(state.archived + won.sum(dtype=jnp.int32), room),
        )


def _learning(state: ShadeState, fitness: PerIndividual) -> ShadeState:
    """The next slot gets the successful rates' Lehmer means, weighted by what each gained."""
    assert state.rates is not None
    gains = jnp.where(
        jnp.isfinite(state.fitness) & (fitness < state.fitness), state.fitness - fitness, 0
    )
    weighted = (gains / gains.max())[:, None] * state.rates
    mean_f, mean_cr = jnp.sum(weighted * state.rates, axis=0) / jnp.sum(weighted, axis=0)
    has_ended = jnp.isnan(mean_cr) | (state.memory[state.slot, 1] == ENDED)
    means = jnp.stack([mean_f, jnp.where(has_ended, ENDED, mean_cr)])
    learns = gains.max() > 0
    is_next = learns & (jnp.arange(len(state.memory)) == state.slot)
    return state.replace(
        memory=jnp.where(is_next[:, None], means, state.memory),
        slot=(state.slot + learns) % len(state.memory),
    )


lshade = LSHADE
