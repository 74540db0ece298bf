"""Li and Zhao (2005): BP, a genetic algorithm and their hybrid HI, on XOR."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

import hijax
from hijax.analysis import Comparison, Runs, compare, median, plots, style, tables
from hijax.papers.claims import NOT_IN_PAPER, Claim, beats, usually
from hijax.papers.findings import Chapter, Findings, group

SEEDS = 256
FIGURES = ("precision", "cost")
STEP_SIZES = {"logistic": 0.5, "linear": 0.3}  # For each output unit. The paper's is logistic.
PRECISIONS = 10.0 ** -np.arange(1, 21)
GOAL = 1e-20
GENERATIONS, PASSES = 3000, 50_000
EQUAL_COST, RESTART_PERIOD = 30_000, 1000


def run(seeds: int = SEEDS) -> dict[str, xr.Dataset]:
    """Each method with each output unit."""
    runs = {}
    for output, step_size in STEP_SIZES.items():
        # The paper descends half the squared error.
        bp = hijax.bp(step_size / 2, batch_size=1, shuffle=False)
        methods: dict[str, tuple[hijax.Algorithm, dict]] = {
            "HI": (hijax.hi(learning_rate=step_size), {"steps": GENERATIONS}),
            "GA": (hijax.ga(), {"steps": GENERATIONS}),
            "BP": (bp, {"steps": PASSES, "every": 5}),
            "Restarted BP": (hijax.restart(bp, RESTART_PERIOD), {"budget": EQUAL_COST, "every": 5}),
        }
        problem = hijax.problems.xor(output=output)
        for name, (algorithm, limits) in methods.items():
            result = hijax.run(algorithm, problem, seeds, target=GOAL, **limits)
            runs[f"{output}: {name}"] = _thinned(result)
    return runs


def findings(runs: Mapping[str, xr.Dataset]) -> Findings:
    """The claims, figures and tables of `run`'s results."""
    by_output = {
        output: compare(group(runs, output), target=GOAL, cost=EQUAL_COST) for output in STEP_SIZES
    }
    iterations = {output: _iterations(found.methods) for output, found in by_output.items()}
    claims = [c for o, found in by_output.items() for c in _claims(o, iterations[o], found)]
    sections = [
        Chapter(
            "Iterations against precision",
            "A 2-6-1 network with logistic hidden units learns XOR, in float64. The paper's deltas "
            "imply a logistic output; a linear one is shown beside it. HI and GA have 20 "
            f"individuals and at most {GENERATIONS:,} generations, and BP at most {PASSES:,} "
            "passes. Histories are read to 1 % of the step, and BP's to five passes.\n\n"
            "The figure is the paper's Figure 2, with the median and quartiles over seeds. A line "
            "ends where half the runs no longer get there. The table gives median iterations.\n\n"
            + tables.as_markdown(_iteration_table(iterations)),
            {"precision": _precision_figure(iterations)},
        ),
        Chapter(
            "At equal cost",
            "A generation of HI costs about 50 forward passes, one of GA 20, and a pass of BP 4. "
            f"Restarted BP starts afresh every {RESTART_PERIOD:,} passes.\n\n"
            + "\n\n".join(f"### {_title(o)}\n\n{c.markdown()}" for o, c in by_output.items()),
            {"cost": _cost_figure(by_output)},
        ),
    ]
    return Findings("XOR", "Li and Zhao (2005)", claims, sections, runs)


def _thinned(result: xr.Dataset) -> xr.Dataset:
    """The records at steps about 1 % apart, which is all that a logarithmic axis shows."""
    steps = result["step"].values
    spaced = np.unique(np.searchsorted(steps, 1.01 ** np.arange(np.log(steps[-1] + 1) / 0.01)))
    return result.isel(step=np.union1d(spaced[spaced < len(steps)], [0, len(steps) - 1]))


def _iterations(methods: Mapping[str, Runs]) -> dict[str, np.ndarray]:
    """For each of the paper's methods, the iterations needed as `(run, precision)`."""
    return {
        name: np.column_stack([methods[name].to_target(sse, "step") for sse in PRECISIONS])
        for name in ("HI", "GA", "BP")
    }


def _claims(output: str, iterations: Mapping[str, np.ndarray], found: Comparison) -> list[Claim]:
    by_precision = {
        f"against {rival} at {sse:g}": (iterations["HI"][:, column], iterations[rival][:, column])
        for rival in ("GA", "BP")
        for column, sse in enumerate(PRECISIONS)
    }
    by_cost = {
        f"against {rival}": (found.scores["HI"], found.scores[rival])
        for rival in ("BP", "Restarted BP")
    }
    reached = {name: np.isfinite(needed[:, -1]) for name, needed in iterations.items()}
    claims = [
        ("HI needs the fewest iterations at every precision", "Figure 2", beats(by_precision)),
        ("HI reaches an SSE of 1e-20", "1e-20", usually(reached["HI"], "reach it")),
        ("GA does not reach 1e-20", "less precise than HI", usually(~reached["GA"], "fall short")),
        ("BP does not reach 1e-20", "less precise than HI", usually(~reached["BP"], "fall short")),
        ("HI beats plain and restarted BP at equal cost", NOT_IN_PAPER, beats(by_cost)),
    ]
    return [Claim(f"{text} ({output} output)", paper, evidence) for text, paper, evidence in claims]


def _iteration_table(iterations: Mapping[str, Mapping[str, np.ndarray]]) -> pd.DataFrame:
    return pd.DataFrame(
        {"Output": output, "Method": name}
        | {f"To {PRECISIONS[i]:g}": f"{median(needed[:, i]):,.0f}" for i in (1, 3, 9, 19)}
        for output, methods in iterations.items()
        for name, needed in methods.items()
    )


def _title(output: str) -> str:
    return f"{output.capitalize()} output" + (" (the paper's)" if output == "logistic" else "")


@style.styled()
def _precision_figure(iterations: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    figure, panels = style.panels(2, sharey=True)
    for axes, (output, methods) in zip(panels, iterations.items(), strict=True):
        style.log_scale(axes, "x")
        style.log_scale(axes, "y")
        axes.set(xlim=(1, GOAL / 3), ylim=(8, PASSES), xticks=10.0 ** -np.arange(0, 21, 4))
        plots.bands(axes, {name: (PRECISIONS, needed) for name, needed in methods.items()})
        axes.set(title=_title(output), xlabel="Required precision (SSE)")
    panels[0].set_ylabel("Iterations")
    style.legend(figure)
    return figure


@style.styled()
def _cost_figure(by_output: Mapping[str, Comparison]) -> Figure:
    figure, panels = style.panels(2, 2, sharex=True)
    for above, below, (output, found) in zip(panels, panels[2:], by_output.items(), strict=False):
        plots.convergence(above, found.methods, "cost")
        above.set(title=_title(output), xlabel="", ylabel="SSE", ylim=(GOAL / 30, 30))
        plots.solved_curves(below, found.methods, GOAL)
    style.legend(figure)
    return figure
