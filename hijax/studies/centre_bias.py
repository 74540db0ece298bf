"""Kudela's test of whether a search owes its results to optima at the centre of the box."""

from functools import partial
from typing import Any

import pandas as pd

from hijax.analysis.bias import bias_table
from hijax.problems.suites import SCALABLE, classic
from hijax.sweeps.sweep import sweep


def centre_bias(
    algorithm: Any, *, seeds: int = 20, dim: int = 30, budget: float = 50_000, **options: Any
) -> pd.DataFrame:
    """Run F1 to F13 as they are, and with their optima shifted by a tenth of the range.

    Args:
        algorithm: A search, or a list or dictionary of them, as for `hijax.sweep`.
        seeds: The runs of each search on each function.
        dim: The functions' dimension.
        budget: The evaluations that a run may spend.
        **options: More arguments of `hijax.sweep`, such as `out`.

    Returns:
        A row for each search: the geometric mean of its ratios of shifted to unshifted mean
        errors, whether that is over 10, which means that it is biased, and then each ratio.

    References:
        Kudela (2023), The evolutionary computation methods no one should use.
    """
    problems = {f"F{n}": partial(classic, n, dim) for n in range(1, SCALABLE + 1)}
    options = {"every": int(budget)} | options
    return bias_table(
        sweep(algorithm, problems, {"shift": [0.0, 0.1]}, seeds, budget=budget, **options)
    )
