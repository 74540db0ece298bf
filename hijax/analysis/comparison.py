"""Which of several methods is better, by how much, and at what cost."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from hijax.analysis import fairness, plots, statistics, style, tables
from hijax.analysis.pairs import Sample, pair_table, ranking
from hijax.analysis.runs import Runs, by_label
from hijax.analysis.statistics import Estimate
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.files import staged

MOST_SHOWN = len(style.COLOURS)


@dataclass(frozen=True)
class Comparison:
    """What `compare` found.

    Attributes:
        methods: The runs of each method.
        cost: The cost at which they are compared.
        target: The loss that counts as a success, if any.
        samples: For each distinct run, a number that is lower for the better of any two runs.
        summary: A row of estimates for each method.
        pairs: A row for each test, as from `compare_samples`.
        test_pairs: The same for the test losses, if those were all found at the equal cost.
    """

    methods: Mapping[str, Runs]
    cost: float
    target: float | None
    samples: Mapping[str, Sample]
    summary: pd.DataFrame
    pairs: pd.DataFrame
    test_pairs: pd.DataFrame | None = None

    @property
    def scores(self) -> dict[str, np.ndarray]:
        """Each method's `samples` as they were read."""
        return {name: sample.read for name, sample in self.samples.items()}

    @functools.cached_property
    def ranking(self) -> list[str]:
        """The methods' names, best first."""
        return ranking(self.scores)

    @property
    def shown(self) -> dict[str, Runs]:
        """The methods that the figures show: all, or twelve spread from the best to the worst."""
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
        return " ".join([text, *self._cautions()])

    def _cautions(self) -> Iterator[str]:
        methods = self.methods.items()
        cautions = {
            "The seed changes nothing for {}, so those runs count as one.": [
                name for name, runs in methods if len(self.samples[name].read) < len(runs)
            ],
            "For {}, the history is thinned where it is read. Intervals and tests allow for any "
            "value between two records; a lower every would sharpen them.": [
                name for name, sample in self.samples.items() if not sample.is_exact
            ],
            "{} planned for a longer run, and is read before its end. To be fair to "
            "it, run it with this cost as its budget.": [
                name
                for name, runs in methods
                if runs.follows_limits and np.median(runs.spent()) > 1.1 * self.cost
            ],
        }
        for caution, names in cautions.items():
            if names:
                more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
                yield caution.format("; ".join(names[:3]) + more)
        if "Median test loss" in self.summary and self.test_pairs is None:
            yield "Test losses are not ranked: they need shared test rows and one budget for all."

    def markdown(self) -> str:
        """The two tables, with the sentences needed to read them."""
        parts = [tables.escape(self.caption()), tables.as_markdown(self.summary)]
        if len(self.pairs):
            rule = "has the lower loss at equal cost"
            if self.target is not None:
                rule = f"reaches the target sooner or, if neither has by the equal cost, {rule}"
            parts += [f"One run beats another if it {rule}.", tables.as_markdown(self.pairs)]
            if self.test_pairs is not None:
                parts += ["On the test rows:", tables.as_markdown(self.test_pairs)]
        return "\n\n".join(parts)

    def write(self, folder: str | Path) -> list[str]:
        """Write the tables as CSV, and as PNG and PDF the figures, whose names it returns."""
        figures = self.figures()
        frames = {"summary": self.summary, "pairs": self.pairs, "test-pairs": self.test_pairs}
        with staged(Path(folder)) as scratch:
            style.save_figures(figures, scratch)
            for name, frame in frames.items():
                if frame is not None:
                    tables.write_csv(frame, scratch / f"{name}.csv")
        return list(figures)


def compare(
    results: Mapping[str, xr.Dataset | Runs] | xr.Dataset,
    *,
    target: float | None = None,
    cost: float | None = None,
    same_problem: bool = False,
) -> Comparison:
    """Compare named results at equal cost, counting every failure.

    It refuses results of different problems, and a target or a cost that the runs were not
    followed to.

    Args:
        results: What `hijax.run` returned for each method, on one problem. Or a sweep on one
            problem, whose cells are then the methods.
        target: The loss that counts as a success. By default, the runs' own target.
        cost: The cost to compare at. By default, the most that every method was allowed.
        same_problem: Vouch that the problems are one, such as a function and its residuals.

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
    if not same_problem:
        fairness.check_same_problem(methods)
    fairness.check_same_plans(methods)
    target, cost = fairness.common_target(methods, target), fairness.common_cost(methods, cost)

    distinct = {name: runs.distinct() for name, runs in methods.items()}
    samples = {name: _scores(runs, cost, target) for name, runs in distinct.items()}
    summary = pd.DataFrame([_summary(name, runs, cost, target) for name, runs in methods.items()])
    if summary["Distinct runs"].equals(summary["Runs"]):
        del summary["Distinct runs"]
    summary = summary.dropna(axis="columns")
    test_pairs = None
    if fairness.have_equal_tests(methods, cost):
        test_pairs = pair_table({k: Sample.exact(v.test_loss) for k, v in distinct.items()})  # type: ignore[arg-type]
    return Comparison(methods, cost, target, samples, summary, pair_table(samples), test_pairs)


def _scores(runs: Runs, cost: float, target: float | None) -> Sample:
    """Numbers that order runs: those solved within `cost` by their cost, then the rest by loss."""
    losses = [loss.astype(float) for loss in (runs.loss_at(cost), *runs.loss_range(cost))]
    if target is None:
        return Sample(*losses)
    latest, earliest = runs.to_target(target), runs.earliest_to_target(target)
    pairs = zip((latest, earliest, latest), losses, strict=True)
    return Sample(*(np.where(spent <= cost, -1 / (1.0 + spent), x - target) for spent, x in pairs))


def _summary(name: str, every_run: Runs, cost: float, target: float | None) -> dict[str, object]:
    runs = every_run.distinct()
    loss = Sample(runs.loss_at(cost), *runs.loss_range(cost))
    row = {
        "Method": name,
        "Runs": len(every_run),
        "Distinct runs": len(runs),
        "Diverged": int(every_run.diverged.sum()),
        "Median loss at equal cost": _widened(statistics.median, loss),
        "IQM loss at equal cost": _widened(statistics.interquartile_mean, loss),
        "Median final loss": statistics.median(runs.final_loss),
        "Median test loss": None if runs.test_loss is None else statistics.median(runs.test_loss),
        "Median cost": float(np.median(runs.spent())),
        "Seconds a run": runs.seconds,
    }
    if target is not None:
        latest, earliest = runs.to_target(target), runs.earliest_to_target(target)
        solved = np.isfinite(latest)
        row["Solved (%)"] = statistics.success_rate(solved)
        row["Expected cost to solve"] = _widened(
            lambda needed: statistics.expected_running_time(np.fmin(needed, runs.spent()), solved),
            Sample(latest, earliest, latest),
        )
    return row


def _widened(statistic: Callable[[np.ndarray], Estimate], sample: Sample) -> Estimate:
    """The statistic, with an interval that also covers what a thinned history leaves open."""
    estimate = statistic(sample.read)
    if sample.is_exact:
        return estimate
    return estimate._replace(low=statistic(sample.best).low, high=statistic(sample.worst).high)
