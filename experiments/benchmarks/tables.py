"""Measure the default method of `hijax fit`, and print each result as a Markdown table.

python experiments/benchmarks/tables.py uci --data DIR     # DIR/uci/NAME.csv and its splits
python experiments/benchmarks/tables.py others --data DIR  # DIR/uci and DIR/proben1
python experiments/benchmarks/tables.py fog
python experiments/benchmarks/tables.py large
python experiments/benchmarks/tables.py fit-time

`others` needs the packages catboost and statsmodels. `--only NAME` runs some of the tables.
"""

import json
import tempfile
import time
import warnings
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from command import timed_command
from sklearn import datasets, metrics
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hijax.analysis.tables import as_markdown
from hijax.papers import fog_data
from hijax.sklearn import Classifier, Regressor

app = typer.Typer(add_completion=False)
warnings.simplefilter("ignore", ConvergenceWarning)
warnings.filterwarnings("ignore", "rows outside the training range")

Data = Annotated[Path, typer.Option()]
Only = Annotated[list[str] | None, typer.Option()]


def show(rows: list[dict[str, Any]]) -> None:
    print(as_markdown(pd.DataFrame(rows)))


def seconds_to_fit(estimator: Any, x: np.ndarray, y: np.ndarray) -> float:
    began = time.perf_counter()
    estimator.fit(x, y)
    return time.perf_counter() - began


def coverage(regressor: Regressor, x: np.ndarray, y: np.ndarray) -> float:
    lower, upper = regressor.predict_interval(x, level=0.9).T
    return float(np.mean((lower <= y) & (y <= upper)))


def uci_table(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    values = np.loadtxt(data / f"uci/{name}.csv", delimiter=",", skiprows=1)
    return values[:, :-1], values[:, -1]


@app.command()
def uci(data: Data, splits: int = 20, only: Only = None) -> None:
    """Mean test RMSE ± its standard error on the standard splits, and the slowest compiled fit."""
    rows = []
    for table in only or ("concrete", "energy", "yacht", "wine"):
        (x, y), errors, covered, times = uci_table(data, table), [], [], []
        for test in np.loadtxt(data / f"uci/{table}-test-rows.txt", int)[:splits]:
            model, train = Regressor(random_state=0), np.delete(np.arange(len(y)), test)
            times.append(seconds_to_fit(model, x[train], y[train]))
            errors.append(metrics.root_mean_squared_error(y[test], model.predict(x[test])))
            covered.append(coverage(model, x[test], y[test]))
        rows.append(
            {
                "Table": table,
                "RMSE": f"{np.mean(errors):.3f} ± {pd.Series(errors).sem():.3f}",
                "Within the 90 % interval": f"{np.mean(covered):.1%}",
                "Slowest fit after the first (s)": f"{max(times[1:]):.1f}",
            }
        )
    show(rows)


def other_tables(data: Path) -> dict[str, tuple[Any, Any, bool]]:
    """The inputs and the target of each, and whether that is classes."""
    from statsmodels import datasets as surveys

    def survey(name: str, target: str, *unused: str) -> tuple[np.ndarray, np.ndarray]:
        frame = getattr(surveys, name).load_pandas().data
        frame = frame.sample(min(len(frame), 10_000), random_state=0)
        return frame.drop(columns=[target, *unused]).to_numpy(float), frame[target].to_numpy()

    numbers = {n: uci_table(data, n) for n in ("airfoil", "autos", "forest", "servo", "solar")}
    numbers |= {
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "engel": survey("engel", "foodexp"),
        "star98": survey("star98", "NABOVE"),
        "fair": survey("fair", "affairs"),
        "randhie": survey("randhie", "mdvis"),
    }
    bundled = ("iris", "wine", "breast_cancer", "digits")
    classes = {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in bundled}
    for name in ("cancer1", "diabetes1"):
        values = np.loadtxt(data / f"proben1/{name}.dt", skiprows=7)
        classes[name] = values[:, :-2], values[:, -1]
    classes |= {
        "anes96": survey("anes96", "vote"),
        "modechoice": survey("modechoice", "choice", "individual"),
    }
    return {name: (x, y, name in classes) for name, (x, y) in (numbers | classes).items()}


def contenders(classify: bool) -> dict[str, Any]:
    """Each with its defaults. The linear model's penalty is cross-validated."""
    import catboost

    quiet = {"verbose": 0, "allow_writing_files": False}
    if classify:
        linear = LogisticRegressionCV(scoring="neg_log_loss", max_iter=300)
        ours, boosting = Classifier(random_state=0), catboost.CatBoostClassifier(**quiet)
    else:
        linear = RidgeCV(np.logspace(-6, 6, 25))
        ours, boosting = Regressor(random_state=0), catboost.CatBoostRegressor(**quiet)
    return {"hijax": ours, "CatBoost": boosting, "Linear": make_pipeline(StandardScaler(), linear)}


@app.command()
def others(data: Data, only: Only = None) -> None:
    """Four-fold scores on tables that played no part in choosing the defaults."""
    warnings.simplefilter("ignore", FutureWarning)
    rows, tables = [], other_tables(data)
    for table in only or tables:
        x, y, classify = tables[table]
        fold = np.random.default_rng(0).permutation(len(y)) % 4
        row = {"Table": table, "Size": f"{len(x):,} × {x.shape[1]}"}
        row["Score"] = "log loss" if classify else "RMSE"
        observed, covered = np.concatenate([y[fold == k] for k in range(4)]), []
        for name, model in contenders(classify).items():
            outputs = []
            for test in (fold == k for k in range(4)):
                model.fit(x[~test], y[~test])
                outputs.append((model.predict_proba if classify else model.predict)(x[test]))
                if isinstance(model, Regressor):
                    covered.append(coverage(model, x[test], y[test]))
            score = metrics.log_loss if classify else metrics.root_mean_squared_error
            row[name] = f"{score(observed, np.concatenate(outputs)):.4g}"
        rows.append(
            row | {"Within the 90 % interval": f"{np.mean(covered):.1%}" if covered else ""}
        )
    show(rows)


@app.command()
def fog() -> None:
    """Average precision of the pooled held-out predictions of the fog table's five folds."""
    table = fog_data.load()
    x, y = table[fog_data.INPUTS].to_numpy(), table["fog"].to_numpy()
    shares = np.empty(len(y))
    for train, test in fog_data.folds(table):
        model = Classifier(random_state=0).fit(x[train], y[train])
        shares[test] = model.predict_proba(x[test])[:, 1]
    show([{"Average precision": f"{metrics.average_precision_score(y, shares):.3f}"}])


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
    """Seconds to fit rows of 10 inputs: the first time, which compiles, and again."""
    rows = []
    for count in (200, 1000, 2000, 10_000):
        x, y = datasets.make_friedman1(count, noise=1, random_state=0)
        row = {"Rows": f"{count:,}"}
        for kind, target in {Regressor: y, Classifier: y > np.median(y)}.items():
            first, again = (seconds_to_fit(kind(random_state=0), x, target) for _ in range(2))
            row[kind.__name__] = f"{first:.1f}, then {again:.1f}"
        rows.append(row)
    show(rows)


if __name__ == "__main__":
    app()
