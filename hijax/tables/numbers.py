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


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|\d+"
    mantissa = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    digits = rf"(?:{mantissa})(?:[eE][+-]?\d+)?|(?i:inf|infinity)"
    return re.compile(rf"(?P<sign>[+-]?)[$€£¥]? ?(?P<digits>{digits}) ?(?P<unit>[%€]?)")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def parse(cell: str, decimal: str) -> float | None:
    """The number in a cell: NaN if it is marked as missing, and None if it is a word.

    Examples:
        >>> parse("1.025,5", ","), parse("−50%", "."), parse("NA", "."), parse("fog", ".")
        (1025.5, -0.5, nan, None)
    """
    if cell in MISSING:
        return math.nan
    match = _SPELLINGS[decimal].fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-"))
    if match is None:
        return None
    digits = re.sub(rf"(?![{decimal}])[., ']", "", match["digits"]).replace(decimal, ".")
    return float(match["sign"] + digits) / (100 if match["unit"] == "%" else 1)


def parse_column(cells: pd.Series, decimal: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """A column's numbers, with NaN for the rest, and a mask of the cells that are words."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float64, na_value=np.nan), np.zeros(len(cells), bool)
    text = cells.to_numpy(object)
    if decimal == "." and "_" not in "".join(text):  # Python would read 2024_01 as a number
        try:  # plain numbers, by far the commonest case, convert 20 times faster at once
            return np.where(text == "", "nan", text).astype(np.float64), np.zeros(len(text), bool)
        except ValueError:
            pass
    codes, distinct = pd.factorize(text)
    parsed = [parse(cell, decimal) for cell in distinct]
    is_word = np.array([value is None for value in parsed], bool)
    return np.array(parsed, np.float64)[codes], is_word[codes]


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
