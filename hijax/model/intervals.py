"""Prediction intervals: a model of the size of an error, calibrated on held-out errors."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hijax.core.errors import InputError

Array = NDArray[np.float64]
MOST_ROWS = 5000
MOST_FEATURES = 100  # with more, an error's size is judged by the prediction alone
LEAST_ROWS = 30  # with fewer, every row gets the same width


class Intervals(NamedTuple):
    """Normalised conformal prediction.

    With z for a row's features and predictions, the square root of its error's expected size is
    `[z, |z − knots|] @ slopes + offset`, within `limits`.

    Attributes:
        ratios: The held-out errors over their expected sizes, sorted, as `(rows, targets)`.
    """

    knots: Array
    slopes: Array
    offset: Array
    limits: Array
    ratios: Array

    @property
    def highest_level(self) -> float:
        """The most that so many errors can vouch for."""
        return len(self.ratios) / (len(self.ratios) + 1)

    def half_widths(self, features: Array, outputs: Array, level: float) -> Array:
        """How far from its prediction a new row's target lies, with this probability."""
        if not 0 < level < 1:
            raise InputError(f"An interval's level must lie between 0 and 1, not {level}: try 0.9.")
        rank = math.ceil(round(level * (len(self.ratios) + 1), 9))
        if rank > len(self.ratios):
            raise InputError(
                f"The model has {len(self.ratios):,} held-out errors, too few for a level of "
                f"{level}. Ask for at most {math.floor(self.highest_level * 1e4) / 1e4}, or fit "
                "on more rows."
            )
        roots = _terms(features, outputs, self.knots) @ self.slopes + self.offset
        return np.clip(roots, *self.limits) ** 2 * self.ratios[rank - 1]


def calibrate(features: Array, outputs: Array, observed: Array) -> Intervals:
    """The intervals for a model that gave these outputs on rows that it had not trained on."""
    # Loaded here, since predicting needs none of it.
    from sklearn.linear_model import Ridge, RidgeCV
    from sklearn.model_selection import KFold, cross_val_predict

    from hijax.tables.scaling import standard

    rows = slice(None, None, len(outputs) // MOST_ROWS + 1)
    features, outputs, errors = features[rows], outputs[rows], abs(observed - outputs)[rows]
    roots = np.sqrt(errors)  # whose distribution is nearly even, so that a few do not dominate
    knots = np.median(np.hstack([features, outputs]), axis=0)
    terms = _terms(features, outputs, knots)
    slopes, offset = np.zeros((terms.shape[1], errors.shape[1])), roots.mean(axis=0)
    expected = np.broadcast_to(offset, errors.shape)
    if len(errors) >= LEAST_ROWS:
        is_output = np.tile(np.arange(len(knots)) >= features.shape[1], 2)
        used = is_output | (features.shape[1] <= MOST_FEATURES)
        scaling = standard(terms[:, used])
        x = scaling.apply(terms[:, used])
        ridge = RidgeCV(np.logspace(1, 5, 9)).fit(x, roots)
        slopes[used] = (np.atleast_2d(ridge.coef_) / scaling.spread).T
        offset = ridge.intercept_ - scaling.centre @ slopes[used]
        # A row's own error must not shape the size that it is measured against.
        folds = KFold(10, shuffle=True, random_state=0)
        expected = cross_val_predict(Ridge(ridge.alpha_), x, roots, cv=folds)
        expected = expected.reshape(errors.shape)
    limits = np.array([roots.mean(axis=0) / 3, roots.max(axis=0)]) + 1e-150
    ratios = np.sort(errors / np.clip(expected, *limits) ** 2, axis=0)
    return Intervals(knots, slopes, offset, limits, ratios)


def _terms(features: Array, outputs: Array, knots: Array) -> Array:
    joined = np.hstack([features, outputs])
    return np.hstack([joined, abs(joined - knots)])
