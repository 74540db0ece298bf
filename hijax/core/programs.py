"""The compiled programs that a process keeps.

Each holds a few hundred memory mappings, and Linux allows 65,530. JAX's own caches would keep
thousands of programs, so ours are made from throwaway functions and held only here.
"""

import functools
import itertools
import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import jax

from hijax.core.errors import InputError

T = TypeVar("T")

MOST_PROGRAMS = 64

CLEAR_EVERY = 200
"""JAX keeps its trace of every jax.numpy function at every shape for good: 0.3 MiB a program."""


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.program: Any = None


@functools.lru_cache(maxsize=MOST_PROGRAMS)
def _slot(key: Hashable) -> _Slot:
    return _Slot()


_made = itertools.count(1)
_finding = threading.Lock()
_first_process = functools.cache(os.getpid)


def kept(key: Hashable, make: Callable[[], T]) -> T:
    """The program under `key`. One thread makes it, if it is not among the most recently used."""
    refuse_if_forked()
    with _finding:
        slot = _slot(key)
    with slot.lock:
        if slot.program is None:
            slot.program = make()
            if next(_made) % CLEAR_EVERY == 0:
                jax.clear_caches()
        return slot.program


def refuse_if_forked() -> None:
    """A child has none of the threads that JAX started in its parent, and would wait for ever."""
    if _first_process() != os.getpid():
        raise InputError(
            "This process was forked after hijax had run, and JAX cannot compute in it. Start "
            'processes with multiprocessing.get_context("spawn"), or let one call run all seeds.'
        )
