"""The rivals, and how each gets its settings and restart period on a problem."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from cases import Case
from timing import Entry

import hijax

Settings = dict[str, Any]

TUNING_SEED = 1_000_000
"""Tuning uses the seeds from here on, and measuring those from 0."""

LM_TRIALS = 1024


class Rival(NamedTuple):
    """How to build it, the settings to choose from, and the runs that each choice is given."""

    make: Callable[..., hijax.Algorithm]
    choices: tuple[Settings, ...] = ({},)
    tuning_seeds: int = 16


LM = "LM"
BASELINES = {
    LM: Rival(hijax.lm, ({"initializer": "uniform"}, {"initializer": "nguyen_widrow"}), 128),
    "L-BFGS": Rival(hijax.lbfgs),
    "Adam": Rival(hijax.adam, tuple({"learning_rate": rate} for rate in (0.003, 0.02, 0.1))),
    "CMA-ES": Rival(hijax.cma_es),
}
HYBRIDS = {"HI": Rival(hijax.hi), "GA-BP": Rival(hijax.ga_bp), "PSO-BP": Rival(hijax.pso_bp)}
RIVALS = BASELINES | HYBRIDS
UNTUNED: Settings = {"settings": {}, "period": None}


def time_limit(lm_seconds: float) -> float:
    """Enough seconds for a baseline's run to show whether it beats LM's expected time."""
    return max(1.25 * lm_seconds, 0.1)


def plan(case: Case) -> dict[str, Settings]:
    """Each rival's `settings` and restart `period`. The hybrids keep their papers'."""
    expected_cost, lm = _tune(LM, case, steps=LM_TRIALS)
    seconds = time_limit(expected_cost * _seconds_per_cost(LM, case))
    tuned = {
        name: _tune(name, case, budget=seconds / _seconds_per_cost(name, case))[1]
        for name in BASELINES
        if name != LM
    }
    return {LM: lm, **tuned, **dict.fromkeys(HYBRIDS, UNTUNED)}


def build(name: str, chosen: Settings) -> hijax.Algorithm:
    """The rival, restarted whenever it stops and after its period."""
    return hijax.restart(RIVALS[name].make(**chosen["settings"]), chosen["period"] or 2**30)


def best_period(result: xr.Dataset, target: float) -> tuple[float, int | None]:
    """The lowest expected cost to target that restarting these runs gives, and its period.

    Periods are a factor √2 apart, and must rest on three successes if any do, so that one lucky
    run does not choose. Without a success there is no period.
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
    return float(expected[best]), int(runs.step[best])


def _tune(name: str, case: Case, **limit: Any) -> tuple[float, Settings]:
    """The choice with the lowest expected cost or, if none succeeds, the lowest median loss."""
    tried = []
    for settings in RIVALS[name].choices:
        numbers = range(TUNING_SEED, TUNING_SEED + RIVALS[name].tuning_seeds)
        algorithm = build(name, {"settings": settings, "period": None})
        result = hijax.run(algorithm, case.problem, numbers, target=case.target, **limit)
        expected, period = best_period(result, case.target)
        rank = expected, float(result.loss[:, -1].median())
        tried.append((rank, {"settings": settings, "period": period}))
    (expected, _), chosen = min(tried, key=lambda each: each[0])
    return expected, chosen


def _seconds_per_cost(name: str, case: Case) -> float:
    return Entry(build(name, UNTUNED), case, RIVALS[name].tuning_seeds).seconds_per_cost()
