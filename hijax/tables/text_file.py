"""Read the cells of delimited text."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

import chardet
import clevercsv

from hijax.core.errors import InputError
from hijax.tables.layout import HEAD_ROWS
from hijax.tables.limits import check_shape
from hijax.tables.sheet import Sheet

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
DELIMITERS = {",": ",", ";": ";", "|": "|", "tab": "\t", "space": " "}


def decode(path: Path, encoding: str | None) -> tuple[str, str]:
    """A file's text, and the encoding that gave it."""
    data = path.read_bytes()
    check_shape(data.count(b"\n") - 1, 1)
    if encoding is None:
        sample = data if b"\0" in data else _words_beyond_ascii(data)
        found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=ENCODINGS)
        encoding = found["encoding"] or "utf-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {path} as text: {error}. Give a table, or name its --encoding."
        ) from error


def split_cells(text: str, chosen: str | None) -> tuple[Sheet, str]:
    """The cells of a text, and the delimiter between them."""
    head = text[:100_000].splitlines()[:HEAD_ROWS]
    delimiter = DELIMITERS[chosen] if chosen else _find_delimiter(head)
    check_shape(text.count("\n") - 1, min((line.count(delimiter) for line in head), default=0) + 1)
    lines: Iterable[str] = io.StringIO(text + "\n\n", newline=None)
    if delimiter == " ":
        lines = (line.expandtabs(1).strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in reader]
    if rows[-1]:  # the blank line added above was swallowed
        raise InputError(f'Row {len(rows)} opens a quotation mark (") that is never closed.')
    if delimiter == "\t" and _tabs_only_align(rows):
        rows = [list(filter(None, row)) for row in rows]
    return Sheet.of(rows), delimiter


def _words_beyond_ascii(data: bytes) -> bytes:
    """Each such cell once. The detector expects prose, and distrusts a label that repeats."""
    lines = (line for line in data.splitlines() if not line.isascii())
    cells = (cell for line in lines for cell in re.split(rb"[,;\t]", line) if not cell.isascii())
    return b" ".join(dict.fromkeys(cells))


def _find_delimiter(head: list[str]) -> str:
    """The delimiter of these lines, or a comma for a single column."""
    sample = "\n".join(line.strip(" ") for line in head).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=list(DELIMITERS.values()))
    return (dialect.delimiter if dialect else None) or ","


def _tabs_only_align(rows: list[list[str]]) -> bool:
    """Whether all rows but titles hold equally many cells, with other runs of tabs between."""
    patterns = {tuple(map(bool, row)) for row in rows}
    places = {tuple(i for i, filled in enumerate(row) if filled) for row in patterns}
    places = {each for each in places if len(each) > 1}
    return len(places) > 1 and len(set(map(len, places))) == 1
