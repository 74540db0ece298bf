"""Named problems: the papers' and the usual test beds. Their data depend on `seed` alone."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from hijax.core import checks
from hijax.networks.mlp import MLP, layer_sizes
from hijax.problems.problem import Problem

Hidden = int | Sequence[int]
"""The units of one hidden layer, or of each of several."""


def xor(hidden: Hidden = 6, output: str = "logistic") -> Problem:
    """Li and Zhao's XOR: logistic units, targets 0 and 1, and the sum of squared errors."""
    net = MLP(layer_sizes(2, hidden, 1), hidden="logistic", output=output)
    return Problem(net, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0]), "sse")


def learning_rate(scaled: bool = False) -> Problem:
    """Chen's four points for a 2-3-1 network, with inputs as printed or `scaled` to [-1, 1]."""
    x = np.array([[-1, 0], [-1, 5], [2, 0], [2, 5]])
    return Problem(
        MLP((2, 3, 1)), np.sign(x - x.mean(0)) if scaled else x, np.array([-1, -1, 1, 1])
    )


def paraboloid(rows: int = 1000, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Random points of `y = x₁² + x₂²` on [-5, 5]², unscaled."""
    checks.count("rows", rows)
    x = np.random.default_rng(seed).uniform(-5, 5, (rows, 2))
    return x, (x**2).sum(axis=1)


def function_fit(hidden: Hidden = 5, rows: int = 900, seed: int = 0) -> Problem:
    """Chen, Fu and Guo's 2-5-1 fit: the `paraboloid`, with its domain and range on [-1, 1]."""
    x, y = paraboloid(rows, seed)
    return Problem(MLP(layer_sizes(2, hidden, 1)), x / 5, y / 25 - 1)


def parity(bits: int = 4, hidden: Hidden | None = None) -> Problem:
    """The product of `bits` inputs of ±1, by default with as many hidden units as bits."""
    checks.count("bits", bits)
    checks.number("bits", bits, 1, 20)
    x = np.array(list(itertools.product([-1, 1], repeat=bits)))
    net = MLP(layer_sizes(bits, bits if hidden is None else hidden, 1))
    return Problem(net, x, x.prod(axis=1))


def spirals(hidden: Hidden = (10, 10)) -> Problem:
    """Lang and Witbrock's two spirals of 97 points each, scaled to [-1, 1], with targets ±1."""
    index = np.arange(97)
    angle, radius = index * np.pi / 16, (104 - index) / 104
    arm = radius[:, None] * np.stack([np.sin(angle), np.cos(angle)], axis=1)
    net = MLP(layer_sizes(2, hidden, 1), output="tanh")
    return Problem(net, np.concatenate([arm, -arm]), np.repeat([1, -1], 97))


def sine(hidden: Hidden = 8, periods: float = 2, rows: int = 100) -> Problem:
    """`periods` of a sine over [-1, 1]."""
    checks.count("rows", rows)
    x = np.linspace(-1, 1, rows)
    return Problem(MLP(layer_sizes(1, hidden, 1)), x, np.sin(np.pi * periods * x))


def teacher(sizes: Sequence[int] = (5, 8, 1), rows: int = 400, seed: int = 0) -> Problem:
    """Imitate a network of the same shape, so a loss of 0 exists.

    Its weights are from U(-1, 1), and its inputs from N(0, 1).
    """
    checks.count("rows", rows)
    net, random = MLP(tuple(sizes)), np.random.default_rng(seed)
    x = random.normal(size=(rows, net.sizes[0]))
    return Problem(net, x, net.predict(random.uniform(-1, 1, net.dim), x))


PROBLEMS: dict[str, Callable[..., Problem]] = {
    "xor": xor,
    "learning-rate": learning_rate,
    "function-fit": function_fit,
    "parity": parity,
    "spirals": spirals,
    "sine": sine,
    "teacher": teacher,
}
