"""How work is cut up for each kind of device."""

import contextlib
import dataclasses
import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax
import numpy as np

from hijax.algorithms.protocol import Algorithm
from hijax.core import machine
from hijax.core.errors import InputError
from hijax.engine.loop import RECORDS
from hijax.kernels.device import tracing_for
from hijax.networks.network import Network
from hijax.problems.problem import Problem

T = TypeVar("T")
U = TypeVar("U")

SKIPPED_PASSES = (
    "tree_reduction_rewriter",  # cuts each sum into windows, which do not vectorise
    "cse_barrier_expander",  # drops the barriers that keep random numbers from being recomputed
    "cpu-parallel-task-assigner",  # splits loops between cores that have their own blocks to run
    "small-while-loop-hoisting",  # hands tiny loops to an emitter that aborts at a barrier
)
LIBRARY = "xla_cpu_experimental_ynn_fusion_type"
CPU_OPTIONS = (
    ("xla_disable_hlo_passes", ",".join(SKIPPED_PASSES)),
    # The library's reductions would break up our fused loops. Its matmuls are worth keeping.
    (LIBRARY, "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"),
    # By default XLA leaves half of an AVX-512 register empty. Other processors ignore this.
    # JAX 0.11.2 compiles L-SHADE wrongly at that width, so it keeps its default.
    ("xla_cpu_prefer_vector_width", 512 if jax.__version_info__ < (0, 11) else 256),
    # A block's kernels are too short to be worth handing to another thread.
    ("xla_cpu_enable_concurrency_optimized_scheduler", False),
)
CPU_WORKSPACE = 2**20

CPU_BLOCK = 2**12
"""The most runs to a block on a CPU, which bounds the history that it holds."""

FILLING = 2**28
"""A step that touches this many floats keeps a GPU busy for far longer than it takes to launch."""

PARTS = 8
"""Runs that fill a GPU several times go in up to this many blocks, which end as their runs do."""

ASSUMED_MEMORY = 2**32
"""The bytes of an accelerator that does not say how many it has."""


@dataclasses.dataclass(frozen=True)
class Hardware:
    """Where runs execute, and in what pieces.

    Attributes:
        devices: The threads take turns at these, and a block runs on one.
        threads: How many blocks are in flight at once.
        workspace: The bytes that a block's step should touch on one device: the cache of a core,
            or a share of an accelerator's memory.
        options: XLA's compiler options.
        platform: What the programs are tuned for. By default, the devices' own.
    """

    devices: tuple[Any, ...]
    threads: int
    workspace: int
    options: tuple[tuple[str, Any], ...] = ()
    platform: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "platform", self.platform or self.devices[0].platform)

    @classmethod
    def cpu(cls, devices: Sequence[Any]) -> "Hardware":
        """Blocks that stay in cache run on one core each, so threads keep all cores busy."""
        threads = machine.cores() if len(devices) == 1 else len(devices)
        return cls(tuple(devices), threads, CPU_WORKSPACE, CPU_OPTIONS)

    @classmethod
    def accelerator(cls, devices: Sequence[Any]) -> "Hardware":
        """Blocks that take up to an eighth of a device's memory, one at a time on each."""
        workspace = min(map(free_memory, devices)) // 8
        return cls(tuple(devices), len(devices), workspace, platform="gpu")

    @classmethod
    def find(cls, devices: int | None = None) -> "Hardware":
        """The first `devices` local devices of JAX's default back end; by default all."""
        local = jax.local_devices()
        if devices is not None and not 1 <= devices <= len(local):
            raise InputError(f"devices must be from 1 to the {len(local)} found, not {devices}.")
        return (cls.cpu if local[0].platform == "cpu" else cls.accelerator)(local[:devices])

    @property
    def is_cpu(self) -> bool:
        return self.platform == "cpu"

    def floats(self, dtype: Any) -> int:
        """The workspace as a number of floats."""
        return self.workspace // np.dtype(dtype).itemsize

    def block_size(self, runs: int, algorithm: Algorithm, problem: Problem, dtype: Any) -> int:
        """Runs to a block. It is rounded, so that few sizes are ever compiled."""
        with tracing_for(self.platform):
            footprint = algorithm.footprint(problem)
        needed = -(-runs // self.threads)
        if self.is_cpu:
            fitting = int(np.clip(self.floats(dtype) // footprint, 1, CPU_BLOCK))
            return min(1 << fitting.bit_length() - 1, 1 << (needed - 1).bit_length())
        fitting = max(1, self.floats(dtype) // (footprint + 4 * RECORDS))
        blocks = max(-(-needed // fitting), min(needed * footprint // FILLING, PARTS))
        size = -(-needed // blocks)
        grain = 1 << max(size.bit_length() - 5, 0)  # so that under a sixteenth is padding
        return min(-(-size // grain) * grain, fitting)

    def suited_to(self, problem: Problem) -> "Hardware":
        """With what a problem that holds the user's own code needs."""
        if problem.calls_python:  # one run at a time, so that it is called only for what counts
            return dataclasses.replace(self, devices=self.devices[:1], threads=1, workspace=0)
        if isinstance(problem.net, Network) and LIBRARY in dict(self.options):
            # Its narrow layers are the last axis, where only the library's loops are quick.
            options = tuple(option for option in self.options if option[0] != LIBRARY)
            return dataclasses.replace(self, options=options)
        return self

    def share_out(
        self, work: Callable[["Hardware", T], U], items: Iterable[T], failed: threading.Event
    ) -> list[U]:
        """`work(worker, item)` for each item, where a worker is one thread on one device.

        On an error or an interrupt it sets `failed`, and waits for the work that has begun.
        """
        idle: queue.SimpleQueue[Hardware] = queue.SimpleQueue()
        for device in itertools.islice(itertools.cycle(self.devices), self.threads):
            idle.put(dataclasses.replace(self, devices=(device,), threads=1))

        def on_a_worker(item: T) -> U:
            worker = idle.get()
            try:
                return work(worker, item)
            finally:
                idle.put(worker)

        with ThreadPoolExecutor(self.threads) as pool:
            try:
                return list(pool.map(on_a_worker, items))
            except BaseException:
                failed.set()
                raise


def free_memory(device: Any) -> int:
    """The bytes that arrays on `device` may take."""
    if device.platform == "cpu":
        return machine.free_memory()
    with contextlib.suppress(jax.errors.JaxRuntimeError):
        return (device.memory_stats() or {}).get("bytes_limit") or ASSUMED_MEMORY
    return ASSUMED_MEMORY
