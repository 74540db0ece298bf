"""How work is cut up for each kind of device."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import psutil

from hijax.core.errors import InputError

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
        devices: Each block of runs is sharded over these.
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
        cores = len(os.sched_getaffinity(0)) if psutil.LINUX else os.cpu_count() or 1
        return cls(tuple(devices), cores if len(devices) == 1 else 1, CPU_WORKSPACE, CPU_OPTIONS)

    @classmethod
    def accelerator(cls, devices: Sequence[Any]) -> "Hardware":
        """One block, as large as memory allows, with room for the temporaries of a step."""
        return cls(tuple(devices), 1, free_memory(devices[0]) // 32)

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
        """Runs to a block. A power of two on each device, so few sizes are ever compiled."""
        devices = len(self.devices)
        fitting = max(1, self.floats(dtype) // footprint)
        needed = -(-runs // (self.threads * devices))
        return devices * min(1 << fitting.bit_length() - 1, 1 << (needed - 1).bit_length())


def free_memory(device: Any) -> int:
    """The bytes that arrays on `device` may take."""
    stats = device.memory_stats()
    return stats["bytes_limit"] if stats else psutil.virtual_memory().available
