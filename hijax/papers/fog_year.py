"""Fog over a whole year, each hour forecast by a model that never saw its day."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

import hijax
from hijax.analysis import plots, style, tables
from hijax.papers import fog_data, toolbox
from hijax.papers.claims import NOT_IN_PAPER, Claim, Evidence, exceeds
from hijax.papers.findings import Chapter
from hijax.papers.fog_draws import AS_WORDED
from hijax.papers.fog_skill import DayBootstrap, Forecast, over_days
from hijax.tables.scaling import standard

PENALISED, HUMIDITY, LOGISTIC = "Penalised cross-entropy", "Humidity alone", "Logistic regression"
LBFGS_STEPS = 200


def run(table: pd.DataFrame, seeds: int) -> dict[str, xr.Dataset]:
    """Each network on each fold."""
    squared, entropy = (
        [fog_data.prepare(table, fold, loss)[0] for fold in fog_data.folds(table)]
        for loss in ("mse", "cross_entropy")
    )
    runs = {"GA-BP": hijax.run(AS_WORDED, squared, seeds, toolbox.STEPS)}
    runs |= toolbox.at_equal_cost(runs.values(), squared, seeds)
    return runs | {PENALISED: hijax.run(hijax.lbfgs(), entropy, seeds, LBFGS_STEPS)}


def forecasts(table: pd.DataFrame, runs: Mapping[str, xr.Dataset]) -> dict[str, Forecast]:
    """Every model's pooled forecasts of the hours that it was not trained on."""
    inputs, fog = table[fog_data.INPUTS].to_numpy(), table["fog"].to_numpy()
    humidity = table["humidity"].to_numpy()
    scores = {name: np.empty((r.sizes["seed"], len(table))) for name, r in runs.items()}
    scores[LOGISTIC], humid = np.empty((1, len(table))), np.empty((1, len(table)), bool)
    for index, fold in enumerate(fog_data.folds(table)):
        train, test = fold
        for name, result in runs.items():
            _, x = fog_data.prepare(table, fold, "cross_entropy" if name == PENALISED else "mse")
            scores[name][:, test] = fog_data.NET.predict(result["weights"][index].values, x)[..., 0]
        x = standard(inputs[train]).apply(inputs)
        regression = LogisticRegression().fit(x[train], fog[train])
        scores[LOGISTIC][:, test] = regression.decision_function(x[test])
        humid[:, test] = humidity[test] >= _best_threshold(humidity[train], fog[train])
    models = {name: Forecast(score, score > 0) for name, score in scores.items()}
    return models | {HUMIDITY: Forecast(humidity[None], humid)}


def judge(table: pd.DataFrame, runs: Mapping[str, xr.Dataset]) -> tuple[list[Claim], Chapter]:
    """The claims about `run`'s results, and their part of the report."""
    models, fog = forecasts(table, runs), table["fog"].to_numpy()
    days = DayBootstrap(table["day"].to_numpy(), fog)
    skill = {name: days.skill(forecast) for name, forecast in models.items()}
    precision = {name: measures["Average precision"] for name, measures in skill.items()}
    summary = pd.DataFrame(
        {"Model": name}
        | {key: over_days(np.median(values, axis=0)) for key, values in measures.items()}
        | {"Seeds' average precision": ", ".join(f"{p:.3f}" for p in sorted(precision[name][:, 0]))}
        for name, measures in skill.items()
    )
    contests = {
        "GA-BP beats humidity alone": ("GA-BP", HUMIDITY),
        "GA-BP beats plain BP at equal cost": ("GA-BP", toolbox.PLAIN),
        "GA-BP beats restarted BP at equal cost": ("GA-BP", toolbox.RESTARTED),
        "The penalised network beats GA-BP": (PENALISED, "GA-BP"),
        "The penalised network beats humidity alone": (PENALISED, HUMIDITY),
    }
    claims = [
        Claim(f"{text} (whole year)", NOT_IN_PAPER, _gain(precision, *pair))
        for text, pair in contests.items()
    ]
    section = Chapter(
        "The whole year",
        "Five folds by day of the year, scored on the pooled held-out hours. Always answering "
        f'"no fog" is {100 * (1 - fog.mean()):.1f} % accurate, so accuracy is not shown. GA-BP is '
        "the paper's: ±1 targets, squared error, a fitness without training, then 100 LM epochs. "
        "The penalised network is also 6-5-1, with standardised inputs, cross-entropy, a N(0, 1) "
        f"prior on its weights and {LBFGS_STEPS} steps of L-BFGS; nothing in it is tuned. A model "
        "raises the alarm when its output is positive, and humidity alone at the threshold that "
        "did best on the training days.\n\n"
        "Values are medians over seeds, with 95 % intervals from resampling days. The curves are "
        "those of each model's median seed, and black ticks mark single seeds.\n\n"
        + tables.as_markdown(summary),
        {"year": _figure(models, precision, fog)},
    )
    return claims, section


def _best_threshold(score: np.ndarray, fog: np.ndarray) -> float:
    """The threshold with the highest critical success index."""
    precision, recall, thresholds = precision_recall_curve(fog, score)
    success = precision * recall / np.maximum(precision + recall - precision * recall, 1e-12)
    return thresholds[success[:-1].argmax()]


def _gain(precision: Mapping[str, np.ndarray], first: str, second: str) -> Evidence:
    gain = over_days(np.median(precision[first], axis=0) - np.median(precision[second], axis=0))
    rule = (
        "A claim about the year holds if the 95 % interval of the gain in median average "
        "precision, from resampling days, lies above 0, and fails if it lies below."
    )
    measured = f"average precision differs by {gain:+.3f}"
    runs = min(len(precision[first]), len(precision[second]))
    return Evidence(measured, gain, runs * fog_data.FOLDS, exceeds(gain, 0), rule)


@style.styled()
def _figure(
    models: Mapping[str, Forecast], precision: Mapping[str, np.ndarray], fog: np.ndarray
) -> Figure:
    figure, (left, right) = style.panels(2)
    for row, (name, line) in enumerate(style.line_styles(models).items()):
        seeds = precision[name][:, 0]
        typical = models[name].score[np.argsort(seeds)[(len(seeds) - 1) // 2]]
        share, recall, _ = precision_recall_curve(fog, typical, drop_intermediate=True)
        left.plot(recall[:-1], share[:-1], lw=1.1, label=name, **line)
        right.plot(seeds, np.full(len(seeds), row), "|", color="black", ms=7, mew=0.7)
    left.set(xlabel="Hit rate", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    plots.intervals(right, {n: over_days(np.median(p, axis=0)) for n, p in precision.items()})
    right.set_xlabel("Average precision")
    style.legend(figure)
    return figure
