"""What to train: a named algorithm, or the default method fitted to the table's size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hijax.algorithms.gradient.bp import bp
from hijax.algorithms.least_squares.bayesian_lm import bayesian_lm
from hijax.algorithms.protocol import Algorithm
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.own_files import OwnFiles
from hijax.core.settings import with_settings
from hijax.model.waves import WaveShape, one_cycle
from hijax.networks.mlp import MLP, hidden_sizes, layer_sizes
from hijax.sweeps.factories import AlgorithmFactory, find_algorithm
from hijax.tables.encoding import Encoder
from hijax.tables.samples import Samples

AUTO, SEARCH, DECAY, TANH = "auto", "search", "weight_decay", "tanh"
MAX_WEIGHTS = 1_000_000  # in the whole committee

FEW_ROWS = 500  # fewer than this do better with one hidden layer than with two
LM_MAX_WORK = 1.5e8  # (rows × outputs + weights) × weights², to which a step's time is proportional
SMALL_ROWS = 256  # tables up to this size share a compile, which takes longer than their fit
MOST_WAVED = 64  # features; a wider table's networks have no waves
BUSY_ROWS = 20_000  # from so many, networks make fewer passes, and fewer are averaged


class Recipe(NamedTuple):
    """A kind of wave network, and its training by AdamW.

    Attributes:
        frequency: The waves' first turns per standard deviation of their input.
        passes: Over the rows, unless that makes fewer updates than `least_updates`.
    """

    frequency: float
    passes: int
    least_updates: int
    learning_rate: float
    weight_decay: float


# Brief training suits noisy tables, and a high frequency those with steps or fine detail.
RECIPES = {
    "brief smooth": Recipe(0.05, 15, 30, 0.02, 1.0),
    "brief fine": Recipe(1.0, 10, 30, 0.01, 0.05),
    "medium": Recipe(0.3, 40, 60, 0.03, 0.5),
    "long smooth": Recipe(0.3, 50, 2000, 0.02, 0.05),
    "long fine": Recipe(4.0, 50, 1000, 0.03, 0.3),
}


@dataclass(frozen=True)
class Method:
    """How to train. Whatever is left unset is chosen from the table's size.

    Attributes:
        algorithm: "auto", the name of any algorithm, "file.py:name", or an algorithm.
        hidden: The units of each hidden layer, or "search" to try each of `hijax.hidden_sizes`.
        members: The most networks of one kind to train and average.
        steps: The most steps that each takes.
        settings: Changes to the algorithm's settings, named as in a sweep file.
        validation_fraction: The share of rows that choose the weights of any but "auto".
    """

    algorithm: Any = AUTO
    hidden: int | Sequence[int] | str | None = None
    members: int | None = None
    steps: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    validation_fraction: float = 0.15
    _files: OwnFiles = field(default_factory=lambda: OwnFiles(Path()), compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.algorithm, Algorithm) and self.algorithm != AUTO:
            _find(self.algorithm, self._files)
        if isinstance(self.hidden, str):
            checks.choice("hidden", self.hidden, [SEARCH])
        elif self.hidden is not None:
            object.__setattr__(self, "hidden", tuple(np.atleast_1d(self.hidden).tolist()))
        checks.number("--validation-fraction", self.validation_fraction, 0, 0.5)
        for name in ("members", "steps"):
            if getattr(self, name) is not None:
                checks.count(name, getattr(self, name))


@dataclass(frozen=True)
class Plan:
    """A kind of network and its training, with every choice made.

    Attributes:
        label: What tells it from the other kinds in a blend.
        name: The algorithm's.
        is_auto: Whether it is part of the default method, which draws its own starting weights.
        waves: The shape of a wave network, and `frequency` its first; None for tanh units.
    """

    label: str
    name: str
    algorithm: Algorithm
    hidden: tuple[int, ...]
    members: int
    steps: int
    dtype: str = "float64"
    is_auto: bool = False
    waves: WaveShape | None = None
    frequency: float = 0.0

    def in_words(self) -> str:
        """Its networks, and what trained them."""
        count = (
            f"one {self.label} network"
            if self.members == 1
            else f"{self.members} {self.label} networks"
        )
        return f"{count} of {' and '.join(map(str, self.hidden))} hidden units, by {self.name}"


def round_up(count: int, multiple: int) -> int:
    """The least multiple that is at least `count`."""
    return -(-count // multiple) * multiple


def padded_rows(count: int) -> int:
    """So many rows, rounded up by at most an eighth so that similar tables share a compile."""
    return max(SMALL_ROWS, round_up(count, 2 ** max(count.bit_length() - 4, 0)))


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


def make_plans(method: Method, samples: Samples, encoder: Encoder) -> list[Plan]:
    """The kinds of network to try on these training rows: one, unless the method is "auto"."""
    hidden = method.hidden if isinstance(method.hidden, tuple) else None
    features = len(encoder.sources)
    if method.algorithm == AUTO:
        wants_adam = DECAY in method.settings
        tanh = None if wants_adam else _bayesian_plan(method, samples, features, hidden)
        plans = [tanh] if tanh else []
        if not (tanh and (hidden or method.settings)):  # else the user has chosen the kind
            plans += _wave_plans(method, samples, encoder, hidden or (64, 64))
    else:
        chosen, settings = method.algorithm, method.settings
        if isinstance(chosen, str):
            name, algorithm = chosen, named_algorithm(chosen, settings, method._files)
        else:
            name, algorithm = type(chosen).__name__, with_settings(chosen, settings)
        hidden = hidden or default_hidden(samples, features)
        plans = [Plan(TANH, name, algorithm, hidden, method.members or 1, method.steps or 1000)]
    weights = max(plan.members * network(samples, features, plan.hidden).dim for plan in plans)
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"The networks would have {weights:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Lower --hidden or --members."
        )
    return plans


def _bayesian_plan(
    method: Method, samples: Samples, features: int, hidden: tuple[int, ...] | None
) -> Plan | None:
    """Bayesian-regularised LM on the largest network that the rows support, if it is quick."""
    # A rare class limits what can be learnt, however many other rows there are.
    rows = 2 * (len(samples) - np.bincount(samples.y).max()) if samples.classes else len(samples)
    choices = [(16,), (8,), (4,)] if rows < FEW_ROWS else [(16, 8), (16,)]
    for sizes in [hidden] if hidden else choices:
        weights = network(samples, features, sizes).dim
        if (len(samples) * output_count(samples) + weights) * weights**2 <= LM_MAX_WORK:
            cautious = bayesian_lm(ridge=1.0 if samples.classes else 0.1, caution=1.0)
            algorithm = with_settings(cautious, method.settings)
            members, steps = method.members or 8, method.steps or 100
            return Plan(TANH, "bayesian_lm", algorithm, sizes, members, steps, is_auto=True)
    return None


def _wave_plans(
    method: Method, samples: Samples, encoder: Encoder, hidden: tuple[int, ...]
) -> list[Plan]:
    rows, features = len(samples), len(encoder.sources)
    batch = 64 if rows < 5000 else 128 if rows < BUSY_ROWS else 256
    per_step = -(-padded_rows(rows) // batch)
    waved = encoder.continuous if encoder.continuous <= MOST_WAVED else 0
    shape = WaveShape((features, *hidden, output_count(samples)), waved)
    members = method.members or (8 if rows < BUSY_ROWS and features < 1000 else 4)
    plans = []
    for label, (frequency, passes, least, rate, decay) in RECIPES.items():
        updates = max(passes * min(rows, BUSY_ROWS) / batch, least)
        steps = method.steps or max(round(updates / per_step), 3)
        given: dict[str, Any] = {"updates": steps * per_step, "spared": shape.spared, DECAY: decay}
        adam = with_settings(bp(rate, one_cycle, batch_size=batch, **given), method.settings)
        trainer = "adam", adam, hidden, members, steps, "float32"
        plans.append(Plan(f"{label} wave", *trainer, True, shape, frequency))
    return plans
