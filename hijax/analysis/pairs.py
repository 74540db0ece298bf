"""Tests of named samples against one another. Lower is better."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hijax.analysis import statistics
from hijax.analysis.statistics import Estimate
from hijax.core.errors import InputError

SIGNIFICANCE = 0.05
MOST_IN_ALL_PAIRS = 8


class Sample(NamedTuple):
    """A number for each run as it was read, and the best and the worst that it can really be."""

    read: np.ndarray
    best: np.ndarray
    worst: np.ndarray

    @classmethod
    def exact(cls, values: ArrayLike) -> "Sample":
        return cls(*[np.ravel(values)] * 3)

    @property
    def is_exact(self) -> bool:
        return self.best is self.worst or np.array_equal(self.best, self.worst)


def compare_samples(samples: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Test named samples, in which lower is better, against one another.

    Every pair is tested; of more than eight samples, the best against each of the others.
    Either way Holm's correction counts all pairs, since the data chose the best. Two samples
    that each repeat one number are two observations, so neither is called better.

    Returns:
        A row for each pair: the probability that a run of the first beats a run of the second,
        the corrected p-value, and the better one if that is under 0.05.
    """
    if wide := [name for name, sample in samples.items() if np.squeeze(sample).ndim > 1]:
        raise InputError(f"The sample {wide[0]!r} must hold one number for each run, in one row.")
    return pair_table({k: Sample.exact(v) for k, v in samples.items()}, may_repeat=True)


def pair_table(samples: Mapping[str, Sample], may_repeat: bool = False) -> pd.DataFrame:
    """The table of `compare_samples`. `may_repeat` says that equal values may be one run."""
    names = ranking({name: sample.read for name, sample in samples.items()})
    pairs = list(itertools.combinations(names, 2))
    tested = pairs if len(names) <= MOST_IN_ALL_PAIRS else pairs[: len(names) - 1]
    duels = [duel(samples[first], samples[second], may_repeat) for first, second in tested]
    p_values = statistics.holm([p_value for _, p_value in duels], len(pairs))
    rows = []
    for (first, second), (chance, _), p_value in zip(tested, duels, p_values, strict=True):
        better = first if chance.value > 0.5 else second
        rows.append(
            (first, second, chance, p_value, better if p_value < SIGNIFICANCE else "unclear")
        )
    return pd.DataFrame(rows, columns=["First", "Second", "P(first wins)", "Holm p", "Better"])


def duel(first: Sample, second: Sample, may_repeat: bool = False) -> tuple[Estimate, float]:
    """The chance that `first` wins, and a p-value that holds wherever the true numbers lie."""
    if may_repeat and _repeats(first.read) and _repeats(second.read):
        first, second = Sample.exact(first.read[0]), Sample.exact(second.read[0])
    chance = statistics.probability_of_improvement(first.read, second.read)
    if first.is_exact and second.is_exact:
        return chance, statistics.rank_test(first.read, second.read)
    against, favouring = (first.worst, second.best), (first.best, second.worst)
    least, most = (statistics.probability_of_improvement(*pair) for pair in (against, favouring))
    chance = chance._replace(low=least.low, high=most.high)
    if least.value <= 0.5 <= most.value:
        return chance, 1.0
    return chance, statistics.rank_test(*(against if least.value > 0.5 else favouring))


def ranking(samples: Mapping[str, ArrayLike]) -> list[str]:
    """The names by their mean rank among all runs."""
    values = [statistics.failures_last(np.ravel(sample)) for sample in samples.values()]
    pooled = np.sort(np.concatenate(values))
    ranks = [statistics.share_below(np.sort(sample), among=pooled).mean() for sample in values]
    return [name for _, name in sorted(zip(ranks, samples, strict=True))]


def _repeats(values: np.ndarray) -> bool:
    return bool(values.size and np.isfinite(values[0]) and (values == values[0]).all())
