"""Hourly weather at three New York airports in 2013, standing in for the fog paper's 13 rows.

The source and its credit are in data/README.md.
"""

from importlib import resources
from typing import NamedTuple

import numpy as np
import pandas as pd

INPUTS = ["temperature", "pressure", "humidity", "wind_direction", "wind_speed", "rain"]
FOLDS = 5


class Split(NamedTuple):
    """Row numbers to train on and to test on."""

    train: np.ndarray
    test: np.ndarray


def load() -> pd.DataFrame:
    """The 23,006 hours: `airport`, `day`, `hour`, the six `INPUTS`, and `fog` as 0 or 1.

    Example:
        >>> int(load()["fog"].sum())
        199
    """
    with (resources.files("hijax.papers") / "data" / "fog.csv.gz").open("rb") as file:
        return pd.read_csv(file, compression="gzip")


def folds(table: pd.DataFrame) -> list[Split]:
    """Five splits by day of the year modulo 5, so that no day is on both sides of one.

    Every row is tested once. The training sets are cut to one size, so that they share a compile,
    by leaving out evenly spaced clear hours (under 2 % of them).
    """
    fold, clear = table["day"].to_numpy() % FOLDS, table["fog"].to_numpy() == 0
    sizes = np.bincount(fold, minlength=FOLDS)
    splits = []
    for held_out, surplus in enumerate(sizes.max() - sizes):
        spare = np.flatnonzero((fold != held_out) & clear)
        left_out = spare[np.linspace(0, len(spare) - 1, surplus).astype(int)]
        train = np.setdiff1d(np.flatnonzero(fold != held_out), left_out)
        splits.append(Split(train, np.flatnonzero(fold == held_out)))
    return splits


def balanced_draw(table: pd.DataFrame, seed: int) -> Split:
    """13 rows, as in the paper: five foggy and five clear hours to train on, and three to test on.

    Even seeds test on two foggy hours and a clear one, and odd seeds the reverse.
    """
    random, fog = np.random.default_rng(seed), table["fog"].to_numpy()
    foggy = random.choice(np.flatnonzero(fog == 1), 7 - seed % 2, replace=False)
    clear = random.choice(np.flatnonzero(fog == 0), 6 + seed % 2, replace=False)
    return Split(np.concatenate([foggy[:5], clear[:5]]), np.concatenate([foggy[5:], clear[5:]]))
