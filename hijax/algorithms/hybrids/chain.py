"""Algorithms in sequence, each starting from the weights of the one before."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.control import when
from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.problems.problem import Problem
from hijax.problems.rows import Scalar


class ChainState(State):
    stages: tuple[State, ...]
    taken: Array

    def showing(self, index: int, stage: State) -> Self:
        """With stage `index` in a new state, whose weights are now the chain's."""
        stages = (*self.stages[:index], stage, *self.stages[index + 1 :])
        return self.replace(
            stages=stages,
            weights=stage.weights,
            loss=stage.loss,
            score=stage.score,
            cost=sum(each.cost for each in stages[: index + 1]),
        )

    def curves(self) -> dict[str, Scalar]:
        merged: dict[str, Scalar] = {}
        for stage in self.stages:
            for name, value in stage.curves().items():
                merged[name] = jnp.where(stage.cost > 0, value, merged.get(name, jnp.nan))
        return merged


class Chain(Algorithm):
    """Made by `chain`."""

    stages: tuple[Algorithm, ...]
    lengths: tuple[int, ...]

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
            checks.count("lengths", length, least=0)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        remaining = None if steps is None else max(steps - sum(self.lengths), 0)
        pairs = zip(self.stages, (*self.lengths, remaining), strict=True)
        return self.replace(stages=tuple(stage.prepare(problem, n) for stage, n in pairs))

    def footprint(self, problem: Problem) -> int:
        return max(stage.footprint(problem) for stage in self.stages)

    def init(self, key: PRNGKeyArray, problem: Problem) -> ChainState:
        first = self.stages[0].init(key, problem)
        shapes = [jax.eval_shape(stage.init, key, problem) for stage in self.stages[1:]]
        waiting = jax.tree.map(jnp.zeros_like, shapes)
        state = ChainState.empty(problem, stages=(first, *waiting), taken=jnp.int32(0))
        return state.showing(0, first)

    def step(self, key: PRNGKeyArray, state: ChainState, problem: Problem) -> ChainState:
        def begin(index: int, state: ChainState) -> ChainState:
            handed_on = problem.starting_at(state.weights)
            stage = self.stages[index].init(jax.random.fold_in(key, 2**31 + index), handed_on)
            return state.showing(index, stage)

        def advance(index: int, state: ChainState) -> ChainState:
            return state.showing(index, self.stages[index].step(key, state.stages[index], problem))

        starts = [0, *accumulate(self.lengths)]
        for index, (start, end) in enumerate(zip(starts, [*starts[1:], jnp.inf], strict=True)):
            if index:
                state = when(state.taken == start, partial(begin, index), state)
            # A stage that stops early waits out its length, at no cost.
            due = (start <= state.taken) & (state.taken < end) & state.stages[index].running
            state = when(due, partial(advance, index), state)
        status = jnp.where(state.taken >= starts[-1], state.stages[-1].status, Status.RUNNING.value)
        return state.replace(taken=state.taken + 1, status=status)


def chain(*stages: Algorithm, lengths: int | Sequence[int]) -> Chain:
    """Run algorithms one after another. A budget covers them all.

    Args:
        *stages: The algorithms. Each starts from the weights that the one before returned.
        lengths: The steps of each stage but the last, which takes the remaining steps.

    Examples:
        >>> swarm_then_lm = hijax.chain(hijax.pso(), hijax.lm(), lengths=50)
    """
    return Chain(stages=stages, lengths=lengths)  # type: ignore[arg-type]
