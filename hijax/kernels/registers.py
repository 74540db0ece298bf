"""Gradients of a narrow network on a GPU, where a thread can hold each weight in a register.

XLA fuses a whole forward and backward pass into one kernel only if every weight is an array of
its own, so that nothing is summed across an array's entries on the way.
"""

import dataclasses
import operator
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from hijax.kernels.layers import FEW_ROWS

ROWS_A_KERNEL = 4
"""The rows of a per-sample pass that share a kernel. More would take long to compile."""


@dataclasses.dataclass(frozen=True)
class Apart:
    """Stands for the stack of `weights`, which is never made."""

    weights: Sequence[Array]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.weights), *self.weights[0].shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)


def sum_and_gradient(
    terms: Callable[[Apart], Float[Array, " row"]],
    weights: Float[Array, " weight"],
    rows: int,
) -> tuple[Array, Array]:
    """The sum of `terms` and its gradient, where each row reads its own copy of the weights."""
    each = list(jnp.unstack(weights))
    if rows > FEW_ROWS:  # XLA would give some bare slices a kernel each; negated, they share one
        each = [-weight for weight in jax.lax.optimization_barrier([-weight for weight in each])]
    copies = [jnp.broadcast_to(weight, rows) for weight in each]
    values, pull_back = jax.vjp(lambda copies: terms(Apart(copies)), copies)
    parts = [values, *pull_back(jnp.ones_like(values))[0]]
    zeros = [jnp.zeros((), values.dtype)] * len(parts)
    total, *slopes = jax.lax.reduce(parts, zeros, lambda a, b: list(map(operator.add, a, b)), (0,))
    return total, jnp.stack(slopes)
