"""What makes two sweeps the same sweep, so that a folder never mixes the runs of both."""

import dataclasses
import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from hijax.core.copies import digest
from hijax.core.settings import describe, to_json
from hijax.engine.request import VERSIONS, Stopping
from hijax.sweeps.grid import Grid

COMPUTING = ("kernels", "networks", "problems", "operators", "algorithms", "engine")
"""The folders whose code decides what a seed gives."""


def identify(
    grid: Grid, stopping: Stopping, dtype: np.dtype, code_digests: Sequence[str]
) -> dict[str, Any]:
    """All that decides a seed's result, as JSON values."""
    algorithms = describe([group.algorithms for group in grid.groups])
    problems = {id(group.problem): group.problem for group in grid.groups}.values()
    summaries = [problem.summary() for problem in problems]
    # Read as floats, so that 1 and 1.0 are one setting.
    exact = json.loads(to_json([grid.places, algorithms, summaries]), parse_int=float)
    arrays = (np.asarray(leaf, np.float64) for leaf in jax.tree.leaves(list(problems)))
    identity = {
        "computed_by": computed_by(),
        **dataclasses.asdict(stopping),
        "dtype": dtype.name,
        "grid": list(grid.axes.items()),
        "algorithm": grid.along("algorithm", lambda algorithm, _: algorithm),
        "problem": grid.along("problem", lambda _, problem: problem.summary()),
        "settings_digest": digest([to_json(exact)]),
        "data_digest": digest(array.tobytes() for array in arrays),
        "code_digest": digest(code_digests),
    }
    return json.loads(to_json(describe(identity)))


@functools.cache
def computed_by() -> str:
    """The libraries' versions, and a digest that also tells two checkouts of one version apart."""
    root = Path(__file__).parents[1]
    files = sorted(file for folder in COMPUTING for file in (root / folder).rglob("*.py"))
    versions = (f"{name.removesuffix('_version')} {each}" for name, each in VERSIONS.items())
    return f"{', '.join(versions)} ({digest(file.read_text('utf-8') for file in files)[:8]})"


def refusal(stored: dict[str, Any], asked: dict[str, Any]) -> str | None:
    """Why the sweep `asked` for cannot go on with the one that is `stored`, if it cannot."""
    began = stored.get("computed_by", "hijax 0.1.0")
    if began != asked["computed_by"]:
        return (
            f"was begun with {began}, whose runs may differ from those of {asked['computed_by']}. "
            "It still loads and reports. To add runs, use those versions or another folder."
        )
    change = _difference(stored, asked)
    return change and f"holds another sweep: {change}. Use another folder."


def _difference(stored: Any, asked: Any, name: str = "") -> str | None:
    if isinstance(stored, dict) and isinstance(asked, dict):
        found = (_difference(stored.get(key), asked.get(key), key) for key in stored | asked)
        return next(filter(None, found), None)
    if stored == asked or to_json(stored) == to_json(asked):  # NaN is not equal to itself
        return None
    return {
        "settings_digest": "an algorithm or a problem has other settings",
        "data_digest": "the problem has other data",
        "code_digest": "your own code, or what it reads, differs",
    }.get(name, f"{name} is {to_json(stored):.200} there and {to_json(asked):.200} here")
