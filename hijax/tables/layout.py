"""Find the table in a sheet of cells: its header, its data, and the lines around them."""

import math
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.core.errors import InputError
from hijax.tables.limits import check_shape
from hijax.tables.numbers import decimal_mark, parse
from hijax.tables.table import Table, column_names

HEAD_ROWS = 200  # the layout and the decimal mark are judged on so many rows
TOTAL_LABELS = frozenset({"total", "totals", "grand total", "sum", "合计", "总计"})

Rows = dict[int, list[str]]  # the cells of each row that holds anything, by its number


def find_table(
    sheet: list[list[str]], header_row: int | None, decimal: str | None, *, point_is_usual: bool
) -> Table:
    """The table among rows of stripped cells.

    Args:
        sheet: Every row of the file, blank ones included.
        header_row: The row that names the columns, from 1; 0 if none does; None to find it.
        decimal: The decimal mark, or None to find it.
        point_is_usual: See `decimal_mark`.
    """
    rows = {number: row for number, row in enumerate(sheet, 1) if any(row)}
    if not rows:
        raise InputError("The table is empty. Give a file with a row for each sample.")
    check_shape(len(rows), max(map(len, rows.values())))
    head = dict(islice(rows.items(), HEAD_ROWS))
    sample = {cell for row in head.values() for cell in row}
    decimal = decimal or decimal_mark(sorted(sample), point_is_usual=point_is_usual)

    if header_row is None:
        header_row, skipped = _find_header(head, decimal)
    elif header_row and header_row not in rows:
        raise InputError(f"Row {header_row} is empty. Give the header's row with --header-row.")
    else:
        skipped = [number for number in rows if number < header_row]
    header = rows.pop(header_row, [])
    skipped += _total_row(rows)
    notes = tuple(f"row {number} ({_first(rows.pop(number))!r}): not data" for number in skipped)
    if not rows:
        raise InputError("The table has a header but no data. Add a row for each sample.")

    cells = _rectangle(rows, len(header))
    cells.columns = column_names(name for name, _ in zip_longest(header, cells, fillvalue=""))
    return Table(cells, bool(header), decimal, notes=notes)


def _find_header(head: Rows, decimal: str) -> tuple[int, list[int]]:
    """The header's row number, or 0, and the numbers of the titles and units around it.

    A row that has a number where the columns hold numbers is never the header, so a first row of
    data with a stray word in it is reported later, not lost.
    """
    numbers = np.array(list(head))
    cells = _padded(head)
    parsed = [[parse(cell, decimal) for cell in row] for row in cells]
    is_word = np.array([[value is None for value in row] for row in parsed])
    is_number = np.array([[v is not None and not math.isnan(v) for v in row] for row in parsed])
    filled = (is_word | is_number).sum(axis=1)

    body = slice(len(cells) // 2, None)
    numeric = is_number[body].sum(axis=0) >= np.maximum(is_word[body].sum(axis=0), 1)
    words, values = is_word[:, numeric].sum(axis=1), is_number[:, numeric].sum(axis=1)
    is_wide = 2 * filled > np.median(filled[body])
    looks_like_data = (words < 2) & _repeats_categories(cells, is_word & ~numeric)
    is_heading = (values == 0) & ~looks_like_data & ((words > 0) | ~is_wide)

    if numeric.any():
        is_data = (words == 0) & (values > 0) & is_wide
        above = np.arange(is_data.argmax() if is_data.any() else 1)
        candidates = above[is_heading[above] & is_wide[above]]
    else:
        above = np.arange(is_wide.argmax() + 1)
        candidates = above[-1:][~looks_like_data[above[-1:]]]
    if not candidates.size:
        if _could_be_numbered_header(np.array(parsed, float), is_word, looks_like_data):
            raise InputError(
                f"Row {numbers[0]} counts in equal steps, so it could be data or a header. "
                f"Pass --header-row 0 if it is data, or --header-row {numbers[0]}."
            )
        titles = above[is_heading[above] & is_word[above].any(axis=1)]
        return 0, numbers[titles].tolist()
    header = candidates[filled[candidates].argmax()]
    is_units = is_heading[above] & (words[above] > 1) & (above > header)
    return int(numbers[header]), numbers[above[(above < header) | is_units]].tolist()


def _could_be_numbered_header(
    values: NDArray[np.float64], is_word: NDArray[np.bool_], looks_like_data: NDArray[np.bool_]
) -> bool:
    """Whether the first row is like `0,1,2,3` or `400,410,420,class`, and unlike the others."""
    steps = np.diff(values[0][~np.isnan(values[0])])
    if len(values) < 10 or len(steps) < 2 or steps[0] <= 0 or (steps != steps[0]).any():
        return False
    if is_word[0].any():
        return bool(looks_like_data[1:].all() and not looks_like_data[0])
    has_fraction = (values % 1 > 0).sum(axis=1) > 1
    return bool(has_fraction[1:].mean() > 0.9 and not has_fraction[0])


def _repeats_categories(
    cells: NDArray[np.object_], is_text: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Which rows have text that mostly recurs in its own column, as a header's does not."""
    recurs = np.column_stack([pd.Series(column).duplicated(keep=False) for column in cells.T])
    return 2 * (recurs & is_text).sum(axis=1) > is_text.sum(axis=1)


def _total_row(rows: Rows) -> list[int]:
    """The number of the last row, if it alone is labelled as a total."""

    def is_total(number: int) -> bool:
        return _first(rows[number]).lower().rstrip(":") in TOTAL_LABELS

    last = max(rows, default=0)
    return [last] if last and is_total(last) and next(filter(is_total, rows)) == last else []


def _rectangle(rows: Rows, named_columns: int) -> pd.DataFrame:
    """The rows as a frame. One with a cell too many or too few has shifted, and is refused."""
    lengths = np.array([len(row) for row in rows.values()])
    usual = int(np.bincount(lengths).argmax())
    width = max(usual, named_columns)
    numbers = list(rows)
    cells = _padded(rows, width)
    used = np.flatnonzero((cells[:, :usual] != "").any(axis=0)).max(initial=0) + 1
    ragged = np.flatnonzero((lengths < used) | (cells[:, width:] != "").any(axis=1))
    if ragged.size:
        raise InputError(
            f"Row {numbers[ragged[0]]} does not have the {usual} cells that most rows have. "
            "Correct or delete it; if the separator was misjudged, give it with --delimiter."
        )
    return pd.DataFrame(cells[:, :width], index=numbers, dtype=object)


def _padded(rows: Rows, least_width: int = 0) -> NDArray[np.object_]:
    cells = np.full((len(rows), max(least_width, *map(len, rows.values()))), "", object)
    for position, row in enumerate(rows.values()):
        cells[position, : len(row)] = row
    return cells


def _first(row: list[str]) -> str:
    return next(cell for cell in row if cell)
