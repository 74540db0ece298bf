import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from hijax.papers.fog_skill import DayBootstrap, Forecast, over_days


def test_counts_by_hand():
    fog, alarm = np.array([1, 1, 1, 1, 0, 0, 0]), np.array([[1, 1, 1, 0, 1, 1, 0]], bool)
    skill = DayBootstrap(np.arange(7), fog).skill(Forecast(alarm * 1.0, alarm))
    observed = {name: values[0, 0] for name, values in skill.items()}
    assert observed["Hit rate"] == 3 / 4
    assert observed["False-alarm ratio"] == 2 / 5
    assert observed["Critical success index"] == 3 / 6


def test_average_precision_is_scikit_learns_with_ties_and_on_resamples():
    random = np.random.default_rng(0)
    day, fog = random.integers(30, size=500), random.random(500) < 0.1
    score = np.round(fog + random.normal(size=(1, 500)), 1)
    days = DayBootstrap(day, fog)
    found = days.skill(Forecast(score, score > 0))["Average precision"][0]
    assert found[0] == pytest.approx(average_precision_score(fog, score[0]))
    weights = days._times_drawn[7, day]
    assert found[7] == pytest.approx(average_precision_score(fog, score[0], sample_weight=weights))


def test_repeating_each_hour_does_not_narrow_an_interval():
    random = np.random.default_rng(0)
    fog, score = random.random(60) < 0.3, random.normal(size=(1, 60))

    def hit_rate(hours):
        repeated = np.repeat(score, hours, axis=1)
        days = DayBootstrap(np.repeat(np.arange(60), hours), np.repeat(fog, hours))
        return over_days(days.skill(Forecast(repeated, repeated > 0))["Hit rate"][0])

    assert hit_rate(24) == pytest.approx(hit_rate(1))
