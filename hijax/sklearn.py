"""scikit-learn estimators over the code that `hijax fit` runs."""

import numbers
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from hijax.core.errors import InputError
from hijax.model.method import AUTO, Method
from hijax.model.training import train
from hijax.tables.clues import find_time, holds_serial_dates
from hijax.tables.samples import Samples
from hijax.tables.table import Table

__all__ = ["Classifier", "Regressor"]


class _Estimator(BaseEstimator):
    def __init__(
        self,
        method: Any = AUTO,
        *,
        hidden: int | Sequence[int] | str | None = None,
        members: int | None = None,
        steps: int | None = None,
        validation_fraction: float = 0.15,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.hidden = hidden
        self.members = members
        self.steps = steps
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, x: Any, **validation: Any) -> Table:
        """A data frame may have text and dates. Anything else must be numbers."""
        is_frame = isinstance(x, pd.DataFrame)
        checked = validate_data(
            self, x, skip_check_array=is_frame, ensure_all_finite="allow-nan", **validation
        )
        return Table.from_data(checked)

    def _train(
        self, x: Any, y: NDArray[Any], weights: Any, targets: Sequence[str], classes: Any = ()
    ) -> Self:
        table = self._table(x, ensure_min_samples=2)
        check_consistent_length(table.rows, y)
        dtypes = x.dtypes if isinstance(x, pd.DataFrame) else [None] * len(table.names)
        pairs = zip(table.names, dtypes, strict=True)
        text = [name for name, dtype in pairs if isinstance(dtype, pd.CategoricalDtype)]
        serials = [n for n in table.names if n not in text and holds_serial_dates(table, n)]
        table = table.select(table.names, text, serials if table.has_header else ())
        samples = Samples(table, y, tuple(targets), tuple(classes))
        if weights is not None:
            samples = _weighted(samples, weights)
        samples = samples.arranged(samples.inputs, find_time(samples.inputs, table.names))
        seed: Any = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        method = Method(
            self.method, self.hidden, self.members, self.steps, {}, self.validation_fraction
        )
        trained = train(samples, method, int(seed))
        self.model_ = trained.model
        self.loss_curves_ = trained.loss_curves
        return self

    def _features(self, x: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        table = self._table(x, reset=False)
        table = table.renamed(dict(zip(self.model_.inputs, table.names, strict=True)))
        features = self.model_.encoder.features(table)
        for note in self.model_.surprises(table, features):
            warnings.warn(note, stacklevel=3)
        return features

    def _require(self, y: ArrayLike | None) -> None:
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None.")


def _weighted(samples: Samples, sample_weight: ArrayLike) -> Samples:
    """The rows that count for anything, with weights whose mean is 1."""
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (len(samples),) or weights.min() < 0:
        raise InputError(f"sample_weight must be {len(samples):,} numbers, none negative.")
    rows = np.flatnonzero(weights)
    if len(rows) < 2:
        raise InputError("At least two rows need a sample_weight above zero.")
    return replace(samples, weights=weights / weights[rows].mean()).take(rows)


def _refuse_mixed_labels(y: ArrayLike) -> None:
    labels = np.asarray(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    if labels.dtype == object:
        examples = {isinstance(label, str): label for label in labels.flat}
        if len(examples) > 1:
            raise InputError(
                f"y mixes text, such as {examples[True]!r}, with other labels, such as "
                f"{examples[False]!r}. Give every label one type."
            )


class Regressor(RegressorMixin, _Estimator):
    """A blend of small networks and a linear model for one or several numeric targets.

    It scales its inputs and targets, fills missing values, and encodes a data frame's text and
    dates.

    Args:
        method: "auto", the name of any algorithm, or an algorithm such as `hijax.ga_bp()`.
        hidden: The units of each hidden layer, or "search". By default it follows the table.
        members: The most networks of one kind to average.
        steps: The most steps that each network takes.
        validation_fraction: The share of rows that choose the weights of any method but "auto".
        random_state: The seed; a number gives the model of `hijax fit --seed`.

    Attributes:
        model_: The fitted model, as `hijax.load_model` would return it.
        loss_curves_: The training loss of the networks with the largest share, as
            `(member, record)`.

    Examples:
        >>> x = np.linspace(-2, 2, 40)[:, None]
        >>> Regressor(random_state=0).fit(x, x[:, 0] ** 2).predict([[1.5]]).round(1)
        array([2.2])
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on every row. A row's `sample_weight` says how much its error counts."""
        self._require(y)
        values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self._y_shape = values.shape[1:]
        values = values.reshape(len(values), -1)
        names = [f"target {i + 1}" for i in range(values.shape[1])]
        return self._train(X, values, sample_weight, names)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The targets, shaped like those that were fitted."""
        features = self._features(X)
        return self.model_.outputs(features).reshape(-1, *self._y_shape)

    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """The bounds within which a row's target lies with the probability `level`.

        They come as `(rows, 2)`, or for several targets as `(rows, targets, 2)`.
        """
        features = self._features(X)
        bounds = self.model_.bounds(features, self.model_.outputs(features), level)
        return bounds[:, 0] if bounds.shape[1] == 1 else bounds


class Classifier(ClassifierMixin, _Estimator):
    """The same blend for two or more classes, with the arguments of `Regressor`.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.

    Examples:
        >>> x = np.linspace(-2, 2, 40)[:, None]
        >>> labels = np.where(x[:, 0] > 0, "fog", "clear")
        >>> Classifier(random_state=0).fit(x, labels).predict([[1.5]]).tolist()
        ['fog']
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on every row. A row's `sample_weight` says how much its error counts."""
        self._require(y)
        _refuse_mixed_labels(y)
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds only one class. A classifier needs two or more.")
        return self._train(X, codes, sample_weight, ["target"], map(str, self.classes_))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_`."""
        features = self._features(X)
        return self.model_.outputs(features)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable label."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
