"""The report on a fit: what was read, how well the model does, and what it relies on."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics

from hijax.analysis import Runs, plots, statistics, style, tables
from hijax.model.fitting import Fit
from hijax.model.page import Section, write_page
from hijax.model.scores import Outputs, classes_of_interest, score_title
from hijax.tables.samples import Samples

MOST_POINTS = 2000
MOST_PANELS = 12
MOST_BARS = 30


def fit_facts(result: Fit) -> dict[str, list[str]]:
    """What training left out, and what it trained."""
    return {"Not used": result.trained.data.notes, "Model": [result.description]}


def score_text(result: Fit) -> pd.DataFrame:
    """The scores of the model and its baselines as text, a row for each score."""
    scores = result.score_table().T.map(lambda v: "n/a" if np.isnan(v) else f"{v:.4g}")
    return scores.rename(index=score_title, columns=str.capitalize).reset_index(names="Score")


@style.styled()
def write_report(result: Fit, name: str, path: Path) -> None:
    """Write the report on a fit to the table called `name`."""
    samples = result.samples.take(result.scored_rows)
    outputs = {key: values[result.scored_rows] for key, values in result.outputs.items()}
    sections = [
        Section(
            "Scores",
            f"On {result.scored_on}. The baselines are a linear model and a constant, "
            "fitted to the same rows as the model.",
            table=score_text(result),
        )
    ]
    if samples.classes:
        sections += [_confusion(samples, outputs["model"]), _precision_recall(samples, outputs)]
    else:
        sections += [_predicted_against_observed(samples, outputs["model"])]
    sections += [_importance(result), _convergence(result)]
    if searched := result.trained.searched:
        table = pd.DataFrame(searched.items(), columns=["Hidden units", "Error"], dtype=object)
        text = "The error of each size on rows held out from the training rows. The lowest won."
        sections.append(Section("Hidden size", text, table=tables.as_text(table)))
    write_page(path, f"A model of {name}", result.samples.facts() | fit_facts(result), sections)


def _predicted_against_observed(samples: Samples, outputs: Outputs) -> Section:
    targets = samples.targets[:MOST_PANELS]
    rows = statistics.evenly_spaced(np.arange(len(samples)), MOST_POINTS)
    figure, panels = style.panels(min(len(targets), 2), -(-len(targets) // 2))
    for target, axes, observed, predicted in zip(
        targets, panels, samples.y[rows].T, outputs[rows].T, strict=False
    ):
        ends = [min(observed.min(), predicted.min()), max(observed.max(), predicted.max())]
        axes.plot(ends, ends, color="#777777", lw=1)
        axes.plot(observed, predicted, "o", ms=3.5, mew=0, alpha=0.6, color=style.COLOURS[0])
        axes.set(xlabel="Observed", ylabel="Predicted", title=_short(target))
    for spare in panels[len(targets) :]:
        spare.remove()
    text = "A perfect prediction lies on the line."
    if len(rows) < len(samples) or len(targets) < len(samples.targets):
        text += f" Shown are {len(rows):,} rows and {len(targets)} of the targets."
    return Section("Predicted against observed", text, figure)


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
    figure, (axes,) = style.panels()
    for name, line in style.line_styles(curves).items():
        label, values = curves[name]
        precision, recall, _ = metrics.precision_recall_curve(samples.y == label, values[:, label])
        precision[-1] = precision[-2]  # the last point is a convention, not a measurement
        axes.plot(recall, precision, drawstyle="steps-post", label=_short(name), **line)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), ylim=(0, 1.03))
    style.legend(figure)
    return Section("Precision and recall", text, figure)


def _importance(result: Fit) -> Section:
    unit = "log loss" if result.samples.classes else "RMSE, in standard deviations of the target,"
    text = (
        f"How much the {unit} rises when one column is shuffled among the scored rows. "
        "It shows what the model relies on, not what causes the target."
    )
    if len(result.importance) > MOST_BARS:
        text += f" These are the first {MOST_BARS}; metrics.json has them all."
    return Section("Input importance", text, bars=result.importance[:MOST_BARS])


def _convergence(result: Fit) -> Section:
    figure, (axes,) = style.panels()
    plots.convergence(axes, {"Training loss": Runs.of(result.trained.runs)})
    loss = "Cross-entropy" if result.samples.classes else "Mean squared error, scaled"
    axes.set_ylabel(loss)
    text = "The loss on the training rows: the networks' median and interquartile range."
    return Section("Convergence", text, figure)


def _short(name: str) -> str:
    return textwrap.wrap(name, 30)[0] + "…" if len(name) > 30 else name
