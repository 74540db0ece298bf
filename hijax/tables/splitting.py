"""Split rows into training and test rows, so that a test row is as new as a future one."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

from hijax.core.errors import InputError
from hijax.tables.samples import Samples

Rows = NDArray[np.intp]
Part = tuple[Rows, Rows]


@dataclass(frozen=True)
class Split:
    """How to hold rows out: the latest if they have a time, or else random ones of each class.

    The rows of a group stay together, and so do those of one time.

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

    def rows(self, samples: Samples, seed: int) -> list[Part]:
        """The training rows and the test rows of each part, both in the table's order."""
        unit = units(samples)
        count, is_timed = int(unit.max()) + 1, samples.times is not None
        labels = samples.y[np.unique(unit, return_index=True)[1]] if samples.classes else None
        if self.folds is None:
            tests = [self._held_out(count, labels, seed, self.ordered or is_timed)]
        elif self.folds + is_timed > count:
            kind = "groups" if samples.group else "times" if is_timed else "different rows"
            raise InputError(f"{count} {kind} cannot make {self.folds} folds. Lower --folds.")
        elif is_timed or self.ordered:  # the earliest block has no past to be predicted from
            ends = np.linspace(0, count, self.folds + is_timed + 1).round().astype(int)
            tests = [np.arange(*block) for block in pairwise(ends[is_timed:])]
        else:
            splitter = StratifiedKFold if _can_stratify(labels, self.folds) else KFold
            folds = splitter(self.folds, shuffle=True, random_state=seed)
            tests = [test for _, test in folds.split(np.arange(count), labels)]

        parts = []
        for test in tests:
            is_test = np.isin(unit, test)
            is_training = unit < test.min(initial=count) if is_timed else ~is_test
            parts.append((np.flatnonzero(is_training), np.flatnonzero(is_test)))
        if min(len(train) for train, _ in parts) < 2:
            raise InputError(
                "The split leaves fewer than 2 rows to train on. "
                "Hold out less, or pass --test-fraction 0 to train on every row."
            )
        return parts

    def training(self, samples: Samples, rows: Rows) -> Samples:
        """The samples in a part's training rows. Any further split of them keeps to its order."""
        if self.ordered and samples.times is None:
            samples = replace(samples, times=units(samples).astype(float))
        return samples.take(rows)

    def in_words(self, samples: Samples) -> list[str]:
        """Which rows it holds out, and why."""
        if not self.folds and not self.test_fraction:
            return ["none: every row trains"]
        share = f"{100 * self.test_fraction:g} %"
        if samples.times is not None:
            held = f"{self.folds} later blocks, each after its past" if self.folds else ""
            lines = [
                f"{held or f'the latest {share}'}, by {samples.time!r}, because rows that are near "
                "in time are alike. --shuffle holds out random rows instead"
            ]
        elif self.ordered:
            lines = [f"{self.folds} consecutive blocks" if self.folds else f"the last {share}"]
        else:
            held = f"{self.folds} random folds" if self.folds else f"a random {share}"
            lines = [held + ", with each class in its share" * bool(samples.classes)]
        if samples.group:
            lines.append(f"rows that agree in {samples.group!r} stay together")
        elif samples.times is None and (repeats := len(samples) - count_units(samples)):
            lines.append(f"rows that repeat another stay on its side of the split: {repeats:,}")
        return lines

    def _held_out(self, count: int, labels: Rows | None, seed: int, last: bool) -> Rows:
        size = math.ceil(round(self.test_fraction * count, 6))
        if last or size in (0, count):
            return np.arange(count - size, count)
        fits = labels is not None and min(size, count - size) >= len(np.unique(labels))
        stratify = labels if fits and _can_stratify(labels, 2) else None
        return train_test_split(
            np.arange(count), test_size=size, stratify=stratify, random_state=seed
        )[1]


def validation_rows(samples: Samples, fraction: float, seed: int) -> Part:
    """The rows to train on, and those that choose the weights: none if too few can be spared."""
    count = count_units(samples)
    size = max(int(fraction * count), int(fraction > 0 and count >= 3))
    return Split(size / count).rows(samples, seed)[0]


def units(samples: Samples) -> Rows:
    """A number for each set of rows that must stay together, from 0 and in the order of time."""
    if samples.groups is not None and samples.times is not None:
        begins = pd.Series(samples.times).groupby(samples.groups).transform("min")
        return begins.groupby([begins, samples.groups]).ngroup().to_numpy()
    key = samples.times if samples.groups is None else samples.groups
    if key is None:
        return np.arange(len(samples))
    return np.unique(key, return_inverse=True)[1]


def count_units(samples: Samples) -> int:
    """How many `units` there are."""
    return int(units(samples).max(initial=-1)) + 1


def _can_stratify(labels: Rows | None, parts: int) -> bool:
    return labels is not None and np.unique(labels, return_counts=True)[1].min() >= parts
