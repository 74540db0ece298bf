"""The report on a fit: what was read, how well the model does, and what it relies on."""

from pathlib import Path

import numpy as np
import pandas as pd

from hijax.analysis import style, tables
from hijax.model import figures
from hijax.model.fitting import LEVEL, Fit
from hijax.model.page import Section, drawing, write_page
from hijax.model.scores import Outputs, classes_of_interest, importance_unit, score_title
from hijax.tables.facts import facts
from hijax.tables.samples import Samples


def fit_facts(result: Fit) -> dict[str, list[str]]:
    """What training left out and added, what it trained, and how that was tested."""
    found = result.trained.data.facts() | {"Model": result.trained.in_words()}
    found["Scored on"] = [result.scored_on]
    if (coverage := result.coverage) is not None:
        found["Intervals"] = [f"those of {100 * LEVEL:g} % hold {coverage:.0%} of the test targets"]
    if result.ordered_scores:
        found["Caution"] = [
            "neighbouring rows have like errors, as in a series, so random test rows may flatter "
            "the model. 'Last rows' is a second fit, tested on the table's end, as by --ordered"
        ]
    return found


def score_text(result: Fit) -> pd.DataFrame:
    """The scores as text: the model's on training and test rows, and those of its baselines."""
    tested = result.score_table().T
    columns = {"Training rows": pd.Series(result.training_scores)}
    if result.part.any():
        columns["Test rows"] = tested["model"]
    if result.ordered_scores:
        columns["Last rows"] = pd.Series(result.ordered_scores)
    scores = pd.DataFrame(columns | {"Linear": tested["linear"], "Constant": tested["constant"]})
    scores = scores.dropna(how="all").map(lambda v: "n/a" if np.isnan(v) else f"{v:.4g}")
    return scores.rename(index=score_title).reset_index(names="Score")


@drawing()
def write_report(result: Fit, name: str, folder: Path) -> None:
    """Write report.html on a fit to the table called `name`, and its figures as PNG and PDF."""
    samples = result.samples.take(result.scored_rows)
    outputs = {key: values[result.scored_rows] for key, values in result.outputs.items()}
    text = (
        f"The model is scored on {result.scored_on}. So are the two baselines, a linear model and "
        "a constant, which were fitted to the same rows as the model."
    )
    if not samples.classes:
        text += " The mean bias is that of predicted less observed."
    sections = [Section("Scores", text, table=score_text(result))]
    if samples.classes:
        sections += [_confusion(samples, outputs["model"]), _precision_recall(samples, outputs)]
    else:
        sections += _errors(result)
    sections.append(_importance(result))
    if result.trained.runs:
        text = "The loss on the training rows: the networks' median and interquartile range."
        sections.append(Section("Convergence", text, figures.convergence(result), "convergence"))
    if searched := result.trained.searched:
        table = pd.DataFrame(searched.items(), columns=["Hidden units", "Error"], dtype=object)
        text = "The error of each size on rows held out from the training rows. The lowest won."
        sections.append(Section("Hidden size", text, table=tables.as_text(table)))
    said = facts(result.samples) | {"Held out": result.split.in_words(result.samples)}
    write_page(folder, f"A model of {name}", said | fit_facts(result), sections)


def _errors(result: Fit) -> list[Section]:
    scatter = "A perfect prediction lies on the line."
    if len(result.samples) > figures.MOST_POINTS:
        scatter += f" At most {figures.MOST_POINTS:,} rows of each kind are shown."
    if len(result.samples.targets) > figures.MOST_PANELS:
        scatter += f" The figures show the first {figures.MOST_PANELS} targets."
    order = "Each scored row's target beside its prediction."
    if len(result.scored_rows) > figures.MOST_IN_ORDER:
        order += f" These are the first {figures.MOST_IN_ORDER}; predictions.csv has them all."
    spread = "A curve here is a pattern that the model missed, and a funnel is uneven noise."
    against = figures.predicted_against_observed(result)
    return [
        Section("Predicted against observed", scatter, against, "predicted-observed"),
        Section("In row order", order, figures.in_row_order(result), "row-order"),
        Section("Residuals", spread, figures.residuals(result), "residuals"),
    ]


def _confusion(samples: Samples, probabilities: Outputs) -> Section:
    counts = np.zeros((len(samples.classes),) * 2, int)
    np.add.at(counts, (samples.y, probabilities.argmax(axis=1)), 1)
    table = pd.DataFrame(
        np.column_stack([samples.classes, counts]),
        columns=["Observed ↓ Predicted →", *samples.classes],
    )
    return Section("Confusion matrix", "How many rows of each class got each label.", table=table)


def _precision_recall(samples: Samples, outputs: dict[str, Outputs]) -> Section:
    labels = classes_of_interest(samples.y)
    if not labels:
        return Section("Precision and recall", "The scored rows hold only one class.")
    if len(labels) == 1:
        text = f"For the rarer class, {samples.classes[labels[0]]!r}, as the threshold falls."
        curves = {name.capitalize(): (labels[0], values) for name, values in outputs.items()}
    else:
        shown = sorted(labels, key=lambda label: -np.sum(samples.y == label))[: len(style.COLOURS)]
        text = f"For each of the {len(shown)} commonest classes against the rest."
        curves = {samples.classes[label]: (label, outputs["model"]) for label in sorted(shown)}
    figure = figures.precision_recall(samples.y, curves)
    return Section("Precision and recall", text, figure, "precision-recall")


def _importance(result: Fit) -> Section:
    text = (
        f"The rise in {importance_unit(result.samples)} when one column is shuffled among the "
        "scored rows. It shows what the model relies on, not what causes the target."
    )
    if len(result.importance) > figures.MOST_BARS:
        text += f" These are the first {figures.MOST_BARS}; metrics.json has them all."
    return Section("Input importance", text, figures.importance(result), "importance")
