"""Drive many runs through the compiled loop: in blocks, on every core, dropping finished ones."""

import dataclasses
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from hijax.algorithms.protocol import Algorithm, Status
from hijax.engine import loop
from hijax.engine.hardware import Hardware
from hijax.engine.loop import Limits, Runs
from hijax.engine.records import Records
from hijax.errors import InputError
from hijax.problem import Problem

WAVE = 16
"""Blocks that a thread holds at once. It merges them as their runs finish."""

PATIENCE = 0.25
"""Seconds that a compiled call should take at most, so progress shows and Ctrl-C is heard."""


@dataclasses.dataclass(frozen=True)
class Job:
    """Runs that share one compile. Run i is `seeds[i]` of one algorithm on one problem.

    Attributes:
        algorithms: Prepared algorithms that differ only in their numbers.
        problems: Problems that differ only in their data.
        block: Runs to a compiled call.
    """

    algorithms: Sequence[Algorithm]
    problems: Sequence[Problem]
    seeds: np.ndarray
    algorithm_of: np.ndarray
    problem_of: np.ndarray
    limits: Limits
    dtype: np.dtype
    hardware: Hardware
    block: int


def execute(job: Job, on_progress: Callable[[float], None] = lambda runs: None) -> Records:
    """Carry out a job. `on_progress` is told of each further share of work, counted in runs."""
    driver = _Driver(job, on_progress)
    threads, count = job.hardware.threads, len(job.seeds)
    blocks = -(-count // job.block)
    # Merging gains nothing from blocks of one run, and would take an accelerator's off the device.
    merges = job.block > 1 and job.hardware.devices[0].platform == "cpu"
    rounds = -(-blocks // (threads * WAVE))
    size = job.block * (-(-blocks // (threads * rounds)) if merges else 1)
    waves = [np.arange(first, min(first + size, count)) for first in range(0, count, size)]
    with ThreadPoolExecutor(threads) as pool:
        try:
            for _ in pool.map(driver.run_wave, waves):
                pass
        finally:
            driver.cancelled.set()
    return driver.records


def _cast(tree: Any, dtype: np.dtype) -> Any:
    try:
        with np.errstate(over="raise"):
            return jax.tree.map(lambda leaf: np.asarray(leaf, dtype), tree)
    except FloatingPointError:
        raise InputError(f"A number is too large for dtype {dtype}. Use float64.") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"A field that is not a number must be hijax.static(): {error}") from None


def _stack(trees: Sequence[Any], dtype: np.dtype) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *_cast(list(trees), dtype))


def _take(tree: Any, index: np.ndarray) -> Any:
    return jax.tree.map(lambda leaf: leaf[index], tree)


class _Driver:
    def __init__(self, job: Job, on_progress: Callable[[float], None]) -> None:
        self.job, self.on_progress = job, on_progress
        self.cancelled = threading.Event()
        self.start, self.advance = loop.compiled(job.hardware.devices, job.hardware.options)
        self.records = Records(len(job.seeds), job.limits.steps, job.limits.every)
        self.algorithms = _stack(job.algorithms, job.dtype)
        workspace = job.hardware.floats(job.dtype)
        problems = [problem.replace(workspace=workspace) for problem in job.problems]
        self.own_problems = _stack(problems, job.dtype) if len(problems) > 1 else None
        shared = None if len(problems) > 1 else _cast(problems[0], job.dtype)
        steps, every, target, budget = job.limits
        # Rounded down, so that "loss <= target" still holds when it is read in float64.
        target, budget = (_round_down(limit, job.dtype) for limit in (target, budget))
        with self._precision():
            self.shared = jax.device_put(
                (shared, Limits(np.int32(steps), np.int32(every), target, budget))
            )
        # Shared between waves, so that only the first feels its way up from a single step.
        self.stride = 1

    def _precision(self) -> Any:
        return jax.enable_x64(self.job.dtype == np.float64)

    def _in_blocks(self, count: int) -> np.ndarray:
        """Indices below `count`, a block to a row. The last is padded with copies."""
        size = self.job.block
        return np.minimum(np.arange(-(-count // size) * size), count - 1).reshape(-1, size)

    def run_wave(self, wave: np.ndarray) -> None:
        if self.cancelled.is_set():
            return
        with self._precision():  # the setting belongs to the thread
            members = wave[self._in_blocks(len(wave))]
            blocks = [self._start_block(ids) for ids in members]
            taken, credited = 0, 0.0
            while not self.cancelled.is_set():
                live = np.array([b.outcome.status for b in blocks]) == Status.RUNNING
                for ids, block, running in zip(members, blocks, live, strict=True):
                    if not running.all():
                        self.records.finish(ids, jax.device_get(block.outcome))
                left = len(np.unique(members[live]))
                done = len(wave) - left * (1 - taken / max(self.job.limits.steps, 1))
                self.on_progress(done - credited)
                credited = done
                if not left:
                    return
                if live.sum() <= (len(blocks) - 1) * self.job.block:
                    members, blocks = self._merge(members, blocks, live)
                taken = self._advance_blocks(members, blocks, taken)

    def _start_block(self, ids: np.ndarray) -> Runs:
        job = self.job
        algorithms = _take(self.algorithms, job.algorithm_of[ids])
        problems = _take(self.own_problems, job.problem_of[ids])
        block = self.start(Runs(algorithms, problems, job.seeds[ids]), *self.shared)
        self.records.begin(ids, jax.device_get(block.outcome))
        return block

    def _merge(
        self, members: np.ndarray, blocks: list[Runs], live: np.ndarray
    ) -> tuple[np.ndarray, list[Runs]]:
        """Pack the runs that are still going into fewer blocks."""
        together = jax.tree.map(lambda *leaves: np.concatenate(leaves), *blocks)
        kept = np.flatnonzero(live)[self._in_blocks(int(live.sum()))]
        return members.ravel()[kept], [_take(together, index) for index in kept]

    def _advance_blocks(self, members: np.ndarray, blocks: list[Runs], taken: int) -> int:
        steps, every = self.job.limits[:2]
        until = min(steps, taken + self.stride, (taken // every + loop.RECORDS) * every)
        for place, ids in enumerate(members):
            began = time.perf_counter()
            span = np.int32(taken), np.int32(until)
            blocks[place], history = self.advance(blocks[place], *self.shared, *span)
            self.records.extend(ids, taken, until, jax.device_get(history))
        pace = (until - taken) / (time.perf_counter() - began)
        self.stride = int(np.clip(pace * PATIENCE / len(blocks), 1, 16 * self.stride))
        self.stride = min(self.stride, steps)
        return until


def _round_down(value: float, dtype: np.dtype) -> np.ndarray:
    with np.errstate(over="ignore"):
        rounded = np.asarray(value, dtype)
    return rounded if float(rounded) <= value else np.nextafter(rounded, dtype.type(-np.inf))
