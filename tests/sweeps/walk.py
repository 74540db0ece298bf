"""A user's algorithm that compiles quickly, and records a draw of each step as a curve."""

import jax
import jax.numpy as jnp

import hijax


class WalkState(hijax.State):
    draw: jax.Array

    def curves(self):
        return {"draw": self.draw}


class Walk(hijax.Algorithm):
    scale: float = 1.0
    drift: float = 0.0

    def init(self, key, problem):
        return self.step(key, WalkState.empty(problem, draw=jnp.zeros(())), problem)

    def step(self, key, state, problem):
        noise = jax.random.uniform(key, (problem.dim,), minval=-1, maxval=1)
        weights = state.weights + self.scale * noise + self.drift
        return state.offer(problem, weights, problem.loss(weights)).spend(1).replace(draw=noise[0])
