"""Fit a model to a table, score it on held-out rows, and write what `hijax fit` leaves."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.model import scores
from hijax.model.linear import constant
from hijax.model.method import Method
from hijax.model.predictor import Array
from hijax.model.storage import FILE_NAME, save_model
from hijax.model.training import Trained, train
from hijax.tables.samples import Samples
from hijax.tables.scaling import standard
from hijax.tables.splitting import Rows, Split
from hijax.tables.table import Table
from hijax.tables.writing import write_csv

METRICS_VERSION = 1
LEVEL = 0.9  # of the intervals in the report
ALIKE = 0.5  # neighbouring errors that correlate more than this suggest a series


@dataclass(frozen=True)
class Fit:
    """A trained model and the evidence on it.

    Attributes:
        trained: The model to keep. With folds it has seen every row, otherwise the training rows.
        part: For each sample, the split that held it out, counted from 1; 0 if none did.
        outputs: For each sample, the outputs of the "model" and of the "linear" and "constant"
            baselines. A held-out sample's come from models that did not see it.
        importance: The rise in error when each input column is shuffled, largest first.
        bounds: The ends of each sample's interval, from the model that gave its outputs.
        ordered_scores: Those of a second fit on the last rows, if the rows look like a series.
    """

    samples: Samples
    split: Split
    seed: int
    trained: Trained
    part: NDArray[np.intp]
    outputs: dict[str, scores.Outputs]
    importance: pd.Series
    bounds: Array | None
    training_scores: dict[str, float]
    ordered_scores: dict[str, float] | None

    @property
    def scored_rows(self) -> NDArray[np.intp]:
        """The held-out rows, or all if none was."""
        return np.flatnonzero(self.part) if self.part.any() else np.arange(len(self.part))

    @property
    def scored_on(self) -> str:
        """Which rows the scores come from, in words."""
        if not self.part.any():
            return f"the {len(self.part):,} training rows; expect worse on new rows"
        if self.split.folds:
            return (
                f"{len(self.scored_rows):,} rows, each held out in one of {self.split.folds} folds"
            )
        return f"{len(self.scored_rows):,} held-out rows"

    @property
    def coverage(self) -> float | None:
        """The share of the held-out targets that lie within their intervals."""
        if self.bounds is None or not self.part.any():
            return None
        y, ends = self.samples.y[self.scored_rows], self.bounds[self.scored_rows]
        return float(np.mean((ends[..., 0] <= y) & (y <= ends[..., 1])))

    def score_table(self) -> pd.DataFrame:
        """A row of scores for the model and for each baseline."""
        rows, samples = self.scored_rows, self.samples.take(self.scored_rows)
        return pd.DataFrame({k: scores.scores(samples, v[rows]) for k, v in self.outputs.items()}).T


def fit(
    samples: Samples,
    method: Method | None = None,
    split: Split | None = None,
    seed: int = 0,
    progress: bool | None = False,
) -> Fit:
    """Train a model, and test it and two baselines on rows that they did not see.

    Examples:
        >>> from hijax.tables.samples import select_samples
        >>> x = np.linspace(-2, 2, 40)
        >>> result = fit(select_samples(Table.from_data({"x": x, "y": x**2})))
        >>> bool(result.score_table().loc["model", "r2"] > 0.99)
        True
    """
    method, split = method or Method(), split or Split()
    part, shape = np.zeros(len(samples), np.intp), (len(samples), len(constant(samples)))
    outputs = {name: np.empty(shape) for name in ("model", "linear", "constant")}
    bounds, importances = np.full((*shape, 2), np.nan), []

    def train_on(rows: Rows, split: Split = split) -> Trained:
        return train(split.training(samples, rows), method, seed, progress)

    def predict(trained: Trained, rows: Rows) -> None:
        model, data = trained.model, trained.data
        features = data.encoder.features(samples.inputs.take(rows))
        outputs["model"][rows] = model.outputs(features)
        outputs["linear"][rows] = data.model(trained.linear).outputs(features)
        outputs["constant"][rows] = constant(data.samples)
        if model.intervals is not None and model.intervals.highest_level >= LEVEL:
            bounds[rows] = model.bounds(features, outputs["model"][rows], LEVEL)

    for number, (fitting, held_out) in enumerate(split.rows(samples, seed), 1):
        trained, part[held_out] = train_on(fitting), number
        predict(trained, held_out)
        scored = samples.take(held_out) if held_out.size else samples
        importances.append(scores.importance(trained.model, scored, trained.data.samples, seed))
    if split.folds:
        trained = train_on(np.arange(len(samples)))
    predict(trained, np.flatnonzero(part == 0))
    data = trained.data
    fitted = trained.model.outputs(data.features) if split.folds else outputs["model"][part == 0]

    ordered_scores = None
    is_random = part.any() and not split.ordered and samples.times is None and not samples.group
    if is_random and _neighbours_agree(samples, outputs["linear"]):
        in_order = Split(split.test_fraction or 0.2, ordered=True)
        fitting, held_out = in_order.rows(samples, seed)[0]
        last = samples.take(held_out)
        predicted = train_on(fitting, in_order).model.outputs_for(last.inputs)
        ordered_scores = scores.scores(last, predicted)
    return Fit(
        samples,
        split,
        seed,
        trained,
        part,
        outputs,
        pd.concat(importances, axis=1).mean(axis=1).sort_values(ascending=False),
        None if np.isnan(bounds).any() else bounds,
        scores.scores(data.samples, fitted),
        ordered_scores,
    )


def _neighbours_agree(samples: Samples, linear: scores.Outputs) -> bool:
    """Whether each row's error resembles the one before, in a table not sorted by its target.

    They are the linear model's errors, since a network can hide the likeness by memorising.
    """
    y, steps = samples.y, np.diff(samples.y, axis=0)
    if samples.classes:
        y, is_sorted = np.eye(len(samples.classes))[y], np.count_nonzero(steps) < linear.shape[1]
    else:
        is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
    errors = standard(y - linear).apply(y - linear)
    correlation = np.mean(errors[1:] * errors[:-1], axis=0).max()
    return not is_sorted and correlation > max(ALIKE, 4 / np.sqrt(len(y)))


def write_fit(result: Fit, table: Table, folder: Path) -> None:
    """Write model.npz, metrics.json and predictions.csv for a fit to `table`."""
    model = result.trained.model
    save_model(model, folder / FILE_NAME)
    text = json.dumps(_metrics(result), indent=2, ensure_ascii=False, allow_nan=False)
    (folder / "metrics.json").write_text(text + "\n", encoding="utf-8")

    # Rows without a target are often the very ones that the user wants predicted.
    is_sample = np.isin(table.rows, result.samples.inputs.rows)
    outputs = np.empty((len(table), result.outputs["model"].shape[1]))
    outputs[is_sample] = result.outputs["model"]
    outputs[~is_sample] = model.outputs_for(table.take(~is_sample))
    added = model.as_columns(outputs)
    held_out = np.char.add("fold ", result.part.astype(str)) if result.split.folds else "test"
    added.insert(0, "split", "no target")
    added.loc[is_sample, "split"] = np.where(result.part, held_out, "train")
    # With the byte-order mark, Excel reads any script.
    with open(folder / "predictions.csv", "w", encoding="utf-8-sig", newline="") as file:
        write_csv(table, added, file)


def _metrics(result: Fit) -> dict[str, Any]:
    def finite(values: Any) -> dict[str, float | None]:
        return {str(k): float(v) if math.isfinite(v) else None for k, v in values.items()}

    samples, trained, table = result.samples, result.trained, result.score_table()
    training = trained.data.samples
    plan = max(trained.plans, key=lambda plan: trained.shares.get(plan.label, 0))
    return {
        "version": METRICS_VERSION,
        "task": samples.task,
        "targets": samples.targets,
        "classes": samples.classes,
        "inputs": trained.model.encoder.names,
        "derived": trained.model.encoder.derived,
        "dropped": [*samples.notes, *trained.data.notes],
        "rows": {"train": len(training), "test": int(np.count_nonzero(result.part))},
        "held_out": result.split.in_words(samples),
        "folds": result.split.folds,
        "seed": result.seed,
        "method": plan.name,
        "hidden": plan.hidden,
        "members": plan.members,
        "shares": finite(trained.shares),
        "hidden_search": finite(trained.searched),
        "train": finite(result.training_scores),
        "test": finite(table.loc["model"]) if result.part.any() else None,
        "ordered_test": result.ordered_scores and finite(result.ordered_scores),
        "interval_coverage": result.coverage,
        "baselines": {name: finite(table.loc[name]) for name in table.index[1:]},
        "importance": finite(result.importance),
    }
