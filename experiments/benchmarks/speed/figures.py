"""Figures from the benchmark's JSON files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hijax.analysis.style import COLOURS, legend, log_scale, panels, save_figures, styled


def _ratios(rows: list[dict[str, Any]]) -> Figure:
    figure, (axes,) = panels()
    figure.set_size_inches(7.2, 1.1 + 0.2 * len(rows))
    places = -np.arange(len(rows))
    ratio, low, high, target = (
        [row[k] for row in rows] for k in ("ratio", "low", "high", "target")
    )
    axes.axvline(1, color="black", linewidth=0.8)
    axes.hlines(places, low, high, color=COLOURS[0])
    axes.plot(ratio, places, "o", color=COLOURS[0], markersize=4, label="median, with the range")
    axes.plot(target, places, "|", color=COLOURS[1], markersize=9, mew=2, label="target")
    axes.set_yticks(places, [f"{row['workload']}: {row['peer']['side']}" for row in rows], size=8)
    axes.set(xlabel="The peer's time over hijax's", ylim=(places[-1] - 0.7, 0.7))
    log_scale(axes, "x")
    legend(figure)
    return figure


def _scaling(rows: list[dict[str, Any]]) -> Figure:
    figure, grid = panels(columns=4, rows=2, sharey=True)
    figure.set_size_inches(7.2, 4)
    for axes, row in zip(grid, rows, strict=False):
        values, seconds = np.array(row["values"]), row["seconds"]
        axes.plot(values, seconds, "o-", color=COLOURS[0], markersize=4, label="measured")
        axes.plot(
            values, seconds[0] * values / values[0], ":", color="black", label="in proportion"
        )
        log_scale(axes, "x")
        log_scale(axes, "y")
        if values.max() < 100 * values.min():  # the usual ticks would crowd
            axes.set_xticks(values)
        axes.set_xlabel(row["axis"] if " " in row["axis"] else f"PSO {row['axis']}")
    for axes in grid[len(rows) :]:
        axes.remove()
    figure.supylabel("Seconds", size=9)
    legend(figure)
    return figure


@styled()
def draw(folder: Path) -> None:
    """Draw whatever has been measured into `folder`."""
    found = {path.stem: json.loads(path.read_text())["rows"] for path in folder.glob("*.json")}
    figures = {}
    if ratios := found.get("peers", []) + found.get("random", []):
        figures["speed"] = _ratios(ratios)
    if "scaling" in found:
        figures["scaling"] = _scaling(found["scaling"])
    save_figures(figures, folder)
