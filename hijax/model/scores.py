"""Scores of predictions, and the importance of each input."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import metrics

from hijax.model.predictor import Model
from hijax.tables.samples import Samples
from hijax.tables.scaling import standard

Outputs = NDArray[np.float64]  # as from `Model.outputs`
TITLES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "mape": "MAPE (%)",
    "r2": "R²",
    "scaled_rmse": "Standardised RMSE",
}
IMPORTANCE_ROWS = 2000
IMPORTANCE_CELLS = 200_000  # a wide table is judged on fewer rows


def scores(samples: Samples, outputs: Outputs) -> dict[str, float]:
    """The usual scores. With several targets, each name ends in its target's."""
    if samples.classes:
        return _classification_scores(samples.y, outputs)
    found = {}
    for name, observed, predicted in zip(samples.targets, samples.y.T, outputs.T, strict=True):
        suffix = f":{name}" if len(samples.targets) > 1 else ""
        rmse = _root_mean_square(observed - predicted)
        deviation = _root_mean_square(observed - observed.mean())
        found[f"rmse{suffix}"] = rmse
        found[f"mae{suffix}"] = float(np.abs(observed - predicted).mean())
        found[f"r2{suffix}"] = 1 - (rmse / deviation) ** 2 if np.ptp(observed) else np.nan
        found[f"mean_bias{suffix}"] = float(np.mean(predicted - observed))
        is_relative = (observed > 0).all() or (observed < 0).all()
        relative = abs(predicted / observed - 1) if is_relative else np.nan
        found[f"mape{suffix}"] = 100 * float(np.mean(relative))
    return found


def score_title(name: str) -> str:
    """A score's name as a reader should see it."""
    score, _, target = name.partition(":")
    title = TITLES.get(score) or score.replace("_", " ").capitalize()
    return f"{title} of {target}" if target else title


def error_measure(samples: Samples, training: Samples) -> Callable[[Outputs], float]:
    """One number to minimise: the log loss, or the RMSE in the training rows' deviations."""
    if samples.classes:
        return partial(_log_loss, samples.y)
    spread = standard(training.y).spread
    return lambda outputs: _root_mean_square((samples.y - outputs) / spread)


def classes_of_interest(y: NDArray[np.intp]) -> list[int]:
    """The classes with a precision-recall curve: of two the rarer, of more all that occur."""
    present, counts = np.unique(y, return_counts=True)
    if len(present) > 2:
        return present.tolist()
    return [int(present[int(counts[1] <= counts[0])])] if len(present) == 2 else []


def importance_unit(samples: Samples) -> str:
    """What `error_measure` measures, in words."""
    return "log loss" if samples.classes else "standardised RMSE"


def importance(model: Model, samples: Samples, training: Samples, seed: int) -> pd.Series:
    """How much the `error` rises when one input column is shuffled among the rows."""
    random, names = np.random.default_rng(seed), model.encoder.names
    count = min(IMPORTANCE_ROWS, max(IMPORTANCE_CELLS // len(names), 200))
    samples = samples.take(np.resize(random.permutation(len(samples)), count))  # few come often
    features, sources = model.encoder.features(samples.inputs), model.encoder.sources
    masks = (sources == column for column in range(len(names)))
    swapped = model.outputs_swapping(features, random.permutation(features), masks)
    error_of = error_measure(samples, training)
    return pd.Series(map(error_of, swapped), names) - error_of(model.outputs(features))


def _classification_scores(y: NDArray[np.intp], probabilities: Outputs) -> dict[str, float]:
    is_right = probabilities.argmax(axis=1) == y
    curves = [(y == label, probabilities[:, label]) for label in classes_of_interest(y)]
    precisions = [metrics.average_precision_score(*curve) for curve in curves]
    return {
        "accuracy": float(is_right.mean()),
        "balanced_accuracy": float(pd.Series(is_right).groupby(y).mean().mean()),
        "average_precision": float(np.mean(precisions)) if curves else np.nan,
        "log_loss": _log_loss(y, probabilities),
    }


def _log_loss(y: NDArray[np.intp], probabilities: Outputs) -> float:
    return float(-np.log(probabilities[np.arange(len(y)), y].clip(1e-15)).mean())


def _root_mean_square(values: NDArray[np.float64]) -> float:
    return float(np.hypot.reduce(values, axis=None) / np.sqrt(values.size))  # cannot overflow
