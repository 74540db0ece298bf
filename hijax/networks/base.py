"""What problems and algorithms need of a network."""

import abc
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.kernels.device import on_cpu


class BaseNetwork(abc.ABC):
    """A function of one flat vector of weights, and of inputs that are stored as `(input, row)`."""

    @property
    @abc.abstractmethod
    def dim(self) -> int:
        """The number of weights, biases included."""

    @property
    @abc.abstractmethod
    def is_bias(self) -> np.ndarray:
        """For each weight, whether it is a bias, which no penalty covers."""

    @property
    @abc.abstractmethod
    def floats_per_row(self) -> int:
        """Roughly the values that a forward pass makes for each row."""

    @property
    def is_narrow(self) -> bool:
        """Whether a forward pass can be one loop over the rows, which stores no hidden values."""
        return False

    @property
    def in_registers(self) -> bool:
        """Whether the device does best with each weight apart, as `kernels.registers` explains."""
        return self.is_narrow and not on_cpu()

    @abc.abstractmethod
    def count_outputs(self, argument: str, x: np.ndarray) -> int:
        """The outputs that it gives for a user's `(row, input)` array, which must suit it."""

    @abc.abstractmethod
    def layers(self, weights: Any) -> Any:
        """The weights as a pytree of arrays. Further axes are kept."""

    @abc.abstractmethod
    def joined(self, layers: Any) -> Array:
        """The inverse of `layers`."""

    @abc.abstractmethod
    def outputs(
        self, weights: Float[Array, "weight *network"], x: Float[Array, "input row *#network"]
    ) -> Float[Array, "output row *network"]:
        """The outputs of one network, or of many along a last axis."""

    @abc.abstractmethod
    def jacobian(
        self,
        weights: Float[Array, " weight"],
        x: Float[Array, "input row"],
        cotangents: Float[Array, "k output row"],
    ) -> Float[Array, "weight k row"]:
        """For each row, the gradient of each of `k` weighted sums of its outputs."""

    @abc.abstractmethod
    def summary(self) -> dict[str, Any]:
        """The network in a few names and numbers."""

    @abc.abstractmethod
    def _predict(self, weights: np.ndarray, x: np.ndarray) -> Array:
        """`_each`, compiled."""

    def _each(self, weights: Array, x: Array) -> Float[Array, "network output row"]:
        return jax.lax.map(lambda one: self.outputs(one, x), weights)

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
        count = self.count_outputs("x", x)
        with jax.enable_x64():
            outputs = np.array(self._predict(weights.reshape(-1, self.dim), x.T))
        return outputs.swapaxes(1, 2).reshape(*weights.shape[:-1], len(x), count)
