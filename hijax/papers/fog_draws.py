"""The fog paper's protocol, 10 rows to train and 3 to validate, on many draws of 13 rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

import hijax
from hijax.analysis import median, plots, style, tables
from hijax.papers import fog_data, toolbox
from hijax.papers.claims import NOT_IN_PAPER, Claim, beats, usually
from hijax.papers.findings import Chapter

FITNESS, LARGEST_ERROR = 0.0094, 0.018e-2  # As the paper reports them.
UNTRAINED, TRAINED = "GA-BP, untrained fitness", "GA-BP, trained fitness"
AS_WORDED = hijax.ga_bp(generations=toolbox.GENERATIONS, fitness=hijax.Fitness(loss="sae"))


def run(table: pd.DataFrame, seeds: int) -> dict[str, xr.Dataset]:
    """GA-BP with both readings of its fitness, and the baselines. Each seed has its own draw."""
    problems = [fog_data.prepare(table, fog_data.balanced_draw(table, s))[0] for s in range(seeds)]
    methods = {
        UNTRAINED: AS_WORDED,
        TRAINED: hijax.ga_bp(generations=toolbox.GENERATIONS),
        "BP": toolbox.BP,
    }
    runs = {
        name: hijax.run(algorithm, problems, seeds, toolbox.STEPS, paired=True)
        for name, algorithm in methods.items()
    }
    return runs | toolbox.at_equal_cost([runs[TRAINED]], problems, seeds, paired=True)


def judge(table: pd.DataFrame, runs: Mapping[str, xr.Dataset]) -> tuple[list[Claim], Chapter]:
    """The claims about `run`'s results, and their part of the report."""
    errors = {name: _validation_errors(table, result) for name, result in runs.items()}
    largest = {name: abs(error).max(axis=1) for name, error in errors.items()}
    claims = []
    for name in (UNTRAINED, TRAINED):
        setting = name.replace("GA-BP", "13 rows")
        fit = usually(runs[name]["fitness"].values[:, -1] <= FITNESS, "reach it")
        exact = usually(largest[name] <= LARGEST_ERROR, "are that exact")
        claims += [
            Claim(f"The best fitness is 0.0094 or less ({setting})", "0.0094", fit),
            Claim(f"Validation errors are 0.018 % or less ({setting})", "0.018 %", exact),
        ]
    contests = {
        f"on the largest error against {rival}": (largest[TRAINED], largest[rival])
        for rival in (toolbox.PLAIN, toolbox.RESTARTED)
    }
    text = "GA-BP beats plain and restarted BP at equal cost (13 rows, trained fitness)"
    claims.append(Claim(text, NOT_IN_PAPER, beats(contests)))
    summary = pd.DataFrame(
        {
            "Method": name,
            "Median training MSE": float(np.median(result["loss"][:, -1])),
            "Median largest validation error (%)": median(largest[name]),
            "Median cost": toolbox.median_cost(result),
        }
        for name, result in runs.items()
    )
    section = Chapter(
        "The paper's protocol: 13 rows",
        "Each seed draws five foggy and five clear hours to train on, and three to validate on. "
        "Targets are ±1, so an error of 100 % is an output of 0. The paper words its fitness as "
        "Σ|error| of the individual as it stands; its value suggests that 20 LM epochs came first. "
        "Both are shown. The left panel is the paper's Figure 3, with medians and quartiles.\n\n"
        + tables.as_markdown(summary),
        {"thirteen-rows": _figure(runs, largest)},
    )
    return claims, section


def _validation_errors(table: pd.DataFrame, result: xr.Dataset) -> np.ndarray:
    errors = []
    for seed, weights in zip(result["seed"].values, result["weights"].values, strict=True):
        split = fog_data.balanced_draw(table, seed)
        outputs = fog_data.NET.predict(weights, fog_data.prepare(table, split)[1])[:, 0]
        errors.append(outputs - (2 * table["fog"].to_numpy()[split.test] - 1))
    return np.array(errors)


@style.styled()
def _figure(runs: Mapping[str, xr.Dataset], largest: Mapping[str, np.ndarray]) -> Figure:
    figure, (left, right) = style.panels(2)
    reported: dict = {"color": "black", "lw": 0.9, "linestyle": ":", "label": "The paper's figure"}
    toolbox.fitness_curves(left, {name: runs[name] for name in (UNTRAINED, TRAINED)})
    left.axhline(FITNESS, **reported)
    plots.distributions(right, {name: 100 * error for name, error in largest.items()})
    right.axvline(100 * LARGEST_ERROR, **reported)
    right.set_xlabel("Largest validation error (%)")
    style.legend(figure)
    return figure
