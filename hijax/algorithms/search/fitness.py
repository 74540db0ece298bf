"""Fitness: what a search selects on. Lower is better."""

from typing import Any, NamedTuple, Self

import jax
from jaxtyping import PRNGKeyArray

from hijax.algorithms.control import train
from hijax.algorithms.protocol import Algorithm, failures_last
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import Pytree, static
from hijax.problems.losses import LOSSES
from hijax.problems.problem import PerIndividual, Population, Problem
from hijax.problems.rows import Weights


class Evaluation(NamedTuple):
    """A population, each individual's loss and fitness, and what finding them cost."""

    population: Population
    losses: PerIndividual
    fitness: PerIndividual
    cost: Any


class Fitness(Pytree):
    """An individual's fitness: by default the problem's objective at its weights.

    Args:
        loss: Another loss to select on, such as "sae".
        trainer: An algorithm that first trains the individual. Its cost counts.
        trainer_steps: The most steps that the trainer takes.
        keep_trained: Whether the trained weights replace the individual, or are dropped.

    Examples:
        >>> fitness = hijax.Fitness(loss="sae", trainer=hijax.lm(epochs=20))
        >>> algorithm = hijax.ga(population=10, fitness=fitness)
    """

    loss: str | None = static(default=None)
    trainer: Algorithm | None = None
    trainer_steps: int = 200
    keep_trained: bool = static(default=False)

    def __post_init__(self) -> None:
        if self.loss is not None:
            checks.choice("loss", self.loss, LOSSES)
        if not isinstance(self.trainer, Algorithm | None):
            raise InputError(f"trainer must be an algorithm, not {self.trainer!r}.")
        checks.count("trainer_steps", self.trainer_steps)

    @property
    def is_objective(self) -> bool:
        return self.loss is None and self.trainer is None

    def prepare(self, problem: Problem) -> Self:
        if self.loss is not None and problem.net is None:
            raise InputError("A fitness with its own loss needs a network. Use loss=None.")
        return self.replace(
            trainer=self.trainer and self.trainer.prepare(problem, self.trainer_steps)
        )

    def footprint(self, problem: Problem) -> int:
        return self.trainer.footprint(problem) if self.trainer else problem.footprint

    def __call__(self, key: PRNGKeyArray, population: Population, problem: Problem) -> Evaluation:
        size = len(population)
        if self.trainer is None:
            judged, judged_losses, cost = population, problem.losses(population), size
        else:
            judged, judged_losses, costs = problem.map(
                lambda pair: self._train(pair[0], pair[1], problem),
                (jax.random.split(key, size), population),
                self.footprint(problem),
            )
            cost = costs.sum()
        fitness = judged_losses
        if self.loss is not None:
            fitness, cost = problem.scored_by(self.loss).losses(judged), cost + size
        fitness = failures_last(problem.objective(judged, fitness))
        if self.trainer is None or self.keep_trained:
            return Evaluation(judged, judged_losses, fitness, cost)
        return Evaluation(population, problem.losses(population), fitness, cost + size)

    def _train(self, key: PRNGKeyArray, weights: Weights, problem: Problem) -> tuple[Any, ...]:
        assert self.trainer is not None
        init_key, key = jax.random.split(key)
        start = self.trainer.init(init_key, problem.starting_at(weights))
        end = train(self.trainer, key, start, problem, self.trainer_steps)
        return end.weights, end.loss, end.cost
