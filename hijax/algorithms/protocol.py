"""What every algorithm is: an immutable pytree with pure `init` and `step` for one run."""

import enum
import inspect
from typing import Any, Self

import chex
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, PRNGKeyArray

from hijax.core.errors import InputError
from hijax.core.pytree import Pytree, nodes
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population, Scalar, Weights


class Status(enum.IntEnum):
    """Why a run stopped."""

    RUNNING = 0
    """It has not. No finished run has this status."""
    MAX_STEPS = 1
    """It took all its steps or epochs."""
    TARGET = 2
    """Its loss reached the target."""
    BUDGET = 3
    """Its next step would have cost more than the budget."""
    CONVERGED = 4
    """The algorithm could improve no further."""
    EARLY_STOPPED = 5
    """Its validation loss stopped falling."""
    DIVERGED = 6
    """It blew up. It keeps the best finite weights that it had."""
    NO_TURN = 7
    """The budget ended it before its last stage had taken a step."""
    NEGATIVE_FITNESS = 8
    """Roulette selection met a fitness below 0."""
    BAD_SELECTION = 9
    """A selection returned an index that no individual has."""


MISTAKES = {
    Status.NO_TURN: (
        "The budget ran out before the last stage could take a step, so the weights would be "
        "untrained. Raise the budget, or lower generations= or lengths=. Left unset, generations "
        "shrinks to fit."
    ),
    Status.NEGATIVE_FITNESS: (
        "selection 'roulette' weighs by 1 / fitness, and a fitness is negative. Use "
        "selection='rank', which no shift of the loss affects."
    ),
    Status.BAD_SELECTION: "selection must return indices from 0 to the population less one.",
}
"""The statuses that `run` and `sweep` raise as errors. They show only in a run's values."""


class State(Pytree):
    """What every state carries. An algorithm subclasses it to add its own fields.

    Attributes:
        weights: The weights that the run would return now.
        loss: The problem's loss at those weights.
        score: What chose them: the validation loss, else the fitness, else the objective.
        cost: Forward passes over the training rows so far.
        status: A `Status`.
        steps_taken: The steps so far.
        cost_rest: What rounding took from `cost`, which in float32 can be whole passes.
        own_status: Where a limit has ended a run of `solve`, its status without that limit.
    """

    weights: Weights
    loss: Scalar
    score: Scalar
    cost: Scalar
    status: Int[Array, ""]
    steps_taken: Any = np.int32(0)
    cost_rest: Any = 0.0
    own_status: Any = None

    @classmethod
    def empty(cls, problem: Problem, **fields: Any) -> Self:
        """A state that has been offered no weights yet, with the subclass's `fields`."""
        return cls(
            weights=problem.clip(jnp.zeros(problem.dim)),
            loss=jnp.array(jnp.inf, float),
            score=jnp.array(jnp.inf, float),
            cost=jnp.zeros(()),
            status=jnp.int32(Status.RUNNING),
            steps_taken=jnp.int32(0),
            cost_rest=jnp.zeros(()),
            **fields,
        )

    @property
    def running(self) -> Array:
        return self.status == Status.RUNNING.value

    @property
    def mistaken(self) -> Array:
        """Whether the status is one of the `MISTAKES`."""
        return self.status >= min(MISTAKES).value

    @property
    def awaits_a_stage(self) -> Any:
        """Whether a stage has yet to take its first step."""
        return False

    @property
    def is_a_check(self) -> Any:
        """Whether the last step counts as a check for early stopping."""
        return True

    def offer(
        self, problem: Problem, weights: Weights, loss: Scalar, fitness: Scalar | None = None
    ) -> Self:
        """Keep `weights` if they are finite, in bounds, and score better than those held."""
        chex.assert_shape(weights, (problem.dim,), exception_type=InputError)
        if problem.bounds is not None:
            loss = jnp.where(problem.contains(weights), loss, jnp.inf)
        if problem.validation is not None:
            score = problem.validation_loss(weights)
        else:
            score = problem.objective(weights, loss) if fitness is None else fitness
        return self.keep_better(weights, loss, score).spend(problem.validation_cost)

    def offer_best(
        self,
        problem: Problem,
        population: Population,
        losses: PerIndividual,
        fitness: PerIndividual | None = None,
    ) -> Self:
        """`offer` the individual whose fitness, by default its objective, is lowest."""
        fitness = problem.objective(population, losses) if fitness is None else fitness
        if problem.bounds is not None:
            fitness = jnp.where(problem.contains(population), fitness, jnp.inf)
        best = jnp.argmin(failures_last(fitness))
        return self.offer(problem, population[best], losses[best], fitness[best])

    def keep_better(self, weights: Weights, loss: Scalar, score: Scalar) -> Self:
        """Keep `weights` if they are finite and `score` is below the one held."""
        finite = jnp.isfinite(loss + score) & jnp.isfinite(weights).all()
        better = finite & (score < self.score)
        return self.replace(
            weights=jnp.where(better, weights, self.weights),
            loss=jnp.where(better, loss, self.loss),
            score=jnp.where(better, score, self.score),
        )

    def spend(self, cost: Any) -> Self:
        """Add `cost` forward passes."""
        if self.cost.dtype == jnp.float64:
            return self.replace(cost=self.cost + cost)
        # Knuth's two-sum, which finds what the addition rounds away.
        added = cost + self.cost_rest
        total = self.cost + added
        counted = total - self.cost
        return self.replace(cost=total, cost_rest=self.cost - (total - counted) + (added - counted))

    def spent_since(self, earlier: "State") -> Scalar:
        """The forward passes that it has spent since it was `earlier`."""
        return (self.cost - earlier.cost) + (self.cost_rest - earlier.cost_rest)

    def overspends(self, problem: Problem, more: Any = 0) -> Array:
        """Whether its cost, with `more` added, is over the budget."""
        _, budget, budget_rest, _ = problem.allowed
        return (self.cost - budget) + (self.cost_rest - budget_rest) + more > 0

    def stop_if(self, condition: Any, status: Status) -> Self:
        """End the run with `status` where `condition` holds, unless it has ended already."""
        return self.replace(status=jnp.where(condition & self.running, status.value, self.status))

    def sharing_mistake(self, status: Array) -> Self:
        """With the `status` of some inner run, if that is one of the `MISTAKES`."""
        worst = jnp.max(jnp.int32(status))
        return self.replace(status=jnp.where(worst >= min(MISTAKES).value, worst, self.status))

    def curves(self) -> dict[str, Scalar]:
        """Numbers to record at each step, beside the loss and the cost."""
        return {}


class Algorithm(Pytree):
    """An algorithm's settings, and its two steps. Numbers are traced; mark sizes `static`."""

    def __init_subclass__(cls) -> None:
        # A dataclass skips a field without a type, even where it overrides a parent's default.
        for name, value in vars(cls).items():
            is_setting = isinstance(value, int | float | None) and name.islower() and name[0] != "_"
            if is_setting and name not in inspect.get_annotations(cls):
                raise InputError(f"{cls.__name__}.{name} needs a type, as in {name}: float = 0.5.")
        super().__init_subclass__()

    def __new__(cls, *_: Any, **settings: Any) -> Self:
        cls._check_names(settings)
        return super().__new__(cls)

    def init(self, key: PRNGKeyArray, problem: Problem) -> State:
        """The state of one run before its first step."""
        raise NotImplementedError

    def step(self, key: PRNGKeyArray, state: Any, problem: Problem) -> State:
        """The state of one run after one more step."""
        raise NotImplementedError

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        """Called once before compiling, to refuse an unfit problem or to fit settings to it."""
        return self

    def paced(self, problem: Problem, state: State | None = None) -> Self:
        """With an unset `horizon` filled in: the steps that the run's limits leave it in all."""
        if getattr(self, "horizon", 0) is not None or problem.allowance is None:
            return self
        steps, cost = (0, 0.0) if state is None else (state.steps_taken, state.cost)
        return self._with(horizon=problem.allowance.horizon(jnp.asarray(steps), jnp.asarray(cost)))

    @property
    def plans_ahead(self) -> bool:
        """Whether its steps depend on the run's limits, leaving aside any inner algorithm's."""
        return getattr(self, "horizon", 0) is None

    def footprint(self, problem: Problem) -> int:
        """Roughly the floats that one step of one run touches. The engine sizes blocks by it."""
        return getattr(self, "population", 1) * problem.footprint


def failures_last(fitness: Array) -> Array:
    """`fitness` with infinity for every value that is not finite, so that none can win."""
    return jnp.where(jnp.isfinite(fitness), fitness, jnp.inf)


def follows_limits(algorithm: Algorithm) -> bool:
    """Whether a short run of it differs from the beginning of a long one."""
    return any(isinstance(node, Algorithm) and node.plans_ahead for node in nodes(algorithm))


def check_algorithm(argument: str, value: Any) -> None:
    """Require an algorithm."""
    if not isinstance(value, Algorithm):
        raise InputError(
            f"{argument} must be like hijax.lm(), with its brackets, not {value!r:.80}."
        )
