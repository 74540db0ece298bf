"""What the two papers on GA-BP share: MATLAB's "BP", its baselines and the fitness curve."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

import hijax
from hijax.analysis import Runs, plots

BP = hijax.lm(epochs=100, initializer="nguyen_widrow")
GENERATIONS = 50
STEPS = GENERATIONS + 300  # 100 epochs of LM take about 200 trials.
PLAIN, RESTARTED = "BP, equal cost", "Restarted BP, equal cost"


def median_cost(result: xr.Dataset) -> float:
    """The forward passes that a typical run spent."""
    return float(np.median(result["cost"][..., -1]))


def at_equal_cost(
    hybrids: Iterable[xr.Dataset], problems: Sequence[hijax.Problem], seeds: int, **options: Any
) -> dict[str, xr.Dataset]:
    """BP without its limit on epochs, and BP restarted, on the cheapest hybrid's median cost."""
    budget = min(map(median_cost, hybrids))
    # A limit that cannot be reached, and not None, shares the compile of `BP`.
    methods = {PLAIN: BP.replace(epochs=int(budget)), RESTARTED: hijax.restart(BP)}
    return {
        name: hijax.run(algorithm, problems, seeds, budget=budget, every=10, **options)
        for name, algorithm in methods.items()
    }


def fitness_curves(axes: Axes, hybrids: Mapping[str, xr.Dataset]) -> None:
    """Draw the best fitness during each hybrid's search."""
    searches = {name: result.sel(step=slice(GENERATIONS)) for name, result in hybrids.items()}
    plots.convergence(axes, {name: Runs.of(search, "fitness") for name, search in searches.items()})
    axes.set(xlabel="Generations", ylabel="Best fitness, Σ|error|")
