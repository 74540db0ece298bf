"""What a column is for, as far as its name and its values tell: a date, a time or a row number."""

import re

import numpy as np
from numpy.typing import NDArray

from hijax.tables.dates import counted_days
from hijax.tables.table import Table

LEAST_ROWS = 10  # fewer may rise by chance
LEAST_TIMES = 5  # with fewer, a date is more like a batch's label


def _named(words: str, chinese: str) -> re.Pattern[str]:
    """Matches one of the words on its own, or as a part of a name such as startDate."""
    return re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{words})(?![a-z])|{chinese}")


_DATE_WORDS = "date(time|num)?|(time)?stamp|datum|fecha"
_DATE = _named(_DATE_WORDS, "日期")
_TIME = _named(
    f"{_DATE_WORDS}|time|zeit|day|year|jahr|month|week|hour|when", "日期|时间|时刻|年份|^年$"
)
_ID = _named("id|no|nr|num|number|index|row|rownames|serial|unnamed", "序号|编号|^#$")


def holds_serial_dates(table: Table, name: str) -> bool:
    """Whether numbers are a program's count of time, by their name or by their even steps."""
    column = table.columns[name]
    if column.kind != "number" or column.is_word.any() or column.is_missing.all():
        return False
    days = counted_days(column.values)
    if days is None or _DATE.search(name):
        return days is not None
    if _ID.search(name) or not _rises(days):  # as "pay per year" or "run time" would not
        return False
    if _TIME.search(name):
        return True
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
