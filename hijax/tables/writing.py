"""Write a user's rows back as CSV, with new columns beside them."""

from typing import Any, TextIO

import pandas as pd

from hijax.core.spreadsheets import as_plain_text
from hijax.tables.column import Column
from hijax.tables.numbers import parse
from hijax.tables.table import Table


def write_csv(table: Table, added: pd.DataFrame, file: TextIO) -> None:
    """Write every row in order, its cells as they were read, followed by the added columns.

    Decimal commas become points. Text that a spreadsheet would run as a formula is marked as
    text by a leading apostrophe.
    """
    kept = table.names if table.has_header else table.filled_names
    names = [f"{name} (input)" if name in added else name for name in kept]
    columns = [_cells(table.columns[name], table.decimal) for name in kept]
    columns += [
        values.to_numpy() if pd.api.types.is_numeric_dtype(values) else _as_texts(values)
        for _, values in added.items()
    ]
    header = list(map(_as_text, [*names, *added.columns]))
    frame = pd.concat([pd.Series(cells, dtype=cells.dtype) for cells in columns], axis=1)
    frame.to_csv(file, header=header, index=False, lineterminator="\n")


def _cells(column: Column, decimal: str) -> Any:
    if column.kind != "number" or column.is_word.any():
        return _as_texts(column.spelt)
    return (column if decimal == "." else Column.of_values(column.values)).spelt


def _as_texts(cells: Any) -> Any:
    codes, distinct = pd.factorize(cells)
    return pd.Series(map(_as_text, distinct), dtype=object).to_numpy()[codes]


def _as_text(cell: str) -> str:
    return as_plain_text(cell) if parse(cell, ".") is None else cell
