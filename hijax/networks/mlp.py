"""The multilayer perceptron: its weight layout, initialisers and the one forward pass."""

import dataclasses
import math
import operator
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.networks.activations import ACTIVATIONS, HIDDEN_ACTIVATIONS, Activation

INITIALIZERS = ("uniform", "nguyen_widrow")

NARROW = 48
"""Up to this many weights, a forward pass is written out unit by unit."""


@dataclasses.dataclass(frozen=True)
class MLP:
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
        """For each weight, whether it is a bias."""
        return np.concatenate([np.arange((i + 1) * o) >= i * o for i, o in pairwise(self.sizes)])

    @property
    def is_narrow(self) -> bool:
        """Whether a forward pass can be one loop over the rows, which stores no hidden values."""
        return self.dim <= NARROW and len(self.sizes) <= 3 and self.output != "softmax"

    def layers(self, weights: Any) -> list[tuple[Any, Any]]:
        """Each layer's `(matrix, biases)`, from a NumPy or JAX vector. Further axes are kept."""
        shapes = list(pairwise(self.sizes))
        ends = list(accumulate(n for i, o in shapes for n in (i * o, o)))
        parts = weights.__array_namespace__().split(weights, ends[:-1])
        return [
            (matrix.reshape(*shape, *weights.shape[1:]), biases)
            for shape, matrix, biases in zip(shapes, parts[::2], parts[1::2], strict=True)
        ]

    def flatten(self, layers: Sequence[tuple[Array, Array]]) -> Array:
        """The inverse of `layers`."""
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
        # In float64 one fused loop is no faster than matmuls.
        fuses = self.is_narrow and weights.ndim == 1 and x.dtype == jnp.float32
        layer = _unit_by_unit if fuses else _layer
        hidden = [HIDDEN_ACTIVATIONS[self.hidden]] * (len(self.sizes) - 2)
        activations = [*hidden, ACTIVATIONS[self.output]]
        for depth, (matrix, biases) in enumerate(self.layers(weights)):
            shift = biases[:, None] + nudges[depth] if nudges else biases[:, None]
            values.append(layer(activations[depth], matrix, shift, values[-1]))
        return values

    def jacobian(
        self,
        weights: Float[Array, " weight"],
        x: Float[Array, "input row"],
        cotangents: Float[Array, "k output row"],
    ) -> Float[Array, "weight k row"]:
        """For each row, the gradient of each of `k` weighted sums of its outputs."""

        def outputs(nudges: list[Array]) -> tuple[Array, list[Array]]:
            *inputs, last = self.forward(weights, x, nudges)
            return last, inputs

        zeros = [jnp.zeros((size, x.shape[1]), x.dtype) for size in self.sizes[1:]]
        _, pull_back, inputs = jax.vjp(outputs, zeros, has_aux=True)
        (deltas,) = jax.vmap(pull_back, out_axes=1)(cotangents)
        return self.flatten(
            [(a[:, None, None] * delta, delta) for a, delta in zip(inputs, deltas, strict=True)]
        )

    def predict(self, weights: ArrayLike, x: ArrayLike) -> np.ndarray:
        """Outputs as `(..., row, output)` in float64, for weights as `(..., weight)`.

        Examples:
            >>> hijax.MLP((2, 1)).predict([1.0, 2.0, 0.5], [[10.0, 100.0]])
            array([[210.5]])
        """
        weights, x = np.asarray(weights, np.float64), checks.finite_array("x", x)
        x = x[:, None] if x.ndim == 1 else x
        if weights.shape[-1:] != (self.dim,):
            raise InputError(f"weights must have shape (..., {self.dim}), not {weights.shape}.")
        if x.ndim != 2 or x.shape[1] != self.sizes[0]:
            raise InputError(f"x must have shape (rows, {self.sizes[0]}), not {x.shape}.")
        with jax.enable_x64():
            outputs = _predict(self, weights.reshape(-1, self.dim), x)
        return np.array(outputs).reshape(*weights.shape[:-1], len(x), self.sizes[-1])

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
                inputs, units = matrix.shape
                norm = 0.7 * half_width * units ** (1 / inputs)
                spread = jnp.linspace(-1, 1, units) if units > 1 else jnp.zeros(1)
                layers[depth] = (
                    norm * matrix / jnp.linalg.norm(matrix, axis=0),
                    norm * spread * jnp.sign(matrix[0]),
                )
        return self.flatten(layers)


def _layer(activation: Activation, matrix: Array, shift: Array, x: Array) -> Array:
    if matrix.ndim == 2:
        return activation(jnp.matmul(matrix.T, x, precision="highest") + shift)
    # A network to each vector lane. In float64, layers that fuse are too long to vectorise.
    values = activation(jnp.sum(matrix[:, :, None] * x[:, None], axis=0) + shift)
    return values if x.dtype == jnp.float32 else jax.lax.optimization_barrier(values)


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _unit_by_unit(activation: Activation, matrix: Array, shift: Array, x: Array) -> Array:
    """`_layer` as plain multiply-adds, so that a whole narrow network fuses into one loop."""
    sums = [
        sum(map(operator.mul, column, x), start)
        for column, start in zip(matrix.T, shift, strict=True)
    ]
    return jnp.stack([activation(unit) for unit in sums])


@_unit_by_unit.defjvp
def _narrow_derivative(activation: Activation, primals: Any, tangents: Any) -> tuple[Array, Array]:
    """Transposed, this stores each layer's deltas once, and sums their products over the rows."""
    (matrix, shift, x), (d_matrix, d_shift, d_x) = primals, tangents
    weigh = partial(jnp.matmul, matrix.T, precision="highest")
    d_sums = jnp.sum(d_matrix[:, :, None] * x[:, None], axis=0) + weigh(d_x) + d_shift
    return jax.jvp(activation, (weigh(x) + shift,), (jax.lax.optimization_barrier(d_sums),))


@jax.jit(static_argnums=0)
def _predict(net: MLP, weights: Array, x: Array) -> Array:
    return jax.lax.map(lambda w: net.forward(w, x.T)[-1].T, weights)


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
