"""The rivals, and how each gets its settings, restart period and time limit on a problem."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from cases import Case
from cma_es import CMAES

import hijax

Settings = dict[str, Any]

TUNING_SEED = 1_000_000
"""Tuning uses the seeds from here on, and measuring those from 0."""

LM_TRIALS = 1024
TUNING_SECONDS, HYBRID_SECONDS = 0.4, 3.0
"""The longest that a baseline's tuning run, and a hybrid's measured run, may take."""


class Rival(NamedTuple):
    """How to build it, the settings to choose from, and a run's time limit as a multiple of LM's.

    It is tuned on `seeds` seeds, and measured on at least as many.
    """

    make: Callable[..., hijax.Algorithm]
    choices: tuple[Settings, ...]
    limit: float
    seeds: int


LM = "LM"
BASELINES = {
    LM: Rival(hijax.lm, ({"initializer": "uniform"}, {"initializer": "nguyen_widrow"}), 100, 48),
    "L-BFGS": Rival(hijax.lbfgs, ({},), 2, 4),
    "Adam": Rival(hijax.adam, tuple({"learning_rate": rate} for rate in (0.003, 0.02, 0.1)), 2, 4),
    "CMA-ES": Rival(CMAES, ({},), 2, 4),
}
HYBRIDS = {
    "HI": Rival(hijax.hi, ({},), 20, 2),
    "GA-BP": Rival(hijax.ga_bp, ({},), 20, 2),
    "PSO-BP": Rival(hijax.pso_bp, ({},), 20, 2),
}
RIVALS = BASELINES | HYBRIDS


def plan(case: Case) -> dict[str, Settings]:
    """Each rival's `settings` and `period`, and a run's limit in `seconds` and as a `budget`."""
    expected_cost, lm = _tune(LM, case, steps=LM_TRIALS)
    lm_seconds = expected_cost * _seconds_per_cost(LM, lm, case)
    plans = {}
    for name, rival in RIVALS.items():
        chosen = lm if name == LM else {"settings": rival.choices[0], "period": None}
        seconds = rival.limit * lm_seconds
        pace = _seconds_per_cost(name, chosen, case)
        if name in HYBRIDS:
            seconds = min(seconds, HYBRID_SECONDS)
        elif name != LM:
            _, chosen = _tune(name, case, budget=min(seconds, TUNING_SECONDS) / pace)
        plans[name] = {**chosen, "seconds": seconds, "budget": seconds / pace}
    return plans


def build(name: str, chosen: Settings) -> hijax.Algorithm:
    """The rival, restarted whenever it stops and after its period."""
    return hijax.restart(RIVALS[name].make(**chosen["settings"]), chosen["period"] or 2**30)


def best_period(result: xr.Dataset, target: float) -> tuple[float, int | None]:
    """The lowest expected cost to target that restarting these runs gives, and its period.

    Periods are a factor √2 apart, and must rest on three successes if any do, so that one lucky
    run does not choose. None means that no run should be cut short.
    """
    last = int(result.step[-1])
    periods = np.unique(np.round(last / 2 ** np.arange(0, 8, 0.5)).astype(int))[::-1]
    runs = result.sel(step=periods, method="bfill")
    solved = (runs.loss <= target).sum("seed").values
    if not solved.any():
        return np.inf, None
    enough = solved >= min(3, solved.max())
    expected = np.where(enough, runs.cost.sum("seed") / np.maximum(solved, 1), np.inf)
    best = int(expected.argmin())
    uncut = solved[best] == result.sizes["seed"]
    return float(expected[best]), None if uncut else int(runs.step[best])


def _tune(name: str, case: Case, **limit: Any) -> tuple[float, Settings]:
    """The choice with the lowest expected cost or, if none succeeds, the lowest median loss."""
    tried = []
    for settings in RIVALS[name].choices:
        numbers = range(TUNING_SEED, TUNING_SEED + RIVALS[name].seeds)
        algorithm = build(name, {"settings": settings, "period": None})
        result = hijax.run(algorithm, case.problem, numbers, target=case.target, **limit)
        expected, period = best_period(result, case.target)
        rank = expected, float(result.loss[:, -1].median())
        tried.append((rank, {"settings": settings, "period": period}))
    (expected, _), chosen = min(tried, key=lambda each: each[0])
    return expected, chosen


def _seconds_per_cost(name: str, chosen: Settings, case: Case) -> float:
    """The processor time that a unit of cost takes, from a few short runs."""
    algorithm, seeds = build(name, chosen), RIVALS[name].seeds
    hijax.run(algorithm, case.problem, seeds, steps=1)
    steps, seconds = 1, 0.0
    while seconds < 0.1:
        began = time.process_time()
        result = hijax.run(algorithm, case.problem, seeds, steps=steps, every=steps)
        steps, seconds = 4 * steps, time.process_time() - began
    return seconds / float(result.cost[:, -1].sum())
