"""The memory and cores that this process may use, which a container or a scheduler can limit."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import joblib
import psutil

from hijax.core.errors import InputError, size_text

GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

# For each version of Linux's control groups: the limit, the use, and the cache within that use.
_MEMORY_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def cores() -> int:
    """How many cores to keep busy."""
    allowed = joblib.cpu_count()  # it counts the affinity mask and a container's quota
    return min(allowed, int(os.environ.get("SLURM_CPUS_PER_TASK") or allowed))


def free_memory() -> int:
    """The bytes that are left, on the machine and under every limit on this process."""
    return min([psutil.virtual_memory().available, *_left_in_groups(), *_left_to_address()])


def check_memory(needed: int, what: str, remedy: str, free: int | None = None) -> None:
    """Refuse, with the estimate, what would not fit in the bytes `free`: by default the host's."""
    free = free_memory() if free is None else free
    if needed > free:
        raise InputError(
            f"{what} would take about {size_text(needed)} of memory, and {size_text(free)} is "
            f"free. {remedy}"
        )


def _left_in_groups() -> Iterator[int]:
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in _MEMORY_FILES:
            continue
        limit, used, cached = _MEMORY_FILES[controller]
        # A scheduler limits the job, which is a parent of the task's own group.
        for level in (Path(group), *Path(group).parents):
            folder = GROUPS / controller / level.relative_to("/")
            with contextlib.suppress(OSError, ValueError):  # no such level, or the limit "max"
                left = int((folder / limit).read_text()) - int((folder / used).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield max(left + int(counts.get(cached, 0)), 0)


def _left_to_address() -> Iterator[int]:
    """Some schedulers limit a job as `ulimit -v` does."""
    if psutil.LINUX:
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            yield max(limit - process.memory_info().vms, 0)
