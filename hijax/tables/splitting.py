"""Split rows into training and test rows."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, train_test_split

from hijax.core.errors import InputError
from hijax.tables.samples import Samples

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Split:
    """How to hold rows out. Random splits keep each class's share, and groups stay whole.

    Attributes:
        test_fraction: The share of rows (or of groups) to hold out; 0 holds out none.
        folds: If given, hold out each of this many parts in turn instead.
        ordered: Hold out the last rows, or consecutive blocks, instead of random ones.
    """

    test_fraction: float = 0.2
    folds: int | None = None
    ordered: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.test_fraction < 1:
            raise InputError(
                f"--test-fraction must be from 0 to below 1, not {self.test_fraction}."
            )
        if self.folds is not None and self.folds < 2:
            raise InputError(f"--folds must be at least 2, not {self.folds}.")

    def rows(self, samples: Samples, seed: int) -> list[tuple[Rows, Rows]]:
        """The training rows and the test rows of each part, both in the table's order."""
        everything = np.arange(len(samples))
        units = everything if samples.groups is None else _renumbered(samples.groups)
        count = int(units.max()) + 1
        if self.folds is None:
            tests = [np.flatnonzero(np.isin(units, self._held_out(samples, count, seed)))]
        elif self.folds > count:
            kind = "rows" if samples.groups is None else "groups"
            raise InputError(f"{count} {kind} cannot make {self.folds} folds. Lower --folds.")
        else:
            tests = self._folds(samples, units, count, seed)
        parts = [(np.setdiff1d(everything, test, assume_unique=True), test) for test in tests]
        if min(len(train) for train, _ in parts) < 2:
            raise InputError(
                "The split leaves fewer than 2 rows to train on. "
                "Hold out less, or pass --test-fraction 0 to train on every row."
            )
        return parts

    def _held_out(self, samples: Samples, count: int, seed: int) -> Rows:
        size = math.ceil(round(self.test_fraction * count, 6))
        if self.ordered or size in (0, count):
            return np.arange(count - size, count)
        fits = min(size, count - size) >= len(samples.classes)
        labels = samples.y if fits and _can_stratify(samples, 2) else None
        return train_test_split(
            np.arange(count), test_size=size, stratify=labels, random_state=seed
        )[1]

    def _folds(self, samples: Samples, units: Rows, count: int, seed: int) -> list[Rows]:
        assert self.folds is not None
        if self.ordered:
            blocks = np.array_split(np.arange(count), self.folds)
            return [np.flatnonzero(np.isin(units, block)) for block in blocks]
        if samples.groups is not None:
            folds = GroupKFold(self.folds, shuffle=True, random_state=seed).split(
                units, None, units
            )
        else:
            splitter = StratifiedKFold if _can_stratify(samples, self.folds) else KFold
            folds = splitter(self.folds, shuffle=True, random_state=seed).split(units, samples.y)
        return [test for _, test in folds]


def _can_stratify(samples: Samples, parts: int) -> bool:
    if not samples.classes or samples.groups is not None:
        return False
    return bool(np.unique(samples.y, return_counts=True)[1].min() >= parts)


def _renumbered(groups: Rows) -> Rows:
    """The groups renumbered from 0 without gaps, which a subset of rows may have left."""
    return np.unique(groups, return_inverse=True)[1]
