"""Expected wall time and cost to target, for `memetic_lm`, its rivals and its ablations."""

from typing import Any

import numpy as np
import rivals
from cases import Case
from rivals import BASELINES, HYBRIDS, LM
from timing import Entry, race, summary

import hijax

OURS = "memetic_lm"

HYBRID_LIMIT, HYBRID_SECONDS = 30, (0.15, 0.75)
"""A hybrid's run stops at this many times our expected time, kept within these seconds."""

SCOUTS = 16
"""The seeds of a rival, until it shows that it may beat LM."""

ABLATIONS: dict[str, dict[str, Any]] = {
    "as it is": {},
    "toolbox LM inside": {"trainer": hijax.lm()},
    "no corrections": {"corrections": 0},
    "no doublings": {"doublings": 0},
    "even damping": {"output_damping": 1.0},
    "outputs not solved": {"solve_outputs": False},
    "restarts, no mutation": {"patience": 0},
    "no racing": {"lookahead": 1e4},
    "population 4": {"population": 4},
}
ABLATION_LIMIT = 10
"""An ablated run stops at this many times the expected cost of the whole method."""


def timings(case: Case, plans: dict[str, Any], seeds: int) -> dict[str, Any]:
    """Each method's `seconds` and `cost` to target. Ours and LM's runs are never stopped short."""
    field = {name: Entry(rivals.build(name, plan), case, seeds) for name, plan in plans.items()}
    measured = race({OURS: Entry(hijax.memetic_lm(), case, seeds), LM: field.pop(LM)})
    lm_seconds = measured[LM]["seconds"]
    hybrid_limit = float(np.clip(HYBRID_LIMIT * measured[OURS]["seconds"], *HYBRID_SECONDS))
    for name, entry in field.items():
        limit = hybrid_limit if name in HYBRIDS else rivals.time_limit(lm_seconds)
        entry = entry._replace(seeds=min(seeds, SCOUTS))
        budget = limit / entry.seconds_per_cost()
        while True:
            measured |= race({name: entry._replace(budget=budget)})
            undecided = measured[name]["is_bound"] and measured[name]["seconds"] < lm_seconds
            if not (name in BASELINES and undecided):
                break
            entry, budget = field[name], 2 * budget  # it may yet be the best baseline
    return measured


def ablation(case: Case, seeds: int) -> dict[str, Any]:
    """The cost to target of each variant."""
    measured, entry = {}, Entry(hijax.memetic_lm(), case, seeds)
    for name, settings in ABLATIONS.items():
        variant = entry._replace(algorithm=hijax.with_settings(entry.algorithm, settings))
        measured[name] = summary([variant.run()])
        del measured[name]["seconds"]  # it includes a compile
        if not settings:
            entry = entry._replace(budget=ABLATION_LIMIT * measured[name]["cost"])
    return measured
