"""What is timed: networks, functions, sizes and algorithms."""

import dataclasses
import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

LEARNING_RATE, BOUND = 0.02, 5.12
XOR, FIT, FOG = (2, 6, 1), (2, 5, 1), (6, 5, 1)
NAMES = {"cma_es": "CMA-ES", "lshade": "L-SHADE", "sparrow": "Sparrow"}

Layers = list[tuple[Any, Any]]


class Work(NamedTuple):
    """What one timed call did: its units of work, and one run's weights with their loss."""

    units: int
    weights: np.ndarray
    loss: float


Side = Callable[[], Work]


@dataclasses.dataclass(frozen=True)
class Workload:
    """The mean squared error of a tanh network with a linear output, where four rows are XOR.

    With no rows it is the shifted Rastrigin function instead, whose dimension is the one size.
    """

    algorithm: str
    sizes: tuple[int, ...]
    rows: int
    seeds: int
    steps: int
    peers: tuple[str, ...]
    population: int = 1
    dtype: str = "float32"
    in_flax: bool = False

    @property
    def name(self) -> str:
        shape = "Flax " * self.in_flax + "-".join(map(str, self.sizes))
        problem = f"{shape}, {self.rows:,} rows" if self.rows else f"Rastrigin in {shape}-D"
        population = f" × {self.population}" if self.population > 1 else ""
        method = NAMES.get(self.algorithm, self.algorithm.upper())
        return f"{method}, {problem}, {self.seeds:,} seeds{population}, {self.dtype}"

    @property
    def dim(self) -> int:
        return sum((i + 1) * o for i, o in pairwise(self.sizes)) if self.rows else self.sizes[0]

    def data(self) -> tuple[np.ndarray, ...]:
        """The inputs and the targets, or the function's centre."""
        random = np.random.default_rng(0)
        if not self.rows:
            return (random.uniform(-4, 4, self.dim),)
        if self.rows == 4:
            return np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0.0], [1], [1], [0]])
        x = random.uniform(-1, 1, (self.rows, self.sizes[0]))
        bowl = 2 * (x**2).mean(axis=1, keepdims=True) - 1
        return x, bowl * np.linspace(1, -1, self.sizes[-1])

    def loss(self, weights: np.ndarray, data: tuple[np.ndarray, ...]) -> np.ndarray:
        """In NumPy, of a vector of weights or a batch of them."""
        if not self.rows:
            return rastrigin(weights, *data)
        return mse(unflatten(weights, self.sizes), *data)


def rastrigin(x: Any, centre: Any) -> Any:
    """For NumPy's arrays or JAX's, as are the next three."""
    z, library = x - centre, x.__array_namespace__()
    return library.sum(z**2 + 10 - 10 * library.cos(2 * math.pi * z), axis=-1)


def unflatten(weights: Any, sizes: tuple[int, ...]) -> Layers:
    """Layers from flat weights, or from a batch of them."""
    layers, batch = [], weights.shape[:-1]
    for inputs, outputs in pairwise(sizes):
        end = inputs * outputs
        matrix = weights[..., :end].reshape(*batch, inputs, outputs)
        layers.append((matrix, weights[..., None, end : end + outputs]))
        weights = weights[..., end + outputs :]
    return layers


def forward(layers: Layers, x: Any) -> Any:
    for matrix, biases in layers[:-1]:
        x = matrix.__array_namespace__().tanh(x @ matrix + biases)
    return x @ layers[-1][0] + layers[-1][1]


def mse(layers: Layers, x: Any, y: Any) -> Any:
    return ((forward(layers, x) - y) ** 2).mean(axis=(-2, -1))


EVOSAX, OPTAX, BOTH = ("evosax",), ("optax",), ("evosax+optax",)
LM_PEERS, DOUBLE = ("optimistix", "minpack"), "float64"

STANDARD = [
    Workload("ga", XOR, 4, 1024, 100, EVOSAX, 20),
    Workload("pso", XOR, 4, 1024, 200, EVOSAX, 20),
    Workload("ga", FIT, 900, 64, 50, EVOSAX, 30),
    Workload("pso", FIT, 900, 64, 50, EVOSAX, 30),
    Workload("ga", FIT, 900, 64, 30, EVOSAX, 30, DOUBLE),
    Workload("pso", FIT, 900, 64, 30, EVOSAX, 30, DOUBLE),
    Workload("ga", FOG, 18000, 8, 40, EVOSAX, 20),
    Workload("pso", FOG, 18000, 8, 40, EVOSAX, 20),
    Workload("bp", FIT, 900, 256, 200, OPTAX),
    Workload("bp", FOG, 18000, 32, 60, OPTAX),
    Workload("hi", XOR, 4, 1024, 50, BOTH, 20),
    Workload("hi", FIT, 900, 16, 20, BOTH, 30),
    Workload("lm", FIT, 900, 32, 200, LM_PEERS, dtype=DOUBLE),
    Workload("ga", FIT, 900, 64, 50, ("pygad",), 30),
    Workload("bp", (50, 64, 64, 3), 900, 16, 40, OPTAX),
    Workload("ga", (50, 64, 64, 3), 900, 4, 20, EVOSAX, 20),
    Workload("pso", (8, 16, 1), 500, 32, 50, EVOSAX, 20, in_flax=True),
    Workload("bp", (8, 16, 1), 500, 128, 200, OPTAX, in_flax=True),
    Workload("de", (30,), 0, 64, 300, EVOSAX, 30, DOUBLE),
    Workload("cma_es", (30,), 0, 64, 200, EVOSAX, 14, DOUBLE),
    Workload("cma_es", (30,), 0, 64, 200, ("cma",), 14, DOUBLE),
    Workload("lshade", (30,), 0, 64, 500, ("minionpy",), 540, DOUBLE),
]


def random_shapes(count: int, seed: int) -> list[Workload]:
    """Each algorithm in turn, on 1 or 2 hidden layers of 2 to 32 units and 16 to 8,192 rows."""
    random = np.random.default_rng(seed)
    peers = {"ga": EVOSAX, "pso": EVOSAX, "bp": OPTAX, "hi": BOTH, "lm": LM_PEERS}
    workloads = []
    for index in range(count):
        algorithm = list(peers)[index % len(peers)]
        hidden = random.integers(2, 33, random.integers(1, 3))
        sizes = tuple(map(int, (random.integers(1, 33), *hidden, random.integers(1, 5))))
        rows = int(2 ** random.uniform(4, 13))
        population = 1 if algorithm in ("bp", "lm") else int(random.integers(10, 51))
        shape = Workload(algorithm, sizes, rows, 1, 20, peers[algorithm], population)
        if algorithm == "lm":  # MINPACK needs more residuals than weights
            rows = min(max(rows, shape.dim), 2048)
            shape = dataclasses.replace(shape, rows=rows, dtype=DOUBLE, steps=10)
        workloads.append(_about_a_second(shape))
    return workloads


def _about_a_second(shape: Workload) -> Workload:
    """With as many seeds as take a peer roughly a second, by a count of operations."""
    passes = {"bp": 3, "hi": 20, "lm": shape.dim * shape.sizes[-1]}.get(shape.algorithm, 1)
    per_step = (
        shape.population * (shape.dim + 20 * sum(shape.sizes[1:])) * (shape.rows * passes + 50)
    )
    seeds = 2 ** round(math.log2(max(1e10 / per_step / shape.steps, 2)))
    return dataclasses.replace(shape, seeds=min(seeds, 1024))
