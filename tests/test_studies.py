"""Suites, tables and searches by name, from a sweep file and on the command line."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import hijax
from hijax.analysis.report import write_report
from hijax.cli import app
from hijax.studies.sweep_file import read_sweep
from hijax.sweeps.sweep import Sweep

ROOT = Path(__file__).parents[1]
CLEAN = ROOT / "tests/tables/forms/clean.csv"
MINE = "mine.py:DifferentialEvolution"

pytestmark = pytest.mark.usefixtures("brisk")


@pytest.fixture(autouse=True)
def beside_a_search_and_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hijax.analysis.style.save_figures", lambda figures, folder: None)
    shutil.copy(ROOT / "experiments/differential_evolution.py", "mine.py")
    shutil.copy(CLEAN, "table.csv")


def arguments(problem, algorithm='"random_search"', rest="seeds = 2"):
    Path("study.toml").write_text(f"problem = {problem}\nalgorithm = {algorithm}\n{rest}")
    return read_sweep(Path("study.toml").resolve())


@pytest.mark.parametrize(
    ("problem", "dims"),
    [
        ('{ name = "bbob", dim = 3 }', {f"f{n}": 3 for n in range(1, 25)}),
        ('{ name = "classic", dim = 5, function = [1, 15] }', {"F1": 5, "F15": 4}),
        (
            '[{ name = "bbob", dim = 3, function = [2] }, "xor"]',
            {"f2 of bbob(dim=3)": 3, "xor": 25},
        ),
    ],
)
def test_a_suite_becomes_its_functions(problem, dims):
    cells = Sweep(**arguments(problem)).cells
    assert (
        dict(zip(cells.axes["problem"], (g.problem.dim for g in cells.groups), strict=True)) == dims
    )


def test_the_seeds_go_round_fifteen_instances_and_the_functions_share_a_compile(compiles):
    given = arguments(
        '{ name = "bbob", dim = 3, function = [1, 8, 21] }', rest="seeds = 17\nsteps = 2"
    )
    result = hijax.sweep(**given).sel(problem="f1")
    assert len(compiles) == 1
    optima = [hijax.problems.bbob(1, 3, seed % 15 + 1).train.args[1].optimum for seed in range(17)]
    np.testing.assert_allclose(result.loss[:, -1], ((result.weights - optima) ** 2).sum("weight"))


def test_a_table_is_split_and_scaled_anew_for_each_seed():
    rows = np.loadtxt(CLEAN, delimiter=",", skiprows=1)
    splits = hijax.table_splits("table.csv", hidden=2)
    first, again, second = (splits.make(seed) for seed in (0, 0, 1))
    assert (first.train.x == again.train.x).all()
    assert (first.train.x != second.train.x).any()
    for problem in (first, second):
        training, test = (np.vstack([part.x, part.y]) for part in (problem.train, problem.test))
        assert (training.shape, test.shape) == ((4, 64), (4, 16))
        np.testing.assert_allclose([training.min(1), training.max(1)], [[-1] * 4, [1] * 4])
        for scaled, column in zip(np.hstack([training, test]), rows.T, strict=True):
            assert np.corrcoef(np.sort(scaled), np.sort(column))[0, 1] == pytest.approx(1)


def test_a_table_of_groups_text_and_classes_keeps_one_shape():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"who": random.integers(9, size=60), "site": random.choice([*"abc"], 60)})
    table["x"] = np.where(random.random(60) < 0.05, np.nan, random.normal(size=60))
    table.assign(y=np.where(table.site == "a", "yes", "no")).to_csv("groups.csv", index=False)
    splits = hijax.table_splits("groups.csv", 2, group="who", validation_fraction=0.1)
    assert hijax.run(hijax.lm(), splits, seeds=6, steps=20).test_loss.median() < 0.01


def test_a_study_of_hybrids_on_tables_ranks_test_losses_and_names_the_two_kinds():
    tables = [f'{{ name = "table", file = "table.csv", hidden = 2, target = {n} }}' for n in (1, 4)]
    given = arguments(
        f"[{', '.join(tables)}]", f'["ga_bp", "{MINE}_bp"]', "seeds = 3\nbudget = 900"
    )
    result = hijax.sweep(**given)
    assert json.loads(result.attrs["algorithm"])["DifferentialEvolution_bp"]["lengths"] == [None]
    assert (result.test_loss[:, 1] < 0.05).all()
    overall = write_report(result, Path())[-1]
    assert "median test loss" in overall.notes[0]
    assert "two kinds" in overall.notes[1]
    medians = pd.read_csv("medians.csv", index_col=0)
    np.testing.assert_allclose(medians.T, result.test_loss.median("seed"))


def test_fit_and_compare_take_any_hybrid_and_a_search_from_a_file():
    def command(line):
        return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout

    command(f"fit table.csv --method {MINE}_bp --set weight=0.7 --hidden 3 --steps 150")
    assert json.loads(Path("model/metrics.json").read_text())["test"]["r2"] > 0.9
    printed = command(f"compare table.csv --method gwo_bp --method {MINE} --seeds 2 --budget 300")
    assert "gwo_bp: the search's own defaults" in printed
    assert set(pd.read_csv("comparison/scores.csv")["method"]) == {
        "gwo_bp",
        MINE,
        "linear baseline",
    }
    with pytest.raises(hijax.InputError, match="Did you mean 'gwo_bp'"):
        command("fit table.csv --method gwo-bp")


def test_kudela_s_test_tells_a_search_that_drifts_to_the_centre():
    class Shrinking(hijax.Search):
        def ask(self, key, state, problem):
            return state.population / 2, state

    methods = {"shrinking": Shrinking(), "random": hijax.random_search()}
    found = hijax.centre_bias(methods, seeds=8, dim=5, budget=1000, out="bias").set_index("Method")
    assert found["Biased"].to_dict() == {"shrinking": True, "random": False}
    assert 0.5 < found["Geometric mean"]["random"] < 2
    ratios = found.filter(regex=r"^F\d")
    np.testing.assert_allclose(found["Geometric mean"], ratios.prod(axis=1) ** (1 / 13))
    result = hijax.load("bias")
    shifted = result.loss.sel(algorithm="shrinking", problem="F1", shift=0.1)[:, -1].mean().item()
    assert found["F1"]["shrinking"] == pytest.approx(shifted / 1e-8)
    write_report(result.isel(problem=[0, 7]), Path())
    np.testing.assert_allclose(pd.read_csv("centre-bias.csv")[["F1", "F8"]], found[["F1", "F8"]])
