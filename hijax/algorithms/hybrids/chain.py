"""Algorithms in sequence, each starting from the weights of the one before."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.control import advanced, started, stepped, when
from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.problems.allowance import Allowance
from hijax.problems.problem import Problem
from hijax.problems.task import Scalar

GENERATIONS = 50
"""A stage without a length gets this many steps, or half of the steps or budget that is left."""


class ChainState(State):
    stages: tuple[State, ...]
    current: Array  # the stage whose turn it is
    began: Array  # the steps that were taken before its turn

    def showing(self, index: int, stage: State) -> Self:
        """With stage `index` in a new state, whose weights are now the chain's."""
        return self.replace(
            stages=(*self.stages[:index], stage, *self.stages[index + 1 :]),
            weights=stage.weights,
            loss=stage.loss,
            score=stage.score,
        ).spend(stage.spent_since(self.stages[index]))

    @property
    def in_last_stage(self) -> Array:
        return self.current == len(self.stages) - 1

    @property
    def awaits_a_stage(self) -> Array:
        return ~self.in_last_stage | self.stages[-1].awaits_a_stage

    @property
    def is_a_check(self) -> Array:
        return self.in_last_stage & self.stages[-1].is_a_check

    def curves(self) -> dict[str, Scalar]:
        merged: dict[str, Scalar] = {}
        for index, stage in enumerate(self.stages):
            for name, value in stage.curves().items():
                merged[name] = jnp.where(self.current >= index, value, merged.get(name, jnp.nan))
        return merged


class Chain(Algorithm):
    """Made by `chain` and `then_train`."""

    stages: tuple[Algorithm, ...]
    lengths: tuple[int | None, ...]

    def __post_init__(self) -> None:
        if len(self.stages) < 2 or not all(isinstance(s, Algorithm) for s in self.stages):
            raise InputError("stages must be two or more algorithms, such as hijax.ga().")
        given: Any = self.lengths
        self._set(lengths=tuple(given) if isinstance(given, Sequence) else (given,))
        if len(self.lengths) != len(self.stages) - 1:
            raise InputError(
                f"lengths must give the steps of each stage but the last: {len(self.stages) - 1} "
                f"numbers, not {len(self.lengths)}."
            )
        for length in self.lengths:
            if length is not None:
                checks.count("lengths", length, least=0)

    @property
    def plans_ahead(self) -> bool:
        return any(length is None for length in self.lengths)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        left = None if checks.is_traced(steps, self.lengths) else steps
        stages = []
        for stage, length in zip(self.stages, self.lengths, strict=False):
            if length is None:
                length = GENERATIONS if left is None else min(GENERATIONS, left // 2)
            stages.append(stage.prepare(problem, length))
            left = None if left is None else left - length
        if left is not None and steps and left <= 0:
            raise InputError(
                f"The earlier stages take {steps - left:,} steps and the run has {steps:,}, so the "
                "last stage would get none. Raise steps, or lower generations= or lengths=. Left "
                "unset, generations shrinks to fit."
            )
        last = self.stages[-1].prepare(problem, left and max(left, 0))
        return self.replace(stages=(*stages, last))

    def footprint(self, problem: Problem) -> int:
        return max(stage.footprint(problem) for stage in self.stages)

    def init(self, key: PRNGKeyArray, problem: Problem) -> ChainState:
        first = started(self.stages[0], key, problem.allowing(self._share(0, problem.allowed)))
        later = [jax.eval_shape(lambda s=s: started(s, key, problem)) for s in self.stages[1:]]
        stages = jax.tree.map(jnp.zeros_like, (first, *later))
        state = ChainState.empty(problem, stages=stages, current=jnp.int32(0), began=jnp.int32(0))
        return state.showing(0, first).sharing_mistake(first.status)

    def step(self, key: PRNGKeyArray, state: ChainState, problem: Problem) -> ChainState:
        def own(index: int, state: ChainState) -> Problem:
            left = problem.allowed.after(state.began, state.spent_since(state.stages[index]))
            return problem.allowing(self._share(index, left))

        def is_over(index: int, state: ChainState) -> Array:
            stage = state.stages[index]
            used_up = state.steps_taken - state.began >= own(index, state).allowed.steps
            # A stage that was given its length waits that out, at no cost.
            return used_up | ~stage.running if self.lengths[index] is None else used_up

        def begin(index: int, state: ChainState) -> ChainState:
            state = state.replace(current=jnp.int32(index), began=state.steps_taken)
            handed_on = own(index, state).starting_at(state.weights)
            first_key = jax.random.fold_in(key, 2**31 + index)
            return state.showing(index, started(self.stages[index], first_key, handed_on))

        def advance(index: int, state: ChainState) -> ChainState:
            # Only a stage with a share of the budget stops at its end. Otherwise the run does.
            shares = index < len(self.lengths) and self.lengths[index] is None
            arguments = self.stages[index], key, state.stages[index], own(index, state)
            return state.showing(index, (advanced if shares else stepped)(*arguments))

        def is_due(index: int, state: ChainState) -> Array:
            return (state.current == index) & state.stages[index].running

        for index in range(len(self.lengths)):
            over, before = is_over(index, state), state.stages[index]
            state = when(is_due(index, state) & ~over, partial(advance, index), state)
            discarded = before.running & (state.stages[index].steps_taken == before.steps_taken)
            hands_on = (state.current == index) & (over | discarded)
            state = when(hands_on, partial(begin, index + 1), state)
        last = len(self.lengths)
        state = when(is_due(last, state), partial(advance, last), state)

        status = jnp.where(state.in_last_stage, state.stages[-1].status, Status.RUNNING.value)
        state = state.replace(steps_taken=state.steps_taken + 1, status=status)
        return state.sharing_mistake(jnp.stack([stage.status for stage in state.stages]))

    def _share(self, index: int, left: Allowance) -> Allowance:
        """What stage `index` may use of what was `left` when its turn came."""
        if index == len(self.lengths):
            return left
        if self.lengths[index] is not None:
            return left._replace(steps=self.lengths[index])
        steps = jnp.fmin(GENERATIONS, jnp.floor(left.steps / 2))
        return left._replace(steps=steps, budget=left.budget / 2, budget_rest=0.0)


def chain(*stages: Algorithm, lengths: int | Sequence[int]) -> Chain:
    """Run algorithms one after another. A budget covers them all.

    Args:
        *stages: The algorithms. Each starts from the weights that the one before returned.
        lengths: The steps of each stage but the last, which takes the remaining steps.
            A run whose steps or budget would leave the last stage no turn is refused.

    Examples:
        >>> swarm_then_lm = hijax.chain(hijax.pso(), hijax.lm(), lengths=50)
        >>> bool(hijax.run(swarm_then_lm, hijax.problems.xor(), steps=100).loss[0, -1] < 1e-10)
        True
    """
    return Chain(stages=stages, lengths=lengths)  # type: ignore[arg-type]
