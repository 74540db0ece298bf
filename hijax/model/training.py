"""Train a model on samples. The commands and the estimators all come through here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from hijax.algorithms.protocol import Status
from hijax.core import checks
from hijax.model import blending
from hijax.model.committees import Outcome, train_committee
from hijax.model.encoded import Encoded
from hijax.model.intervals import calibrate
from hijax.model.linear import fit_linear
from hijax.model.method import AUTO, FEW_ROWS, SEARCH, TANH, Method, Plan, make_plans, output_count
from hijax.model.predictor import Array, Committee, Model
from hijax.model.scores import error_measure
from hijax.networks.mlp import hidden_sizes
from hijax.tables.samples import Samples
from hijax.tables.scaling import min_max, standard
from hijax.tables.splitting import Part, Rows, Split, count_units, units, validation_rows

LINEAR = "a linear model"
FOLDS = 5
ENOUGH_HELD_OUT = 1200  # once so many rows have been held out, the other folds are skipped
# A long table may be a series that does not say so, and loses nothing by being held out in
# stretches of consecutive rows.
LONG, STRETCHES = 5000, 200
LEAST_ROWS = 20  # with fewer, none can be spared to choose a named method's weights
TANH_BONUS = 1.5  # tanh networks gain more from averaging than one of them on a fold can show
MEMBERS_A_SHARE = 1.5  # so a kind with two thirds of the blend gets all its members
STUCK = 3.0  # a network is stuck if its training loss is this many times the worst in the folds
MARGIN = 0.1  # of a feature's range: so far beyond it, the networks are still trusted
NEARLY_LINEAR = 1.2  # the data follow a line if its loss is at most this many times the model's


@dataclass(frozen=True)
class Trained:
    """A model, and how it came about.

    Attributes:
        plans: The kinds of network that were tried, each with the members that it was given.
        shares: Each kind's weight in the model, by its label, the linear model included.
        runs: The histories of the kinds that have a share, as from `hijax.run`.
        linear: The linear model on the same rows.
        searched: The validation error of each hidden size, if they were searched.
    """

    model: Model
    data: Encoded
    plans: list[Plan]
    shares: dict[str, float]
    runs: dict[str, xr.Dataset]
    linear: Committee
    searched: dict[int, float]

    @property
    def loss_curves(self) -> Array:
        """The training loss `(member, record)` of the networks with the largest share."""
        if not self.runs:
            return np.zeros((0, 0))
        return self.runs[max(self.runs, key=self.shares.__getitem__)]["loss"].values

    def in_words(self) -> list[str]:
        """What was trained."""
        kinds = {LINEAR: LINEAR} | {plan.label: plan.in_words() for plan in self.plans}
        rows = f"{len(self.data.samples):,} rows"
        used = {kinds[label]: share for label, share in self.shares.items() if share}
        if len(used) == 1:
            lines = [f"{next(iter(used))}, on {rows}"]
        else:
            lines = [f"a blend on {rows}, weighed by errors on rows that each part did not see"]
            lines += [f"{share:.0%}: {kind}" for kind, share in used.items()]
        if self.searched:
            lines.append(f"hidden size searched from {min(self.searched)} to {max(self.searched)}")
        if diverged := sum(int((r["status"] == Status.DIVERGED).sum()) for r in self.runs.values()):
            lines.append(f"{diverged} diverged and kept the best earlier weights")
        return lines


class Trial(NamedTuple):
    """Training rows, and for each kind the outputs of a model that had not trained on them."""

    rows: Rows
    outputs: dict[str, Array]


def train(samples: Samples, method: Method, seed: int, progress: bool | None = False) -> Trained:
    """Train on the samples, and on no other rows."""
    checks.count("seed", seed, least=0)
    # The papers' bounds and step sizes presume values in [-1, 1].
    data = Encoded.learn(samples, standard if method.algorithm == AUTO else min_max)
    searched = {}
    if method.hidden == SEARCH:
        sizes = hidden_sizes(data.width, output_count(samples))
        searched = _validation_errors(data, method, sizes, seed, progress)
        method = replace(method, hidden=min(searched, key=searched.__getitem__))
    plans, random = make_plans(method, samples, data.encoder), np.random.default_rng(seed)
    linear = fit_linear(samples, data.features)

    def networks(plan: Plan, parts: Sequence[Part]) -> Outcome:
        return train_committee(plan, data, parts, random, progress)

    if method.algorithm == AUTO:
        outcomes, shares, trial = _blend(data, plans, networks, seed)
    else:
        (plan,), fraction = plans, method.validation_fraction * (len(samples) >= LEAST_ROWS)
        part = validation_rows(samples, fraction, seed)
        outcome = networks(plan, [part] * plan.members)
        outcomes, shares = {plan.label: outcome}, {plan.label: 1.0}
        trial = _trial(data, [part], {plan.label: [outcome.committee]}) if part[1].size else None

    committees = {LINEAR: linear} | {label: each.committee for label, each in outcomes.items()}
    model = _limited(data, *(committees[k]._replace(share=s) for k, s in shares.items() if s))
    if trial is not None and not samples.classes:
        model = _calibrated(model, data, trial, shares, linear)
    counts = {label: committee.members for label, committee in committees.items()}
    plans = [replace(plan, members=counts.get(plan.label, 0)) for plan in plans]
    runs = {label: each.runs for label, each in outcomes.items()}
    return Trained(model, data, plans, shares, runs, linear, searched)


def _blend(
    data: Encoded, plans: list[Plan], networks: Callable[[Plan, list[Part]], Outcome], seed: int
) -> tuple[dict[str, Outcome], dict[str, float], Trial | None]:
    """Try each kind on folds, find its share, and train those that have one on every row."""
    samples, parts = data.samples, _folds(data.samples, seed)
    whole = validation_rows(samples, 0, seed)
    if not parts:
        plan = plans[0]
        return {plan.label: networks(plan, [whole] * plan.members)}, {plan.label: 1.0}, None
    pilots = {plan.label: networks(plan, parts) for plan in plans}
    trial = _trial(data, parts, {label: each.committee.apart() for label, each in pilots.items()})
    found = blending.find_shares(samples.take(trial.rows), np.stack([*trial.outputs.values()]))
    found *= [TANH_BONUS if label == TANH else 1 for label in trial.outputs]
    shares, outcomes = dict(zip(trial.outputs, (found / found.sum()).tolist(), strict=True)), {}
    for plan in plans:
        if share := shares[plan.label]:
            # A lone network would need a compile of its own.
            count = min(max(round(MEMBERS_A_SHARE * share * plan.members), 2), plan.members)
            outcome, pilot = networks(plan, [whole] * count), pilots[plan.label]
            sound = np.flatnonzero(outcome.losses <= STUCK * pilot.losses.max()).tolist()
            outcomes[plan.label] = outcome.take(sound) if sound else pilot
    return outcomes, shares, trial


def _folds(samples: Samples, seed: int) -> list[Part]:
    """The last folds of the samples, as many as it takes to judge by; none of very few rows."""
    if len(samples) < 2 * FOLDS:
        return []
    samples = _divisible(samples)
    if len(samples) >= LONG and samples.times is None and not samples.group:
        samples = replace(samples, groups=units(samples) * STRETCHES // count_units(samples))
    folds = min(FOLDS, count_units(samples) - (samples.times is not None))
    parts = Split(folds=folds).rows(samples, seed)
    rarest = len(samples) - np.bincount(samples.y).max() if samples.classes else len(samples) / 2
    return parts[-max(int(np.ceil(folds * ENOUGH_HELD_OUT / max(2 * rarest, 1))), 2) :]


def _divisible(samples: Samples) -> Samples:
    """The samples, without their groups or times if those are too few for three folds."""
    return samples if count_units(samples) > 3 else replace(samples, groups=None, times=None)


def _trial(data: Encoded, parts: Sequence[Part], kinds: Mapping[str, Sequence[Committee]]) -> Trial:
    """The outputs on each part's held-out rows, from each kind's committee for that part."""
    lines = [fit_linear(data.samples.take(rows), data.features[rows]) for rows, _ in parts]

    def predicted(label: str, committee: Committee, part: Part) -> Array:
        model = _limited(data, committee, rows=part[0])
        if label == LINEAR and data.samples.times is not None and not data.samples.classes:
            model = replace(model, slopes=committee.layers[0][0][0])  # so that a trend counts
        return model.outputs(data.features[part[1]])

    outputs = {
        label: np.concatenate(list(map(partial(predicted, label), committees, parts)))
        for label, committees in {LINEAR: lines, **kinds}.items()
    }
    return Trial(np.concatenate([rows for _, rows in parts]), outputs)


def _limited(data: Encoded, *committees: Committee, rows: Rows | slice = slice(None)) -> Model:
    """A model that keeps to the range of these rows, and to the sign of a target never below 0."""
    low, high = data.features[rows].min(axis=0), data.features[rows].max(axis=0)
    model = data.model(*committees)
    model = replace(model, low=low - MARGIN * (high - low), high=high + MARGIN * (high - low))
    if data.samples.classes:
        return model
    return replace(model, floor=np.where(data.samples.y.min(axis=0) >= 0, 0, -np.inf))


def _calibrated(
    model: Model, data: Encoded, trial: Trial, shares: Mapping[str, float], linear: Committee
) -> Model:
    """With intervals, and with the linear model's slopes beyond the range if the data follow it."""
    held_out = data.samples.take(trial.rows)
    outputs = np.sum([share * trial.outputs[label] for label, share in shares.items()], axis=0)
    losses = [blending.loss(held_out, each) for each in (trial.outputs[LINEAR], outputs)]
    trust = 1.0 if losses[0] <= NEARLY_LINEAR * losses[1] else shares.get(LINEAR, 0.0)
    intervals = calibrate(data.features[trial.rows], outputs, held_out.y)
    return replace(model, slopes=trust * linear.layers[0][0][0], intervals=intervals)


def _validation_errors(
    data: Encoded, method: Method, sizes: Sequence[int], seed: int, progress: bool | None
) -> dict[int, float]:
    """The error of each hidden size on rows held out from these training rows."""
    samples = _divisible(data.samples)
    parts = Split(folds=3 if len(samples) < FEW_ROWS else None).rows(samples, seed)

    def held_out_error(size: int, fitting: Samples, held_out: Samples) -> float:
        model = train(fitting, replace(method, hidden=size), seed, progress).model
        return error_measure(held_out, samples)(model.outputs_for(held_out.inputs))

    return {
        size: float(np.mean([held_out_error(size, *map(samples.take, part)) for part in parts]))
        for size in sizes
    }
