"""One method's runs as plain arrays, and what can be read off their histories."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from hijax.algorithms.protocol import Status
from hijax.analysis.statistics import failures_last
from hijax.core.errors import InputError

Axis = Literal["step", "cost"]


@dataclass(frozen=True)
class Runs:
    """The histories of one method, a row for each run.

    Attributes:
        loss: The curve under study, `(run, record)`.
        cost: The cost spent, `(run, record)`.
        step: The step of each record.
        stopped_at: The steps that each run took.
        status: Why each run stopped.
        target: The loss that the runs were told to stop at, if any.
    """

    loss: np.ndarray
    cost: np.ndarray
    step: np.ndarray
    stopped_at: np.ndarray
    status: np.ndarray
    target: float | None = None

    @classmethod
    def of(cls, result: "xr.Dataset | Self", curve: str = "loss") -> Self:
        """The finished runs of a result, pooled over its seeds and any folds."""
        if isinstance(result, cls):
            return result
        if not isinstance(result, xr.Dataset):
            raise InputError(f"Expected a result of hijax.run, not a {type(result).__name__}.")
        if (labels := cell_labels(result)).dims:
            raise InputError(
                f"This result holds a sweep's cells along {', '.join(map(str, labels.dims))}, "
                "which must not be pooled. Pick one with .sel, or give compare the whole sweep."
            )
        lacking = {curve, "cost", "status", "stopped_at"} - set(result.data_vars)
        if lacking:
            raise InputError(f"The result has no {sorted(lacking)}. Pass one from hijax.run.")
        order, records = result["status"].dims, result.sizes["step"]
        loss, cost = (
            result[name].transpose(*order, "step").values.reshape(-1, records)
            for name in (curve, "cost")
        )
        stopped_at = result["stopped_at"].transpose(*order).values.ravel()
        status = result["status"].values.ravel()
        step, target = result["step"].values, result.attrs.get("target")
        runs, finished = cls(loss, cost, step, stopped_at, status, target), status != Status.RUNNING
        return runs if finished.all() else runs[finished]

    def __len__(self) -> int:
        return len(self.loss)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        loss, cost = self.loss[rows], self.cost[rows]
        stopped_at, status = self.stopped_at[rows], self.status[rows]
        return type(self)(loss, cost, self.step, stopped_at, status, self.target)

    @property
    def final_loss(self) -> np.ndarray:
        """The loss at the end of each run."""
        return failures_last(self.loss[:, -1])

    @property
    def diverged(self) -> np.ndarray:
        """Whether each run diverged."""
        return self.status == Status.DIVERGED

    @property
    def cut_off(self) -> np.ndarray:
        """Whether each run was ended by a limit, so that more cost might have improved it."""
        return np.isin(self.status, [Status.MAX_STEPS, Status.BUDGET])

    def spent(self, axis: Axis = "cost") -> np.ndarray:
        """The cost or the steps that each run spent in all."""
        return self.cost[:, -1] if axis == "cost" else self.stopped_at

    def loss_at(self, cost: ArrayLike) -> np.ndarray:
        """Each run's last recorded loss within a cost, or within each of several.

        Before a run's first record its loss is infinite.
        """
        limits = np.asarray(cost)
        if limits.ndim:
            records = np.array([row.searchsorted(limits, side="right") for row in self.cost])
        else:
            records = np.count_nonzero(self.cost <= limits, axis=1, keepdims=True)
        loss = failures_last(np.take_along_axis(self.loss, records - 1, axis=1))
        return np.where(records > 0, loss, np.inf).reshape(len(self), *limits.shape)

    def to_target(self, target: float, axis: Axis = "cost") -> np.ndarray:
        """The cost or the steps at each run's first record at or under `target`, else infinity."""
        reached = self.loss <= target
        rows, first = np.arange(len(self)), reached.argmax(axis=1)
        if axis == "cost":
            spent = self.cost[rows, first]
        else:
            spent = np.minimum(self.step[first], self.stopped_at)
        return np.where(reached[rows, first], spent, np.inf)


def cell_labels(result: xr.Dataset) -> xr.DataArray:
    """The name of each cell of a sweep, over the dimensions that vary."""
    return result["label"].squeeze(drop=True) if "label" in result.coords else xr.DataArray("Runs")


def by_label(result: xr.Dataset) -> dict[str, Runs]:
    """The finished runs of each distinct cell of a sweep."""
    # One read for all cells, since each chunk holds some runs of every cell.
    cells = result[["loss", "cost", "status", "stopped_at"]].compute()
    labels, methods = cell_labels(cells), {}
    if "problem" in labels.dims:
        raise InputError("Losses on different problems cannot be ranked. Use .sel(problem=...).")
    for index, label in np.ndenumerate(labels.values):
        if label not in methods:  # A setting that an algorithm lacks repeats its runs.
            methods[str(label)] = Runs.of(cells.isel(dict(zip(labels.dims, index, strict=True))))
    return methods
