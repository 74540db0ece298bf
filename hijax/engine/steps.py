"""What `solve` and `run` share beside the control flow: a run's keys, limits and curves."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from hijax.algorithms.protocol import State
from hijax.core.errors import InputError
from hijax.problems.allowance import Allowance

RESERVED = (
    *("loss", "cost", "cost_rest", "weights", "status", "stopped_at", "test_loss"),
    *("algorithm", "problem", "seed", "step", "weight", "label", "run", "cell"),
)
"""The names that a result uses, which no curve may take."""


class Limits(NamedTuple):
    """When to stop and record. These are traced, so changing them does not recompile."""

    steps: Any
    every: Any
    target: Any
    budget: Any
    budget_rest: Any = 0.0

    @property
    def allowance(self) -> Allowance:
        return Allowance(self.steps, self.budget, self.budget_rest)

    def in_dtype(self, dtype: np.dtype) -> "Limits":
        """As arrays, which end a run just where the Python numbers would."""
        with np.errstate(over="ignore"):
            target, budget = np.asarray(self.target, dtype), np.asarray(self.budget, dtype)
        if float(target) > self.target:  # "loss <= target" must still hold when read in float64
            target = np.asarray(np.nextafter(target, dtype.type(-np.inf)))
        rest = np.asarray(self.budget - float(budget) if np.isfinite(budget) else 0, dtype)
        return Limits(np.int32(self.steps), np.int32(self.every), target, budget, rest)


def step_key(seed: Array, step: Any) -> Array:
    """The key for one step of one seed, where step 0 is `init`. Nothing else affects it."""
    # Philox is a keyed hash, so distinct (seed, step) pairs are independent keys as they stand.
    words = jnp.stack([seed, jnp.asarray(step, jnp.uint32)])
    return jax.random.wrap_key_data(words, impl="philox4x32")


def curves_of(state: State) -> dict[str, Array]:
    """What is recorded of a state."""
    curves = state.curves()
    for name, value in curves.items():
        if name in RESERVED:
            raise InputError(f"A result already has a {name}. Give your curve another name.")
        if not jnp.isscalar(value):
            raise InputError(
                f"The curve {name!r} must be one number, not {value!r:.60}. Record its mean, or a "
                "curve for each entry."
            )
    own = {name: jnp.asarray(value, float) for name, value in curves.items()}
    return {"loss": state.loss, "cost": state.cost, **own}


def stacked(curves: dict[str, Array]) -> Array:
    """The curves in one array, sorted by name, so that recording them takes one kernel."""
    return jnp.stack([curves[name] for name in sorted(curves)])
