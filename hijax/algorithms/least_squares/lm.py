"""Levenberg–Marquardt."""

from typing import Any, NamedTuple, Self

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from hijax.algorithms.control import when
from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import static
from hijax.kernels import linalg
from hijax.kernels.device import for_small_blocks
from hijax.networks.mlp import INITIALIZERS
from hijax.problems.problem import Problem
from hijax.problems.task import NormalEquations, Scalar, Weights

MAX_WEIGHTS = 2000
"""Above this many weights a single solve takes seconds, and LM is refused."""


class LMState(State):
    current: Weights
    current_loss: Scalar
    objective: Scalar
    damping: Scalar
    equations: NormalEquations
    moved: Array
    epochs: Array

    @property
    def is_a_check(self) -> Array:
        return self.moved  # a rejected trial leaves the weights where they were


class Proposal(NamedTuple):
    """Weights to try, what they cost to find, and the factor on μ if they are accepted."""

    weights: Weights
    loss: Scalar
    cost: Any
    decrease: Any


class LM(Algorithm):
    """Levenberg–Marquardt: try `w − (JᵀJ + μI)⁻¹ Jᵀr`, and accept it if the objective falls.

    A step is one trial, accepted or not. The defaults are those of MATLAB's `trainlm`.

    Args:
        damping: The first μ.
        decrease: What μ is multiplied by after an accepted trial.
        increase: What μ is multiplied by after a rejected one.
        max_damping: The run has converged once μ is above this.
        epochs: Stop after this many accepted trials.
        goal: Stop at this loss. For a whole run, prefer `target=`.
        initializer: "uniform" or "nguyen_widrow".

    Examples:
        >>> toolbox = hijax.lm(epochs=100, initializer="nguyen_widrow")
        >>> gentle = hijax.lm(damping=10, decrease=1 / 3, increase=2)

    References:
        Hagan and Menhaj (1994), Training feedforward networks with the Marquardt algorithm.
    """

    damping: float = 1e-3
    decrease: float = 0.1
    increase: float = 10.0
    max_damping: float = 1e10
    epochs: int | None = None
    goal: float | None = None
    initializer: str = static(default="uniform")

    def __post_init__(self) -> None:
        for name in ("damping", "max_damping"):
            checks.positive(name, getattr(self, name))
        checks.factors(self.increase, self.decrease)
        if self.epochs is not None:
            checks.count("epochs", self.epochs)
        if self.goal is not None:
            checks.number("goal", self.goal)
        checks.choice("initializer", self.initializer, INITIALIZERS)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        if not problem.train.residuals_per_row:
            raise InputError(
                "Levenberg–Marquardt needs a problem with residuals=, or any loss but 'sae'. "
                "For any other, use hijax.bp or hijax.pso."
            )
        if problem.dim > MAX_WEIGHTS:
            raise InputError(
                f"The problem has {problem.dim:,} weights, and Levenberg–Marquardt takes at most "
                f"{MAX_WEIGHTS:,}. Use hijax.lbfgs or hijax.adam."
            )
        return super().prepare(problem, steps)

    def footprint(self, problem: Problem) -> int:
        jacobian = problem.dim * problem.rows * problem.train.residuals_per_row
        # Only runs that go singly skip it after a rejection.
        return 2 * for_small_blocks(4) * jacobian + 3 * problem.dim**2

    def init(self, key: PRNGKeyArray, problem: Problem) -> LMState:
        (weights,) = problem.sample(key, 1, self.initializer)
        loss = problem.loss(weights)
        state = LMState.empty(
            problem,
            current=weights,
            current_loss=loss,
            objective=problem.objective(weights, loss),
            damping=jnp.asarray(self.damping, float),
            equations=(jnp.zeros((problem.dim, problem.dim)), jnp.zeros(problem.dim)),
            moved=jnp.array(True),
            epochs=jnp.int32(0),
        )
        return state.offer(problem, weights, loss).spend(1)

    def step(self, key: PRNGKeyArray, state: LMState, problem: Problem) -> LMState:
        # After a rejection the weights are unchanged, and so are JᵀJ and Jᵀr.
        equations = when(
            state.moved, lambda _: _free_equations(problem, state.current), state.equations
        )
        trial, loss, cost, decrease = self.propose(state.replace(equations=equations), problem)
        objective = problem.objective(trial, loss)
        accepted = objective < state.objective  # false for the NaN of a failed solve

        damping = state.damping * jnp.where(accepted, decrease, self.increase)
        cost += state.moved * problem.normal_equations_cost
        state = state.replace(
            current=jnp.where(accepted, trial, state.current),
            current_loss=jnp.where(accepted, loss, state.current_loss),
            objective=jnp.where(accepted, objective, state.objective),
            damping=jnp.maximum(damping, 1e-20),  # from 0 it could never grow again
            equations=equations,
            moved=accepted,
            epochs=state.epochs + accepted,
        )
        state = state.offer(problem, trial, jnp.where(accepted, loss, jnp.inf)).spend(cost)
        if self.goal is not None:
            state = state.stop_if(accepted & (loss <= self.goal), Status.CONVERGED)
        if self.epochs is not None:
            state = state.stop_if(state.epochs >= self.epochs, Status.MAX_STEPS)
        return state.stop_if(damping > self.max_damping, Status.CONVERGED)

    def propose(self, state: LMState, problem: Problem) -> Proposal:
        """The damped Gauss–Newton step from the current weights."""
        trial = problem.clip(state.current - damped_solve(*state.equations, state.damping))
        return Proposal(trial, problem.loss(trial), problem.solve_cost + 1, self.decrease)


def _free_equations(problem: Problem, weights: Weights) -> NormalEquations:
    """`JᵀJ` and `Jᵀr`, with any weight that presses against a bound taken out of the system."""
    matrix, gradient = problem.normal_equations(weights)
    if problem.bounds is None:
        return matrix, gradient
    free = ~problem.is_blocked(weights, gradient)
    coupled = (free & free[:, None]) | jnp.eye(len(free), dtype=bool)
    return jnp.where(coupled, matrix, 0), jnp.where(free, gradient, 0)


def damped_solve(matrix: Float[Array, "n n"], vector: Float[Array, " n"], damping: Array) -> Array:
    """`(matrix + damping I)⁻¹ vector` by Cholesky; NaN where that is not positive definite."""
    damped = matrix + damping * jnp.eye(len(matrix), dtype=matrix.dtype)
    return linalg.solve(damped, vector)


lm = LM
