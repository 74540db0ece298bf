"""evosax's CMA-ES as a hijax algorithm, so that it runs in the same engine as its rivals."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
from evosax.algorithms import CMA_ES

import hijax


@functools.cache
def _strategy(dim: int) -> CMA_ES:
    """With Hansen's default population."""
    with jax.ensure_compile_time_eval():
        return CMA_ES(4 + int(3 * math.log(dim)), jnp.zeros(dim))


class CMAState(hijax.State):
    search: Any


class CMAES(hijax.Algorithm):
    """A step is a generation. It is charged for its evaluations, not for its eigenvectors."""

    std: float = 0.3

    def footprint(self, problem: hijax.Problem) -> int:
        return 16 * problem.footprint + 8 * problem.dim**2

    def init(self, key: jax.Array, problem: hijax.Problem) -> CMAState:
        strategy, (mean,) = _strategy(problem.dim), problem.sample(key, 1)
        search = strategy.init(key, mean, strategy.default_params.replace(std_init=self.std))
        return CMAState.empty(problem, search=search)

    def step(self, key: jax.Array, state: CMAState, problem: hijax.Problem) -> CMAState:
        strategy = _strategy(problem.dim)
        population, search = strategy.ask(key, state.search, strategy.default_params)
        losses = problem.losses(population)
        search, _ = strategy.tell(key, population, losses, search, strategy.default_params)
        return (
            state.replace(search=search).offer_best(problem, population, losses).spend(len(losses))
        )
