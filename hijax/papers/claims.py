"""Claims, and the rules that judge them from runs."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hijax.analysis import statistics
from hijax.analysis.pairs import SIGNIFICANCE
from hijax.analysis.statistics import Estimate

Verdict = Literal["holds", "fails", "inconclusive"]
NOT_IN_PAPER = "not tested"


class Evidence(NamedTuple):
    """What was measured, on how many runs, and the verdict that `rule` draws from it."""

    measured: str
    estimate: Estimate
    runs: int
    verdict: Verdict
    rule: str


class Claim(NamedTuple):
    """A statement, what the paper reports about it, and our evidence."""

    claim: str
    paper: str
    evidence: Evidence


def exceeds(estimate: Estimate, threshold: float) -> Verdict:
    """Whether an interval lies above `threshold`, below it, or across it."""
    if estimate.low > threshold:
        return "holds"
    return "fails" if estimate.high < threshold else "inconclusive"


def usually(happened: ArrayLike, what: str) -> Evidence:
    """Judge a claim that something happens, from whether it did in each run."""
    share, runs = statistics.success_rate(happened), np.size(happened)
    measured = (
        f"{np.count_nonzero(happened):,} of {runs:,} runs {what} "
        f"({100 * share.low:.1f} to {100 * share.high:.1f} %)"
    )
    rule = (
        "A claim that something happens holds if the 95 % Wilson interval of the share of runs "
        "in which it does lies above one half, and fails if it lies below."
    )
    return Evidence(measured, share, runs, exceeds(share, 0.5), rule)


def beats(contests: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Evidence:
    """Judge a claim that, in every named pair of samples, the first tends to be the lower."""
    chances = [statistics.probability_of_improvement(*pair) for pair in contests.values()]
    p_values = statistics.holm([statistics.rank_test(*pair) for pair in contests.values()])
    verdicts = [exceeds(chance, 0.5) for chance in chances]
    verdict: Verdict = "holds" if set(verdicts) == {"holds"} else "inconclusive"
    # Many contests are many chances to lose one by luck, so a loss must survive the correction.
    if any(v == "fails" and p < SIGNIFICANCE for v, p in zip(verdicts, p_values, strict=True)):
        verdict = "fails"
    (name, pair), weakest = min(zip(contests.items(), chances, strict=True), key=lambda c: c[1])
    measured = f"P(win) is {weakest:.2f} {name}"
    if len(contests) > 1:
        measured += f", the lowest of {len(contests)}"
    rule = (
        "A claim that one method beats others holds if the 95 % interval of every probability of "
        "improvement, P(win), lies above one half. It fails if one lies below and its "
        "Holm-corrected Mann–Whitney p-value is under 0.05."
    )
    return Evidence(measured, weakest, min(map(np.size, pair)), verdict, rule)
