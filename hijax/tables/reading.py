"""Read a user's file: delimited text, a workbook or MATLAB arrays."""

import csv
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError

from hijax.core.errors import InputError, unknown_name
from hijax.tables import dates, text_file, workbook
from hijax.tables.blocks import only_table
from hijax.tables.joining import joined
from hijax.tables.layout import HEAD_ROWS, find_table
from hijax.tables.limits import check_bytes
from hijax.tables.matlab import read_matlab
from hijax.tables.numbers import decimal_mark
from hijax.tables.sheet import Sheet
from hijax.tables.table import Table


@dataclass(frozen=True)
class ReadOptions:
    """What to assume about a file. Whatever is left unset is worked out from the file.

    Attributes:
        header_row: The row that names the columns, counted from 1, or 0 if none does.
        decimal: The decimal mark, "." or ",".
        delimiter: What separates the cells of a text file: ",", ";", "|", "tab" or "space".
        encoding: The encoding of a text file.
        sheets: The sheet of a workbook, or its sheet of inputs and then that of outputs.
        variables: The array of a MATLAB file, its input and output arrays, or its vectors.
        samples: Whether a MATLAB array's samples are its "rows" or its "columns".
        cell_range: Where the table lies, such as "A1:C21".
        date_order: The order in a date such as 01/02/03: "dmy", "mdy" or "ymd".
    """

    header_row: int | None = None
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheets: Sequence[str] = ()
    variables: Sequence[str] = ()
    samples: str | None = None
    cell_range: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        choices: dict[str, Collection[str]] = {
            "decimal": (".", ","),
            "delimiter": text_file.DELIMITERS,
            "samples": ("rows", "columns"),
            "date_order": dates.ORDERS,
        }
        for option, valid in choices.items():
            if getattr(self, option) not in (None, *valid):
                raise unknown_name(option.replace("_", " "), getattr(self, option), valid)


def read_table(
    path: str | Path,
    options: ReadOptions | None = None,
    *,
    outputs: str | Path | None = None,
    widths: Collection[int] = (),
) -> Table:
    """Read CSV, TSV or whitespace text, an Excel workbook or a `.mat` file.

    Args:
        path: The file. Its extension tells workbooks and MATLAB files from text.
        options: Choices for a file that is ambiguous.
        outputs: A second file, which holds the targets of the same rows.
        widths: How many columns are expected, which settles the way a lone MATLAB array lies.
    """
    files = [Path(each) for each in (path, outputs) if each is not None]
    parts = [part for file in files for part in _read(file, options or ReadOptions(), widths)]
    if len(parts) > 2 or (len(parts) == 2 and any(table.outputs for _, table in parts)):
        raise InputError("Give one table, or two: the inputs, and then the outputs.")
    return joined(parts)


def _read(path: Path, options: ReadOptions, widths: Collection[int]) -> list[tuple[str, Table]]:
    try:
        check_bytes(path.stat().st_size)
        if path.suffix.lower() == ".mat":
            return [(path.stem, read_matlab(path, options.variables, options.samples, widths))]
        if path.suffix.lower() in workbook.SUFFIXES:
            sheets = workbook.read_sheets(path, list(dict.fromkeys(options.sheets)))
            return [(name, _table_in(sheet, options)) for name, sheet in sheets]
        text, encoding = text_file.decode(path, options.encoding)
        sheet, delimiter = text_file.split_cells(text, options.delimiter)
    except (OSError, csv.Error, CalamineError, zipfile.BadZipFile, ParseError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path} as a table: {reason}. Check the file.") from error
    name = path.stem.encode(errors="replace").decode()
    return [(name, replace(_table_in(sheet, options, delimiter), encoding=encoding))]


def _table_in(sheet: Sheet, options: ReadOptions, delimiter: str | None = None) -> Table:
    if options.cell_range:
        sheet = sheet.within(options.cell_range)
    texts = {cell for cell in sheet.cells[:HEAD_ROWS].ravel().tolist() if isinstance(cell, str)}
    decimal = options.decimal or decimal_mark(sorted(texts), point_is_usual=delimiter != ";")
    sheet, notes = (sheet, []) if options.cell_range else only_table(sheet, decimal)
    table = find_table(sheet, options.header_row, decimal, options.date_order)
    if delimiter == "\t" and not options.delimiter:
        _refuse_shifted_names(table)
    return replace(table, notes=(*table.notes, *notes))


def _refuse_shifted_names(table: Table) -> None:
    filled = table.filled_names
    unnamed = {name for i, name in enumerate(table.names, 1) if name == f"column {i}"}
    bare = [name for name in table.names if name not in unnamed and name not in filled]
    if bare and unnamed.intersection(filled[1:]):
        raise InputError(
            f"The heading {bare[0]!r} has no cells under it, and other cells have no heading, as "
            "when tabs only align a text. Put one tab between cells, and NA in each empty one. "
            "To read the file as it is, pass --delimiter tab."
        )
