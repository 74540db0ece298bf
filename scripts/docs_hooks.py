"""For the API page: show the fields of each `Pytree` subclass as its arguments."""

import importlib
import inspect
from typing import Any

import griffe

from hijax.core.pytree import Pytree


class PytreeArguments(griffe.Extension):
    """Griffe reads source, and cannot see that `Pytree` makes its subclasses dataclasses."""

    def on_class_members(self, *, cls: griffe.Class, **_: Any) -> None:
        if not cls.path.startswith("hijax.algorithms.") or not cls.parent.is_module:
            return
        actual = getattr(importlib.import_module(cls.module.path), cls.name)
        if issubclass(actual, Pytree):
            _self, *fields = inspect.signature(actual.__init__).parameters.values()
            parameters = map(_parameter, fields)
            constructor = griffe.Function("__init__", parameters=griffe.Parameters(*parameters))
            cls.set_member("__init__", constructor)


def _parameter(found: inspect.Parameter) -> griffe.Parameter:
    default = f"{type(found.default).__name__}()" if isinstance(found.default, Pytree) else None
    return griffe.Parameter(
        found.name,
        annotation=inspect.formatannotation(found.annotation),
        default=None if found.default is found.empty else default or repr(found.default),
        kind=griffe.ParameterKind.keyword_only,
    )
