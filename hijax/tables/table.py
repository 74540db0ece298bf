"""A table in memory: its cells as the user wrote them, and each column read as numbers or text."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.core.errors import InputError, unknown_name
from hijax.tables.numbers import MISSING, parse_column


@dataclass(frozen=True)
class Table:
    """Named columns, each of numbers or of stripped text.

    Attributes:
        cells: The columns. The index holds each row's number in the file, for messages.
        has_header: Whether the names are the user's own.
        decimal: The decimal mark of numbers that are held as text.
        outputs: The columns that the file itself marks as targets.
        notes: What was skipped in reading, in words.
    """

    cells: pd.DataFrame
    has_header: bool = True
    decimal: str = "."
    outputs: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def from_data(cls, data: Any) -> "Table":
        """A table of a data frame or a two-dimensional array."""
        frame = pd.DataFrame(data).infer_objects()
        columns = [_as_cells(column) for _, column in frame.items()]
        has_header = all(isinstance(name, str) for name in frame.columns)
        names = column_names(frame.columns if has_header else [""] * len(columns))
        index = pd.RangeIndex(1, len(frame) + 1)
        series = [pd.Series(column, index, column.dtype) for column in columns]
        return cls(pd.DataFrame(dict(zip(names, series, strict=True)), index), has_header)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def names(self) -> list[str]:
        """Every column's name."""
        return list(self.cells.columns)

    @property
    def filled_names(self) -> list[str]:
        """The names of the columns that hold anything."""
        return [name for name in self.names if not self.is_missing(name).all()]

    def find(self, wanted: str) -> str:
        """The column with this name, or else with this number, counted from 1."""
        if wanted in self.names:
            return wanted
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        raise unknown_name("column", wanted, self.names)

    def take(self, rows: NDArray[Any]) -> "Table":
        """The rows at these positions, or under this mask."""
        return replace(self, cells=self.cells.iloc[rows])

    def is_missing(self, name: str) -> NDArray[np.bool_]:
        """Which cells are empty, or marked as missing."""
        column = self.cells[name]
        return (column.isna() if self.is_numeric(name) else column.isin(MISSING)).to_numpy(bool)

    def typed(self, names: Iterable[str], text: Collection[str] = ()) -> "Table":
        """These columns, each as numbers unless it is mostly words or is named in `text`."""
        columns = {}
        for name in names:
            values, is_word = parse_column(self.cells[name], self.decimal)
            if name in text or is_word.sum() > np.count_nonzero(~np.isnan(values)):
                columns[name] = pd.Series(self.texts(name), self.cells.index, object)
            else:
                columns[name] = pd.Series(self._checked(name, values, is_word), self.cells.index)
        return replace(self, cells=pd.DataFrame(columns, self.cells.index))

    def is_numeric(self, name: str) -> bool:
        """Whether a column is held as numbers."""
        return bool(pd.api.types.is_numeric_dtype(self.cells[name]))

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column as numbers, with NaN where one is missing. A word or infinity is refused."""
        return self._checked(name, *parse_column(self.cells[name], self.decimal))

    def texts(self, name: str) -> NDArray[np.object_]:
        """A column as text, with an empty string where it is missing."""
        column = self.cells[name].map(cell_text) if self.is_numeric(name) else self.cells[name]
        return np.where(self.is_missing(name), "", column.to_numpy(object))

    def _checked(
        self, name: str, values: NDArray[np.float64], is_word: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        faults = np.flatnonzero(is_word | np.isinf(values))
        if faults.size:
            row, cell = self.cells.index[faults[0]], str(self.cells[name].iloc[faults[0]])
            others = f" ({faults.size - 1:,} more such cells follow)" if faults.size > 1 else ""
            could_be_header = not self.has_header and row == self.cells.index[0]
            raise InputError(
                f"Row {row}, column {name!r}: {cell!r} is not a finite number{others}. "
                "Correct the cell, or empty it to mark a missing value. "
                "To fit with this column as categories, name it with --text."
                + (f" If it is the header, pass --header-row {row}." if could_be_header else "")
            )
        return values


def cell_text(value: object) -> str:
    """A spreadsheet's or an array's value as a spreadsheet shows it: 3.0 is "3"."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    return str(value).strip()


def column_names(header: Iterable[str]) -> list[str]:
    """Distinct names on one line each. A column without one is named after its position."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {position}"
        while name in names:
            name = f"{name} (column {position})"
        names[name] = None
    return list(names)


def _as_cells(column: pd.Series) -> NDArray[Any]:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    return np.where(column.isna(), "", column.astype(object).map(cell_text).to_numpy(object))
