"""The report on a sweep: for each problem, its cells compared and drawn over the grid."""

import itertools
import json
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from hijax.algorithms.protocol import Status
from hijax.analysis import plots, style, tables
from hijax.analysis.bias import bias_table, has_shifts
from hijax.analysis.comparison import MOST_SHOWN, Comparison, compare
from hijax.analysis.latex import as_latex
from hijax.analysis.provenance import problem_dims
from hijax.analysis.runs import Runs, by_label, cell_labels, method_name
from hijax.analysis.study import Standing, Study
from hijax.analysis.study_figures import study_figures
from hijax.core.errors import InputError

HISTORY_BYTES = 2**29
"""The most that is read of one problem's losses and costs. Longer histories are thinned."""

MOST_MAPS, MOST_INTERVALS = 12, 30
MEASURES = {
    "loss": "Median loss at equal cost",
    "solved": "Solved (%)",
    "cost": "Expected cost to solve",
}
BIAS = (
    "Each ratio is a method's mean error with the optimum shifted, over that without. A geometric "
    "mean over 10 means that the method is biased to the centre (Kudela's test)."
)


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
    reference: str | None = None,
) -> list[Part]:
    """Write report.md, with its figures and CSV tables, and return each problem's part.

    Over several problems, a last part has no problem, and ranks the methods on them all.

    Args:
        result: From `hijax.load`, `hijax.sweep` or `hijax.run`.
        folder: Where to write. Several problems get a subfolder each.
        target: As for `compare`.
        cost: As for `compare`.
        reference: Over several problems, the method whose wins and losses are counted.
    """
    if (result["status"] == Status.RUNNING).all():
        raise InputError(f"No run is finished yet. {result.attrs.get('missing', '')}")
    text, parts, standings, dims = ["# Report"], [], [], problem_dims(result)
    if result.attrs.get("missing"):
        text.append(f"**Unfinished.** {result.attrs['missing']}")
    heading = len(text)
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
            if problem is not None:
                named = {label: method_name(label, cells, dims) for label in methods}
                standings.append(Standing.of(problem, comparison, named))
                Study(standings, reference)  # it refuses a misspelt name before more is drawn
        parts.append(_part(problem, comparison, notes))
    if len(standings) > 1 and len((study := Study(standings, reference)).methods) > 1:
        notes = [study.caption(), *_mixed_hybrids(result)]
        text[heading:heading] = _write_study(study, notes, Path(folder))
        parts.append(Part(None, study.summary(), notes))
    elif reference is not None:
        raise InputError("A reference needs a sweep of several methods on several problems.")
    if has_shifts(result):
        bias = bias_table(result)
        tables.write_csv(bias, Path(folder, "centre-bias.csv"))
        text[heading:heading] = ["## Bias to the centre", BIAS, tables.as_markdown(bias)]
        parts.append(Part(None, bias.iloc[:, :3], [BIAS]))
    Path(folder, "report.md").write_text("\n\n".join(text) + "\n", encoding="utf-8")
    return parts


def _write_study(study: Study, notes: list[str], folder: Path) -> list[str]:
    """Write the files on all the problems together, and return their part of report.md."""
    figures, mean = study_figures(study), study.ranks.mean
    style.save_figures(figures, folder)
    frames = {
        "ranks": pd.DataFrame({"algorithm": mean.index, "mean_rank": mean.to_numpy()}),
        "rank-pairs": study.ranks.pairs,
        "summary": study.summary(),
        "medians": study.quantile(0.5).reset_index(names="Problem", allow_duplicates=True),
    }
    for name, frame in frames.items():
        tables.write_csv(frame, folder / f"{name}.csv")
    (folder / "table.tex").write_text(as_latex(study), encoding="utf-8")
    return [
        "## All problems",
        *map(tables.escape, notes),
        tables.as_markdown(study.summary()),
        *(f"![{name}]({name}.png)" for name in figures),
    ]


def _mixed_hybrids(result: xr.Dataset) -> list[str]:
    """A note if some searches train every individual before they train their best, and some not."""
    described = json.loads(result.attrs.get("algorithm", "{}"))
    chains = {k: v for k, v in described.items() if isinstance(v, dict) and "stages" in v}
    fitnesses = {name: chain["stages"][0].get("fitness") for name, chain in chains.items()}
    training = [name for name, fitness in fitnesses.items() if fitness and fitness["trainer"]]
    others = [name for name, fitness in fitnesses.items() if fitness and not fitness["trainer"]]
    if not training or not others:
        return []
    return [
        f"These hybrids are of two kinds. In {', '.join(training)}, as in the papers, every "
        f"individual is trained before it is ranked. In {', '.join(others)}, none is."
    ]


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
    notes, records = _mixed_hybrids(cells), cells.sizes["step"]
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
