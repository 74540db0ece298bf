"""Results as xarray datasets."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import psutil
import xarray as xr

from hijax.algorithms.protocol import Status
from hijax.core.errors import InputError
from hijax.engine.loop import Limits
from hijax.engine.records import Records

STATUS_FLAGS = {
    "flag_values": np.array(list(Status), np.int8),
    "flag_meanings": " ".join(status.name.lower() for status in Status),
}


def to_dataset(records: Records, axes: Mapping[str, Any], attrs: Mapping[str, Any]) -> xr.Dataset:
    """The records of runs that lie in row-major order over `axes`: each name's coordinates."""
    shape = tuple(len(values) for values in axes.values())

    def variable(values: np.ndarray, *inner: str) -> tuple[Any, ...]:
        return (*axes, *inner), values.reshape(*shape, *values.shape[1:])

    curves = records.curves()
    order = dict.fromkeys(["loss", "cost", *curves])
    variables = {name: variable(curves[name], "step") for name in order} | {
        "weights": variable(records.weights, "weight"),
        "status": (*variable(records.status), STATUS_FLAGS),
        "stopped_at": variable(records.stopped_at),
    }
    return xr.Dataset(variables, {**axes, "step": records.steps}, dict(attrs))


def bytes_per_run(limits: Limits, dim: int, dtype: np.dtype) -> int:
    """The size of one run's result, allowing for one curve beside the loss and the cost."""
    return (3 * (math.ceil(limits.steps / limits.every) + 1) + dim) * dtype.itemsize + 32


def check_memory(needed: int, what: str, remedy: str, free: int | None = None) -> None:
    """Refuse, with the estimate, what would not fit in the bytes `free`: by default the host's."""
    free = psutil.virtual_memory().available if free is None else free
    if needed > free:
        raise InputError(
            f"{what} would take about {needed / 2**30:,.1f} GiB of memory, and "
            f"{free / 2**30:,.1f} GiB is free. {remedy}"
        )
