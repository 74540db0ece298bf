"""One method's runs as plain arrays, and what can be read off their histories."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from hijax.algorithms.protocol import Status
from hijax.analysis.provenance import Origin, fact, problem_dims
from hijax.analysis.statistics import failures_last
from hijax.core.errors import InputError

Axis = Literal["step", "cost"]

READ = ("loss", "cost", "status", "stopped_at", "test_loss")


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
        test_loss: Each run's final loss on the test rows, if there are any.
        fold: Which of a list of problems each run was on.
        steps: The most steps that they were allowed, if that is known. Likewise `budget`.
        follows_limits: Whether the method plans its steps by those limits.
        algorithm: Its settings, as JSON.
        origin: The problem, if the result says.
        seconds: The time that a run took on average, if that is known.
        minimum: The least loss that the problem has, if that is known.
    """

    loss: np.ndarray
    cost: np.ndarray
    step: np.ndarray
    stopped_at: np.ndarray
    status: np.ndarray
    target: float | None = None
    test_loss: np.ndarray | None = None
    fold: np.ndarray | None = None
    steps: int | None = None
    budget: float | None = None
    follows_limits: bool = False
    algorithm: str | None = None
    origin: Origin | None = None
    seconds: float | None = None
    minimum: float | None = None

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
        fold = result["status"].isel(seed=0) if "seed" in order else result["status"]
        fold = fold.copy(data=np.arange(fold.size).reshape(fold.shape))
        each = {name: result[name] for name in READ[2:] if name in result} | {"fold": fold}
        given = ("target", "steps", "budget", "algorithm")
        facts: dict[str, Any] = {name: result.attrs.get(name) for name in given}
        facts |= {
            name: array.broadcast_like(result["status"]).transpose(*order).values.ravel()
            for name, array in each.items()
        }
        if np.isnan(facts.get("test_loss", 0)).all():  # only other problems of its sweep have one
            del facts["test_loss"]
        runs = cls(
            loss,
            cost,
            result["step"].values,
            **facts,
            follows_limits=bool(np.any(fact(result, "follows_limits"))),
            origin=Origin.of(result),
            seconds=_seconds_per_run(result),
            minimum=_minimum(result),
        )
        finished = runs.status != Status.RUNNING
        return runs if finished.all() else runs[finished]

    def __len__(self) -> int:
        return len(self.loss)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        names = ("loss", "cost", "stopped_at", "status", "test_loss", "fold")
        arrays = {name: getattr(self, name) for name in names}
        return replace(self, **{k: v[rows] for k, v in arrays.items() if v is not None})

    def distinct(self) -> Self:
        """The runs, with one for all the seeds of a problem on which the seed changes nothing."""
        fold = np.zeros(len(self), int) if self.fold is None else self.fold
        kept = np.ones(len(self), bool)
        for rows in (np.flatnonzero(fold == each) for each in np.unique(fold)):
            final = self.final_loss[rows]
            if np.isfinite(final[0]) and (final == final[0]).all():
                alike = all(
                    (curve[rows] == curve[rows[0]]).all() for curve in (self.loss, self.cost)
                )
                kept[rows[1:]] = not alike
        return self if kept.all() else self[kept]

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
        """Whether each run was ended by a limit, so that more cost might have improved it.

        One that took all its own epochs has the same status as one that took all the run's steps.
        """
        limit = next(each for each in (self.steps, self.budget, 0) if each is not None)
        out_of_steps = (self.status == Status.MAX_STEPS) & (self.stopped_at >= np.floor(limit))
        return out_of_steps | (self.status == Status.BUDGET) | self._is_truncated

    @property
    def _is_truncated(self) -> np.ndarray:
        return self.stopped_at > self.step[-1]

    @property
    def allowed(self) -> float:
        """The cost up to which every run is known: infinite if all ended by themselves."""
        had_it_all = (self.status == Status.BUDGET) & ~self._is_truncated
        known = np.where(had_it_all & (self.budget is not None), self.budget or 0, self.spent())
        return float(np.min(known, where=self.cut_off, initial=np.inf))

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

    def loss_range(self, cost: float) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that each run's loss at `cost` can have been.

        They differ where the cost falls between two records with unrecorded steps between them.
        """
        rows, loss = np.arange(len(self)), self.loss_at(cost)
        after = np.count_nonzero(self.cost <= cost, axis=1).clip(max=len(self.step) - 1)
        between = (self.cost[rows, after - 1] < cost) & (cost < self.cost[rows, after])
        other = np.where(
            between & self._skipped(after), failures_last(self.loss[rows, after]), loss
        )
        return np.minimum(loss, other), np.maximum(loss, other)

    def earliest_to_target(self, target: float) -> np.ndarray:
        """The least that each run's `to_target` would be, had every step been recorded."""
        needed = self.to_target(target)
        if self.target is not None and self.target >= target:  # a stop is always recorded
            return needed
        first = (self.loss <= target).argmax(axis=1)
        before = self.cost[np.arange(len(self)), first - 1]
        return np.where(self._skipped(first), np.nextafter(before, np.inf), needed)

    def _skipped(self, record: np.ndarray) -> np.ndarray:
        """Whether each run took unrecorded steps just before a record of its own."""
        taken = np.minimum(self.step[record], self.stopped_at) - self.step[record - 1]
        return (record > 0) & (taken > 1)


def _minimum(result: xr.Dataset) -> float | None:
    values = np.unique(np.asarray(fact(result, "problem_minimum"), float))
    return float(values[0]) if len(values) == 1 and np.isfinite(values[0]) else None


def _seconds_per_run(result: xr.Dataset) -> float | None:
    if "label" in result.coords:
        return json.loads(result.attrs.get("seconds_per_run", "{}")).get(result["label"].item())
    return result.attrs.get("seconds_per_run")


def cell_labels(result: xr.Dataset) -> xr.DataArray:
    """The name of each cell of a sweep, over the dimensions that vary."""
    return result["label"].squeeze(drop=True) if "label" in result.coords else xr.DataArray("Runs")


def by_label(result: xr.Dataset) -> dict[str, Runs]:
    """The finished runs of each distinct cell of a sweep."""
    # One read for all cells, since each chunk holds some runs of every cell.
    cells = result[[name for name in READ if name in result]].compute()
    labels, methods = cell_labels(cells), {}
    if dims := [dim for dim in problem_dims(cells) if dim in labels.dims]:
        raise InputError(
            f"Losses on different problems cannot be ranked. Use .sel({dims[0]}=...), or hijax "
            "report, which takes each problem on its own."
        )
    for index, label in np.ndenumerate(labels.values):
        if label not in methods:  # A setting that an algorithm lacks repeats its runs.
            methods[str(label)] = Runs.of(cells.isel(dict(zip(labels.dims, index, strict=True))))
    return methods


def method_name(label: str, problem: xr.Dataset, dims: Iterable[str]) -> str:
    """A cell's label, less the parts that say which `problem` along those `dims` it is."""
    padded = f", {label}, "
    for dim in dims:
        value = problem[dim].item()
        # Among floats, a whole number was labelled as it was given.
        spellings = (
            [value, int(value)] if isinstance(value, float) and value.is_integer() else [value]
        )
        for spelling in spellings:
            padded = padded.replace(f", {dim.removesuffix('_setting')}={spelling}, ", ", ")
    return padded[2:-2] or "Runs"
