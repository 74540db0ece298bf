"""Expected wall time and cost to target, for `memetic_lm`, its rivals and its ablations."""

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import rivals
from cases import Case

import hijax
from hijax.analysis import expected_running_time

OURS = "memetic_lm"

ALLOWANCE = 2.0
"""Processor seconds for a rival that is not the fastest. It runs as many seeds as fit."""

SLOW, ATTEMPTS = 0.2, 6
"""Where LM is expected to take over so many seconds, each of its seeds makes so many attempts."""

ABLATIONS: dict[str, dict[str, Any]] = {
    "as it is": {},
    "toolbox LM inside": {"trainer": hijax.lm()},
    "no corrections": {"corrections": 0},
    "no doublings": {"doublings": 0},
    "even damping": {"output_damping": 1.0},
    "outputs not solved": {"solve_outputs": False},
    "restarts, no mutation": {"patience": 0},
    "no racing": {"lookahead": 1e4},
    "population 1": {"population": 1},
    "population 8": {"population": 8},
}
ABLATION_LIMIT = 10
"""An ablated run stops at this many times the expected cost of the whole method."""


class Entry(NamedTuple):
    algorithm: hijax.Algorithm
    seeds: int
    budget: float
    steps: int | None = None

    def run(self, case: Case, seeds: Any) -> tuple[Any, Any]:
        """Each run's cost, and whether it reached the target."""
        limits = {"target": case.target, "budget": self.budget, "every": 2**30}
        result = hijax.run(self.algorithm, case.problem, seeds, self.steps, **limits)
        return result.cost[:, -1].values, (result.status == hijax.Status.TARGET).values

    def rounds(self) -> list[np.ndarray]:
        """Its seeds in equal parts, which share a compile."""
        return np.array_split(np.arange(self.seeds), 1 + (self.seeds >= 32))


def entries(plans: dict[str, Any], seeds: int) -> dict[str, Entry]:
    """Who runs on a problem, on how many seeds and with what budget."""
    field = {OURS: Entry(hijax.memetic_lm(), seeds, plans[rivals.LM]["budget"])}
    for name, plan in plans.items():
        fitting = max(2 * int(ALLOWANCE / plan["seconds"] / 2), rivals.RIVALS[name].seeds)
        count = seeds if name == rivals.LM else min(fitting, seeds)
        field[name] = Entry(rivals.build(name, plan), count, plan["budget"])
    lm = plans[rivals.LM]
    if lm["period"] and lm["seconds"] > SLOW * rivals.RIVALS[rivals.LM].limit:
        field[rivals.LM] = field[rivals.LM]._replace(steps=ATTEMPTS * (lm["period"] + 1))
    return field


def compile_all(case: Case, field: dict[str, Entry]) -> None:
    def start(entry: Entry) -> None:
        for seeds in {len(part): part for part in entry.rounds()}.values():
            entry._replace(steps=1).run(case, seeds)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(start, field.values()))


def timings(case: Case, plans: dict[str, Any], seeds: int) -> dict[str, Any]:
    """Each method's `seconds` and `cost` to target."""
    field = entries(plans, seeds)
    measured = _race(case, field)
    lm = measured[rivals.LM]
    if lm["solved"]:  # its attempts are independent, so a stopped run loses nothing
        share = lm["solved"] / lm["seeds"]
        lm.update(seconds=lm["seconds"] / share, cost=lm["cost"] / share, is_bound=False)
    # A baseline that may beat LM gets more time, and if it does, every seed.
    for name in rivals.BASELINES:
        entry = field[name]
        while measured[name]["seconds"] < lm["seconds"]:
            if measured[name]["is_bound"]:
                entry = entry._replace(budget=2 * entry.budget)
            elif entry.seeds < seeds:
                entry = entry._replace(seeds=seeds)
            else:
                break
            measured |= _race(case, {name: entry})
    return measured


def _race(case: Case, field: dict[str, Entry]) -> dict[str, Any]:
    """Time the methods in turns, so that a drift in the machine's speed falls on all alike."""
    compile_all(case, field)
    seconds: dict[str, float] = defaultdict(float)
    runs = defaultdict(list)
    turns = [(n, name, seeds) for name in field for n, seeds in enumerate(field[name].rounds())]
    for _, name, seeds in sorted(turns, key=lambda turn: turn[0]):
        began = time.perf_counter()
        runs[name].append(field[name].run(case, seeds))
        seconds[name] += time.perf_counter() - began
    summaries = {
        name: _summary(*map(np.concatenate, zip(*runs[name], strict=True))) for name in field
    }
    return {
        name: {**each, "seconds": seconds[name] / each["seeds"]} for name, each in summaries.items()
    }


def _summary(cost: np.ndarray, solved: np.ndarray) -> dict[str, Any]:
    """Means over all runs. Where some run was stopped short, they are lower bounds."""
    return {
        "seeds": len(cost),
        "solved": int(solved.sum()),
        "cost": float(cost.mean()),
        "is_bound": not solved.all(),
        "cost_interval": expected_running_time(cost, solved)[1:] if solved.any() else None,
    }


def ablation(case: Case, plans: dict[str, Any], seeds: int) -> dict[str, Any]:
    """The cost to target of each variant."""
    measured, budget = {}, plans[rivals.LM]["budget"]
    for name, settings in ABLATIONS.items():
        entry = Entry(hijax.with_settings(hijax.memetic_lm(), settings), seeds, budget)
        measured[name] = _summary(*entry.run(case, seeds))
        if not settings:
            budget = ABLATION_LIMIT * measured[name]["cost"]
    return measured
