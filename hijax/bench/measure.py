"""Time hijax and its peers in turn, and check what each of them computed."""

import dataclasses
import importlib.util
import statistics
import time
from typing import Any

import jax
import numpy as np

from hijax.bench import peers
from hijax.bench.ours import ours, running
from hijax.bench.workloads import Side, Work, Workload
from hijax.engine.hardware import Hardware

ACCELERATOR_SEEDS = 32
"""An accelerator gets this many times the seeds, so that it has enough to do."""

ONE_SEED = ("minpack", "pygad", "cma", "minionpy")
"""These peers run on the host, seed by seed, so on an accelerator they keep the CPU's seeds."""

CHECKED_SEEDS, CHECKED_STEPS = 8, 3


def can_run(workload: Workload) -> bool:
    """Whether the libraries for hijax's own side are installed."""
    return not workload.in_flax or importlib.util.find_spec("flax") is not None


def measure(workload: Workload, repeats: int) -> dict[str, Any]:
    """hijax beside the fastest of the workload's peers that are installed, as JSON values."""
    on_cpu = jax.default_backend() == "cpu"
    scaled = dataclasses.replace(
        workload, seeds=workload.seeds * (1 if on_cpu else ACCELERATOR_SEEDS)
    )
    with jax.enable_x64(workload.dtype == "float64"), jax.default_matmul_precision("highest"):
        sides = {"hijax": ours(scaled)} | {
            name: peers.side_of(name, workload if name in ONE_SEED else scaled)
            for name in filter(peers.is_installed, workload.peers)
        }
        found = time_in_turn(sides, workload, repeats)
    mine, *theirs = found
    row: dict[str, Any] = {"workload": scaled.name, "hijax": mine, "peer": None, "ratio": None}
    if theirs:
        peer = min(theirs, key=lambda side: side["seconds_per_unit"])
        ratios = np.divide(peer["turns"], mine["turns"])
        row |= {"peer": peer, "ratio": np.median(ratios), "range": [ratios.min(), ratios.max()]}
    return row | {"agrees_with_cpu": None if on_cpu else agrees_with_cpu(workload)}


def time_in_turn(sides: dict[str, Side], workload: Workload, repeats: int) -> list[dict[str, Any]]:
    """Each side's times. Taking turns spreads the machine's drift over all of them."""
    turns = [[_timed(side) for side in sides.values()] for _ in range(repeats + 1)]
    found = []
    for name, ((first, work), *rest) in zip(sides, zip(*turns, strict=True), strict=True):
        seconds = statistics.median(seconds for seconds, _ in rest)
        per_unit = [seconds / work.units for seconds, work in rest]
        found.append(
            {
                "side": name,
                "seconds": seconds,
                "seconds_per_unit": statistics.median(per_unit),
                "turns": per_unit,
                "compile_seconds": max(first - seconds, 0),
                "loss_is_right": _is_right(work, workload),
            }
        )
    return found


def agrees_with_cpu(workload: Workload, hardware: Hardware | None = None) -> bool:
    """Whether the same seeds give the same losses on the CPU, over too few steps for chaos."""
    short = {"seeds": CHECKED_SEEDS, "steps": CHECKED_STEPS, "budget": None}
    cpu = Hardware.cpu(jax.devices("cpu")[:1])
    here, there = (
        running(workload)(**short, hardware=each).loss.values for each in (hardware, cpu)
    )
    # A near tie can fall the other way in a seed, so it is the median seed that must agree.
    return bool(np.median(abs(here / there - 1).max(axis=1)) < _tolerance(workload) * 10)


def _timed(side: Side) -> tuple[float, Work]:
    began = time.perf_counter()
    work = side()
    return time.perf_counter() - began, work


def _tolerance(workload: Workload) -> float:
    return 1e-4 if workload.dtype == "float32" else 1e-9


def _is_right(work: Work, workload: Workload) -> bool:
    """Whether the reported loss is the one NumPy function of the reported weights."""
    expected = workload.loss(np.asarray(work.weights, float), workload.data())
    return bool(np.isclose(work.loss, expected, _tolerance(workload), _tolerance(workload) ** 2))
