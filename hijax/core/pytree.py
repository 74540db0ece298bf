"""Immutable dataclasses that JAX can trace, the base of problems, algorithms and states."""

import copy
import dataclasses
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

import jax
import numpy as np

from hijax.core.errors import unknown_name

_FIELDS = "__dataclass_fields__"


def static(*, default: Any = dataclasses.MISSING) -> Any:
    """Mark a field as a size or a choice: each value compiles anew. Other fields are traced."""
    return dataclasses.field(default=default, metadata={"static": True})


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(static,))
class Pytree:
    """Subclasses are frozen, keyword-only dataclasses, registered with JAX."""

    if TYPE_CHECKING:
        __dataclass_fields__: dict[str, dataclasses.Field[Any]]
        STATIC_FIELDS: ClassVar[list[str]]

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, frozen=True, kw_only=True, eq=False)  # type: ignore[call-overload]
        # A field stays static where a subclass only gives it another default.
        declared = [f for base in cls.__mro__ for f in vars(base).get(_FIELDS, {}).values()]
        fixed = list(dict.fromkeys(f.name for f in declared if f.metadata.get("static")))
        cls.STATIC_FIELDS = fixed
        traced = [name for name in cls.__dataclass_fields__ if name not in fixed]

        def flatten(node: Any) -> tuple[list[Any], tuple[Any, ...]]:
            return [vars(node)[name] for name in traced], tuple(vars(node)[name] for name in fixed)

        # `register_dataclass` would call `__post_init__` on JAX's placeholder leaves.
        def unflatten(choices: tuple[Any, ...], leaves: Iterable[Any]) -> Any:
            node = object.__new__(cls)
            vars(node).update(zip([*fixed, *traced], [*choices, *leaves], strict=True))
            return node

        jax.tree_util.register_pytree_node(cls, flatten, unflatten)

    def __post_init__(self) -> None:
        """Check the fields, and put them in canonical form with `_set`."""

    @classmethod
    def _check_names(cls, names: Iterable[str]) -> None:
        if unknown := set(names) - cls.__dataclass_fields__.keys():
            raise unknown_name("setting", min(unknown), cls.__dataclass_fields__)

    def _set(self, **fields: Any) -> None:
        vars(self).update(fields)

    def _with(self, **changes: Any) -> Self:
        changed = copy.copy(self)
        changed._set(**changes)
        return changed

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        self._check_names(changes)
        changed = self._with(**changes)
        changed.__post_init__()
        return changed


class Choice(Pytree):
    """A value that is no number, such as a flag or a schedule, in a place that JAX traces."""

    value: Any = static()


def nodes(node: Any) -> Iterator[Any]:
    """`node` and everything inside it, static fields included."""
    if isinstance(node, jax.tree_util.Partial):
        node = (node.func, node.args, node.keywords)
    yield node
    parts = vars(node) if isinstance(node, Pytree) else node
    if isinstance(parts, dict | tuple | list):
        for part in parts.values() if isinstance(parts, dict) else parts:
            yield from nodes(part)


def form(tree: Any) -> tuple[Any, ...]:
    """What two pytrees must have in common to be stacked."""
    leaves, structure = jax.tree.flatten(tree)
    return structure, *map(np.shape, leaves)
