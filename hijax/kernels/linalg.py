"""Symmetric products, and Cholesky solves that are safe to batch.

On a CPU, jaxlib hands the matrices of a batch to XLA's thread pool and waits. If each of the
pool's threads is itself running a block and waiting so, none is left to do the work. A single
matrix never uses the pool.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax.custom_batching import sequential_vmap
from jax.scipy.linalg import cho_solve
from jaxtyping import Array, Float

from hijax.kernels.device import on_cpu

Square = Float[Array, "n n"]

LEAST_TILE = 16
"""A GPU's matrix routines work in tiles this wide. Below it, a fused sum wastes less."""


def one_at_a_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` of arrays, which on a CPU `vmap` applies in a loop."""

    @functools.wraps(function)
    def wrapped(*arrays: Any) -> Any:
        return (sequential_vmap(function) if on_cpu() else function)(*arrays)

    return wrapped


@one_at_a_time
def cholesky(matrix: Square) -> Square:
    """The lower factor; NaN where `matrix` is not positive definite."""
    return jnp.linalg.cholesky(matrix, symmetrize_input=False)


@one_at_a_time
def cholesky_solve(factor: Square, right: Array) -> Array:
    """`matrix⁻¹ right`, from the `cholesky` factor of the matrix."""
    return cho_solve((factor, True), right)


@one_at_a_time
def solve(matrix: Square, right: Array) -> Array:
    """`matrix⁻¹ right`; NaN where `matrix` is not positive definite."""
    return cholesky_solve(cholesky(matrix), right)


def product(left: Float[Array, "n k"], right: Float[Array, "k m"]) -> Float[Array, "n m"]:
    """`left @ right`, at full precision."""
    if not on_cpu() and min(*left.shape, right.shape[1]) < LEAST_TILE:
        return jnp.sum(left[:, :, None] * right, axis=1)
    return jnp.matmul(left, right, precision="highest")


def gram(rows: Float[Array, "n m"]) -> Square:
    """`rows @ rows.T`. XLA has no symmetric product, so a CPU makes a large one in halves."""
    if len(rows) <= 96 or not on_cpu():
        return product(rows, rows.T)
    top, bottom = jnp.array_split(rows, 2)
    corner = product(bottom, top.T)
    return jnp.block([[gram(top), corner.T], [corner, gram(bottom)]])
