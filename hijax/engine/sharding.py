"""Compile a function of a block of runs for several devices."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.interpreters import mlir
from jax.sharding import Mesh, NamedSharding

AXIS = "run"


def jit_sharded(
    function: Callable[..., Any], devices: Sequence[Any], in_specs: Any, out_specs: Any, **jit: Any
) -> Any:
    """Each device loops over its own runs, and none waits for another between steps."""
    _let_philox_compile()
    mesh = Mesh(np.array(devices), (AXIS,))
    sharded = jax.shard_map(
        function, mesh=mesh, in_specs=in_specs, out_specs=out_specs, check_vma=False
    )
    # Stated, so that a block that was repacked on the host does not compile again.
    shardings = tuple(NamedSharding(mesh, spec) for spec in in_specs)
    return jax.jit(sharded, in_shardings=shardings, **jit)


@functools.cache
def _let_philox_compile() -> None:
    """Work around XLA (JAX 0.10.2 to 0.11.2), which cannot compile `mulhi` inside `shard_map`.

    There, and only there, it becomes a 64-bit product, which gives the same bits.
    """
    native = mlir._lowerings[jax.lax.mulhi_p].rule

    def high_half(x: jax.Array, y: jax.Array) -> jax.Array:
        return (x.astype(np.uint64) * y.astype(np.uint64) >> 32).astype(np.uint32)

    def lower(context: Any, x: Any, y: Any) -> Any:
        sharded = isinstance(context.module_context.axis_context, mlir.SPMDAxisContext)
        if not sharded or context.avals_out[0].dtype != np.uint32:
            return native(context, x, y)
        with jax.enable_x64():
            return mlir.lower_fun(high_half, multiple_results=False)(context, x, y)

    mlir.register_lowering(jax.lax.mulhi_p, lower)
