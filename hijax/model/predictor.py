"""A fitted model: an encoder and a committee of networks. Predicting needs only NumPy."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.core.errors import InputError
from hijax.model.matching import match_columns
from hijax.tables.encoding import Encoder
from hijax.tables.table import Table

Layer = tuple[NDArray[np.float64], NDArray[np.float64]]
BLOCK_ROWS = 512  # whose hidden values stay in cache


@dataclass(frozen=True)
class Model:
    """A predictor for tables like the one that it was fitted on.

    Attributes:
        encoder: Turns the input columns into features.
        layers: Each layer's weights `(member, inputs, outputs)` and biases `(member, 1, outputs)`.
            The last layer gives the targets in the table's units, or a logit for each class.
        targets: The names of the target columns.
        classes: The labels; empty for regression.
        columns: The columns of the table that it was fitted on, in order.
        inputs: Those of them that were offered as inputs.
        has_header: Whether that table named its columns.
    """

    encoder: Encoder
    layers: tuple[Layer, ...]
    targets: tuple[str, ...]
    classes: tuple[str, ...]
    columns: tuple[str, ...]
    inputs: tuple[str, ...]
    has_header: bool

    @property
    def sizes(self) -> tuple[int, ...]:
        """The features, then the units of each layer."""
        return (self.layers[0][0].shape[1], *(weights.shape[2] for weights, _ in self.layers))

    @property
    def members(self) -> int:
        """How many networks are averaged."""
        return len(self.layers[0][0])

    def outputs(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        """The targets `(rows, targets)`, or the probabilities `(rows, classes)`."""
        blocks = np.array_split(features, len(features) // BLOCK_ROWS + 1)
        return np.concatenate([average(self.layers, b, bool(self.classes)) for b in blocks])

    def outputs_for(self, table: Table) -> NDArray[np.float64]:
        """The `outputs` for a table whose columns have the model's names."""
        return self.outputs(self.encoder.features(table))

    def predict(self, data: Any, probabilities: bool = False) -> pd.DataFrame:
        """The columns that `hijax predict` adds, for the rows of a data frame or an array.

        A frame's columns are matched by name, and an array's by position.
        """
        inputs = match_columns(self, Table.from_data(data))
        for note in self.encoder.surprises(inputs):
            warnings.warn(note, stacklevel=2)
        columns = self.as_columns(self.outputs_for(inputs), probabilities)
        return columns.set_axis(data.index) if isinstance(data, pd.DataFrame) else columns

    @classmethod
    def of(cls, fitted: Any) -> "Model":
        """A model, or the one in a fitted estimator."""
        model = getattr(fitted, "model_", fitted)
        if not isinstance(model, cls):
            raise InputError(f"Expected a model or a fitted hijax estimator, not {fitted!r:.80}.")
        return model

    def as_columns(self, outputs: NDArray[np.float64], probabilities: bool = True) -> pd.DataFrame:
        """Outputs as the columns that are added to a user's table."""
        if not self.classes:
            names = [f"prediction_{target}" for target in self.targets]
            return pd.DataFrame(outputs, columns=names if len(names) > 1 else ["prediction"])
        columns = pd.DataFrame(outputs, columns=[f"probability_{c}" for c in self.classes])
        columns.insert(0, "prediction", np.array(self.classes, object)[outputs.argmax(axis=1)])
        return columns if probabilities else columns[["prediction"]]


def average(layers: Sequence[tuple], features: np.ndarray, is_classifier: bool) -> np.ndarray:
    """The mean over the committee of each network's outputs, or of its probabilities."""
    values = features
    for weights, biases in layers[:-1]:
        values = np.tanh(values @ weights + biases)
    weights, biases = layers[-1]
    values = values @ weights + biases
    if is_classifier:
        values = np.exp(values - values.max(axis=-1, keepdims=True))
        values = values / values.sum(axis=-1, keepdims=True)
    return values.mean(axis=0)
