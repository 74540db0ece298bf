"""What makes two sweeps the same sweep, so that a folder never mixes the runs of both."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np

from hijax.core.settings import describe
from hijax.engine import own_code
from hijax.engine.request import Stopping, form
from hijax.sweeps.grid import Grid, to_json


def identify(grid: Grid, stopping: Stopping, dtype: np.dtype, code: bool) -> dict[str, Any]:
    """All that decides a seed's result, as JSON values. `code` says whether to cover the user's."""
    algorithms = describe([group.algorithms for group in grid.groups])
    problems = {id(group.problem): group.problem for group in grid.groups}.values()
    summaries = [problem.summary() for problem in problems]
    # Read as floats, so that 1 and 1.0 are one setting.
    exact = json.loads(to_json([grid.places, algorithms, summaries]), parse_int=float)
    arrays = (np.asarray(leaf, np.float64) for leaf in jax.tree.leaves(list(problems)))
    own = {
        (form(group.algorithms[0]), form(group.problem)): group
        for group in grid.groups
        if code and own_code.holds_own_code((group.algorithms[0], group.problem))
    }
    programs = (own_code.program(g.algorithms[0], g.problem, dtype) for g in own.values())
    identity = {
        **dataclasses.asdict(stopping),
        "dtype": dtype.name,
        "grid": list(grid.axes.items()),
        "algorithm": grid.along("algorithm", lambda algorithm, _: algorithm),
        "problem": grid.along("problem", lambda _, problem: problem.summary()),
        "settings_digest": digest([to_json(exact).encode()]),
        "data_digest": digest(array.tobytes() for array in arrays),
        "code_digest": digest(program.encode() for program in programs),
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
