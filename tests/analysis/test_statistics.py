import numpy as np
import pytest
from scipy import integrate, stats

from hijax import analysis
from hijax.analysis import statistics
from hijax.core.errors import InputError

INF = float("inf")


def test_expected_running_time_charges_failures_to_the_successes():
    assert analysis.expected_running_time([10, 30, 100, 100], [1, 1, 0, 0]).value == 120


def test_expected_running_time_without_a_success_is_bounded_below():
    estimate = analysis.expected_running_time([100] * 30, [False] * 30)
    assert estimate == pytest.approx((INF, 100 / 0.113513, INF), rel=1e-5)


def test_share_solved_never_counts_a_failure():
    shares = analysis.solved_by([10, 30, INF, np.nan], [9, 10, 30, INF])
    assert shares.tolist() == [0, 0.25, 0.5, 0.5]


@pytest.mark.parametrize("failure", [INF, np.nan])
def test_interquartile_mean_ranks_a_failure_last(failure):
    value, low, high = analysis.interquartile_mean([1, 2, 3, failure, 4, 5, 6, 7])
    assert (value, high) == (4.5, INF)
    assert 1 < low < 4.5


@pytest.mark.parametrize(
    ("successes", "expected"), [(0, (0, 0, 0.113513)), (15, (0.5, 0.331541, 0.668459))]
)
def test_wilson(successes, expected):
    assert analysis.wilson(successes, 30) == pytest.approx(expected, abs=1e-6)


def test_holm():
    assert analysis.holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])
    assert analysis.holm([0.5, 0.01], family=10) == pytest.approx([1, 0.1])


def test_quantiles_match_numpy_and_survive_infinity():
    values, levels = np.random.default_rng(0).normal(size=(17, 3)), [0.01, 0.25, 0.5, 0.9]
    expected = np.quantile(values, levels, axis=0, method="weibull")
    np.testing.assert_allclose(statistics.quantiles(values, levels), expected)
    assert statistics.quantiles([1, 2, INF], [0.5, 0.6, 0.9]).tolist() == [2, INF, INF]


def test_the_closed_form_median_interval_is_the_bootstraps():
    values = np.random.default_rng(0).normal(size=401)
    resampled = stats.bootstrap((values,), np.median, method="percentile", rng=0)
    assert analysis.median(values)[1:] == pytest.approx(resampled.confidence_interval, abs=0.015)


def test_probability_of_improvement_counts_pairs():
    first, second = np.random.default_rng(0).choice([1, 2, 3, INF], (2, 40))
    pairs = (first[:, None] < second) + 0.5 * (first[:, None] == second)
    assert analysis.probability_of_improvement(first, second).value == pytest.approx(pairs.mean())


def test_few_runs_settle_nothing():
    assert analysis.median([1, 2, 3]) == analysis.interquartile_mean([1, 2, 3]) == (2, -INF, INF)
    assert analysis.probability_of_improvement([1, 2, 3], [4, 5, 6]).low < 0.5
    assert analysis.probability_of_improvement([1], [2]) == (1, 0, 1)
    assert analysis.expected_running_time([7], [True]) == (7, 0, INF)


def test_runs_that_all_fail_tie():
    assert analysis.median([INF] * 9) == analysis.interquartile_mean([INF] * 9) == (INF,) * 3
    assert analysis.probability_of_improvement([INF] * 9, [INF] * 9).value == 0.5
    assert statistics.rank_test([INF] * 9, [INF] * 9) == 1


def test_impossible_samples_are_refused():
    with pytest.raises(InputError, match="empty"):
        analysis.median([])
    with pytest.raises(InputError, match="successes"):
        analysis.wilson(4, 3)


def running_time(rng, size):
    needed = rng.exponential(100, size)  # Without memory, so restarts leave the mean at 100.
    return analysis.expected_running_time(np.minimum(needed, 120), needed <= 120)


def success_rate_error(rng, size):
    rate = rng.random()  # Counts are whole, so coverage at any one rate swings about 95 %.
    return np.subtract(analysis.success_rate(rng.random(size) < rate), rate)


SIMULATIONS = {
    "median": (lambda rng, size: analysis.median(rng.lognormal(size=size)), 1),
    "interquartile mean": (
        lambda rng, size: analysis.interquartile_mean(rng.lognormal(size=size)),
        2 * integrate.quad(stats.lognorm(1).ppf, 0.25, 0.75)[0],
    ),
    "success rate": (success_rate_error, 0),
    "expected running time": (running_time, 100),
    "probability of improvement": (
        lambda rng, size: analysis.probability_of_improvement(
            rng.normal(0, 1, size), rng.normal(1, 2, size)
        ),
        stats.norm.cdf(1 / np.sqrt(5)),
    ),
}


@pytest.mark.parametrize("size", [30, 2000])
@pytest.mark.parametrize("name", SIMULATIONS)
def test_intervals_cover_93_to_97_percent(name, size, monkeypatch):
    # Smaller than in use, for speed; 2,000 runs then go through the stand-in for large samples.
    monkeypatch.setattr(statistics, "LARGEST_RESAMPLED", 100)
    monkeypatch.setattr(statistics, "RESAMPLES", 399)
    (estimate, truth), rng = SIMULATIONS[name], np.random.default_rng(0)
    _, low, high = np.array([estimate(rng, size) for _ in range(1000)]).T
    assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= 0.97


def test_the_interquartile_mean_of_few_runs_gets_a_widened_interval():
    """By hand, for ten runs: 2 Φ(√(10 / 9) × 2.262) − 1 = 0.983."""
    sample = np.random.default_rng(0).normal(size=10)
    expected = stats.bootstrap(
        (sample,),
        lambda values, axis: stats.trim_mean(values, 0.25, axis),
        confidence_level=0.983,
        method="percentile",
        rng=1,
    ).confidence_interval
    found = statistics.interquartile_mean(sample)
    assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=0.06)
