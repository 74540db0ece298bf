"""Plots of several named methods, each drawn on axes that the caller gives. Call them `styled`."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from numpy.typing import ArrayLike

from hijax.analysis import statistics
from hijax.analysis.runs import Axis, Runs
from hijax.analysis.style import line_styles, log_scale, plain_log_ticks

QUARTILES = (0.25, 0.5, 0.75)
AXIS_LABELS = {"step": "Steps", "cost": "Cost (forward passes)"}
POINTS = 120
MOST_BANDS = 8  # More would hide one another, so only the medians are drawn.
LARGEST_DRAWN = 5000  # More runs than this would not move a band visibly.


def bands(axes: Axes, curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """Draw each name's `(x, y[run, point])` as its median and interquartile band.

    Set the scales first. Where failures make a quartile infinite, the band runs off the top.
    """
    quartiles = {name: statistics.quantiles(y, QUARTILES) for name, (_, y) in curves.items()}
    for name, style in line_styles(curves).items():
        x, (low, middle, high) = curves[name][0], quartiles[name]
        axes.plot(x, middle, label=name, **style)
        axes.update_datalim(np.column_stack([np.tile(x, 2), np.concatenate([low, high])]))
    axes.autoscale_view()
    bottom, top = axes.set_ylim(axes.get_ylim())
    for name, style in line_styles(curves if len(curves) <= MOST_BANDS else ()).items():
        x, (low, _, high) = curves[name][0], np.clip(quartiles[name], bottom, top)
        axes.fill_between(x, low, high, where=low < top, color=style["color"], alpha=0.18, lw=0)


def convergence(
    axes: Axes, methods: Mapping[str, Runs], against: Axis = "step", *, log_x: bool | None = None
) -> None:
    """Draw the median loss and its interquartile band against steps or cost.

    Args:
        axes: Where to draw.
        methods: The runs of each method.
        against: "step" or "cost".
        log_x: Whether the horizontal axis is logarithmic; by default only for cost.
    """
    log_x = against == "cost" if log_x is None else log_x
    curves = {name: _loss_curves(runs, against, log_x) for name, runs in methods.items()}
    if _suits_log(np.concatenate([loss.ravel() for _, loss in curves.values()])):
        log_scale(axes, "y")
    if log_x:
        log_scale(axes, "x")
    bands(axes, curves)
    axes.set(xlabel=AXIS_LABELS[against], ylabel="Loss")


def solved_curves(
    axes: Axes, methods: Mapping[str, Runs], target: float, against: Axis = "cost"
) -> None:
    """Draw the share of all runs, failures included, that has reached `target` by each cost."""
    log_scale(axes, "x")
    longest = max(runs.spent(against).max() for runs in methods.values())
    for name, style in line_styles(methods).items():
        runs = methods[name]
        first = runs.cost[:, 0].min() if against == "cost" else 1
        # More cost would change nothing for runs that all ended by themselves.
        last = runs.spent(against).max() if runs.cut_off.any() else longest
        x = np.geomspace(max(first, 1), max(last, 1), 2 * POINTS)
        solved = statistics.solved_by(runs.to_target(target, against), x)
        axes.plot(x, 100 * solved, label=name, **style)
    axes.set(xlabel=AXIS_LABELS[against], ylabel=f"Runs at or under {target:g} (%)", ylim=(-3, 103))


def distributions(axes: Axes, samples: Mapping[str, ArrayLike], *, log: bool = True) -> None:
    """Draw a row for each sample: its runs as dots, its median and its interquartile range."""
    values = {name: np.sort(np.ravel(sample)) for name, sample in samples.items()}
    if log and _suits_log(np.concatenate(list(values.values()))):
        log_scale(axes, "x")
    for row, (name, style) in enumerate(line_styles(values).items()):
        dots = statistics.evenly_spaced(values[name], 200)
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, dots.size)
        low, middle, high = statistics.quantiles(values[name], QUARTILES)
        axes.scatter(dots, row + jitter, s=9, color=style["color"], alpha=0.55, lw=0)
        axes.plot([low, high], [row, row], color="black", lw=1.2)
        axes.plot(middle, row, marker="|", color="black", ms=13, mew=1.8)
    _name_rows(axes, list(values))


def intervals(axes: Axes, estimates: Mapping[str, ArrayLike], *, log: bool = False) -> None:
    """Draw a row for each `(value, low, high)`. An unbounded interval runs off the edge."""
    rows = np.array(list(estimates.values()), float)
    if log and _suits_log(rows[:, 0]):
        log_scale(axes, "x")
    axes.update_datalim([(end, 0) for end in rows.flat])
    axes.autoscale_view()
    left, right = axes.set_xlim(axes.get_xlim())
    for row, style in enumerate(line_styles(estimates).values()):
        axes.plot(np.clip(rows[row, 1:], left, right), [row, row], color=style["color"])
        axes.plot(rows[row, 0], row, "o", color=style["color"], ms=5)
    _name_rows(axes, list(estimates))


def heat_map(axes: Axes, table: pd.DataFrame, label: str, *, log: bool = False) -> None:
    """Draw a table over two settings, named by its index and columns. A missing cell is blank."""
    values = table.to_numpy(float)
    finite = values[np.isfinite(values)]
    log = log and _suits_log(finite) and finite.max() > 10 * finite[finite > 0].min()
    norm = LogNorm(finite[finite > 0].min(), finite.max(), clip=True) if log else Normalize()
    image = axes.imshow(values, norm=norm, origin="lower", aspect="auto")
    bar = axes.figure.colorbar(image, ax=axes, label=label)
    if log:
        plain_log_ticks(bar.ax.yaxis)
    for axis, index in ((axes.xaxis, table.columns), (axes.yaxis, table.index)):
        ticks = range(0, len(index), -(-len(index) // 10))
        axis.set_ticks(ticks, [setting_text(index[tick]) for tick in ticks])
        axis.set_label_text(str(index.name or ""))
    axes.grid(False)
    if max(values.shape) <= 10:
        for (row, column), value in np.ndenumerate(values):
            spec = "" if 1 <= abs(value) < 1e6 else ".2g"
            text = "" if np.isnan(value) else statistics.format_number(value, spec)
            colour = "white" if np.isfinite(value) and norm(value) < 0.55 else "black"
            size = min(8, 62 / values.shape[1])
            axes.text(column, row, text, color=colour, ha="center", va="center", size=size)


def setting_text(value: object) -> str:
    """A setting's value, without a float's long tail."""
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [textwrap.fill(name, 32) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")


def _loss_curves(runs: Runs, against: Axis, log_x: bool) -> tuple[np.ndarray, np.ndarray]:
    runs = runs[statistics.evenly_spaced(np.arange(len(runs)), LARGEST_DRAWN)]
    if against == "step":
        x = runs.step[: np.searchsorted(runs.step, runs.stopped_at.max()) + 1]
    else:
        # Where every run has just made a record, so that a thinned history does not lag.
        x = np.unique(runs.cost.max(axis=0))
    chosen = np.flatnonzero(x > 0) if log_x else np.arange(len(x))
    if len(chosen) > 4 * POINTS:
        spaced = (np.geomspace if log_x else np.linspace)(x[chosen[0]], x[-1], POINTS)
        chosen = np.unique(np.searchsorted(x, spaced).clip(max=len(x) - 1))
    return x[chosen], runs.loss[:, chosen] if against == "step" else runs.loss_at(x[chosen])


def _suits_log(values: np.ndarray) -> bool:
    finite = values[np.isfinite(values)]
    return bool(finite.size and finite.min() >= 0 and finite.max() > 0)
