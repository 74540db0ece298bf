"""Restarts for any algorithm."""

from typing import Self

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.control import when
from hijax.algorithms.protocol import Algorithm, State
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.problems.problem import Problem
from hijax.problems.rows import Scalar


class RestartState(State):
    attempt: State
    age: Array

    def curves(self) -> dict[str, Scalar]:
        return self.attempt.curves()


class Restart(Algorithm):
    """Made by `restart`."""

    algorithm: Algorithm
    period: int | None

    def __post_init__(self) -> None:
        if not isinstance(self.algorithm, Algorithm):
            raise InputError(f"algorithm must be like hijax.lm(), not {self.algorithm!r}.")
        if self.period is not None:
            checks.count("period", self.period)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        return self.replace(algorithm=self.algorithm.prepare(problem, self.period or steps))

    def footprint(self, problem: Problem) -> int:
        return self.algorithm.footprint(problem)

    def init(self, key: PRNGKeyArray, problem: Problem) -> RestartState:
        attempt = self.algorithm.init(key, problem)
        state = RestartState.empty(problem, attempt=attempt, age=jnp.int32(0))
        return state.keep_better(attempt.weights, attempt.loss, attempt.score).spend(attempt.cost)

    def step(self, key: PRNGKeyArray, state: RestartState, problem: Problem) -> RestartState:
        over = ~state.attempt.running
        if self.period is not None:
            over |= state.age >= self.period
        attempt = when(~over, lambda old: self.algorithm.step(key, old, problem), state.attempt)
        attempt = when(over, lambda _: self.algorithm.init(key, problem.starting_at(None)), attempt)
        state = state.spend(attempt.cost - jnp.where(over, 0, state.attempt.cost))
        state = state.replace(attempt=attempt, age=jnp.where(over, 0, state.age + 1))
        return state.keep_better(attempt.weights, attempt.loss, attempt.score)


def restart(algorithm: Algorithm, period: int | None = None) -> Restart:
    """Start `algorithm` afresh whenever it stops, and keep the best of all its attempts.

    A fresh start takes one step.

    Args:
        algorithm: Any algorithm.
        period: Also start afresh after this many steps.

    Examples:
        >>> restarted_lm = hijax.restart(hijax.lm(), period=200)
    """
    return Restart(algorithm=algorithm, period=period)
