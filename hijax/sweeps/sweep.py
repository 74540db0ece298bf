"""`hijax.sweep`: algorithms × settings × seeds, in chunks that outlive a kill."""

import dataclasses
import functools
import numbers
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sized
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np
import xarray as xr

from hijax.core.errors import InputError
from hijax.core.machine import check_memory
from hijax.core.programs import MOST_PROGRAMS
from hijax.core.pytree import form
from hijax.core.settings import to_json
from hijax.engine import own_code, provenance, request, results
from hijax.engine.hardware import Hardware
from hijax.engine.progress import progress_bar
from hijax.engine.schedule import execute
from hijax.sweeps import load, sizing
from hijax.sweeps.cluster import Shard
from hijax.sweeps.folder import MANIFEST, Chunk, Folder, locked
from hijax.sweeps.grid import Group, expand
from hijax.sweeps.identity import identify, refusal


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
    check_memory(
        plan.bytes,
        f"The history of {plan.runs:,} runs",
        "Thin it with every=, take fewer steps or seeds, or store it with out=.",
    )
    with tempfile.TemporaryDirectory() as scratch:
        return plan.result(plan.fill(Path(scratch), progress)).load()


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
        for group in self.cells.groups:
            self.hardware = self.hardware.suited_to(group.problem)
        common = count, self.shard.parts, self.stopping.limits, self.dtype, self.hardware
        self.batchings = [
            sizing.Batching(group, self._code(group), *common) for group in self.cells.groups
        ]
        self._compile_seconds: dict[int, float] = {}  # by group, until a chunk records it
        self.runs = sum(batching.runs for batching in self.batchings)
        self.bytes = sum(batching.runs * batching.run_bytes for batching in self.batchings)

    def _code(self, group: Group) -> own_code.Code:
        return own_code.read(group.algorithms[0], group.problem, self.dtype)

    @functools.cached_property
    def _programs(self) -> list[int]:
        """For each group, a number that those which share its compile also have."""
        seen: dict[Any, int] = {}
        keys = [(each.code.key, form(each.group.problem)[1:]) for each in self.batchings]
        return [seen.setdefault(key, len(seen)) for key in keys]

    def _in_order(self, chunks: list[Chunk]) -> list[Chunk]:
        """By seed, so that an unfinished sweep has some runs of every group.

        But only so many programs are kept, so a sweep that has more takes them a set at a time.
        """
        sets = [program // (MOST_PROGRAMS // 4) for program in self._programs]
        return sorted(chunks, key=lambda chunk: (sets[chunk.group], chunk.seed_places.start))

    def fill(self, path: Path, progress: bool | None) -> Folder:
        """Do this shard's chunks that `path` lacks."""
        self._check_room(path)
        self.seeds = request.seed_array(self.seeds)
        folder = self._enter(path)
        chunks = folder.chunks_with(self.seeds)
        own = self._in_order(chunks[self.shard.part :: self.shard.parts])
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

    @functools.cached_property
    def _problem_digests(self) -> list[str]:
        def digest(group: Group) -> str:
            if group.per_seed:
                return provenance.family_digest(group.per_seed)
            return provenance.problem_digests([group.problem])[0]

        firsts = {id(group.problem): group for group in self.cells.groups}
        digests = {key: digest(group) for key, group in firsts.items()}
        return [digests[id(group.problem)] for group in self.cells.groups]

    @functools.cached_property
    def identity(self) -> dict[str, Any]:
        """All that decides a seed's result."""
        code = [*(batching.code.digest for batching in self.batchings), *self._problem_digests]
        return identify(self.cells, self.stopping, self.dtype, code)

    def _enter(self, path: Path) -> Folder:
        """The folder, with all our seeds planned. Nothing is written until the groups compile.

        Those beyond what a process keeps are not tried, as all would then be compiled twice.
        """
        groups, identity = self.cells.groups, self.identity
        pairs = zip(groups, self._problem_digests, strict=True)
        facts = [
            provenance.facts(group.algorithms[0], group.problem, mark) for group, mark in pairs
        ]
        new = Folder(path, identity, self.cells.places, [g.labels for g in groups], [], facts)

        def current() -> Folder:
            folder = Folder.open(path) or new
            if reason := refusal(folder.identity, identity):
                raise InputError(f"{path} {reason}")
            return folder

        folder = current()
        if not (count := len(folder.lacks(self.seeds))):
            return folder
        sized = self.hardware.share_out(  # groups compile side by side
            lambda _, pair: pair[0].chunk_runs(count, len(groups), pair[1] < MOST_PROGRAMS // 2),
            zip(self.batchings, self._programs, strict=True),
            threading.Event(),
        )
        chunk_runs = [runs for runs, _ in sized]
        self._compile_seconds = {group: seconds for group, (_, seconds) in enumerate(sized)}
        with locked(path / MANIFEST, wait=True):
            folder = current()  # another command may have got here first
            if len(lacking := folder.lacks(self.seeds)):
                folder = folder.with_batch(lacking, chunk_runs)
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

        def attempt(worker: Hardware, chunk: Chunk) -> Chunk | None:
            try:
                with locked(chunk.path, wait=False):
                    if chunk.read():
                        on_progress(chunk.runs)
                    else:
                        chunk.write(self._compute(folder, chunk, worker, on_progress))
            except filelock.Timeout:
                return chunk
            return None

        while pending := list(filter(None, self.hardware.share_out(attempt, pending, cancelled))):
            time.sleep(0.2)

    def _compute(
        self, folder: Folder, chunk: Chunk, worker: Hardware, on_progress: Callable[[float], None]
    ) -> xr.Dataset:
        batching, runs = self.batchings[chunk.group], np.arange(chunk.first, chunk.stop)
        places, members = np.divmod(runs, chunk.width)
        job = batching.job(members, folder.seeds[places], worker)
        records = execute(job, on_progress)
        records.trim()
        records.compile_seconds += self._compile_seconds.pop(chunk.group, 0.0)
        attributes = {
            "identity": to_json(folder.identity),
            "device": self.hardware.devices[0].device_kind,
            "devices": len(self.hardware.devices),
            "block": job.block,
            **request.VERSIONS,
        }
        result = results.to_dataset(records, {"run": runs}, attributes)
        return result.assign_coords(seed=("run", job.seeds), cell=("run", members.astype(np.int32)))
