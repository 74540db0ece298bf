"""The two learning-rate rules of Chen (2010), as optax transformations.

Each scales updates by minus its rate, so it is gradient descent alone or the end of a chain.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import optax
from jaxtyping import Array


def decaying_rate(learning_rate: float = 0.1, decay: float = 1e-3) -> optax.GradientTransformation:
    """`η(k) = η(0) exp(−λk)`.

    Args:
        learning_rate: η(0).
        decay: λ.

    Examples:
        >>> algorithm = hijax.bp(0.1, hijax.decaying_rate, decay=1e-3)
    """
    return optax.scale_by_learning_rate(lambda k: learning_rate * jnp.exp(-decay * k.astype(float)))


class ImprovedRateState(NamedTuple):
    learning_rate: Array
    previous_value: Array


def improved_rate(
    learning_rate: float = 0.1, decay: float = 1e-3, growth: float = 1.05
) -> optax.GradientTransformationExtraArgs:
    """`η(k) = growth · η(k−1)` if the loss fell, otherwise `exp(−λ) η(k−1)`.

    Its `update` takes the loss as `value=`. As printed, the rate grows fifty times faster than it
    shrinks, and often diverges. `decay=-log(0.7)` is far safer.

    Args:
        learning_rate: η(0).
        decay: λ.
        growth: The factor after a fall.

    Examples:
        >>> algorithm = hijax.bp(0.1, hijax.improved_rate, decay=0.357)
    """

    def init(params: optax.Params) -> ImprovedRateState:
        return ImprovedRateState(jnp.asarray(learning_rate, float), jnp.asarray(jnp.nan, float))

    def update(
        updates: optax.Updates, state: Any, params: Any = None, *, value: Array, **_: Any
    ) -> tuple[optax.Updates, ImprovedRateState]:
        factor = jnp.where(value < state.previous_value, growth, jnp.exp(-decay))
        rate = state.learning_rate * jnp.where(jnp.isnan(state.previous_value), 1, factor)
        return optax.tree.scale(-rate, updates), ImprovedRateState(rate, jnp.asarray(value, float))

    return optax.GradientTransformationExtraArgs(init, update)  # type: ignore[arg-type]
