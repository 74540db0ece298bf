"""Losses, as functions of a network's `(output, row)` values and their targets."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

Outputs = Float[Array, "output row"]
Linearised = tuple[Float[Array, "k output row"], Float[Array, "k row"]]


class Loss(NamedTuple):
    """How errors are scored.

    Attributes:
        terms: Each output's share of the loss on each row.
        linearise: `(S, r)` such that, on each row, `SᵀS` is the Hessian and `Sᵀr` the gradient of
            the terms by the outputs, both over `curvature`. None where the loss is not smooth.
        curvature: 2 for squares, so that S and r are the textbook's identity and errors.
    """

    terms: Callable[[Outputs, Outputs], Outputs]
    linearise: Callable[[Outputs, Outputs], Linearised] | None = None
    curvature: float = 1.0


def _identity(like: Outputs) -> Array:
    return jnp.broadcast_to(
        jnp.eye(len(like), dtype=like.dtype)[..., None], (len(like), *like.shape)
    )


def _root(variance: Array) -> Array:
    return jnp.sqrt(jnp.maximum(variance, jnp.finfo(variance.dtype).eps))


def _linearise_binary(logits: Outputs, y: Outputs) -> Linearised:
    p = jax.nn.sigmoid(logits)
    root = _root(p * (1 - p))
    return root[:, None] * _identity(p), (p - y) / root


def _linearise_categorical(logits: Outputs, y: Outputs) -> Linearised:
    p = jax.nn.softmax(logits, axis=0)
    root = _root(p)
    return root[:, None] * (_identity(p) - p), (p - y) / root


SQUARED = Loss(lambda out, y: (out - y) ** 2, lambda out, y: (_identity(out), out - y), 2.0)
ABSOLUTE = Loss(lambda out, y: jnp.abs(out - y))
BINARY = Loss(optax.sigmoid_binary_cross_entropy, _linearise_binary)
CATEGORICAL = Loss(lambda z, y: -y * jax.nn.log_softmax(z, axis=0), _linearise_categorical)

LOSSES = ("mse", "sse", "sae", "cross_entropy")
