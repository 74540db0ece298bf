"""Read the cells of an Excel or OpenDocument workbook."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from hijax.core.errors import InputError, unknown_name
from hijax.tables.column import cell_text
from hijax.tables.limits import MAX_EMPTY_CELLS, check_bytes, check_shape
from hijax.tables.sheet import Sheet, column_letters, column_position

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)[^>]*(?<!/)>""")


def read_sheets(path: Path, chosen: Sequence[str]) -> list[tuple[str, Sheet]]:
    """The sheets with these names, or else the only one with data, each after its name."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
            for name, member in _sheet_members(archive).items():
                if name in chosen or not chosen:
                    _refuse_stray_cell(name, archive.read(member))
    knows_merges = path.suffix.lower() != ".ods"
    with CalamineWorkbook.from_path(path) as book:
        names = [meta.name for meta in book.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet]
        for name in chosen:
            if name not in names:
                raise unknown_name("sheet", name, names)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=knows_merges) for name in chosen or names
        ]
    if not chosen:
        filled = [sheet for sheet in sheets if sheet.height] or sheets[:1]
        sheets = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
        if len(sheets) != 1:
            listed = ", ".join(f"{sheet.name!r} ({sheet.height}×{sheet.width})" for sheet in sheets)
            raise InputError(
                f"{path} has data on the sheets {listed}. Choose one with --sheet, or two with "
                "--sheet INPUTS --sheet OUTPUTS."
            )
    return [(sheet.name, _cells(sheet, knows_merges)) for sheet in sheets]


def _cells(sheet: CalamineSheet, knows_merges: bool) -> Sheet:
    check_shape(sheet.total_height, sheet.total_width)
    rows = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged downwards is each row's value. One that is merged across is a title.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if knows_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return Sheet.of(rows)


def _cell(value: Any) -> float | str:
    return float(value) if type(value) in (int, float) else cell_text(value)


def _sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """The file within an .xlsx workbook that holds each sheet."""
    lists, members = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"), archive.namelist()
    if not set(lists) <= set(members):
        return {}
    book, links = (ElementTree.fromstring(archive.read(name)) for name in lists)
    targets = {link.get("Id"): link.get("Target", "").split("xl/")[-1] for link in links}
    found = {
        sheet.get("name", ""): f"xl/{targets.get(value)}"
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    return {name: member for name, member in found.items() if member in members}


def _refuse_stray_cell(sheet: str, xml: bytes) -> None:
    """The reader holds the whole rectangle up to the farthest cell, empty or not."""
    letters, height, count = set(), 0, 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        height, count = max(height, int(cell[2])), count + 1
    width = max((column_position(each.decode()) + 1 for each in letters), default=0)
    if height * width - count > max(MAX_EMPTY_CELLS, 10 * count):
        raise InputError(
            f"The sheet {sheet!r} has {count:,} cells, but they reach as far as "
            f"{column_letters(width - 1)}{height}. Delete the stray cells there."
        )
