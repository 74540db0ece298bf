"""Turn input columns into a network's features, by rules learnt from training rows."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.tables.limits import check_features
from hijax.tables.scaling import Scaler, standard
from hijax.tables.table import Table

MAX_CATEGORIES = 50  # per column; rarer ones are treated as unseen
SKEWED = 1.5  # a column more skewed than this also enters on a logarithmic scale


class Encoder(NamedTuple):
    """The features are the numbers, their logarithms, their gaps and the categories, in turn.

    Attributes:
        numeric: The names of the numeric columns.
        text: The names of the text columns.
        fill: Each numeric column's median, which stands in for a missing value.
        skewed: The numeric columns that also enter as a logarithm.
        origin: Where each logarithm is 0.
        width: The distance from the origin over which each logarithm is nearly linear.
        gappy: The numeric columns that also enter as a flag for a missing value.
        category: Every category that has a 0/1 feature.
        category_column: The text column of each category.
        centre: What is subtracted from each feature.
        spread: What each feature is then divided by.
    """

    numeric: NDArray[np.str_]
    text: NDArray[np.str_]
    fill: NDArray[np.float64]
    skewed: NDArray[np.intp]
    origin: NDArray[np.float64]
    width: NDArray[np.float64]
    gappy: NDArray[np.intp]
    category: NDArray[np.str_]
    category_column: NDArray[np.intp]
    centre: NDArray[np.float64]
    spread: NDArray[np.float64]

    @property
    def names(self) -> list[str]:
        """The columns that it reads: the numeric ones, then the text ones."""
        return [*self.numeric.tolist(), *self.text.tolist()]

    @property
    def sources(self) -> NDArray[np.intp]:
        """Each feature's column, as a position in `names`."""
        count = len(self.numeric)
        parts = [np.arange(count), self.skewed, self.gappy, count + self.category_column]
        return np.concatenate(parts)

    def features(self, table: Table) -> NDArray[np.float64]:
        """The features `(rows, features)` of a table that has this encoder's columns."""
        numbers = _stack([table.numbers(name) for name in self.numeric.tolist()], len(table), float)
        texts = [self._respelt(table, column) for column in range(len(self.text))]
        return encode(self, numbers, _stack(texts, len(table), object))

    def surprises(self, table: Table) -> list[str]:
        """What the table holds that the training rows did not, and how it is treated."""
        notes = []
        for column, name in enumerate(self.numeric.tolist()):
            if column not in self.gappy and (gaps := table.is_missing(name).sum()):
                notes.append(f"column {name!r}: {gaps:,} missing, taken as {self.fill[column]:g}")
        for column, name in enumerate(self.text.tolist()):
            known = self._categories(column)
            given, read = table.texts(name), self._respelt(table, column)
            for rows, outcome in [
                (given != read, "matched to a category in spite of case or spelling"),
                (~pd.Series(read).isin(known).to_numpy(), "unseen, taken as no known category"),
            ]:
                if rows.any():
                    example = f"{given[rows.argmax()]!r} in row {table.cells.index[rows.argmax()]}"
                    notes.append(f"column {name!r}: {rows.sum():,} {outcome}, such as {example}")
        return notes

    def _categories(self, column: int) -> list[str]:
        return self.category[self.category_column == column].tolist()

    def _respelt(self, table: Table, column: int) -> NDArray[np.object_]:
        """A text column, with TRUE for true and the like, unless case tells categories apart."""
        known = self._categories(column)
        spelling = {fold(category): category for category in known}
        cells = table.texts(self.text[column])
        if len(spelling) < len(known):
            return cells
        codes, distinct = pd.factorize(cells)
        return np.array([spelling.get(fold(cell), cell) for cell in distinct], object)[codes]


def encode(encoder: Any, numbers: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """Features from the numeric columns (NaN where missing) and the text columns."""
    missing = np.isnan(numbers)
    numbers = np.where(missing, encoder.fill, numbers)
    distance = (numbers[:, encoder.skewed] - encoder.origin) / encoder.width
    logarithms = np.sign(distance) * np.log1p(np.abs(distance))
    categories = texts[:, encoder.category_column] == encoder.category
    features = np.hstack([numbers, logarithms, missing[:, encoder.gappy], categories])
    return (features - encoder.centre) / encoder.spread


def learn_encoder(table: Table, scale: Scaler = standard) -> tuple[Encoder, list[str]]:
    """The encoder for these training rows, and a note on each column that it leaves out."""
    useless = {name: reason for name in table.names if (reason := _why_useless(table, name))}
    notes = [f"column {name!r}: {reason}" for name, reason in useless.items()]
    numeric = [name for name in table.names if name not in useless and table.is_numeric(name)]
    text = [name for name in table.names if name not in useless and name not in numeric]

    numbers = _stack([table.numbers(name) for name in numeric], len(table), float)
    fill = np.nanmedian(numbers, axis=0)
    filled = np.where(np.isnan(numbers), fill, numbers)
    logarithms = {i: found for i, column in enumerate(filled.T) if (found := _logarithm(column))}
    origin, width = np.array(list(logarithms.values())).reshape(-1, 2).T
    counts = [pd.Series(table.texts(name)).value_counts()[:MAX_CATEGORIES] for name in text]
    unscaled = Encoder(
        numeric=np.array(numeric, str),
        text=np.array(text, str),
        fill=fill,
        skewed=np.array(list(logarithms), np.intp),
        origin=origin,
        width=width,
        gappy=np.flatnonzero(np.isnan(numbers).any(axis=0)),
        category=np.array([name for count in counts for name in sorted(count.index)], str),
        category_column=np.repeat(np.arange(len(text)), np.array(list(map(len, counts)), np.intp)),
        centre=np.zeros(()),
        spread=np.ones(()),
    )
    check_features(len(table), len(unscaled.sources))
    return _scaled(unscaled, table, scale), notes


def relearnt(encoder: Encoder, table: Table, scale: Scaler) -> Encoder:
    """An encoder of the same columns and categories, filled and scaled by other rows.

    It has no logarithms, since which columns get one depends on the rows.
    """
    numbers = _stack([table.numbers(name) for name in encoder.numeric.tolist()], len(table), float)
    fill = np.ma.median(np.ma.masked_invalid(numbers), axis=0).filled(0)
    none = np.zeros(0)
    plain = encoder._replace(fill=fill, skewed=none.astype(np.intp), origin=none, width=none)
    return _scaled(plain._replace(centre=np.zeros(()), spread=np.ones(())), table, scale)


def _scaled(unscaled: Encoder, table: Table, scale: Scaler) -> Encoder:
    centre, spread = scale(unscaled.features(table))
    numbers = len(unscaled.numeric) + len(unscaled.skewed)
    spread[numbers:] = 1.0  # a rare flag would otherwise loom large
    return unscaled._replace(centre=centre, spread=spread)


def fold(text: str) -> str:
    """Text without its differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _why_useless(table: Table, name: str) -> str | None:
    column = table.cells[name]
    distinct = column.nunique(dropna=False)
    if distinct == 1:
        return "the same in every training row"
    if not table.is_numeric(name) and distinct > max(len(column) / 2, min(len(column) - 1, 5)):
        return f"text that seldom repeats, such as {column.iloc[0]!r}"
    return None


def _logarithm(column: NDArray[np.float64]) -> tuple[float, float] | None:
    """The origin and width of the logarithm that best evens out a skewed column, if it is one."""
    column = np.sort(column)[np.linspace(0, len(column) - 1, min(len(column), 10_000), dtype=int)]
    skew = _skew(column)
    if abs(skew) < SKEWED or len(np.unique(column)) < 10:
        return None
    origin = column[0] if skew > 0 else column[-1]
    widths = standard(column).spread / 2.0 ** np.arange(8)
    return origin, min(widths, key=lambda w: abs(_skew(np.log1p(np.abs(column - origin) / w))))


def _skew(column: NDArray[np.float64]) -> float:
    return float(np.mean(standard(column).apply(column) ** 3))


def _stack(columns: list[NDArray[Any]], rows: int, dtype: type) -> NDArray[Any]:
    return np.column_stack(columns) if columns else np.empty((rows, 0), dtype)
