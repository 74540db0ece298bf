"""Statistics, figures and reports. Everything here takes results and runs nothing."""

from hijax.analysis.comparison import Comparison, compare
from hijax.analysis.pairs import compare_samples
from hijax.analysis.ranks import Ranks, rank_methods
from hijax.analysis.runs import Runs
from hijax.analysis.statistics import (
    Estimate,
    expected_running_time,
    holm,
    interquartile_mean,
    median,
    probability_of_improvement,
    solved_by,
    success_rate,
    wilson,
)

__all__ = [
    "Comparison",
    "Estimate",
    "Ranks",
    "Runs",
    "compare",
    "compare_samples",
    "expected_running_time",
    "holm",
    "interquartile_mean",
    "median",
    "probability_of_improvement",
    "rank_methods",
    "solved_by",
    "success_rate",
    "wilson",
]
