"""Share a sweep between processes: as independent shards, or joined by `jax.distributed`."""

import contextlib
import ipaddress
import os
import re
import socket
import warnings
from typing import Any, NamedTuple

import jax

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.engine.hardware import Hardware

SCHEDULERS = {
    "slurm": ("SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"),
    "ompi": ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
}
"""The variables that give a process's rank, the number of processes, and its rank on its host."""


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
    """Start `jax.distributed`, with every address given, so that it looks for no cluster itself.

    Args:
        coordinator: The "host:port" of process 0, which listens on that address alone.
        shard: This process's number, and how many there are.
        scheduler: Whose environment variables give whatever the other two leave out.
    """
    if coordinator is not None and not re.fullmatch(r".+:\d{1,5}", coordinator):
        raise InputError(f"--coordinator must be HOST:PORT, not {coordinator!r}.")
    local_devices, hosts = None, 1
    if scheduler is not None:
        checks.choice("scheduler", scheduler, SCHEDULERS)
        rank, size, local_rank = (int(_variable(name)) for name in SCHEDULERS[scheduler])
        shard, local_devices = shard or Shard(rank, size), [local_rank]
        hosts = int(os.environ.get("SLURM_STEP_NUM_NODES", 1))
        coordinator = coordinator or (_slurm_address if scheduler == "slurm" else _ompi_address)()
    if shard is None or coordinator is None:
        raise InputError("--coordinator needs --shard I/N, this process's place, or --scheduler.")
    if shard.part == 0:
        _check_reachable(coordinator, hosts)
    # Runs exchange nothing, so no port is opened for collectives. And SIGTERM should still stop us.
    jax.config.update("jax_cpu_collectives_implementation", None)
    jax.config.update("jax_enable_preemption_service", False)
    jax.distributed.initialize(
        coordinator_address=coordinator,
        coordinator_bind_address=coordinator,
        process_id=shard.part,
        num_processes=shard.parts,
        local_device_ids=local_devices,
        cluster_detection_method="deactivate",
    )


def _variable(name: str) -> str:
    if name not in os.environ:
        raise InputError(
            f"The job's processes could not be found ({name} is not set). Start this command with "
            "the scheduler's launcher, such as srun."
        )
    return os.environ[name]


def _port(job: int) -> int:
    """One of the last 4,096 ports, so that jobs on one host seldom meet."""
    return 2**16 - 2**12 + job % 2**12


def _slurm_address() -> str:
    """The first host of a list such as "node[07-09],gpu1" or "rack[1-2]n[3,5]"."""
    first = re.sub(r"\[(\d+)[^\]]*\]", r"\1", _variable("SLURM_STEP_NODELIST")).split(",")[0]
    return f"{first}:{_port(int(_variable('SLURM_JOB_ID')))}"


def _ompi_address() -> str:
    """The launcher's first address, from a URI such as "1531576320.0;tcp://10.0.0.1:34911"."""
    uri = os.environ.get("OMPI_MCA_orte_hnp_uri", "")  # noqa: SIM112
    if not (found := re.match(r"(\d+)\..*?tcp(?:://([\d.]+)|6://\[([\w:]+))", uri)):
        raise InputError(
            "This Open MPI does not say where the first process is, as versions from 5 do not. "
            "Add --coordinator HOST:PORT."
        )
    return f"{found[2] or f'[{found[3]}]'}:{_port(int(found[1]) >> 12)}"


def _check_reachable(coordinator: str, hosts: int) -> None:
    """Many systems resolve a host's own name to 127.0.1.1, where no other host could reach it."""
    host = coordinator.rpartition(":")[0].strip("[]")
    try:
        found = {each[4][0] for each in socket.getaddrinfo(host, None)}
    except socket.gaierror as error:
        raise InputError(f"The coordinator's host {host!r} is unknown: {error}.") from None
    is_meant = host == "localhost" or host in found
    if is_meant or not all(ipaddress.ip_address(each).is_loopback for each in found):
        return
    message = (
        f"On this host, {host} means {min(found)}, which other hosts cannot reach. To join "
        "several hosts, give --coordinator this host's IP address on their network."
    )
    if hosts > 1:
        raise InputError(message)
    warnings.warn(message, stacklevel=2)
