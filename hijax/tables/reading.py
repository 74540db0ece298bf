"""Read a user's file: delimited text, a workbook or MATLAB arrays."""

import csv
import io
import zipfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import chardet
import clevercsv
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from hijax.core.errors import InputError, unknown_name
from hijax.tables.layout import HEAD_ROWS, find_table
from hijax.tables.limits import check_bytes, check_shape
from hijax.tables.matlab import read_matlab
from hijax.tables.table import Table, cell_text

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
DELIMITERS = {",": ",", ";": ";", "|": "|", "tab": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """What to assume about a file. Whatever is left unset is worked out from the file.

    Attributes:
        header_row: The row that names the columns, counted from 1, or 0 if none does.
        decimal: The decimal mark, "." or ",".
        delimiter: What separates the cells of a text file: ",", ";", "|", "tab" or "space".
        encoding: The encoding of a text file.
        sheet: The sheet of a workbook.
        variables: The array of a MATLAB file, or its input array and then its output array.
        samples: Whether a MATLAB array's samples are its "rows" or its "columns".
    """

    header_row: int | None = None
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    variables: Sequence[str] = ()
    samples: str | None = None

    def __post_init__(self) -> None:
        choices = {"decimal": (".", ","), "delimiter": DELIMITERS, "samples": ("rows", "columns")}
        for option, valid in choices.items():
            if getattr(self, option) not in (None, *valid):
                raise unknown_name(option, getattr(self, option), valid)


def read_table(
    path: str | Path, options: ReadOptions | None = None, *, widths: Collection[int] = ()
) -> Table:
    """Read CSV, TSV or whitespace text, an Excel workbook or a `.mat` file.

    Args:
        path: The file. Its extension tells workbooks and MATLAB files from text.
        options: Choices for a file that is ambiguous.
        widths: How many columns are expected, which settles the way a lone MATLAB array lies.
    """
    path, options = Path(path), options or ReadOptions()
    try:
        check_bytes(path.stat().st_size)
        if path.suffix.lower() == ".mat":
            return read_matlab(path, options.variables, options.samples, widths)
        if path.suffix.lower() in WORKBOOKS:
            sheet, delimiter = _workbook_cells(path, options.sheet), None
        else:
            sheet, delimiter = _text_cells(path, options)
    except (OSError, csv.Error, CalamineError, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path} as a table: {reason}. Check the file.") from error
    return find_table(sheet, options.header_row, options.decimal, point_is_usual=delimiter != ";")


def _text_cells(path: Path, options: ReadOptions) -> tuple[list[list[str]], str]:
    data = path.read_bytes()
    check_shape(data.count(b"\n") - 1, 1)
    detected = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    try:
        text = data.decode(options.encoding or detected["encoding"] or "utf-8")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {path} as text: {error}. Give a table, or name its --encoding."
        ) from error

    head = text[:100_000].splitlines()[:HEAD_ROWS]
    delimiter = DELIMITERS[options.delimiter] if options.delimiter else _find_delimiter(head)
    check_shape(text.count("\n") - 1, min((line.count(delimiter) for line in head), default=0) + 1)
    lines: Iterable[str] = io.StringIO(text + "\n\n", newline=None)
    if delimiter == " ":
        lines = (line.expandtabs(1).strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    sheet = [[cell.strip() for cell in row] for row in reader]
    if sheet[-1]:  # the blank line added above was swallowed
        raise InputError(f'Row {len(sheet)} opens a quotation mark (") that is never closed.')
    return sheet, delimiter


def _find_delimiter(head: list[str]) -> str:
    """The delimiter of these lines, or a comma for a single column."""
    sample = "\n".join(line.strip(" ") for line in head).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=list(DELIMITERS.values()))
    return (dialect.delimiter if dialect else None) or ","


def _workbook_cells(path: Path, chosen: str | None) -> list[list[str]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
    with CalamineWorkbook.from_path(path) as book:
        names = [meta.name for meta in book.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet]
        if chosen is not None and chosen not in names:
            raise unknown_name("sheet", chosen, names)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False)
            for name in (names if chosen is None else [chosen])
        ]
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
    if len(tables) > 1:
        listed = ", ".join(f"{sheet.name!r} ({sheet.height}×{sheet.width})" for sheet in tables)
        raise InputError(f"{path} has data on the sheets {listed}. Choose one with --sheet.")
    if not tables:
        return []
    check_shape(tables[0].total_height, tables[0].total_width)
    return [list(map(cell_text, row)) for row in tables[0].to_python(skip_empty_area=False)]
