"""L-BFGS, from optax."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import PRNGKeyArray

from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.core import checks
from hijax.core.pytree import static
from hijax.kernels.branches import choose
from hijax.networks.mlp import INITIALIZERS
from hijax.problems.problem import GRADIENT_COST, Problem
from hijax.problems.task import Scalar, Weights


class LBFGSState(State):
    current: Weights
    objective: Scalar
    gradient: Weights
    optimizer_state: Any


class LBFGS(Algorithm):
    """Limited-memory BFGS with a line search for the strong Wolfe conditions.

    A step is one line search, and costs a gradient for each point that it tries. A search that
    finds nothing lower clears the memory. If the next fails too, the run has converged.

    Args:
        memory: How many past steps estimate the curvature.
        initializer: "uniform" or "nguyen_widrow".

    Examples:
        >>> algorithm = hijax.restart(hijax.lbfgs(), period=500)

    References:
        Liu and Nocedal (1989), On the limited memory BFGS method for large scale optimization.
    """

    memory: int = static(default=10)
    initializer: str = static(default="uniform")

    def __post_init__(self) -> None:
        checks.count("memory", self.memory)
        checks.choice("initializer", self.initializer, INITIALIZERS)

    def footprint(self, problem: Problem) -> int:
        return 2 * (problem.rows * problem.train.floats_per_row + self.memory * problem.dim)

    def init(self, key: PRNGKeyArray, problem: Problem) -> LBFGSState:
        (weights,) = problem.sample(key, 1, self.initializer)
        loss, gradient = _loss_and_free_gradient(problem, weights)
        state = LBFGSState.empty(
            problem,
            current=weights,
            objective=problem.objective(weights, loss),
            gradient=gradient,
            optimizer_state=optax.lbfgs(memory_size=self.memory).init(weights),
        )
        return state.offer(problem, weights, loss).spend(GRADIENT_COST)

    def step(self, key: PRNGKeyArray, state: LBFGSState, problem: Problem) -> LBFGSState:
        optimizer = optax.lbfgs(memory_size=self.memory)
        updates, searched = optimizer.update(
            state.gradient,
            state.optimizer_state,
            state.current,
            value=state.objective,
            grad=state.gradient,
            value_fn=partial(_objective, problem),
        )
        # The search has evaluated the point where it ends.
        found = partial(optax.tree.get, searched)
        weights, objective = problem.clip(state.current + updates), found("value")
        loss = objective - problem.objective(weights, jnp.zeros(()))
        state = state.offer(problem, weights, loss)
        state = state.spend(GRADIENT_COST * found("num_linesearch_steps"))

        fell = objective < state.objective
        had_memory = optax.tree.get(state.optimizer_state, "count") > 0
        state = choose(
            fell,
            state.replace(
                current=weights,
                objective=objective,
                gradient=found("grad"),
                optimizer_state=searched,
            ),
            state.replace(optimizer_state=optimizer.init(weights)),
        )
        state = state.stop_if(~jnp.isfinite(state.objective), Status.DIVERGED)
        return state.stop_if(~fell & ~had_memory, Status.CONVERGED)


def _loss_and_free_gradient(problem: Problem, weights: Weights) -> tuple[Scalar, Weights]:
    """The loss, and the gradient without the parts that push against a bound."""
    loss, gradient = problem.loss_and_gradient(weights)
    if problem.bounds is None:
        return loss, gradient
    return loss, jnp.where(problem.is_blocked(weights, gradient), 0, gradient)


def _objective(problem: Problem, weights: Weights) -> Scalar:
    """The objective at the nearest point in bounds. Differentiated, it gives the free gradient."""
    fixed = jax.lax.stop_gradient(weights)
    loss, gradient = _loss_and_free_gradient(problem, problem.clip(fixed))
    return problem.objective(problem.clip(fixed), loss) + jnp.vdot(gradient, weights - fixed)


lbfgs = LBFGS
