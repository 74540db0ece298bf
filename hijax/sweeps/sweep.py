"""`hijax.sweep`: algorithms × settings × seeds, in chunks that outlive a kill."""

import dataclasses
import numbers
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sized
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np
import xarray as xr

from hijax.core.errors import InputError
from hijax.engine import own_code, request, results
from hijax.engine.hardware import Hardware
from hijax.engine.progress import progress_bar
from hijax.engine.schedule import execute
from hijax.sweeps import load, sizing
from hijax.sweeps.cluster import Shard
from hijax.sweeps.folder import MANIFEST, Chunk, Folder, locked
from hijax.sweeps.grid import expand, to_json
from hijax.sweeps.identity import difference, identify


def sweep(
    algorithm: Any,
    problem: Any,
    grid: Mapping[str, Any] | None = None,
    seeds: int | Iterable[int] = 1,
    steps: int | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    dtype: Any = "float64",
    target: float | None = None,
    budget: float | None = None,
    every: int = 1,
    shard: str | tuple[int, int] | None = None,
    progress: bool | None = None,
    hardware: Hardware | None = None,
) -> xr.Dataset:
    """Run every algorithm, with every combination of settings, once for each seed.

    Numbers share one compile; each size or choice compiles once. The arguments that are not
    described here are those of `hijax.run`.

    Args:
        algorithm: An algorithm or a function that makes one. A list of them, or a dictionary by
            name, adds an `algorithm` dimension.
        problem: A problem or a function that makes one. A list or dictionary of them adds a
            `problem` dimension.
        grid: For each setting, a list of its values or a dictionary of them by name. A setting is
            any that `with_settings` takes, an argument of one of the functions, or a problem's
            `hidden` or `penalty`. An algorithm that lacks it runs once for all its values.
        out: A folder that receives the runs as they finish. The same call resumes, more seeds
            extend the sweep, and any other change is refused.
        shard: "I/N" or `(I, N)`: do only that share, as one of N independent jobs. Processes
            that `jax.distributed` has joined share the work without it.

    Returns:
        What `hijax.run` returns, with a dimension for each grid key and a `label` for each cell.
        See `hijax.load` for large and unfinished sweeps.

    Examples:
        >>> grid = {"bp_probability": [0.0, 0.5, 1.0], "hidden": [3, 6]}
        >>> result = hijax.sweep(hijax.hi(), hijax.problems.xor(), grid, seeds=100, steps=50)
        >>> medians = result.loss.isel(step=-1).median("seed")
    """
    plan = Sweep(
        algorithm, problem, grid, seeds, steps, dtype, target, budget, every, shard, hardware
    )
    if out is not None:
        return load.read_small(plan.result(plan.fill(Path(out), progress)))
    if shard is not None:
        raise InputError("shard needs out, the folder that all the shards fill.")
    results.check_memory(
        plan.bytes,
        f"The history of {plan.runs:,} runs",
        "Thin it with every=, take fewer steps or seeds, or store it with out=.",
    )
    with tempfile.TemporaryDirectory() as scratch:
        return plan.result(plan.fill(Path(scratch), progress, kept=False)).load()


@dataclasses.dataclass
class Sweep:
    """The arguments of `sweep`, checked and planned."""

    algorithm: Any
    problem: Any
    grid: Mapping[str, Any] | None
    seeds: Any
    steps: int | None = None
    dtype: Any = "float64"
    target: float | None = None
    budget: float | None = None
    every: int = 1
    shard: Any = None
    hardware: Any = None

    def __post_init__(self) -> None:
        self.stopping = request.Stopping(self.steps, self.target, self.budget, self.every)
        self.dtype = request.float_dtype(self.dtype)
        self.hardware = self.hardware or Hardware.find()
        self.joined = self.shard is None and jax.distributed.is_initialized()
        self.shard = Shard.of(
            (jax.process_index(), jax.process_count()) if self.shard is None else self.shard
        )
        # Seeds are only counted here, so that too many are refused before they are listed.
        if not isinstance(self.seeds, numbers.Integral | range):
            self.seeds = request.seed_array(self.seeds)
        count = len(self.seeds) if isinstance(self.seeds, Sized) else int(self.seeds)
        self.cells = expand(self.algorithm, self.problem, self.grid, self.stopping.steps)
        common = count, self.shard.parts, self.stopping.limits, self.dtype, self.hardware
        self.batchings = [sizing.Batching(group, *common) for group in self.cells.groups]
        self.runs = sum(batching.runs for batching in self.batchings)
        self.bytes = sum(batching.runs * batching.run_bytes for batching in self.batchings)

    def fill(self, path: Path, progress: bool | None, kept: bool = True) -> Folder:
        """Do this shard's chunks that `path` lacks. Only a `kept` folder records the code."""
        self._check_room(path)
        self.seeds = request.seed_array(self.seeds)
        folder = self._enter(path, kept)
        chunks = folder.chunks_with(self.seeds)
        # By seed, so that an unfinished sweep has some runs of every group.
        own = chunks[self.shard.part :: self.shard.parts]
        own.sort(key=lambda chunk: chunk.seed_places.start)
        if self.joined:  # each then helps the others, so all end together with the whole result
            own = list(dict.fromkeys([*own, *reversed(chunks)]))
        pending = [chunk for chunk in own if not chunk.read()]
        runs, left = (sum(chunk.runs for chunk in each) for each in (own, pending))
        with progress_bar("Sweep", runs, progress, done=runs - left) as advance:
            self._work_through(folder, pending, advance)
        return folder

    def result(self, folder: Folder) -> xr.Dataset:
        """The runs of the seeds that `fill` was asked for, not yet read."""
        whole = load.assemble(folder, folder.chunks_with(self.seeds))
        return whole if np.array_equal(whole.seed, self.seeds) else whole.sel(seed=self.seeds)

    def _check_room(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give a folder for the sweep.")
        for batching in self.batchings:
            batching.check_memory()
        sizing.check_disk(path, self.runs, self.bytes)

    def _enter(self, path: Path, kept: bool) -> Folder:
        """The folder, with all our seeds planned. Nothing is written until each group compiles."""
        for group in self.cells.groups:
            own_code.check(group.algorithms[0], group.problem, self.dtype)
        identity = identify(self.cells, self.stopping, self.dtype, code=kept)
        labels = [group.labels for group in self.cells.groups]

        def current() -> Folder:
            folder = Folder.open(path) or Folder(path, identity, self.cells.places, labels, [])
            if change := difference(folder.identity, identity):
                raise InputError(f"{path} holds another sweep: {change}. Use another folder.")
            return folder

        folder = current()
        if not (count := len(folder.lacks(self.seeds))):
            return folder
        with ThreadPoolExecutor(self.hardware.threads) as pool:  # groups compile side by side
            chunk_runs = list(pool.map(lambda group: group.chunk_runs(count), self.batchings))
        with locked(path / MANIFEST, wait=True):
            folder = current()  # another command may have got here first
            if len(new := folder.lacks(self.seeds)):
                folder = folder.with_batch(new, chunk_runs)
                folder.save()
        return folder

    def _work_through(
        self, folder: Folder, pending: list[Chunk], advance: Callable[[float], None]
    ) -> None:
        """A chunk to a thread. One that another command holds is left to it, and tried again."""
        cancelled = threading.Event()

        def on_progress(runs: float) -> None:
            if cancelled.is_set():
                raise CancelledError
            advance(runs)

        def attempt(chunk: Chunk) -> Chunk | None:
            try:
                with locked(chunk.path, wait=False):
                    if chunk.read():
                        on_progress(chunk.runs)
                    else:
                        chunk.write(self._compute(folder, chunk, on_progress))
            except filelock.Timeout:
                return chunk
            return None

        with ThreadPoolExecutor(self.hardware.threads) as pool:
            try:
                while pending := list(filter(None, pool.map(attempt, pending))):
                    time.sleep(0.2)
            finally:
                cancelled.set()

    def _compute(
        self, folder: Folder, chunk: Chunk, on_progress: Callable[[float], None]
    ) -> xr.Dataset:
        batching, runs = self.batchings[chunk.group], np.arange(chunk.first, chunk.stop)
        places, members = np.divmod(runs, chunk.width)
        job = batching.job(members, folder.seeds[places])
        records = execute(job, on_progress)
        records.trim()
        attributes = {
            "identity": to_json(folder.identity),
            "device": self.hardware.devices[0].device_kind,
            "devices": len(self.hardware.devices),
            "block": job.block,
            **request.VERSIONS,
        }
        result = results.to_dataset(records, {"run": runs}, attributes)
        return result.assign_coords(seed=("run", job.seeds), cell=("run", members.astype(np.int32)))
