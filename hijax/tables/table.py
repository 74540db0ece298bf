"""A table in memory: named columns of numbers, dates or text."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.core.errors import InputError, unknown_name
from hijax.tables.column import Column, cell_text
from hijax.tables.dates import counted_days


@dataclass(frozen=True)
class Table:
    """Named columns. A bad cell is refused only once its column is asked for.

    Attributes:
        rows: Each row's number in the file, for messages.
        has_header: Whether the names are the user's own.
        decimal: The decimal mark that the file used.
        encoding: That of a text file.
        outputs: The columns that the file itself marks as targets.
        notes: What was skipped in reading, in words.
    """

    columns: dict[str, Column]
    rows: NDArray[np.intp]
    has_header: bool = True
    decimal: str = "."
    encoding: str | None = None
    outputs: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def from_data(cls, data: Any) -> "Table":
        """A table of a data frame or a two-dimensional array."""
        frame = pd.DataFrame(data).infer_objects()
        columns = [Column.of_series(series) for _, series in frame.items()]
        has_header = all(isinstance(name, str) for name in frame.columns)
        names = column_names(frame.columns if has_header else [""] * len(columns))
        return cls(dict(zip(names, columns, strict=True)), np.arange(len(frame)) + 1, has_header)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        """Every column's name."""
        return list(self.columns)

    @property
    def filled_names(self) -> list[str]:
        """The names of the columns that hold anything."""
        return [name for name in self.names if not self.is_missing(name).all()]

    def find(self, wanted: str) -> str:
        """The column with this name, or else with this number, counted from 1."""
        if wanted in self.columns:
            return wanted
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return self.names[int(wanted) - 1]
        raise unknown_name("column", wanted, self.names)

    def find_all(self, wanted: Iterable[str]) -> list[str]:
        """The columns with these names, numbers or ranges of numbers, such as "4-40"."""
        found = []
        for each in wanted:
            if each in self.columns or not (ends := re.fullmatch(r"(\d+)-(\d+)", each)):
                found.append(self.find(each))
            elif 1 <= int(ends[1]) <= int(ends[2]) <= len(self.columns):
                found += self.names[int(ends[1]) - 1 : int(ends[2])]
            else:
                raise InputError(f"The range {each} must rise, within 1-{len(self.columns)}.")
        return list(dict.fromkeys(found))

    def take(self, rows: NDArray[Any]) -> "Table":
        """The rows at these positions, or under this mask."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[rows])

    def renamed(self, sources: dict[str, str]) -> "Table":
        """A column under each of these new names, from the one that has the old name."""
        return replace(self, columns={new: self.columns[old] for new, old in sources.items()})

    def select(
        self, names: Iterable[str], text: Collection[str] = (), dates: Collection[str] = ()
    ) -> "Table":
        """These columns, checked. Those in `text` and `dates` become so, whatever they hold."""

        def checked(name: str) -> Column:
            if name in dates or (self.kind(name) == "date" and name not in text):
                return Column.of_values(self.days(name), "date")
            if name in text or self.kind(name) == "text":
                return replace(self.columns[name], kind="text", written=self.texts(name))
            return Column.of_values(self.numbers(name))

        return replace(self, columns={name: checked(name) for name in names})

    def kind(self, name: str) -> str:
        """Whether a column is of the kind "number", "date" or "text"."""
        return self.columns[name].kind

    def is_missing(self, name: str) -> NDArray[np.bool_]:
        """Which cells are empty, or marked as missing."""
        return self.columns[name].is_missing

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column as numbers, with NaN where one is missing. A word or infinity is refused."""
        column = self.columns[name]
        is_other = ~column.is_missing if column.kind == "date" else column.is_word
        self._refuse(name, is_other | np.isinf(column.values), "a finite number")
        return column.values

    def days(self, name: str) -> NDArray[np.float64]:
        """A column of dates, or of a program's numbers for them, as days since 1970."""
        column = self.columns[name]
        if column.doubt:
            raise InputError(f"Column {name!r}: {column.doubt}")
        self._refuse(name, column.is_word, "a date")
        days = column.values if column.kind == "date" else counted_days(column.values)
        if days is None:
            raise InputError(
                f"Column {name!r} must hold dates, such as 2031-01-02, 20310102, or the serial "
                "numbers of Excel, MATLAB or Unix."
            )
        return days

    def texts(self, name: str) -> NDArray[np.object_]:
        """A column as text, with an empty string where it is missing."""
        return np.where(self.is_missing(name), "", self.columns[name].spelt)

    def _refuse(self, name: str, is_fault: NDArray[np.bool_], expected: str) -> None:
        faults = np.flatnonzero(is_fault)
        if faults.size:
            row, cell = self.rows[faults[0]], cell_text(self.columns[name].written[faults[0]])
            others = f" ({faults.size - 1:,} more such cells follow)" if faults.size > 1 else ""
            could_be_header = not self.has_header and row == self.rows[0]
            raise InputError(
                f"Row {row}, column {name!r}: {cell!r} is not {expected}{others}. "
                "Correct the cell, or empty it to mark a missing value. "
                "To fit with this column as categories, name it with --text."
                + (f" If it is the header, pass --header-row {row}." if could_be_header else "")
            )


def column_names(header: Iterable[str]) -> list[str]:
    """Distinct names on one line each. A column without one is named after its position."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {position}"
        while name in names:
            name = f"{name} (column {position})"
        names[name] = None
    return list(names)
