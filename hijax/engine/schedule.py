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
from hijax.core.errors import InputError
from hijax.engine import loop
from hijax.engine.hardware import Hardware, free_memory
from hijax.engine.lapack import one_blas_thread, turns
from hijax.engine.loop import Block, Limits
from hijax.engine.records import Records
from hijax.engine.results import check_memory
from hijax.problems.problem import Problem

WAVE, WAVE_BYTES = 16, 2**26
"""The most blocks, and bytes of them, that a thread holds. It merges them as runs finish."""

STATE_COPIES = 6
"""A step's temporaries, with its input and output, are about this many times its state."""

PATIENCE = 0.25
"""Seconds between looks at a wave, so that progress shows and Ctrl-C is heard."""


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
    # An accelerator's one block already fills it, and repacking would go through the host.
    on_cpu = job.hardware.devices[0].platform == "cpu"
    most = int(np.clip(WAVE_BYTES // driver.block_bytes, 1, WAVE)) if on_cpu else 1
    rounds = -(-blocks // (threads * most))
    size = job.block * -(-blocks // (threads * rounds))
    waves = [np.arange(first, min(first + size, count)) for first in range(0, count, size)]
    with one_blas_thread, ThreadPoolExecutor(threads) as pool:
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


def _library(leaf: Any) -> Any:
    """NumPy, which compiles nothing, unless a state's leaf is a random key."""
    return jax.numpy if jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key) else np


def _gather(trees: Sequence[Any]) -> Any:
    return jax.tree.map(lambda *leaves: _library(leaves[0]).concatenate(leaves), *trees)


class _Driver:
    def __init__(self, job: Job, on_progress: Callable[[float], None]) -> None:
        self.job, self.on_progress = job, on_progress
        self.cancelled = threading.Event()
        self.advance = loop.compiled(job.hardware.devices, job.hardware.options)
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
            first = np.zeros(job.block, int)
            shapes = loop.shapes(self._runs(first), *self.shared)
            self.block_bytes = sum(s.size * s.dtype.itemsize for s in jax.tree.leaves(shapes))
            check_memory(
                STATE_COPIES * self.block_bytes * job.hardware.threads // len(job.hardware.devices),
                "The algorithm's state",
                "Use a smaller population or network.",
                free_memory(job.hardware.devices[0]),
            )
            zeros = jax.tree.map(lambda s: _library(s).zeros(s.shape, s.dtype), shapes)
            self.blank = jax.device_put(self._runs(first, *zeros))
            program = self.advance.trace(self._unstarted(first), *self.shared, *_span(0, 0))
        self.records = Records(len(job.seeds), steps, every, shapes[1])
        self.turn = turns(program.jaxpr.jaxpr)
        # How many steps of one block take PATIENCE, as last measured.
        self.pace = 4 * WAVE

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
            blocks: Sequence[Block] = [self._unstarted(ids) for ids in members]
            taken, credited = 0, 0.0
            while not self.cancelled.is_set():
                blocks, taken = self._advance(members, blocks, taken)
                outcome = _gather([block.outcome for block in blocks])
                live = outcome.status == Status.RUNNING
                self.records.finish(members.ravel()[~live], _take(outcome, ~live))
                left = len(np.unique(members.ravel()[live]))
                done = len(wave) - left * (1 - taken / max(self.job.limits.steps, 1))
                self.on_progress(done - credited)
                if not left:
                    return
                (members, blocks), credited = self._without_finished(members, blocks, live), done

    def _runs(self, ids: np.ndarray, *state_and_outcome: Any) -> Block:
        algorithms = _take(self.algorithms, self.job.algorithm_of[ids])
        problems = _take(self.own_problems, self.job.problem_of[ids])
        return Block(algorithms, problems, self.job.seeds[ids], *state_and_outcome)

    def _unstarted(self, ids: np.ndarray) -> Block:
        if len(self.job.algorithms) == len(self.job.problems) == 1:
            # Sending each setting to the device again would take longer than a short run.
            return self.blank._replace(seed=self.job.seeds[ids])
        return self._runs(ids, self.blank.state, self.blank.outcome)

    def _without_finished(
        self, members: np.ndarray, blocks: Sequence[Block], live: np.ndarray
    ) -> tuple[np.ndarray, Sequence[Block]]:
        """Drop the blocks that have finished, or repack the live runs if that leaves fewer."""
        busy = np.flatnonzero(live.reshape(members.shape).any(axis=1))
        packed = np.flatnonzero(live)[self._in_blocks(int(live.sum()))]
        if len(packed) == len(busy):
            return members[busy], [blocks[place] for place in busy.tolist()]
        together = _gather(blocks)
        return members.ravel()[packed], [_take(together, index) for index in packed]

    def _advance(
        self, members: np.ndarray, blocks: Sequence[Block], taken: int
    ) -> tuple[Sequence[Block], int]:
        steps, every = self.job.limits[:2]
        stride = max(1, self.pace // len(blocks))
        until = min(steps, taken + stride, (taken // every + loop.RECORDS) * every)
        began = time.perf_counter()
        # All are queued before any is awaited, so the device never waits for Python.
        with self.turn:
            advanced = [self.advance(block, *self.shared, *_span(taken, until)) for block in blocks]
            blocks, histories = zip(*advanced, strict=True)
            jax.block_until_ready([block.outcome.status for block in blocks])
        for ids, history in zip(members, histories, strict=True):
            self.records.extend(ids, taken, until, history)
        done = (until - taken) * len(blocks)
        self.pace = int(done * PATIENCE / (time.perf_counter() - began))
        return blocks, until


def _span(taken: int, until: int) -> tuple[np.int32, np.int32]:
    return np.int32(taken), np.int32(until)


def _round_down(value: float, dtype: np.dtype) -> np.ndarray:
    with np.errstate(over="ignore"):
        rounded = np.asarray(value, dtype)
    return rounded if float(rounded) <= value else np.nextafter(rounded, dtype.type(-np.inf))
