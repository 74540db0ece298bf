"""What to train: a named algorithm, or the default method fitted to the table's size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import optax

from hijax.algorithms.gradient.bp import bp
from hijax.algorithms.least_squares.bayesian_lm import bayesian_lm
from hijax.algorithms.protocol import Algorithm
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.own_files import OwnFiles
from hijax.core.settings import with_settings
from hijax.networks.mlp import MLP, hidden_sizes, layer_sizes
from hijax.sweeps.factories import AlgorithmFactory, find_algorithm
from hijax.tables.samples import Samples

AUTO, SEARCH, DECAY = "auto", "search", "weight_decay"
MAX_WEIGHTS = 1_000_000  # in the whole committee

FEW_ROWS = 500  # fewer than this do better with one hidden layer than with two
LM_MAX_WEIGHTS = 600
LM_MAX_WORK = 6e8  # rows × outputs × weights², to which the time of a step is proportional
ADAM_ROWS_SEEN = 4_000_000
MANY_ROWS = 20_000  # with fewer, Adam's weight decay matters enough to be chosen by trial
DECAYS = (0.01, 0.1, 0.5, 2.0)


@dataclass(frozen=True)
class Method:
    """How to train. Whatever is left unset is chosen from the table's size.

    Attributes:
        algorithm: "auto", the name of any algorithm, "file.py:name", or an algorithm.
        hidden: The units of each hidden layer, or "search" to try each of `hijax.hidden_sizes`.
        members: How many networks to train and average.
        steps: The most steps that each takes.
        settings: Changes to the algorithm's settings, named as in a sweep file.
    """

    algorithm: Any = AUTO
    hidden: int | Sequence[int] | str | None = None
    members: int | None = None
    steps: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    _files: OwnFiles = field(default_factory=lambda: OwnFiles(Path()), compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.algorithm, Algorithm) and self.algorithm != AUTO:
            _find(self.algorithm, self._files)
        if isinstance(self.hidden, str):
            checks.choice("hidden", self.hidden, [SEARCH])
        elif self.hidden is not None:
            object.__setattr__(self, "hidden", tuple(np.atleast_1d(self.hidden).tolist()))
        for name in ("members", "steps"):
            if getattr(self, name) is not None:
                checks.count(name, getattr(self, name))


@dataclass(frozen=True)
class Plan:
    """A method with every choice made.

    Attributes:
        is_auto: Whether it is the default method, which draws its own starting weights.
        validates: Whether each member keeps the weights that do best on rows that it sets aside.
        decays: The weight decays to choose from, if that choice is still open.
    """

    name: str
    algorithm: Algorithm
    hidden: tuple[int, ...]
    members: int
    steps: int
    dtype: str = "float64"
    is_auto: bool = False
    validates: bool = False
    decays: tuple[float, ...] = ()


def output_count(samples: Samples) -> int:
    """A unit for each target or class, but one for two classes."""
    if not samples.classes:
        return len(samples.targets)
    return len(samples.classes) if len(samples.classes) > 2 else 1


def network(samples: Samples, features: int, hidden: Sequence[int]) -> MLP:
    """The network of tanh units for these samples."""
    outputs = output_count(samples)
    output = ("softmax" if outputs > 1 else "logistic") if samples.classes else "linear"
    return MLP(layer_sizes(features, hidden, outputs), output=output)


def default_hidden(samples: Samples, features: int) -> tuple[int, ...]:
    """One layer, of the middle size that the fog paper's rule offers."""
    return (hidden_sizes(features, output_count(samples))[4],)


def named_algorithm(name: str, settings: Mapping[str, Any], files: OwnFiles) -> Algorithm:
    """The algorithm of this name, with some settings changed."""
    return AlgorithmFactory.of(_find(name, files)).make(settings)


def _find(name: Any, files: OwnFiles) -> Any:
    return find_algorithm(str(name), files, what="method")


def make_plan(method: Method, samples: Samples, features: int) -> Plan:
    """Make the choices that `method` leaves open, for these training rows."""
    hidden = method.hidden if isinstance(method.hidden, tuple) else None
    if method.algorithm == AUTO:
        wants_adam = DECAY in method.settings
        plan = None if wants_adam else _bayesian_plan(method, samples, features, hidden)
        plan = plan or _adam_plan(method, len(samples), hidden)
    else:
        chosen, settings = method.algorithm, method.settings
        if isinstance(chosen, str):
            name, algorithm = chosen, named_algorithm(chosen, settings, method._files)
        else:
            name, algorithm = type(chosen).__name__, with_settings(chosen, settings)
        hidden = hidden or default_hidden(samples, features)
        plan = Plan(name, algorithm, hidden, method.members or 1, method.steps or 1000)
    if (weights := plan.members * network(samples, features, plan.hidden).dim) > MAX_WEIGHTS:
        raise InputError(
            f"The networks would have {weights:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Lower --hidden or --members."
        )
    return plan


def _bayesian_plan(
    method: Method, samples: Samples, features: int, hidden: tuple[int, ...] | None
) -> Plan | None:
    """Bayesian-regularised LM on the largest network that the rows support, if it is quick."""
    # A rare class limits what can be learnt, however many other rows there are.
    rows = 2 * (len(samples) - np.bincount(samples.y).max()) if samples.classes else len(samples)
    choices = [(16,), (8,), (4,)] if rows < FEW_ROWS else [(16, 8), (16,)]
    for sizes in [hidden] if hidden else choices:
        weights = network(samples, features, sizes).dim
        work = len(samples) * output_count(samples) * weights**2
        if weights <= LM_MAX_WEIGHTS and work <= LM_MAX_WORK:
            cautious = bayesian_lm(ridge=1.0 if samples.classes else 0.1, caution=1.0)
            algorithm = with_settings(cautious, method.settings)
            members, steps = method.members or 8, method.steps or 100
            return Plan("bayesian_lm", algorithm, sizes, members, steps, is_auto=True)
    return None


def _adam_plan(method: Method, rows: int, hidden: tuple[int, ...] | None) -> Plan:
    batch = 32 if rows < 2000 else 128 if rows < MANY_ROWS else 256
    steps = method.steps or int(np.clip(ADAM_ROWS_SEEN / rows, 10, 100))
    updates = steps * math.ceil(rows / batch)
    adam = bp(0.01, _decaying_adamw, batch_size=batch, updates=updates, weight_decay=0.01)
    validates = rows >= 20
    return Plan(
        "adam",
        with_settings(adam, method.settings),
        hidden or (64, 64),
        method.members or 4,
        steps,
        dtype="float32",
        is_auto=True,
        validates=validates,
        decays=DECAYS if validates and rows < MANY_ROWS and DECAY not in method.settings else (),
    )


def _decaying_adamw(
    learning_rate: float, updates: float, weight_decay: float
) -> optax.GradientTransformation:
    return optax.adamw(lambda k: learning_rate * (1 - k / updates), weight_decay=weight_decay)
