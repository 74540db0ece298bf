"""A user's own algorithms, operators and functions: finding them, and holding them to the rules."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

from hijax.algorithms.protocol import Algorithm, State
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import Pytree
from hijax.engine import loop
from hijax.problems.problem import Problem


def holds_own_code(tree: Any) -> bool:
    """Whether it holds code that its name does not pin down, as hijax's and optax's names do."""
    return any(_is_own(type(node) if isinstance(node, Pytree) else node) for node in _nodes(tree))


def program(algorithm: Algorithm, problem: Problem, dtype: np.dtype) -> str:
    """The computation of a first step. It holds every constant that the user's code closes over."""
    return _lowered(_first_step, dtype, algorithm, problem)


def check(algorithm: Algorithm, problem: Problem, dtype: np.dtype) -> None:
    """Refuse own code that breaks the protocol, or that a seed would not repeat."""
    if holds_own_code((algorithm, problem)):
        leaves, structure = jax.tree.flatten((algorithm, problem))
        _check_once(structure, tuple(map(np.shape, leaves)), dtype)


@functools.lru_cache(maxsize=256)
def _check_once(structure: Any, shapes: tuple[tuple[int, ...], ...], dtype: np.dtype) -> None:
    algorithm, problem = structure.unflatten(np.broadcast_to(0.0, shape) for shape in shapes)
    trials: list[tuple[Any, ...]] = [(_first_loss, dtype, problem)] * holds_own_code(problem)
    # Innermost first, so that a fault in a stage is not blamed on its chain.
    for node in reversed(list(_nodes(algorithm))):
        is_whole = node is algorithm and holds_own_code(node)
        if is_whole or (isinstance(node, Algorithm) and _is_own(type(node))):
            trials.append((_first_step, dtype, node, problem))
    # Numbers that Python draws become constants, so two traces then differ.
    if any(_lowered(*trial) != _lowered(*trial) for trial in trials):
        raise InputError(
            "Your code gives other numbers each time that it is called, as with np.random. JAX "
            "calls it once, so every step and seed would get the same draw. Draw with jax.random, "
            "from the key that an operator or a step is given."
        )


def _nodes(node: Any) -> Iterator[Any]:
    if isinstance(node, jax.tree_util.Partial):
        node = (node.func, node.args, node.keywords)
    yield node
    parts = vars(node) if isinstance(node, Pytree) else node
    if isinstance(parts, dict | tuple | list):
        for part in parts.values() if isinstance(parts, dict) else parts:
            yield from _nodes(part)


def _is_own(code: Any) -> bool:
    known = str(getattr(code, "__module__", "")).startswith(("hijax.", "optax."))
    return callable(code) and (not known or "<" in getattr(code, "__qualname__", "<"))


def _lowered(function: Callable[..., Any], dtype: np.dtype, *trees: Any) -> str:
    def afresh(*arguments: Any) -> Any:  # JAX would reuse its trace of `function` itself
        return function(*arguments)

    arguments = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(np.shape(leaf), dtype), trees)
    with jax.enable_x64(dtype == np.float64), checks.traceable():
        traced = jax.jit(afresh).trace(*arguments, np.uint32(0))
        return traced.lower(lowering_platforms=("cpu",)).as_text()


def _first_loss(problem: Problem, seed: Any) -> Any:
    return problem.losses(problem.sample(loop.step_key(seed, 0), 1))


def _first_step(algorithm: Algorithm, problem: Problem, seed: Any) -> State:
    name, key = type(algorithm).__name__, loop.step_key(seed, 0)
    start = _state(f"{name}.init", algorithm.init(key, problem))
    state = _state(f"{name}.step", algorithm.step(key, start, problem))
    for field in vars(start) | vars(state):
        before, after = (_types(getattr(each, field, None)) for each in (start, state))
        if before != after:
            raise InputError(
                f"{name}.step turns the state's {field} from {before} into {after}. "
                "It must keep the shapes and dtypes that init gave."
            )
    if state.cost is start.cost:
        raise InputError(f"{name}.step spends nothing. Add its cost with state.spend(passes).")
    return state


def _state(method: str, returned: Any) -> State:
    if not isinstance(returned, State):
        raise InputError(f"{method} must return a hijax.State, not a {type(returned).__name__}.")
    return returned


def _types(tree: Any) -> str:
    types = map(jax.typeof, jax.tree.leaves(tree))
    return ", ".join(f"{each.dtype}{list(each.shape)}" for each in types) or "nothing"
