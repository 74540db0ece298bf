"""Give a table's columns their roles: inputs, targets and groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.core.errors import InputError, unknown_name
from hijax.tables.encoding import fold
from hijax.tables.table import Table

TASKS = ("regression", "classification")
MAX_CLASSES = 100
MIN_ROWS = 3


@dataclass(frozen=True)
class Roles:
    """What the columns are for. Each is given by its name, or by its number from 1.

    Attributes:
        targets: The columns to predict; by default the last.
        ignore: Columns to leave out.
        text: Columns to read as categories although they hold numbers.
        group: A column whose equal values mark rows that a split must keep together.
        task: "regression" or "classification"; by default it follows from the target.
    """

    targets: Sequence[str] = ()
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    group: str | None = None
    task: str | None = None


@dataclass(frozen=True)
class Samples:
    """Rows to learn from.

    Attributes:
        inputs: The input columns, each held as numbers or as text.
        y: The targets `(rows, targets)`, or each row's index into `classes`.
        targets: The names of the target columns.
        classes: The labels as the table spells them; empty for regression.
        columns: The names of all the file's columns that hold anything, in order.
        groups: A code for each row's group, if rows are grouped.
        notes: What was left out, in words.
    """

    inputs: Table
    y: NDArray[Any]
    targets: tuple[str, ...]
    classes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    groups: NDArray[np.intp] | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> str:
        """Either "regression" or "classification"."""
        return "classification" if self.classes else "regression"

    def facts(self) -> dict[str, list[str]]:
        """What was read, as lines of text under their labels."""
        names = self.inputs.names
        inputs = [name if self.inputs.is_numeric(name) else f"{name} (text)" for name in names]
        header = "a header" if self.inputs.has_header else "no header"
        classes = f" into {listed(self.classes)}" if self.classes else ""
        texts = {
            name: self.inputs.cells[name] for name in names if not self.inputs.is_numeric(name)
        }
        texts[self.targets[0]] = pd.Series(self.classes)
        doubts = [_spelt_twice(*item) for item in texts.items()]
        doubts += [
            _counts_rows(*item) for item in self.inputs.cells.items() if item[0] not in texts
        ]
        return {
            "Read": [f"{len(self):,} rows and {len(self.columns):,} columns, with {header}"],
            "Target": [listed(self.targets)],
            "Task": [self.task + classes],
            "Inputs": [listed(inputs)],
            "Dropped": list(self.notes),
            "Check": list(filter(None, doubts)),
        }

    def take(self, rows: NDArray[np.intp]) -> "Samples":
        """The rows at these positions."""
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, inputs=self.inputs.take(rows), y=self.y[rows], groups=groups)


def select_samples(table: Table, roles: Roles | None = None) -> Samples:
    """Sort a table's columns into inputs and targets, and drop the rows that lack a target."""
    roles = roles or Roles()
    if roles.task not in (None, *TASKS):
        raise unknown_name("task", roles.task, TASKS)
    filled = table.filled_names
    text = {table.find(name) for name in roles.text}
    group = None if roles.group is None else table.find(roles.group)
    unused = {group, *map(table.find, roles.ignore)}
    usable = [name for name in filled if name not in unused]
    targets = list(dict.fromkeys(map(table.find, roles.targets))) or table.outputs or usable[-1:]
    inputs = [name for name in usable if name not in targets]
    if not inputs:
        raise InputError(
            f"The table needs an input column beside the target; it has {', '.join(filled)}. "
            "If the separator was misjudged, give it with --delimiter."
        )

    notes = list(table.notes)
    notes += [f"column {name!r}: empty" for name in table.names if name not in filled]
    notes += [f"column {n!r}: ignored" for n in filled if n not in (*usable, *targets, group)]
    lacks_target = np.any([table.is_missing(name) for name in targets], axis=0)
    if lacks_target.any():
        first = table.cells.index[lacks_target.argmax()]
        notes.append(f"rows without a target: {lacks_target.sum():,}, from row {first}")
        table = table.take(~lacks_target)
    if len(table) < MIN_ROWS:
        raise InputError(
            f"A fit needs at least {MIN_ROWS} rows with a target, and the table has {len(table)}."
        )

    y, classes = _read_targets(table, targets, text, roles.task)
    groups = None if group is None else pd.factorize(table.texts(group))[0]
    typed = table.typed(inputs, text)
    return Samples(typed, y, tuple(targets), classes, tuple(filled), groups, tuple(notes))


def listed(names: Sequence[str], most: int = 20) -> str:
    """Names with commas between, cut short if there are many."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _spelt_twice(name: str, cells: pd.Series) -> str | None:
    """A note on two values that may be one, typed in two ways. They may also be Aa and AA."""
    first: dict[str, str] = {}
    for cell in cells.unique()[:1000]:
        if (other := first.setdefault(fold(cell), cell)) != cell:
            return f"column {name!r}: {other!r} and {cell!r} count as different values"
    return None


def _counts_rows(name: str, numbers: pd.Series) -> str | None:
    """A note on a column that may be a row number. It may also be a time."""
    if len(numbers) < 10 or not (np.diff(numbers) == 1).all():
        return None
    return f"column {name!r} counts the rows. If it is only an ID, leave it out with --ignore"


def _read_targets(
    table: Table, names: Sequence[str], text: set[str], task: str | None
) -> tuple[NDArray[Any], tuple[str, ...]]:
    typed = table.typed(names, text)
    for name, column in typed.cells.items():
        if column.nunique() == 1:
            raise InputError(
                f"The target {name!r} is {table.texts(name)[0]!r} in every row, so there is "
                "nothing to learn. Choose another column with --target."
            )
    if task is None:
        is_labels = len(names) == 1 and _looks_like_labels(typed.cells[names[0]])
        task = "classification" if is_labels else "regression"
    if task == "regression":
        return np.column_stack([table.numbers(name) for name in names]), ()
    if len(names) > 1:
        raise InputError("Classification takes one target. Fit each column of labels on its own.")

    _, first_rows, codes = np.unique(typed.cells[names[0]], return_index=True, return_inverse=True)
    if len(first_rows) > min(MAX_CLASSES, len(table) - 1):
        raise InputError(
            f"The target {names[0]!r} has {len(first_rows):,} different labels in {len(table):,} "
            f"rows. Labels must repeat, and the limit is {MAX_CLASSES}. Choose another --target."
        )
    return codes, tuple(table.take(first_rows).texts(names[0]))


def _looks_like_labels(column: pd.Series) -> bool:
    """Text; two values; or up to ten consecutive whole numbers, at five or more rows each."""
    if not pd.api.types.is_numeric_dtype(column):
        return True
    values = np.unique(column)
    is_counting = (np.diff(values) == 1).all() and values[0] % 1 == 0
    return len(values) == 2 or bool(is_counting and len(values) <= min(10, len(column) / 5))
