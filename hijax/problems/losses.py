"""Losses, as functions of a network's `(output, row)` values and their targets."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from hijax.core.errors import InputError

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


def own(terms: Callable[[Array, Array], Array]) -> Loss:
    """The loss whose `terms` a user computes from `(row, output)` outputs and targets."""

    def by_row(outputs: Outputs, y: Outputs) -> Outputs:
        if outputs.ndim > 2:
            return jax.vmap(by_row, (2, None), 2)(outputs, y[..., 0])
        found, rows = jnp.asarray(terms(outputs.T, y.T), outputs.dtype), outputs.shape[1]
        if found.shape[:1] != (rows,):
            raise InputError(
                f"loss must return a term for each row, as ({rows},) or ({rows}, outputs), not "
                f"shape {found.shape}. Leave out the mean: hijax takes it."
            )
        return len(outputs) * found.reshape(rows, -1).mean(axis=1)[None]

    def linearise(outputs: Outputs, y: Outputs) -> Linearised:
        """By the size of the Hessian's diagonal, which is all of it for a convex term an output."""
        slope, bend = jax.linearize(jax.grad(lambda each: by_row(each, y).sum() / 2), outputs)
        identity = _identity(outputs)
        root = _root(abs(jnp.sum(jax.vmap(bend)(identity) * identity, axis=0)))
        return root[:, None] * identity, slope / root

    return Loss(by_row, linearise, 2.0)


LOSSES = ("mse", "sse", "sae", "cross_entropy")
