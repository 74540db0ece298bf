"""What a user asks of the engine, checked before anything compiles."""

import dataclasses
import importlib.metadata
import json
import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hijax.algorithms.protocol import Algorithm
from hijax.core import checks
from hijax.core.errors import InputError, unknown_name
from hijax.core.machine import check_memory
from hijax.core.pytree import form
from hijax.core.settings import describe, to_json
from hijax.engine.hardware import Hardware
from hijax.engine.steps import Limits
from hijax.problems.problem import Problem

DEFAULT_STEPS = 1000
MAX_STEPS = 2**31 - 1
MAX_SEED = 2**32 - 1
VERSIONS = {f"{name}_version": importlib.metadata.version(name) for name in ("jax", "optax")} | {
    "hijax_version": importlib.metadata.version("hi-jax")
}


def seed_array(seeds: Any) -> np.ndarray:
    """The seeds that a count or a sequence stands for."""
    if isinstance(seeds, numbers.Number):
        checks.count("seeds", seeds)
        checks.number("seeds", seeds, 1, MAX_SEED)
        count = int(seeds)  # type: ignore[call-overload]
        check_memory(32 * count, f"{count:,} seeds alone", "Ask for fewer.")
        return np.arange(count, dtype=np.uint32)
    array = np.asarray(list(seeds) if isinstance(seeds, Iterable) else seeds)
    if array.ndim != 1 or array.dtype.kind not in "iu" or array.min() < 0 or array.max() > MAX_SEED:
        raise InputError(f"seeds must be a count, or a list of whole numbers from 0 to {MAX_SEED}.")
    if len(np.unique(array)) < len(array):
        raise InputError("seeds must not repeat: a repeated run would count twice in statistics.")
    return array.astype(np.uint32)


def float_dtype(dtype: Any) -> np.dtype:
    """float32 or float64, from its name or type."""
    name = dtype if isinstance(dtype, str) else getattr(dtype, "__name__", str(dtype))
    if name not in ("float64", "float32"):
        raise unknown_name("dtype", dtype, ("float64", "float32"))
    return np.dtype(name)


def check_problems(problems: Sequence[Any]) -> None:
    """Require problems that can share a compile."""
    if not problems or not all(isinstance(problem, Problem) for problem in problems):
        raise InputError("problem must be a hijax.Problem, or a list of them.")
    if len(set(map(form, problems))) > 1:
        raise InputError(
            "The problems in a list must share their network, loss, options and number of rows. "
            "Pad the shorter ones, with row_weights of 0. For one function with other numbers, "
            "use args=."
        )


@dataclasses.dataclass(frozen=True)
class Stopping:
    """When runs stop, and how often they are recorded."""

    steps: int | None = None
    target: float | None = None
    budget: float | None = None
    every: int = 1

    def __post_init__(self) -> None:
        if self.steps is not None:
            checks.count("steps", self.steps, least=0)
            checks.number("steps", self.steps, 0, MAX_STEPS)
        elif self.budget is None:
            object.__setattr__(self, "steps", DEFAULT_STEPS)
        if self.target is not None:
            checks.number("target", self.target)
        if self.budget is not None:
            checks.positive("budget", self.budget)
        checks.count("every", self.every)

    @property
    def limits(self) -> Limits:
        budget = np.inf if self.budget is None else float(self.budget)
        # A step costs at least one forward pass, so a budget also limits the steps.
        steps = int(min(budget, MAX_STEPS) if self.steps is None else self.steps)
        target = -np.inf if self.target is None else float(self.target)
        return Limits(steps, int(min(self.every, max(steps, 1))), target, budget)


def attributes(
    algorithm: Algorithm, problem: Problem, stopping: Stopping, dtype: np.dtype, hardware: Hardware
) -> dict[str, Any]:
    """A result's settings, versions and device, as values that netCDF can hold."""
    limits = {k: v for k, v in dataclasses.asdict(stopping).items() if v is not None}
    return {
        "algorithm": to_json(describe(algorithm)),
        "problem": json.dumps(problem.summary()),
        **limits,
        "dtype": dtype.name,
        "device": hardware.devices[0].device_kind,
        **VERSIONS,
    }
