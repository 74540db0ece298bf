"""The linear model and the constant: the baselines, and the first kind in a blend."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV

from hijax.model.predictor import Array, Committee
from hijax.tables.samples import Samples
from hijax.tables.scaling import standard

MOST_ROWS = 100_000
UNSEEN = -30.0  # the logit of a class that no training row has


def fit_linear(samples: Samples, features: Array) -> Committee:
    """Ridge regression with a penalty chosen by leaving one out, or logistic regression."""
    rows = slice(None, None, len(samples) // MOST_ROWS + 1)
    x, y = features[rows], samples.y[rows]
    weights = None if samples.weights is None else samples.weights[rows]
    if not samples.classes:
        scaling = standard(y)
        ridge = RidgeCV(np.logspace(-6, 5, 23)).fit(x, scaling.apply(y), weights)
        slopes = np.atleast_2d(ridge.coef_).T * scaling.spread
        return _committee(slopes, scaling.invert(ridge.intercept_))
    count, seen = len(samples.classes), np.unique(y)
    slopes, biases = np.zeros((x.shape[1], count)), np.full(count, UNSEEN)
    biases[seen] = 0
    if len(seen) > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            logistic = LogisticRegression(max_iter=300).fit(x, y, weights)
        fitted = seen[-len(logistic.intercept_) :]  # of two classes, only the second has a logit
        slopes[:, fitted], biases[fitted] = logistic.coef_.T, logistic.intercept_
    return _committee(slopes, biases)


def constant(samples: Samples) -> Array:
    """The mean of each target, or the share of each class."""
    if samples.classes:
        return np.bincount(samples.y, minlength=len(samples.classes)) / len(samples)
    return standard(samples.y).centre


def _committee(slopes: Array, biases: Array) -> Committee:
    return Committee(((slopes[None], biases[None, None]),))
