"""What a problem minimises: a network's errors on rows of data, or a function of a vector."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import Pytree, static
from hijax.networks.mlp import MLP
from hijax.problems import losses

T = TypeVar("T")
Weights = Float[Array, " weight"]
Columns = Float[Array, "weight *network"]
Scalar = Float[Array, ""]
NormalEquations = tuple[Float[Array, "weight weight"], Weights]


class Rows(Pytree):
    """A network's loss on rows of data, which are stored as `(column, row)`."""

    net: MLP = static()
    loss_name: str = static()
    x: Float[Array, "input row"]
    y: Float[Array, "output row"]
    row_weights: Float[Array, " row"] | None = None

    @classmethod
    def checked(
        cls, net: MLP, x: ArrayLike, y: ArrayLike, loss: str, row_weights: Any, prefix: str = ""
    ) -> Self:
        """From a user's `(row, column)` arrays. Errors name them with `prefix`."""
        if not isinstance(net, MLP):
            raise InputError(f"net must be a hijax.MLP, not {net!r}.")
        checks.choice("loss", loss, losses.LOSSES)
        inputs = _columns(f"{prefix}x", x, net.sizes[0])
        targets = _columns(f"{prefix}y", y, net.sizes[-1])
        rows = inputs.shape[1]
        if targets.shape[1] != rows:
            raise InputError(f"{prefix}x has {rows} rows but {prefix}y has {targets.shape[1]}.")
        if row_weights is not None:
            row_weights = checks.finite_array("row_weights", row_weights)
            if row_weights.shape != (rows,) or row_weights.min() < 0 or not row_weights.any():
                raise InputError(f"row_weights must be {rows} numbers, none negative, not all 0.")
        fit = cls(net=net, loss_name=loss, x=inputs, y=targets, row_weights=row_weights)
        if loss == "cross_entropy":
            if net.output not in ("logistic", "softmax", "linear"):
                raise InputError(
                    "loss 'cross_entropy' needs an output that is 'logistic', 'softmax' or "
                    f"'linear' (read as logits), not {net.output!r}."
                )
            if targets.min() < 0 or targets.max() > 1:
                raise InputError(f"For cross-entropy, {prefix}y must lie in [0, 1].")
            counted = targets if row_weights is None else targets[:, row_weights > 0]
            if fit.rule is losses.CATEGORICAL and not np.allclose(counted.sum(axis=0), 1):
                raise InputError(f"For softmax outputs, each row of {prefix}y must sum to 1.")
        return fit

    @property
    def dim(self) -> int:
        return self.net.dim

    @property
    def rows(self) -> int:
        return self.x.shape[-1]

    @property
    def residuals_per_row(self) -> int:
        return self.net.sizes[-1]

    @property
    def floats_per_row(self) -> int:
        """The values that a forward pass makes for each row."""
        return sum(self.net.sizes[1:])

    @property
    def counted_rows(self) -> Any:
        """The number of rows, each counted by its weight."""
        return self.rows if self.row_weights is None else self.row_weights.sum()

    @property
    def is_penalised(self) -> np.ndarray:
        return ~self.net.is_bias

    @property
    def rule(self) -> losses.Loss:
        if self.loss_name != "cross_entropy":
            return losses.ABSOLUTE if self.loss_name == "sae" else losses.SQUARED
        independent = self.net.output == "logistic" or self.net.sizes[-1] == 1
        return losses.BINARY if independent else losses.CATEGORICAL

    @property
    def is_smooth(self) -> bool:
        return self.rule.linearise is not None

    @property
    def divisor(self) -> Any:
        """What the sum of the terms is divided by to give the loss."""
        if self.loss_name in ("sse", "sae"):
            return 1
        return self.counted_rows * (self.net.sizes[-1] if self.loss_name == "mse" else 1)

    @property
    def curvature(self) -> float:
        return self.rule.curvature

    @property
    def _scored_net(self) -> MLP:
        # Cross-entropy is computed from logits, where it cannot overflow.
        logits = self.loss_name == "cross_entropy"
        return dataclasses.replace(self.net, output="linear") if logits else self.net

    def outputs(self, weights: Columns) -> Array:
        """What the loss is computed from: the network's outputs, or their logits."""
        return self._scored_net.forward(weights, self.x)[-1]

    def total_of(self, outputs: Array) -> Float[Array, " *network"]:
        """The sum of the loss's terms."""
        terms = self.rule.terms(outputs, self.y)
        return jnp.sum(terms if self.row_weights is None else terms * self.row_weights, (0, 1))

    def total(self, weights: Columns) -> Float[Array, " *network"]:
        data = self if weights.ndim == 1 else jax.tree.map(lambda array: array[..., None], self)
        return data.total_of(data.outputs(weights))

    def normal_equations(self, weights: Weights) -> NormalEquations:
        """`JᵀJ` and `Jᵀr`."""
        assert self.rule.linearise is not None
        factor, residuals = self.rule.linearise(self.outputs(weights), self.y)
        if self.row_weights is not None:
            root = jnp.sqrt(self.row_weights)
            factor, residuals = factor * root, residuals * root
        jacobian = self._scored_net.jacobian(weights, self.x, factor)
        return _products(jacobian.reshape(self.dim, -1), residuals.ravel())

    def take(self, rows: Int[Array, " row"], counted: Array | None = None) -> Self:
        """Some of the rows. Those where `counted` is false get no weight."""
        return self._select(lambda array: jnp.asarray(array)[..., rows], counted)

    def _select(self, select: Callable[[Array], Array], counted: Array | None) -> Self:
        # Fused into the loops that read it, the indexing would stop them from vectorising.
        part = jax.lax.optimization_barrier(jax.tree.map(select, self))
        if counted is None:
            return part
        weights = jnp.ones((), part.x.dtype) if part.row_weights is None else part.row_weights
        return part.replace(row_weights=jnp.where(counted, weights, 0))

    def summed(self, function: Callable[[Self], T], most_rows: int) -> T:
        """The sum of `function` over blocks of rows, which bounds its memory."""
        if self.rows <= most_rows:
            return function(self)
        blocks = math.ceil(self.rows / most_rows)
        size = math.ceil(self.rows / blocks)

        def of_block(index: Any) -> T:
            # The last block slides back to fit, and does not count the rows that it repeats.
            start = jnp.minimum(index * size, self.rows - size)
            counted = start + jnp.arange(size) >= index * size if self.rows % size else None
            return function(
                self._select(lambda a: jax.lax.dynamic_slice_in_dim(a, start, size, -1), counted)
            )

        def add_block(total: T, index: Array) -> tuple[T, None]:
            return jax.tree.map(jnp.add, total, of_block(index)), None

        zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(function, self))
        return jax.lax.scan(add_block, zeros, jnp.arange(blocks))[0]


class Function(Pytree):
    """A function of a vector: a loss, or residuals whose squares sum to one. It is one row."""

    function: Callable[[Array], Array] = static()
    dim: int = static()
    residuals_per_row: int = static(default=0)

    rows = counted_rows = divisor = 1
    curvature = 2.0

    @property
    def floats_per_row(self) -> int:
        return max(self.dim, self.residuals_per_row)

    @property
    def is_penalised(self) -> np.ndarray:
        return np.ones(self.dim, bool)

    @property
    def is_smooth(self) -> bool:
        return self.residuals_per_row > 0

    def outputs(self, weights: Weights) -> Array:
        return jnp.asarray(self.function(weights), weights.dtype)

    def total(self, weights: Columns) -> Float[Array, " *network"]:
        if weights.ndim > 1:
            return jax.vmap(self.total, in_axes=1)(weights)
        return self.total_of(self.outputs(weights))

    def total_of(self, outputs: Array) -> Scalar:
        return jnp.sum(outputs**2) if self.residuals_per_row else outputs

    def normal_equations(self, weights: Weights) -> NormalEquations:
        jacobian = jax.jacfwd(self.outputs)(weights).reshape(-1, self.dim)
        return _products(jacobian.T, self.outputs(weights).ravel())

    def take(self, rows: Array, counted: Array | None = None) -> Self:
        return self

    def summed(self, function: Callable[[Self], T], most_rows: int) -> T:
        return function(self)


def _products(jacobian: Float[Array, "weight n"], residuals: Float[Array, " n"]) -> NormalEquations:
    gram = _gram(jnp.concatenate([jacobian, residuals[None]]))
    return gram[:-1, :-1], gram[-1, :-1]


def _gram(rows: Array) -> Array:
    """`rows @ rows.T`. XLA has no symmetric product, so a large one is made in halves."""
    if len(rows) <= 96:
        return jnp.matmul(rows, rows.T, precision="highest")
    top, bottom = jnp.array_split(rows, 2)
    corner = jnp.matmul(bottom, top.T, precision="highest")
    return jnp.block([[_gram(top), corner.T], [corner, _gram(bottom)]])


def _columns(argument: str, value: ArrayLike, width: int) -> Any:
    array = checks.finite_array(argument, value)
    table = array[:, None] if array.ndim == 1 else array
    if table.ndim != 2 or table.shape[1] != width or not len(table):
        raise InputError(
            f"{argument} must have shape (rows, {width}) to match the network, not {array.shape}."
        )
    return np.ascontiguousarray(table.T)
