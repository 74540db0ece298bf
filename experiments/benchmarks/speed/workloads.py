"""What is timed: networks, data sizes and algorithms, and hijax's side of each comparison."""

import dataclasses
import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np


class Outcome(NamedTuple):
    """What one timed call did: its units of work, and one run's weights with their loss."""

    work: int
    weights: np.ndarray
    loss: float


Side = Callable[[], Outcome]

LEARNING_RATE = 0.02


@dataclasses.dataclass(frozen=True)
class Workload:
    """Mean squared error of a tanh network with a linear output; four rows are XOR."""

    algorithm: str
    sizes: tuple[int, ...]
    rows: int
    seeds: int
    steps: int
    target: float
    peers: tuple[str, ...]
    population: int = 1
    dtype: str = "float32"

    @property
    def name(self) -> str:
        shape = "-".join(map(str, self.sizes))
        population = f" × {self.population}" if self.population > 1 else ""
        runs = f"{self.seeds:,} seeds{population}"
        return f"{self.algorithm.upper()} {shape}, {self.rows:,} rows, {runs}"

    @property
    def dim(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        if self.rows == 4:
            return np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0.0], [1], [1], [0]])
        x = np.random.default_rng(0).uniform(-1, 1, (self.rows, self.sizes[0]))
        bowl = 2 * (x**2).mean(axis=1, keepdims=True) - 1
        return x, bowl * np.linspace(1, -1, self.sizes[-1])


def ours(workload: Workload) -> Side:
    """The workload through `hijax.run`. A unit of work is one network for one step."""
    import hijax

    problem = hijax.Problem(hijax.MLP(workload.sizes), *workload.data())
    algorithm = {
        "ga": lambda: hijax.ga(population=workload.population),
        "pso": lambda: hijax.pso(population=workload.population, per_dimension=False),
        "hi": lambda: hijax.hi(population=workload.population, learning_rate=LEARNING_RATE),
        "bp": lambda: hijax.bp(LEARNING_RATE),
        "lm": hijax.lm,
    }[workload.algorithm]()

    def call() -> Outcome:
        result = hijax.run(
            algorithm, problem, workload.seeds, workload.steps, dtype=workload.dtype, progress=False
        )
        work = int(result.stopped_at.values.sum()) * workload.population
        return Outcome(work, result.weights.values[0], float(result.loss.values[0, -1]))

    return call


EVOSAX, OPTAX, BOTH = ("evosax",), ("optax",), ("evosax+optax",)
LM_PEERS = ("optimistix", "minpack")
XOR, FIT, FOG = (2, 6, 1), (2, 5, 1), (6, 5, 1)

FIXED = [
    Workload("ga", XOR, 4, 1024, 100, 2, EVOSAX, 20),
    Workload("pso", XOR, 4, 1024, 200, 3, EVOSAX, 20),
    Workload("ga", FIT, 900, 64, 50, 5, EVOSAX, 30),
    Workload("pso", FIT, 900, 64, 50, 5, EVOSAX, 30),
    Workload("ga", FOG, 18000, 8, 40, 4, EVOSAX, 20),
    Workload("pso", FOG, 18000, 8, 40, 4, EVOSAX, 20),
    Workload("bp", FIT, 900, 256, 200, 4, OPTAX),
    Workload("bp", FOG, 18000, 32, 60, 4, OPTAX),
    Workload("hi", XOR, 4, 1024, 50, 3, BOTH, 20),
    Workload("hi", FIT, 900, 16, 20, 3, BOTH, 30),
    Workload("lm", FIT, 900, 32, 200, 20, LM_PEERS, dtype="float64"),
    Workload("ga", XOR, 4, 1024, 100, 100, ("pygad",), 20),
    Workload("ga", FIT, 900, 64, 50, 100, ("pygad",), 30),
    Workload("bp", (11, 30, 3), 900, 64, 60, 1.5, OPTAX),
    Workload("pso", (13, 20, 1), 900, 16, 30, 1.5, EVOSAX, 20),
    Workload("bp", (50, 64, 64, 3), 900, 16, 40, 1, OPTAX),
    Workload("ga", (50, 64, 64, 3), 900, 4, 20, 1, EVOSAX, 20),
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
        shape = Workload(algorithm, sizes, rows, 1, 20, 1.5, peers[algorithm], population)
        if algorithm == "lm":  # MINPACK needs more residuals than weights
            rows = min(max(rows, shape.dim), 2048)
            shape = dataclasses.replace(shape, rows=rows, dtype="float64", steps=10)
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
