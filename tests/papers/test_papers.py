"""One reduced run of each paper."""

import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

import hijax
from hijax.analysis import Runs
from hijax.cli import app
from hijax.core.errors import InputError
from hijax.papers import fog, fog_data, fog_year, function_fit, learning_rate, toolbox, xor
from hijax.papers.findings import group


def verdicts(findings):
    return {claim: evidence.verdict for claim, _, evidence in findings.claims}


def test_xor_from_the_command_line(tmp_path, monkeypatch):
    for limit, value in {"GENERATIONS": 800, "PASSES": 2000, "EQUAL_COST": 5000}.items():
        monkeypatch.setattr(xor, limit, value)
    arguments = ["reproduce", "xor", "--seeds", "20", "--out", str(tmp_path)]
    printed = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    folder = tmp_path / "xor"

    weights = hijax.load(folder / "runs" / "logistic-hi.nc").weights.values
    x = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    hidden = (
        1 + np.tanh((x @ weights[:, :12].reshape(-1, 2, 6) + weights[:, None, 12:18]) / 2)
    ) / 2
    output = (1 + np.tanh(((hidden * weights[:, None, 18:24]).sum(-1) + weights[:, 24:]) / 2)) / 2
    assert np.mean(((output - [0, 1, 1, 0]) ** 2).sum(-1) <= 1.001e-20) >= 0.95

    claims = {each["claim"]: each for each in json.loads((folder / "claims.json").read_text())}
    assert claims["HI reaches an SSE of 1e-20 (logistic output)"]["verdict"] == "holds"
    assert claims["BP does not reach 1e-20 (linear output)"]["verdict"] == "fails"
    for text, claim in claims.items():
        assert claim.keys() >= {"claim", "paper", "measured", "runs", "verdict"}
        assert claim["runs"] == 20
        assert re.search(rf"{claim['verdict']} +{re.escape(text)}", printed)
    figures = re.findall(r"\]\((.+)\.png\)", (folder / "report.md").read_text(encoding="utf-8"))
    assert figures == ["precision", "cost"]
    assert all((folder / f"{name}.{kind}").exists() for name in figures for kind in ("png", "pdf"))


def test_a_misspelt_paper_is_refused_before_anything_runs(tmp_path):
    arguments = ["reproduce", "xor", "frog", "--out", str(tmp_path)]
    with pytest.raises(InputError, match="Did you mean 'fog'"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert not any(tmp_path.iterdir())


def test_learning_rate_verdicts_follow_the_runs():
    runs = learning_rate.run(seeds=64)
    improved = runs["raw: Improved"]
    np.testing.assert_array_equal(np.fmin.accumulate(improved.error.values, axis=1), improved.loss)

    claim = "The improved rule converges faster than decay (scaled inputs)"
    swap = {"scaled: Decay": runs["scaled: Improved"], "scaled: Improved": runs["scaled: Decay"]}
    assert verdicts(learning_rate.findings(runs))[claim] == "holds"
    assert verdicts(learning_rate.findings(runs | swap))[claim] == "fails"


def test_roughness_is_the_share_of_epochs_that_rose():
    errors, stopped_at = np.array([[4, 5, 3, 2, 2, 2], [1, 2, 9, 9, 9, 9]]), np.array([4, 2])
    status = np.array([hijax.Status.TARGET, hijax.Status.DIVERGED])
    runs = Runs(errors, errors, np.arange(6), stopped_at, status)
    assert learning_rate.roughness(runs).tolist() == [0.25, np.inf]


def test_function_fit_gives_the_baselines_the_hybrids_cost():
    runs = function_fit.run(seeds=2, generations=1)
    spent = {name: float(result.cost[:, -1].median()) for name, result in runs.items()}
    for baseline in ("BP, equal cost", "Restarted BP, equal cost"):
        assert 0.99 < spent[baseline] / min(spent["GA-BP"], spent["PSO-BP"]) <= 1

    draw, weights = function_fit.Draw(1), runs["GA-BP"].weights[1].values
    assert abs(draw.errors(weights)).mean() < 0.01 * draw.expected.mean()
    assert set(verdicts(function_fit.findings(runs)).values()) == {"inconclusive"}


def test_fog_is_forecast_without_seeing_the_held_out_days(monkeypatch):
    monkeypatch.setattr(toolbox, "STEPS", 70)
    table = fog_data.load().query("fog == 1 or index % 30 == 0").reset_index(drop=True)
    runs = fog.run(seeds=2, table=table)
    assert {record["runs"] for record in fog.findings(runs, table).records()} == {2, 5}

    year, held_out = group(runs, "year"), fog_data.folds(table)[0].test
    changed = table.copy()
    changed.loc[held_out[1:], fog_data.INPUTS] *= 2
    before, after = fog_year.forecasts(table, year), fog_year.forecasts(changed, year)
    for name, forecast in before.items():
        assert after[name].score[0, held_out[0]] == pytest.approx(forecast.score[0, held_out[0]])
    assert np.mean(before[fog_year.PENALISED].alarm[0] == table["fog"]) > 0.9 > 1 - table.fog.mean()


def test_the_fog_problem_is_refused_an_unknown_fold():
    assert fog_data.problem(hidden=3, fold=4).net.sizes == (6, 3, 1)
    with pytest.raises(InputError, match="fold"):
        fog_data.problem(fold=5)
