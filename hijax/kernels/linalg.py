"""Symmetric products, and Cholesky solves that are safe to batch.

On a CPU, jaxlib hands the matrices of a batch to XLA's thread pool and waits. If each of the
pool's threads is itself running a block and waiting so, none is left to do the work. A single
matrix never uses the pool.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_batching import sequential_vmap
from jax.scipy.linalg import cho_solve
from jaxtyping import Array, Float

Square = Float[Array, "n n"]


def one_at_a_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` of arrays, which on a CPU `vmap` applies in a loop."""

    @functools.wraps(function)
    def wrapped(*arrays: Any) -> Any:
        return (sequential_vmap(function) if jax.default_backend() == "cpu" else function)(*arrays)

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


def gram(rows: Float[Array, "n m"]) -> Square:
    """`rows @ rows.T`. XLA has no symmetric product, so a large one is made in halves."""
    if len(rows) <= 96:
        return jnp.matmul(rows, rows.T, precision="highest")
    top, bottom = jnp.array_split(rows, 2)
    corner = jnp.matmul(bottom, top.T, precision="highest")
    return jnp.block([[gram(top), corner.T], [corner, gram(bottom)]])
