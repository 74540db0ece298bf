from pathlib import Path

import optax
import pytest

import hijax
from hijax.core.settings import describe
from hijax.studies.sweep_file import read_sweep
from hijax.sweeps.sweep import Sweep

SHIPPED = sorted((Path(__file__).parents[1] / "experiments" / "sweeps").glob("*.toml"))
SMALLEST = """\
problem = "xor"
algorithm = "hi"
seeds = 1000
steps = 300

[grid]
bp_probability = [0.0, 0.5, 1.0]
learning_rate = [0.1, 0.5]
"""


@pytest.fixture
def plan(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "sweep.toml").write_bytes(text.encode(encoding))
        return Sweep(**read_sweep(tmp_path / "sweep.toml"))

    return read


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_the_smallest_file(plan, newline, encoding):
    sweep = plan(SMALLEST.replace("\n", newline), encoding)
    (group,) = sweep.cells.groups
    assert (sweep.runs, sweep.steps, group.problem.dim) == (6000, 300, 25)
    settings = [(each.bp_probability, each.learning_rate) for each in group.algorithms]
    assert settings == [(p, rate) for p in (0, 0.5, 1) for rate in (0.1, 0.5)]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_shipped_file_has_several_cells(path):
    assert len(Sweep(**read_sweep(path)).cells.places) > 1


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ('name = "bp", optimizer = "adam", b1 = 0.8', hijax.bp(optimizer=optax.adam, b1=0.8)),
        ('name = "ga", fitness.loss = "sae"', hijax.ga(fitness=hijax.Fitness(loss="sae"))),
        (
            'name = "ga_bp", population = 6, trainer = { name = "bp", batch_size = 2 }',
            hijax.ga_bp(population=6, trainer=hijax.bp(batch_size=2)),
        ),
        (
            'name = "chain", lengths = 5, stages = ["pso", { name = "restart", algorithm = "lm" }]',
            hijax.chain(hijax.pso(), hijax.restart(hijax.lm()), lengths=5),
        ),
        ('name = "pso_bp", max_velocity = "none"', hijax.pso_bp(max_velocity=None)),
    ],
)
def test_a_table_is_the_algorithm_that_python_builds(plan, entry, expected):
    (group,) = plan(f'problem = "xor"\nseeds = 1\nsteps = 9\nalgorithm = {{{entry}}}').cells.groups
    assert describe(group.algorithms[0]) == describe(expected.prepare(group.problem, 9))


def test_lists_and_own_objects_become_named_dimensions(plan, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import hijax\nwide = hijax.problems.xor(9)\nswarm = hijax.pso()"
    )
    sweep = plan("""
        problem = [{ name = "parity", bits = 3 }, "mine.py:wide"]
        algorithm = ["ga_bp", { name = "mine.py:swarm", label = "mine" }]
        seeds = [4, 2]
        grid.trainer = ["lm", { name = "bp", learning_rate = 0.5 }]
    """)
    assert sweep.cells.axes == {
        "algorithm": ["ga_bp", "mine"],
        "problem": ["parity(bits=3)", "wide"],
        "trainer": ["lm", "bp(learning_rate=0.5)"],
    }
    assert {group.problem.dim for group in sweep.cells.groups} == {16, 37}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "Did you mean 'seeds'"),
        ("[grid]", "[gird]", "Did you mean 'grid'"),
        ("learning_rate", "learnig_rate", "Did you mean 'learning_rate'"),
        ("learning_rate", '"mutation.scal"', "Did you mean 'mutation.scale'"),
        ('"xor"', '"spiral"', "Did you mean 'spirals'"),
        ('"xor"', '{ name = "parity", bit = 3 }', "Did you mean 'bits'"),
        ('"xor"', '{ nme = "parity" }', "Did you mean 'name'"),
        ('"xor"', '{ name = "sine", periods = "two" }', "periods"),
        ('"xor"', '{ name = "teacher", rows = 1_000_000_000_000_000 }', "PiB"),
        ('"hi"', '"ga-bp"', "Did you mean 'ga_bp'"),
        ('"hi"', '["hi", { name = "ga", populaton = 5 }]', "Did you mean 'population'"),
        ('"hi"', '["hi", { name = "ga_bp", generatons = 5 }]', "Did you mean 'generations'"),
        ('"hi"', '{ name = "bp", optimizer = "adamm" }', "Did you mean 'adam"),
        ('"hi"', '"chain"', "stages"),
        ('"hi"', '"mine.py:algorithm"', "There is no .*mine.py"),
        ('"hi"', "hi", "not valid TOML.*line 2"),
        ('problem = "xor"', "", "must give problem"),
        ("[0.1, 0.5]", "[0.1, 0.5]\nevery = 5", r"Move it above \[grid\]"),
        ("[0.1, 0.5]", "0.1", "must be a list"),
        ("[0.0, 0.5, 1.0]", "[0.0, 5.0]", r"bp_probability must lie in \[0, 1\]"),
        ("1000", "1e3", "whole number"),
    ],
)
def test_a_mistake_is_named(plan, old, new, message):
    with pytest.raises(hijax.InputError, match=message):
        plan(SMALLEST.replace(old, new))


def test_another_encoding_is_named(plan):
    with pytest.raises(hijax.InputError, match="Save it as UTF-8"):
        plan(SMALLEST, "utf-16")


def test_an_own_operator_takes_settings_and_a_stage_is_labelled(plan, tmp_path):
    (tmp_path / "mine.py").write_text("def blend(key, pairs, alpha=0.5): return alpha * pairs")
    sweep = plan("""
problem = "xor"
seeds = 2
[[algorithm]]
name = "chain"
stages = [{ name = "ga", crossover = { name = "mine.py:blend", alpha = 0.2 } }, "lm"]
lengths = 5
[grid]
alpha = [0.1, 0.3]
""")
    (group,) = sweep.cells.groups
    assert [each.stages[0].crossover.keywords["alpha"] for each in group.algorithms] == [0.1, 0.3]
    label = "chain(stages=[ga(crossover=blend(alpha=0.2)), lm], lengths=5)"
    assert sweep.cells.axes["algorithm"] == [label]
