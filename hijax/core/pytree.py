"""Immutable dataclasses that JAX can trace, the base of problems, algorithms and states."""

import copy
import dataclasses
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, dataclass_transform

import jax

from hijax.core.errors import unknown_name


def static(*, default: Any = dataclasses.MISSING) -> Any:
    """Mark a field as a size or a choice: each value compiles anew. Other fields are traced."""
    return dataclasses.field(default=default, metadata={"static": True})


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(static,))
class Pytree:
    """Subclasses are frozen, keyword-only dataclasses, registered with JAX."""

    if TYPE_CHECKING:
        __dataclass_fields__: dict[str, dataclasses.Field[Any]]

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, frozen=True, kw_only=True, eq=False)  # type: ignore[call-overload]
        fields = cls.__dataclass_fields__.values()
        fixed = [field.name for field in fields if field.metadata.get("static")]
        traced = [field.name for field in fields if field.name not in fixed]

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

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        self._check_names(changes)
        changed = copy.copy(self)
        changed._set(**changes)
        changed.__post_init__()
        return changed
