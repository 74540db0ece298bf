"""An algorithm's and a problem's numbers as arrays of a run's dtype."""

from functools import partial
from typing import Any

import jax
import numpy as np

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.problems.functions import Function
from hijax.problems.problem import Problem


def as_arrays(tree: Any, dtype: np.dtype) -> Any:
    """Every leaf as floats, except the integers and booleans among a function's `args`."""
    floats = jax.tree.map(partial(_array, dtype), tree)
    if not (isinstance(tree, Problem) and isinstance(tree.train, Function)):
        return floats
    whole = np.dtype(f"int{8 * dtype.itemsize}")
    kinds = {"f": dtype, "b": np.dtype(bool)}
    args = jax.tree.map(lambda a: _array(kinds.get(a.dtype.kind, whole), a), tree.train.args)
    return floats.replace(train=floats.train.replace(args=args))


def shapes_of(tree: Any, *batch: int) -> Any:
    """The shape and dtype of every leaf, with more axes in front."""
    return jax.tree.map(lambda leaf: jax.ShapeDtypeStruct((*batch, *leaf.shape), leaf.dtype), tree)


def _array(dtype: np.dtype, leaf: Any) -> Any:
    if checks.is_traced(leaf):
        return leaf.astype(dtype)
    try:
        with np.errstate(over="raise"):
            # A view, since JAX remembers an array in whichever dtype it first traced it.
            return np.asarray(leaf, dtype).view()
    except FloatingPointError:
        raise InputError(f"A number is too large for dtype {dtype}. Use float64.") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"A field that is not a number must be hijax.static(): {error}") from None
