"""The suite's problems and their targets."""

import itertools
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


def regression(x: np.ndarray, y: np.ndarray, hidden: int) -> hijax.Problem:
    """With the inputs and the targets standardised."""
    x, y = (scaling.standard(each).apply(each) for each in (x, y.reshape(len(x), -1)))
    return hijax.Problem(hijax.MLP((x.shape[1], hidden, y.shape[1])), x, y)


def classification(x: np.ndarray, labels: np.ndarray, hidden: int) -> hijax.Problem:
    """Under cross-entropy, with one logistic output for two classes, and else a softmax."""
    count = labels.max() + 1
    y, output = (labels[:, None], "logistic") if count == 2 else (np.eye(count)[labels], "softmax")
    net = hijax.MLP((x.shape[1], hidden, y.shape[1]), output=output)
    return hijax.Problem(net, x, y, "cross_entropy")


def uniform(rows: int, columns: int) -> np.ndarray:
    return np.random.default_rng(0).random((rows, columns))


def pinwheel(rows: int = 300) -> hijax.Problem:
    """Three interleaved spiral arms, a class each."""
    label, radius = np.arange(rows) % 3, np.linspace(0.1, 1, rows)
    angle = 2 * np.pi * (label / 3 + radius)
    return classification(radius[:, None] * np.c_[np.sin(angle), np.cos(angle)], label, 6)


def multiplexer() -> hijax.Problem:
    """Two of six bits say which of the other four is the answer."""
    bits = np.array(list(itertools.product((0, 1), repeat=6)))
    return classification(2 * bits - 1, bits[np.arange(64), 2 + 2 * bits[:, 0] + bits[:, 1]], 4)


def encoder() -> hijax.Problem:
    """Eight patterns must pass through three units."""
    return classification(np.eye(8), np.arange(8), 3)


def checkerboard() -> hijax.Problem:
    """Two classes on a board of three squares by three."""
    x = uniform(200, 2)
    return classification(2 * x - 1, (3 * x).astype(int).sum(axis=1) % 2, 8)


def sinc() -> hijax.Problem:
    x = np.linspace(-3, 3, 100)[:, None]
    return regression(x, np.sinc(x), 6)


def robot_arm() -> hijax.Problem:
    """Where the hand of an arm with two joints is."""
    angles = 3 * uniform(200, 2)
    hand = 2 * np.exp(1j * angles[:, 0]) + 1.3 * np.exp(1j * angles.sum(axis=1))
    return regression(angles, np.c_[hand.real, hand.imag], 8)


def friedman() -> hijax.Problem:
    """Friedman's first function, without its noise."""
    a, b, c, d, e = (x := uniform(400, 5)).T
    return regression(x, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e, 8)


def uci(file: Path, hidden: int = 8) -> hijax.Problem:
    """All rows of a regression set whose last column is the target."""
    table = np.loadtxt(file, delimiter=",", skiprows=1)
    return regression(table[:, :-1], table[:, -1], hidden)


def cases(data: Path | None) -> dict[str, Case]:
    """The suite. The UCI sets are in it if `data` is a folder that holds `uci/NAME.csv`."""
    suite = {
        "XOR": Case(problems.xor(), 1e-20, True),
        "parity": Case(problems.parity(6), 1e-4, True),
        "paraboloid": Case(problems.function_fit(), 1e-7, True),
        "two spirals": Case(problems.spirals(), 1e-3, True),
        "teacher": Case(problems.teacher((5, 8, 1)), 1e-10, True),
        "sine": Case(problems.sine(), 1e-7, True),
        "pinwheel": Case(pinwheel(), 1e-3, True),
        "teacher, 3 outputs": Case(problems.teacher((4, 6, 3), rows=200), 1e-10, True),
        "teacher, 2 layers": Case(problems.teacher((4, 4, 3, 1), rows=300), 1e-10, True),
        "multiplexer": Case(multiplexer(), 1e-4, False),
        "encoder": Case(encoder(), 1e-4, False),
        "checkerboard": Case(checkerboard(), 1e-3, False),
        "sinc": Case(sinc(), 2e-7, False),
        "robot arm": Case(robot_arm(), 1e-5, False),
        "Friedman": Case(friedman(), 1e-4, False),
        "teacher, 2 outputs": Case(problems.teacher((3, 7, 2), rows=250), 1e-10, False),
    }
    if data is not None:
        developed = {"yacht": 2e-4, "concrete": 0.075, "energy": 1.5e-3}
        for name, target in (developed | {"airfoil": 0.093, "servo": 0.029}).items():
            suite[name] = Case(uci(data / "uci" / f"{name}.csv"), target, name in developed)
    return dict(sorted(suite.items(), key=lambda item: not item[1].developed_on))
