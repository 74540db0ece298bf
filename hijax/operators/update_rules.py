"""The update rules of MATLAB's gradient trainers, as optax transformations."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array


def averaged_descent(learning_rate: float, momentum: float) -> optax.GradientTransformation:
    """`d ← m d − (1 − m) η ∇E`. In `optax.sgd`'s momentum the factor `1 − m` is missing."""
    return optax.chain(optax.ema(momentum, debias=False), optax.scale(-learning_rate))


class GuardedState(NamedTuple):
    """The last point that was accepted, the step taken from it, and the rate."""

    weights: Array
    value: Array
    gradient: Array
    step: Array
    learning_rate: Array


def guarded_descent(
    learning_rate: float, momentum: float, increase: float, decrease: float, max_rise: float
) -> optax.GradientTransformationExtraArgs:
    """Descent that undoes a step after which `value=` is over `max_rise` times what it was."""

    def init(weights: Array) -> GuardedState:
        zeros = jnp.zeros_like(weights)
        unknown, rate = jnp.asarray(jnp.inf, float), jnp.asarray(learning_rate, float)
        return GuardedState(weights, unknown, zeros, zeros, rate)

    def update(
        gradient: Array, last: GuardedState, weights: Array, *, value: Array, **_: Any
    ) -> tuple[Array, GuardedState]:
        first = jnp.isinf(last.value)
        accepted = value - last.value <= (max_rise - 1) * abs(last.value)  # false for NaN
        fell = (value < last.value) & ~first
        rate = last.learning_rate * jnp.select([~accepted, fell], [decrease, increase], 1)
        here = last._replace(weights=weights, value=value, gradient=gradient)
        base = jax.tree.map(lambda new, old: jnp.where(accepted, new, old), here, last)
        # Without a good step to continue, take a plain gradient step.
        kept = jnp.where(accepted & ~first, momentum, 0)
        step = kept * last.step - (1 - kept) * rate * base.gradient
        return base.weights - weights + step, base._replace(step=step, learning_rate=rate)

    return optax.GradientTransformationExtraArgs(init, update)  # type: ignore[arg-type]


class ResilientState(NamedTuple):
    sizes: Array
    signs: Array


def resilient_descent(
    learning_rate: float, increase: float, decrease: float, max_step: float
) -> optax.GradientTransformation:
    """RPROP. `optax.rprop` (0.2.9) applies each step one update late, so it is not used."""

    def init(weights: Array) -> ResilientState:
        return ResilientState(jnp.full_like(weights, learning_rate), jnp.zeros_like(weights))

    def update(gradient: Array, last: ResilientState, _: Any = None) -> tuple[Array, Any]:
        signs = jnp.sign(gradient)
        agreement = signs * last.signs
        sizes = last.sizes * jnp.select([agreement > 0, agreement < 0], [increase, decrease], 1)
        sizes = jnp.clip(sizes, 1e-20, max_step)  # from 0 a size could never grow again
        return -signs * sizes, ResilientState(sizes, signs)

    return optax.GradientTransformation(init, update)  # type: ignore[arg-type]
