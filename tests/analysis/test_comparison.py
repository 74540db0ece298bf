import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hijax
from hijax import analysis
from hijax.analysis import Runs, style
from hijax.core.errors import InputError

INF = float("inf")


def falling(rate, seeds=20, records=11):
    starts = np.random.default_rng(0).uniform(1, 2, (seeds, 1))
    return starts * rate ** np.arange(records)


def test_histories_are_read_at_a_cost_and_at_a_target(result):
    runs = Runs.of(result([[4, 2, 1], [5, 5, np.nan]]))
    assert runs.loss_at(29).tolist() == [2, 5]
    assert runs.loss_at([9, 10, 99]).tolist() == [[INF, 4, 1], [INF, 5, INF]]
    assert runs.to_target(2).tolist() == [20, INF]
    assert runs.to_target(2, "step").tolist() == [1, INF]


def test_a_thinned_history_keeps_the_exact_step_of_a_stop(result):
    thinned = result([[4, 2, 1]]).assign_coords(step=[0, 50, 100]).assign(stopped_at=("seed", [63]))
    assert Runs.of(thinned).to_target(1, "step").tolist() == [63]


def test_further_dimensions_are_pooled_in_one_order(result):
    pooled = xr.concat([result([[4, 2]]), result([[3, 1]], step_cost=7)], "problem")
    runs = Runs.of(pooled.assign(cost=pooled.cost.transpose()))
    assert (runs.final_loss.tolist(), runs.spent().tolist()) == ([2, 1], [20, 14])


def test_the_method_that_wins_by_steps_can_lose_by_cost(result):
    found = analysis.compare({"dear": result(falling(0.1), 50), "cheap": result(falling(0.5), 5)})
    assert found.cost == 55
    assert found.pairs["Better"].tolist() == ["cheap"]
    assert found.summary["Median final loss"][0].high < found.summary["Median final loss"][1].low


def test_a_method_that_converged_does_not_limit_the_cost(result):
    stalled = result(falling(0.9), 1, hijax.Status.CONVERGED)
    assert analysis.compare({"stalled": stalled, "slow": result(falling(0.5))}).cost == 110


def test_solved_runs_rank_by_cost_and_not_by_overshoot(result):
    early, deep = [[1, 0.1, 0.1]] * 9, [[1, 1, 1e-9]] * 9
    found = analysis.compare({"deep": result(deep, target=0.1), "early": result(early, target=0.1)})
    assert found.ranking == ["early", "deep"]
    assert [cost.value for cost in found.summary["Expected cost to solve"]] == [30, 20]


def test_diverged_runs_stay_in_as_failures(result):
    runs = xr.concat([result([[1, 0]]), result([[np.nan] * 2], 10, hijax.Status.DIVERGED)], "seed")
    row = analysis.compare({"a": runs}, target=0.5).summary.iloc[0]
    assert (row["Runs"], row["Diverged"], row["Solved (%)"].value) == (2, 1, 0.5)
    assert row["Expected cost to solve"].value == 40


@pytest.mark.parametrize(("methods", "trials"), [(2, 600), (4, 200), (10, 100)])
def test_a_method_is_seldom_called_different_from_itself(methods, trials):
    draws = np.random.default_rng(0).lognormal(size=(trials, methods, 30))
    draws[draws > 3] = INF
    tables = (analysis.compare_samples(dict(enumerate(samples))) for samples in draws)
    false_alarms = sum((table["Better"] != "unclear").any() for table in tables)
    assert analysis.wilson(false_alarms, trials).low <= 0.05


def test_labels_stay_text_in_every_output(result, tmp_path):
    names = [r"$\oops$ a|b", "<b>[x](y)", "=1+1", "_hidden"]
    found = analysis.compare({name: result(falling(0.5)) for name in names}, target=0.01)
    found.write(tmp_path)  # Mathematical text would fail on \oops.
    for figure in found.figures().values():
        assert [text.get_text() for text in figure.legends[0].texts] == names
    assert not any(markup in found.markdown() for markup in ("a|b", "<b>", "](", "$"))
    assert pd.read_csv(tmp_path / "summary.csv")["Method"][2] == "'=1+1"
    assert (tmp_path / "solved.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss", [[[0, 0]], [[-1, -2]], [[INF, INF]], [[1]]])
def test_awkward_losses_are_drawn(result, loss):
    figure = analysis.compare({"a": result(loss)}).figures()["convergence"]
    figure.draw_without_rendering()
    assert figure.axes[0].lines[0].get_ydata().tolist() == loss[0]


def test_what_is_not_a_result_is_refused():
    with pytest.raises(InputError, match=r"hijax\.run"):
        analysis.compare({"a": xr.Dataset()})


@pytest.mark.parametrize("losses", [(1e-300, 1e4), (5e-324, 1.0), (1.0, 1e280)])
def test_a_logarithmic_axis_may_reach_the_ends_of_the_floats(losses, tmp_path):
    figure, (axes,) = style.panels()
    style.log_scale(axes, "y")
    axes.plot(losses)
    style.save_figures({"wide": figure}, tmp_path)
    assert len([label for label in axes.get_yticklabels() if label.get_text()]) > 3
