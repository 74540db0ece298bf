"""Share a sweep between processes: as independent shards, or joined by `jax.distributed`."""

import contextlib
import re
from typing import Any, NamedTuple

import jax

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.engine.hardware import Hardware

SCHEDULERS = ("slurm", "ompi")


class Shard(NamedTuple):
    """One of `parts` equal shares of a sweep's chunks, numbered from 0."""

    part: int = 0
    parts: int = 1

    @classmethod
    def of(cls, given: Any) -> "Shard":
        """From "I/N" or `(I, N)`. Shard N is shard 0, so they may be counted from 0 or from 1."""
        text = "/".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
        if not match or not max(int(match[1]), 1) <= int(match[2]):
            raise InputError(f"shard must be I/N with I from 0 to N, such as 0/4, not {text!r}.")
        return cls(int(match[1]) % int(match[2]), int(match[2]))


def start_devices(
    devices: int | None, shard: str | None, coordinator: str | None, scheduler: str | None
) -> tuple[Hardware, Shard | None]:
    """Start JAX for a command. Returns its hardware, and its shard if it is an independent job."""
    share = None if shard is None else Shard.of(shard)
    if devices is not None:
        with contextlib.suppress(RuntimeError):  # if JAX has started, its devices are all there is
            jax.config.update("jax_num_cpu_devices", devices)
    if coordinator is None and scheduler is None:
        return Hardware.find(devices), share
    _join(coordinator, share, scheduler)
    return Hardware.find(devices), None


def _join(coordinator: str | None, shard: Shard | None, scheduler: str | None) -> None:
    """Start `jax.distributed`. It looks for no cluster but that of a named `scheduler`.

    Args:
        coordinator: The "host:port" of process 0, which listens on that address alone.
        shard: This process's number, and how many there are.
        scheduler: Whose environment variables give whatever the other two leave out.
    """
    if scheduler is not None:
        checks.choice("scheduler", scheduler, SCHEDULERS)
    elif shard is None:
        raise InputError("--coordinator needs --shard I/N, this process's place, or --scheduler.")
    if coordinator is not None and not re.fullmatch(r".+:\d{1,5}", coordinator):
        raise InputError(f"--coordinator must be HOST:PORT, not {coordinator!r}.")
    # Runs exchange nothing, so no port is opened for collectives. And SIGTERM should still stop us.
    jax.config.update("jax_cpu_collectives_implementation", None)
    jax.config.update("jax_enable_preemption_service", False)
    try:
        jax.distributed.initialize(
            coordinator_address=coordinator,
            coordinator_bind_address=coordinator,
            process_id=shard and shard.part,
            num_processes=shard and shard.parts,
            cluster_detection_method=scheduler or "deactivate",
        )
    except (ValueError, KeyError) as error:
        raise InputError(
            f"The job's processes could not be found ({error}). Start this command with the "
            "scheduler's launcher, such as srun."
        ) from None
