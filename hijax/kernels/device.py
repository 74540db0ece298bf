"""Which kind of device a program is being traced for."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import jax
from jax.extend.core import Jaxpr, JaxprEqn, jaxprs_in_params

T = TypeVar("T")

tracing_for = jax.make_user_context(None)
"""`with tracing_for(platform):` holds for one thread, and is a part of `jit`'s cache key."""


def on_cpu() -> bool:
    """Whether the program will run on a CPU. Unless told, it runs on the default back end."""
    return (tracing_for.value or jax.default_backend()) == "cpu"


def for_any_device(function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)` inside another's program, whose device is known only once traced."""

    def traced_for(platform: str, *arguments: Any) -> T:
        with tracing_for(platform):
            return function(*arguments)

    cpu, other = partial(traced_for, "cpu"), partial(traced_for, "gpu")
    return jax.lax.platform_dependent(*arguments, cpu=cpu, default=other)


def stored(values: T) -> T:
    """On a CPU, `values` are kept in memory instead of being computed in each loop that reads them.

    On a GPU, arithmetic costs less than another kernel and its trip to memory.
    """
    return jax.lax.optimization_barrier(values) if on_cpu() else values


def for_small_blocks(factor: int) -> int:
    """What to multiply a footprint by where runs do better in small blocks. A GPU's never do."""
    return factor if on_cpu() else 1


def operations(program: Jaxpr) -> Iterator[JaxprEqn]:
    """Every operation of a traced program, with those of its loops, branches and calls."""
    for operation in program.eqns:
        yield operation
        for inner in jaxprs_in_params(operation.params):
            yield from operations(inner)
