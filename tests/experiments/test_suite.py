"""The suite's arithmetic, and Proben1's published errors."""

import importlib
import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

ROOT = Path(__file__).parents[2]


@pytest.fixture
def suite(monkeypatch):
    """Imports a file of the suite by name."""
    monkeypatch.syspath_prepend(ROOT / "experiments" / "suite")
    return importlib.import_module


@pytest.mark.parametrize(
    ("name", "mean", "deviation"), [("cancer1", 1.38, 0.49), ("diabetes1", 24.10, 1.91)]
)
def test_rprop_with_early_stopping_matches_proben1(suite, name, mean, deviation, outside_data):
    assert (
        abs(suite("proben1").errors(outside_data("proben1").parent, name).mean() - mean)
        < 2 * deviation
    )


def test_the_best_period_needs_three_successes(suite):
    steps, hits = np.arange(129), np.array([[1], [14], [15], [16], [120], [999]])
    curves = {"loss": 1.0 * (steps < hits), "cost": np.minimum(steps, hits)}
    result = xr.Dataset({k: (("seed", "step"), v) for k, v in curves.items()}, {"step": steps})
    # Restarting after one step would cost 6, but rests on one run. After 16: 78 for 4 successes.
    assert suite("rivals").best_period(result, target=0.5) == (19.5, 16)
    assert suite("rivals").best_period(result, target=-1) == (np.inf, None)


def test_the_report_takes_each_problems_best_rival_and_marks_bounds(suite, tmp_path):
    rivals = list(suite("rivals").RIVALS)

    def record(developed_on, **seconds):
        timings = {
            name: {"seconds": seconds.get(name, 100), "cost": 1, "seeds": 4, "relative_error": 0.1}
            | {"solved": 4 * (name in seconds), "is_bound": name not in seconds}
            for name in ["memetic_lm", *rivals]
        }
        plan = dict.fromkeys(rivals, {"settings": {}, "period": None})  # noqa: RUF024
        facts = {"network": "1-1", "target": 0.1, "developed_on": developed_on}
        return facts | {"plan": plan, "timings": timings}

    records = {
        "a": record(True, memetic_lm=1, LM=2),
        "b": record(False, memetic_lm=4, LM=50, Adam=32),
    }
    text = suite("report").write(records, tmp_path)
    overall = next(line for line in text.splitlines() if line.startswith("| All"))
    assert overall.endswith("| 5 | 4 | ≥ 50 |")
    assert text.endswith("4 [3.29, 4.87].")  # four errors of 0.1 over two problems: exp(±0.196)
    assert (tmp_path / "suite.png").exists()


@pytest.mark.usefixtures("hasty")
def test_the_suite_runs_from_its_command(suite, tmp_path, monkeypatch):
    monkeypatch.setattr(suite("timing"), "ALLOWANCE", 0)
    monkeypatch.setattr(suite("measure"), "HYBRID_SECONDS", (0.01, 0.01))
    monkeypatch.setattr(suite("rivals"), "time_limit", lambda lm_seconds: 0.01)
    suite("run").main(tmp_path, seeds=2, only=["XOR"])
    (record,) = json.loads((tmp_path / "results.json").read_text())["problems"].values()
    assert record["timings"]["memetic_lm"]["solved"] >= 2
    assert record["ablation"]["as it is"]["cost"] == record["timings"]["memetic_lm"]["cost"]
