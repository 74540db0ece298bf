"""Train networks of one kind side by side, each on its own rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from hijax.engine.hardware import Hardware
from hijax.engine.run import run
from hijax.model import waves
from hijax.model.encoded import Encoded
from hijax.model.method import SMALL_ROWS, Plan, network, padded_rows, round_up
from hijax.model.predictor import Committee
from hijax.networks.mlp import MLP
from hijax.tables.splitting import Part

RECORDS = 250


class Outcome(NamedTuple):
    """A committee, and its members' histories as from `hijax.run`."""

    committee: Committee
    runs: xr.Dataset

    @property
    def losses(self) -> np.ndarray:
        """Each member's last training loss."""
        return self.runs["loss"].values[:, -1]

    def take(self, members: list[int]) -> "Outcome":
        """The members at these positions."""
        return Outcome(self.committee.take(members), self.runs.isel(seed=members))


def train_committee(
    plan: Plan,
    data: Encoded,
    parts: Sequence[Part],
    random: np.random.Generator,
    progress: bool | None,
) -> Outcome:
    """A member for each part's training rows."""
    samples, hardware = data.samples, Hardware.find()
    net: Any
    if plan.waves is None:
        shares_inputs = plan.is_auto and len(samples) <= SMALL_ROWS
        net = network(samples, round_up(data.width, 4 if shares_inputs else 1), plan.hidden)
        starts = [_lecun(net, data.width, random) if plan.is_auto else None for _ in parts]
    else:
        net = plan.waves.network()
        starts = [net.flatten(plan.waves.draw(plan.frequency, random)) for _ in parts]
    if plan.is_auto and hardware.is_cpu:  # one at a time, so that any number share a compile
        hardware = replace(hardware, workspace=0)
    sizes = padded_rows(len(samples)), 0 if plan.is_auto else len(parts[0][1])
    runs = run(
        plan.algorithm,
        [data.problem(net, p, sizes).starting_at(s) for p, s in zip(parts, starts, strict=True)],
        random.choice(2**32, len(parts), replace=False),
        plan.steps,
        dtype=plan.dtype,
        every=-(-plan.steps // RECORDS),
        paired=True,
        progress=progress,
        hardware=hardware,
    )
    if plan.waves is None:
        return Outcome(data.committee(net, runs["weights"].values), runs)
    committee = waves.wave_committee(net, runs["weights"].values)
    return Outcome(committee._replace(layers=data.unscaled(committee.layers)), runs)


def _lecun(net: MLP, features: int, random: np.random.Generator) -> Any:
    """LeCun's normal weights, which keep tanh units out of saturation at any width."""
    layers = [random.normal(0, (i + 1) ** -0.5, (i + 1, o)) for i, o in pairwise(net.sizes)]
    layers[0][features:-1] = 0  # the spare inputs
    return np.concatenate(layers, axis=None)
