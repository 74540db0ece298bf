"""Find a model's columns in a new table."""

from typing import Protocol

from hijax.core.errors import InputError
from hijax.tables.encoding import Encoder
from hijax.tables.samples import listed
from hijax.tables.spelling import fold
from hijax.tables.table import Table


class Fitted(Protocol):
    """What a model knows of the table that it was fitted on."""

    @property
    def encoder(self) -> Encoder: ...
    @property
    def columns(self) -> tuple[str, ...]: ...
    @property
    def inputs(self) -> tuple[str, ...]: ...
    @property
    def targets(self) -> tuple[str, ...]: ...
    @property
    def has_header(self) -> bool: ...


def layouts(model: Fitted) -> list[tuple[str, ...]]:
    """The orders in which unnamed columns may come: as fitted, less the targets, or less more."""
    without_targets = tuple(name for name in model.columns if name not in model.targets)
    return [model.columns, without_targets, model.inputs]


def match_columns(model: Fitted, table: Table, *, by_position: bool = False) -> Table:
    """The columns that the model reads, under the model's names.

    They are matched by name, or by position if either table has no header.
    """
    is_named = table.has_header and model.has_header and not by_position
    found = _by_name(model, table) if is_named else _by_position(model, table)
    return table.renamed({name: found[name] for name in model.encoder.names})


def _by_name(model: Fitted, table: Table) -> dict[str, str]:
    found = {name: name for name in model.encoder.names if name in table.names}
    spare = [name for name in table.names if name not in model.columns]
    for name in set(model.encoder.names) - set(found):
        alike = [other for other in spare if fold(other.removeprefix("'")) == fold(name)]
        if len(alike) == 1:
            found[name] = alike[0]
    if lacking := [name for name in model.encoder.names if name not in found]:
        raise InputError(
            f"The table lacks the model's column {listed(lacking)}; it has "
            f"{listed(table.filled_names)}. Add or rename it, or pass --by-position."
        )
    return found


def _by_position(model: Fitted, table: Table) -> dict[str, str]:
    """An empty column may be a spacer or an input that is missing throughout, so both are tried."""
    readings = []
    for names in (table.names, table.filled_names):
        for layout in layouts(model):
            if len(layout) == len(names):
                readings.append({name: names[layout.index(name)] for name in model.encoder.names})
    if not readings:
        raise InputError(
            f"The table has {len(table.filled_names)} columns, which are matched by position. "
            f"Give the model's {len(model.inputs)}, in this order: {listed(model.inputs)}."
        )
    if any(reading != readings[0] for reading in readings):
        raise InputError(
            "An empty column could be a spacer or an input that is missing in every row. "
            "Delete the spacer, or add a header, or add no column but the inputs."
        )
    return readings[0]
