"""A network whose inputs also pass through learnt waves, which let it follow steps and kinks."""

from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

from hijax.model.forward import wave
from hijax.model.predictor import Committee
from hijax.networks.network import Network

WAVES, MIXES = 16, 4  # each input gives so many waves, which are mixed down to so many values


class Parameters(NamedTuple):
    """Those that weight decay spares come first, in a flat vector too."""

    frequency: Any
    phase: Any
    biases: list[Any]
    mixing: Any
    weights: list[Any]


class WaveShape(NamedTuple):
    """The units of each layer, from the inputs on, and how many of the inputs have waves."""

    sizes: tuple[int, ...]
    waved: int

    @property
    def spared(self) -> int:
        """How many of the weights are spared decay."""
        return 2 * self.waved * WAVES + sum(self.sizes[1:])

    def network(self) -> Network:
        """The network of SiLU units. Its runs need a start from `draw`."""
        return Network(lambda key: self.draw(1.0, np.random.default_rng(0)), _apply)

    def draw(self, frequency: float, random: np.random.Generator) -> Parameters:
        """Random parameters, with waves of about this many turns per unit of their input."""
        widths = (self.sizes[0] + self.waved * MIXES, *self.sizes[1:])
        weights = [random.normal(0, i**-0.5, (o, i)) for i, o in pairwise(widths)]
        biases = [random.normal(0, 0.1, (units, 1)) for units in widths[1:]]
        weights[-1], biases[-1] = 0.3 * weights[-1], 0 * biases[-1]
        return Parameters(
            random.normal(0, frequency, (self.waved, WAVES, 1)),
            random.uniform(0, 1, (self.waved, WAVES, 1)),
            biases,
            random.normal(0, WAVES**-0.5, (self.waved, WAVES, MIXES)),
            weights,
        )


def one_cycle(
    learning_rate: float, updates: float, weight_decay: float, spared: float
) -> optax.GradientTransformation:
    """AdamW, whose rate rises over the first tenth of the updates and then falls to 0."""

    def rate(k: Any) -> Any:
        return learning_rate * jnp.minimum(10 * (k + 1) / updates, 1 - k / updates)

    def decayed(steps: Any, weights: Any) -> Any:
        return steps + jnp.where(jnp.arange(len(weights)) < spared, 0, weight_decay * weights)

    adam = optax.scale_by_adam(b2=0.99)
    return optax.chain(adam, optax.stateless(decayed), optax.scale_by_learning_rate(rate))


def wave_committee(net: Network, weights: NDArray[Any]) -> Committee:
    """The committee of these `(member, weight)` vectors, with the mixing in its first layer."""
    members = [net.unflatten(each.astype(np.float64)) for each in weights]
    p = jax.tree.map(lambda *arrays: np.stack(arrays), *members)
    (first, biases), *later = [(w.mT, b.mT) for w, b in zip(p.weights, p.biases, strict=True)]
    (count, waved, *_), units = p.mixing.shape, first.shape[2]
    plain, mixed = np.split(first, [first.shape[1] - waved * MIXES], axis=1)
    of_waves = p.mixing @ mixed.reshape(count, waved, MIXES, units)
    first = np.concatenate([plain, of_waves.reshape(count, waved * WAVES, units)], axis=1)
    return Committee(
        ((first, biases), *later),
        activation="silu",
        waved=np.arange(waved).repeat(WAVES),
        frequency=p.frequency.reshape(count, 1, waved * WAVES),
        phase=p.phase.reshape(count, 1, waved * WAVES),
    )


def _apply(p: Parameters, x: jax.Array) -> jax.Array:
    values, waved = x.T, len(p.mixing)  # rows last, where they fill the vector registers
    waves = wave(p.frequency * values[:waved, None] + p.phase)
    mixed = jnp.einsum("iwr,iwm->imr", waves, p.mixing).reshape(waved * MIXES, len(x))
    values = jnp.concatenate([values, mixed])
    for weights, biases in zip(p.weights[:-1], p.biases, strict=False):
        values = jax.nn.silu(weights @ values + biases)
    return (p.weights[-1] @ values + p.biases[-1]).T
