"""A dense layer over `(unit, row)` values, in the form that is quickest for its size."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from hijax.kernels.device import on_cpu, stored
from hijax.kernels.linalg import product

Activation = Callable[[Array], Array]

NARROW = 48
"""Up to this many weights, a forward pass is written out unit by unit."""

FEW_ROWS = 12
"""Up to this many rows, a population fills the vector registers better than the rows do."""

FEW_INPUTS, TINY_PRODUCT = 16, 2048
"""A call to the matrix library takes longer than a product of this many multiplications."""


def dense(activation: Activation, matrix: Array, shift: Array, x: Array, narrow: bool) -> Array:
    """`activation(matrixᵀ x + shift)`, for one network or for many along a last axis."""
    if matrix.ndim > 2:
        # A network to each vector lane. In float64, layers that fuse are too long to vectorise.
        values = activation(jnp.sum(matrix[:, :, None] * x[:, None], axis=0) + shift)
        return values if x.dtype == jnp.float32 else stored(values)
    if narrow and on_cpu():
        return _unit_by_unit(activation, matrix, shift, x)
    if on_cpu() and len(x) <= FEW_INPUTS and matrix.size * x.shape[1] <= TINY_PRODUCT:
        return activation(_input_by_input(matrix, x) + shift)
    return activation(product(matrix.T, x) + shift)


def units(activation: Activation, columns: Any, shifts: Any, x: Any) -> list[Array]:
    """A layer as plain multiply-adds, so that a whole narrow network fuses into one loop."""
    pairs = zip(columns, shifts, strict=True)
    return [activation(sum(map(operator.mul, column, x), shift)) for column, shift in pairs]


@jax.custom_jvp
def _input_by_input(matrix: Array, x: Array) -> Array:
    return sum(map(operator.mul, matrix[:, :, None], x), jnp.zeros((), x.dtype))


_input_by_input.defjvp(partial(jax.jvp, lambda matrix, x: product(matrix.T, x)))


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _unit_by_unit(activation: Activation, matrix: Array, shift: Array, x: Array) -> Array:
    return jnp.stack(units(activation, matrix.T, shift, x))


@_unit_by_unit.defjvp
def _narrow_derivative(activation: Activation, primals: Any, tangents: Any) -> tuple[Array, Array]:
    """Transposed, this stores each layer's deltas once, and sums their products over the rows."""
    (matrix, shift, x), (d_matrix, d_shift, d_x) = primals, tangents
    weigh = partial(product, matrix.T)
    d_sums = jnp.sum(d_matrix[:, :, None] * x[:, None], axis=0) + weigh(d_x) + d_shift
    return jax.jvp(activation, (weigh(x) + shift,), (stored(d_sums),))
