"""How a sweep is cut into blocks and chunks, and whether it fits."""

import dataclasses
import math
import shutil
from pathlib import Path

import jax
import numpy as np

from hijax.core.errors import InputError, size_text
from hijax.core.machine import check_memory
from hijax.engine import results
from hijax.engine.hardware import Hardware
from hijax.engine.own_code import Code
from hijax.engine.request import check_problems
from hijax.engine.schedule import Job, first_costs
from hijax.engine.steps import Limits
from hijax.sweeps.grid import Group

CHUNK_WORK = 2**33
"""Multiply-adds to a chunk: a few seconds of one core."""

CHUNK_BYTES = 2**25
"""The size of a chunk's results, unless an accelerator has room for more."""

OVERHEAD_ROWS = 12
"""Drawing and moving an individual takes about as long as evaluating it on this many rows."""

FUNCTION_BLOCK = 16
"""A function's work is not known, and studies have few seeds, so its whole blocks stay small."""


@dataclasses.dataclass(frozen=True)
class Batching:
    """How one group's runs execute. Nothing here depends on what remains to be done.

    Attributes:
        seeds: How many were asked for.
        hardware: Each of its threads works on a chunk of its own.
    """

    group: Group
    code: Code
    seeds: int
    shards: int
    limits: Limits
    dtype: np.dtype
    hardware: Hardware

    @property
    def runs(self) -> int:
        return self.seeds * len(self.group.algorithms)

    @property
    def run_bytes(self) -> int:
        return results.bytes_per_run(self.limits, self.group.problem.dim, self.dtype)

    @property
    def _most_runs(self) -> int:
        own = jax.tree.leaves(self.group.per_seed and self.group.problem)
        held = self.run_bytes + self.dtype.itemsize * sum(map(np.size, own))
        return max(1, max(CHUNK_BYTES, self.hardware.workspace // 4) // held)

    @property
    def _one_thread(self) -> Hardware:
        return dataclasses.replace(self.hardware, threads=1)

    @property
    def block(self) -> int:
        """A CPU's small block is always whole, so a seed rounds alike in a sweep of any length."""
        on_cpu, group = self.hardware.is_cpu, self.group
        share = math.ceil(self.runs / self.shards)
        runs = self._most_runs if on_cpu else min(self._most_runs, share)
        if on_cpu and group.problem.net is None:
            runs = min(runs, FUNCTION_BLOCK)
        return self._one_thread.block_size(runs, group.algorithms[0], group.problem, self.dtype)

    def job(self, members: np.ndarray, seeds: np.ndarray, hardware: Hardware) -> Job:
        """Each of `seeds` with the algorithm at that place in the group."""
        used, algorithm_of = np.unique(members, return_inverse=True)
        problems, problem_of = [self.group.problem], np.zeros_like(members)
        if self.group.per_seed:
            problems, problem_of = self.group.per_seed.of_seeds(seeds)
            check_problems([self.group.problem, *problems])
        return Job(
            code=self.code,
            algorithms=[self.group.algorithms[member] for member in used],
            problems=problems,
            seeds=seeds,
            algorithm_of=algorithm_of,
            problem_of=problem_of,
            is_per_run=bool(self.group.per_seed),
            limits=self.limits,
            dtype=self.dtype,
            hardware=hardware,
            block=self.block,
        )

    def chunk_runs(self, seeds: int, groups: int, may_compile: bool) -> tuple[int, float]:
        """The runs to a chunk for so many new seeds, and the seconds that compiling took."""
        if self.group.problem.calls_python:  # every call must count, and any may take long
            return 1, 0.0
        start, step, compile_seconds = self._tried() if may_compile else self._guessed()
        cost = min(start + self.limits.steps * max(step, 1), self.limits.budget)
        work = max(cost, 1) * self.group.problem.dim * (self.group.problem.rows + OVERHEAD_ROWS)
        # With a target runs end early, and several blocks let those that are left merge.
        least = self.block * (8 if self.limits.target > -np.inf and self.block > 1 else 1)
        size = max(self.block, min(max(int(CHUNK_WORK / work), least), self._most_runs))
        # Equal parts for every thread of every shard, unless there are groups enough to share out.
        runs, workers = seeds * len(self.group.algorithms), self.hardware.threads * self.shards
        workers = 1 if groups >= 8 * workers else workers
        size = math.ceil(runs / (workers * math.ceil(runs / (workers * size))))
        size = size if size < self.block else self.block * math.ceil(size / self.block)
        return size, compile_seconds

    def _tried(self) -> tuple[float, float, float]:
        """One step of one block shows the costs, and refuses states too large for all threads."""
        members = np.linspace(0, len(self.group.algorithms) - 1, self.block).astype(int)
        return first_costs(self.job(members, np.zeros(self.block, np.uint32), self.hardware))

    def _guessed(self) -> tuple[float, float, float]:
        problem = self.group.problem
        passes = self.group.algorithms[0].footprint(problem) / problem.footprint
        return passes, passes, 0.0

    def check_memory(self) -> None:
        """Refuse a group whose chunks would not fit."""
        held = min(self.runs, self.hardware.threads * max(self.block, self._most_runs))
        check_memory(
            3 * held * self.run_bytes,  # as recorded, as trimmed and as a file
            "The history of one chunk on each thread",
            "Thin it with every, or take fewer steps.",
        )


def check_disk(path: Path, runs: int, needed: int) -> None:
    """Refuse, with the estimate, results that would not fit beside those already in `path`."""
    needed -= sum(file.stat().st_size for file in path.glob("chunk-*.nc"))
    existing = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    free = shutil.disk_usage(existing).free
    if needed > free:
        raise InputError(
            f"The results of {runs:,} runs would take about {size_text(needed)} of disk, and "
            f"{size_text(free)} is free in {existing}. Thin the history with every, take "
            "fewer seeds, or use another disk."
        )
