"""Scores of predictions, the baselines to set beside them, and the importance of each input."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV

from hijax.model.predictor import Model
from hijax.tables.samples import Samples
from hijax.tables.scaling import standard

Outputs = NDArray[np.float64]  # as from `Model.outputs`
TITLES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "scaled_rmse": "Standardised RMSE"}
IMPORTANCE_ROWS = 2000
BASELINE_ROWS = 100_000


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
    return found


def score_title(name: str) -> str:
    """A score's name as a reader should see it."""
    score, _, target = name.partition(":")
    title = TITLES.get(score) or score.replace("_", " ").capitalize()
    return f"{title} of {target}" if target else title


def error(samples: Samples, outputs: Outputs, training: Samples) -> float:
    """One number to minimise: the log loss, or the RMSE in the training rows' deviations."""
    if samples.classes:
        return _log_loss(samples.y, outputs)
    return _root_mean_square((samples.y - outputs) / standard(training.y).spread)


def classes_of_interest(y: NDArray[np.intp]) -> list[int]:
    """The classes with a precision-recall curve: of two the rarer, of more all that occur."""
    present, counts = np.unique(y, return_counts=True)
    if len(present) > 2:
        return present.tolist()
    return [int(present[int(counts[1] <= counts[0])])] if len(present) == 2 else []


def baselines(training: Samples, fitted: Outputs, features: Outputs) -> dict[str, Outputs]:
    """What a constant and a linear model, fitted to the training features, say of `features`."""
    rows = slice(None, None, len(training) // BASELINE_ROWS + 1)
    x, y = fitted[rows], training.y[rows]
    if not training.classes:
        scaling = standard(y)
        ridge = RidgeCV(np.logspace(-6, 4, 11)).fit(x, scaling.apply(y))
        linear = scaling.invert(ridge.predict(features).reshape(len(features), -1))
        return {"linear": linear, "constant": np.broadcast_to(scaling.centre, linear.shape)}
    shares = np.bincount(training.y, minlength=len(training.classes)) / len(training)
    constant = np.broadcast_to(shares, (len(features), len(shares)))
    if len(np.unique(y)) == 1:
        return {"linear": constant, "constant": constant}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        logistic = LogisticRegression(max_iter=300).fit(x, y)
    linear = np.zeros(constant.shape)
    linear[:, logistic.classes_] = logistic.predict_proba(features)
    return {"linear": linear, "constant": constant}


def importance(model: Model, samples: Samples, training: Samples, seed: int) -> pd.Series:
    """How much the `error` rises when one input column is shuffled among the rows."""
    random, sources = np.random.default_rng(seed), model.encoder.sources
    rows = np.resize(random.permutation(len(samples)), IMPORTANCE_ROWS)  # few rows come often
    samples, training = samples.take(rows), training.take(np.arange(len(training))[:BASELINE_ROWS])
    features = model.encoder.features(samples.inputs)
    shuffled = random.permutation(features)

    def error_with(column: int) -> float:
        outputs = model.outputs(np.where(sources == column, shuffled, features))
        return error(samples, outputs, training)

    errors = pd.Series({name: error_with(i) for i, name in enumerate(model.encoder.names)})
    return errors - error(samples, model.outputs(features), training)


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
