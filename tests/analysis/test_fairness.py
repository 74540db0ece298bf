"""A verdict rests on one problem, on limits that the runs reached, and on real repeats."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest

import hijax
from hijax import InputError, problems
from hijax.analysis import compare, compare_samples
from hijax.analysis.report import write_report

RELEASED = Path(__file__).parents[1] / "released"
SINE = problems.sine()
BOWL = hijax.Problem.from_function(lambda w: w @ w, dim=5, bounds=(-5, 5))

pytestmark = pytest.mark.usefixtures("hasty")


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("hijax.analysis.style.save_figures", lambda figures, folder: None)


def swarm(first=0, **limits):
    return hijax.run(hijax.pso(), BOWL, range(first, first + 64), **limits)


def test_a_method_that_takes_all_its_own_epochs_sets_no_limit():
    methods = {"LM": hijax.lm(epochs=20), "L-BFGS": hijax.lbfgs()}
    found = compare({k: hijax.run(v, SINE, 20, budget=20_000) for k, v in methods.items()})
    assert (found.cost, found.pairs["Better"][0]) == (20_000, "L-BFGS")


def start(problem):
    return hijax.run(hijax.bp(), problem, steps=0)


def around(centre, **options):
    return hijax.Problem.from_function(lambda w: ((w - centre) ** 2).sum(), dim=2, **options)


@pytest.mark.parametrize(
    "pair",
    [
        lambda: (SINE, problems.sine(periods=3)),
        lambda: (
            problems.xor(),
            hijax.Problem(problems.xor().net, np.eye(4, 2), [0, 1, 1, 0], "sse"),
        ),
        lambda: (around(1.0), around(2.0)),
        lambda: (around(1.0, bounds=(-1, 1)), around(1.0, bounds=(-2, 2))),
    ],
    ids=["targets", "inputs", "closure", "bounds"],
)
def test_different_problems_are_refused(pair):
    results = dict(enumerate(map(start, pair())))
    with pytest.raises(InputError, match="different problems"):
        compare(results)
    assert len(compare(results, same_problem=True).pairs) == 1


def test_the_folds_of_one_result_are_different_problems():
    folds = start([SINE, problems.sine(periods=3)])
    with pytest.raises(InputError, match="different problems"):
        compare({"first": folds.sel(problem=0), "second": folds.sel(problem=1)})


def test_a_network_a_penalty_and_a_dtype_are_ways_to_solve_one_problem():
    other = hijax.run(
        hijax.bp(), problems.sine(hidden=3).replace(penalty=0.1), steps=0, dtype="float32"
    )
    assert len(compare({"a": start(SINE), "b": other}).pairs) == 1
    in_float32 = hijax.run(hijax.bp(), around(1.0), steps=0, dtype="float32")
    assert len(compare({"a": start(around(1.0)), "b": in_float32}).pairs) == 1


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.usefixtures("undrawn")
def test_a_report_takes_each_problem_of_a_grid_on_its_own(released, tmp_path):
    grid = {"bits": [2, 3], "hidden": [2, 3]}
    result = (
        hijax.load(RELEASED / "bits")
        if released
        else hijax.sweep(hijax.bp(), problems.parity, grid, 6, 4)
    )
    parts = write_report(result, tmp_path)
    assert [(part.problem, len(part.summary)) for part in parts] == [
        ("bits=2", 2),
        ("bits=3", 2),
        (None, 2),
    ]
    assert len(compare(result.sel(bits=2)).pairs) == 1
    for mixed in (result, {str(b): result.sel(bits=b, hidden=2) for b in (2, 3)}):
        with pytest.raises(InputError, match="different problems"):
            compare(mixed)


@pytest.mark.usefixtures("undrawn")
def test_a_grid_over_functions_is_a_grid_over_problems(tmp_path):
    def problem(function):
        return hijax.Problem.from_function(function, dim=2)

    result = hijax.sweep(hijax.bp(), problem, {"function": {"a": jnp.sum, "b": jnp.max}}, steps=1)
    assert [part.problem for part in write_report(result, tmp_path)] == ["function=a", "function=b"]


def test_a_released_result_compares_on_what_it_holds():
    released = hijax.load(RELEASED / "lm.nc")
    new = hijax.run(hijax.bp(), problems.sine(rows=20), 6, budget=400)
    assert compare({"LM": released, "BP": new}).cost == 400
    with pytest.raises(InputError, match="rows differ"):
        compare({"LM": released, "BP": start(SINE)})


def test_what_the_runs_were_not_followed_to_is_refused():
    results = {"a": swarm(steps=300, target=1e-3), "b": swarm(64, budget=2000)}
    with pytest.raises(InputError, match=r"'a'.*again with target=1e-06"):
        compare(results, target=1e-6)
    with pytest.raises(InputError, match=r"'b'.*again with budget=5000 "):
        compare(results, cost=5000)
    assert compare(results, target=0.1).pairs["Better"][0] == "unclear"


def test_one_schedule_stretched_over_two_budgets_is_refused():
    falling = hijax.pso(inertia=(0.9, 0.4))
    results = {budget: hijax.run(falling, BOWL, 64, budget=budget) for budget in (1000, 9000)}
    with pytest.raises(InputError, match="one budget"):
        compare(results)
    assert "planned" in compare({"long": results[9000], "plain": swarm(budget=1000)}).caption()


@pytest.mark.parametrize("every", [7, 100])
@pytest.mark.parametrize("options", [{"cost": 3000}, {"cost": 5990}, {"target": 1e-4}])
def test_a_thinned_history_is_not_called_different_from_itself(every, options):
    found = compare({"all": swarm(steps=300), "thinned": swarm(steps=300, every=every)}, **options)
    assert found.pairs["Better"][0] == "unclear"
    assert found.pairs["P(first wins)"][0].low < 0.5
    truth, read = found.summary[
        "Expected cost to solve" if "target" in options else "Median loss at equal cost"
    ]
    assert read.low < truth.value < read.high
    assert "thinned" in found.caption()


def test_a_real_difference_survives_thinning():
    slow = hijax.run(hijax.pso(inertia=0.95), BOWL, 64, 300, every=20)
    found = compare({"slow": slow, "fast": swarm(steps=300, every=20)}, cost=3010)
    assert found.pairs["Better"][0] == "fast"


def test_identical_runs_are_one_observation():
    problem = SINE.starting_at(np.random.default_rng(0).normal(size=SINE.dim))
    found = compare({d: hijax.run(hijax.lm(damping=d), problem, 30, budget=900) for d in (1, 1.1)})
    assert found.pairs["Better"][0] == "unclear"
    assert found.summary["Distinct runs"].tolist() == [1, 1]
    assert found.summary["Median final loss"][0].high == np.inf
    assert compare_samples({"a": [1.54e-7] * 30, "b": [1.55e-7] * 30})["Better"][0] == "unclear"
