"""A column of numbers, dates or text. Its cells are parsed here, once."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.tables.dates import as_days, date_text, parse_dates
from hijax.tables.numbers import parse_column

DATE_SAMPLE = 50  # a column is tried as dates if one of its first words is shaped like a date


@dataclass(frozen=True)
class Column:
    """Cells, and what they mean. A column is of the kind that most of its cells are.

    Attributes:
        values: The numbers, or the dates as days since 1970. Any other cell is NaN.
        is_word: Which cells are neither such a value nor missing.
        written: The cells as they came, for labels, messages and writing them back.
        doubt: What the user must settle before the dates can be used.
    """

    kind: Literal["number", "date", "text"]
    values: NDArray[np.float64]
    is_word: NDArray[np.bool_]
    written: NDArray[Any]
    doubt: str = ""

    @classmethod
    def of_values(cls, values: NDArray[np.float64], kind: Any = "number") -> "Column":
        """A column that needs no parsing."""
        return cls(kind, values, np.zeros(len(values), bool), values)

    @classmethod
    def of_cells(
        cls, cells: NDArray[np.object_], decimal: str = ".", date_order: str | None = None
    ) -> "Column":
        """A column of stripped text, among which may be a workbook's numbers."""
        values, is_word = parse_column(cells, decimal)
        if is_word.sum() <= np.count_nonzero(~np.isnan(values)):
            return cls("number", values, is_word, cells)
        if any(map(date_text, cells[is_word][:DATE_SAMPLE])):
            codes, distinct = pd.factorize(cells)
            days, doubt = parse_dates(distinct, date_order)
            is_filled, is_date = is_word | ~np.isnan(values), ~np.isnan(days[codes])
            if 2 * is_date.sum() > is_filled.sum():
                return cls("date", days[codes], is_filled & ~is_date, cells, doubt)
        return cls("text", values, is_word, cells)

    @classmethod
    def of_series(cls, series: pd.Series) -> "Column":
        """A column of a data frame."""
        if pd.api.types.is_numeric_dtype(series):
            return cls.of_values(series.to_numpy(np.float64, na_value=np.nan))
        if pd.api.types.is_datetime64_any_dtype(series):
            return replace(cls.of_values(as_days(series), "date"), written=series.to_numpy(object))
        texts = series.astype(object).map(cell_text).to_numpy(object)
        return cls.of_cells(np.where(series.isna(), "", texts))

    @property
    def is_missing(self) -> NDArray[np.bool_]:
        """Which cells are empty, or marked as missing."""
        return np.isnan(self.values) & ~self.is_word

    @property
    def spelt(self) -> NDArray[np.object_]:
        """The cells as text, with the marks for a missing value as they are."""
        if pd.api.types.infer_dtype(self.written, skipna=False) == "string":
            return self.written
        return np.where(pd.isna(self.written), "", np.frompyfunc(cell_text, 1, 1)(self.written))

    def take(self, rows: NDArray[Any]) -> "Column":
        """The cells at these positions, or under this mask."""
        values = self.values[rows]
        written = values if self.written is self.values else self.written[rows]
        return replace(self, values=values, is_word=self.is_word[rows], written=written)


def cell_text(value: object) -> str:
    """A spreadsheet's or an array's value as a spreadsheet shows it: 3.0 is "3"."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    return str(value).strip()
