"""Results as xarray datasets."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from hijax.algorithms.protocol import Status
from hijax.engine.records import Records
from hijax.engine.steps import Limits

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
    if records.test_loss is not None:
        variables["test_loss"] = variable(records.test_loss)
    times = {"seconds": records.seconds, "compile_seconds": records.compile_seconds}
    return xr.Dataset(variables, {**axes, "step": records.steps}, {**attrs, **times})


def bytes_per_run(limits: Limits, dim: int, dtype: np.dtype) -> int:
    """The size of one run's result, allowing for one curve beside the loss and the cost."""
    records = math.ceil(limits.steps / limits.every) + 1
    return records * 8 + (2 * records + dim) * dtype.itemsize + 32


def with_facts(
    result: xr.Dataset, facts: Sequence[Mapping[str, Any]], dims: tuple[str, ...]
) -> xr.Dataset:
    """`result` with each fact as an attribute or, if it varies along `dims`, as a coordinate."""
    for name in facts[0]:
        values = [each[name] for each in facts]
        if len(set(values)) > 1:
            known = [np.nan if value is None else value for value in values]
            shape = [result.sizes[dim] for dim in dims]
            result = result.assign_coords({name: (dims, np.reshape(known, shape))})
        elif values[0] is not None:
            result = result.assign_attrs({name: values[0]})
    return result
