"""Measure the default method of `hijax fit`, and print each result as a Markdown table.

python experiments/benchmarks/tables.py uci --data DIR     # DIR/uci/NAME.csv and its splits
python experiments/benchmarks/tables.py others --data DIR  # with DIR/proben1, if it is given
python experiments/benchmarks/tables.py fog
python experiments/benchmarks/tables.py large
python experiments/benchmarks/tables.py fit-time
"""

import json
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from command import timed_command
from sklearn import datasets, metrics
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hijax.analysis.tables import as_markdown
from hijax.papers import fog_data
from hijax.sklearn import Classifier, Regressor

app = typer.Typer(add_completion=False)
warnings.simplefilter("ignore", ConvergenceWarning)


def estimators(classify: bool) -> dict[str, Any]:
    """Each with its defaults. The MLP is given standardised inputs and targets, as it needs."""
    if classify:
        return {
            "hijax": Classifier(random_state=0),
            "MLP": make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
            "Boosting": HistGradientBoostingClassifier(random_state=0),
        }
    mlp = make_pipeline(StandardScaler(), MLPRegressor(random_state=0))
    return {
        "hijax": Regressor(random_state=0),
        "MLP": TransformedTargetRegressor(mlp, transformer=StandardScaler()),
        "Boosting": HistGradientBoostingRegressor(random_state=0),
    }


def show(rows: list[dict[str, Any]]) -> None:
    print(as_markdown(pd.DataFrame(rows)))


def seconds_to_fit(estimator: Any, x: np.ndarray, y: np.ndarray) -> float:
    began = time.perf_counter()
    estimator.fit(x, y)
    return time.perf_counter() - began


@app.command()
def uci(data: Annotated[Path, typer.Option()], splits: int = 20, peers: bool = True) -> None:
    """Mean test RMSE ± its standard error on the standard splits, and the slowest compiled fit."""
    rows = []
    for table in ("concrete", "energy", "yacht"):
        values = np.loadtxt(data / f"uci/{table}.csv", delimiter=",", skiprows=1)
        tests = np.loadtxt(data / f"uci/{table}-test-rows.txt", int)[:splits]
        row = {"Table": table}
        for name, estimator in list(estimators(False).items())[: 3 if peers else 1]:
            errors, times = [], []
            for test in tests:
                train = np.delete(values, test, axis=0)
                times.append(seconds_to_fit(estimator, train[:, :-1], train[:, -1]))
                predicted = estimator.predict(values[test, :-1])
                errors.append(metrics.root_mean_squared_error(values[test, -1], predicted))
            row[name] = f"{np.mean(errors):.3f} ± {pd.Series(errors).sem():.3f}"
            if name == "hijax":
                row["Slowest fit after the first (s)"] = f"{max(times[1:]):.2f}"
        rows.append(row)
    show(rows)


def other_tables(data: Path | None) -> Iterator[tuple[str, np.ndarray, np.ndarray, bool]]:
    yield "diabetes progression", *datasets.load_diabetes(return_X_y=True), False
    yield "Friedman 1, small", *datasets.make_friedman1(60, noise=1, random_state=0), False
    yield "Friedman 1", *datasets.make_friedman1(1000, noise=1, random_state=0), False
    yield "Friedman 2", *datasets.make_friedman2(300, noise=125, random_state=0), False
    yield "Friedman 3", *datasets.make_friedman3(300, noise=0.1, random_state=0), False
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name.replace("_", " "), *getattr(datasets, f"load_{name}")(return_X_y=True), True
    for name in ("cancer1", "diabetes1") if data else ():
        values = np.loadtxt(data / f"proben1/{name}.dt", skiprows=7)
        yield f"Proben1 {name}", values[:, :-2], values[:, -1].astype(int), True


@app.command()
def others(data: Path | None = None) -> None:
    """Five-fold scores on tables that played no part in choosing the defaults."""
    rows = []
    for table, x, y, classify in other_tables(data):
        folds = (StratifiedKFold if classify else KFold)(5, shuffle=True, random_state=0)
        row = {"Table": table, "Size": f"{len(x):,} × {x.shape[1]}"}
        row["Score"] = "log loss (errors)" if classify else "RMSE"
        for name, estimator in estimators(classify).items():
            if classify:
                shares = cross_val_predict(estimator, x, y, cv=folds, method="predict_proba")
                row[name] = f"{metrics.log_loss(y, shares):.3f} ({sum(shares.argmax(1) != y)})"
            else:
                predicted = cross_val_predict(estimator, x, y, cv=folds)
                row[name] = f"{metrics.root_mean_squared_error(y, predicted):.4g}"
        rows.append(row)
    show(rows)


@app.command()
def fog() -> None:
    """Average precision of the pooled held-out predictions of the fog table's five folds."""
    table = fog_data.load()
    x, y = table[fog_data.INPUTS].to_numpy(), table["fog"].to_numpy()
    row = {}
    for name, estimator in estimators(True).items():
        shares = np.empty(len(y))
        for train, test in fog_data.folds(table):
            shares[test] = clone(estimator).fit(x[train], y[train]).predict_proba(x[test])[:, 1]
        row[name] = f"{metrics.average_precision_score(y, shares):.3f}"
    show([row])


@app.command()
def large(rows: Annotated[list[int], typer.Option()] = (100_000, 1_000_000)) -> None:
    """Time and peak memory of the whole `hijax fit` command on 20 inputs, compile included."""
    found = []
    for count in rows:
        with tempfile.TemporaryDirectory() as folder:
            x, y = datasets.make_friedman1(count, 20, noise=1, random_state=0)
            header = ",".join([*(f"x{i}" for i in range(20)), "y"])
            np.savetxt(f"{folder}/t.csv", np.c_[x, y], "%.6g", ",", header=header, comments="")
            del x, y
            arguments = "fit", f"{folder}/t.csv", "--out", folder
            seconds, peak = timed_command(*arguments, cache=Path(folder, "cache"))
            scores = json.loads(Path(folder, "metrics.json").read_text())["test"]
        found.append(
            {
                "Rows": f"{count:,}",
                "Time (s)": f"{seconds:.1f}",
                "Peak memory (GiB)": f"{peak / 1024:.2f}",
                "Test RMSE (the noise is 1)": f"{scores['rmse']:.3f}",
            }
        )
    show(found)


@app.command()
def fit_time() -> None:
    """Seconds to fit 1,000 rows of 10 inputs: the first time, which compiles, and again."""
    x, y = datasets.make_friedman1(1000, noise=1, random_state=0)
    rows = []
    for task, target in {"regression": y, "two classes": y > np.median(y)}.items():
        row = {"Task": task}
        for name, estimator in estimators(task != "regression").items():
            first, again = (seconds_to_fit(estimator, x, target) for _ in range(2))
            row[name] = f"{first:.2f}, then {again:.2f}"
        rows.append(row)
    show(rows)


if __name__ == "__main__":
    app()
