"""Give a table's columns their roles: inputs, targets, groups and time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.core.errors import InputError, unknown_name
from hijax.tables import clues
from hijax.tables.spelling import tidy
from hijax.tables.table import Table

TASKS = ("regression", "classification")
MAX_CLASSES = 100
MIN_ROWS = 3
LEAST_DISTINCT = 10  # fewer different rows than this are a few cases, observed many times


@dataclass(frozen=True)
class Roles:
    """What the columns are for. Each is given by its name, by its number from 1, or in a range.

    Attributes:
        targets: The columns to predict; by default the last.
        ignore: Columns to leave out.
        text: Columns to read as categories although they hold numbers or dates.
        group: A column whose equal values mark rows that a split must keep together.
        task: "regression" or "classification"; by default it follows from the target.
        inputs: The columns to learn from; by default all others that do not number the rows.
        time: The column that says when each row was taken; by default it is found.
        shuffle: Whether to disregard the rows' time in splitting them.
    """

    targets: Sequence[str] = ()
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    group: str | None = None
    task: str | None = None
    inputs: Sequence[str] = ()
    time: str | None = None
    shuffle: bool = False

    def __post_init__(self) -> None:
        if self.task not in (None, *TASKS):
            raise unknown_name("task", self.task, TASKS)
        if self.shuffle and self.time is not None:
            raise InputError("--time holds out the last rows, and --shuffle random ones. Give one.")


@dataclass(frozen=True)
class Samples:
    """Rows to learn from.

    Attributes:
        inputs: The input columns.
        y: The targets `(rows, targets)`, or each row's index into `classes`.
        targets: The names of the target columns.
        classes: The labels as the table spells them; empty for regression.
        columns: The names of all the file's columns that hold anything, in order.
        groups: A code for each set of rows that must stay together: those that agree in the column
            `group`, or else equal ones.
        times: When each row was taken, if that is known, from the column `time`.
        weights: How much each row counts, if they differ.
        notes: What was left out, in words.
    """

    inputs: Table
    y: NDArray[Any]
    targets: tuple[str, ...]
    classes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    groups: NDArray[np.intp] | None = None
    group: str | None = None
    times: NDArray[np.float64] | None = None
    time: str | None = None
    weights: NDArray[np.float64] | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> str:
        """Either "regression" or "classification"."""
        return "classification" if self.classes else "regression"

    def take(self, rows: NDArray[np.intp]) -> "Samples":
        """The rows at these positions."""
        arrays = {name: getattr(self, name) for name in ("y", "groups", "times", "weights")}
        taken = {name: array[rows] for name, array in arrays.items() if array is not None}
        return replace(self, inputs=self.inputs.take(rows), **taken)

    def arranged(self, table: Table, name: str | None) -> "Samples":
        """With the times in this column of a table of the same rows, or else equal rows grouped."""
        if name is None:
            return self if self.group else replace(self, groups=_equal_rows(self))
        times = table.days(name) if table.kind(name) == "date" else table.numbers(name)
        return replace(self, times=pd.Series(times).ffill().bfill().to_numpy(), time=name)


def select_samples(table: Table, roles: Roles | None = None) -> Samples:
    """Sort a table's columns into inputs and targets, and drop the rows that lack a target."""
    roles = roles or Roles()
    filled, text = table.filled_names, set(table.find_all(roles.text))
    group = None if roles.group is None else table.find(roles.group)
    targets, inputs, notes = _sort_columns(table, roles, group)
    notes = [*table.notes, *notes]
    lacks_target = np.any([table.is_missing(name) for name in targets], axis=0)
    if lacks_target.any():
        first = table.rows[lacks_target.argmax()]
        notes.append(f"rows without a target: {lacks_target.sum():,}, from row {first}")
        table = table.take(~lacks_target)
    if len(table) < MIN_ROWS:
        raise InputError(
            f"A fit needs at least {MIN_ROWS} rows with a target, and the table has {len(table)}."
        )

    y, classes = _read_targets(table, targets, text, roles.task)
    serials = [
        name for name in inputs if name not in text and clues.holds_serial_dates(table, name)
    ]
    selected = table.select(inputs, text, serials)
    groups = None if group is None else pd.factorize(table.texts(group))[0]
    samples = Samples(
        selected, y, tuple(targets), classes, tuple(filled), groups, group, notes=tuple(notes)
    )
    if roles.time is not None:
        return samples.arranged(table, table.find(roles.time))
    if roles.shuffle or group is not None:
        return samples.arranged(table, None)
    # Dates that are no input still say which rows are neighbours.
    spare = [n for n in filled if n not in (*inputs, *targets) and _is_plain_date(table, n)]
    timed = replace(table, columns=table.select(spare).columns | selected.columns)
    return samples.arranged(timed, clues.find_time(timed, timed.names))


def listed(names: Sequence[str], most: int = 20) -> str:
    """Names with commas between, cut short if there are many."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _equal_rows(samples: Samples) -> NDArray[np.intp] | None:
    """A code for each different row, unless repeats are what a table's few values would lead to.

    New rows of such a table repeat old ones too, so a test on unseen ones would be unfair.
    """
    inputs = [c.written if c.kind == "text" else c.values for c in samples.inputs.columns.values()]
    code, room = np.zeros(len(samples), np.intp), 1
    for columns in (inputs, samples.y.reshape(len(samples), -1).T):
        for column in columns:
            values, distinct = pd.factorize(column, use_na_sentinel=False)
            code, room = pd.factorize(code * len(distinct) + values)[0], room * len(distinct)
            if code[-1] == len(code) - 1:  # every row differs already
                return None
        if LEAST_DISTINCT <= int(code.max()) + 1 < room // 2:
            return code
    return None


def _is_plain_date(table: Table, name: str) -> bool:
    column = table.columns[name]
    return column.kind == "date" and not column.doubt and not column.is_word.any()


def _sort_columns(
    table: Table, roles: Roles, group: str | None
) -> tuple[Sequence[str], list[str], list[str]]:
    """The targets, the inputs, and a note on the columns that are neither."""
    filled, asked = table.filled_names, table.find_all(roles.inputs)
    ignored = table.find_all(roles.ignore)
    usable = [name for name in filled if name not in (*ignored, group)]
    unasked = [name for name in usable if name not in asked]
    targets = table.find_all(roles.targets) or table.outputs or unasked[-1:]
    inputs = [name for name in usable if name not in targets and (name in asked or not asked)]
    if not inputs or not targets:
        raise _too_few_columns(table)

    wanted = {*asked, *table.find_all(roles.text), *table.find_all(filter(None, [roles.time]))}
    counters = [
        name
        for name in inputs
        if name not in wanted
        and clues.numbers_the_rows(table, name)
        and not clues.holds_serial_dates(table, name)
    ]
    counters = counters if len(counters) < len(inputs) else []  # then it is the x of a curve
    notes = [f"column {name!r}: empty" for name in table.names if name not in filled]
    notes += [f"column {n!r}: ignored" for n in filled if n in ignored and n not in targets]
    if others := [name for name in usable if name not in (*inputs, *targets)]:
        notes.append(f"not named by --input: {listed(others, 5)}")
    notes += [
        f"column {name!r}: it numbers the rows. To use it, name it with --input or --time"
        for name in counters
    ]
    return targets, [name for name in inputs if name not in counters], notes


def _too_few_columns(table: Table) -> InputError:
    filled = table.filled_names
    if len(filled) == 1 and table.kind(filled[0]) == "number":
        return InputError(
            f"The table is a single series, {filled[0]!r}, and a fit needs an input column beside "
            "the target. To predict it from its own past, add columns of its earlier values."
        )
    hint = " If the separator was misjudged, give it with --delimiter." * (len(filled) == 1)
    return InputError(
        f"The table needs an input column beside the target; it has {listed(filled)}.{hint}"
    )


def _read_targets(
    table: Table, names: Sequence[str], text: set[str], task: str | None
) -> tuple[NDArray[Any], tuple[str, ...]]:
    def values(name: str) -> NDArray[Any]:
        if table.kind(name) == "number" and name not in text:
            return table.numbers(name)
        codes, distinct = pd.factorize(table.texts(name))
        return np.array(list(map(tidy, distinct)), object)[codes]

    columns = {name: values(name) for name in names}
    for name, column in columns.items():
        if (column == column[0]).all():
            raise InputError(
                f"The target {name!r} is {table.texts(name)[0]!r} in every row, so there is "
                "nothing to learn. Choose another column with --target."
            )
    if task is None:
        is_labels = len(names) == 1 and _looks_like_labels(columns[names[0]])
        task = "classification" if is_labels else "regression"
    if task == "regression":
        return np.column_stack([table.numbers(name) for name in names]), ()
    if len(names) > 1:
        raise InputError("Classification takes one target. Fit each column of labels on its own.")

    _, first_rows, codes = np.unique(columns[names[0]], return_index=True, return_inverse=True)
    if len(first_rows) > min(MAX_CLASSES, len(table) - 1):
        raise InputError(
            f"The target {names[0]!r} has {len(first_rows):,} different labels in {len(table):,} "
            f"rows. Labels must repeat, and the limit is {MAX_CLASSES}. Choose another --target."
        )
    return codes, tuple(map(tidy, table.take(first_rows).texts(names[0])))


def _looks_like_labels(column: NDArray[Any]) -> bool:
    """Text; two values; or up to ten whole numbers, at five or more rows each."""
    if column.dtype == object:
        return True
    values = np.unique(column)
    return len(values) == 2 or (not (values % 1).any() and len(values) <= min(10, len(column) / 5))
