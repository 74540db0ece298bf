"""A dense layer over `(unit, row)` values, in the form that is quickest for its size."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

Activation = Callable[[Array], Array]

NARROW = 48
"""Up to this many weights, a forward pass is written out unit by unit."""

FEW_ROWS = 12
"""Up to this many rows, a population fills the vector registers better than the rows do."""


def dense(activation: Activation, matrix: Array, shift: Array, x: Array, narrow: bool) -> Array:
    """`activation(matrixᵀ x + shift)`, for one network or for many along a last axis."""
    # In float64 one fused loop is no faster than matmuls.
    fuses = narrow and matrix.ndim == 2 and x.dtype == jnp.float32
    return (_unit_by_unit if fuses else _layer)(activation, matrix, shift, x)


def _layer(activation: Activation, matrix: Array, shift: Array, x: Array) -> Array:
    if matrix.ndim == 2:
        return activation(jnp.matmul(matrix.T, x, precision="highest") + shift)
    # A network to each vector lane. In float64, layers that fuse are too long to vectorise.
    values = activation(jnp.sum(matrix[:, :, None] * x[:, None], axis=0) + shift)
    return values if x.dtype == jnp.float32 else jax.lax.optimization_barrier(values)


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _unit_by_unit(activation: Activation, matrix: Array, shift: Array, x: Array) -> Array:
    """`_layer` as plain multiply-adds, so that a whole narrow network fuses into one loop."""
    sums = [
        sum(map(operator.mul, column, x), start)
        for column, start in zip(matrix.T, shift, strict=True)
    ]
    return jnp.stack([activation(unit) for unit in sums])


@_unit_by_unit.defjvp
def _narrow_derivative(activation: Activation, primals: Any, tangents: Any) -> tuple[Array, Array]:
    """Transposed, this stores each layer's deltas once, and sums their products over the rows."""
    (matrix, shift, x), (d_matrix, d_shift, d_x) = primals, tangents
    weigh = partial(jnp.matmul, matrix.T, precision="highest")
    d_sums = jnp.sum(d_matrix[:, :, None] * x[:, None], axis=0) + weigh(d_x) + d_shift
    return jax.jvp(activation, (weigh(x) + shift,), (jax.lax.optimization_barrier(d_sums),))
