"""Levenberg–Marquardt that gets more from each factorisation: the local step of `memetic_lm`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from hijax.algorithms.least_squares.lm import LM, LMState, Proposal
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import static
from hijax.kernels import linalg
from hijax.kernels.branches import choose
from hijax.kernels.device import for_small_blocks
from hijax.networks.mlp import MLP
from hijax.operators.units import output_layer_cost, solve_output_layer
from hijax.problems import losses
from hijax.problems.problem import GRADIENT_COST, Problem
from hijax.problems.rows import Rows
from hijax.problems.task import Scalar, Weights

WORTHWHILE = 0.85
"""A refinement that multiplies the objective by less than this earns another."""

TRUSTED = 0.7
"""A step that gains this share of what the linear model predicts needs no correction."""

ROWS_PER_WEIGHT = 16
"""With fewer rows than this, solving the output layer slowed the runs that it was tried on."""


class Point(NamedTuple):
    weights: Weights
    outputs: Array
    loss: Scalar
    objective: Scalar


class CorrectedLM(LM):
    """LM whose step δ is bent along curved valleys, and stretched while that pays.

    The damping is `μ E`, with E the objective summed over rows, so it fades as the fit becomes
    exact. After an accepted trial μ follows Nielsen's rule, with `decrease` as its least factor.

    It takes every argument of `lm`, and:

    Args:
        corrections: The most times to solve again, with the same J and factorisation, for the
            errors found at `w + δ`, where those fell by less than predicted. The first does the
            work of geodesic acceleration.
        doublings: The most times to double a δ that has halved the objective. Outputs that must
            saturate need this.
        output_damping: The last layer's damping, relative to the others'. The loss is nearly
            quadratic in those weights, so they can be trusted to move further. It applies
            only to a `hijax.MLP`.
        solve_outputs: Whether to fit the last layer by least squares at every point tried. By
            default, where it is linear under squared errors and has 16 rows to each weight.

    Examples:
        >>> algorithm = hijax.restart(hijax.corrected_lm(), period=100)

    References:
        Nielsen (1999), Damping parameter in Marquardt's method; Transtrum and Sethna (2012),
        Improvements to the Levenberg–Marquardt algorithm for nonlinear least-squares minimization.
    """

    damping: float = 0.1
    decrease: float = 0.15
    increase: float = 4.0
    corrections: int = 5
    doublings: int = 5
    output_damping: float = 0.08
    solve_outputs: bool | None = static(default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.count("corrections", self.corrections, least=0)
        checks.count("doublings", self.doublings, least=0)
        checks.positive("output_damping", self.output_damping)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        prepared, task = super().prepare(problem, steps), problem.train
        linear = isinstance(problem.net, MLP) and problem.net.output == "linear"
        linear &= isinstance(task, Rows) and task.rule is losses.SQUARED
        if self.solve_outputs and not linear:
            raise InputError("solve_outputs needs an MLP with a linear output and squared errors.")
        if self.solve_outputs is not None:
            return prepared
        return prepared.replace(solve_outputs=linear and task.rows >= ROWS_PER_WEIGHT * task.dim)

    def footprint(self, problem: Problem) -> int:
        # In a block every run waits for the longest refinement.
        return for_small_blocks(4) * super().footprint(problem)

    def propose(self, state: LMState, problem: Problem) -> Proposal:
        task, start, (matrix, gradient) = problem.train, state.current, state.equations
        unit = task.divisor / task.curvature  # of the normal equations, per unit of objective
        shares = jnp.where(_in_last_layer(problem), self.output_damping, 1)
        damping = state.damping * state.objective * task.divisor * shares
        factor = linalg.cholesky(matrix + jnp.diag(damping))
        evaluate = partial(self._evaluate, problem, damping[-1])

        def corrected(point: Point) -> Point:
            _, pull_back = jax.vjp(task.outputs, start)
            (slope,) = pull_back(jax.grad(task.total_of)(point.outputs) / task.divisor)
            slope += jax.grad(problem.objective)(point.weights, point.loss)
            imbalance = unit * slope + damping * (point.weights - start)
            if problem.bounds is not None:
                imbalance = jnp.where(problem.is_blocked(point.weights, imbalance), 0, imbalance)
            return evaluate(point.weights - linalg.cholesky_solve(factor, imbalance))

        def doubled(point: Point) -> Point:
            return evaluate(2 * point.weights - start)

        step = -linalg.cholesky_solve(factor, gradient)
        predicted_fall = jnp.vdot(step, damping * step - gradient) / (2 * unit)
        point = evaluate(start + step)
        falls_short = state.objective - point.objective < TRUSTED * predicted_fall
        point, corrections = _refine(corrected, point, falls_short * self.corrections)
        halved = point.objective < state.objective / 2
        point, doublings = _refine(doubled, point, halved * self.doublings)

        agreement = (state.objective - point.objective) / predicted_fall
        decrease = jnp.fmax(self.decrease, 1 - (2 * agreement - 1) ** 3)
        cost = self._cost(problem, corrections, doublings)
        return Proposal(point.weights, point.loss, cost, decrease)

    def _evaluate(self, problem: Problem, output_damping: Scalar, weights: Weights) -> Point:
        task, weights = problem.train, problem.clip(weights)
        if self.solve_outputs:
            assert isinstance(task, Rows)
            assert isinstance(task.net, MLP)
            ridge = 0.0 if problem.penalty is None else problem.penalty * task.divisor
            weights, outputs = solve_output_layer(weights, task.net, task, ridge, output_damping)
        else:
            outputs = task.outputs(weights)
        loss = task.total_of(outputs) / task.divisor
        return Point(weights, outputs, loss, problem.objective(weights, loss))

    def _cost(self, problem: Problem, corrections: Array, doublings: Array) -> Array:
        net, rows = problem.net, problem.rows
        evaluation = output_layer_cost(net, rows) if self.solve_outputs else 1  # type: ignore[arg-type]
        substitution = problem.dim / rows if net else 0  # 2 weights² operations
        return (
            problem.solve_cost
            + GRADIENT_COST * corrections
            + (1 + corrections) * substitution
            + (1 + corrections + doublings) * evaluation
        )


def _refine(refined: Callable[[Point], Point], point: Point, most: Any) -> tuple[Point, Array]:
    """The best point found by refining up to `most` times, and how many were tried."""

    def attempt(carry: tuple[Point, Array, Array]) -> tuple[Point, Array, Array]:
        old, tried, _ = carry
        new = refined(old)
        best = choose(new.objective < old.objective, new, old)
        return best, tried + 1, (new.objective < WORTHWHILE * old.objective) & (tried + 1 < most)

    return jax.lax.while_loop(lambda carry: carry[2], attempt, (point, jnp.int32(0), most > 0))[:2]


def _in_last_layer(problem: Problem) -> np.ndarray:
    net = problem.net
    count = (net.sizes[-2] + 1) * net.sizes[-1] if isinstance(net, MLP) else 0
    return np.arange(problem.dim) >= problem.dim - count


corrected_lm = CorrectedLM
