"""Record values of your own at each step of any algorithm."""

from collections.abc import Callable
from typing import Any

from jaxtyping import PRNGKeyArray

from hijax.algorithms.control import started, stepped
from hijax.algorithms.hybrids.wrapper import Wrapper, WrapperState
from hijax.algorithms.protocol import Algorithm, State
from hijax.core.errors import InputError
from hijax.core.pytree import static
from hijax.problems.problem import Problem
from hijax.problems.task import Scalar

Watcher = Callable[[Any, Problem], Scalar]


class WatchState(WrapperState):
    seen: dict[str, Scalar]

    def curves(self) -> dict[str, Scalar]:
        return {**super().curves(), **self.seen}


class Watch(Wrapper):
    """Made by `watch`."""

    watchers: tuple[tuple[str, Watcher], ...] = static()

    def init(self, key: PRNGKeyArray, problem: Problem) -> WatchState:
        return self._look(started(self.algorithm, key, problem), problem)

    def step(self, key: PRNGKeyArray, state: WatchState, problem: Problem) -> WatchState:
        return self._look(stepped(self.algorithm, key, state.inner, problem), problem)

    def _look(self, inner: State, problem: Problem) -> WatchState:
        seen = {name: watcher(inner, problem) for name, watcher in self.watchers}
        return WatchState.showing(inner, seen=seen)


def watch(algorithm: Algorithm, **curves: Watcher) -> Watch:
    """`algorithm`, with more curves in its result. They cost nothing, and never steer a run.

    Args:
        algorithm: Any algorithm.
        **curves: For each name, a JAX function from `(state, problem)` to one number.

    Examples:
        >>> watched = hijax.watch(hijax.lm(), damping=lambda state, problem: state.damping)
        >>> hijax.run(watched, hijax.problems.xor(), steps=5).damping.values[0, 0].item()
        0.001
    """
    for name, watcher in curves.items():
        if not callable(watcher):
            raise InputError(f"{name} must be a function of (state, problem), not {watcher!r}.")
    return Watch(algorithm=algorithm, watchers=tuple(curves.items()))
