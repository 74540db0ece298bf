"""Turn input columns into a network's features, by rules learnt from training rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.tables.limits import check_features
from hijax.tables.scaling import Scaler, standard
from hijax.tables.spelling import respell, tidy
from hijax.tables.table import Table

MAX_CATEGORIES = 50  # per column; rarer ones are treated as unseen
SKEWED = 1.5  # a column more skewed than this also enters on a logarithmic scale
YEAR = 365.2425
WEEKDAYS = 7


class Encoder(NamedTuple):
    """The features are the numbers, logarithms, cycles, weekdays, gaps and categories, in turn.

    Attributes:
        numeric: The names of the numeric columns. A date is its days since 1970.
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
        dated: The numeric columns that are dates.
        cyclic: The numeric column of each feature `sin(2π (days / period + phase))`.
        period: Its length: a year for the season, and a day for the hour.
        phase: 0 for a sine, and a quarter for a cosine.
        weekly: The numeric columns that also enter as a 0/1 feature for each weekday.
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
    dated: NDArray[np.intp] = np.zeros(0, np.intp)
    cyclic: NDArray[np.intp] = np.zeros(0, np.intp)
    period: NDArray[np.float64] = np.zeros(0)
    phase: NDArray[np.float64] = np.zeros(0)
    weekly: NDArray[np.intp] = np.zeros(0, np.intp)

    @property
    def names(self) -> list[str]:
        """The columns that it reads: the numeric ones, then the text ones."""
        return [*self.numeric.tolist(), *self.text.tolist()]

    @property
    def sources(self) -> NDArray[np.intp]:
        """Each feature's column, as a position in `names`."""
        count = len(self.numeric)
        derived = [self.skewed, self.cyclic, self.weekly.repeat(WEEKDAYS), self.gappy]
        return np.concatenate([np.arange(count), *derived, count + self.category_column])

    @property
    def continuous(self) -> int:
        """How many of the features come before those that are 0 or 1."""
        return len(self.numeric) + len(self.skewed) + len(self.cyclic)

    @property
    def derived(self) -> list[str]:
        """The features that are not simply a column, in words."""
        names = self.numeric.tolist()
        cycles = zip(self.cyclic[::2], self.period[::2], strict=True)
        return [
            *(f"the logarithm of {names[i]!r}" for i in self.skewed),
            *(f"the {'hour' if days == 1 else 'season'} of {names[i]!r} (2)" for i, days in cycles),
            *(f"the weekday of {names[i]!r} ({WEEKDAYS})" for i in self.weekly),
            *(f"whether {names[i]!r} is missing" for i in self.gappy),
            *(
                f"the categories of {name!r} ({len(self.categories(i))})"
                for i, name in enumerate(self.text.tolist())
            ),
        ]

    def numbers(self, table: Table) -> NDArray[np.float64]:
        """The numeric columns of a table that has them, with NaN where one is missing."""
        columns = [
            table.days(name) if column in self.dated else table.numbers(name)
            for column, name in enumerate(self.numeric.tolist())
        ]
        return _stack(columns, len(table), float)

    def features(self, table: Table) -> NDArray[np.float64]:
        """The features `(rows, features)` of a table that has this encoder's columns."""
        texts = [self._respelt(table, column) for column in range(len(self.text))]
        return encode(self, self.numbers(table), _stack(texts, len(table), object))

    def surprises(self, table: Table) -> list[str]:
        """What the table holds that the training rows did not, and how it is treated."""
        notes = []
        for column, name in enumerate(self.numeric.tolist()):
            if column not in self.gappy and (gaps := table.is_missing(name).sum()):
                fill = "the middle date" if column in self.dated else f"{self.fill[column]:g}"
                notes.append(f"column {name!r}: {gaps:,} missing, taken as {fill}")
        for column, name in enumerate(self.text.tolist()):
            known = self.categories(column)
            given, read = table.texts(name), self._respelt(table, column)
            for rows, outcome in [
                (given != read, "matched to a category in spite of case or spelling"),
                (~pd.Series(read).isin(known).to_numpy(), "unseen, taken as no known category"),
            ]:
                if rows.any():
                    example = f"{given[rows.argmax()]!r} in row {table.rows[rows.argmax()]}"
                    notes.append(f"column {name!r}: {rows.sum():,} {outcome}, such as {example}")
        return notes

    def categories(self, column: int) -> list[str]:
        """Those of the text column at this position."""
        return self.category[self.category_column == column].tolist()

    def _respelt(self, table: Table, column: int) -> NDArray[np.object_]:
        cells = table.texts(self.text[column]).tolist()
        return np.array(respell(cells, self.categories(column)), object)


def encode(encoder: Any, numbers: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """Features from the numeric columns (NaN where missing) and the text columns."""
    missing = np.isnan(numbers)
    numbers = np.where(missing, encoder.fill, numbers)
    distance = (numbers[:, encoder.skewed] - encoder.origin) / encoder.width
    logarithms = np.sign(distance) * np.log1p(np.abs(distance))
    categories = texts[:, encoder.category_column] == encoder.category
    cycles = np.sin(2 * np.pi * (numbers[:, encoder.cyclic] / encoder.period + encoder.phase))
    weekdays = np.floor(numbers[:, np.repeat(encoder.weekly, 7)] + 3) % 7  # from Monday
    weekdays = weekdays == np.arange(weekdays.shape[1]) % 7
    gaps = missing[:, encoder.gappy]
    features = np.hstack([numbers, logarithms, cycles, weekdays, gaps, categories])
    return (features - encoder.centre) / encoder.spread


def learn_encoder(table: Table, scale: Scaler = standard) -> tuple[Encoder, list[str]]:
    """The encoder for these training rows, and a note on each column that it leaves out."""
    useless = {name: reason for name in table.names if (reason := _why_useless(table, name))}
    notes = [f"column {name!r}: {reason}" for name, reason in useless.items()]
    used = [name for name in table.names if name not in useless]
    numeric = [name for name in used if table.kind(name) != "text"]
    text = [name for name in used if table.kind(name) == "text"]

    numbers = _stack([table.columns[name].values for name in numeric], len(table), float)
    fill = np.nanmedian(numbers, axis=0)
    filled = np.where(np.isnan(numbers), fill, numbers).T
    dates = {i: filled[i] for i, name in enumerate(numeric) if table.kind(name) == "date"}
    logarithms = {
        i: found for i, each in enumerate(filled) if i not in dates and (found := _logarithm(each))
    }
    origin, width = np.array(list(logarithms.values())).reshape(-1, 2).T
    cycles = [(i, period) for i, days in dates.items() for period in _periods(days)]
    cyclic, period = np.repeat(np.reshape(cycles, (-1, 2)), 2, axis=0).T
    counts = [_counts(table, name)[:MAX_CATEGORIES] for name in text]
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
        dated=np.array(list(dates), np.intp),
        cyclic=cyclic.astype(np.intp),
        period=period.astype(float),
        phase=np.tile([0, 0.25], len(cycles)),
        weekly=np.array([i for i, days in dates.items() if _shows_weekdays(days)], np.intp),
    )
    check_features(len(table), len(unscaled.sources))
    return _scaled(unscaled, table, scale), notes


def relearnt(encoder: Encoder, table: Table, scale: Scaler) -> Encoder:
    """An encoder of the same columns and categories, filled and scaled by other rows.

    It has no logarithms, since which columns get one depends on the rows.
    """
    fill = np.ma.median(np.ma.masked_invalid(encoder.numbers(table)), axis=0).filled(0)
    none = np.zeros(0)
    plain = encoder._replace(fill=fill, skewed=none.astype(np.intp), origin=none, width=none)
    return _scaled(plain._replace(centre=np.zeros(()), spread=np.ones(())), table, scale)


def _scaled(unscaled: Encoder, table: Table, scale: Scaler) -> Encoder:
    centre, spread = scale(unscaled.features(table))
    spread[unscaled.continuous :] = 1.0  # a rare flag would otherwise loom large
    return unscaled._replace(centre=centre, spread=spread)


def _counts(table: Table, name: str) -> pd.Series:
    """How often each category occurs, commonest first."""
    codes, distinct = pd.factorize(table.texts(name))
    return pd.Series(np.array(list(map(tidy, distinct)), object)[codes]).value_counts()


def _why_useless(table: Table, name: str) -> str | None:
    is_text = table.kind(name) == "text"
    distinct = len(_counts(table, name) if is_text else pd.unique(table.columns[name].values))
    if distinct == 1:
        return "the same in every training row"
    if is_text and distinct > max(len(table) / 2, min(len(table) - 1, 5)):
        return f"text that seldom repeats, such as {table.texts(name)[0]!r}"
    return None


def _periods(days: NDArray[np.float64]) -> list[float]:
    """The cycles that these dates cover, and within which they vary."""
    span = np.ptp(days)
    return [p for p in (YEAR, 1.0) if span >= 0.7 * p and np.ptp(days / p % 1) > 0.02]


def _shows_weekdays(days: NDArray[np.float64]) -> bool:
    """Whether the dates cover a week, and are closer together than weekly."""
    return bool(np.ptp(days) >= WEEKDAYS and np.median(np.diff(np.unique(days))) < WEEKDAYS - 1)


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
