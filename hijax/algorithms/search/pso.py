"""Particle swarm optimisation."""

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.core import checks
from hijax.core.pytree import static
from hijax.kernels.draws import coarse_uniform
from hijax.operators.mutation import redraw
from hijax.problems.problem import PerIndividual, Population, Problem
from hijax.problems.rows import Scalar


class PSOState(SearchState):
    position: Population
    velocity: Population
    own_best: Population
    own_best_fitness: PerIndividual

    @property
    def best_fitness(self) -> Scalar:
        return self.own_best_fitness.min()


class PSO(Search):
    """A swarm: `v ← w v + c₁ r₁ (own best − x) + c₂ r₂ (swarm's best − x)`, then `x ← x + τ v`.

    The defaults are the standard constricted swarm. Particles start at rest.

    Args:
        population: The number of particles.
        inertia: w.
        cognitive: c₁.
        social: c₂.
        time_step: τ.
        per_dimension: Whether r₁, r₂ ~ U(0, 1) are drawn for each weight, or once per particle.
        max_velocity: The limit on each component of v. By default, the width of any bounds.
        mutation_probability: A particle's chance of having one weight drawn afresh.
        bounds: `(low, high)` for the positions, which also start within them.
        initializer: "uniform" or "nguyen_widrow".
        fitness: What to select on, if not the loss.

    Examples:
        >>> algorithm = hijax.pso(population=30, bounds=(-5, 5))

    References:
        Kennedy and Eberhart (1995); Clerc and Kennedy (2002) for the constriction.
    """

    inertia: float = 0.7298
    cognitive: float = 1.49618
    social: float = 1.49618
    time_step: float = 1.0
    per_dimension: bool = static(default=True)
    max_velocity: float | None = None
    mutation_probability: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("inertia", "cognitive", "social"):
            checks.number(name, getattr(self, name))
        checks.positive("time_step", self.time_step)
        if self.max_velocity is not None:
            checks.positive("max_velocity", self.max_velocity)
        if self.mutation_probability is not None:
            checks.probability("mutation_probability", self.mutation_probability)

    def init(self, key: PRNGKeyArray, problem: Problem) -> PSOState:
        first = self.first_generation(key, problem)
        return PSOState.empty(
            problem,
            position=first.population,
            velocity=jnp.zeros_like(first.population),
            own_best=first.population,
            own_best_fitness=first.fitness,
            separate_fitness=not self.fitness.is_objective,
        ).record(problem, first)

    def step(self, key: PRNGKeyArray, state: PSOState, problem: Problem) -> PSOState:
        pull_key, mutate_key, fitness_key = jax.random.split(key, 3)
        space = problem.within(self.bounds)

        r1, r2 = coarse_uniform(
            pull_key, 2, self.population, problem.dim if self.per_dimension else 1
        )
        swarm_best = state.own_best[jnp.argmin(state.own_best_fitness)]
        velocity = self._limit(
            self.inertia * state.velocity
            + self.cognitive * r1 * (state.own_best - state.position)
            + self.social * r2 * (swarm_best - state.position),
            space,
        )
        position = space.clip(state.position + self.time_step * velocity)
        if self.mutation_probability is not None:
            chances = jnp.full(self.population, self.mutation_probability)
            position = redraw(mutate_key, position, chances, space.bounds)

        new = self.fitness(fitness_key, position, problem)
        improved = new.fitness < state.own_best_fitness
        return state.replace(
            position=new.population,
            velocity=velocity,
            own_best=jnp.where(improved[:, None], new.population, state.own_best),
            own_best_fitness=jnp.where(improved, new.fitness, state.own_best_fitness),
        ).record(problem, new)

    def _limit(self, velocity: Population, space: Problem) -> Population:
        limit = self.max_velocity
        if limit is None and space.bounds is not None:
            limit = (space.bounds[1] - space.bounds[0]) / self.time_step
        return velocity if limit is None else jnp.clip(velocity, -limit, limit)


pso = PSO
