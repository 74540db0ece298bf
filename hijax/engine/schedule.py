"""Drive many runs through the compiled loop: in blocks, on every core, dropping finished ones."""

import contextlib
import dataclasses
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from hijax.algorithms.protocol import Algorithm, Status
from hijax.engine import compiling, loop
from hijax.engine.arrays import as_arrays
from hijax.engine.hardware import Hardware
from hijax.engine.lapack import one_blas_thread
from hijax.engine.loop import Block
from hijax.engine.own_code import Code
from hijax.engine.records import Records
from hijax.engine.steps import Limits
from hijax.problems.functions import PythonFunction
from hijax.problems.problem import Problem

WAVE, WAVE_BYTES = 16, 2**26
"""The most blocks, and bytes of them, that a thread holds. It merges them as runs finish."""

PATIENCE = 0.25
"""Seconds between looks at a wave, so that progress shows and Ctrl-C is heard."""

TESTED_AT_ONCE = 64


@dataclasses.dataclass(frozen=True)
class Job:
    """Runs that share one compile. Run i is `seeds[i]` of one algorithm on one problem.

    Attributes:
        code: What the algorithms and the problems have in common.
        algorithms: Prepared algorithms that differ only in their numbers.
        problems: Problems that differ only in their data.
        block: Runs to a compiled call.
        is_per_run: Whether each run carries its problem even if there is only one, so that the
            job shares the compile of one with several.
    """

    code: Code
    algorithms: Sequence[Algorithm]
    problems: Sequence[Problem]
    seeds: np.ndarray
    algorithm_of: np.ndarray
    problem_of: np.ndarray
    limits: Limits
    dtype: np.dtype
    hardware: Hardware
    block: int
    is_per_run: bool = False


def execute(job: Job, on_progress: Callable[[float], None] = lambda runs: None) -> Records:
    """Carry out a job. `on_progress` is told of each further share of work, counted in runs."""
    driver = _fitting_driver(job, on_progress)
    job = driver.job
    threads, count = job.hardware.threads, len(job.seeds)
    blocks = -(-count // job.block)
    most = int(np.clip(max(WAVE_BYTES, job.hardware.workspace) // driver.held_bytes, 1, WAVE))
    rounds = -(-blocks // (threads * most))
    size = job.block * -(-blocks // (threads * rounds))
    waves = [np.arange(first, min(first + size, count)) for first in range(0, count, size)]
    steps, every, *_ = job.limits
    records = Records(count, steps, every, driver.outcome)
    began = time.perf_counter()
    with one_blas_thread:
        job.hardware.share_out(partial(driver.run_wave, records), waves, driver.cancelled)
    records.compile_seconds, records.seconds = driver.compile_seconds, time.perf_counter() - began
    if job.problems[0].test is not None:
        records.test_loss = _test_losses(job, records.weights)
    return records


def first_costs(job: Job) -> tuple[float, float, float]:
    """The mean cost of a block's start and of its first step, and the seconds spent compiling."""
    job = dataclasses.replace(job, limits=job.limits._replace(every=1))
    driver = _fitting_driver(job, lambda runs: None)
    members = _in_rows(len(job.seeds), driver.job.block)
    records = Records(len(job.seeds), 1, 1, driver.outcome)
    with one_blas_thread, precision(job.dtype):
        device = job.hardware.devices[0]
        (block,), (history,) = driver.advance(device, [driver.unstarted(members[0], device)], 0, 1)
        records.finish(members[0], jax.tree.map(np.asarray, block.outcome))
    start, then = np.nan_to_num(driver.fetched(history, 2)["cost"][:2].mean(axis=1))
    return float(start), float(then - start), driver.compile_seconds


def program_of(job: Job, device: Any) -> compiling.Program:
    """What `execute` would compile for a device, which need not be attached."""
    with precision(job.dtype):
        return compiling.advancing(
            job.code, *_Inputs(job).examples, job.dtype, device, job.hardware
        )


def precision(dtype: np.dtype) -> Any:
    """JAX's setting for `dtype`, which belongs to the thread that enters it."""
    return jax.enable_x64(dtype == np.float64)


def _fitting_driver(job: Job, on_progress: Callable[[float], None]) -> "_Driver":
    """A footprint is only a guess, so a block too large for an accelerator is made smaller."""
    driver, room = _Driver(job, on_progress), 4 * job.hardware.workspace
    while not job.hardware.is_cpu and job.block > 1 and driver.peak_bytes > room:
        job = dataclasses.replace(job, block=max(1, job.block * room // (2 * driver.peak_bytes)))
        spent, driver = driver.compile_seconds, _Driver(job, on_progress)
        driver.compile_seconds += spent
    return driver


def _test_losses(job: Job, weights: np.ndarray) -> np.ndarray:
    losses = np.empty(len(weights), job.dtype)
    order = np.argsort(job.problem_of, kind="stable")
    counts = np.bincount(job.problem_of, minlength=len(job.problems))
    size = TESTED_AT_ONCE if counts.max() > 8 else 1
    with precision(job.dtype):
        for problem, runs in zip(job.problems, np.split(order, counts.cumsum()), strict=False):
            leaves = jax.device_put(_leaves(problem, job.dtype), job.hardware.devices[0])
            for batch in runs[_in_rows(len(runs), size)]:
                program = compiling.testing(job.code, weights[batch], leaves, job.hardware)
                losses[batch] = program(weights[batch], leaves)
    return losses


def _leaves(tree: Any, dtype: np.dtype) -> list[np.ndarray]:
    return jax.tree.leaves(as_arrays(tree, dtype))


def _stack(trees: Sequence[Any], dtype: np.dtype) -> list[np.ndarray]:
    return [np.stack(each) for each in zip(*(_leaves(t, dtype) for t in trees), strict=True)]


def _in_rows(count: int, size: int) -> np.ndarray:
    """Indices below `count`, `size` to a row. The last is padded with copies."""
    return np.minimum(np.arange(-(-count // size) * size), count - 1).reshape(-1, size)


def _take(tree: Any, index: np.ndarray) -> Any:
    return jax.tree.map(lambda leaf: leaf[index], tree)


def _library(leaf: Any) -> Any:
    """NumPy, which compiles nothing, unless a state's leaf is a random key."""
    return jax.numpy if jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key) else np


def _gather(trees: Sequence[Any]) -> Any:
    return jax.tree.map(lambda *leaves: _library(leaves[0]).concatenate(leaves), *trees)


class _Inputs:
    """A job's algorithms and problems as arrays."""

    def __init__(self, job: Job) -> None:
        self.job, self.algorithms = job, _stack(job.algorithms, job.dtype)
        several = job.is_per_run or len(job.problems) > 1
        self.own_problems = _stack(job.problems, job.dtype) if several else None
        problem = None if several else _leaves(job.problems[0], job.dtype)
        self.examples = (
            self.block(np.zeros(job.block, int)),
            (problem, job.limits.in_dtype(job.dtype)),
        )

    def block(self, ids: np.ndarray) -> Block:
        algorithms = _take(self.algorithms, self.job.algorithm_of[ids])
        problems = _take(self.own_problems, self.job.problem_of[ids])
        return Block(algorithms, problems, self.job.seeds[ids])


class _Driver:
    def __init__(self, job: Job, on_progress: Callable[[float], None]) -> None:
        self.job, self.on_progress, self.inputs = job, on_progress, _Inputs(job)
        self.cancelled = threading.Event()
        first, shared = self.inputs.examples
        self.programs, self.shared, self.blank = {}, {}, {}
        began = time.perf_counter()
        with precision(job.dtype):
            for device in job.hardware.devices:
                program = compiling.advancing(
                    job.code, first, shared, job.dtype, device, job.hardware
                )
                state, outcome = jax.tree.map(_zeros, (program.block.state, program.block.outcome))
                blank = first._replace(state=state, outcome=outcome)
                self.programs[device] = program
                self.shared[device], self.blank[device] = jax.device_put((shared, blank), device)
        self.compile_seconds = time.perf_counter() - began
        self.outcome, self.stride = program.block.outcome, program.stride
        self.held_bytes, self.peak_bytes = program.held_bytes, program.peak_bytes
        task = job.problems[0].train
        is_python = isinstance(task, PythonFunction)
        self.raising: Any = task.call.raising if is_python else contextlib.nullcontext  # type: ignore[attr-defined]
        # How many steps of one block take PATIENCE, as last measured.
        self.pace = 1 if is_python else 4 * WAVE

    def run_wave(self, records: Records, worker: Hardware, wave: np.ndarray) -> None:
        (device,), (steps, every, *_) = worker.devices, self.job.limits
        members = wave[_in_rows(len(wave), self.job.block)]
        taken, credited = 0, 0.0
        with precision(self.job.dtype):
            blocks: Sequence[Block] = [self.unstarted(ids, device) for ids in members]
            while not self.cancelled.is_set():
                span = min(self.pace // len(blocks), loop.RECORDS * every - taken % every)
                until = min(steps, taken + max(span // self.stride, 1) * self.stride)
                blocks, histories = self.advance(device, blocks, taken, until)
                for ids, history in zip(members, histories, strict=True):
                    made = 1 + -(-until // every) - taken // every
                    records.extend(ids, taken, until, self.fetched(history, made))
                outcome, taken = _gather([block.outcome for block in blocks]), until
                live = outcome.status == Status.RUNNING
                records.finish(members.ravel()[~live], _take(outcome, ~live))
                left = len(np.unique(members.ravel()[live]))
                done = len(wave) - left * (1 - taken / max(steps, 1))
                self.on_progress(done - credited)
                if not left:
                    return
                (members, blocks), credited = self._without_finished(members, blocks, live), done

    def advance(
        self, device: Any, blocks: Sequence[Block], taken: int, until: int
    ) -> tuple[Sequence[Block], Sequence[Any]]:
        program, span = self.programs[device], (np.int32(taken), np.int32(until))
        began = time.perf_counter()
        # All are queued before any is awaited, so the device never waits for Python.
        with program.turn, self.raising():
            advanced = [program.advance(block, *self.shared[device], *span) for block in blocks]
            blocks, histories = zip(*advanced, strict=True)
            jax.block_until_ready([block.outcome.status for block in blocks])
        self.pace = int((until - taken) * len(blocks) * PATIENCE / (time.perf_counter() - began))
        return blocks, histories

    def fetched(self, history: jax.Array, records: int) -> dict[str, np.ndarray]:
        """Each curve as `(record, run)`, with at least the first `records`."""
        if not self.job.hardware.is_cpu:  # each length compiles a slice, so there are only a few
            history = history[: 1 + (1 << max(records - 2, 0).bit_length())]
        curves = np.asarray(history).swapaxes(0, 1)
        return dict(zip(sorted(self.outcome.curves), curves, strict=True))

    def unstarted(self, ids: np.ndarray, device: Any) -> Block:
        blank = self.blank[device]
        if len(self.job.algorithms) == len(self.job.problems) == 1:
            # Sending each setting to the device again would take longer than a short run.
            return blank._replace(seed=self.job.seeds[ids])
        return self.inputs.block(ids)._replace(state=blank.state, outcome=blank.outcome)

    def _without_finished(
        self, members: np.ndarray, blocks: Sequence[Block], live: np.ndarray
    ) -> tuple[np.ndarray, Sequence[Block]]:
        """Drop the blocks that have finished, or repack the live runs if that leaves fewer."""
        busy = np.flatnonzero(live.reshape(members.shape).any(axis=1))
        packed = np.flatnonzero(live)[_in_rows(int(live.sum()), self.job.block)]
        if len(packed) == len(busy):
            return members[busy], [blocks[place] for place in busy.tolist()]
        together = _gather(blocks)
        return members.ravel()[packed], [_take(together, index) for index in packed]


def _zeros(shape: Any) -> Any:
    return _library(shape).zeros(shape.shape, shape.dtype)
