"""Fitness: what a search selects on. Lower is better."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.control import trained
from hijax.algorithms.protocol import Algorithm, State, Status, check_algorithm, failures_last
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import Pytree, static
from hijax.problems.allowance import Allowance
from hijax.problems.losses import LOSSES
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population


class Evaluation(NamedTuple):
    """A population, and for each individual its loss, its fitness and what finding them cost."""

    population: Population
    losses: PerIndividual
    fitness: PerIndividual
    costs: Any
    status: Any = Status.RUNNING.value


class Fitness(Pytree):
    """An individual's fitness: by default the problem's objective at its weights.

    Args:
        loss: Another loss to select on, such as "sae".
        trainer: An algorithm that first trains the individual. Its cost counts.
        trainer_steps: The most steps that the trainer takes. It takes fewer where a budget
            would otherwise not cover two generations.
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
        if self.trainer is not None:
            check_algorithm("trainer", self.trainer)
        checks.count("trainer_steps", self.trainer_steps)

    @property
    def is_objective(self) -> bool:
        return self.loss is None and self.trainer is None

    def prepare(self, problem: Problem) -> Self:
        if self.loss is not None and problem.net is None:
            raise InputError("A fitness with its own loss needs a network. Use loss=None.")
        return self.replace(trainer=prepare_trainer(self.trainer, problem, self.trainer_steps))

    def footprint(self, problem: Problem) -> int:
        return self.trainer.footprint(problem) if self.trainer else problem.footprint

    def __call__(
        self,
        key: PRNGKeyArray,
        population: Population,
        problem: Problem,
        wanted: Array | None = None,
    ) -> Evaluation:
        if self.trainer is None:
            found = Evaluation(population, problem.losses(population, wanted), jnp.zeros(()), 1)
        else:
            end = train_each(self.trainer, self.trainer_steps, key, population, problem)
            found = Evaluation(end.weights, end.loss, jnp.zeros(()), end.cost, end.status)
        fitness, costs = found.losses, found.costs
        if self.loss is not None:
            fitness, costs = problem.scored_by(self.loss).losses(found.population), costs + 1
        fitness = failures_last(problem.objective(found.population, fitness))
        if self.trainer is None or self.keep_trained:
            return found._replace(fitness=fitness, costs=costs)
        return Evaluation(population, problem.losses(population), fitness, costs + 1, found.status)


def prepare_trainer(trainer: Algorithm | None, problem: Problem, steps: int) -> Algorithm | None:
    """`trainer`, ready to train the individuals of a search."""
    if trainer is not None and problem.calls_python:
        raise InputError("With python=True a search cannot train its individuals. Drop trainer=.")
    return trainer and trainer.prepare(problem, steps)


def train_each(
    trainer: Algorithm, steps: Any, key: PRNGKeyArray, population: Population, problem: Problem
) -> State:
    """The last state of a run from each individual. Together they spend half the budget at most."""
    size = len(population)
    inner = problem.allowing(Allowance(steps, problem.allowed.budget / (2 * size) - 2))

    def train(pair: tuple[PRNGKeyArray, Array]) -> State:
        end = trained(trainer, pair[0], inner.starting_at(pair[1]))
        return State(**{name: getattr(end, name) for name in State.__dataclass_fields__})

    return problem.map(train, (jax.random.split(key, size), population), trainer.footprint(problem))
