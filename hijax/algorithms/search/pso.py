"""Particle swarm optimisation."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.algorithms.search.remembering import RememberingState
from hijax.core import checks
from hijax.core.pytree import static
from hijax.kernels.draws import coarse_uniform
from hijax.operators.mutation import redraw
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population


class PSOState(RememberingState):
    velocity: Population


class PSO(Search):
    """A swarm: `v ← w v + c₁ r₁ (own best − x) + c₂ r₂ (swarm's best − x)`, then `x ← x + τ v`.

    The defaults are the standard constricted swarm. Particles start at rest. It takes every
    argument of `Search`, and:

    Args:
        inertia: w, or `(first, last)` for one that changes evenly over the run.
        cognitive: c₁.
        social: c₂.
        time_step: τ.
        per_dimension: Whether r₁, r₂ ~ U(0, 1) are drawn for each weight, or once per particle.
        max_velocity: The limit on each component of v. By default, the width of any bounds.
        mutation_probability: A particle's chance of having one weight drawn afresh.
        rebound: What a component of v is multiplied by where it takes a particle past a bound.
            At 1, particles go on pressing against the bound, and the swarm tends to stick there.

    Examples:
        >>> bowl = hijax.Problem.from_function(lambda w: w @ w, dim=5, bounds=(-5, 5))
        >>> bool(hijax.run(hijax.pso(inertia=(0.9, 0.4)), bowl, steps=300).loss[0, -1] < 1e-12)
        True

    References:
        Kennedy and Eberhart (1995); Clerc and Kennedy (2002) for the constriction.
    """

    inertia: Any = 0.7298
    cognitive: float = 1.49618
    social: float = 1.49618
    time_step: float = 1.0
    per_dimension: bool = static(default=True)
    max_velocity: float | None = None
    mutation_probability: float | None = None
    rebound: float = -0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.inertia, tuple | list) and len(self.inertia) == 2:
            self._set(inertia=tuple(self.inertia))
        for end in self.inertia if self.has_schedule else [self.inertia]:
            checks.number("inertia", end)
        for name in ("cognitive", "social", "rebound"):
            checks.number(name, getattr(self, name))
        checks.positive("time_step", self.time_step)
        if self.max_velocity is not None:
            checks.positive("max_velocity", self.max_velocity)
        if self.mutation_probability is not None:
            checks.probability("mutation_probability", self.mutation_probability)

    @property
    def has_schedule(self) -> bool:
        return isinstance(self.inertia, tuple)

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> PSOState:
        return PSOState.of(state, velocity=jnp.zeros_like(state.population))

    def ask(
        self, key: PRNGKeyArray, state: PSOState, problem: Problem
    ) -> tuple[Population, PSOState]:
        x, inertia = state.population, self.inertia
        if self.has_schedule:
            inertia = inertia[0] + (inertia[1] - inertia[0]) * self.progress(state)
        r1, r2 = coarse_uniform(key, 2, self.population, problem.dim if self.per_dimension else 1)
        velocity = self._limit(
            inertia * state.velocity
            + self.cognitive * r1 * (state.own_best - x)
            + self.social * r2 * (state.best - x),
            problem,
        )
        x = x + self.time_step * velocity
        if problem.bounds is not None:
            velocity = jnp.where(problem.clip(x) == x, velocity, self.rebound * velocity)
        if self.mutation_probability is not None:
            chances = jnp.full(self.population, self.mutation_probability)
            x = redraw(jax.random.fold_in(key, 1), x, chances, problem.bounds)
        return x, state.replace(velocity=velocity)

    def tell(
        self, key: PRNGKeyArray, state: PSOState, population: Population, fitness: PerIndividual
    ) -> PSOState:
        return state.replace(population=population, fitness=fitness).remembering()

    def _limit(self, velocity: Population, space: Problem) -> Population:
        limit = self.max_velocity
        if limit is None and space.bounds is not None:
            limit = (space.bounds[1] - space.bounds[0]) / self.time_step
        return velocity if limit is None else jnp.clip(velocity, -limit, limit)


pso = PSO
