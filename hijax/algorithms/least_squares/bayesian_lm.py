"""Levenberg–Marquardt with a weight penalty that the data choose."""

from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.control import when
from hijax.algorithms.least_squares.lm import LM, LMState
from hijax.algorithms.protocol import Status
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.kernels import linalg
from hijax.problems.problem import Problem
from hijax.problems.rows import Rows
from hijax.problems.task import Scalar

RIDGE_RANGE = (1e-12, 1e12)
"""Limits on α/β. The evidence rule can never leave 0 or infinity."""


class BayesianLMState(LMState):
    ridge: Scalar
    effective_weights: Scalar
    trials: Array
    weighed: Array

    def curves(self) -> dict[str, Scalar]:
        return {"effective_weights": self.effective_weights}


class BayesianLM(LM):
    """Bayesian regularisation, MATLAB's `trainbr`: LM on `β Σe² + α Σw²`, biases included.

    After each accepted trial, MacKay's evidence rule sets `α = γ / Σw²` and `β = (n − γ) / Σe²`,
    where n counts the errors and `γ = weights − α tr (β JᵀJ + α I)⁻¹` is the number of weights
    that the data determine. For cross-entropy β stays 1. A run records γ as the curve
    `effective_weights`, and returns its last weights, so its loss can rise. This penalty replaces
    any that the problem has.

    It takes every argument of `lm`, with gentler damping by default, and:

    Args:
        ridge: The first α/β.
        warm_up: The trials for which α/β stays fixed. Before the network fits at all, the rule
            reads the data as noise and shrinks every weight to 0.
        caution: The noise estimate 1/β is multiplied by `(n / (n − γ))` to this power. 0 is
            MacKay's rule. 1 makes it the generalised cross-validation error, which keeps a
            network from threading every point of a small, noisy table.

    Examples:
        >>> result = hijax.run(hijax.bayesian_lm(), hijax.problems.sine(), steps=100)

    References:
        MacKay (1992), Bayesian interpolation; Foresee and Hagan (1997), Gauss–Newton
        approximation to Bayesian learning.
    """

    damping: float = 10.0
    decrease: float = 1 / 3
    increase: float = 4.0
    ridge: float = 0.01
    warm_up: int = 8
    caution: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("ridge", self.ridge)
        checks.count("warm_up", self.warm_up, least=0)
        checks.number("caution", self.caution, low=0)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        if isinstance(problem.train, Rows) and callable(problem.train.loss):
            raise InputError(
                "bayesian_lm's evidence rule needs squared errors or cross-entropy. For a loss of "
                "your own, use hijax.lm with the problem's penalty=."
            )
        return super().prepare(problem, steps)

    def init(self, key: PRNGKeyArray, problem: Problem) -> BayesianLMState:
        return BayesianLMState(
            **vars(super().init(key, _penalised(problem, self.ridge))),
            ridge=jnp.asarray(self.ridge, float),
            effective_weights=jnp.asarray(problem.dim, float),
            trials=jnp.int32(0),
            weighed=jnp.array(False),
        )

    def step(self, key: PRNGKeyArray, state: Any, problem: Problem) -> BayesianLMState:
        state = super().step(key, state, _penalised(problem, state.ridge))
        state = state.replace(trials=state.trials + 1)
        # A fit that is finished within the warm-up accepts no later trial, and must go on too.
        stuck = (state.damping > self.max_damping) & ~state.weighed
        due = stuck | (state.moved & (state.weighed | (state.trials > self.warm_up)))
        state = state.replace(
            status=jnp.where(stuck, Status.RUNNING.value, state.status),
            damping=jnp.where(stuck, self.damping, state.damping),
            moved=state.moved | stuck,
            weighed=state.weighed | due,
        )
        return when(due, lambda state: _weigh_evidence(state, problem, self.caution), state)


def _weigh_evidence(state: BayesianLMState, problem: Problem, caution: float) -> BayesianLMState:
    """Set α/β anew, from the `JᵀJ + (α/β) I` of the last trial."""
    train, weights = problem.train, state.current
    effective = problem.dim - state.ridge * _trace_of_inverse(state.equations[0])

    loss = state.current_loss
    if isinstance(train, Rows) and train.loss == "cross_entropy":
        noise = jnp.ones(())
    else:
        errors = train.counted_rows * train.residuals_per_row
        spare = jnp.maximum(errors - effective, 1)
        noise = loss * train.divisor / spare * (errors / spare) ** caution
    ridge = jnp.clip(noise * effective / jnp.sum(weights**2), *RIDGE_RANGE)
    valid = effective > 0  # false for the NaN of a failed factorisation
    ridge = jnp.where(valid, ridge, state.ridge)

    objective = _penalised(problem, ridge).objective(weights, loss)
    return state.replace(
        ridge=ridge,
        effective_weights=jnp.where(valid, effective, state.effective_weights),
        objective=objective,
        score=objective if problem.validation is None else state.score,
    ).spend(4 * problem.solve_cost)  # a factorisation, and a full triangular solve at thrice that


@linalg.one_at_a_time
def _trace_of_inverse(matrix: linalg.Square) -> Scalar:
    identity = jnp.eye(len(matrix), dtype=matrix.dtype)
    return jnp.sum(solve_triangular(linalg.cholesky(matrix), identity, lower=True) ** 2)


class _PenalisingBiases(Rows):
    @property
    def is_penalised(self) -> np.ndarray:
        return np.ones(self.dim, bool)


def _penalised(problem: Problem, ridge: Any) -> Problem:
    """The problem with the penalty that adds `ridge` to the whole diagonal of `JᵀJ`."""
    train = problem.train
    return problem.replace(
        train=_PenalisingBiases(**vars(train)) if isinstance(train, Rows) else train,
        penalty=ridge * train.curvature / (2 * train.divisor),
    )


bayesian_lm = BayesianLM
