"""Write a user's rows back as CSV, with new columns beside them."""

from typing import TextIO

import pandas as pd

from hijax.core.spreadsheets import as_plain_text
from hijax.tables.numbers import parse, parse_column
from hijax.tables.table import Table, cell_text


def write_csv(table: Table, added: pd.DataFrame, file: TextIO) -> None:
    """Write every row in order, its cells as they were read, followed by the added columns.

    Decimal commas become points. Text that a spreadsheet would run as a formula is marked as
    text by a leading apostrophe.
    """
    kept = table.names if table.has_header else table.filled_names
    names = [f"{name} (input)" if name in added else name for name in kept]
    columns = [_cells(table.cells[name], table.decimal) for name in kept]
    columns += [_cells(column, ".") for _, column in added.items()]
    frame = pd.concat([column.reset_index(drop=True) for column in columns], axis=1)
    header = list(map(_as_text, [*names, *added.columns]))
    frame.to_csv(file, header=header, index=False, lineterminator="\n")


def _cells(column: pd.Series, decimal: str) -> pd.Series:
    values, is_word = parse_column(column, decimal)
    if is_word.any():
        return column.map({cell: _as_text(cell) for cell in column.unique()})
    if decimal == ".":
        return column
    return pd.Series(values).map(cell_text, na_action="ignore")


def _as_text(cell: str) -> str:
    return as_plain_text(cell) if parse(cell, ".") is None else cell
