"""What makes two sweeps the same sweep, so that a folder never mixes the runs of both."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np

from hijax.algorithms.settings import describe
from hijax.engine import loop
from hijax.engine.grid import Grid, Group, to_json
from hijax.engine.request import Stopping, form
from hijax.pytree import Pytree


def identify(grid: Grid, stopping: Stopping, dtype: np.dtype, code: bool) -> dict[str, Any]:
    """All that decides a seed's result, as JSON values. `code` says whether to cover the user's."""
    algorithms = describe([group.algorithms for group in grid.groups])
    problems = {id(group.problem): group.problem for group in grid.groups}.values()
    summaries = [problem.summary() for problem in problems]
    # Read as floats, so that 1 and 1.0 are one setting.
    exact = json.loads(to_json([grid.places, algorithms, summaries]), parse_int=float)
    arrays = (np.asarray(leaf, np.float64) for leaf in jax.tree.leaves(list(problems)))
    foreign = {
        (form(group.algorithms[0]), form(group.problem)): group
        for group in grid.groups
        if code and _is_foreign((group.algorithms[0], group.problem))
    }
    identity = {
        **dataclasses.asdict(stopping),
        "dtype": dtype.name,
        "grid": list(grid.axes.items()),
        "algorithm": grid.along("algorithm", lambda algorithm, _: algorithm),
        "problem": grid.along("problem", lambda _, problem: problem.summary()),
        "settings_digest": digest([to_json(exact).encode()]),
        "data_digest": digest(array.tobytes() for array in arrays),
        "code_digest": digest(_program(group, dtype).encode() for group in foreign.values()),
    }
    return json.loads(to_json(describe(identity)))


def difference(stored: Any, asked: Any, name: str = "") -> str | None:
    """The first way in which two identities differ, in words."""
    if isinstance(stored, dict) and isinstance(asked, dict):
        found = (difference(stored.get(key), asked.get(key), key) for key in stored | asked)
        return next(filter(None, found), None)
    if stored == asked or to_json(stored) == to_json(asked):  # NaN is not equal to itself
        return None
    return {
        "settings_digest": "an algorithm or a problem has other settings",
        "data_digest": "the problem has other data",
        "code_digest": "your own code differs, or the hijax or JAX that compiles it",
    }.get(name, f"{name} is {to_json(stored):.200} there and {to_json(asked):.200} here")


def digest(parts: Iterable[bytes]) -> str:
    """A short hash of a sequence of byte strings."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part).digest())
    return whole.hexdigest()[:16]


def _is_foreign(node: Any) -> bool:
    """Whether it holds code that its name does not pin down, as hijax's and optax's names do."""
    if isinstance(node, Pytree):
        return _is_foreign((type(node), vars(node)))
    if isinstance(node, jax.tree_util.Partial):
        return _is_foreign((node.func, node.args, node.keywords))
    if isinstance(node, dict | tuple | list):
        return any(map(_is_foreign, node.values() if isinstance(node, dict) else node))
    if not callable(node):
        return False
    known = str(getattr(node, "__module__", "")).startswith(("hijax.", "optax."))
    return not known or "<" in getattr(node, "__qualname__", "<")


def _program(group: Group, dtype: np.dtype) -> str:
    """The computation of a first step. It holds every constant that the user's code closes over."""

    def first_step(algorithm: Any, problem: Any, seed: Any) -> Any:
        key = loop.step_key(seed, 0)
        return algorithm.step(key, algorithm.init(key, problem), problem)

    arguments = jax.tree.map(
        lambda leaf: jax.ShapeDtypeStruct(np.shape(leaf), dtype),
        (group.algorithms[0], group.problem),
    )
    with jax.enable_x64(dtype == np.float64):
        traced = jax.jit(first_step).trace(*arguments, np.uint32(0))
        return traced.lower(lowering_platforms=("cpu",)).as_text()
