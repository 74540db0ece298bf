"""An algorithm's settings by name, however deeply its parts are nested."""

import functools
import json
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from jax.tree_util import Partial

from hijax.core.errors import InputError, unknown_name
from hijax.core.pytree import Choice, Pytree

T = TypeVar("T")
Path = tuple[str, ...]


def _parts(node: Any) -> dict[str, Any]:
    if isinstance(node, Choice):
        return {}
    if isinstance(node, Pytree):
        return {name: getattr(node, name) for name in node.__dataclass_fields__}
    if isinstance(node, functools.partial):
        return dict(node.keywords)
    if isinstance(node, dict):
        return node
    if isinstance(node, tuple) and any(isinstance(part, Pytree) for part in node):
        return {str(index): part for index, part in enumerate(node)}
    return {}


def setting_paths(node: Any) -> Iterator[Path]:
    for name, part in _parts(node).items():
        yield (name,)
        yield from ((name, *path) for path in setting_paths(part))


def _assign(node: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    parts = _parts(node)
    change = {path[0]: _assign(parts[path[0]], path[1:], value)}
    if isinstance(node, Pytree):
        return node.replace(**change)
    if isinstance(node, functools.partial):
        rebuild = Partial if isinstance(node, Partial) else functools.partial
        return rebuild(node.func, *node.args, **parts | change)
    return parts | change if isinstance(node, dict) else tuple((parts | change).values())


def with_settings(algorithm: T, settings: Mapping[str, Any]) -> T:
    """A copy of `algorithm` with some settings changed.

    A name is a field's, such as "population", and means the least deeply nested field of that
    name. Where that is ambiguous it is the end of a dotted path, such as "stages.1.damping".

    Examples:
        >>> algorithm = hijax.with_settings(hijax.ga_bp(), {"population": 30, "epochs": 50})
    """
    for name, value in settings.items():
        wanted, paths = tuple(name.split(".")), list(setting_paths(algorithm))
        matches = [path for path in paths if path[-len(wanted) :] == wanted]
        if not matches:
            names = dict.fromkeys(path[-1] for path in paths if not path[-1].isdigit())
            raise unknown_name("setting", name, names)
        nearest = [path for path in matches if len(path) == min(map(len, matches))]
        if len(nearest) > 1:
            choices = ", ".join(".".join(path) for path in nearest)
            raise InputError(f"The setting {name!r} is ambiguous. Choose from: {choices}.")
        algorithm = _assign(algorithm, nearest[0], value)
    return algorithm


def describe(node: Any) -> Any:
    """An algorithm's settings as plain lists, dictionaries, numbers and names, for JSON."""
    if isinstance(node, Choice):
        return describe(node.value)
    parts = {name: describe(part) for name, part in _parts(node).items()}
    if isinstance(node, Pytree):
        return {"name": type(node).__name__, **parts}
    if isinstance(node, functools.partial):
        return {"name": describe(node.func), **parts} if parts else describe(node.func)
    if isinstance(node, dict):
        return parts
    if isinstance(node, tuple | list):
        return [describe(part) for part in node]
    if callable(node):
        return getattr(node, "__qualname__", type(node).__name__)
    return np.asarray(node).tolist() if hasattr(node, "dtype") else node


def to_json(described: Any) -> str:
    """JSON, with the name of its type for anything that JSON cannot hold."""
    return json.dumps(described, default=lambda value: type(value).__name__)
