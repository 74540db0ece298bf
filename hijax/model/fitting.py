"""Fit a model to a table, score it on held-out rows, and write what `hijax fit` leaves."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.algorithms.protocol import Status
from hijax.model import scores
from hijax.model.method import Method
from hijax.model.storage import FILE_NAME, save_model
from hijax.model.training import Trained, train
from hijax.tables.samples import Samples
from hijax.tables.splitting import Split
from hijax.tables.table import Table
from hijax.tables.writing import write_csv

METRICS_VERSION = 1


@dataclass(frozen=True)
class Fit:
    """A trained model and the evidence on it.

    Attributes:
        trained: The model to keep. With folds it has seen every row, otherwise the training rows.
        part: For each sample, the split that held it out, counted from 1; 0 if none did.
        outputs: For each sample, the outputs of the "model" and of the "linear" and "constant"
            baselines. A held-out sample's come from models that did not see it.
        importance: The rise in error when each input column is shuffled, largest first.
    """

    samples: Samples
    split: Split
    seed: int
    trained: Trained
    part: NDArray[np.intp]
    outputs: dict[str, scores.Outputs]
    importance: pd.Series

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
            return f"all {len(self.part):,} rows, each held out in one of {self.split.folds} folds"
        return f"{len(self.scored_rows):,} held-out rows"

    @property
    def description(self) -> str:
        """What was trained, in words."""
        model, plan, searched = self.trained.model, self.trained.plan, self.trained.searched
        shape = "-".join(map(str, [model.sizes[0], *plan.hidden, model.sizes[-1]]))
        networks = "one network" if model.members == 1 else f"the mean of {model.members} networks"
        rows = len(self.trained.data.samples)
        text = f"{networks} of shape {shape}, by {plan.name} on {rows:,} rows"
        if searched:
            text += f"; hidden size searched from {min(searched)} to {max(searched)}"
        if diverged := int((self.trained.runs["status"] == Status.DIVERGED).sum()):
            text += f"; {diverged} diverged and kept the best earlier weights"
        return text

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
    part = np.zeros(len(samples), np.intp)
    outputs: dict[str, scores.Outputs] = {}
    importances = []
    for number, (fitting, held_out) in enumerate(split.rows(samples, seed), 1):
        trained = train(samples.take(fitting), method, seed, progress)
        data, part[held_out] = trained.data, number
        rows = held_out if split.folds else np.arange(len(samples))
        features = data.encoder.features(samples.inputs.take(rows))
        found = {"model": trained.model.outputs(features)}
        for name, values in (
            found | scores.baselines(data.samples, data.features, features)
        ).items():
            outputs.setdefault(name, np.empty((len(samples), values.shape[1])))[rows] = values
        scored = samples.take(held_out) if held_out.size else samples
        importances.append(scores.importance(trained.model, scored, data.samples, seed))
    if split.folds:
        trained = train(samples, method, seed, progress)
    importance = pd.concat(importances, axis=1).mean(axis=1).sort_values(ascending=False)
    return Fit(samples, split, seed, trained, part, outputs, importance)


def write_fit(result: Fit, table: Table, folder: Path) -> None:
    """Write model.npz, metrics.json and predictions.csv for a fit to `table`."""
    model = result.trained.model
    save_model(model, folder / FILE_NAME)
    text = json.dumps(_metrics(result), indent=2, ensure_ascii=False, allow_nan=False)
    (folder / "metrics.json").write_text(text + "\n", encoding="utf-8")

    # Rows without a target are often the very ones that the user wants predicted.
    is_sample = table.cells.index.isin(result.samples.inputs.cells.index)
    outputs = np.empty((len(table), model.sizes[-1]))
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
    if result.split.folds:
        fitted = trained.model.outputs(trained.data.features)
    else:
        fitted = result.outputs["model"][result.part == 0]
    return {
        "version": METRICS_VERSION,
        "task": samples.task,
        "targets": samples.targets,
        "classes": samples.classes,
        "inputs": trained.model.encoder.names,
        "dropped": [*samples.notes, *trained.data.notes],
        "rows": {"train": len(training), "test": int(np.count_nonzero(result.part))},
        "folds": result.split.folds,
        "seed": result.seed,
        "method": trained.plan.name,
        "hidden": trained.plan.hidden,
        "members": trained.plan.members,
        "hidden_search": finite(trained.searched),
        "train": finite(scores.scores(training, fitted)),
        "test": finite(table.loc["model"]) if result.part.any() else None,
        "baselines": {name: finite(table.loc[name]) for name in table.index[1:]},
        "importance": finite(result.importance),
    }
