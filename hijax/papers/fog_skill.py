"""The skill of forecasts of a rare event, with intervals from resampling whole days."""

from typing import NamedTuple

import numpy as np

from hijax.analysis.statistics import RESAMPLES, TAILS, Estimate


class Forecast(NamedTuple):
    """For each seed and hour, a score that is higher for fog, and whether it raises the alarm."""

    score: np.ndarray
    alarm: np.ndarray


class DayBootstrap:
    """Scores on the hours as observed (first) and on each resample of their days.

    Hours of one day are alike, so resampling hours would make the intervals far too narrow. All
    forecasts meet the same resamples, so their scores can be subtracted.
    """

    def __init__(self, day: np.ndarray, fog: np.ndarray) -> None:
        days, self._day = np.unique(day, return_inverse=True)
        self._fog = np.asarray(fog, bool)
        chances = np.full(len(days), 1 / len(days))
        drawn = np.random.default_rng(0).multinomial(len(days), chances, RESAMPLES)
        self._times_drawn = np.vstack([np.ones(len(days)), drawn])

    def skill(self, forecast: Forecast) -> dict[str, np.ndarray]:
        """Each measure as `(seed, resample)`."""
        hits = np.array([self._count(alarm & self._fog) for alarm in forecast.alarm])
        alarms = np.array([self._count(alarm) for alarm in forecast.alarm])
        events = self._count(self._fog)
        return {
            "Average precision": np.array([self._average_precision(s) for s in forecast.score]),
            "Hit rate": _share(hits, events),
            "False-alarm ratio": _share(alarms - hits, alarms),
            "Critical success index": _share(hits, events + alarms - hits),
        }

    def _count(self, hours: np.ndarray) -> np.ndarray:
        return self._times_drawn @ np.bincount(self._day, hours)

    def _average_precision(self, score: np.ndarray) -> np.ndarray:
        """The mean, over foggy hours, of the share of fog among the hours that score as high."""
        thresholds, level = np.unique(-score[self._fog], return_inverse=True)
        first_passed = np.searchsorted(thresholds, -score)
        hours, foggy = np.zeros((2, self._times_drawn.shape[1], len(thresholds) + 1))
        np.add.at(hours, (self._day, first_passed), 1)
        np.add.at(foggy, (self._day[self._fog], level), 1)
        hours, foggy = self._times_drawn @ hours, self._times_drawn @ foggy
        precision = _share(foggy.cumsum(axis=1), hours.cumsum(axis=1))
        return _share((precision * foggy).sum(axis=1), foggy.sum(axis=1))


def over_days(resampled: np.ndarray) -> Estimate:
    """The observed value, which comes first, and the percentile interval of the rest."""
    return Estimate(float(resampled[0]), *np.quantile(resampled[1:], TAILS).tolist())


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1)
