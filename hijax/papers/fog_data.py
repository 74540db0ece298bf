"""Hourly weather at three New York airports in 2013, standing in for the fog paper's 13 rows.

The source and its credit are in data/README.md.
"""

from importlib import resources
from typing import NamedTuple

import numpy as np
import pandas as pd

from hijax.core import checks
from hijax.networks.mlp import MLP, layer_sizes
from hijax.problems.problem import Problem
from hijax.tables.scaling import min_max, standard

INPUTS = ["temperature", "pressure", "humidity", "wind_direction", "wind_speed", "rain"]
NET = MLP((len(INPUTS), 5, 1))
FOLDS = 5


class Fold(NamedTuple):
    """Row numbers to train on and to test on."""

    train: np.ndarray
    test: np.ndarray


def load() -> pd.DataFrame:
    """The 23,006 hours: `airport`, `day`, `hour`, the six `INPUTS`, and `fog` as 0 or 1.

    Examples:
        >>> int(load()["fog"].sum())
        199
    """
    with (resources.files("hijax.papers") / "data" / "fog.csv.gz").open("rb") as file:
        return pd.read_csv(file, compression="gzip")


def folds(table: pd.DataFrame) -> list[Fold]:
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
        splits.append(Fold(train, np.flatnonzero(fold == held_out)))
    return splits


def balanced_draw(table: pd.DataFrame, seed: int) -> Fold:
    """13 rows, as in the paper: five foggy and five clear hours to train on, and three to test on.

    Even seeds test on two foggy hours and a clear one, and odd seeds the reverse.
    """
    random, fog = np.random.default_rng(seed), table["fog"].to_numpy()
    foggy = random.choice(np.flatnonzero(fog == 1), 7 - seed % 2, replace=False)
    clear = random.choice(np.flatnonzero(fog == 0), 6 + seed % 2, replace=False)
    return Fold(np.concatenate([foggy[:5], clear[:5]]), np.concatenate([foggy[5:], clear[5:]]))


def problem(hidden: int = 5, fold: int = 0, loss: str = "mse") -> Problem:
    """Predict fog from the training days of one of the five `folds`.

    Args:
        hidden: The hidden units.
        fold: From 0 to 4.
        loss: As for `prepare`.
    """
    checks.count("fold", fold, least=0)
    checks.number("fold", fold, 0, FOLDS - 1)
    table = load()
    return prepare(table, folds(table)[fold], loss, hidden)[0]


def prepare(
    table: pd.DataFrame, split: Fold, loss: str = "mse", hidden: int = 5
) -> tuple[Problem, np.ndarray]:
    """The problem on a split's training rows, and its test inputs scaled alike.

    Any loss but "cross_entropy" is posed the paper's way, with inputs on [-1, 1] and targets ±1.
    Cross-entropy has standardised inputs, and the penalty of a N(0, 1) prior on each weight.
    """
    inputs, fog = table[INPUTS].to_numpy(), table["fog"].to_numpy()[split.train]
    net, train, test = MLP(layer_sizes(len(INPUTS), hidden, 1)), *(inputs[rows] for rows in split)
    if loss == "cross_entropy":
        scale, penalty = standard(train).apply, 0.5 / len(train)
        return Problem(net, scale(train), fog, loss, penalty=penalty), scale(test)
    scale = min_max(train).apply
    return Problem(net, scale(train), 2 * fog - 1, loss), scale(test)
