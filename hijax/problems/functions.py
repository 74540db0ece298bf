"""A function of a vector as the thing to minimise: in JAX, or in any Python."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from hijax.core import checks
from hijax.core.copies import name_of, on_a_copy
from hijax.core.errors import InputError
from hijax.core.pytree import static
from hijax.problems.task import (
    Columns,
    NormalEquations,
    PerIndividual,
    Population,
    Task,
    Weights,
    products,
)


class Function(Task):
    """`function(w, *args)`, or with noise `function(w, key, *args)`: a loss, or residuals."""

    function: Callable[..., Array] = static()
    length: int = static()
    residual_count: int = static(default=0)
    noisy: bool = static(default=False)
    args: tuple[Any, ...] = ()
    key: PRNGKeyArray | None = None

    @classmethod
    def checked(
        cls, function: Any, dim: int, args: tuple[Any, ...], noisy: bool, gives_residuals: bool
    ) -> Self:
        """From a user's function, which is traced once to see what it returns."""
        for leaf in jax.tree.leaves(args):
            if not checks.is_traced(leaf) and np.asarray(leaf).dtype.kind not in "biuf":
                raise InputError(f"args must hold numbers and arrays, not {leaf!r:.40}.")
        # A copy, so that the problem stays as it is when the user reuses their array.
        args = jax.tree.map(lambda leaf: leaf if checks.is_traced(leaf) else np.array(leaf), args)
        task = cls(function=function, length=dim, noisy=noisy, args=args)

        def returned(task: Function) -> Any:
            def call(task: Function) -> Array:
                return task.outputs(jnp.zeros(dim))

            return jax.eval_shape(call, task)

        with jax.enable_x64(), checks.traceable():
            value = on_a_copy(returned, task)
        if value.shape and not gives_residuals:
            raise InputError(
                f"function must return one number, not shape {value.shape}. "
                "To minimise a sum of squares, pass it as residuals=."
            )
        return task.replace(residual_count=value.size * gives_residuals)

    @property
    def dim(self) -> int:
        return self.length

    @property
    def residuals_per_row(self) -> int:
        return self.residual_count

    def summary(self) -> dict[str, Any]:
        return {"function": name_of(self.function)}

    def outputs(self, weights: Weights) -> Array:
        # Outside a run there is no key, and a noisy function always gets the same one.
        noise = [jax.random.key(0) if self.key is None else self.key] if self.noisy else []
        return jnp.asarray(self.function(weights, *noise, *self.args), weights.dtype)

    def total(self, weights: Columns) -> Array:
        if weights.ndim > 1:
            return jax.vmap(self.total, in_axes=1)(weights)
        return self.total_of(self.outputs(weights))

    def total_of(self, outputs: Array) -> Array:
        return jnp.sum(outputs**2) if self.residual_count else outputs

    def normal_equations(self, weights: Weights) -> NormalEquations:
        jacobian = jax.jacfwd(self.outputs)(weights).reshape(-1, self.dim)
        return products(jacobian.T, self.outputs(weights).ravel())


class PythonCall:
    """Calls a Python function for XLA, which would wrap whatever it raises in its own error."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self.function, self.args = function, args
        self._caught: list[BaseException] | None = None

    @contextlib.contextmanager
    def raising(self) -> Iterator[None]:
        """Within this, an exception ends the calls, and is raised as itself on leaving."""
        self._caught = caught = []  # type: ignore[var-annotated]
        try:
            yield
        finally:
            self._caught = None
        if caught:
            raise caught[0]

    def each(self, dtype: Any, bits: Any, wanted: Any) -> np.ndarray:
        """The losses of the wanted vectors. Floats cross as their bytes, whatever JAX's mode."""
        vectors = np.array(bits).view(dtype)[..., 0]
        losses = np.full(np.shape(wanted), np.inf, dtype)
        try:
            for place in () if self._caught else map(tuple, np.argwhere(np.asarray(wanted))):
                losses[place] = self._one(vectors[place].copy())
        except BaseException as error:
            if self._caught is None:
                raise
            self._caught.append(error)
        return losses[..., None].view(np.uint8)

    def _one(self, weights: np.ndarray) -> Any:
        returned = self.function(weights, *self.args)
        loss = np.asarray(returned)
        if loss.size != 1 or loss.dtype.kind not in "biuf":
            raise InputError(f"function must return one number, not {returned!r:.80}.")
        return loss.item()


class PythonFunction(Task):
    """A function that JAX cannot trace. It is called as the run goes, one vector at a time."""

    call: PythonCall = static()
    length: int = static()

    @property
    def dim(self) -> int:
        return self.length

    def summary(self) -> dict[str, Any]:
        return {"function": name_of(self.call.function)}

    def outputs(self, weights: Columns) -> Array:
        return self.total(weights)

    def total(self, weights: Columns) -> Array:
        return self.losses(weights.T, jnp.ones(weights.shape[1:], bool))

    def losses(self, population: Population, wanted: Array) -> PerIndividual:
        """Infinite for an individual that is not `wanted`, for which nothing is called."""
        dtype = jnp.result_type(float)

        @jax.custom_jvp
        def called(population: Population, wanted: Array) -> PerIndividual:
            bits = jax.pure_callback(
                lambda *arrays: self.call.each(dtype, *arrays),
                jax.ShapeDtypeStruct((*wanted.shape, dtype.itemsize), np.uint8),
                jax.lax.bitcast_convert_type(population, np.uint8),
                wanted,
                vmap_method="broadcast_all",
            )
            return jax.lax.bitcast_convert_type(bits, dtype)

        called.defjvp(_refuse_derivative)
        return called(jnp.asarray(population, dtype), wanted)


def _refuse_derivative(*_: Any) -> Any:
    raise InputError(
        "A function with python=True has no gradient. Use a search alone, such as hijax.pso()."
    )
