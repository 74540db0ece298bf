"""Train a model on samples. The commands and the estimators all come through here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.engine.run import run
from hijax.model.method import (
    AUTO,
    DECAY,
    FEW_ROWS,
    SEARCH,
    Method,
    Plan,
    make_plan,
    network,
    output_count,
)
from hijax.model.predictor import Layer, Model
from hijax.model.scores import error
from hijax.networks.mlp import MLP, hidden_sizes
from hijax.problems.problem import Problem
from hijax.tables.encoding import Encoder, learn_encoder
from hijax.tables.samples import Samples
from hijax.tables.scaling import Scaler, min_max, standard
from hijax.tables.splitting import Split

SMALL_ROWS = 256  # tables up to this size share a compile, which takes longer than their fit
RECORDS = 250

Key = TypeVar("Key")


@dataclass(frozen=True)
class Encoded:
    """Training rows as a network sees them."""

    samples: Samples
    encoder: Encoder
    features: NDArray[np.float64]
    notes: list[str]
    scale: Scaler

    @classmethod
    def learn(cls, samples: Samples, scale: Scaler) -> "Encoded":
        """Encode the samples by rules learnt from them alone."""
        encoder, notes = learn_encoder(samples.inputs, scale)
        if not encoder.names:
            raise InputError(f"No input column is left to learn from: {'; '.join(notes[:5])}.")
        return cls(samples, encoder, encoder.features(samples.inputs), notes, scale)

    @property
    def width(self) -> int:
        """The number of features."""
        return self.features.shape[1]

    def targets(self, samples: Samples) -> NDArray[np.float64]:
        """What the network should give for these or other samples."""
        if samples.classes:
            return np.eye(len(samples.classes))[samples.y][:, -output_count(samples) :]
        return self.scale(self.samples.y).apply(samples.y)

    def problem(self, net: MLP, rows: int, set_aside: int, random: np.random.Generator) -> Problem:
        """The problem for `net`, padded so that it can share a compile with others.

        Args:
            net: The network. Inputs that it has to spare are 0.
            rows: The training rows to pad to. The added ones count for nothing.
            set_aside: How many rows, drawn by `random`, choose the weights instead of training.
        """
        samples, y = self.samples, self.targets(self.samples)
        x = np.pad(self.features, ((0, 0), (0, net.sizes[0] - self.width)))
        loss = "cross_entropy" if samples.classes else "mse"
        held_out = random.choice(len(x), set_aside, replace=False)
        place = np.resize(np.delete(np.arange(len(x)), held_out), rows)
        return Problem(
            net,
            x[place],
            y[place],
            loss,
            validation=(x[held_out], y[held_out]) if set_aside else None,
            row_weights=np.arange(rows) < len(x) - set_aside,
        )

    def model(self, net: MLP, weights: NDArray[Any]) -> Model:
        """The committee of these `(member, weight)` solutions of `problem`."""
        samples = self.samples
        layers: list[Layer] = [
            (np.moveaxis(matrix, -1, 0), biases.T[:, None])
            for matrix, biases in net.layers(np.asarray(weights, np.float64).T)
        ]
        layers[0] = (layers[0][0][:, : self.width], layers[0][1])
        matrix, biases = layers[-1]
        if not samples.classes:
            scaling = self.scale(samples.y)
            layers[-1] = (matrix * scaling.spread, scaling.invert(biases))
        elif len(samples.classes) == 2:  # the one logit z becomes (0, z)
            layers[-1] = (matrix * [0, 1], biases * [0, 1])
        inputs = tuple(samples.inputs.names)
        return Model(
            self.encoder,
            tuple((np.ascontiguousarray(w), np.ascontiguousarray(b)) for w, b in layers),
            samples.targets,
            samples.classes,
            samples.columns or inputs,
            inputs,
            samples.inputs.has_header,
        )


@dataclass(frozen=True)
class Trained:
    """A model, and how it came about.

    Attributes:
        runs: The members' histories, as from `hijax.run`.
        searched: The validation error of each hidden size, if they were searched.
    """

    model: Model
    data: Encoded
    plan: Plan
    runs: xr.Dataset
    searched: dict[int, float]


def train(samples: Samples, method: Method, seed: int, progress: bool | None = False) -> Trained:
    """Train on every one of the samples."""
    checks.count("seed", seed, least=0)
    # The papers' bounds and step sizes presume values in [-1, 1].
    data = Encoded.learn(samples, standard if method.algorithm == AUTO else min_max)
    random = np.random.default_rng(seed)
    searched = {}
    if method.hidden == SEARCH:
        sizes = hidden_sizes(data.width, output_count(samples))
        trials = {size: replace(method, hidden=size) for size in sizes}
        searched = _validation_errors(samples, trials, seed, progress)
        method = trials[min(searched, key=searched.__getitem__)]
    plan = make_plan(method, samples, data.width)
    if plan.decays:
        tried = {d: replace(method, settings={**method.settings, DECAY: d}) for d in plan.decays}
        pilots = {d: replace(m, hidden=plan.hidden, members=2) for d, m in tried.items()}
        errors = _validation_errors(samples, pilots, seed, progress)
        plan = make_plan(tried[min(errors, key=errors.__getitem__)], samples, data.width)

    shares_inputs = plan.is_auto and len(samples) <= SMALL_ROWS
    net = network(samples, _round_up(data.width, 4 if shares_inputs else 1), plan.hidden)
    seeds = random.choice(2**32, plan.members, replace=False)
    runs = run(
        plan.algorithm,
        _problems(data, net, plan, random),
        seeds,
        plan.steps,
        dtype=plan.dtype,
        every=-(-plan.steps // RECORDS),
        paired=plan.is_auto,
        progress=progress,
    )
    return Trained(data.model(net, runs["weights"].values), data, plan, runs, searched)


def _problems(data: Encoded, net: MLP, plan: Plan, random: np.random.Generator) -> Any:
    set_aside = len(data.samples) // 10 if plan.validates else 0
    count = len(data.samples) - set_aside
    rows = max(SMALL_ROWS, _round_up(count, 2 ** max(count.bit_length() - 4, 0)))
    if not plan.is_auto:
        return data.problem(net, rows, set_aside, random)
    problems = [data.problem(net, rows, set_aside, random) for _ in range(plan.members)]
    return [problem.starting_at(_starting_weights(net, data.width, random)) for problem in problems]


def _starting_weights(net: MLP, features: int, random: np.random.Generator) -> Any:
    """LeCun's normal weights, which keep tanh units out of saturation at any width."""
    layers = [random.normal(0, (i + 1) ** -0.5, (i + 1, o)) for i, o in pairwise(net.sizes)]
    layers[0][features:-1] = 0  # the spare inputs
    return np.concatenate(layers, axis=None)


def _validation_errors(
    samples: Samples, methods: Mapping[Key, Method], seed: int, progress: bool | None
) -> dict[Key, float]:
    """The error of each method on rows held out from these training rows."""
    if samples.groups is not None and len(np.unique(samples.groups)) < 3:
        samples = replace(samples, groups=None)
    parts = Split(folds=3 if len(samples) < FEW_ROWS else None).rows(samples, seed)

    def held_out_error(method: Method, fitting: Samples, held_out: Samples) -> float:
        model = train(fitting, method, seed, progress).model
        return error(held_out, model.outputs_for(held_out.inputs), samples)

    return {
        key: float(np.mean([held_out_error(method, *map(samples.take, part)) for part in parts]))
        for key, method in methods.items()
    }


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
