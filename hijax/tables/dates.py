"""Dates as people and programs write them. In memory a date is the days since 1970 began."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ORDERS = ("dmy", "mdy", "ymd")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = "|".join(
    [
        r"\d{4}[-/]\d\d?(?:[-/]\d\d?)?",
        r"\d{4}\.\d\d?\.\d\d?",
        r"\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?",
        r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d",
        rf"\d\d?[- /]?{_MONTH}[- /,]*\d\d(?:\d\d)?",
        rf"{_MONTH}[- ](?:\d\d?,? )?\d{{4}}",
    ]
)
_CLOCK = r"(?:,? +|T)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
# The zone is left out, since it is the local hour that people and the sun keep to.
_DATE = re.compile(
    rf"'?(?:[a-z]{{3,9}}, )?((?:{_DAY})(?:{_CLOCK})?)(?: ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d))?'?", re.I
)
_UNSURE = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d+)")
_CHINESE = str.maketrans({"年": "-", "月": "-", "日": None})

# For each way to count time: the numbers that mean about 1950 to 2100, 1970's, and those in a day.
_COUNTS = {
    "Excel": (18_264, 73_051, 25_569, 1),
    "MATLAB": (712_224, 767_011, 719_529, 1),
    "Unix": (1e8, 4.1e9, 0, 86_400),
    "Unix, in milliseconds": (1e11, 4.1e12, 0, 86_400_000),
}


def date_text(cell: object) -> str | None:
    """The date in a cell that is shaped like one. A parser alone would take "May" or "1-2"."""
    text = " ".join(str(cell).translate(_CHINESE).split()).removesuffix("-")
    match = _DATE.fullmatch(text)
    return match[1] if match else None


def parse_dates(cells: NDArray[np.object_], order: str | None) -> tuple[NDArray[np.float64], str]:
    """Each cell's date or NaN, and what the user must settle before they can be trusted.

    Examples:
        >>> parse_dates(np.array(["02/01/1970", "'13/01/1970 12:00'", "soon"], object), None)
        (array([ 1. , 12.5,  nan]), '')
    """
    texts = list(map(date_text, cells))
    order, doubt = _order([text for text in texts if text], order)
    dates = pd.to_datetime(
        pd.Series(texts, dtype=object),
        format="mixed",
        dayfirst=order == "dmy",
        yearfirst=order == "ymd",
        errors="coerce",
    )
    return as_days(dates), doubt


def as_days(dates: pd.Series) -> NDArray[np.float64]:
    """The days since 1970 began, by the local clock."""
    local = dates.dt.tz_localize(None).to_numpy("datetime64[us]")
    return (local - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def counted_days(numbers: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The dates that numbers stand for, if all are like 20310102 or like one program's count."""
    if np.isnan(numbers).all():
        return numbers
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    for least, most, origin, per_day in _COUNTS.values():
        if least <= low and high <= most:
            return (numbers - origin) / per_day
    if low >= 1900_01_01 and high <= 2100_12_31:
        digits = pd.Series(numbers).map("{:.10g}".format)
        days = as_days(pd.to_datetime(digits, format="%Y%m%d", errors="coerce"))
        return days if (np.isnan(days) == np.isnan(numbers)).all() else None
    return None


def _order(texts: list[str], given: str | None) -> tuple[str | None, str]:
    """The order of the fields in dates such as 01/02/2031, and any doubt about it."""
    found = [match for match in map(_UNSURE.match, texts) if match]
    if not found:
        return None, ""
    first, second, third = np.array([match.groups() for match in found], int).T
    fits = {"dmy": second.max() <= 12, "mdy": first.max() <= 12}
    fits["ymd"] = fits["dmy"] and third.max() <= 31
    if given and fits[given]:
        return given, ""
    if given or not any(fits.values()):
        months = first if given == "mdy" else second
        cell = found[months.argmax()][0]
        return None, f"{cell!r} is no date in the order {given or 'of the others'}. Correct it."
    if len(set(third)) <= len(set(first)):  # then the last field changes slowly, as a year does
        fits["ymd"] = False
    orders = [order for order in ORDERS if fits[order]]
    if len(orders) == 1:
        return orders[0], ""
    options = " or ".join(f"--date-order {order}" for order in orders)
    return None, f"the day and the month of {found[0][0]!r} could be either. Pass {options}."
