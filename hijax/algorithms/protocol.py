"""What every algorithm is: an immutable pytree with pure `init` and `step` for one run."""

import enum
import inspect
from typing import Any, Self

import jax.numpy as jnp
from jaxtyping import Array, Int, PRNGKeyArray

from hijax.core.errors import InputError
from hijax.core.pytree import Pytree
from hijax.problems.problem import PerIndividual, Population, Problem
from hijax.problems.rows import Scalar, Weights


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


class State(Pytree):
    """What every state carries. An algorithm subclasses it to add its own fields.

    Attributes:
        weights: The weights that the run would return now.
        loss: The problem's loss at those weights.
        score: What chose them: the validation loss, else the fitness, else the objective.
        cost: Forward passes over the training rows so far.
        status: A `Status`.
    """

    weights: Weights
    loss: Scalar
    score: Scalar
    cost: Scalar
    status: Int[Array, ""]

    @classmethod
    def empty(cls, problem: Problem, **fields: Any) -> Self:
        """A state that has been offered no weights yet, with the subclass's `fields`."""
        return cls(
            weights=problem.clip(jnp.zeros(problem.dim)),
            loss=jnp.array(jnp.inf, float),
            score=jnp.array(jnp.inf, float),
            cost=jnp.zeros(()),
            status=jnp.int32(Status.RUNNING),
            **fields,
        )

    @property
    def running(self) -> Array:
        return self.status == Status.RUNNING.value

    def offer(
        self, problem: Problem, weights: Weights, loss: Scalar, fitness: Scalar | None = None
    ) -> Self:
        """Keep `weights` if they are finite and score better than those held."""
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
        return self.replace(cost=self.cost + cost)

    def stop_if(self, condition: Any, status: Status) -> Self:
        """End the run with `status` where `condition` holds, unless it has ended already."""
        return self.replace(status=jnp.where(condition & self.running, status.value, self.status))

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
        """Called once before compiling: refuse an unfit problem, and fill an unset `horizon`."""
        if getattr(self, "horizon", 0) is not None:
            return self
        if steps is None:
            raise InputError(f"{type(self).__name__} needs horizon=, or steps= for the run.")
        return self.replace(horizon=steps)

    def footprint(self, problem: Problem) -> int:
        """Roughly the floats that one step of one run touches. The engine sizes blocks by it."""
        return getattr(self, "population", 1) * problem.footprint


def failures_last(fitness: Array) -> Array:
    """`fitness` with infinity for every value that is not finite, so that none can win."""
    return jnp.where(jnp.isfinite(fitness), fitness, jnp.inf)
