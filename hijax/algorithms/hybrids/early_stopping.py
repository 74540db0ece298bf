"""Validation early stopping for any algorithm."""

from typing import Self

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.problems.problem import Problem
from hijax.problems.rows import Scalar


class EarlyStoppingState(State):
    inner: State
    failures: Array

    @classmethod
    def showing(cls, inner: State, failures: Array) -> Self:
        shown = {name: getattr(inner, name) for name in State.__dataclass_fields__}
        return cls(**shown, inner=inner, failures=failures)

    def curves(self) -> dict[str, Scalar]:
        return {**self.inner.curves(), "validation_loss": self.score}


class EarlyStopping(Algorithm):
    """Made by `early_stopping`."""

    algorithm: Algorithm
    patience: int

    def __post_init__(self) -> None:
        if not isinstance(self.algorithm, Algorithm):
            raise InputError(f"algorithm must be like hijax.rprop(), not {self.algorithm!r}.")
        checks.count("patience", self.patience)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        if problem.validation is None:
            raise InputError("Early stopping needs rows to check: give the problem validation=.")
        return self.replace(algorithm=self.algorithm.prepare(problem, steps))

    def footprint(self, problem: Problem) -> int:
        return self.algorithm.footprint(problem)

    def init(self, key: PRNGKeyArray, problem: Problem) -> EarlyStoppingState:
        return EarlyStoppingState.showing(self.algorithm.init(key, problem), jnp.int32(0))

    def step(
        self, key: PRNGKeyArray, state: EarlyStoppingState, problem: Problem
    ) -> EarlyStoppingState:
        inner = self.algorithm.step(key, state.inner, problem)
        # A trial that LM rejects leaves the weights where they were, so it is no check.
        checked = getattr(inner, "moved", True)
        failures = jnp.where(inner.score < state.score, 0, state.failures + checked)
        state = EarlyStoppingState.showing(inner, failures)
        return state.stop_if(failures >= self.patience, Status.EARLY_STOPPED)


def early_stopping(algorithm: Algorithm, patience: int = 6) -> EarlyStopping:
    """Stop once the validation loss has not reached a new low for `patience` steps in a row.

    The run returns the weights of the lowest validation loss, and records that loss as the curve
    `validation_loss`. The problem needs `validation=`.

    Args:
        algorithm: Any algorithm. Of LM's steps, only the accepted ones count.
        patience: MATLAB's `max_fail`.

    Examples:
        >>> algorithm = hijax.early_stopping(hijax.lm(), patience=6)

    References:
        Prechelt (1998), Early stopping — but when?
    """
    return EarlyStopping(algorithm=algorithm, patience=patience)
