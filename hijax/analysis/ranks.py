"""Ranks of several methods over several problems, by the method of Demšar (2006)."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from hijax.analysis.pairs import SIGNIFICANCE
from hijax.analysis.statistics import failures_last, holm
from hijax.core.errors import InputError


@dataclass(frozen=True)
class Ranks:
    """What `rank_methods` found.

    Attributes:
        mean: Each method's mean rank, best first. The best on a problem has rank 1.
        p_value: Of Friedman's test that all methods are alike. For two, it is the sign test.
        pairs: For each pair, the gap in mean rank, its Holm-corrected p-value, and the verdict.
        critical_difference: The least gap that is called a difference; infinite if none is.
    """

    mean: pd.Series
    p_value: float
    pairs: pd.DataFrame
    critical_difference: float

    @property
    def groups(self) -> list[tuple[int, int]]:
        """The first and last place of each longest stretch of methods that cannot be told apart."""
        different = {tuple(row) for row in self.pairs.query("Better != 'unclear'").values[:, :2]}
        names, groups = list(self.mean.index), [(-1, -1)]
        for first, name in enumerate(names):
            last = max(place for place, other in enumerate(names) if (name, other) not in different)
            if last > max(first, groups[-1][1]):
                groups.append((first, last))
        return groups[1:]


def rank_methods(values: pd.DataFrame) -> Ranks:
    """Rank methods by a table with a row for each problem and a column for each method.

    Lower values are better, and equal ones share their ranks. If Friedman's test finds a
    difference, each pair's gap in mean rank is tested, with Holm's correction over all pairs.

    Examples:
        >>> errors = pd.DataFrame({"A": [1, 1, 2], "B": [2, 3, 2], "C": [3, 2, 9]})
        >>> rank_methods(errors).mean.round(2).to_dict()
        {'A': 1.17, 'B': 2.17, 'C': 2.67}
    """
    problems, methods = values.shape
    if problems < 2 or methods < 2:
        raise InputError("Ranks need at least two problems and two methods.")
    numbers = failures_last(values.to_numpy(float))
    ranks = stats.rankdata(numbers, axis=1)
    mean = pd.Series(ranks.mean(axis=0), values.columns).sort_values(kind="stable")
    first, second = map(list, zip(*itertools.combinations(mean.index, 2), strict=True))
    gaps = mean[second].to_numpy() - mean[first].to_numpy()
    error = np.sqrt(methods * (methods + 1) / (6 * problems))
    corrected = holm(2 * stats.norm.sf(gaps / error))
    p_value = _overall_p(ranks)

    is_different = (corrected < SIGNIFICANCE) & (p_value < SIGNIFICANCE)
    # Holm's steps stop at the first gap that fails, so its threshold divides the pairs.
    untold = max(len(gaps) - int(is_different.sum()), 1)
    critical = error * stats.norm.isf(SIGNIFICANCE / untold / 2)
    critical = min(critical, gaps.min(where=is_different, initial=np.inf))
    verdicts = np.where(is_different, np.array(first, object), "unclear")
    columns = {"First": first, "Second": second, "Gap in mean rank": gaps, "Holm p": corrected}
    pairs = pd.DataFrame(columns | {"Better": verdicts})
    return Ranks(mean, p_value, pairs, float(critical if p_value < SIGNIFICANCE else np.inf))


def _overall_p(ranks: np.ndarray) -> float:
    if (ranks == ranks[:, :1]).all():
        return 1.0
    if ranks.shape[1] > 2:
        return float(stats.friedmanchisquare(*ranks.T).pvalue)
    wins, losses = (int(np.sum(ranks[:, 0] == rank)) for rank in (1, 2))
    return float(stats.binomtest(wins, wins + losses).pvalue)
