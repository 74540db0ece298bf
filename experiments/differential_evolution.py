"""Differential evolution (Storn and Price, 1997), as an algorithm of your own."""

import jax
import jax.numpy as jnp

import hijax


class Population(hijax.State):
    individuals: jax.Array
    fitness: jax.Array


class DifferentialEvolution(hijax.Algorithm):
    """Each individual competes with a blend of itself and `a + weight (b − c)`."""

    population: int = hijax.static(default=20)  # a size: each value compiles anew
    weight: float = 0.5  # numbers are traced, so a grid of them is one compile
    crossover_probability: float = 0.9

    def init(self, key: jax.Array, problem: hijax.Problem) -> Population:
        individuals = problem.sample(key, self.population)
        unrated = jnp.full(self.population, jnp.inf, float)
        state = Population.empty(problem, individuals=individuals, fitness=unrated)
        return self.compete(state, individuals, problem)

    def step(self, key: jax.Array, state: Population, problem: hijax.Problem) -> Population:
        pick_key, cross_key = jax.random.split(key)
        # Three different others for each individual, as offsets around the population.
        offsets = 1 + jax.random.permutation(pick_key, self.population - 1)[:3, None]
        a, b, c = state.individuals[(jnp.arange(self.population) + offsets) % self.population]
        draws = jax.random.uniform(cross_key, a.shape, jnp.float32)
        crosses = (draws < self.crossover_probability) | (draws == draws.min(1, keepdims=True))
        trials = jnp.where(crosses, a + self.weight * (b - c), state.individuals)
        return self.compete(state, problem.clip(trials), problem)

    def compete(self, state: Population, trials: jax.Array, problem: hijax.Problem) -> Population:
        losses = problem.losses(trials)
        fitness = problem.objective(trials, losses)
        wins = jnp.isfinite(fitness) & (fitness <= state.fitness)
        state = state.replace(
            individuals=jnp.where(wins[:, None], trials, state.individuals),
            fitness=jnp.where(wins, fitness, state.fitness),
        )
        return state.offer_best(problem, trials, losses).spend(self.population)
