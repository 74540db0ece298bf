"""The figures of a study over several problems."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hijax.analysis import plots, statistics, style
from hijax.analysis.study import POINTS, Study

MOST_PROBLEMS, COLUMNS = 24, 4
NAMES = ("critical-difference", "boxes", "convergence", "targets")


@style.styled()
def study_figures(study: Study) -> dict[str, Figure]:
    """The four figures, of the twelve best methods. Two of them show the first 24 problems."""
    best = set(study.ranks.mean.index[: len(style.COLOURS)])
    shown = [name for name in study.methods if name in best]
    drawn = (draw(study, shown) for draw in (_critical_difference, _boxes, _convergence, _targets))
    return dict(zip(NAMES, drawn, strict=True))


def _critical_difference(study: Study, shown: list[str]) -> Figure:
    """Demšar's diagram: each method hangs from its mean rank, and bars join the alike."""
    mean = study.ranks.mean[: len(shown)]
    groups = [(a, min(b, len(mean) - 1)) for a, b in study.ranks.groups if a < len(mean) - 1]
    half, top = math.ceil(len(mean) / 2), max(len(shown), math.ceil(mean.max()))
    depth = 0.6 + 0.45 * len(groups)
    figure = Figure(figsize=(7.2, 1.1 + 0.3 * (depth + half)), layout="constrained")
    axes, margin = figure.subplots(), 0.04 * top
    for place, (name, rank) in enumerate(mean.items()):
        is_left = place < half
        y, edge = (
            depth + (place if is_left else len(mean) - 1 - place),
            1 - margin if is_left else top + margin,
        )
        axes.plot([rank, rank, edge], [0, y, y], color="#555555", lw=0.9, clip_on=False)
        text = f" {textwrap.fill(str(name), 28)} ({rank:.2f}) "
        axes.text(edge, y, text, ha="right" if is_left else "left", va="center")
    for row, (first, last) in enumerate(groups):
        ends = [mean.iloc[first] - margin / 4, mean.iloc[last] + margin / 4]
        axes.plot(ends, [0.5 + 0.45 * row] * 2, color="black", lw=3, clip_on=False)
    gap = study.ranks.critical_difference
    note = f"critical difference {gap:.2f}" if np.isfinite(gap) else "no difference found"
    axes.set(xlim=(1, top), ylim=(depth + half - 0.5, 0), yticks=[], xlabel=f"Mean rank ({note})")
    axes.set_xticks(range(1, top + 1, math.ceil(top / 12)))
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(False)
    return figure


def _small_multiples(study: Study, height: float, **sharing: bool) -> tuple[Figure, list[Axes]]:
    problems = [each.problem for each in study.standings[:MOST_PROBLEMS]]
    columns = min(len(problems), COLUMNS)
    rows = math.ceil(len(problems) / columns)
    figure, panels = style.panels(columns, rows, **sharing)
    figure.set_size_inches(9, 0.8 + max(rows * height, 2.4))
    for axes, problem in zip(panels, problems, strict=False):
        axes.set_title(textwrap.fill(problem, 110 // columns), pad=3)
        axes.tick_params(labelsize=7.5)
    for spare in panels[len(problems) :]:
        spare.remove()
    return figure, panels[: len(problems)]


def _boxes(study: Study, shown: list[str]) -> Figure:
    figure, panels = _small_multiples(study, 0.55 + 0.125 * len(shown), sharey=True)
    rows, colours = np.arange(len(shown)), style.COLOURS[: len(shown)]
    for axes, standing in zip(panels, study.standings, strict=False):
        samples = [study.sample(standing, name).read for name in shown]
        marks = np.array([statistics.quantiles(each, (0, 0.25, 0.5, 0.75, 1)) for each in samples])
        least, low, middle, high, most = _drawable(axes, "x", marks).T
        axes.hlines(rows, least, most, color="#555555", lw=0.7)
        axes.hlines(rows, low, high, colors=colours, lw=6, alpha=0.6)
        axes.plot(middle, rows, "|", color="black", ms=8, mew=1.2)
        axes.grid(False, axis="y")
    panels[0].set_yticks(rows, [textwrap.shorten(name, 40, placeholder="…") for name in shown])
    panels[0].set_ylim(len(shown) - 0.4, -0.6)
    figure.supxlabel(
        f"{study.measure.capitalize()} at equal cost: range, quartiles and median", size=9
    )
    return figure


def _convergence(study: Study, shown: list[str]) -> Figure:
    figure, panels = _small_multiples(study, 1.6)
    for axes, standing in zip(panels, study.standings, strict=False):
        curves = np.array([standing.records[name].curve for name in shown])
        drawn = np.where(np.isfinite(curves), _drawable(axes, "y", curves), np.nan)
        for curve, (name, line) in zip(drawn, style.line_styles(shown).items(), strict=True):
            axes.plot(standing.costs, curve, label=name, lw=1.1, **line)
        axes.locator_params("x", nbins=3)
    for axes in panels[-COLUMNS:]:
        axes.set_xlabel(plots.AXIS_LABELS["cost"])
    figure.supylabel("Median error" if study.measure == "error" else "Median training loss", size=9)
    style.legend(figure)
    return figure


def _targets(study: Study, shown: list[str]) -> Figure:
    figure, (axes,) = style.panels()
    figure.set_size_inches(6.4, 4.4)
    last = min(each.costs[-1] for each in study.standings)
    costs = np.geomspace(min(*(each.costs[0] for each in study.standings), last), last, POINTS)
    for name, line in style.line_styles(shown).items():
        shares = [
            np.interp(costs, s.costs, s.records[name].solved, left=0) for s in study.standings
        ]
        axes.plot(costs, 100 * np.mean(shares, axis=0), label=name, **line)
    style.log_scale(axes, "x")
    axes.set(xlabel=plots.AXIS_LABELS["cost"], ylabel="Targets solved (%)", ylim=(0, None))
    style.legend(figure)
    return figure


def _drawable(axes: Axes, which: str, values: np.ndarray) -> np.ndarray:
    """`values` within the finite range. If none is clearly negative, the axis is logarithmic."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return np.full(values.shape, np.nan)
    if finite.max() <= 0 or finite.min() < -1e-9 * max(finite.max(), 1):
        return values.clip(max=finite.max())
    style.log_scale(axes, which, ticks=5)
    # An error of exactly 0 is drawn at the least one that is not, or 20 decades under the largest.
    return values.clip(max(finite[finite > 0].min(), 1e-20 * finite.max()), finite.max())
