"""What a result must know of its problem for a comparison to be fair."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np

from hijax.algorithms.protocol import Algorithm, follows_limits
from hijax.core.copies import content_digest, digest, name_of
from hijax.engine import own_code
from hijax.problems.functions import Function, PythonFunction
from hijax.problems.per_seed import PerSeed
from hijax.problems.problem import Problem
from hijax.problems.rows import Rows


def problem_digests(problems: Sequence[Problem]) -> list[str]:
    """For problems that share their code, marks that are equal where their losses compare.

    A mark covers the function or the loss, its arguments, the training rows and the bounds. Any
    test rows have a second one, after a slash. The network, the penalty, the start and the
    validation rows are ways to solve a problem, so they are left out.
    """
    code = _code(problems[0])
    return [
        digest([code, *_contents((problem.train, problem.bounds and _box(problem)))])
        + (f"/{digest(_contents(problem.test))}" if problem.test else "")
        for problem in problems
    ]


def family_digest(problems: PerSeed) -> str:
    """One mark for all the seeds' problems, which the first two stand for."""
    first, second = (problem_digests([problems.make(seed)])[0].split("/") for seed in (0, 1))
    return "/".join(digest(pair) for pair in zip(first, second, strict=True))


def facts(algorithm: Algorithm, problem: Problem, mark: str) -> dict[str, Any]:
    """What a result records for comparisons, given its problem's digest."""
    return {
        "problem_digest": mark,
        "problem_minimum": None if problem.minimum is None else float(problem.minimum),
        "follows_limits": int(follows_limits(algorithm)),
    }


def _code(problem: Problem) -> str:
    task = problem.train
    if isinstance(task, PythonFunction):
        return f"{task.dim} {content_digest((task.call.function, task.call.args))}"
    assert isinstance(task, Rows | Function)
    code = task.loss if isinstance(task, Rows) else task.function
    if own_code.holds_own_code(code):
        return own_code.loss_program(problem)
    return code if isinstance(code, str) else f"{task.dim} {name_of(code)}"


def _box(problem: Problem) -> list[np.ndarray]:
    return [np.broadcast_to(end, problem.dim) for end in problem.box]


def _contents(tree: Any) -> Iterator[Any]:
    for leaf in jax.tree.leaves(tree):
        yield str(np.shape(leaf))
        yield np.ascontiguousarray(leaf, np.float64).data.cast("B") if np.size(leaf) else b""
