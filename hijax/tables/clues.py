"""What a column is for, as far as its name and its values tell: a date, a time or a row number."""

import re

import numpy as np
from numpy.typing import NDArray

from hijax.tables.dates import counted_days
from hijax.tables.table import Table

LEAST_ROWS = 10  # fewer may rise by chance
LEAST_TIMES = 5  # with fewer, a date is more like a batch's label


def _named(words: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?i:{words})(?![a-z])|{chinese}")


_TIME = _named(
    "(date)?time|(time)?stamp|date(num)?|datum|fecha|zeit|day|year|jahr|month|week|hour|when",
    "日期|时间|时刻|年份|^年$",
)
_ID = _named("id|no|nr|num|number|index|row|rownames|serial|unnamed", "序号|编号|^#$")


def holds_serial_dates(table: Table, name: str) -> bool:
    """Whether numbers are a program's count of time, by their name or by their even steps."""
    column = table.columns[name]
    if column.kind != "number" or column.is_word.any() or column.is_missing.all():
        return False
    is_named = bool(_TIME.search(name))
    if not is_named and (_ID.search(name) or not _rises(column.values)):
        return False
    days = counted_days(column.values)
    if days is None or is_named:
        return days is not None
    steps = np.diff(np.unique(days))
    return any(np.isclose(steps, step, rtol=0.11).mean() > 0.7 for step in (1 / 24, 1, 7, 30))


def numbers_the_rows(table: Table, name: str) -> bool:
    """Whether a column only counts the rows, perhaps with gaps, or shuffled under an ID's name."""
    column = table.columns[name]
    values = column.values
    if column.kind != "number" or len(values) < LEAST_ROWS or _TIME.search(name):
        return False
    if not np.isfinite(values).all() or (values % 1).any():
        return False
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    if _ID.search(name):
        return bool((steps > 0).all() or (np.diff(np.sort(values)) == 1).all())
    return bool((steps > 0).all() and (steps == 1).mean() >= 0.8)


def find_time(table: Table, names: list[str]) -> str | None:
    """The column that says when each row was taken: dates, or a number named so that rises.

    Of several, it is one that runs in order, and then the finest.
    """

    def merit(name: str) -> tuple[bool, int]:
        values = table.columns[name].values
        return _rises(values) or _rises(-values), len(np.unique(values))

    times = [
        name
        for name in names
        if table.kind(name) == "date"
        or (table.kind(name) == "number" and _TIME.search(name) and _rises(table.numbers(name)))
    ]
    return max((name for name in times if merit(name)[1] >= LEAST_TIMES), key=merit, default=None)


def _rises(values: NDArray[np.float64]) -> bool:
    values = values[np.isfinite(values)]
    return len(values) >= LEAST_ROWS and bool((np.diff(values) >= 0).all() and np.ptp(values))
