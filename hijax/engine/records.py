"""Collect what runs report, as NumPy arrays with a first axis over the runs."""

from typing import Any

import numpy as np

from hijax.algorithms.protocol import MISTAKES, Status
from hijax.core.errors import InputError
from hijax.engine.loop import Outcome


def recorded_steps(steps: int, every: int) -> np.ndarray:
    """0, `every`, 2 `every` and so on, and the last step."""
    return np.append(np.arange(0, steps, every), steps)


class Records:
    """Filled by several threads, each writing its own runs.

    Attributes:
        test_loss: None unless the problem has test rows.
        seconds: The time that the runs took, without `compile_seconds`.
    """

    def __init__(self, runs: int, steps: int, every: int, shapes: Outcome) -> None:
        self.every = every
        self.steps = recorded_steps(steps, every)
        self.status = np.zeros(runs, np.int8)
        self.stopped_at = np.zeros(runs, np.int32)
        self.weights = np.empty((runs, shapes.weights.shape[1]), shapes.weights.dtype)
        self.test_loss: np.ndarray | None = None
        self.seconds = self.compile_seconds = 0.0
        dtypes = {name: self.weights.dtype for name in shapes.curves if name != "cost_rest"}
        dtypes["cost"] = np.dtype(np.float64)  # float32 cannot count past 2²⁴
        self._final = {name: np.empty(runs, dtype) for name, dtype in dtypes.items()}
        self._history = {k: np.empty((runs, len(self.steps)), v) for k, v in dtypes.items()}

    def extend(
        self, runs: np.ndarray, taken: int, until: int, history: dict[str, np.ndarray]
    ) -> None:
        """Record the steps after `taken` up to `until`, and the start if `taken` is 0."""
        first, last = taken // self.every, -(-until // self.every)
        known = int(taken > 0)
        new = {name: values[known : last + 1 - first] for name, values in history.items()}
        for name, values in _with_whole_cost(new).items():
            self._history[name][runs, first + known : last + 1] = values.T

    def finish(self, runs: np.ndarray, outcome: Outcome) -> None:
        """Record how runs ended, or raise the mistake that ended one."""
        if mistake := MISTAKES.get(Status(int(outcome.status.max(initial=0)))):
            raise InputError(mistake)
        self.status[runs] = outcome.status
        self.stopped_at[runs] = outcome.stopped_at
        self.weights[runs] = outcome.weights
        for name, values in _with_whole_cost(outcome.curves).items():
            self._final[name][runs] = values

    def trim(self) -> None:
        """Drop the records after the longest run's last step."""
        self.steps = recorded_steps(int(self.stopped_at.max()), self.every)
        for name, history in self._history.items():
            self._history[name] = np.ascontiguousarray(history[:, : len(self.steps)])

    def curves(self) -> dict[str, np.ndarray]:
        """Each curve as `(run, record)`, held at its last value once a run has stopped."""
        stopped = self.steps >= self.stopped_at[:, None]
        for name, history in self._history.items():
            np.copyto(history, self._final[name][:, None], where=stopped)
        return self._history


def _with_whole_cost(curves: dict[str, Any]) -> dict[str, np.ndarray]:
    curves = dict(curves)
    curves["cost"] = np.add(curves["cost"], curves.pop("cost_rest", 0), dtype=np.float64)
    return curves
