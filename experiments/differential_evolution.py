import jax
import jax.numpy as jnp

import hijax


class DifferentialEvolution(hijax.Search):
    weight: float = 0.5  # numbers are traced, so a grid of them is one compile
    crossover_probability: float = 0.9

    def ask(self, key, state, problem):
        pick_key, cross_key = jax.random.split(key)
        # Three different others for each individual, as offsets around the population.
        offsets = 1 + jax.random.permutation(pick_key, self.population - 1)[:3, None]
        a, b, c = state.population[(jnp.arange(self.population) + offsets) % self.population]
        draws = jax.random.uniform(cross_key, a.shape, jnp.float32)
        crosses = (draws < self.crossover_probability) | (draws == draws.min(1, keepdims=True))
        return jnp.where(crosses, a + self.weight * (b - c), state.population), state

    def tell(self, key, state, population, fitness):
        wins = fitness <= state.fitness
        return state.replace(
            population=jnp.where(wins[:, None], population, state.population),
            fitness=jnp.where(wins, fitness, state.fitness),
        )
