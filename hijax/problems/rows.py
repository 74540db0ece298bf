"""A network's loss on rows of data."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, Self

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from hijax.core import checks
from hijax.core.copies import name_of
from hijax.core.errors import InputError
from hijax.core.pytree import static
from hijax.kernels.device import stored
from hijax.kernels.registers import sum_and_gradient
from hijax.networks.base import BaseNetwork
from hijax.networks.mlp import MLP
from hijax.problems import losses
from hijax.problems.task import Columns, NormalEquations, T, Task, Weights, products


class Rows(Task):
    """A network, a loss, and rows of data, which are stored as `(column, row)`."""

    net: BaseNetwork = static()
    loss: Any = static()
    output_count: int = static()
    x: Float[Array, "input row"]
    y: Float[Array, "target row"]
    row_weights: Float[Array, " row"] | None = None

    @classmethod
    def checked(
        cls, net: Any, x: ArrayLike, y: ArrayLike, loss: Any, row_weights: Any, prefix: str = ""
    ) -> Self:
        """From a user's `(row, column)` arrays. Errors name them with `prefix`."""
        if not isinstance(net, BaseNetwork):
            raise InputError(f"net must be a hijax.MLP or a hijax.Network, not {net!r:.80}.")
        if not callable(loss):
            checks.choice("loss", loss, losses.LOSSES)
        inputs, targets = _table(f"{prefix}x", x), _table(f"{prefix}y", y)
        count, rows = net.count_outputs(f"{prefix}x", inputs), len(inputs)
        checks.table(f"{prefix}y", targets, None if callable(loss) else count)
        if len(targets) != rows:
            raise InputError(f"{prefix}x has {rows} rows but {prefix}y has {len(targets)}.")
        if row_weights is not None and not checks.is_traced(row_weights):
            row_weights = checks.finite_array("row_weights", row_weights)
            if row_weights.shape != (rows,) or row_weights.min() < 0 or not row_weights.any():
                raise InputError(f"row_weights must be {rows} numbers, none negative, not all 0.")
        x, y = inputs.T.copy(), targets.T.copy()
        task = cls(net=net, loss=loss, output_count=count, x=x, y=y, row_weights=row_weights)
        if loss == "cross_entropy":
            task._check_probabilities(prefix)
        return task

    def _check_probabilities(self, prefix: str) -> None:
        if self._output not in ("logistic", "softmax", "linear"):
            raise InputError(
                "loss 'cross_entropy' needs an output that is 'logistic', 'softmax' or "
                f"'linear' (read as logits), not {self._output!r}."
            )
        if checks.is_traced(self):
            return
        if self.y.min() < 0 or self.y.max() > 1:
            raise InputError(f"For cross-entropy, {prefix}y must lie in [0, 1].")
        counted = self.y if self.row_weights is None else self.y[:, self.row_weights > 0]
        if self.rule is losses.CATEGORICAL and not np.allclose(counted.sum(axis=0), 1):
            raise InputError(f"For softmax outputs, each row of {prefix}y must sum to 1.")

    @property
    def dim(self) -> int:
        return self.net.dim

    @property
    def rows(self) -> int:
        return self.x.shape[-1]

    @property
    def residuals_per_row(self) -> int:
        return self.output_count * (self.rule.linearise is not None)

    @property
    def floats_per_row(self) -> int:
        return self.net.floats_per_row

    @property
    def counted_rows(self) -> Any:
        return self.rows if self.row_weights is None else self.row_weights.sum()

    @property
    def is_penalised(self) -> np.ndarray:
        return ~self.net.is_bias

    @property
    def rule(self) -> losses.Loss:
        if callable(self.loss):
            return losses.own(self.loss)
        if self.loss != "cross_entropy":
            return losses.ABSOLUTE if self.loss == "sae" else losses.SQUARED
        independent = self._output == "logistic" or self.output_count == 1
        return losses.BINARY if independent else losses.CATEGORICAL

    @property
    def divisor(self) -> Any:
        if self.loss in ("sse", "sae"):
            return 1
        return self.counted_rows * (1 if self.loss == "cross_entropy" else self.output_count)

    @property
    def curvature(self) -> float:
        return self.rule.curvature

    @property
    def _output(self) -> str:
        return self.net.output if isinstance(self.net, MLP) else "linear"

    @property
    def _scored_net(self) -> BaseNetwork:
        # Cross-entropy is computed from logits, where it cannot overflow.
        if self.loss == "cross_entropy" and isinstance(self.net, MLP):
            return dataclasses.replace(self.net, output="linear")
        return self.net

    def summary(self) -> dict[str, Any]:
        loss = name_of(self.loss) if callable(self.loss) else self.loss
        return {**self.net.summary(), "loss": loss}

    def outputs(self, weights: Columns) -> Array:
        """The network's outputs, or their logits."""
        return self._scored_net.outputs(weights, self.x)

    def total_of(self, outputs: Array) -> Float[Array, " *network"]:
        terms = self.rule.terms(outputs, self.y)
        return jnp.sum(terms if self.row_weights is None else terms * self.row_weights, (0, 1))

    def total(self, weights: Columns) -> Float[Array, " *network"]:
        data = self if weights.ndim == 1 else jax.tree.map(lambda array: array[..., None], self)
        return data.total_of(data.outputs(weights))

    def total_and_gradient(self, weights: Weights) -> tuple[Array, Weights]:
        if not self.net.in_registers:
            return super().total_and_gradient(weights)
        each = jax.tree.map(lambda array: array[..., None, :], self)
        return sum_and_gradient(lambda w: each.total_of(each.outputs(w)), weights, self.rows)

    def normal_equations(self, weights: Weights) -> NormalEquations:
        assert self.rule.linearise is not None
        factor, residuals = self.rule.linearise(self.outputs(weights), self.y)
        if self.row_weights is not None:
            root = jnp.sqrt(self.row_weights)
            factor, residuals = factor * root, residuals * root
        jacobian = self._scored_net.jacobian(weights, self.x, factor)
        chex.assert_shape(jacobian, (self.dim, *residuals.shape))
        return products(jacobian.reshape(self.dim, -1), residuals.ravel())

    def take(self, rows: Int[Array, " row"], counted: Array | None = None) -> Self:
        return self._select(lambda array: jnp.asarray(array)[..., rows], counted)

    def _select(self, select: Callable[[Array], Array], counted: Array | None) -> Self:
        # Fused into the loops that read it, the indexing would stop them from vectorising.
        part = stored(jax.tree.map(select, self))
        if counted is None:
            return part
        weights = jnp.ones((), part.x.dtype) if part.row_weights is None else part.row_weights
        return part.replace(row_weights=jnp.where(counted, weights, 0))

    def summed(self, function: Callable[[Self], T], most_rows: int) -> T:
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


def _table(argument: str, value: ArrayLike) -> Any:
    array = checks.finite_array(argument, value)
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{argument} must have shape (rows, columns), not {array.shape}.")
    return array.reshape(len(array), -1)
