"""Any network: Flax, Equinox or plain functions, over any pytree of parameters."""

import math
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from hijax.core import checks
from hijax.core.copies import name_of, on_a_copy
from hijax.core.errors import InputError
from hijax.networks.base import BaseNetwork


class Network(BaseNetwork):
    """A network of your own. Algorithms see its floating-point arrays as one flat vector.

    Other leaves, such as Python numbers or an Equinox module's activation, stay fixed. A
    penalty covers the arrays of two or more axes, or all of them if there is none. Each row's
    outputs must depend on that row alone, because rows are taken in batches.

    Args:
        init: Maps a key to the parameters, as any pytree. Runs start from it.
        apply: Maps the parameters and `(rows, inputs)` to `(rows, outputs)` or `(rows,)`.

    Examples:
        >>> net = hijax.Network(
        ...     lambda key: {"slope": jax.random.normal(key), "offset": jnp.zeros(())},
        ...     lambda p, x: p["slope"] * x + p["offset"],
        ... )
        >>> result = hijax.run(hijax.lm(), hijax.Problem(net, [0, 1, 2], [1, 3, 5]), steps=9)
        >>> round(float(net.unflatten(result.weights[0])["slope"]), 6)
        2.0
    """

    def __init__(self, init: Callable[[Any], Any], apply: Callable[[Any, Any], Any]) -> None:
        if not callable(init) or not callable(apply):
            raise InputError("Network takes two functions: init(key), and apply(parameters, x).")
        self.init, self.apply = init, apply
        self._structure: Any
        leaves, self._structure = jax.tree.flatten(init(jax.random.key(0)))
        self._shapes = {i: np.shape(leaf) for i, leaf in enumerate(leaves) if _is_weights(leaf)}
        self._fixed = {i: leaf for i, leaf in enumerate(leaves) if i not in self._shapes}
        if not self.dim:
            raise InputError("init(key) must return the parameters: a pytree with float arrays.")

    @property
    def dim(self) -> int:
        """The number of weights."""
        return sum(map(math.prod, self._shapes.values()))

    @property
    def is_bias(self) -> np.ndarray:
        shapes = self._shapes.values()
        is_vector = np.repeat([len(s) < 2 for s in shapes], list(map(math.prod, shapes)))
        return is_vector & ~is_vector.all()

    @property
    def floats_per_row(self) -> int:
        return sum(max(shape) for shape in self._shapes.values() if len(shape) > 1) or self.dim

    def unflatten(self, weights: Any) -> Any:
        """The parameters, in the form that `init` gives, from a run's flat weights."""
        weights = weights if isinstance(weights, jax.Array) else np.array(weights)
        checks.shaped("weights", weights, (self.dim,))
        leaves = self._fixed | dict(zip(self._shapes, self.layers(weights), strict=True))
        return self._structure.unflatten(leaves[place] for place in sorted(leaves))

    def flatten(self, parameters: Any) -> Any:
        """The flat weights of parameters such as `init` gives, for a problem's `start`."""
        leaves = jax.tree.leaves(parameters)
        library = jnp if checks.is_traced(leaves) else np
        return library.concatenate([library.ravel(leaves[place]) for place in self._shapes])

    def layers(self, weights: Any) -> list[Any]:
        ends = list(accumulate(map(math.prod, self._shapes.values())))
        parts = weights.__array_namespace__().split(weights, ends[:-1])
        pairs = zip(parts, self._shapes.values(), strict=True)
        return [part.reshape((*shape, *weights.shape[1:])) for part, shape in pairs]

    def joined(self, layers: list[Array]) -> Array:
        pairs = zip(layers, self._shapes.values(), strict=True)
        return jnp.concatenate([part.reshape(-1, *part.shape[len(s) :]) for part, s in pairs])

    def sample(self, key: PRNGKeyArray, count: int) -> Float[Array, "individual weight"]:
        """`count` draws of `init`.

        A search moves by the differences within its population, so it could never move a weight
        that all share, such as a bias of 0. All but the first individual get noise in those.
        """

        def draw(key: PRNGKeyArray) -> Array:
            leaves = jax.tree.leaves(self.init(key))
            return self.joined([jnp.asarray(leaves[place], float) for place in self._shapes])

        draw_key, noise_key = jax.random.split(key)
        points = jax.vmap(draw)(jax.random.split(draw_key, count))
        if count == 1:
            return points
        shared = (points == points[0]).all(axis=0)
        spread = jnp.where(shared.all(), 0.5, jnp.mean(points.std(axis=0), where=~shared))
        noise = spread * jax.random.normal(noise_key, points.shape, jnp.float32)
        return points + jnp.where(shared, noise, 0).at[0].set(0)

    def count_outputs(self, argument: str, x: np.ndarray) -> int:
        checks.table(argument, x)
        weights, rows = (jax.ShapeDtypeStruct(s, np.float64) for s in ((self.dim,), x.shape[::-1]))

        def count(net: Network) -> int:
            return len(jax.eval_shape(lambda w, x: net.outputs(w, x), weights, rows))

        with jax.enable_x64(), checks.traceable():
            return on_a_copy(count, self)

    def outputs(self, weights: Array, x: Array) -> Array:
        if weights.ndim > 1:
            return jax.vmap(self.outputs, (1, None), 2)(weights, x[..., 0])
        found, rows = self.apply(self.unflatten(weights), x.T), x.shape[1]
        shape = getattr(found, "shape", f"a {type(found).__name__}")
        if shape[:1] != (rows,) or len(shape) > 2:
            raise InputError(
                f"apply must return ({rows}, outputs) for x of shape {x.T.shape}, not {shape}. "
                "If it takes one row, use jax.vmap inside it."
            )
        return (found.T if found.ndim == 2 else found[None]).astype(weights.dtype)

    def jacobian(self, weights: Array, x: Array, cotangents: Array) -> Array:
        def of_row(row: Array, cotangents: Array) -> Array:
            _, pull_back = jax.vjp(lambda w: self.outputs(w, row[:, None])[:, 0], weights)
            return jax.vmap(pull_back, out_axes=1)(cotangents)[0]

        return jax.vmap(of_row, (1, 2), 2)(x, cotangents)

    def summary(self) -> dict[str, Any]:
        return {"network": name_of(self.apply)}

    def _predict(self, weights: np.ndarray, x: np.ndarray) -> Array:
        return on_a_copy(lambda net: jax.jit(lambda w, x: net._each(w, x))(weights, x), self)


def _is_weights(leaf: Any) -> bool:
    return hasattr(leaf, "dtype") and jnp.issubdtype(leaf.dtype, jnp.floating)
