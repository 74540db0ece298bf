"""Find the table in a sheet of cells: its header, its data, and the lines around them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.core.errors import InputError
from hijax.tables.column import Column, cell_text
from hijax.tables.numbers import parse_grid
from hijax.tables.sheet import Sheet
from hijax.tables.table import Table, column_names

HEAD_ROWS = 200  # the layout and the decimal mark are judged on so many rows
TOTAL_LABELS = frozenset({"total", "totals", "grand total", "sum", "合计", "总计"})


def find_table(sheet: Sheet, header_row: int | None, decimal: str, date_order: str | None) -> Table:
    """The table among a sheet's cells, parsed.

    Args:
        sheet: The cells.
        header_row: The row that names the columns, from 1; 0 if none does; None to find it.
        decimal: The decimal mark.
        date_order: The order of the day, the month and the year, or None to find it.
    """
    if header_row is None:
        header_row, skipped = _find_header(sheet.take(slice(HEAD_ROWS)), decimal)
    elif header_row and header_row not in sheet.rows:
        raise InputError(f"Row {header_row} is empty. Give the header's row with --header-row.")
    else:
        skipped = sheet.rows[sheet.rows < header_row].tolist()
    is_skipped = np.isin(sheet.rows, skipped + _total_row(sheet, header_row))
    notes = tuple(
        f"row {number} ({_first(row)!r}): not data"
        for number, row in zip(sheet.rows[is_skipped], sheet.cells[is_skipped], strict=True)
    )
    body = sheet.take(~is_skipped & (sheet.rows != header_row))
    if not len(body.rows):
        raise InputError("The table has a header but no data. Add a row for each sample.")

    header = sheet.take(sheet.rows == header_row)
    width = _width(body, header.lengths.sum())
    names = column_names(map(cell_text, header.cells[0, :width]) if header_row else [""] * width)
    columns = [Column.of_cells(cells.copy(), decimal, date_order) for cells in body.cells.T[:width]]
    named = dict(zip(names, columns, strict=True))
    return Table(named, body.rows, bool(header_row), decimal, notes=notes)


def _find_header(head: Sheet, decimal: str) -> tuple[int, list[int]]:
    """The header's row number, or 0, and the numbers of the titles and units around it.

    A row that has a number where the columns hold numbers is never the header, so a first row of
    data with a stray word in it is reported later, not lost.
    """
    numbers, cells = head.rows, head.cells
    parsed, is_word = parse_grid(cells, decimal)
    is_number = ~np.isnan(parsed)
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
        if _could_be_numbered_header(parsed, is_word, looks_like_data):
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


def _total_row(sheet: Sheet, header_row: int) -> list[int]:
    """The number of the last row, if it alone is labelled as a total."""

    def is_total(row: NDArray[np.object_]) -> bool:
        return _first(row).lower().rstrip(":") in TOTAL_LABELS

    rows = sheet.cells[np.searchsorted(sheet.rows, header_row, "right") :]
    is_alone = len(rows) and is_total(rows[-1]) and not any(map(is_total, rows[:-1]))
    return [sheet.rows[-1]] if is_alone else []


def _width(body: Sheet, named_columns: int) -> int:
    """The table's columns. A row with a cell too many or too few has shifted, and is refused."""
    usual = int(np.bincount(body.lengths).argmax())
    width = max(usual, named_columns)
    used = np.flatnonzero((body.cells[:, :usual] != "").any(axis=0)).max(initial=0) + 1
    ragged = np.flatnonzero((body.lengths < used) | (body.cells[:, width:] != "").any(axis=1))
    if ragged.size:
        raise InputError(
            f"Row {body.rows[ragged[0]]} does not have the {usual} cells that most rows have. "
            "Correct or delete it; if the separator was misjudged, give it with --delimiter."
        )
    return width


def _first(row: NDArray[np.object_]) -> str:
    return cell_text(next(cell for cell in row if cell != ""))
