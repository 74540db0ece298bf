"""Keep LAPACK's threads and the engine's out of each other's way."""

import contextlib
import functools
import importlib
import math
import threading
from typing import Any

from jax.extend.core import Jaxpr
from jax.lax import linalg
from threadpoolctl import ThreadpoolController

from hijax.kernels.device import operations

_PRIMITIVES = {getattr(linalg, name) for name in dir(linalg) if name.endswith("_p")}
_TURN = threading.Lock()


class _OneBlasThread:
    """While any thread is inside, BLAS starts none of its own: they would fight ours for cores."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0

    @functools.cached_property
    def _controller(self) -> ThreadpoolController:
        importlib.import_module("scipy.linalg")  # the library that jaxlib calls must be loaded
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


def turns(program: Jaxpr) -> Any:
    """What to hold while `program` runs: a lock if it could deadlock as `kernels.linalg` explains.

    Our algorithms cannot, but a user's that calls `jnp.linalg` can.
    """
    batches = any(
        call.primitive in _PRIMITIVES and math.prod(call.invars[0].aval.shape[:-2]) > 1  # type: ignore[attr-defined]
        for call in operations(program)
    )
    return _TURN if batches else contextlib.nullcontext()
