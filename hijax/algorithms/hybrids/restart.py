"""Restarts for any algorithm."""

from typing import Self

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.control import started, stepped, when
from hijax.algorithms.protocol import Algorithm, State, check_algorithm
from hijax.core import checks
from hijax.problems.allowance import Allowance
from hijax.problems.problem import Problem
from hijax.problems.task import Scalar


class RestartState(State):
    attempt: State

    @property
    def awaits_a_stage(self) -> Array:
        return (self.attempt.steps_taken == self.steps_taken) & self.attempt.awaits_a_stage

    @property
    def is_a_check(self) -> Array:
        return self.attempt.is_a_check

    def curves(self) -> dict[str, Scalar]:
        return self.attempt.curves()


class Restart(Algorithm):
    """Made by `restart`."""

    algorithm: Algorithm
    period: int | None

    def __post_init__(self) -> None:
        check_algorithm("algorithm", self.algorithm)
        if self.period is not None:
            checks.count("period", self.period)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        limits = [limit for limit in (self.period, steps) if limit is not None]
        shortest = None if checks.is_traced(limits) else min(limits, default=None)
        return self.replace(algorithm=self.algorithm.prepare(problem, shortest))

    def footprint(self, problem: Problem) -> int:
        return self.algorithm.footprint(problem)

    def init(self, key: PRNGKeyArray, problem: Problem) -> RestartState:
        attempt = started(self.algorithm, key, self._given(problem, problem.allowed))
        return _following(RestartState.empty(problem, attempt=attempt), attempt, attempt.cost)

    def step(self, key: PRNGKeyArray, state: RestartState, problem: Problem) -> RestartState:
        old, steps_taken = state.attempt, state.steps_taken + 1
        over = ~old.running
        if self.period is not None:
            over |= old.steps_taken >= self.period
        after = problem.allowed.after
        began = state.steps_taken - old.steps_taken, state.spent_since(old)
        current = self._given(problem, after(*began))
        afresh = self._given(problem, after(steps_taken, state.cost)).starting_at(None)
        attempt = when(~over, lambda old: stepped(self.algorithm, key, old, current), old)
        attempt = when(over, lambda _: started(self.algorithm, key, afresh), attempt)
        cost = jnp.where(over, attempt.cost, attempt.spent_since(old))
        return _following(state.replace(steps_taken=steps_taken), attempt, cost)

    def _given(self, problem: Problem, left: Allowance) -> Problem:
        """The problem of an attempt that begins with so much `left`."""
        if self.period is not None:
            left = left._replace(steps=jnp.fmin(left.steps, self.period))
        return problem.allowing(left)


def _following(state: RestartState, attempt: State, cost: Scalar) -> RestartState:
    state = state.replace(attempt=attempt).spend(cost).sharing_mistake(attempt.status)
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
