"""Time the sides of a comparison in turn, each in a process of its own."""

import contextlib
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax
import numpy as np
from peers import PEERS, mse, unflatten
from workloads import Outcome, Side, Workload, ours

_side: Side


def _load(name: str, workload: Workload) -> None:
    global _side
    _side = (ours if name == "hijax" else PEERS[name])(workload)


def _time() -> tuple[float, Outcome]:
    began = time.perf_counter()
    outcome = _side()
    return time.perf_counter() - began, outcome


def _device_and_peak_mib() -> tuple[str, float]:
    """The device's peak where it keeps one, else the process's."""
    device = jax.local_devices()[0]
    if stats := device.memory_stats():
        return device.device_kind, stats["peak_bytes_in_use"] / 2**20
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return device.device_kind, peak / (2**20 if sys.platform == "darwin" else 2**10)


def _check_loss(name: str, workload: Workload, outcome: Outcome) -> None:
    """Every side's reported loss must be the one NumPy function of its weights."""
    expected = mse(
        unflatten(np.asarray(outcome.weights, float), workload.sizes), *workload.data(), np
    )
    tolerance = 1e-4 if workload.dtype == "float32" else 1e-9
    np.testing.assert_allclose(outcome.loss, expected, tolerance, tolerance**2, err_msg=name)


def measure(sides: Sequence[tuple[str, Workload]], repeats: int) -> list[dict[str, Any]]:
    """For each side: seconds per call and per unit of work, compile time and peak memory."""
    with contextlib.ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in sides]
        for loading in [w.submit(_load, *side) for w, side in zip(workers, sides, strict=True)]:
            loading.result()
        # Taking turns spreads the machine's drift over all sides.
        turns = [[worker.submit(_time).result() for worker in workers] for _ in range(repeats + 1)]
        peaks = [worker.submit(_device_and_peak_mib).result() for worker in workers]
    found = []
    for (name, workload), calls, (device, peak) in zip(
        sides, zip(*turns, strict=True), peaks, strict=True
    ):
        (first, outcome), *rest = calls
        _check_loss(name, workload, outcome)
        seconds = statistics.median(seconds for seconds, _ in rest)
        found.append(
            {
                "side": name,
                "device": device,
                "seconds": seconds,
                "per_unit": [seconds / outcome.work for seconds, outcome in rest],
                "compile_seconds": max(first - seconds, 0),
                "peak_mib": peak,
            }
        )
    return found


def compare(workload: Workload, repeats: int) -> dict[str, Any]:
    """hijax beside the fastest of the workload's peers."""
    mine, *theirs = measure([(name, workload) for name in ("hijax", *workload.peers)], repeats)
    peer = min(theirs, key=lambda side: statistics.median(side["per_unit"]))
    low, ratio, high = np.quantile(np.divide(peer["per_unit"], mine["per_unit"]), [0, 0.5, 1])
    ratios = {"ratio": ratio, "low": low, "high": high, "target": workload.target}
    return {"workload": workload.name, **ratios, "hijax": mine, "peer": peer}
