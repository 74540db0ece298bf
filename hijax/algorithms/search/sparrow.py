"""The sparrow search algorithm."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.search.base import Round, Search, SearchState
from hijax.algorithms.search.remembering import RememberingState
from hijax.core import checks
from hijax.core.pytree import static
from hijax.kernels.draws import coarse_uniform, normal, open_uniform, uniform
from hijax.kernels.ordering import order
from hijax.problems.problem import Problem
from hijax.problems.task import Weights


class FlockState(RememberingState):
    """Its agents are in order of their best fitness."""

    worst: Weights
    scouts: Array


class Sparrow(Search):
    """Producers lead, scroungers follow them, and a few scouts move again.

    Every move starts from the agent's best position p, and is evaluated. It takes every argument
    of `Search`, and:

    Args:
        producers: The share of the flock, from the best, that produces.
        scouts: The share that scouts.
        safety: ST. With this chance the producers shrink their positions; otherwise they flee.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.sparrow(), sphere, budget=10_000).loss[0, -1] < 1e-6)
        True

    References:
        Xue and Shen (2020), A novel swarm intelligence optimization approach: sparrow search
        algorithm.
    """

    population: int = 30
    producers: float = static(default=0.2)
    scouts: float = static(default=0.2)
    safety: float = 0.8

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("producers", "scouts", "safety"):
            checks.probability(name, getattr(self, name))

    def _count(self, share: float) -> int:
        return min(max(round(share * self.population), 1), self.population - 1)

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> FlockState:
        scouts = jnp.zeros(self._count(self.scouts), jnp.int32)
        return _ranked(FlockState.of(state, worst=state.best, scouts=scouts))

    @property
    def rounds(self) -> Sequence[Round]:
        first = self._count(self.producers)
        return [
            (self.produce, lambda _, state, *found: state.moved(slice(first), *found)),
            (self.scrounge, lambda _, state, *found: state.moved(slice(first, None), *found)),
            (self.scout, lambda _, state, *found: _ranked(state.moved(state.scouts, *found))),
        ]

    def produce(self, key: PRNGKeyArray, state: FlockState, problem: Problem) -> tuple[Any, ...]:
        alarm_key, shrink_key, flee_key = jax.random.split(key, 3)
        p = state.own_best[: self._count(self.producers)]
        rank = jnp.arange(1, len(p) + 1)[:, None]
        shrunk = p * jnp.exp(-rank / (open_uniform(shrink_key, len(p), 1) * self.steps_in_all))
        fled = p + normal(flee_key, len(p), 1)
        return jnp.where(uniform(alarm_key) < self.safety, shrunk, fled), state

    def scrounge(self, key: PRNGKeyArray, state: FlockState, problem: Problem) -> tuple[Any, ...]:
        hunger_key, sign_key = jax.random.split(key)
        first = self._count(self.producers)
        p, rank = state.own_best[first:], jnp.arange(first + 1, self.population + 1)[:, None]
        b = state.population[jnp.argmin(state.fitness)]
        starving = normal(hunger_key, len(p), 1) * jnp.exp((state.worst - p) / rank**2)
        signs = jnp.where(coarse_uniform(sign_key, *p.shape) < 0.5, -1, 1)
        following = b + jnp.mean(signs * abs(p - b), axis=1, keepdims=True)
        return jnp.where(rank > self.population / 2, starving, following), state

    def scout(self, key: PRNGKeyArray, state: FlockState, problem: Problem) -> tuple[Any, ...]:
        pick_key, edge_key, middle_key = jax.random.split(key, 3)
        scouts = order(uniform(pick_key, self.population))[: len(state.scouts)]
        p, f = state.own_best[scouts], state.own_best_fitness[scouts, None]
        g, f_best, f_worst = state.own_best[0], *state.own_best_fitness[jnp.array([0, -1])]
        from_edge = g + normal(edge_key, *p.shape) * abs(p - g)
        step = (2 * uniform(middle_key, len(p), 1) - 1) / (f - f_worst + 1e-30)
        from_middle = p + jnp.nan_to_num(step) * abs(p - state.worst)
        return jnp.where(f > f_best, from_edge, from_middle), state.replace(scouts=scouts)


def _ranked(state: FlockState) -> FlockState:
    state = state.remembering()
    places = order(state.own_best_fitness)
    names = ("population", "fitness", "own_best", "own_best_fitness")
    state = state.replace(**{name: getattr(state, name)[places] for name in names})
    return state.replace(worst=state.population[-1])


sparrow = Sparrow
