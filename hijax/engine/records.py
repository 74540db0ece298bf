"""Collect what runs report, as NumPy arrays with a first axis over the runs."""

import numpy as np

from hijax.algorithms.protocol import Status
from hijax.engine.loop import Outcome


def recorded_steps(steps: int, every: int) -> np.ndarray:
    """0, `every`, 2 `every` and so on, and the last step."""
    return np.append(np.arange(0, steps, every), steps)


class Records:
    """Filled by several threads, each writing its own runs."""

    def __init__(self, runs: int, steps: int, every: int, shapes: Outcome) -> None:
        self.every = every
        self.steps = recorded_steps(steps, every)
        self.status = np.zeros(runs, np.int8)
        self.stopped_at = np.zeros(runs, np.int32)
        dtype = shapes.weights.dtype
        self.weights = np.empty((runs, shapes.weights.shape[1]), dtype)
        self._final = {name: np.empty(runs, dtype) for name in shapes.curves}
        self._history = {name: np.empty((runs, len(self.steps)), dtype) for name in shapes.curves}

    def extend(
        self, runs: np.ndarray, taken: int, until: int, history: dict[str, np.ndarray]
    ) -> None:
        """Record the steps after `taken` up to `until`, and the start if `taken` is 0."""
        first, last = taken // self.every, -(-until // self.every)
        known = int(taken > 0)
        for name, values in history.items():
            new = np.asarray(values)[known : last + 1 - first]
            self._history[name][runs, first + known : last + 1] = new.T

    def finish(self, runs: np.ndarray, outcome: Outcome) -> None:
        """Record how runs ended."""
        failed = ~np.isfinite(outcome.curves["loss"])
        self.status[runs] = np.where(failed, Status.DIVERGED, outcome.status)
        self.stopped_at[runs] = outcome.stopped_at
        self.weights[runs] = outcome.weights
        for name, values in outcome.curves.items():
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
