"""Column scaling, learnt from training rows and applied to any rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Scaling(NamedTuple):
    """The map `(x - centre) / spread`, with one centre and one positive spread per column."""

    centre: NDArray[np.float64]
    spread: NDArray[np.float64]

    def apply(self, values: ArrayLike) -> NDArray[np.float64]:
        """Scale rows that are in the table's units."""
        return (np.asarray(values, np.float64) - self.centre) / self.spread

    def invert(self, scaled: ArrayLike) -> NDArray[np.float64]:
        """Bring scaled rows back to the table's units."""
        return np.asarray(scaled, np.float64) * self.spread + self.centre


Scaler = Callable[[ArrayLike], Scaling]


def min_max(training_rows: ArrayLike) -> Scaling:
    """Scale each column of the training rows to [-1, 1], and a constant column to 0.

    Examples:
        >>> min_max([[0.0], [4.0]]).apply([[1.0], [6.0]]).tolist()
        [[-0.5], [2.0]]
    """
    rows = np.asarray(training_rows, np.float64)
    low, high = rows.min(axis=0), rows.max(axis=0)
    half_range = high / 2 - low / 2
    return Scaling(low + half_range, np.where(half_range > 0, half_range, 1.0))


def standard(training_rows: ArrayLike) -> Scaling:
    """Scale each column of the training rows to mean 0 and variance 1, and a constant one to 0.

    Examples:
        >>> standard([[1.0], [3.0]]).apply([[4.0]]).tolist()
        [[2.0]]
    """
    # Moments of the min-max image: a constant column is exactly 0 there, and squares neither
    # overflow nor underflow, so no threshold has to tell rounding from a tiny feature.
    bounds = min_max(training_rows)
    unit = bounds.apply(training_rows)
    deviation = unit.std(axis=0)
    spread = bounds.spread * np.where(deviation > 0, deviation, 1.0)
    return Scaling(bounds.invert(unit.mean(axis=0)), spread)
