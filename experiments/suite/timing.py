"""Runs to a target, and what they took in wall time and in cost."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from cases import Case

import hijax

ALLOWANCE, MOST_SEEDS = 3.0, 1000
"""A method whose runs all succeed gets further seeds, up to so many seconds or seeds."""


class Batch(NamedTuple):
    """One call of `hijax.run`."""

    seconds: float
    cost: np.ndarray
    solved: np.ndarray


class Entry(NamedTuple):
    """A method on a problem. Each run stops at the target, or failing that at `budget`."""

    algorithm: hijax.Algorithm
    case: Case
    seeds: int
    budget: float = 1e9

    def run(self, first_seed: int = 0, steps: int | None = None) -> Batch:
        """At least `seeds` runs: as many as fill every core's blocks, so that none is padding."""
        problem, hardware = self.case.problem, hijax.Hardware.find()
        prepared = self.algorithm.prepare(problem, steps)
        full = hardware.threads * hardware.block_size(self.seeds, prepared, problem, np.float64)
        seeds = range(first_seed, first_seed + full * -(-self.seeds // full))
        limits = {"target": self.case.target, "budget": self.budget, "every": 2**30}
        began = time.perf_counter()
        result = hijax.run(self.algorithm, problem, seeds, steps, **limits)
        seconds = time.perf_counter() - began
        solved = result.status == hijax.Status.TARGET
        return Batch(seconds, result.cost[:, -1].values, solved.values)

    def seconds_per_cost(self) -> float:
        """The wall time that a unit of cost takes, from runs that have no target."""
        endless = self._replace(case=self.case._replace(target=-1.0))
        steps, batch = 1, endless.run(steps=0)
        while steps == 1 or batch.seconds < 0.15:
            steps, batch = 3 * steps, endless.run(steps=steps)
        return batch.seconds / float(batch.cost.sum())


def race(field: Mapping[str, Entry]) -> dict[str, dict[str, Any]]:
    """Time the methods in turns, so that a drift in the machine's speed falls on all alike."""
    for entry in field.values():
        entry.run(steps=0)  # compiles
    batches = {name: [entry.run()] for name, entry in field.items()}
    while waiting := [name for name in field if _deserves_more(batches[name])]:
        for name in waiting:
            batches[name].append(field[name].run(sum(len(each.cost) for each in batches[name])))
    return {name: summary(batches[name]) for name in field}


def _deserves_more(batches: list[Batch]) -> bool:
    so_far = summary(batches)
    seeds = so_far["seeds"]
    return not so_far["is_bound"] and seeds < MOST_SEEDS and seeds * so_far["seconds"] < ALLOWANCE


def summary(batches: list[Batch]) -> dict[str, Any]:
    """Means over all runs. Where some run was stopped short, they are lower bounds."""
    seconds, costs, solved = zip(*batches, strict=True)
    cost, successes = np.concatenate(costs), int(np.concatenate(solved).sum())
    return {
        "seeds": len(cost),
        "solved": successes,
        "is_bound": successes < len(cost),
        "seconds": sum(seconds) / len(cost),
        "cost": float(cost.mean()),
        "relative_error": float(cost.std(ddof=1) / cost.mean() / np.sqrt(len(cost))),
    }
