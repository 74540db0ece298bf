"""The report on a sweep: for each problem, its cells compared and drawn over the grid."""

import itertools
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from hijax.algorithms.protocol import Status
from hijax.analysis import plots, style, tables
from hijax.analysis.comparison import MOST_SHOWN, Comparison, compare
from hijax.analysis.provenance import problem_dims
from hijax.analysis.runs import Runs, by_label, cell_labels
from hijax.core.errors import InputError

HISTORY_BYTES = 2**29
"""The most that is read of one problem's losses and costs. Longer histories are thinned."""

MOST_MAPS, MOST_INTERVALS = 12, 30
MEASURES = {
    "loss": "Median loss at equal cost",
    "solved": "Solved (%)",
    "cost": "Expected cost to solve",
}


class Part(NamedTuple):
    """One problem's summary, best first (None if no run is finished), and how to read it."""

    problem: str | None
    summary: pd.DataFrame | None
    notes: list[str]


def write_report(
    result: xr.Dataset,
    folder: str | Path,
    *,
    target: float | None = None,
    cost: float | None = None,
) -> list[Part]:
    """Write report.md, with its figures and CSV tables, and return each problem's part.

    Args:
        result: From `hijax.load`, `hijax.sweep` or `hijax.run`.
        folder: Where to write. Several problems get a subfolder each.
        target: As for `compare`.
        cost: As for `compare`.
    """
    if (result["status"] == Status.RUNNING).all():
        raise InputError(f"No run is finished yet. {result.attrs.get('missing', '')}")
    text, parts = ["# Report"], []
    if result.attrs.get("missing"):
        text.append(f"**Unfinished.** {result.attrs['missing']}")
    for index, (problem, cells) in enumerate(_problems(result)):
        place = "." if problem is None else f"problem-{index + 1}"
        methods, notes = _read(cells)
        comparison = compare(methods, target=target, cost=cost) if methods else None
        text += [] if problem is None else [f"## {tables.escape(problem)}"]
        text += map(tables.escape, notes)
        if comparison is not None:
            figures = _grid_figures(comparison, cell_labels(cells))
            style.save_figures(figures, Path(folder, place))
            names = [*comparison.write(Path(folder, place)), *figures]
            text += [f"![{name}]({place}/{name}.png)" for name in names]
            text.append(comparison.markdown())
        parts.append(_part(problem, comparison, notes))
    Path(folder, "report.md").write_text("\n\n".join(text) + "\n", encoding="utf-8")
    return parts


def _part(problem: str | None, comparison: Comparison | None, notes: list[str]) -> Part:
    """What is worth keeping of a comparison, without its runs."""
    if comparison is None:
        return Part(problem, None, notes)
    ranked = comparison.summary.set_index("Method").loc[comparison.ranking].reset_index()
    return Part(problem, ranked, [*notes, comparison.caption()])


def _problems(result: xr.Dataset) -> list[tuple[str | None, xr.Dataset]]:
    """Losses on different problems cannot be ranked together."""
    dims = problem_dims(result)
    found: dict[Hashable, tuple[str | None, xr.Dataset]] = {}
    if not dims:
        return [(None, result)]
    for index in np.ndindex(*(result.sizes[dim] for dim in dims)):
        cells = result.isel(dict(zip(dims, index, strict=True)))
        named = {dim: plots.setting_text(cells[dim].item()) for dim in dims}
        title = ", ".join(
            text if dim == "problem" else f"{dim}={text}" for dim, text in named.items()
        )
        # A problem that lacks a key repeats its runs, under the same labels.
        found.setdefault(
            tuple(cells["label"].values.flat) if "label" in cells else title, (title, cells)
        )
    return list(found.values())


def _read(cells: xr.Dataset) -> tuple[dict[str, Runs], list[str]]:
    """The finished runs of each distinct cell, and notes on what was left out."""
    notes, records = [], cells.sizes["step"]
    fitting = max(2, HISTORY_BYTES * records // (cells["loss"].nbytes + cells["cost"].nbytes))
    if fitting < records:
        cells = cells.isel(step=np.linspace(0, records - 1, fitting).round().astype(int))
        notes.append(f"To bound memory, {fitting} of each run's {records} records were read.")
    labels, methods = cell_labels(cells), by_label(cells)
    if empty := [name for name, runs in methods.items() if not len(runs)]:
        notes.append(f"No run is finished for: {'; '.join(empty)}.")
    if len(methods) - len(empty) > MOST_SHOWN:
        notes.append(f"The curves show {MOST_SHOWN} cells, spread from the best to the worst.")
    varying = np.prod(labels.shape[:-2], dtype=int)
    if varying > MOST_MAPS:
        notes.append(f"The heat maps show at most {MOST_MAPS} of the {varying} slices of the grid.")
    return {name: runs for name, runs in methods.items() if len(runs)}, notes


@style.styled()
def _grid_figures(comparison: Comparison, labels: xr.DataArray) -> dict[str, Figure]:
    """Each measure as intervals along one setting, or as heat maps over the last two of several."""
    summary, figures = comparison.summary.set_index("Method"), {}
    for name, column in MEASURES.items():
        if column not in summary or not labels.dims:
            continue
        scale = 100 if column.endswith("(%)") else 1
        estimates = {method: scale * np.array(value) for method, value in summary[column].items()}
        if labels.ndim == 1:
            figure, (axes,) = style.panels()
            best = set(comparison.ranking[:MOST_INTERVALS])
            shown = {method: value for method, value in estimates.items() if method in best}
            figure.set_figheight(1 + 0.22 * len(shown))
            plots.intervals(axes, shown, log=scale == 1)
            axes.set_xlabel(f"{column}, with 95 % interval")
            figures[f"grid-{name}"] = figure
            continue
        values = {method: estimate[0] for method, estimate in estimates.items()}
        for number, (title, table) in enumerate(itertools.islice(_slices(labels), MOST_MAPS), 1):
            figure, (axes,) = style.panels()
            figure.set_size_inches(6.4, 4.6)
            plots.heat_map(axes, table.map(values.get), column, log=scale == 1)
            axes.set_title(title)
            figures[f"grid-{name}" + (f"-{number}" if title else "")] = figure
    return figures


def _slices(labels: xr.DataArray) -> Iterator[tuple[str, pd.DataFrame]]:
    """The table over the last two dimensions, for each choice of the others."""
    for index in np.ndindex(labels.shape[:-2]):
        table = labels[index]
        if len(np.unique(table)) == 1:  # An algorithm that has neither setting.
            continue
        fixed: dict[Hashable, object] = {dim: table[dim].item() for dim in labels.dims[:-2]}
        title = ", ".join(f"{dim}={plots.setting_text(value)}" for dim, value in fixed.items())
        yield title, pd.DataFrame(table.values, *(table.get_index(dim) for dim in table.dims))
