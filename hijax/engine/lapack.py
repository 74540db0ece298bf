"""Keep LAPACK's threads and the engine's out of each other's way."""

import contextlib
import functools
import importlib
import math
import threading
from typing import Any

from jax.extend.core import Jaxpr, jaxprs_in_params
from jax.lax import linalg
from threadpoolctl import ThreadpoolController

_PRIMITIVES = {getattr(linalg, name) for name in dir(linalg) if name.endswith("_p")}
_TURN = threading.Lock()


@functools.cache
def blas_threads() -> ThreadpoolController:
    """The control of BLAS's own threads, which would fight ours for the cores."""
    importlib.import_module("scipy.linalg")  # the library that jaxlib calls must be loaded first
    return ThreadpoolController()


def turns(program: Jaxpr) -> Any:
    """What to hold while `program` runs: a lock if it could deadlock as `hijax.linalg` explains.

    Our algorithms cannot, but a user's that calls `jnp.linalg` can.
    """
    return _TURN if _batches_lapack(program) else contextlib.nullcontext()


@functools.lru_cache(maxsize=1024)
def _batches_lapack(program: Jaxpr) -> bool:
    return any(
        (call.primitive in _PRIMITIVES and math.prod(call.invars[0].aval.shape[:-2]) > 1)  # type: ignore[attr-defined]
        or any(map(_batches_lapack, jaxprs_in_params(call.params)))
        for call in program.eqns
    )
