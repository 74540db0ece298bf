"""How work is cut up for each kind of device."""

import dataclasses
import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax
import numpy as np

from hijax.core import machine
from hijax.core.errors import InputError

T = TypeVar("T")
U = TypeVar("U")

SKIPPED_PASSES = (
    "tree_reduction_rewriter",  # cuts each sum into windows, which do not vectorise
    "cse_barrier_expander",  # drops the barriers that keep random numbers from being recomputed
    "cpu-parallel-task-assigner",  # splits loops between cores that have their own blocks to run
    "small-while-loop-hoisting",  # hands tiny loops to an emitter that aborts at a barrier
)
CPU_OPTIONS = (
    ("xla_disable_hlo_passes", ",".join(SKIPPED_PASSES)),
    # The library's reductions would break up our fused loops. Its matmuls are worth keeping.
    ("xla_cpu_experimental_ynn_fusion_type", "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"),
    # A block's kernels are too short to be worth handing to another thread.
    ("xla_cpu_enable_concurrency_optimized_scheduler", False),
)
CPU_WORKSPACE = 2**20


@dataclasses.dataclass(frozen=True)
class Hardware:
    """Where runs execute, and in what pieces.

    Attributes:
        devices: The threads take turns at these, and a block runs on one.
        threads: How many blocks are in flight at once.
        workspace: The bytes that a block's step should touch on one device: the cache of a core,
            or a share of an accelerator's memory.
        options: XLA's compiler options.
    """

    devices: tuple[Any, ...]
    threads: int
    workspace: int
    options: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def cpu(cls, devices: Sequence[Any]) -> "Hardware":
        """Blocks that stay in cache run on one core each, so threads keep all cores busy."""
        threads = machine.cores() if len(devices) == 1 else len(devices)
        return cls(tuple(devices), threads, CPU_WORKSPACE, CPU_OPTIONS)

    @classmethod
    def accelerator(cls, devices: Sequence[Any]) -> "Hardware":
        """One block a device, as large as memory allows, with room for a step's temporaries."""
        return cls(tuple(devices), len(devices), free_memory(devices[0]) // 32)

    @classmethod
    def find(cls, devices: int | None = None) -> "Hardware":
        """The first `devices` local devices of JAX's default back end; by default all."""
        local = jax.local_devices()
        if devices is not None and not 1 <= devices <= len(local):
            raise InputError(f"devices must be from 1 to the {len(local)} found, not {devices}.")
        return (cls.cpu if local[0].platform == "cpu" else cls.accelerator)(local[:devices])

    def floats(self, dtype: Any) -> int:
        """The workspace as a number of floats."""
        return self.workspace // np.dtype(dtype).itemsize

    def block_size(self, runs: int, footprint: int, dtype: Any) -> int:
        """Runs to a block. It is a power of two, so few sizes are ever compiled."""
        fitting = max(1, self.floats(dtype) // footprint)
        needed = -(-runs // self.threads)
        return min(1 << fitting.bit_length() - 1, 1 << (needed - 1).bit_length())

    def serial(self) -> "Hardware":
        """For a Python function: one run at a time, so that it is called only for what counts."""
        return dataclasses.replace(self, devices=self.devices[:1], threads=1, workspace=0)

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
    return (device.memory_stats() or {}).get("bytes_limit") or machine.free_memory()
