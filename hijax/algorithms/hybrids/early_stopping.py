"""Validation early stopping for any algorithm."""

from typing import Self

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.control import started, stepped
from hijax.algorithms.hybrids.wrapper import Wrapper, WrapperState
from hijax.algorithms.protocol import Algorithm, Status
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.problems.problem import Problem
from hijax.problems.task import Scalar


class EarlyStoppingState(WrapperState):
    failures: Array

    def curves(self) -> dict[str, Scalar]:
        return {**super().curves(), "validation_loss": self.score}


class EarlyStopping(Wrapper):
    """Made by `early_stopping`."""

    patience: int

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.count("patience", self.patience)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        if problem.validation is None:
            raise InputError("Early stopping needs rows to check: give the problem validation=.")
        return super().prepare(problem, steps)

    def init(self, key: PRNGKeyArray, problem: Problem) -> EarlyStoppingState:
        inner = started(self.algorithm, key, problem)
        return EarlyStoppingState.showing(inner, failures=jnp.int32(0))

    def step(
        self, key: PRNGKeyArray, state: EarlyStoppingState, problem: Problem
    ) -> EarlyStoppingState:
        inner = stepped(self.algorithm, key, state.inner, problem)
        failures = jnp.where(inner.score < state.score, 0, state.failures + inner.is_a_check)
        state = EarlyStoppingState.showing(inner, failures=failures)
        return state.stop_if(failures >= self.patience, Status.EARLY_STOPPED)


def early_stopping(algorithm: Algorithm, patience: int = 6) -> EarlyStopping:
    """Stop once the validation loss has not reached a new low for `patience` steps in a row.

    The run returns the weights of the lowest validation loss, and records that loss as the curve
    `validation_loss`. The problem needs `validation=`.

    Args:
        algorithm: Any algorithm. Of LM's steps, only the accepted ones count, and of a chain's
            only those of its last stage.
        patience: MATLAB's `max_fail`.

    Examples:
        >>> algorithm = hijax.early_stopping(hijax.lm(), patience=6)

    References:
        Prechelt (1998), Early stopping — but when?
    """
    return EarlyStopping(algorithm=algorithm, patience=patience)
