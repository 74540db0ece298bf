"""The multilayer perceptron: its weight layout, initialisers and the one forward pass."""

import dataclasses
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from hijax.core import checks, programs
from hijax.core.errors import InputError
from hijax.kernels.layers import NARROW, Activation, dense, units
from hijax.kernels.registers import Apart
from hijax.networks.activations import ACTIVATIONS, HIDDEN_ACTIVATIONS
from hijax.networks.base import BaseNetwork

INITIALIZERS = ("uniform", "nguyen_widrow")


@dataclasses.dataclass(frozen=True)
class MLP(BaseNetwork):
    """A fully connected network of any depth and width.

    Its weights are one flat vector: for each layer in turn, the `(inputs, outputs)` matrix in
    row-major order, then the biases.

    Args:
        sizes: Units per layer, from the inputs to the outputs.
        hidden: "tanh", "logistic", "relu" or "linear".
        output: One of the same, or "softmax".

    Examples:
        >>> hijax.MLP((2, 6, 1), hidden="logistic", output="logistic").dim
        25
    """

    sizes: tuple[int, ...]
    hidden: str = "tanh"
    output: str = "linear"

    def __post_init__(self) -> None:
        if np.asarray(self.sizes, object).ndim != 1 or len(self.sizes) < 2:
            raise InputError(f"sizes must be like (inputs, hidden, outputs), not {self.sizes!r}.")
        for size in self.sizes:
            checks.count("each of sizes", size)
        object.__setattr__(self, "sizes", tuple(map(int, self.sizes)))
        checks.choice("hidden", self.hidden, HIDDEN_ACTIVATIONS)
        checks.choice("output", self.output, ACTIVATIONS)
        if self.output == "softmax" and self.sizes[-1] == 1:
            raise InputError("output 'softmax' needs two or more outputs. For one, use 'logistic'.")

    @property
    def dim(self) -> int:
        """The number of weights, biases included."""
        return sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))

    @property
    def is_bias(self) -> np.ndarray:
        return np.concatenate([np.arange((i + 1) * o) >= i * o for i, o in pairwise(self.sizes)])

    @property
    def is_narrow(self) -> bool:
        return self.dim <= NARROW and len(self.sizes) <= 3 and self.output != "softmax"

    @property
    def floats_per_row(self) -> int:
        return sum(self.sizes[1:])

    def count_outputs(self, argument: str, x: np.ndarray) -> int:
        checks.table(argument, x, self.sizes[0])
        return self.sizes[-1]

    def layers(self, weights: Any) -> list[tuple[Any, Any]]:
        """Each layer's `(matrix, biases)`, from a NumPy or JAX vector. Further axes are kept."""
        shapes = list(pairwise(self.sizes))
        ends = list(accumulate(n for i, o in shapes for n in (i * o, o)))
        parts = weights.__array_namespace__().split(weights, ends[:-1])
        return [
            (matrix.reshape(*shape, *weights.shape[1:]), biases)
            for shape, matrix, biases in zip(shapes, parts[::2], parts[1::2], strict=True)
        ]

    def joined(self, layers: Sequence[tuple[Array, Array]]) -> Array:
        parts = [part for w, b in layers for part in (w.reshape(-1, *b.shape[1:]), b)]
        return jnp.concatenate(parts)

    def forward(
        self,
        weights: Float[Array, "weight *network"],
        x: Float[Array, "input row *#network"],
        nudges: Sequence[Array] | None = None,
    ) -> list[Array]:
        """Every layer's values as `(unit, row)`, from the inputs to the outputs.

        Rows are the last axis so that narrow layers still fill the vector registers. Where
        rows are too few for that, many networks can share a call, along a further last axis.
        `nudges` are added to each layer's sums: differentiating by them gives the deltas of
        backpropagation.
        """
        values = [x]
        activations = self._activations
        for depth, (matrix, biases) in enumerate(self.layers(weights)):
            shift = biases[:, None] + nudges[depth] if nudges else biases[:, None]
            values.append(dense(activations[depth], matrix, shift, values[-1], self.is_narrow))
        return values

    def outputs(self, weights: Any, x: Any) -> Array:
        if not self.in_registers:
            return self.forward(weights, x)[-1]
        each = weights.weights if isinstance(weights, Apart) else jnp.unstack(weights)
        layers = self.layers(np.fromiter(each, object))
        one_row = x.ndim > 2 and x.shape[1] == 1  # arrays fuse only if their shapes are the same
        x = x[:, 0] if one_row else x
        for activation, (matrix, biases) in zip(self._activations, layers, strict=True):
            x = units(activation, matrix.T, biases, x)
        return jnp.stack(x)[:, None] if one_row else jnp.stack(x)

    @property
    def _activations(self) -> list[Activation]:
        return [
            *[HIDDEN_ACTIVATIONS[self.hidden]] * (len(self.sizes) - 2),
            ACTIVATIONS[self.output],
        ]

    def jacobian(self, weights: Array, x: Array, cotangents: Array) -> Array:
        def outputs(nudges: list[Array]) -> tuple[Array, list[Array]]:
            *inputs, last = self.forward(weights, x, nudges)
            return last, inputs

        zeros = [jnp.zeros((size, x.shape[1]), x.dtype) for size in self.sizes[1:]]
        _, pull_back, inputs = jax.vjp(outputs, zeros, has_aux=True)
        (deltas,) = jax.vmap(pull_back, out_axes=1)(cotangents)
        return self.joined(
            [(a[:, None, None] * delta, delta) for a, delta in zip(inputs, deltas, strict=True)]
        )

    def summary(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def _predict(self, weights: np.ndarray, x: np.ndarray) -> Array:
        key = self, weights.shape, x.shape
        return programs.kept(key, lambda: jax.jit(lambda w, x: self._each(w, x)))(weights, x)

    def nguyen_widrow(self, key: PRNGKeyArray) -> Float[Array, " weight"]:
        """Weights that spread the units' active regions over inputs in [-1, 1].

        A layer of S sigmoid units with R inputs gets rows of norm β = 0.7 h S^(1/R), where h is
        2 for tanh and 4 for logistic units, and biases β linspace(-1, 1, S) sign(w₁). Other
        layers keep their draw from U(-1, 1).

        References:
            Nguyen and Widrow (1990), as MATLAB's `initnw` applies it.
        """
        names = [self.hidden] * (len(self.sizes) - 2) + [self.output]
        layers = self.layers(jax.random.uniform(key, (self.dim,), jnp.float32, -1, 1).astype(float))
        for depth, (matrix, _) in enumerate(layers):
            if half_width := {"tanh": 2, "logistic": 4}.get(names[depth]):
                inputs, size = matrix.shape
                norm = 0.7 * half_width * size ** (1 / inputs)
                spread = jnp.linspace(-1, 1, size) if size > 1 else jnp.zeros(1)
                layers[depth] = (
                    norm * matrix / jnp.linalg.norm(matrix, axis=0),
                    norm * spread * jnp.sign(matrix[0]),
                )
        return self.joined(layers)


def layer_sizes(inputs: int, hidden: int | Sequence[int], outputs: int) -> tuple[int, ...]:
    """The sizes of a network with one hidden layer, or with several."""
    return (inputs, *np.atleast_1d(np.asarray(hidden, object)), outputs)


def hidden_sizes(inputs: int, outputs: int) -> range:
    """The hidden sizes that the rule `a + √(inputs + outputs)` offers, for `a` from 1 to 10.

    Examples:
        >>> hijax.hidden_sizes(6, 1)
        range(4, 14)
    """
    checks.count("inputs", inputs)
    checks.count("outputs", outputs)
    root = round(math.sqrt(inputs + outputs))
    return range(root + 1, root + 11)
