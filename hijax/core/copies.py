"""Copies and digests of a user's code, together with everything that it closes over."""

import contextlib
import functools
import hashlib
import io
import pickle
import sys
import sysconfig
import types
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import cloudpickle
import jax
import numpy as np

T = TypeVar("T")
U = TypeVar("U")

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def digest(parts: Iterable[bytes | str]) -> str:
    """A short hash of a sequence of strings."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()[:16]


def on_a_copy(use: Callable[[T], U], code: T) -> U:
    """`use` of a copy of `code`, or of `code` itself where no copy serves.

    JAX remembers functions and NumPy arrays by their identity: a function's old trace, and an
    array in whichever dtype it was first traced in. It knows nothing about a copy.
    """
    with contextlib.suppress(Exception):  # the original then raises whatever is its own fault
        return use(_copy(code))
    return use(code)


def content_digest(code: Any) -> str:
    """A digest of `code` and of the values that it reaches, or failing that of its name."""
    file = io.BytesIO()
    try:
        _Describer(file).dump(code)
    except (pickle.PickleError, TypeError, ValueError, RuntimeError):
        return digest([name_of(code)])
    return digest([file.getvalue()])


def name_of(code: Any) -> str:
    """What a function or a callable object is called."""
    if isinstance(code, functools.partial):
        return name_of(code.func)
    return getattr(code, "__qualname__", type(code).__name__)


def _copy(code: T) -> T:
    file = io.BytesIO()
    copier = _Copier(file)
    copier.dump(code)
    file.seek(0)
    return _Reader(file, copier.shared).load()


class _ByValue(cloudpickle.Pickler):
    """It takes a function apart even if it could be imported, unless it is a library's."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, types.FunctionType) and _is_a_users(obj):
            twin = types.FunctionType(
                obj.__code__, obj.__globals__, obj.__name__, obj.__defaults__, obj.__closure__
            )
            twin.__kwdefaults__ = obj.__kwdefaults__
            obj = functools.update_wrapper(twin, obj)
            del vars(twin)["__wrapped__"]
        return super().reducer_override(obj)


class _Copier(_ByValue):
    """Classes stay as they are, since loading a copy would rewrite the original's methods."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.shared: list[Any] = []

    def persistent_id(self, obj: Any) -> int | None:
        if not isinstance(obj, type | types.ModuleType | np.ndarray | jax.Array):
            return None
        self.shared.append(obj.view() if isinstance(obj, np.ndarray) else obj)
        return len(self.shared) - 1


class _Reader(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, shared: list[Any]) -> None:
        super().__init__(file)
        self.shared = shared

    def persistent_load(self, place: int) -> Any:
        return self.shared[place]


class _Describer(_ByValue):
    """It leaves out what differs between processes, and where in its file a function stands."""

    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, type):
            return obj.__qualname__
        if isinstance(obj, types.CodeType):
            return obj.co_code, obj.co_consts, obj.co_names
        if isinstance(obj, set | frozenset):
            return sorted(map(repr, obj))
        return None


def _is_a_users(function: types.FunctionType) -> bool:
    module = str(function.__module__)
    file = getattr(sys.modules.get(module), "__file__", None)
    return bool(file) and not str(file).startswith(_INSTALLED) and not module.startswith("hijax.")
