"""Checks of arguments, made before anything compiles. Traced values pass unchecked."""

import contextlib
import dataclasses
import math
import numbers
import traceback
from collections.abc import Collection, Iterator
from typing import Any

import jax
import numpy as np

from hijax.core.errors import InputError, unknown_name

_LIBRARIES = ("contextlib", "hijax", "jax", "numpy")
_NEEDS_A_VALUE = (
    "needs a number that JAX knows only while it runs. Branch with jnp.where instead of if, "
    "and mark a size or a count as hijax.static()."
)
_MIXED_DTYPES = (
    "Your code reads a NumPy array that JAX already holds in another dtype, and hijax could not "
    "give it a copy. Pass the array through args=, or write np.array(it) inside your function."
)
_REMEDIES = {
    jax.errors.TracerArrayConversionError: "gives NumPy a JAX value. Use jax.numpy instead.",
    jax.errors.TracerIntegerConversionError: _NEEDS_A_VALUE,
    jax.errors.ConcretizationTypeError: _NEEDS_A_VALUE,
    dataclasses.FrozenInstanceError: "assigns to a field. Use state = state.replace(field=value).",
}


def is_traced(*values: Any) -> bool:
    """Whether JAX is tracing any number among `values`, so that it cannot be looked at."""
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))


def count(argument: str, value: Any, least: int = 1) -> None:
    """Require a whole number of at least `least`."""
    if isinstance(value, jax.core.Tracer):
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < least:
        raise InputError(f"{argument} must be a whole number of at least {least}, not {value!r}.")


def number(argument: str, value: Any, low: float = -math.inf, high: float = math.inf) -> None:
    """Require one finite number in `[low, high]`."""
    if isinstance(value, jax.core.Tracer):
        return
    array = np.asarray(value)
    if array.ndim or array.dtype.kind not in "iuf" or not np.isfinite(array):
        raise InputError(f"{argument} must be a finite number, not {value!r}.")
    if not low <= array <= high:
        allowed = f"be at least {low}" if high == math.inf else f"lie in [{low}, {high}]"
        raise InputError(f"{argument} must {allowed}, not {value!r}.")


def positive(argument: str, value: Any) -> None:
    """Require one finite number above zero."""
    number(argument, value)
    if not isinstance(value, jax.core.Tracer) and value <= 0:
        raise InputError(f"{argument} must be above 0, not {value!r}.")


def probability(argument: str, value: Any) -> None:
    """Require one number in [0, 1]."""
    number(argument, value, 0, 1)


def factors(increase: Any, decrease: Any) -> None:
    """Require a factor of at least 1, and one in (0, 1]."""
    number("increase", increase, low=1)
    positive("decrease", decrease)
    number("decrease", decrease, 0, 1)


def choice(argument: str, value: Any, valid: Collection[str]) -> None:
    """Require one of the `valid` names."""
    if not isinstance(value, str) or value not in valid:
        raise unknown_name(argument, value, valid)


def finite_array(argument: str, value: Any) -> np.ndarray:
    """`value` as a new float64 array, refused unless every entry is a finite real number."""
    if isinstance(value, jax.core.Tracer):
        return value  # type: ignore[return-value]
    try:
        if np.iscomplexobj(value):
            raise TypeError("it is complex")
        array = np.array(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{argument} must be an array of real numbers: {error}.") from None
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(
            f"{argument} is not finite at index {index}: {array[tuple(index)]}. "
            "Drop or fill such values."
        )
    return array


def table(argument: str, array: np.ndarray, width: int | None = None) -> None:
    """Require a matrix, with `width` columns if that is given."""
    if array.ndim != 2 or array.shape[1] != (width or array.shape[1]):
        raise InputError(
            f"{argument} must have shape (rows, {width or 'columns'}) to match the network, not "
            f"{array.shape}."
        )


def bounds(value: Any) -> tuple[Any, Any] | None:
    """`value` as a `(low, high)` pair of numbers or vectors, or None for no bounds."""
    if value is None or is_traced(value):
        return value
    try:
        low, high = np.broadcast_arrays(*(finite_array("bounds", end) for end in value))
    except (TypeError, ValueError):
        raise InputError(f"bounds must be a finite (low, high) pair, not {value!r}.") from None
    if low.ndim > 1 or not (low < high).all():
        raise InputError(f"bounds must be (low, high) with low below high, not {value!r}.")
    return low, high


def shaped(what: str, value: Any, shape: tuple[int, ...]) -> Any:
    """`value`, which must be one array of this shape."""
    found = getattr(value, "shape", f"a {type(value).__name__}")
    if found != shape:
        raise InputError(f"{what} must be one array of shape {shape}, not {found}.")
    return value


@contextlib.contextmanager
def traceable() -> Iterator[None]:
    """While JAX traces a user's code, say where it does what JAX cannot follow, and the remedy."""
    try:
        yield
    except ValueError as error:
        if "verifier errors" not in str(error):
            raise
        raise InputError(_MIXED_DTYPES) from error
    except (TypeError, dataclasses.FrozenInstanceError) as error:
        remedy = next((text for kind, text in _REMEDIES.items() if isinstance(error, kind)), None)
        if remedy is None:
            error.add_note("If this concerns a size or a count, mark it as hijax.static().")
            raise
        frames = list(traceback.walk_tb(error.__traceback__))
        own = [
            f" ({frame.f_code.co_filename}, line {line})"
            for frame, line in frames
            if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
            and frame.f_code.co_name != "__setattr__"
        ]
        raise InputError(f"Your code{own[-1] if own else ''} {remedy}") from error
