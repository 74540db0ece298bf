"""A fitted model: an encoder and a blend of committees of networks. Predicting needs only NumPy."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.core.errors import InputError
from hijax.model.forward import blend, first_sums, from_sums
from hijax.model.intervals import Intervals
from hijax.model.matching import match_columns
from hijax.tables.encoding import Encoder
from hijax.tables.table import Table

Array = NDArray[np.float64]
Layer = tuple[Array, Array]
BLOCK_ROWS = 128  # whose hidden values stay in cache
OUTSIDE = "outside_range"


class Committee(NamedTuple):
    """Networks of one shape, whose outputs are averaged. A linear model is one of one layer.

    Attributes:
        layers: Each layer's weights `(member, inputs, outputs)` and biases `(member, 1, outputs)`.
            The first reads the features and then the waves. The last gives the targets in the
            table's units, or a logit for each class.
        share: Its weight in the blend.
        activation: "tanh" or "silu".
        waved: The feature of each wave, which is `wave(feature * frequency + phase)`.
        frequency: As `(member, 1, waves)`, and so is `phase`.
    """

    layers: tuple[Layer, ...]
    share: float = 1.0
    activation: str = "tanh"
    waved: NDArray[np.intp] = np.zeros(0, np.intp)
    frequency: Array = np.zeros((1, 1, 0))
    phase: Array = np.zeros((1, 1, 0))

    @property
    def members(self) -> int:
        """How many networks are averaged."""
        return len(self.layers[0][0])

    def take(self, members: list[int]) -> "Committee":
        """The members at these positions."""
        waves = members if self.waved.size else [0]
        return self._replace(
            layers=tuple((weights[members], biases[members]) for weights, biases in self.layers),
            frequency=self.frequency[waves],
            phase=self.phase[waves],
        )

    def apart(self) -> list["Committee"]:
        """Each member as a committee of its own."""
        return [self.take([member]) for member in range(self.members)]

    def reading(self, among: NDArray[np.bool_]) -> "Committee":
        """The part of its first layer that reads the features under this mask."""
        (weights, biases), waves = self.layers[0], among[self.waved]
        return self._replace(
            layers=((weights[:, np.concatenate([among, waves])], biases),),
            waved=np.cumsum(among)[self.waved[waves]] - 1,
            frequency=self.frequency[..., waves],
            phase=self.phase[..., waves],
        )


@dataclass(frozen=True)
class Model:
    """A predictor for tables like the one that it was fitted on.

    Attributes:
        encoder: Turns the input columns into features.
        committees: What is blended.
        targets: The names of the target columns.
        classes: The labels; empty for regression.
        columns: The columns of the table that it was fitted on, in order.
        inputs: Those of them that were offered as inputs.
        has_header: Whether that table named its columns.
        low: The least of each feature that the committees are shown, and `high` the most.
        slopes: How the outputs go on beyond those, as `(features, outputs)`.
        floor: The least that each output can be.
        intervals: What gives prediction intervals, if it has held-out errors.
    """

    encoder: Encoder
    committees: tuple[Committee, ...]
    targets: tuple[str, ...]
    classes: tuple[str, ...]
    columns: tuple[str, ...]
    inputs: tuple[str, ...]
    has_header: bool
    low: Array
    high: Array
    slopes: Array
    floor: Array
    intervals: Intervals | None = None

    def outputs(self, features: Array) -> Array:
        """The targets `(rows, targets)`, or the probabilities `(rows, classes)`."""
        return np.concatenate([blend(self, block) for block in _blocks(features)])

    def outputs_for(self, table: Table) -> Array:
        """The `outputs` for a table whose columns have the model's names."""
        return self.outputs(self.encoder.features(table))

    def outputs_swapping(
        self, features: Array, others: Array, masks: Iterable[NDArray[np.bool_]]
    ) -> Iterator[Array]:
        """For each mask, the `outputs` when the features under it are taken from `others`.

        The rest go through the first layer only once, however many masks there are.
        """
        old, new = (np.clip(each, self.low, self.high) for each in (features, others))
        sums = [first_sums(committee, old) for committee in self.committees]
        beyond, moved = (features - old) @ self.slopes, (others - new) - (features - old)
        for mask in masks:
            parts = [committee.reading(mask) for committee in self.committees]
            changed = [
                whole + first_sums(part, new[:, mask]) - first_sums(part, old[:, mask])
                for whole, part in zip(sums, parts, strict=True)
            ]
            yield from_sums(self, changed, beyond + moved[:, mask] @ self.slopes[mask])

    def bounds(self, features: Array, outputs: Array, level: float) -> Array:
        """The ends of the prediction intervals around these outputs, as `(rows, targets, 2)`."""
        if self.classes:
            raise InputError("Intervals are for numbers. For classes, ask for the probabilities.")
        if self.intervals is None:
            raise InputError(
                "This model has no held-out errors to make intervals from: it was fitted by "
                "hijax 0.1, on very few rows, or without validation rows. Fit it again."
            )
        half = self.intervals.half_widths(features, outputs, level)
        return np.stack([np.maximum(outputs - half, self.floor), outputs + half], axis=-1)

    def outside(self, features: Array) -> NDArray[np.object_]:
        """For each row, the names of the numbers in it that lie outside the training range."""
        marks = np.full(len(features), "", object)
        for column, name in enumerate(self.encoder.numeric.tolist()):
            if column not in self.encoder.dated:  # new rows are expected to be later
                values = features[:, column]
                marks[(values < self.low[column]) | (values > self.high[column])] += f"; {name}"
        return np.array([mark[2:] for mark in marks], object)

    def surprises(self, table: Table, features: Array) -> list[str]:
        """What a table with these features holds that the training rows did not."""
        notes, marks = self.encoder.surprises(table), self.outside(features)
        if (rows := np.flatnonzero(marks)).size:
            notes.append(
                f"rows outside the training range, where predictions and intervals are guesses: "
                f"{len(rows):,}, such as row {table.rows[rows[0]]} in {marks[rows[0]]!r}"
            )
        return notes

    def predict(
        self, data: Any, probabilities: bool = False, interval: float | None = None
    ) -> pd.DataFrame:
        """The predictions of `hijax predict`, for the rows of a data frame or an array.

        A frame's columns are matched by name, and an array's by position. With a level such as
        `interval=0.9`, it adds the columns `lower` and `upper`.
        """
        inputs = match_columns(self, Table.from_data(data))
        features = self.encoder.features(inputs)
        for note in self.surprises(inputs, features):
            warnings.warn(note, stacklevel=2)
        columns = self.predictions(features, probabilities, interval)
        return columns.set_axis(data.index) if isinstance(data, pd.DataFrame) else columns

    def predictions(
        self, features: Array, probabilities: bool, level: float | None
    ) -> pd.DataFrame:
        """The columns that are added to a user's table."""
        outputs = self.outputs(features)
        columns = self.as_columns(outputs, probabilities)
        if level is not None:
            ends = self.bounds(features, outputs, level).reshape(len(outputs), -1)
            names = [name.removeprefix("prediction") for name in columns]
            columns[[end + name for name in names for end in ("lower", "upper")]] = ends
        return columns

    @classmethod
    def of(cls, fitted: Any) -> "Model":
        """A model, or the one in a fitted estimator."""
        model = getattr(fitted, "model_", fitted)
        if not isinstance(model, cls):
            raise InputError(f"Expected a model or a fitted hijax estimator, not {fitted!r:.80}.")
        return model

    def as_columns(self, outputs: Array, probabilities: bool = True) -> pd.DataFrame:
        """Outputs under their names in a user's table."""
        if not self.classes:
            names = [f"prediction_{target}" for target in self.targets]
            return pd.DataFrame(outputs, columns=names if len(names) > 1 else ["prediction"])
        columns = pd.DataFrame(outputs, columns=[f"probability_{c}" for c in self.classes])
        columns.insert(0, "prediction", np.array(self.classes, object)[outputs.argmax(axis=1)])
        return columns if probabilities else columns[["prediction"]]


def _blocks(features: Array) -> list[Array]:
    return np.array_split(features, len(features) // BLOCK_ROWS + 1)
