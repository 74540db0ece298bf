"""A file's cells, before any table has been found among them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hijax.core.errors import InputError
from hijax.tables.limits import check_shape


@dataclass(frozen=True)
class Sheet:
    """The rows that hold anything.

    Attributes:
        cells: Stripped text or a workbook's numbers, padded with "" to a rectangle.
        rows: Each row's number in the file, from 1.
        lengths: How many cells each row had before the padding.
        left: How many of the file's columns lie before these.
    """

    cells: NDArray[np.object_]
    rows: NDArray[np.intp]
    lengths: NDArray[np.intp]
    left: int = 0

    @classmethod
    def of(cls, lines: Iterable[list[Any]]) -> "Sheet":
        """From every row of a file, blank ones included."""
        rows = {number: row for number, row in enumerate(lines, 1) if row.count("") < len(row)}
        if not rows:
            raise InputError("The table is empty. Give a file with a row for each sample.")
        lengths = np.array(list(map(len, rows.values())))
        check_shape(len(rows), lengths.max())
        cells = np.full((len(rows), lengths.max()), "", object)
        for position, row in enumerate(rows.values()):
            cells[position, : len(row)] = row
        return cls(cells, np.array(list(rows)), lengths)

    @property
    def range(self) -> str:
        """Where it lies, as a spreadsheet would say: A1:C21."""
        used = self.left + np.flatnonzero((self.cells != "").any(axis=0))
        return f"{column_letters(used[0])}{self.rows[0]}:{column_letters(used[-1])}{self.rows[-1]}"

    def take(self, rows: Any) -> "Sheet":
        """The rows at these positions, in this slice or under this mask."""
        return Sheet(self.cells[rows], self.rows[rows], self.lengths[rows], self.left)

    def between(self, start: int, stop: int) -> "Sheet":
        """These columns, counted from 0, without the rows that are blank in them."""
        cells, lengths = self.cells[:, start:stop], self.lengths.clip(start, stop) - start
        return Sheet(cells, self.rows, lengths, self.left + start).take((cells != "").any(axis=1))

    def within(self, cell_range: str) -> "Sheet":
        """The cells in a range such as A1:C21."""
        ends = re.fullmatch(r"([A-Z]+)(\d+):([A-Z]+)(\d+)", cell_range.upper())
        if not ends:
            raise InputError(f"--range must be like A1:C21, not {cell_range!r}.")
        part = self.take((self.rows >= int(ends[2])) & (self.rows <= int(ends[4])))
        part = part.between(column_position(ends[1]), column_position(ends[3]) + 1)
        if not part.cells.size:
            raise InputError(f"The range {cell_range} is empty. The cells lie in {self.range}.")
        return part


def column_letters(position: int) -> str:
    """A spreadsheet's name for the column at this position, from 0.

    Examples:
        >>> column_letters(77), column_position("BZ")
        ('BZ', 77)
    """
    rest, letter = divmod(position, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + letter)


def column_position(letters: str) -> int:
    """The inverse of `column_letters`."""
    return sum((ord(c) - ord("A") + 1) * 26**i for i, c in enumerate(reversed(letters))) - 1
