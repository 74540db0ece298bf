"""A user's own algorithms, operators, networks and functions.

What such code computes can change while the object stays the same, as when it reads a variable
that the user has since set. So it is traced afresh for each call, and known by its program.
"""

import contextlib
import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax
import numpy as np

from hijax.algorithms.control import started, stepped
from hijax.algorithms.protocol import Algorithm
from hijax.core import checks
from hijax.core.copies import digest, on_a_copy
from hijax.core.errors import InputError
from hijax.core.programs import refuse_if_forked
from hijax.core.pytree import Pytree, nodes
from hijax.engine import steps
from hijax.engine.arrays import as_arrays, shapes_of
from hijax.networks.network import Network
from hijax.problems.allowance import Allowance
from hijax.problems.problem import Problem


class Code(NamedTuple):
    """An algorithm and a problem without their numbers, as they were when a call began.

    Attributes:
        algorithm: The structure to trace, and likewise `problem`.
        key: Equal for any two that compute the same from the same numbers.
        digest: Of the user's code alone, and the same in every process.
    """

    algorithm: Any
    problem: Any
    key: Hashable
    digest: str = ""


def holds_own_code(tree: Any) -> bool:
    """Whether it holds code that its name does not pin down, as hijax's and optax's names do."""
    return any(_is_own(type(node) if isinstance(node, Pytree) else node) for node in nodes(tree))


def read(algorithm: Algorithm, problem: Problem, dtype: np.dtype) -> Code:
    """The code as it is now. It is refused if it breaks the protocol, or is not repeatable."""
    refuse_if_forked()
    pair = as_arrays(algorithm, dtype), as_arrays(problem, dtype)
    structures = tuple(map(jax.tree.structure, pair))
    trial: Callable[..., Any]
    known: tuple[Any, ...]
    if holds_own_code(algorithm):
        trial, known = _first_step, ()
    elif holds_own_code(problem):
        bare = problem.replace(train=None, validation=problem.validation and 0, test=None)
        trial, known = _evaluations, (structures[0], jax.tree.structure(bare))
    else:
        return Code(*structures, key=structures)  # type: ignore[misc]

    def traced(pair: tuple[Algorithm, Problem]) -> tuple[Any, str]:
        return pair, _repeatable(trial, dtype, *pair)

    copied, program = traced(pair) if problem.calls_python else on_a_copy(traced, pair)
    mark = digest([program])
    if "callback" in program:  # the Python that it calls is not in the program, nor ours to copy
        return Code(*structures, key=object(), digest=mark)  # type: ignore[misc]
    return Code(*map(jax.tree.structure, copied), key=(*known, mark), digest=mark)  # type: ignore[misc]


def loss_program(problem: Problem) -> str:
    """What a function or a loss of the user's computes, whatever the network and the dtype."""
    task = as_arrays(problem, _FLOAT64).train
    if problem.net is None:

        def loss(task: Any, seed: Any, weights: Any) -> Any:
            return task.replace(key=steps.step_key(seed, 0)).total(weights)

        shape: tuple[int, ...] = (task.dim,)
    else:

        def loss(task: Any, seed: Any, outputs: Any) -> Any:  # type: ignore[misc]
            return task.total_of(outputs)

        shape = (task.output_count, task.rows)
    given = np.uint32(0), np.broadcast_to(0.0, shape)
    return on_a_copy(lambda task: _lowered(loss, _FLOAT64, task, *given), task)


_FLOAT64 = np.dtype(np.float64)


def _is_own(code: Any) -> bool:
    known = str(getattr(code, "__module__", "")).startswith(("hijax.", "optax."))
    is_function = callable(code) and (not known or "<" in getattr(code, "__qualname__", "<"))
    return is_function or isinstance(code, Network)


@functools.lru_cache(maxsize=4096)
def _seen(mark: str) -> list[bool]:
    return []


def _repeatable(trial: Callable[..., Any], dtype: np.dtype, *pair: Any) -> str:
    program = _lowered(trial, dtype, *pair, np.uint32(0))
    if not (checked := _seen(digest([program]))):
        # Numbers that Python draws become constants, so two traces then differ.
        if program != _lowered(trial, dtype, *pair, np.uint32(0)):
            raise InputError(
                "Your code gives other numbers each time that it is called, as with np.random. JAX "
                "calls it once, so every step and seed would get the same draw. Draw with "
                "jax.random, from the key that an operator, a step or a noisy function is given."
            )
        checked.append(True)
    return program


def _lowered(function: Callable[..., Any], dtype: np.dtype, *trees: Any) -> str:
    def afresh(*arguments: Any) -> Any:  # JAX would reuse its trace of `function` itself
        return function(*arguments)

    with jax.enable_x64(dtype == np.float64), checks.traceable():
        traced = jax.jit(afresh, keep_unused=True).trace(*shapes_of(trees))
        return traced.lower(lowering_platforms=("cpu",)).as_text()


def _first_step(algorithm: Algorithm, problem: Problem, seed: Any) -> Any:
    key, limit = steps.step_key(seed, 0), seed.astype(float)
    problem = problem.allowing(Allowance(limit, limit))
    start = started(algorithm, key, problem)
    state = stepped(algorithm, key, start, problem)
    test_loss = problem.test and problem.test_loss(state.weights)
    return start, state, steps.curves_of(state), state.awaits_a_stage, test_loss


def _evaluations(_: Algorithm, problem: Problem, seed: Any) -> Any:
    """All that a built-in algorithm can get from the user's code in a problem."""
    key = steps.step_key(seed, 0)
    problem, task = problem.with_key(key), problem.train
    (weights,) = problem.starting_at(None).sample(key, 1)
    facts = task.residuals_per_row, task.is_penalised, task.curvature, problem.net is None
    held_out = [rows.total(weights) for rows in (problem.validation, problem.test) if rows]
    with contextlib.suppress(Exception):  # not every function has a gradient
        return problem.loss_and_gradient(weights), held_out, facts
    return problem.loss(weights), held_out, facts
