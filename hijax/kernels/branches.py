"""Branches that stay branches under `vmap`, where `lax.cond` would compute every side."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax.custom_batching import custom_vmap
from jaxtyping import Array

from hijax.kernels.device import on_cpu

T = TypeVar("T")

GROUP = 12


def choose(condition: Array, chosen: T, otherwise: T) -> T:
    """`jnp.where` for two states of one run."""
    return jax.tree.map(partial(jnp.where, condition), chosen, otherwise)


def when(condition: Array, update: Callable[[T], T], value: T) -> T:
    """`update(value)` if `condition` holds, else `value`.

    Under `vmap`, `lax.cond` computes `update` always. This skips it unless some run in the batch
    needs it.
    """

    def updated(old: T) -> T:
        return choose(_for_this_run(condition), update(old), old)

    return jax.lax.cond(largest(condition), updated, lambda old: old, value)


def one_of(index: Array, functions: Sequence[Callable[[], Array]]) -> Array:
    """`functions[index]()`, a number. A batch computes only the functions that it needs."""
    value = jnp.zeros(())
    for place, function in enumerate(functions):
        value = when(index == place, lambda _, function=function: function(), value)  # type: ignore[misc]
    return value


def where_wanted(function: Callable[[Array], Array], items: Array, wanted: Array | None) -> Array:
    """`function(items)`, a number for each. Of many, a CPU skips the groups that no run wants."""
    if wanted is None or len(items) <= 4 * GROUP or not on_cpu():
        return function(items)

    def of_group(group: tuple[Array, Array]) -> Array:
        return when(group[1].any(), lambda _: function(group[0]), jnp.zeros(GROUP))

    shape = -(-len(items) // GROUP), GROUP
    padded = jnp.pad(wanted, (0, -len(items) % GROUP)).reshape(shape)
    groups = jnp.resize(items, (*shape, *items.shape[1:])), padded
    return jax.lax.map(of_group, groups).ravel()[: len(items)]


@custom_vmap
def largest(value: Array) -> Array:
    """The largest `value` among all the runs of a batch, as one number for them all."""
    return value


@custom_vmap
def _for_this_run(condition: Array) -> Array:
    return jnp.array(True)  # a lone run is in the branch only if it needs it


largest.def_vmap(lambda size, batched, values: (largest(values.max()), False))
_for_this_run.def_vmap(lambda size, batched, conditions: (conditions, True))
