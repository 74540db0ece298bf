"""How much a run, or a stage of one, may do."""

import math
from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array


class Allowance(NamedTuple):
    """The most steps and forward passes.

    Attributes:
        budget_rest: What rounding took from `budget`, which in float32 can be whole passes.
        begun: Whether it is what remains of a run. Only a run's own start may overspend.
    """

    steps: Any = math.inf
    budget: Any = math.inf
    budget_rest: Any = 0.0
    begun: Any = False

    def after(self, steps: Any, cost: Any) -> "Allowance":
        """What is left once so much has been used."""
        return Allowance(self.steps - steps, self.budget - cost, self.budget_rest, True)

    def horizon(self, steps: Array, cost: Array) -> Array:
        """The steps that a run will take in all, if it goes on spending as it has so far."""
        affordable = (steps + 1) * self.budget / cost - 1  # the start counts as one step
        return jnp.fmax(jnp.fmin(self.steps, affordable), 1).astype(float)
