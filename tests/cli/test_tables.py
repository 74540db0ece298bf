"""`fit`, `predict`, `export` and `compare`, as a user runs them."""

import base64
import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from hijax.cli import app
from hijax.core.errors import InputError
from hijax.model import report
from hijax.model.storage import load_model
from hijax.sklearn import Regressor

FORMS = Path(__file__).parents[1] / "tables/forms"
AWKWARD = FORMS.with_name("awkward")
CLEAN = FORMS / "clean.csv"
QUICK = ("--hidden", 4, "--members", 2, "--steps", 20)


def hijax(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def predictions(*arguments):
    return pd.read_csv(io.StringIO(hijax("predict", *arguments).stdout))["prediction"].to_numpy()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    hijax("fit", CLEAN, "--out", folder, *QUICK)
    return folder


@pytest.fixture
def without_report(monkeypatch):
    """Drawing takes ten times as long as these fits."""
    monkeypatch.setattr(report, "write_report", lambda *arguments: None)


@pytest.mark.parametrize("form", sorted(FORMS.iterdir()), ids=lambda path: path.name)
@pytest.mark.usefixtures("without_report")
def test_every_form_gives_the_predictions_of_the_clean_file(model, form, tmp_path):
    hijax("fit", form, "--out", tmp_path, *QUICK)
    expected = predictions(model, CLEAN)
    np.testing.assert_array_equal(predictions(tmp_path, form), expected)
    np.testing.assert_array_equal(predictions(model, form, "--by-position"), expected)


def test_the_files_of_a_fit_agree(model):
    rows, metrics = (
        pd.read_csv(model / "predictions.csv"),
        json.loads((model / "metrics.json").read_text()),
    )
    np.testing.assert_array_equal(rows["prediction"], predictions(model, CLEAN))
    errors = rows.query("split == 'test'").eval("prediction - visibility")
    assert metrics["rows"] == {"train": 64, "test": len(errors)}
    assert metrics["test"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    fitted = rows.query("split == 'train'").eval("prediction - visibility")
    assert metrics["train"]["rmse"] == pytest.approx(np.sqrt(np.mean(fitted**2)))
    assert metrics["test"]["rmse"] < metrics["baselines"]["constant"]["rmse"] / 2


@pytest.mark.usefixtures("without_report")
def test_the_command_and_the_estimator_fit_the_same_model(tmp_path):
    printed = hijax(
        "fit", CLEAN, "--out", tmp_path, "--test-fraction", 0, "--seed", 5, *QUICK
    ).stdout
    assert re.search(r"80 rows and 4 columns.*\nTarget +visibility\nTask +regression", printed)
    *x, y = np.loadtxt(CLEAN, delimiter=",", skiprows=1).T
    estimator = Regressor(hidden=4, members=2, steps=20, random_state=5).fit(np.transpose(x), y)
    np.testing.assert_allclose(predictions(tmp_path, CLEAN), estimator.predict(np.transpose(x)))


@pytest.mark.usefixtures("without_report")
def test_six_rows_fit_and_a_row_without_a_target_is_predicted(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,2\n2,4\n2.5,\n3,6\n4,8\n5,10\n6,12\n")
    hijax("fit", tmp_path / "t.csv", "--out", tmp_path, "--test-fraction", 0, *QUICK)
    row = pd.read_csv(tmp_path / "predictions.csv").loc[2]
    assert (row["split"], row["prediction"]) == ("no target", pytest.approx(5, abs=0.3))


@pytest.mark.parametrize("name", ["generations", "population", "epochs"])
def test_set_reaches_arguments_and_nested_settings_alike(name, tmp_path):
    with pytest.raises(InputError, match=f"{name} must be a whole number"):
        hijax("fit", CLEAN, "--out", tmp_path, "--method", "ga_bp", "--set", f"{name}=-1")


def test_names_stay_text_in_every_output(tmp_path):
    x = np.linspace(-1, 1, 60)
    labels = np.array(["=A1", "<script>alert(1)</script>", "大雾 $x_$"])[
        np.digitize(x, [-0.3, 0.3])
    ]
    columns = {"<script>": x, "=1+1": np.resize(["@SUM(A1)", "北"], 60), "$x_$": labels}
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    hijax("fit", tmp_path / "t.csv", "--out", tmp_path, "--folds", 2, *QUICK)

    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert all(text in page for text in ("&lt;script&gt;", "=1+1", "大雾 $x_$", "Confusion matrix"))
    images = [base64.b64decode(image) for image in re.findall(r'base64,([^"]+)"', page)]
    drawn = {text.strip() for image in images for text in ElementTree.fromstring(image).itertext()}
    assert set(labels) <= drawn

    (tmp_path / "new.csv").write_text("=1+1,<script>\n南,-0.9\n北,0.9\n", encoding="utf-8")
    result = hijax("predict", tmp_path, tmp_path / "new.csv", "--probabilities")
    assert "1 unseen, taken as no known category, such as '南' in row 2" in result.stderr
    assert [row[:3] for row in csv.reader(io.StringIO(result.stdout))] == [
        ["'=1+1", "<script>", "prediction"],
        ["南", "-0.9", "'=A1"],
        ["北", "0.9", "大雾 $x_$"],
    ]
    written = (tmp_path / "predictions.csv").read_text(encoding="utf-8-sig")
    assert not re.search(r"(^|,)[=@]", written, re.MULTILINE)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", (), "is empty"),
        ("a,b\n1,2\n", (), "at least 3 rows"),
        ("a,b\n1,2\n2,2\n3,2\n", (), "in every row"),
        ("a,b\n1,1\n1,2\n1,3\n", (), "No input column is left"),
        ("a,b\n1,1\n2,2\n3,3\n", ("--target", "c"), "Unknown column 'c'"),
        ("a,b\n1,1\n2,2\n3,3\n", ("--hidden", "wide"), "--hidden must be"),
    ],
)
def test_a_failed_fit_says_why_and_leaves_the_earlier_model(
    model, tmp_path, text, options, message
):
    before = {file: file.read_bytes() for file in model.iterdir()}
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        hijax("fit", tmp_path / "t.csv", "--out", model, *options)
    assert {file: file.read_bytes() for file in model.iterdir()} == before


def test_a_fit_that_fails_at_its_last_file_leaves_the_earlier_model(model, monkeypatch):
    def fill_the_disk(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(report, "write_report", fill_the_disk)
    before = (model / "model.npz").read_bytes()
    with pytest.raises(InputError, match="No space left"):
        hijax("fit", CLEAN, "--out", model, "--seed", 1, *QUICK)
    assert (model / "model.npz").read_bytes() == before


def test_export_writes_beside_the_model_and_never_over_it(model, tmp_path):
    (tmp_path / "m.npz").write_bytes((model / "model.npz").read_bytes())
    assert (
        "temperature, pressure, humidity"
        in hijax("export", tmp_path / "m.npz", "--to", "mat").stdout
    )
    assert {file.name for file in tmp_path.iterdir()} == {"m.npz", "m.mat", "hijax_predict.m"}
    with pytest.raises(InputError, match="would replace"):
        hijax("export", tmp_path / "m.npz", "--to", "onnx", "--out", tmp_path / "m.npz")
    assert load_model(tmp_path / "m.npz").targets == ("visibility",)


def test_a_damaged_model_exits_with_one_message(model, tmp_path):
    (tmp_path / "model.npz").write_bytes((model / "model.npz").read_bytes()[:-200])
    command = [sys.executable, "-m", "hijax", "predict", tmp_path, CLEAN]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "is damaged" in done.stderr


def test_compare_holds_every_method_to_the_budget_on_shared_splits(tmp_path):
    methods = ("--method", "bp", "--method", "pso_bp")
    hijax(
        "compare", CLEAN, "--out", tmp_path, "--seeds", 4, "--budget", 900, "--hidden", 3, *methods
    )
    training, scores = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("training", "scores"))
    assert training["Median cost"].between(860, 900).all()
    errors = scores.pivot(index="seed", columns="method", values="rmse")
    assert errors.shape == (4, 3)
    assert errors.median().max() < pd.read_csv(CLEAN)["visibility"].std() / 2
    summary = pd.read_csv(tmp_path / "summary.csv", index_col="Method")["Median RMSE"]
    assert summary.to_dict() == pytest.approx(errors.median().to_dict())
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 2
    verdict = f'<p class="verdict">{summary.idxmin()} has the lowest median test error'
    assert verdict in (tmp_path / "report.html").read_text(encoding="utf-8")


def metrics_of(name, folder, *options):
    hijax("fit", AWKWARD / name, "--out", folder, *(options or QUICK))
    return json.loads((folder / "metrics.json").read_text())


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("merged-cells.xlsx", 0.99, 1),
        ("timestamps.csv", 0.9, 1),
        ("time-order.csv", -np.inf, 0.2),
        ("duplicates.csv", -np.inf, 0.2),
    ],
)
@pytest.mark.usefixtures("without_report")
def test_the_score_is_high_only_where_there_is_something_to_learn(name, least, most, tmp_path):
    assert least < metrics_of(name, tmp_path)["test"]["r2"] < most


@pytest.mark.usefixtures("without_report")
def test_a_series_without_a_time_gets_both_scores(model, tmp_path):
    pd.read_csv(AWKWARD / "time-order.csv").iloc[:, 1:].to_csv(tmp_path / "t.csv", index=False)
    metrics = metrics_of(tmp_path / "t.csv", tmp_path)
    assert metrics["ordered_test"]["r2"] < 0.2 < 0.5 < metrics["test"]["r2"]
    assert json.loads((model / "metrics.json").read_text())["ordered_test"] is None


@pytest.mark.usefixtures("without_report")
def test_validation_rows_keep_a_named_method_from_fitting_the_noise(tmp_path):
    metrics = metrics_of("noisy-small.csv", tmp_path, "--method", "lm")
    assert metrics["test"]["r2"] > metrics["baselines"]["linear"]["r2"] - 0.1


@pytest.mark.usefixtures("without_report")
def test_a_line_is_followed_and_rows_beyond_the_range_are_marked(tmp_path):
    metrics_of("line.csv", tmp_path)
    done = hijax("predict", tmp_path, AWKWARD / "line-far.csv", "--interval", 0.9)
    rows = pd.read_csv(io.StringIO(done.stdout)).fillna("")
    np.testing.assert_allclose(rows["prediction"], [15, 60, 300], rtol=0.02)
    assert rows.eval("lower < prediction < upper").all()
    assert rows["outside_range"].tolist() == ["", "a", "a"]
    assert "outside the training range" in done.stderr


@pytest.mark.usefixtures("without_report")
def test_a_target_that_is_never_negative_is_never_predicted_so(tmp_path):
    metrics_of("positive.csv", tmp_path)
    (tmp_path / "t.csv").write_text("a,b,c\n0,0,0\n-9,-9,-9\n9,-9,0\n")
    printed = hijax("predict", tmp_path, tmp_path / "t.csv", "--interval", 0.95).stdout
    assert (pd.read_csv(io.StringIO(printed))[["prediction", "lower"]] >= 0).all(axis=None)


def test_the_report_s_figures_are_files_too(model):
    stems = {"predicted-observed", "row-order", "residuals", "importance", "convergence"}
    for kind in ("png", "pdf"):
        assert {file.stem for file in model.glob(f"*.{kind}")} == stems
    assert "<th>Training rows</th><th>Test rows</th>" in (model / "report.html").read_text("utf-8")
