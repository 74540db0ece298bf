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
from hijax.kernels.draws import to_one_hot, uniform
from hijax.networks.mlp import MLP
from hijax.operators.units import replace_unit, replacement_cost
from hijax.problems.problem import Problem
from hijax.problems.rows import Rows
from hijax.problems.task import Scalar, Weights

NEWCOMER_SCALES = (0.55, 3.3)
"""A network's first weights are U(-1, 1) times the lower of these; later ones span the range."""
NEW_UNIT_SCALE = 0.3
SHRINK = 0.9
"""A child's weights are its parent's times this, which draws units back out of saturation."""
TOLERATED = 1.5
"""A child takes its parent's place unless its objective is this many times the parent's."""
IMPROVED = 0.9
"""A child has failed unless its objective is below this share of its parent's."""


class MemeticState(State):
    parent: Weights
    parent_objective: Scalar  # infinite while there is no parent
    failures: Array  # in a row; below 0, it counts the newcomers that are still to come
    births: Array
    trainee: LMState
    age: Array
    checked_objective: Scalar


class MemeticLM(Algorithm):
    """A line of networks, each trained by LM and then mutated in one hidden unit.

    One network trains at a time, and a step is one of its trials. Once it stalls, or falls too
    far behind its parent, it may take the parent's place. The parent's next child has a
    little-needed unit drawn afresh. A line that no longer improves is begun again from a random
    newcomer. It never stops of itself: give the run `steps`, a `budget` or a `target`.

    Only a `hijax.MLP` has units to replace. On anything else, a child has one weight drawn afresh.

    Args:
        population: How many newcomers compete to begin each line.
        patience: A line ends after this many failed children in a row. With 0 every network is a
            newcomer.
        window: The trials between checks on the trainee.
        lookahead: It trains on if, at its pace since the last check, this many more trials would
            take it a margin below both its parent and itself.
        margin: That margin in log objective, for the first network. The n-th gets 1 / n of it,
            so that long plateaus are crossed in the end.
        trainer: The local step: `corrected_lm` or `lm`.

    Examples:
        >>> problem = hijax.problems.parity(6)
        >>> result = hijax.run(hijax.memetic_lm(), problem, steps=5000, target=1e-4)
        >>> hijax.Status(result.status.item()).name
        'TARGET'
    """

    population: int = 1
    patience: int = 10
    window: int = 7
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
        return self.trainer.footprint(problem)

    def init(self, key: PRNGKeyArray, problem: Problem) -> MemeticState:
        first = problem.start
        if first is None:
            first = self._draw(key, problem, NEWCOMER_SCALES[0])
        trainee = self.trainer.init(key, problem.starting_at(first))
        state = MemeticState.empty(
            problem,
            parent=trainee.current,
            parent_objective=jnp.array(jnp.inf, float),
            failures=-jnp.int32(self.population),
            births=jnp.int32(1),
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
        lag = jnp.maximum(jnp.log(trainee.objective / state.parent_objective), 0)
        hopeful = pace * self.lookahead > lag + self.margin / state.births
        checked = jnp.where(due, trainee.objective, state.checked_objective)
        state = state.replace(age=state.age + 1, checked_objective=checked)

        stalled = (due & ~hopeful) | ~trainee.running
        return when(stalled, lambda state: self._breed(key, self._admit(state), problem), state)

    def _admit(self, state: MemeticState) -> MemeticState:
        """Judge the trainee against its parent, or a newcomer against the best one before it."""
        child, to_beat, is_child = state.trainee, state.parent_objective, state.failures >= 0
        admitted = child.objective < jnp.where(is_child, TOLERATED, 1) * to_beat
        improved = is_child & (child.objective < IMPROVED * to_beat)
        failures = jnp.where(improved, 0, state.failures + 1)
        objective = jnp.where(admitted, child.objective, to_beat)
        ends = (failures >= self.patience) | jnp.isinf(objective)
        return state.replace(
            parent=jnp.where(admitted, child.current, state.parent),
            parent_objective=jnp.where(ends, jnp.inf, objective),
            failures=jnp.where(ends, -jnp.int32(self.population), failures),
        )

    def _breed(self, key: PRNGKeyArray, state: MemeticState, problem: Problem) -> MemeticState:
        """Make the next trainee: the parent's child, or a newcomer."""
        draw_key, mutate_key, scale_key = jax.random.split(key, 3)
        (low, high), is_new = NEWCOMER_SCALES, state.failures < 0
        scale = jnp.where(is_new, low * (high / low) ** uniform(scale_key), NEW_UNIT_SCALE)
        fresh = self._draw(draw_key, problem, scale)
        child, cost = _mutate(mutate_key, state.parent, fresh, problem)
        trainee = self.trainer.init(key, problem.starting_at(jnp.where(is_new, fresh, child)))
        return _following(state, trainee, trainee.cost + cost).replace(
            births=state.births + 1,
            age=jnp.int32(0),
            checked_objective=trainee.objective,
        )

    def _draw(self, key: PRNGKeyArray, problem: Problem, scale: Array | float) -> Weights:
        (weights,) = problem.starting_at(None).sample(key, 1, self.trainer.initializer)
        task, net = problem.train, problem.net
        if not (isinstance(task, Rows) and isinstance(net, MLP)):
            return weights
        # The first layer's sums then have one spread, whatever the inputs' number and size.
        spread = jnp.sqrt(jnp.sum(task.x**2) / (2 * task.rows))
        (matrix, biases), *rest = net.layers(scale * weights)
        return problem.clip(net.joined([(matrix / (spread + (spread == 0)), biases), *rest]))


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
