"""Several methods over several problems: what is kept of each problem, and the tables of all."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hijax.analysis import statistics
from hijax.analysis.comparison import Comparison
from hijax.analysis.pairs import SIGNIFICANCE, Sample, duel
from hijax.analysis.ranks import Ranks, rank_methods
from hijax.analysis.runs import Runs
from hijax.core.errors import unknown_name

POINTS, MOST_RUNS = 100, 1000

TARGETS = np.logspace(2, -8, 51)
"""COCO's distances above a known minimum."""

SHARES = np.logspace(0, -4, 21)
"""Without a known minimum, targets lie these shares of the way from the best loss to the first."""


class Record(NamedTuple):
    """One method on one problem. Errors are losses, less the problem's minimum if that is known.

    Attributes:
        errors: Each run's, at the equal cost. Those under the target count as the target.
        test: Each run's test loss, if those can be ranked.
        curve: The median error at each of the problem's `costs`.
        solved: The share of all pairs of a run and a target that is solved by each of those.
    """

    errors: Sample
    test: Sample | None
    curve: np.ndarray
    solved: np.ndarray
    seconds: float | None
    spent: float


class Standing(NamedTuple):
    """What a study needs of one problem's comparison, which is far less than its histories."""

    problem: str
    costs: np.ndarray
    has_minimum: bool
    records: dict[str, Record]

    @classmethod
    def of(cls, problem: str, comparison: Comparison, names: Mapping[str, str]) -> "Standing":
        """`names` gives each of the comparison's methods its name in the study."""
        methods = {names[label]: runs.distinct() for label, runs in comparison.methods.items()}
        minimum = next(iter(methods.values())).minimum
        first = min(max(min(r.cost[:, 0].min() for r in methods.values()), 1), comparison.cost)
        spacings = (
            spaced(first, comparison.cost, POINTS) for spaced in (np.geomspace, np.linspace)
        )
        costs = np.union1d(*spacings)
        floor = -np.inf if comparison.target is None else comparison.target
        losses = {name: _at_costs(runs, costs) for name, runs in methods.items()}
        targets = _targets(list(losses.values()), minimum, floor)

        def record(runs: Runs, history: np.ndarray) -> Record:
            final = runs.loss_at(comparison.cost), *runs.loss_range(comparison.cost)
            reached = len(targets) - targets.searchsorted(np.minimum.accumulate(history, axis=1))
            return Record(
                errors=Sample(*(np.maximum(each, floor) - (minimum or 0) for each in final)),
                test=None if comparison.test_pairs is None else Sample.exact(runs.test_loss),  # type: ignore[arg-type]
                curve=np.maximum(statistics.quantiles(history, 0.5), floor) - (minimum or 0),
                solved=reached.mean(axis=0) / len(targets),
                seconds=runs.seconds,
                spent=float(np.mean(runs.spent())),
            )

        records = {name: record(runs, losses[name]) for name, runs in methods.items()}
        return cls(problem, costs, minimum is not None, records)


def _at_costs(runs: Runs, costs: np.ndarray) -> np.ndarray:
    return runs[statistics.evenly_spaced(np.arange(len(runs)), MOST_RUNS)].loss_at(costs)


def _targets(histories: list[np.ndarray], minimum: float | None, floor: float) -> np.ndarray:
    """In rising order, and none under the `floor` at which runs were stopped."""
    if minimum is not None:
        targets = minimum + TARGETS
    else:
        losses = np.concatenate(histories)
        best = np.min(losses, where=np.isfinite(losses), initial=np.finfo(float).max)
        firsts = np.max(losses, axis=1, where=np.isfinite(losses), initial=best)
        targets = best + SHARES * (np.median(firsts) - best)
    return np.unique(np.maximum(targets, floor))


@dataclass(frozen=True)
class Study:
    """The methods that have runs on every problem, set against one another.

    Attributes:
        reference: The method whose wins, ties and losses are counted; by default the best.
    """

    standings: Sequence[Standing]
    reference: str | None = None

    def __post_init__(self) -> None:
        if self.reference is not None and self.reference not in self.methods:
            raise unknown_name("reference", self.reference, self.methods)

    @functools.cached_property
    def methods(self) -> list[str]:
        """In the sweep's order."""
        first, *rest = self.standings
        return [name for name in first.records if all(name in each.records for each in rest)]

    @functools.cached_property
    def is_tested(self) -> bool:
        """Whether methods are ranked by their test loss."""
        return all(each.records[self.methods[0]].test for each in self.standings)

    @property
    def measure(self) -> str:
        """What is ranked, in words."""
        has_minima = all(each.has_minimum for each in self.standings)
        return "test loss" if self.is_tested else "error" if has_minima else "loss"

    def sample(self, standing: Standing, method: str) -> Sample:
        """Each run's `measure`."""
        record = standing.records[method]
        return record.test if self.is_tested and record.test else record.errors

    def quantile(self, level: float) -> pd.DataFrame:
        """A quantile of the `measure`, with a row for each problem and a column for each method."""
        rows = [
            [
                float(statistics.quantiles(self.sample(each, name).read, level))
                for name in self.methods
            ]
            for each in self.standings
        ]
        return pd.DataFrame(rows, [each.problem for each in self.standings], self.methods)

    @functools.cached_property
    def ranks(self) -> Ranks:
        """By the median on each problem."""
        return rank_methods(self.quantile(0.5))

    @property
    def leader(self) -> str:
        """The `reference`, or the method with the best mean rank."""
        return self.reference or str(self.ranks.mean.index[0])

    @functools.cached_property
    def outcomes(self) -> pd.DataFrame:
        """By problem and rival: 1 where the `leader` is better, -1 where worse, and else 0."""
        rivals = [name for name in self.methods if name != self.leader]
        # Where the data chose the leader, the correction must count every pair.
        family = len(rivals) if self.reference else len(self.ranks.pairs)
        rows = []
        for each in self.standings:
            duels = [duel(self.sample(each, self.leader), self.sample(each, n)) for n in rivals]
            is_real = statistics.holm([p_value for _, p_value in duels], family) < SIGNIFICANCE
            rows.append(is_real * np.sign([chance.value - 0.5 for chance, _ in duels]).astype(int))
        return pd.DataFrame(rows, [each.problem for each in self.standings], rivals)

    def tally(self, rival: str) -> tuple[int, int, int]:
        """The problems on which the `leader` beats `rival`, is not told from it, and loses."""
        wins, ties, losses = (int((self.outcomes[rival] == sign).sum()) for sign in (1, 0, -1))
        return wins, ties, losses

    def summary(self) -> pd.DataFrame:
        """A row for each method, best first."""
        rows = []
        for name, rank in self.ranks.mean.items():
            records = [each.records[name] for each in self.standings]
            tally = "" if name == self.leader else " / ".join(map(str, self.tally(name)))
            seconds = [record.seconds for record in records]
            rows.append(
                {
                    "Method": name,
                    "Mean rank": float(rank),
                    "Wins / ties / losses": tally,
                    "Targets solved": f"{100 * np.mean([r.solved[-1] for r in records]):.1f} %",
                    "Cost a run": float(np.mean([record.spent for record in records])),
                    "Seconds a run": None if None in seconds else float(np.mean(seconds)),  # type: ignore[arg-type]
                }
            )
        return pd.DataFrame(rows).dropna(axis="columns")

    def caption(self) -> str:
        """The sentences needed to read the summary."""
        p_value, gap = self.ranks.p_value, self.ranks.critical_difference
        test = "Friedman's test" if len(self.methods) > 2 else "The sign test"
        verdict = "so no method is called better than another"
        if np.isfinite(gap):
            verdict = f"and with Holm's correction a gap of {gap:.2f} in mean rank is a difference"
        return (
            f"Methods are ranked on each of {len(self.standings)} problems by their median "
            f"{self.measure} at equal cost. {test} gives p = {p_value:.2g}, {verdict}. Wins, ties "
            f"and losses are those of {self.leader} against each method, by rank-sum tests at the "
            "5 % level with Holm's correction."
        )
