"""Memetic LM: HI's idea, with Levenberg–Marquardt as the local step and units as the genes."""

from typing import Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.control import when
from hijax.algorithms.least_squares.corrected_lm import CorrectedLM
from hijax.algorithms.least_squares.lm import LM, LMState
from hijax.algorithms.protocol import Algorithm, State
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import static
from hijax.kernels.draws import to_one_hot, uniform
from hijax.networks.mlp import MLP
from hijax.operators.selection import tournament
from hijax.operators.units import replace_unit, replacement_cost
from hijax.problems.problem import Problem
from hijax.problems.rows import Rows
from hijax.problems.task import PerIndividual, Population, Scalar, Weights

NEWCOMER_SCALES = (0.5, 3.0)
"""A network's first weights are U(-1, 1) times the lower of these; later ones span the range."""
NEW_UNIT_SCALE = 0.3
SHRINK = 0.9
"""A child's weights are its parent's times this, which draws units back out of saturation."""
TOLERATED = 1.5
"""A child takes its parent's place unless its objective is this many times the parent's."""
IMPROVED = 0.9
"""A child has failed unless its objective is below this share of its parent's."""


class MemeticState(State):
    population: Population
    fitness: PerIndividual  # infinite for an empty place
    failures: Array
    births: Array
    place: Array  # the trainee's parent's
    trainee: LMState
    age: Array
    checked_objective: Scalar


class MemeticLM(Algorithm):
    """A population of networks, trained by LM and mutated a hidden unit at a time.

    One individual trains at a time, and a step is one of its trials. It keeps its trained
    weights. Once it stalls, or falls too far behind its parent, a tournament picks the next
    parent, whose child has a little-needed unit drawn afresh. A tournament between empty places
    brings in a random newcomer instead, so a problem that the first individual solves pays for no
    population. It never stops of itself: give the run `steps`, a `budget` or a `target`.

    Only a `hijax.MLP` has units to replace. On anything else, a child has one weight drawn afresh.

    Args:
        population: The number of places.
        patience: An individual is dropped after this many failed children in a row. With 0 every
            individual is a newcomer.
        window: The trials between checks on the trainee.
        lookahead: It trains on if, at its pace since the last check, this many more trials would
            take it a margin below both its parent and itself.
        margin: That margin in log objective, for the first individual. The n-th gets 1 / n of it,
            so that long plateaus are crossed in the end.
        trainer: The local step: `corrected_lm` or `lm`.

    Examples:
        >>> problem = hijax.problems.parity(6)
        >>> result = hijax.run(hijax.memetic_lm(), problem, seeds=10, steps=500, target=1e-4)
    """

    population: int = static(default=2)
    patience: int = 10
    window: int = 10
    lookahead: float = 30.0
    margin: float = 0.13
    trainer: LM = CorrectedLM()

    def __post_init__(self) -> None:
        checks.count("population", self.population)
        checks.count("patience", self.patience, least=0)
        checks.count("window", self.window)
        checks.positive("lookahead", self.lookahead)
        checks.positive("margin", self.margin)
        if not isinstance(self.trainer, LM):
            raise InputError(f"trainer must be like hijax.corrected_lm(), not {self.trainer!r}.")

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        return self.replace(trainer=self.trainer.prepare(problem, None))

    def footprint(self, problem: Problem) -> int:
        return self.trainer.footprint(problem) + self.population * problem.dim

    def init(self, key: PRNGKeyArray, problem: Problem) -> MemeticState:
        first = problem.start
        if first is None:
            first = self._draw(key, problem, NEWCOMER_SCALES[0])
        trainee = self.trainer.init(key, problem.starting_at(first))
        state = MemeticState.empty(
            problem,
            population=jnp.zeros((self.population, problem.dim)),
            fitness=jnp.full(self.population, jnp.inf, float),
            failures=jnp.zeros(self.population, jnp.int32),
            births=jnp.int32(1),
            place=jnp.int32(0),
            trainee=trainee,
            age=jnp.int32(0),
            checked_objective=trainee.objective,
        )
        return _following(state, trainee, trainee.cost)

    def step(self, key: PRNGKeyArray, state: MemeticState, problem: Problem) -> MemeticState:
        trainee = self.trainer.step(key, state.trainee, problem)
        state = _following(state, trainee, trainee.spent_since(state.trainee))

        # The race: will it pass its parent soon, at this pace?
        due = (state.age + 1) % self.window == 0
        pace = jnp.log(state.checked_objective / trainee.objective) / self.window
        lag = jnp.maximum(jnp.log(trainee.objective / state.fitness[state.place]), 0)
        hopeful = pace * self.lookahead > lag + self.margin / state.births
        checked = jnp.where(due, trainee.objective, state.checked_objective)
        state = state.replace(age=state.age + 1, checked_objective=checked)

        stalled = (due & ~hopeful) | ~trainee.running
        return when(stalled, lambda state: self._breed(key, self._admit(state), problem), state)

    def _admit(self, state: MemeticState) -> MemeticState:
        """Judge the trainee against its parent. A newcomer's parent is an empty place."""
        child, here = state.trainee, jnp.arange(self.population) == state.place
        admitted = here & (child.objective < TOLERATED * state.fitness)
        improved = here & (child.objective < IMPROVED * state.fitness)
        failures = jnp.where(improved, 0, state.failures + here)
        fitness = jnp.where(admitted, child.objective, state.fitness)
        return state.replace(
            population=jnp.where(admitted[:, None], child.current, state.population),
            fitness=jnp.where(failures < self.patience, fitness, jnp.inf),
            failures=failures,
        )

    def _breed(self, key: PRNGKeyArray, state: MemeticState, problem: Problem) -> MemeticState:
        """Make the next trainee: the child of a tournament's winner, or a newcomer."""
        select_key, draw_key, mutate_key, scale_key = jax.random.split(key, 4)
        (place,) = tournament(select_key, state.fitness, 1)
        is_empty = jnp.isinf(state.fitness[place])

        low, high = NEWCOMER_SCALES
        scale = jnp.where(is_empty, low * (high / low) ** uniform(scale_key), NEW_UNIT_SCALE)
        fresh = self._draw(draw_key, problem, scale)
        child, cost = _mutate(mutate_key, state.population[place], fresh, problem)

        trainee = self.trainer.init(key, problem.starting_at(jnp.where(is_empty, fresh, child)))
        return _following(state, trainee, trainee.cost + cost).replace(
            births=state.births + 1,
            place=place,
            age=jnp.int32(0),
            checked_objective=trainee.objective,
        )

    def _draw(self, key: PRNGKeyArray, problem: Problem, scale: Array | float) -> Weights:
        (weights,) = problem.starting_at(None).sample(key, 1, self.trainer.initializer)
        return scale * weights if isinstance(problem.net, MLP) else weights


def _following(state: MemeticState, trainee: LMState, cost: Scalar) -> MemeticState:
    state = state.replace(trainee=trainee).spend(cost)
    return state.keep_better(trainee.weights, trainee.loss, trainee.score)


def _mutate(
    key: PRNGKeyArray, parent: Weights, fresh: Weights, problem: Problem
) -> tuple[Weights, float]:
    """`parent` with a hidden unit from `fresh`, or failing that a weight; and what it cost."""
    task, net = problem.train, problem.net
    if isinstance(task, Rows) and isinstance(net, MLP) and len(net.sizes) > 2:
        child = SHRINK * replace_unit(key, parent, fresh, net, task)
        return child, replacement_cost(net, task.rows)
    return jnp.where(to_one_hot(uniform(key), problem.dim), fresh, parent), 0.0


memetic_lm = MemeticLM
