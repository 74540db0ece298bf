"""The figures of a fit."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn import metrics

from hijax.analysis import Runs, plots, statistics, style
from hijax.model.fitting import LEVEL, Fit
from hijax.model.scores import Outputs, importance_unit

MOST_POINTS = 2000
MOST_IN_ORDER = 300
MOST_PANELS = 12
MOST_BARS = 30
DOTS = {"marker": "o", "ms": 3.5, "mew": 0, "ls": ""}
GREY = "#777777"


def predicted_against_observed(result: Fit) -> Figure:
    """The scored rows, over the training rows."""
    figure, panels = _panels(result)
    for target, axes in enumerate(panels):
        for rows, look in _sets_of_rows(result):
            axes.plot(result.samples.y[rows, target], result.outputs["model"][rows, target], **look)
        ends = min(*axes.dataLim.min), max(*axes.dataLim.max)
        axes.plot(ends, ends, color=GREY, lw=1, zorder=1)
        axes.set(xlabel="Observed", ylabel="Predicted")
    style.legend(figure)
    return figure


def residuals(result: Fit) -> Figure:
    """Observed less predicted, against predicted."""
    figure, panels = _panels(result)
    for target, axes in enumerate(panels):
        for rows, look in _sets_of_rows(result):
            predicted = result.outputs["model"][rows, target]
            axes.plot(predicted, result.samples.y[rows, target] - predicted, **look)
        axes.axhline(0, color=GREY, lw=1, zorder=1)
        axes.set(xlabel="Predicted", ylabel="Observed − predicted")
    style.legend(figure)
    return figure


def in_row_order(result: Fit) -> Figure:
    """The first of the scored rows, one after another, with their intervals."""
    figure, panels = _panels(result)
    figure.set_figwidth(7.2)
    rows = result.scored_rows[:MOST_IN_ORDER]
    x, blue = np.arange(len(rows)) + 1, style.COLOURS[0]
    for target, axes in enumerate(panels):
        axes.plot(x, result.samples.y[rows, target], ".-", color="black", lw=0.6, label="Observed")
        axes.plot(x, result.outputs["model"][rows, target], color=blue, lw=1.2, label="Predicted")
        if result.bounds is not None:
            axes.fill_between(x, *result.bounds[rows, target].T, color=blue, alpha=0.2, lw=0)
            axes.plot([], color=blue, alpha=0.2, lw=7, label=f"{100 * LEVEL:g} % interval")
        axes.set_xlabel(f"{'Test' if result.part.any() else 'Training'} row, in the table's order")
        axes.locator_params("x", integer=True)
    style.legend(figure)
    return figure


def precision_recall(y: np.ndarray, curves: dict[str, tuple[int, Outputs]]) -> Figure:
    """A curve for each name, of one class and the probabilities of all."""
    figure, (axes,) = style.panels()
    for name, line in style.line_styles(curves).items():
        label, values = curves[name]
        precision, recall, _ = metrics.precision_recall_curve(y == label, values[:, label])
        precision[-1] = precision[-2]  # the last point is a convention, not a measurement
        axes.plot(recall, precision, drawstyle="steps-post", label=_short(name), **line)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), ylim=(0, 1.03))
    style.legend(figure)
    return figure


def importance(result: Fit) -> Figure:
    """A bar for each of the inputs that matter most."""
    shown = result.importance[:MOST_BARS]
    figure, (axes,) = style.panels()
    figure.set_figheight(0.8 + 0.22 * len(shown))
    axes.barh(np.arange(len(shown)), shown, color=style.COLOURS[0])
    axes.set_yticks(np.arange(len(shown)), list(map(_short, shown.index)))
    axes.set(xlabel=f"Rise in {importance_unit(result.samples)}", ylim=(len(shown) - 0.4, -0.6))
    axes.grid(False, axis="y")
    return figure


def convergence(result: Fit) -> Figure:
    """The training loss of each kind of network."""
    figure, (axes,) = style.panels()
    plots.convergence(axes, {name: Runs.of(runs) for name, runs in result.trained.runs.items()})
    axes.set_ylabel("Cross-entropy" if result.samples.classes else "Mean squared error, scaled")
    style.legend(figure)
    return figure


def _panels(result: Fit) -> tuple[Figure, list[Axes]]:
    """A panel for each target."""
    targets = result.samples.targets[:MOST_PANELS]
    figure, panels = style.panels(min(len(targets), 2), -(-len(targets) // 2))
    for axes, target in zip(panels, targets, strict=False):
        axes.set_title(_short(target))
    for spare in panels[len(targets) :]:
        spare.remove()
    return figure, panels[: len(targets)]


def _sets_of_rows(result: Fit) -> list[tuple[np.ndarray, dict[str, Any]]]:
    sets = [("Training", result.part == 0, "#BBBBBB"), ("Test", result.part > 0, style.COLOURS[0])]
    return [
        (
            statistics.evenly_spaced(np.flatnonzero(mask), MOST_POINTS),
            DOTS | {"color": colour, "alpha": 0.7, "label": f"{name} rows"},
        )
        for name, mask, colour in sets
        if mask.any()
    ]


def _short(name: str) -> str:
    return textwrap.wrap(name, 30)[0] + "…" if len(name) > 30 else name
