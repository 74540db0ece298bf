"""The files that `hijax compare` writes."""

from pathlib import Path

from hijax import analysis
from hijax.analysis import plots, style, tables
from hijax.model import scores
from hijax.model.contest import Contest
from hijax.model.page import Section, drawing, write_page
from hijax.tables.facts import facts


@drawing()
def write_contest(contest: Contest, name: str, folder: Path) -> None:
    """Write report.html, the figures as PNG and PDF, and the tables as CSV."""
    training, title = analysis.compare(contest.runs), scores.score_title(contest.measure)
    errors, (axes,) = style.panels()
    plots.distributions(axes, contest.errors)
    axes.set_xlabel(f"{title} on the test rows")
    convergence, (by_step, by_cost) = style.panels(2)
    plots.convergence(by_step, training.shown, "step", log_x=True)  # BP takes 100 times as many
    plots.convergence(by_cost, training.shown, "cost")
    style.legend(convergence)
    sections = [
        Section(
            "Error on the test rows",
            "A dot is one run, and the bars mark the median and the interquartile range. Brackets "
            "hold 95 % intervals. They cover the luck of seeds and splits, but no other table.",
            errors,
            "test-error",
            tables.as_text(contest.summary()),
        ),
        Section(
            "Which differences are real",
            "The chance that a run of the first has the lower test error, and a rank test "
            "with Holm's correction.",
            table=tables.as_text(contest.pairs),
        ),
        Section(
            "Loss on the training rows",
            "The loss of the weights that each run would return, which the validation rows choose "
            "if there are any: the median and the interquartile range. While GA-BP and PSO-BP "
            "search, they hold untrained starting weights, so their loss falls only afterwards.",
            convergence,
            "convergence",
            tables.as_text(training.summary),
        ),
    ]
    said = facts(contest.samples) | contest.facts
    write_page(folder, f"Training methods on {name}", said, sections, contest.verdict)
    for stem, table in {
        "summary": contest.summary(),
        "pairs": contest.pairs,
        "scores": contest.scores,
        "training": training.summary,
    }.items():
        tables.write_csv(table, folder / f"{stem}.csv")
