"""The suite's problems and their targets."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import hijax
from hijax import problems
from hijax.tables import scaling


class Case(NamedTuple):
    """A problem, the loss to reach, and whether `memetic_lm` was developed on it."""

    problem: hijax.Problem
    target: float
    developed_on: bool


def pinwheel(rows: int = 300) -> hijax.Problem:
    """Three interleaved spiral arms, a class each, for a softmax network under cross-entropy."""
    label, radius = np.arange(rows) % 3, np.linspace(0.1, 1, rows)
    angle = 2 * np.pi * (label / 3 + radius)
    x = radius[:, None] * np.stack([np.sin(angle), np.cos(angle)], axis=1)
    return hijax.Problem(
        hijax.MLP((2, 6, 3), output="softmax"), x, np.eye(3)[label], "cross_entropy"
    )


def uci(file: Path, hidden: int = 8) -> hijax.Problem:
    """All rows of a regression set whose last column is the target, standardised."""
    table = np.loadtxt(file, delimiter=",", skiprows=1)
    table = scaling.standard(table).apply(table)
    return hijax.Problem(hijax.MLP((table.shape[1] - 1, hidden, 1)), table[:, :-1], table[:, -1])


def cases(data: Path | None) -> dict[str, Case]:
    """The suite. The UCI sets are in it if `data` is a folder that holds `uci/NAME.csv`."""
    suite = {
        "XOR": Case(problems.xor(), 1e-20, True),
        "parity": Case(problems.parity(6), 1e-4, True),
        "paraboloid": Case(problems.function_fit(), 1e-7, True),
        "two spirals": Case(problems.spirals(), 1e-3, True),
        "teacher": Case(problems.teacher((5, 8, 1)), 1e-10, True),
        "sine": Case(problems.sine(), 1e-7, False),
        "pinwheel": Case(pinwheel(), 1e-3, False),
        "teacher, 3 outputs": Case(problems.teacher((4, 6, 3), rows=200), 1e-10, False),
        "teacher, 2 layers": Case(problems.teacher((4, 4, 3, 1), rows=300), 1e-10, False),
    }
    if data is not None:
        for name, target in [("yacht", 2e-4), ("concrete", 0.075), ("energy", 1.5e-3)]:
            suite[name] = Case(uci(data / "uci" / f"{name}.csv"), target, name == "yacht")
    return dict(sorted(suite.items(), key=lambda item: not item[1].developed_on))
