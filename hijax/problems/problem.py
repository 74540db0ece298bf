"""A problem: what to minimise, where to look, and what each evaluation costs."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import Pytree, static
from hijax.kernels.branches import where_wanted
from hijax.kernels.device import stored
from hijax.kernels.layers import FEW_ROWS
from hijax.networks.base import BaseNetwork
from hijax.networks.mlp import MLP
from hijax.networks.network import Network
from hijax.problems.allowance import Allowance
from hijax.problems.functions import Function, PythonCall, PythonFunction
from hijax.problems.rows import Rows
from hijax.problems.task import (
    Columns,
    NormalEquations,
    PerIndividual,
    Population,
    Scalar,
    T,
    Task,
    Weights,
)

Bounds = tuple[Any, Any]

GRADIENT_COST = 3.0
"""Forward passes that a gradient is charged."""


class Problem(Pytree):
    """A network, its data and a loss. For any other function, see `from_function`.

    Args:
        net: A `hijax.MLP` or a `hijax.Network`.
        x: Inputs as `(rows, inputs)`, or `(rows,)` for one input.
        y: Targets as `(rows, outputs)`, or `(rows,)` for one output.
        loss: "mse" (the mean over rows and outputs), "sse", "sae" (the sum of absolute errors)
            or "cross_entropy" (the mean over rows; a linear output is read as logits). Or your
            own function of the outputs and the targets, both as `(rows, columns)`, which returns
            one or more terms for each row. The loss is their mean.
        validation: `(x, y)` of other rows. Runs then return the weights that do best on them.
        test: `(x, y)` of rows that no run sees. The result's `test_loss` is the loss on them.
        penalty: λ in the objective `loss + λ Σw²`, biases excepted. Algorithms minimise the
            objective and report the loss.
        row_weights: How many times each training row counts.
        start: Weights to start from. In a population they are the first individual.

    Examples:
        >>> x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
        >>> hijax.Problem(hijax.MLP((2, 6, 1)), x, y, loss="sse").dim
        25
    """

    train: Task
    validation: Rows | None = None
    test: Rows | None = None
    penalty: Any = None
    bounds: Bounds | None = None
    start: Any = None
    minimum: Any = None
    # Whoever runs an algorithm sets these: what the run may do, and how many floats an evaluation
    # may hold at once on its device.
    allowance: Allowance | None = None
    workspace: int = static(default=2**24)

    def __init__(
        self,
        net: BaseNetwork,
        x: ArrayLike,
        y: ArrayLike,
        loss: str | Callable[[Array, Array], Array] = "mse",
        *,
        validation: tuple[ArrayLike, ArrayLike] | None = None,
        test: tuple[ArrayLike, ArrayLike] | None = None,
        penalty: float | None = None,
        row_weights: ArrayLike | None = None,
        start: ArrayLike | None = None,
    ) -> None:
        self._assemble(Rows.checked(net, x, y, loss, row_weights), penalty, None, start)
        for name, pair in {"validation": validation, "test": test}.items():
            if pair is not None:
                if not isinstance(pair, tuple | list) or len(pair) != 2:
                    raise InputError(f"{name} must be a pair (x, y).")
                self._set(**{name: Rows.checked(net, *pair, loss, None, prefix=f"{name} ")})

    @classmethod
    def from_function(
        cls,
        function: Callable[..., Any] | None = None,
        *,
        dim: int,
        residuals: Callable[..., Array] | None = None,
        args: tuple[Any, ...] = (),
        noisy: bool = False,
        python: bool = False,
        bounds: Bounds | None = None,
        penalty: float | None = None,
        start: ArrayLike | None = None,
        minimum: float | None = None,
    ) -> Self:
        """The problem of minimising any function of a vector.

        Args:
            function: Maps a vector to the loss, in JAX unless `python` is set.
            dim: The length of the vector.
            residuals: Instead of `function`: maps a vector to an array whose squares sum to the
                loss. Levenberg–Marquardt needs this form.
            args: More arguments, as in `function(w, *args)`. They are traced, so new values
                compile nothing.
            noisy: Whether the function takes a random key, as in `function(w, key, *args)`. The
                loss of a run is then its best draw, which flatters the weights.
            python: Whether it is a plain Python function of a NumPy vector, such as a simulator.
                It has no gradient, so only searches take it.
            bounds: `(low, high)`, as numbers or vectors. Runs start and stay within them.
                Without bounds they start from U(-1, 1).
            penalty: λ in the objective `loss + λ Σw²`.
            start: A vector to start from.
            minimum: The function's least value, if known. Reports measure errors from it.

        Examples:
            >>> def distance(w, centre):
            ...     return ((w - centre) ** 2).sum()
            >>> problem = hijax.Problem.from_function(distance, dim=2, args=(3.0,), bounds=(-5, 5))
            >>> hijax.run(hijax.pso(), problem, steps=100).weights.values.round(2)
            array([[3., 3.]])
        """
        checks.count("dim", dim)
        given = residuals if function is None else function
        if not callable(given) or (function is not None and residuals is not None):
            raise InputError("Give exactly one of function and residuals, as a function.")
        if not isinstance(args, tuple):
            raise InputError(f"args must be a tuple, as in args=(centre,), not {args!r:.40}.")
        if python and (noisy or function is None):
            raise InputError("python=True takes neither residuals= nor noisy=. Give a function.")
        task: Task
        if python:
            task = PythonFunction(call=PythonCall(given, args), length=dim)
        else:
            task = Function.checked(given, dim, args, bool(noisy), function is None)
        return cls.of_task(task, bounds, minimum, penalty, start)

    @classmethod
    def of_task(
        cls, task: Task, bounds: Any, minimum: Any, penalty: Any = None, start: Any = None
    ) -> Self:
        """The problem of minimising a task that has been checked."""
        if minimum is not None:
            checks.number("minimum", minimum)
        problem = object.__new__(cls)
        problem._assemble(task, penalty, checks.bounds(bounds), start)
        return problem.replace(minimum=minimum)

    def _assemble(self, train: Task, penalty: Any, bounds: Any, start: Any) -> None:
        self._set(**{name: getattr(Problem, name, None) for name in self.__dataclass_fields__})
        self._set(train=train, penalty=penalty, bounds=bounds)
        if penalty is not None:
            checks.number("penalty", penalty, low=0)
        self.check_bounds(bounds)
        if start is not None:
            self._set(start=self._checked_start(start))

    def _checked_start(self, start: Any) -> Any:
        try:
            start = checks.finite_array("start", start)
        except InputError as error:
            if isinstance(self.net, Network):
                raise InputError(f"{error} For parameters, use net.flatten(parameters).") from None
            raise
        if start.shape != (self.dim,):
            raise InputError(f"start must have shape ({self.dim},), not {start.shape}.")
        can_tell = self.bounds is not None and not checks.is_traced(self.bounds, start)
        if can_tell and (np.clip(start, *self.box) != start).any():
            raise InputError("start must lie within bounds.")
        return start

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
    def net(self) -> BaseNetwork | None:
        """The network; None for a function."""
        return self.train.net if isinstance(self.train, Rows) else None

    @property
    def allowed(self) -> Allowance:
        """What the run may do; anything, outside a run."""
        return self.allowance or Allowance()

    @property
    def calls_python(self) -> bool:
        """Whether it was made with `python=True`."""
        return isinstance(self.train, PythonFunction)

    @property
    def footprint(self) -> int:
        """The floats that one forward pass over all rows touches."""
        is_fused = self.net is not None and self.net.is_narrow and self.rows > FEW_ROWS
        return self.rows * (1 if is_fused else self.train.floats_per_row) + self.dim

    def summary(self) -> dict[str, Any]:
        """The problem in a few names and numbers, for a result's attributes."""
        penalty = None if self.penalty is None else float(self.penalty)
        return {**self.train.summary(), "weights": self.dim, "rows": self.rows, "penalty": penalty}

    # Where to look

    @property
    def box(self) -> Bounds:
        """The bounds, or without any `(-1, 1)`, where runs then start."""
        return self.bounds or (-1.0, 1.0)

    def sample(self, key: PRNGKeyArray, count: int, initializer: str = "uniform") -> Population:
        """`count` starting points: uniform within the bounds or [-1, 1], or by Nguyen–Widrow.

        A `Network` draws its own instead of uniform ones. The first is `start`, if the problem
        has one, which is how `chain` hands weights on.
        """
        if self.start is not None and count == 1:
            return self.start[None]
        if initializer == "nguyen_widrow":
            if not isinstance(self.net, MLP):
                raise InputError(
                    "initializer 'nguyen_widrow' needs a network that is an MLP. Use 'uniform'."
                )
            points = jax.vmap(self.net.nguyen_widrow)(jax.random.split(key, count))
        elif isinstance(self.net, Network):
            points = self.net.sample(key, count)
        else:
            low, high = self.box
            share = jax.random.uniform(key, (count, self.dim), jnp.float32).astype(float)
            points = low + (high - low) * share
        points = stored(self.clip(points))
        return points if self.start is None else points.at[0].set(self.start)

    def starting_at(self, weights: Weights | None) -> Self:
        """The same problem with another `start`."""
        is_array = weights is None or hasattr(weights, "shape")  # as algorithms hand them on
        return self.replace(start=weights if is_array else self._checked_start(weights))

    def allowing(self, allowance: Allowance) -> Self:
        """The same problem, for a run or a stage that may do so much."""
        return self.replace(allowance=allowance)

    def with_key(self, key: PRNGKeyArray) -> Self:
        """The same problem with new noise, if it has any. Each step of a run has its own."""
        if not self._is_noisy:
            return self
        return self.replace(train=self.train.replace(key=jax.random.fold_in(key, 2**31 - 1)))

    @property
    def _is_noisy(self) -> bool:
        return isinstance(self.train, Function) and self.train.noisy

    def within(self, bounds: Bounds | None) -> Self:
        """The same problem, confined to `bounds` as far as its own bounds allow."""
        if bounds is None:
            return self
        return self.replace(bounds=(self.clip(bounds[0]), self.clip(bounds[1])))

    def clip(self, weights: Array) -> Array:
        """The nearest weights within the bounds."""
        return weights if self.bounds is None else jnp.clip(weights, *self.bounds)

    def contains(self, weights: Array) -> Array:
        """Whether a vector, or each of a population, lies within the bounds."""
        return (self.clip(weights) == weights).all(axis=-1)

    def is_blocked(self, weights: Weights, gradient: Weights) -> Array:
        """For each weight, whether it lies on a bound that descent would take it across."""
        low, high = self.bounds or (-jnp.inf, jnp.inf)
        return jnp.where(gradient > 0, weights <= low, weights >= high)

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
        return self.replace(train=self.train.replace(loss=loss))

    # Evaluation

    def loss(self, weights: Columns) -> Float[Array, " *network"]:
        """The training loss, without the penalty, of a vector or of each column of a matrix."""
        if np.shape(weights)[:1] != (self.dim,):
            raise InputError(
                f"loss takes a vector of {self.dim} weights, not shape {np.shape(weights)}. "
                "For a population, use losses."
            )
        return self._loss(self.train, weights)

    def losses(self, population: Population, wanted: Array | None = None) -> PerIndividual:
        """The loss of each individual. That of one which is not `wanted` means nothing."""
        task, count = self.train, len(population)
        if isinstance(task, PythonFunction):
            return task.losses(population, jnp.ones(count, bool) if wanted is None else wanted)
        if isinstance(task, Function) and task.key is not None:
            each = jax.random.split(task.key, count), population
            return self.map(
                lambda pair: task.replace(key=pair[0]).total(pair[1]), each, self.footprint
            )
        if self.net is not None and self.rows <= FEW_ROWS:
            return self.loss(stored(population.T))
        of_all = partial(self.map, self.loss, footprint=self.footprint)
        return where_wanted(of_all, population, wanted)

    def validation_loss(self, weights: Weights) -> Scalar:
        """The loss on the validation rows."""
        assert self.validation is not None
        return self._loss(self.validation, weights)

    def test_loss(self, weights: Weights) -> Scalar:
        """The loss on the test rows."""
        assert self.test is not None
        return self._loss(self.test, weights)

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
            lambda part: part.total_and_gradient(weights),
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
