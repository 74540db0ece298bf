"""HI, the hybrid intelligence algorithm: a genetic algorithm with backpropagation inside."""

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.ga import GA, GAState
from hijax.core import checks
from hijax.kernels.draws import uniform
from hijax.operators.backprop import bp_operator
from hijax.problems.problem import GRADIENT_COST, Problem


class HI(GA):
    """A genetic algorithm in which some children also take a pass of backpropagation.

    It takes every argument of `ga`, and:

    Args:
        bp_probability: P_BP, each child's chance of the BP operator.
        learning_rate: The operator's step size, on ½ error² for one row at a time.

    Examples:
        >>> result = hijax.run(hijax.hi(), hijax.problems.xor(), seeds=8, steps=1000, target=1e-20)

    References:
        Li and Zhao (2005), Study on improving the convergence of genetic neural networks.
    """

    bp_probability: float = 0.5
    learning_rate: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.probability("bp_probability", self.bp_probability)
        checks.number("learning_rate", self.learning_rate, low=0)

    def step(self, key: PRNGKeyArray, state: GAState, problem: Problem) -> GAState:
        breed_key, fitness_key, bp_key = jax.random.split(key, 3)

        # Selection, crossover with probability Pc, mutation with probability Pm.
        children = self.breed(breed_key, state, problem)

        # With probability P_BP, the BP operator, whose result replaces the child.
        drawn = uniform(bp_key, self.population) < self.bp_probability
        trained = bp_operator(children, problem.within(self.bounds), self.learning_rate)
        children = jnp.where(drawn[:, None], trained, children)
        state = state.spend(GRADIENT_COST * drawn.sum())

        # Evaluation. The previous best replaces the worst.
        return self.survive(fitness_key, children, state, problem)


hi = HI
