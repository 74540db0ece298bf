"""Estimates over independent runs, each with a 95 % interval.

A failed run is never dropped: it enters a sample as infinity, and NaN is read as infinity.
"""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from hijax.core.errors import InputError

TAILS = np.array([0.025, 0.975])
RESAMPLES = 1999
LARGEST_RESAMPLED = 1000


class Estimate(NamedTuple):
    """A value and its 95 % interval. A format specification applies to all three numbers."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        value, low, high = (format_number(number, spec) for number in self)
        return f"{value} [{low}, {high}]"


def format_number(number: float, spec: str = "") -> str:
    """`number` by `spec`; by default to three digits, or whole from a hundred to a billion."""
    if np.isinf(number):
        return "∞" if number > 0 else "−∞"
    return format(number, spec or (",.0f" if 100 <= abs(number) < 1e9 else ".3g"))


def failures_last(values: ArrayLike) -> np.ndarray:
    """`values` with NaN as infinity, so that a failed run ranks last."""
    return np.where(np.isnan(values), np.inf, values)


def quantiles(values: ArrayLike, levels: ArrayLike) -> np.ndarray:
    """Quantiles along the first axis, as NumPy's "weibull" method but right beside infinity."""
    ordered = np.sort(failures_last(values), axis=0)
    position = np.clip(np.asarray(levels) * (len(ordered) + 1) - 1, 0, len(ordered) - 1)
    below, above = ordered[np.floor(position).astype(int)], ordered[np.ceil(position).astype(int)]
    share = (position % 1).reshape(position.shape + (1,) * (ordered.ndim - 1))
    with np.errstate(invalid="ignore"):
        return np.where(below == above, below, (1 - share) * below + share * above)


def wilson(successes: int, trials: int) -> Estimate:
    """A success rate with Wilson's score interval.

    Examples:
        >>> f"{wilson(15, 30)}"
        '0.5 [0.332, 0.668]'
    """
    if not 0 <= successes <= trials > 0:
        raise InputError(f"successes must lie between 0 and trials > 0: got {successes}, {trials}.")
    low, high = stats.binomtest(int(successes), int(trials)).proportion_ci(method="wilson")
    return Estimate(float(successes / trials), float(low), float(high))


def success_rate(solved: ArrayLike) -> Estimate:
    """The share of true values among `solved`, with Wilson's interval."""
    return wilson(int(np.count_nonzero(solved)), np.size(solved))


def median(values: ArrayLike) -> Estimate:
    """The median with its percentile bootstrap interval.

    The median of a resample of $n$ values is the sample's quantile at a level drawn from
    Beta$((n+1)/2, (n+1)/2)$, so the interval needs no resampling. Five runs or fewer cannot
    bound a median at 95 %, and their interval is unbounded.

    Examples:
        >>> median(range(101)).value
        50.0
    """
    sample = _sample(values)
    half = (sample.size + 1) / 2
    value, low, high = quantiles(sample, [0.5, *stats.beta.ppf(TAILS, half, half)]).tolist()
    bounded = 0.5**sample.size <= TAILS[0]
    return Estimate(value, low, high) if bounded else Estimate(value, -np.inf, np.inf)


def interquartile_mean(values: ArrayLike) -> Estimate:
    """The mean of the middle half, with a percentile bootstrap interval.

    A sample of $n > m = 1000$ values is stood in for by $m$ evenly spaced quantiles, and their
    interval is narrowed by $\\sqrt{m/n}$. Five runs or fewer get an unbounded interval.

    Examples:
        >>> interquartile_mean([1, 2, 3, 4, 5, 6, 7, float("inf")]).value
        4.5

    References:
        Agarwal et al. (2021), Deep reinforcement learning at the edge of the statistical precipice.
    """
    sample = _sample(values)
    value = float(_middle_mean(sample))
    if sample.size <= 5:
        return Estimate(value, -np.inf, np.inf)
    stand_in = evenly_spaced(sample, LARGEST_RESAMPLED)
    with warnings.catch_warnings(action="ignore"):  # SciPy's own ends are NaN beside infinity.
        resampled = stats.bootstrap(
            (stand_in,), _middle_mean, n_resamples=RESAMPLES, method="percentile", rng=0
        ).bootstrap_distribution
    ends, centre = quantiles(resampled, _expanded_tails(sample.size)), _middle_mean(stand_in)
    if np.isfinite(value + centre):
        ends = value + (ends - centre) * np.sqrt(stand_in.size / sample.size)
    return Estimate(value, *ends.tolist())


def expected_running_time(cost: ArrayLike, solved: ArrayLike) -> Estimate:
    """The cost of one success when every failed run is restarted: all cost over all successes.

    The interval is Student's on the logarithm of that ratio. With no success the estimate is
    infinite, and its lower end comes from Wilson's upper bound on the success rate.

    Args:
        cost: What each run spent, up to its success or to its end.
        solved: Whether each run succeeded.

    Examples:
        >>> expected_running_time([10, 30, 100, 100], [True, True, False, False]).value
        120.0
    """
    cost, solved = np.ravel(cost).astype(float), np.ravel(solved).astype(bool)
    if not solved.any():
        return Estimate(np.inf, float(cost.mean() / success_rate(solved).high), np.inf)
    value = float(cost.sum() / solved.sum())
    if cost.size == 1 or value == 0:
        return Estimate(value, 0.0, np.inf if cost.size == 1 else 0.0)
    error = stats.sem(cost / cost.mean() - solved / solved.mean())
    return Estimate(value, *(value * np.exp(stats.t.ppf(TAILS, cost.size - 1) * error)).tolist())


def solved_by(cost_to_target: ArrayLike, costs: ArrayLike) -> np.ndarray:
    """The share of all runs solved at each of `costs`. A failure's cost to target is infinite.

    Examples:
        >>> solved_by([10, 30, float("inf"), float("inf")], [10, 30]).tolist()
        [0.25, 0.5]
    """
    sample = _sample(cost_to_target)
    solved = sample[np.isfinite(sample)]
    return np.searchsorted(solved, np.asarray(costs), side="right") / sample.size


def probability_of_improvement(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The chance that a run of `first` is lower than a run of `second`; a tie counts as half.

    The interval is Student's on the logit, with DeLong's variance. Where that variance is zero
    (the samples do not overlap, or all runs tie) it is Wilson's for the smaller sample.

    Examples:
        >>> probability_of_improvement([1, 2, 5], [2, 4, 6, 8]).value  # 9.5 of 12 pairs
        0.7916666666666666
    """
    first, second = _sample(first), _sample(second)
    beaten_by = share_below(second, among=first)
    value, fewer = float(beaten_by.mean()), min(first.size, second.size)
    if fewer == 1:
        return Estimate(value, 0.0, 1.0)
    error = np.hypot(stats.sem(beaten_by), stats.sem(share_below(first, among=second)))
    if error == 0:
        return wilson(round(value * fewer), fewer)._replace(value=value)
    spread = stats.t.ppf(TAILS, first.size + second.size - 2) * error / (value * (1 - value))
    return Estimate(value, *special.expit(special.logit(value) + spread).tolist())


def rank_test(first: ArrayLike, second: ArrayLike) -> float:
    """The two-sided Mann–Whitney p-value for two samples coming from one distribution."""
    p_value = stats.mannwhitneyu(_sample(first), _sample(second)).pvalue
    return float(np.nan_to_num(p_value, nan=1.0))  # NaN when every run ties.


def holm(p_values: ArrayLike, family: int | None = None) -> np.ndarray:
    """P-values corrected by Holm's step-down method.

    Args:
        p_values: One for each test.
        family: How many tests these were picked from, if more than were given.

    Examples:
        >>> holm([0.01, 0.04, 0.03]).round(2).tolist()
        [0.03, 0.06, 0.06]
    """
    p_values = np.asarray(p_values, float)
    order = np.argsort(p_values)
    remaining = (family or p_values.size) - np.arange(p_values.size)
    return np.minimum(np.maximum.accumulate(remaining * p_values[order]), 1)[np.argsort(order)]


def evenly_spaced(values: np.ndarray, count: int) -> np.ndarray:
    """At most `count` entries along the first axis, from the middles of equal stretches."""
    count = min(count, len(values))
    return values[((np.arange(count) + 0.5) * len(values) / count).astype(int)]


def share_below(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each value, the share of the sorted sample `among` that is lower, with ties halved."""
    lower, not_higher = np.searchsorted(among, values), np.searchsorted(among, values, "right")
    return (lower + not_higher) / (2 * among.size)


def _sample(values: ArrayLike) -> np.ndarray:
    sample = np.sort(failures_last(np.asarray(values, float)), axis=None)
    if not sample.size:
        raise InputError("A statistic needs at least one run, and the sample is empty.")
    return sample


def _middle_mean(sample: np.ndarray, axis: int = -1) -> np.ndarray:
    return stats.trim_mean(sample, 0.25, axis=axis)


def _expanded_tails(size: int) -> np.ndarray:
    """Hesterberg's (2015) levels, which undo a percentile interval's narrowness on few runs."""
    return stats.norm.cdf(np.sqrt(size / (size - 1)) * stats.t.ppf(TAILS, size - 1))
