"""Numbers as people and spreadsheets spell them."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.core.errors import InputError

EXCEL_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "?", *EXCEL_ERRORS}
)

Parsed = tuple[NDArray[np.float64], NDArray[np.bool_]]


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|\d+"
    mantissa = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    digits = rf"(?:{mantissa})(?:[eE][+-]?\d+)?|(?i:inf|infinity)"
    return re.compile(rf"(?P<sign>[+-]?)[$€£¥]? ?(?P<digits>{digits}) ?(?P<unit>[%€]?)")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def parse(cell: str | float, decimal: str) -> float | None:
    """The number in a cell: NaN if it is marked as missing, and None if it is a word.

    Examples:
        >>> parse("1.025,5", ","), parse("−50%", "."), parse("NA", "."), parse("fog", ".")
        (1025.5, -0.5, nan, None)
    """
    if not isinstance(cell, str):
        return cell
    if cell in MISSING:
        return math.nan
    match = _SPELLINGS[decimal].fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-"))
    if match is None:
        return None
    digits = re.sub(rf"(?![{decimal}])[., ']", "", match["digits"]).replace(decimal, ".")
    return float(match["sign"] + digits) / (100 if match["unit"] == "%" else 1)


def parse_column(cells: NDArray[np.object_], decimal: str) -> Parsed:
    """A column's numbers, with NaN for the rest, and a mask of the cells that are words."""
    if decimal == "." and "_" not in "".join(map(str, cells)):  # to Python, 2024_01 is a number
        try:  # plain numbers, by far the commonest case, convert 20 times faster at once
            values = np.where(cells == "", "nan", cells).astype(np.float64)
            return values, np.zeros(len(cells), bool)
        except ValueError:
            pass
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    parsed = [parse(cell, decimal) for cell in distinct]
    is_word = np.array([value is None for value in parsed], bool)
    return np.array(parsed, np.float64)[codes], is_word[codes]


def parse_grid(cells: NDArray[np.object_], decimal: str) -> Parsed:
    """`parse_column` for rows of cells."""
    values, is_word = parse_column(cells.ravel(), decimal)
    return values.reshape(cells.shape), is_word.reshape(cells.shape)


def decimal_mark(cells: Iterable[str], *, point_is_usual: bool) -> str:
    """The decimal mark under which more of the cells are numbers.

    Args:
        cells: A sample of the table's cells.
        point_is_usual: Whether `1.234` can be trusted to be a fraction, for want of evidence.
    """
    votes, doubtful = {".": 0, ",": 0}, None
    for cell in cells:
        with_point, with_comma = parse(cell, "."), parse(cell, ",")
        if (with_point is None) != (with_comma is None):
            votes["," if with_point is None else "."] += 1
        elif "," in cell or ("." in cell and not point_is_usual):
            doubtful = doubtful if with_point is None else cell
    if doubtful and not any(votes.values()):
        raise InputError(
            f"{doubtful!r} could be a fraction or a number of thousands. "
            "Give the decimal mark with --decimal . or --decimal ,"
        )
    return max(votes, key=votes.__getitem__)
