"""Which of several methods is better, by how much, and at what cost."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from hijax.analysis import plots, statistics, style, tables
from hijax.analysis.runs import Runs, by_label
from hijax.core import checks
from hijax.core.errors import InputError

SIGNIFICANCE = 0.05
MOST_SHOWN = len(style.COLOURS)


@dataclass(frozen=True)
class Comparison:
    """What `compare` found.

    Attributes:
        methods: The runs of each method.
        cost: The cost at which they are compared.
        target: The loss that counts as a success, if any.
        scores: For each run, a number that is lower for the better of any two runs.
        summary: A row of estimates for each method.
        pairs: A row for each test, as from `compare_samples`.
    """

    methods: Mapping[str, Runs]
    cost: float
    target: float | None
    scores: Mapping[str, np.ndarray]
    summary: pd.DataFrame
    pairs: pd.DataFrame

    @functools.cached_property
    def ranking(self) -> list[str]:
        """The methods' names, best first."""
        return _ranking(self.scores)

    @property
    def shown(self) -> dict[str, Runs]:
        """The methods that the figures show: all, or eight spread from the best to the worst."""
        ranks = np.linspace(0, len(self.ranking) - 1, MOST_SHOWN).round().astype(int)
        names = {self.ranking[rank] for rank in ranks}
        return {name: runs for name, runs in self.methods.items() if name in names}

    @style.styled()
    def figures(self) -> dict[str, Figure]:
        """The figures "convergence" and, where there is a target, "solved"."""
        shown = self.shown
        figure, (by_step, by_cost) = style.panels(2)
        plots.convergence(by_step, shown, "step")
        plots.convergence(by_cost, shown, "cost")
        figures = {"convergence": figure}
        if self.target is not None:
            figures["solved"], (axes,) = style.panels()
            plots.solved_curves(axes, shown, self.target)
        for figure in figures.values():
            style.legend(figure)
        return figures

    def caption(self) -> str:
        """The sentences needed to read the summary."""
        cost = statistics.format_number(self.cost)
        text = f"Brackets hold 95 % intervals. Equal cost is {cost} forward passes."
        if any(np.median(runs.spent()) > 2 * self.cost for runs in self.methods.values()):
            text += " Some methods spent far more: to count that too, give all the same budget."
        if self.target is not None:
            text += f" A run is solved if it reached a loss of {self.target:g}, at whatever cost."
        return text

    def markdown(self) -> str:
        """The two tables, with the sentences needed to read them."""
        parts = [self.caption(), tables.as_markdown(self.summary)]
        if len(self.pairs):
            rule = "has the lower loss at equal cost"
            if self.target is not None:
                rule = f"reaches the target sooner or, if neither has by the equal cost, {rule}"
            parts += [f"One run beats another if it {rule}.", tables.as_markdown(self.pairs)]
        return "\n\n".join(parts)

    def write(self, folder: str | Path) -> list[str]:
        """Write summary.csv, pairs.csv, and as PNG and PDF the figures, whose names it returns."""
        figures = self.figures()
        style.save_figures(figures, Path(folder))
        tables.write_csv(self.summary, Path(folder) / "summary.csv")
        tables.write_csv(self.pairs, Path(folder) / "pairs.csv")
        return list(figures)


def compare(
    results: Mapping[str, xr.Dataset | Runs] | xr.Dataset,
    *,
    target: float | None = None,
    cost: float | None = None,
) -> Comparison:
    """Compare named results at equal cost, counting every failure.

    Args:
        results: What `hijax.run` returned for each method, on one problem. Or a sweep on one
            problem, whose cells are then the methods.
        target: The loss that counts as a success. By default, the runs' own target.
        cost: The cost to compare at. By default, the most that every method was allowed.

    Examples:
        >>> import hijax
        >>> problem = hijax.Problem.from_function(lambda w: (w**2).sum(), dim=3, bounds=(-1, 1))
        >>> methods = {"GA": hijax.ga(), "PSO": hijax.pso()}
        >>> results = {n: hijax.run(m, problem, seeds=20, steps=30) for n, m in methods.items()}
        >>> compare(results, target=1e-3).summary["Method"].tolist()
        ['GA', 'PSO']
    """
    if isinstance(results, xr.Dataset):
        results = by_label(results)
    if not results:
        raise InputError("results is empty. Pass at least one, as in {'GA': hijax.run(...)}.")
    methods = {str(name): Runs.of(result) for name, result in results.items()}
    if empty := [name for name, runs in methods.items() if not len(runs)]:
        raise InputError(f"{empty[0]!r} has no finished run. Finish its sweep, or leave it out.")
    if cost is not None:
        checks.positive("cost", cost)
    if target is not None:
        checks.number("target", target)
    else:
        target = max((r.target for r in methods.values() if r.target is not None), default=None)
    if cost is None:
        cost = _common_cost(methods)
    scores = {name: _scores(runs, cost, target) for name, runs in methods.items()}
    summary = pd.DataFrame([_summary(name, runs, cost, target) for name, runs in methods.items()])
    return Comparison(methods, cost, target, scores, summary, compare_samples(scores))


def compare_samples(samples: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Test named samples, in which lower is better, against one another.

    Every pair is tested; of more than eight samples, the best against each of the others.
    Either way Holm's correction counts all pairs, since the data chose the best.

    Returns:
        A row for each pair: the probability that a run of the first beats a run of the second,
        the corrected p-value, and the better one if that is under 0.05.
    """
    if wide := [name for name, sample in samples.items() if np.squeeze(sample).ndim > 1]:
        raise InputError(f"The sample {wide[0]!r} must hold one number for each run, in one row.")
    names = _ranking(samples)
    pairs = list(itertools.combinations(names, 2))
    tested = pairs if len(names) <= MOST_SHOWN else pairs[: len(names) - 1]
    p_values = [statistics.rank_test(samples[first], samples[second]) for first, second in tested]
    rows = []
    for (first, second), p_value in zip(tested, statistics.holm(p_values, len(pairs)), strict=True):
        chance = statistics.probability_of_improvement(samples[first], samples[second])
        better = first if chance.value > 0.5 else second
        rows.append(
            (first, second, chance, p_value, better if p_value < SIGNIFICANCE else "unclear")
        )
    return pd.DataFrame(rows, columns=["First", "Second", "P(first wins)", "Holm p", "Better"])


def _common_cost(methods: Mapping[str, Runs]) -> float:
    """A method whose runs all ended by themselves would gain nothing, so it sets no limit."""
    limits = [runs.spent().max() for runs in methods.values() if runs.cut_off.any()]
    return float(min(limits, default=max(runs.spent().max() for runs in methods.values())))


def _scores(runs: Runs, cost: float, target: float | None) -> np.ndarray:
    """Numbers that order runs: those solved within `cost` by their cost, then the rest by loss."""
    loss = runs.loss_at(cost).astype(float)
    if target is None:
        return loss
    needed = runs.to_target(target).astype(float)
    return np.where(needed <= cost, -1 / (1 + needed), loss - target)


def _ranking(samples: Mapping[str, ArrayLike]) -> list[str]:
    """The names by their mean rank among all runs."""
    values = [statistics.failures_last(np.ravel(sample)) for sample in samples.values()]
    pooled = np.sort(np.concatenate(values))
    ranks = [statistics.share_below(np.sort(sample), among=pooled).mean() for sample in values]
    return [name for _, name in sorted(zip(ranks, samples, strict=True))]


def _summary(name: str, runs: Runs, cost: float, target: float | None) -> dict[str, object]:
    loss = runs.loss_at(cost)
    row = {
        "Method": name,
        "Runs": len(runs),
        "Diverged": int(runs.diverged.sum()),
        "Median loss at equal cost": statistics.median(loss),
        "IQM loss at equal cost": statistics.interquartile_mean(loss),
        "Median final loss": statistics.median(runs.final_loss),
        "Median cost": float(np.median(runs.spent())),
    }
    if target is not None:
        needed = runs.to_target(target)
        solved, spent = np.isfinite(needed), np.minimum(needed, runs.spent())
        row["Solved (%)"] = statistics.success_rate(solved)
        row["Expected cost to solve"] = statistics.expected_running_time(spent, solved)
    return row
