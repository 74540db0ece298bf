import functools
import importlib

import jax
import numpy as np
import optax
import pytest
import xarray as xr

import hijax
from hijax.core import programs
from hijax.sweeps import load
from hijax.sweeps.grid import expand

XOR = hijax.problems.xor()

pytestmark = pytest.mark.usefixtures("hasty")


def test_each_cell_is_the_run_with_those_settings(walk, uninterrupted):
    assert uninterrupted.loss.dims == ("scale", "seed", "step")
    assert {hijax.Status.TARGET, hijax.Status.MAX_STEPS} == set(uninterrupted.status.values.flat)
    for scale in (0.5, 2.0):
        alone = hijax.run(walk(scale=scale), XOR, seeds=120, steps=30, target=0.9, every=4)
        xr.testing.assert_allclose(uninterrupted.sel(scale=scale).reset_coords(drop=True), alone)


def test_a_ten_by_ten_grid_compiles_once(walk, caplog):
    class NeverCompiled(walk):
        def step(self, key, state, problem):
            return super().step(key, state, problem).spend(17)

    values = np.linspace(0.1, 1, 10)
    jax.config.update("jax_log_compiles", True)  # the context manager misses other threads
    try:
        result = hijax.sweep(NeverCompiled(), XOR, {"scale": values, "drift": values}, 30, steps=2)
    finally:
        jax.config.update("jax_log_compiles", False)
    assert sum("Finished XLA compilation" in line for line in caplog.messages) == 1
    start = result.sel(seed=0, step=0)
    assert len(np.unique(start.loss)) == 100


@pytest.fixture(scope="module")
def mixed(walk, tmp_path_factory):
    """Two algorithms, a setting that only one has, two network sizes, and only a budget."""
    out = tmp_path_factory.mktemp("mixed")
    grid = {"scale": [0.5, 2.0], "hidden": [2, 6]}
    algorithms = {"walk": walk(), "bp": hijax.bp()}
    return hijax.sweep(algorithms, XOR, grid, [7, 3, 5], budget=30, every=4, out=out), out


def test_sizes_and_algorithms_lie_side_by_side(mixed):
    result, _ = mixed
    assert result.seed.values.tolist() == [7, 3, 5]
    assert result.label.sel(scale=2, hidden=2).values.tolist() == [
        "walk, scale=2.0, hidden=2",
        "bp, hidden=2",
    ]
    counts = result.weights.count("weight")
    assert (counts == 4 * result.hidden + 1).all()
    descent = result.sel(algorithm="bp")
    xr.testing.assert_equal(descent.isel(scale=0, drop=True), descent.isel(scale=1, drop=True))
    assert descent.draw.isnull().all()
    # A pass of BP costs 3 and a step of the walk 1, so BP's curves are held from step 9.
    assert result.step.values.tolist() == [0, 4, 8, 12, 16, 20, 24, 28, 29]
    assert (descent.cost == np.array([3, 15, 27, 30, 30, 30, 30, 30, 30])).all()
    small = result.sel(algorithm="walk", scale=2, hidden=2, seed=3)
    with jax.enable_x64():
        loss = hijax.problems.xor(hidden=2).loss(small.weights.dropna("weight").values)
    assert small.loss[-1].item() == pytest.approx(float(loss))


def test_a_large_sweep_reads_any_part_on_demand(mixed, monkeypatch):
    whole = mixed[0].sortby("seed")
    monkeypatch.setattr(load, "READ_AT_ONCE", 0)
    lazy, random = hijax.load(mixed[1]), np.random.default_rng(0)
    assert not lazy.loss.variable._in_memory
    for _ in range(20):
        forms = {
            dim: [0, -1, slice(None, None, -1), slice(1, None), random.integers(size, size=3)]
            for dim, size in whole.sizes.items()
        }
        part = {dim: each[random.integers(len(each))] for dim, each in forms.items()}
        xr.testing.assert_identical(lazy.isel(part), whole.isel(part))
    assert "weights" not in hijax.load(mixed[1], weights=False)


def test_numbers_share_a_group_and_choices_do_not():
    grid = {
        "population": [10, 20],
        "mutation_probability": [0.1, (0.2, 0.01)],
        "selection": ["tournament", "roulette"],
    }
    cells = expand(hijax.hi(), XOR, grid, 5)
    assert [len(group.algorithms) for group in cells.groups] == [2] * 4
    assert cells.axes["mutation_probability"] == ["0.1", "[0.2, 0.01]"]


def test_a_function_gets_its_arguments_from_the_grid():
    grid = {"generations": [5, 9], "population": [4], "seed": [1, 2]}
    cells = expand(hijax.ga_bp, hijax.problems.teacher, grid, 20)
    assert list(cells.axes) == ["generations", "population", "seed_setting"]
    first, second = cells.groups
    assert [each.lengths for each in first.algorithms] == [(5,), (9,)]
    assert not np.array_equal(first.problem.train.x, second.problem.train.x)
    (group,) = expand(hijax.bp, XOR, {"optimizer": [optax.adam], "b1": [0.8, 0.9]}, 5).groups
    assert [each.hyperparameters for each in group.algorithms] == [{"b1": 0.8}, {"b1": 0.9}]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grid": {"scal": [1]}}, "Did you mean 'scale'"),
        ({"grid": {"scale": 1}}, "must be a list"),
        ({"grid": {"scale": []}}, "is empty"),
        ({"grid": {"scale": [1, 1.0]}}, "repeats a value"),
        ({"grid": {"scale": range(1000), "drift": range(1000)}}, "1,000,000 cells"),
        ({"grid": {"scale": ["large"]}}, "not a number"),
        ({"problem": lambda scale: XOR}, "algorithm.scale or problem.scale"),
        ({"problem": "xor"}, "not 'xor'"),
        ({"algorithm": []}, "algorithm is empty"),
        ({"seeds": 0}, "at least 1"),
        ({"seeds": [1, 1]}, "must not repeat"),
        ({"shard": "4/3"}, "I from 0 to N"),
        ({"seeds": 4 * 10**9, "steps": 10**5}, r"about [\d,.]+ GiB of disk"),
        ({"seeds": 4 * 10**9, "out": None}, r"about [\d,.]+ GiB of memory"),
        ({"steps": 2 * 10**9, "every": 1, "seeds": 10**4}, "GiB of"),
        ({"algorithm": hijax.ga(population=10**10), "grid": None}, r"state .* GiB of memory"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(arguments, tmp_path, change, message):
    with pytest.raises(hijax.InputError, match=message):
        hijax.sweep(**arguments | {"out": tmp_path / "out"} | change)
    assert not list(tmp_path.iterdir())


def test_more_programs_than_are_kept_are_still_compiled_once(monkeypatch, compiles):
    monkeypatch.setattr(programs, "_slot", functools.lru_cache(4)(programs._slot.__wrapped__))
    monkeypatch.setattr(importlib.import_module("hijax.sweeps.sweep"), "MOST_PROGRAMS", 4)
    hijax.sweep(hijax.random_search(), XOR, {"population": range(2, 8)}, seeds=2, steps=2)
    assert sum("advance" in name for name in compiles) == 6
