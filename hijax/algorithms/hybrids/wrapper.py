"""The base of an algorithm that takes another's steps, and adds something to each."""

from typing import Any, Self

from hijax.algorithms.protocol import Algorithm, State, check_algorithm
from hijax.problems.problem import Problem
from hijax.problems.task import Scalar


class WrapperState(State):
    inner: State

    @classmethod
    def showing(cls, inner: State, **fields: Any) -> Self:
        """The state whose weights, cost and status are those of `inner`."""
        shown = {name: getattr(inner, name) for name in State.__dataclass_fields__}
        return cls(**shown, inner=inner, **fields)

    @property
    def awaits_a_stage(self) -> Any:
        return self.inner.awaits_a_stage

    @property
    def is_a_check(self) -> Any:
        return self.inner.is_a_check

    def curves(self) -> dict[str, Scalar]:
        return self.inner.curves()


class Wrapper(Algorithm):
    algorithm: Algorithm

    def __post_init__(self) -> None:
        check_algorithm("algorithm", self.algorithm)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        return self.replace(algorithm=self.algorithm.prepare(problem, steps))

    def footprint(self, problem: Problem) -> int:
        return self.algorithm.footprint(problem)
