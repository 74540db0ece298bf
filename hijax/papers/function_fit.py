"""Chen, Fu and Guo (2015): BP, GA-BP and PSO-BP fit y = x₁² + x₂² with a 2-5-1 network."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

import hijax
from hijax.analysis import Runs, compare_samples, median, plots, style, tables
from hijax.papers import toolbox
from hijax.papers.claims import NOT_IN_PAPER, Claim, beats
from hijax.papers.findings import Chapter, Findings
from hijax.papers.toolbox import GENERATIONS, PLAIN, RESTARTED, STEPS
from hijax.tables.scaling import min_max

SEEDS = 20
FIGURES = ("fitness", "predictions", "cost")
NET = hijax.MLP((2, 5, 1))
TRAINING_ROWS, TEST_ROWS = 900, 100
HYBRIDS = ("GA-BP", "PSO-BP")


class Draw:
    """One seed's 1,000 points, scaled to [-1, 1] by the 900 that train."""

    def __init__(self, seed: int) -> None:
        x, y = hijax.problems.paraboloid(TRAINING_ROWS + TEST_ROWS, seed)
        train, test = slice(TRAINING_ROWS), slice(TRAINING_ROWS, None)
        x, self._outputs = min_max(x[train]).apply(x), min_max(y[train])
        self.problem = hijax.Problem(NET, x[train], self._outputs.apply(y[train]))
        self._test_inputs, self.expected = x[test], y[test]

    def errors(self, weights: np.ndarray) -> np.ndarray:
        """Predicted minus expected on the test points, in the function's own units."""
        return self._outputs.invert(NET.predict(weights, self._test_inputs)[:, 0]) - self.expected


def run(seeds: int = SEEDS, generations: int = GENERATIONS) -> dict[str, xr.Dataset]:
    """The paper's three methods and the toolbox. Each seed has points of its own."""
    problems = [Draw(seed).problem for seed in range(seeds)]
    methods = {
        "GA-BP": hijax.ga_bp(generations=generations),
        "PSO-BP": hijax.pso_bp(generations=generations),
        "BP": toolbox.BP,
    }
    runs = {name: hijax.run(m, problems, seeds, STEPS, paired=True) for name, m in methods.items()}
    runs |= toolbox.at_equal_cost([runs[name] for name in HYBRIDS], problems, seeds, paired=True)
    descent, budget = hijax.bp(0.1, initializer="nguyen_widrow"), toolbox.median_cost(runs["BP"])
    runs["Gradient descent"] = hijax.run(descent, problems, seeds, budget=budget, paired=True)
    return runs


def findings(runs: Mapping[str, xr.Dataset]) -> Findings:
    """The claims, figures and tables of `run`'s results."""
    draws = [Draw(seed) for seed in runs["BP"]["seed"].values]
    errors = {
        name: np.array([d.errors(w) for d, w in zip(draws, result["weights"].values, strict=True)])
        for name, result in runs.items()
    }
    rmse = {name: np.sqrt(np.mean(error**2, axis=1)) for name, error in errors.items()}
    summary = pd.DataFrame(
        {
            "Method": name,
            "Median test RMSE": median(rmse[name]),
            "Median cost": toolbox.median_cost(result),
        }
        for name, result in runs.items()
    )
    sections = [
        Chapter(
            "The search",
            f"A 2-5-1 network fits y = x₁² + x₂² on [−5, 5]², from {TRAINING_ROWS} points. BP is "
            "100 epochs of Levenberg–Marquardt (LM). GA-BP and PSO-BP first search for its "
            "starting weights, with 10 individuals whose fitness is Σ|error| after 20 LM epochs. "
            "Lines are medians over seeds, and bands are quartiles.",
            {"fitness": _fitness_figure(runs)},
        ),
        Chapter(
            "Test errors",
            f"The {TEST_ROWS} test points of the first seed. The right panel is the paper's "
            "Figure 6. One seed is an illustration: the verdicts rest on all of them.",
            {"predictions": _prediction_figure(draws[0].expected, errors)},
        ),
        Chapter(
            "At equal cost",
            "The search trains every individual that it judges, so plain and restarted BP are also "
            "given the median cost of the cheaper hybrid. Gradient descent, at a rate of 0.1, has "
            "the cost of the 100 LM epochs. While a hybrid searches, its curve is the loss of the "
            "untrained starting weights. One run beats another if its test RMSE is lower.\n\n"
            f"{tables.as_markdown(summary)}\n\n{tables.as_markdown(compare_samples(rmse))}",
            {"cost": _cost_figure(runs, rmse)},
        ),
    ]
    return Findings("Function fit", "Chen, Fu and Guo (2015)", _claims(rmse), sections, runs)


def _claims(rmse: Mapping[str, np.ndarray]) -> list[Claim]:
    def claim(text: str, paper: str, method: str, *rivals: str) -> Claim:
        contests = {f"on test RMSE against {name}": (rmse[method], rmse[name]) for name in rivals}
        return Claim(f"{method} beats {text}", paper, beats(contests))

    equal_cost = "plain and restarted BP at equal cost"
    return [
        *(claim("BP", "a more accurate fit", method, "BP") for method in HYBRIDS),
        claim("GA-BP", "Figure 6", "PSO-BP", "GA-BP"),
        *(claim(equal_cost, NOT_IN_PAPER, method, PLAIN, RESTARTED) for method in HYBRIDS),
    ]


@style.styled()
def _fitness_figure(runs: Mapping[str, xr.Dataset]) -> Figure:
    figure, (axes,) = style.panels()
    toolbox.fitness_curves(axes, {name: runs[name] for name in HYBRIDS})
    style.legend(figure)
    return figure


@style.styled()
def _prediction_figure(expected: np.ndarray, errors: Mapping[str, np.ndarray]) -> Figure:
    figure, (left, right) = style.panels(2)
    left.axline((0, 0), slope=1, color="black", lw=0.6)
    for (name, line), marker in zip(
        style.line_styles([*HYBRIDS, "BP"]).items(), "ox+", strict=True
    ):
        error = errors[name][0]
        look = {"marker": marker, "ms": 4, "mew": 0.7, "mfc": "none", "color": line["color"]}
        left.plot(expected, expected + error, linestyle="none", **look)
        right.plot(np.arange(1, len(error) + 1), error, lw=0.6, label=name, **look)
    left.set(xlabel="Expected", ylabel="Predicted")
    right.set(xlabel="Test point", ylabel="Predicted − expected")
    style.legend(figure)
    return figure


@style.styled()
def _cost_figure(runs: Mapping[str, xr.Dataset], rmse: Mapping[str, np.ndarray]) -> Figure:
    figure, (left, right) = style.panels(2)
    plots.convergence(left, {name: Runs.of(result) for name, result in runs.items()}, "cost")
    left.set(ylabel="Training MSE, scaled", xlim=(100, None))
    plots.distributions(right, rmse)
    right.set_xlabel("Test RMSE")
    style.legend(figure)
    return figure
