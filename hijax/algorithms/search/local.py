"""Local search: a little training for some of the individuals that a search proposes."""

from typing import Any, Self

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.protocol import Algorithm, Status, check_algorithm
from hijax.algorithms.search.fitness import prepare_trainer, train_each
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import Pytree
from hijax.kernels.draws import uniform
from hijax.operators.backprop import bp_operator
from hijax.problems.problem import GRADIENT_COST, Problem
from hijax.problems.task import PerIndividual, Population


class LocalSearch(Pytree):
    """Made by `with_local_search`."""

    bp_probability: float = 0.5
    learning_rate: float | None = None
    trainer: Algorithm | None = None
    trainer_steps: int = 1

    def __post_init__(self) -> None:
        checks.probability("bp_probability", self.bp_probability)
        checks.count("trainer_steps", self.trainer_steps)
        if self.learning_rate is not None:
            checks.number("learning_rate", self.learning_rate, low=0)
        if self.trainer is not None:
            check_algorithm("trainer", self.trainer)
            if self.learning_rate is not None:
                raise InputError("learning_rate is the BP operator's. Give a trainer its own.")

    def prepare(self, problem: Problem) -> Self:
        return self.replace(trainer=prepare_trainer(self.trainer, problem, self.trainer_steps))

    def __call__(
        self, key: PRNGKeyArray, population: Population, problem: Problem
    ) -> tuple[Population, PerIndividual, Any]:
        """The population with its drawn individuals trained, what each cost, and their statuses."""
        drawn = uniform(key, len(population)) < self.bp_probability
        if self.trainer is None:
            weights = bp_operator(population, problem, self.learning_rate)
            cost, status = GRADIENT_COST, Status.RUNNING.value
        else:
            train_key = jax.random.fold_in(key, 1)
            end = train_each(self.trainer, self.trainer_steps, train_key, population, problem)
            weights, cost, status = end.weights, end.cost, end.status  # type: ignore[assignment]
        return jnp.where(drawn[:, None], weights, population), drawn * cost, status
