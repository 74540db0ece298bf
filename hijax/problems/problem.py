"""A problem: what to minimise, where to look, and what each evaluation costs."""

import dataclasses
from collections.abc import Callable
from typing import Any, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import Pytree, static
from hijax.networks.mlp import MLP
from hijax.problems.rows import Columns, Function, NormalEquations, Rows, Scalar, Weights

T = TypeVar("T")
Population = Float[Array, "individual weight"]
PerIndividual = Float[Array, " individual"]
Bounds = tuple[Any, Any]

GRADIENT_COST = 3.0
"""Forward passes that a gradient is charged."""

FEW_ROWS = 12
"""Up to this many rows, a population fills the vector registers better than the rows do."""


class Problem(Pytree):
    """A network, its data and a loss. For any other function, see `from_function`.

    Args:
        net: The network.
        x: Inputs as `(rows, inputs)`, or `(rows,)` for one input.
        y: Targets as `(rows, outputs)`, or `(rows,)` for one output.
        loss: "mse" (the mean over rows and outputs), "sse", "sae" (the sum of absolute errors)
            or "cross_entropy" (the mean over rows; a linear output is read as logits).
        validation: `(x, y)` of other rows. Runs then return the weights that do best on them.
        penalty: λ in the objective `loss + λ Σw²`, biases excepted. Algorithms minimise the
            objective and report the loss.
        row_weights: How many times each training row counts.
        start: Weights to start from. In a population they are the first individual.

    Examples:
        >>> x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
        >>> hijax.Problem(hijax.MLP((2, 6, 1)), x, y, loss="sse").dim
        25
    """

    train: Rows | Function
    validation: Rows | None = None
    penalty: Any = None
    bounds: Bounds | None = None
    start: Any = None
    # How many floats an evaluation may hold at once. The engine sets it for its device.
    workspace: int = static(default=2**24)

    def __init__(
        self,
        net: MLP,
        x: ArrayLike,
        y: ArrayLike,
        loss: str = "mse",
        *,
        validation: tuple[ArrayLike, ArrayLike] | None = None,
        penalty: float | None = None,
        row_weights: ArrayLike | None = None,
        start: ArrayLike | None = None,
    ) -> None:
        train, held_out = Rows.checked(net, x, y, loss, row_weights), None
        if validation is not None:
            if not isinstance(validation, tuple | list) or len(validation) != 2:
                raise InputError("validation must be a pair (x, y).")
            held_out = Rows.checked(net, *validation, loss, None, prefix="validation ")
        self._assemble(train, held_out, penalty, None, start)

    @classmethod
    def from_function(
        cls,
        function: Callable[[Array], Array] | None = None,
        *,
        dim: int,
        residuals: Callable[[Array], Array] | None = None,
        bounds: Bounds | None = None,
        penalty: float | None = None,
        start: ArrayLike | None = None,
    ) -> Self:
        """The problem of minimising any JAX function of a vector.

        Args:
            function: Maps a vector to the loss.
            dim: The length of the vector.
            residuals: Instead of `function`: maps a vector to an array whose squares sum to the
                loss. Levenberg–Marquardt needs this form.
            bounds: `(low, high)`, as numbers or vectors. Runs start and stay within them.
                Without bounds they start from U(-1, 1).
            penalty: λ in the objective `loss + λ Σw²`.
            start: A vector to start from.

        Examples:
            >>> hijax.Problem.from_function(lambda w: (w**2).sum(), dim=10, bounds=(-5, 5)).dim
            10
        """
        checks.count("dim", dim)
        given = residuals if function is None else function
        if not callable(given) or (function is not None and residuals is not None):
            raise InputError("Give exactly one of function and residuals, as a JAX function.")
        with jax.enable_x64(), checks.traceable():
            value = jax.eval_shape(
                lambda w: jnp.asarray(given(w)), jax.ShapeDtypeStruct((dim,), np.float64)
            )
        if residuals is None and value.shape:
            raise InputError(
                f"function must return one number, not shape {value.shape}. "
                "To minimise a sum of squares, pass it as residuals=."
            )
        task = Function(function=given, dim=dim, residuals_per_row=value.size * (function is None))
        problem = object.__new__(cls)
        problem._assemble(task, None, penalty, checks.bounds(bounds), start)
        return problem

    def _assemble(self, train: Any, validation: Any, penalty: Any, bounds: Any, start: Any) -> None:
        self._set(train=train, validation=validation, penalty=penalty, bounds=bounds, start=None)
        self._set(workspace=Problem.workspace)
        if penalty is not None:
            checks.number("penalty", penalty, low=0)
        self.check_bounds(bounds)
        if start is not None:
            self._set(start=checks.finite_array("start", start))
            if self.start.shape != (self.dim,):
                raise InputError(f"start must have shape ({self.dim},), not {self.start.shape}.")
            if bounds is not None and (np.clip(self.start, *bounds) != self.start).any():
                raise InputError("start must lie within bounds.")

    def check_bounds(self, bounds: Bounds | None) -> None:
        """Refuse bounds that are vectors of another length than the weights."""
        if bounds is not None and np.shape(bounds[0]) not in ((), (self.dim,)):
            raise InputError(f"bounds must be numbers or vectors of length {self.dim}.")

    @property
    def dim(self) -> int:
        """The number of weights."""
        return self.train.dim

    @property
    def rows(self) -> int:
        """The number of training rows; 1 for a function."""
        return self.train.rows

    @property
    def net(self) -> MLP | None:
        """The network; None for a function."""
        return self.train.net if isinstance(self.train, Rows) else None

    @property
    def footprint(self) -> int:
        """The floats that one forward pass over all rows touches."""
        is_fused = self.net is not None and self.net.is_narrow and self.rows > FEW_ROWS
        return self.rows * (1 if is_fused else self.train.floats_per_row) + self.dim

    def summary(self) -> dict[str, Any]:
        """The problem in a few names and numbers, for a result's attributes."""
        if isinstance(self.train, Function):
            what = {"function": getattr(self.train.function, "__qualname__", "function")}
        else:
            what = {**dataclasses.asdict(self.train.net), "loss": self.train.loss_name}
        penalty = None if self.penalty is None else float(self.penalty)
        return {**what, "weights": self.dim, "rows": self.rows, "penalty": penalty}

    # Where to look

    def sample(self, key: PRNGKeyArray, count: int, initializer: str = "uniform") -> Population:
        """`count` starting points: uniform within the bounds or [-1, 1], or by Nguyen–Widrow.

        The first is `start`, if the problem has one. That is how `chain` hands weights on.
        """
        if self.start is not None and count == 1:
            return self.start[None]
        if initializer == "nguyen_widrow":
            if self.net is None:
                raise InputError("initializer 'nguyen_widrow' needs a network. Use 'uniform'.")
            points = jax.vmap(self.net.nguyen_widrow)(jax.random.split(key, count))
        else:
            low, high = self.bounds or (-1, 1)
            share = jax.random.uniform(key, (count, self.dim), jnp.float32).astype(float)
            points = low + (high - low) * share
        # Without the barrier, XLA would draw them again inside each loop that reads them.
        points = jax.lax.optimization_barrier(self.clip(points))
        return points if self.start is None else points.at[0].set(self.start)

    def starting_at(self, weights: Weights | None) -> Self:
        """The same problem with another `start`."""
        return self.replace(start=weights)

    def within(self, bounds: Bounds | None) -> Self:
        """The same problem, confined to `bounds` as far as its own bounds allow."""
        if bounds is None:
            return self
        return self.replace(bounds=(self.clip(bounds[0]), self.clip(bounds[1])))

    def clip(self, weights: Array) -> Array:
        """The nearest weights within the bounds."""
        return weights if self.bounds is None else jnp.clip(weights, *self.bounds)

    def batch(self, rows: Int[Array, " row"], counted: Array | None = None) -> Self:
        """The problem on some of its rows, without those where `counted` is false."""
        train, penalty = self.train.take(rows, counted), self.penalty
        if penalty is not None:
            # A loss that sums over rows shares the penalty among its batches.
            share = train.counted_rows / self.train.counted_rows
            penalty = penalty * share * self.train.divisor / _nonzero(train.divisor)
        return self.replace(train=train, penalty=penalty, validation=None)

    def scored_by(self, loss: str) -> Self:
        """The same network and rows under another loss."""
        assert isinstance(self.train, Rows)
        return self.replace(train=self.train.replace(loss_name=loss))

    # Evaluation

    def loss(self, weights: Columns) -> Float[Array, " *network"]:
        """The training loss, without the penalty, of a vector or of each column of a matrix."""
        if np.shape(weights)[:1] != (self.dim,):
            raise InputError(
                f"loss takes a vector of {self.dim} weights, not shape {np.shape(weights)}. "
                "For a population, use losses."
            )
        return self._loss(self.train, weights)

    def losses(self, population: Population) -> PerIndividual:
        """The loss of each individual."""
        if self.net is not None and self.rows <= FEW_ROWS:
            return self.loss(jax.lax.optimization_barrier(population.T))
        return self.map(self.loss, population, self.footprint)

    def validation_loss(self, weights: Weights) -> Scalar:
        """The loss on the validation rows."""
        assert self.validation is not None
        return self._loss(self.validation, weights)

    def _loss(self, task: Any, weights: Weights) -> Scalar:
        most_rows = self._most_rows(task.floats_per_row)
        return task.summed(lambda part: part.total(weights), most_rows) / _nonzero(task.divisor)

    def objective(self, weights: Array, loss: Array) -> Array:
        """`loss` plus the penalty, for one vector of weights or a population."""
        if self.penalty is None:
            return loss
        return loss + self.penalty * jnp.sum(self.train.is_penalised * weights**2, axis=-1)

    def loss_and_gradient(self, weights: Weights) -> tuple[Scalar, Weights]:
        """The loss, and the gradient of the objective."""
        sums = self.train.summed(
            lambda part: jax.value_and_grad(part.total)(weights),
            self._most_rows(2 * self.train.floats_per_row),
        )
        loss, gradient = (part / _nonzero(self.train.divisor) for part in sums)
        return loss, gradient + jax.grad(self.objective)(weights, loss)

    def normal_equations(self, weights: Weights) -> NormalEquations:
        """`JᵀJ` and `Jᵀr` of the objective's residuals r, summed over rows and not averaged.

        For cross-entropy they are the generalised Gauss–Newton matrix and the gradient.
        """
        matrix, gradient = self.train.summed(
            lambda part: part.normal_equations(weights),
            # Each block adds a whole matrix, so it must have rows enough to be worth that.
            max(self._most_rows(self.dim * self.train.residuals_per_row), 2 * self.dim),
        )
        if self.penalty is None:
            return matrix, gradient
        ridge = 2 * self.penalty * self.train.divisor / self.train.curvature
        ridge = ridge * self.train.is_penalised
        return matrix + jnp.diag(ridge), gradient + ridge * weights

    def map(self, function: Callable[[Any], T], population: Any, footprint: int) -> T:
        """`vmap(function)(population)`, in groups that fit the workspace at `footprint` each."""
        count = len(jax.tree.leaves(population)[0])
        fitting = max(1, self.workspace // footprint)
        if fitting >= count:
            return jax.vmap(function)(population)
        # Equal groups, since a remainder would compile the function twice.
        size = max(n for n in range(1, fitting + 1) if count % n == 0)
        return jax.lax.map(function, population, batch_size=size if size > 1 else None)

    def _most_rows(self, floats_per_row: int) -> int:
        return max(256, self.workspace // floats_per_row)

    # Cost, in forward passes over the training rows: 2 · rows · weights operations each

    @property
    def validation_cost(self) -> float:
        """The cost of `validation_loss`."""
        return 0.0 if self.validation is None else self.validation.rows / self.rows

    @property
    def normal_equations_cost(self) -> float:
        """A forward pass, then for each output a backward pass and the symmetric product."""
        if self.net is None:
            return 1.0 + self.dim
        return 1 + self.train.residuals_per_row * (2 + self.dim / 2)

    @property
    def solve_cost(self) -> float:
        """A Cholesky solve, at weights³ / 3 operations. A function is charged for calls alone."""
        return 0.0 if self.net is None else self.dim**2 / (6 * self.rows)


def _nonzero(divisor: Any) -> Any:
    """A batch whose rows all have weight 0 has a loss of 0, not 0 / 0."""
    return divisor + (divisor == 0)
