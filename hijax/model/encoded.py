"""Training rows as networks see them, and the way back from trained weights to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hijax.core.errors import InputError
from hijax.model.method import output_count
from hijax.model.predictor import Array, Committee, Layer, Model
from hijax.networks.base import BaseNetwork
from hijax.networks.mlp import MLP
from hijax.problems.problem import Problem
from hijax.problems.rows import Rows
from hijax.tables.encoding import Encoder, learn_encoder
from hijax.tables.samples import Samples
from hijax.tables.scaling import Scaler
from hijax.tables.splitting import Part


@dataclass(frozen=True)
class Encoded:
    """Training rows, with the encoder that was learnt from them and its notes."""

    samples: Samples
    encoder: Encoder
    features: Array
    notes: list[str]
    scale: Scaler

    @classmethod
    def learn(cls, samples: Samples, scale: Scaler) -> "Encoded":
        """Encode the samples by rules learnt from them alone."""
        encoder, notes = learn_encoder(samples.inputs, scale)
        if not encoder.names:
            raise InputError(f"No input column is left to learn from: {'; '.join(notes[:5])}.")
        return cls(samples, encoder, encoder.features(samples.inputs), notes, scale)

    @property
    def width(self) -> int:
        """The number of features."""
        return self.features.shape[1]

    def facts(self) -> dict[str, list[str]]:
        """What the encoding left out and added."""
        derived = self.encoder.derived
        return {"Not used": self.notes, "Derived": [", ".join(derived)] * bool(derived)}

    def padded(self, net: BaseNetwork, samples: Samples, features: Array, size: int) -> Rows:
        """These or other samples as `size` rows, so that problems can share a compile.

        A row that is repeated shares its weight with its copies, and spare inputs are 0.
        """
        if samples.classes:
            y = np.eye(len(samples.classes))[samples.y][:, -output_count(samples) :]
        else:
            y = self.scale(self.samples.y).apply(samples.y)
        spare = net.sizes[0] - self.width if isinstance(net, MLP) else 0
        place = np.arange(size) % len(samples)
        weights = (1 if samples.weights is None else samples.weights) / np.bincount(place)
        loss = "cross_entropy" if samples.classes else "mse"
        x = np.pad(features[place], ((0, 0), (0, spare)))
        return Rows.checked(net, x, y[place], loss, weights[place])

    def problem(self, net: BaseNetwork, part: Part, sizes: Sequence[int]) -> Problem:
        """The problem on a part's training and validation rows, `padded` to these two sizes."""
        train, validation = (
            self.padded(net, self.samples.take(rows), self.features[rows], size) if size else None
            for rows, size in zip(part, sizes, strict=True)
        )
        assert train is not None
        return Problem.of_task(train, None, None).replace(validation=validation)

    def committee(self, net: MLP, weights: NDArray[Any]) -> Committee:
        """The committee of these `(member, weight)` solutions of `problem`."""
        layers = [
            (np.moveaxis(matrix, -1, 0), biases.T[:, None])
            for matrix, biases in net.layers(np.asarray(weights, np.float64).T)
        ]
        layers[0] = (layers[0][0][:, : self.width], layers[0][1])
        return Committee(self.unscaled(layers))

    def unscaled(self, layers: Sequence[Layer]) -> tuple[Layer, ...]:
        """Trained layers, of which the last now gives the table's units, or a logit a class."""
        *hidden, (matrix, biases) = layers
        if not self.samples.classes:
            scaling = self.scale(self.samples.y)
            matrix, biases = matrix * scaling.spread, scaling.invert(biases)
        elif len(self.samples.classes) == 2:  # the one logit z becomes (0, z)
            matrix, biases = matrix * [0, 1], biases * [0, 1]
        return tuple((w.copy(), b.copy()) for w, b in [*hidden, (matrix, biases)])

    def model(self, *committees: Committee) -> Model:
        """The blend of these committees, with no limits on what it is shown or gives."""
        samples, inputs = self.samples, tuple(self.samples.inputs.names)
        outputs = len(samples.classes or samples.targets)
        return Model(
            self.encoder,
            committees,
            samples.targets,
            samples.classes,
            samples.columns or inputs,
            inputs,
            samples.inputs.has_header,
            low=np.full(self.width, -np.inf),
            high=np.full(self.width, np.inf),
            slopes=np.zeros((self.width, outputs)),
            floor=np.full(outputs, -np.inf),
        )
