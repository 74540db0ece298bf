"""What a problem needs of the thing that it minimises: a network on rows, or a function."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from hijax.core.pytree import Pytree
from hijax.kernels.linalg import gram

T = TypeVar("T")
Scalar = Float[Array, ""]
Weights = Float[Array, " weight"]
Columns = Float[Array, "weight *network"]
Population = Float[Array, "individual weight"]
PerIndividual = Float[Array, " individual"]
NormalEquations = tuple[Float[Array, "weight weight"], Weights]


class Task(Pytree):
    """A sum of terms over rows, as a function of the weights. The defaults are those of one row."""

    @property
    def dim(self) -> int:
        raise NotImplementedError

    @property
    def rows(self) -> int:
        return 1

    @property
    def counted_rows(self) -> Any:
        """The number of rows, each counted by its weight."""
        return self.rows

    @property
    def divisor(self) -> Any:
        """What the sum of the terms is divided by to give the loss."""
        return 1

    @property
    def residuals_per_row(self) -> int:
        """0 where the terms have no form that Levenberg–Marquardt can take."""
        return 0

    @property
    def curvature(self) -> float:
        """The Hessian of the terms is about this many times `JᵀJ`."""
        return 2.0

    @property
    def floats_per_row(self) -> int:
        """The values that a forward pass makes for each row."""
        return max(self.dim, self.residuals_per_row)

    @property
    def is_penalised(self) -> np.ndarray:
        return np.ones(self.dim, bool)

    def summary(self) -> dict[str, Any]:
        """The task in a few names and numbers."""
        raise NotImplementedError

    def outputs(self, weights: Columns) -> Array:
        """What the terms are computed from."""
        raise NotImplementedError

    def total_of(self, outputs: Array) -> Float[Array, " *network"]:
        """The sum of the terms."""
        return outputs

    def total(self, weights: Columns) -> Float[Array, " *network"]:
        """The sum of the terms, for a vector of weights or for each column of a matrix."""
        raise NotImplementedError

    def total_and_gradient(self, weights: Weights) -> tuple[Array, Weights]:
        return jax.value_and_grad(self.total)(weights)

    def normal_equations(self, weights: Weights) -> NormalEquations:
        """`JᵀJ` and `Jᵀr`."""
        raise NotImplementedError

    def take(self, rows: Int[Array, " row"], counted: Array | None = None) -> Self:
        """Some of the rows. Those where `counted` is false get no weight."""
        return self

    def summed(self, function: Callable[[Self], T], most_rows: int) -> T:
        """The sum of `function` over blocks of rows, which bounds its memory."""
        return function(self)


def products(jacobian: Float[Array, "weight n"], residuals: Float[Array, " n"]) -> NormalEquations:
    """`JᵀJ` and `Jᵀr`, in one product."""
    both = gram(jnp.concatenate([jacobian, residuals[None]]))
    return both[:-1, :-1], both[-1, :-1]
