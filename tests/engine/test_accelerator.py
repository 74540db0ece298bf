"""The programs and the scheduling that a GPU gets, run on whatever device there is."""

import dataclasses
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import hijax
from hijax.engine import compiling, hardware, schedule

ACCELERATOR = dataclasses.replace(hijax.Hardware.accelerator(jax.devices()[:1]), workspace=2**28)
CPU = hijax.Hardware.cpu(jax.devices("cpu")[:1])
X = np.random.default_rng(0).uniform(-1, 1, (30, 2))
Y = X[:, 0] * X[:, 1]
NARROW = hijax.Problem(hijax.MLP((2, 3, 1)), X, Y)
WEIGHTED = hijax.Problem(
    hijax.MLP((2, 2, 2), "relu", "logistic"),
    X,
    X > 0,
    "cross_entropy",
    penalty=0.01,
    row_weights=Y**2,
)
WIDE = hijax.Problem(hijax.MLP((2, 17, 16, 1)), X, Y)

pytestmark = pytest.mark.usefixtures("hasty")


def card(gibibytes):
    stats = None if gibibytes is None else {"bytes_limit": gibibytes * 2**30}
    return hijax.Hardware.accelerator([SimpleNamespace(platform="gpu", memory_stats=lambda: stats)])


def assert_agree(first, second):
    assert (first.status == second.status).all()
    assert (first.stopped_at == second.stopped_at).all()
    for name in ("loss", "cost", "weights"):
        np.testing.assert_allclose(first[name], second[name], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (hijax.hi(population=4, bounds=(-1, 1)), NARROW),
        (hijax.hi(population=4), WEIGHTED),
        (hijax.bp(), WEIGHTED),
        (hijax.bp(), WIDE),
        (hijax.lm(), NARROW),
    ],
)
def test_its_kernels_give_what_the_cpu_s_give(algorithm, problem):
    assert_agree(*(hijax.run(algorithm, problem, 2, 6, hardware=h) for h in (ACCELERATOR, CPU)))


@pytest.mark.parametrize(
    "limits",
    [
        {"steps": 0},
        {"steps": 33},
        {"steps": 700, "every": 3},
        {"steps": 300, "every": 1000},
        {"steps": 600, "target": 0.02},
        {"budget": 200, "every": 7},
    ],
)
def test_taking_steps_32_at_a_time_changes_no_record(limits):
    assert_agree(
        *(hijax.run(hijax.bp(), NARROW, 4, **limits, hardware=h) for h in (ACCELERATOR, CPU))
    )


def test_finished_runs_are_dropped(monkeypatch):
    monkeypatch.setattr(hardware, "FILLING", 1)
    monkeypatch.setattr(schedule, "PATIENCE", 0)
    counts, advance = [], schedule._Driver.advance

    def counting(self, device, blocks, *span):
        counts.append(len(blocks))
        return advance(self, device, blocks, *span)

    options = {"seeds": 32, "steps": 1000, "target": 0.02}
    expected = hijax.run(hijax.bp(), NARROW, **options, hardware=CPU)
    monkeypatch.setattr(schedule._Driver, "advance", counting)
    assert_agree(hijax.run(hijax.bp(), NARROW, **options, hardware=ACCELERATOR), expected)
    assert counts[0] == hardware.PARTS > 2 * counts[-1]


def test_a_block_shrinks_if_its_footprint_was_too_low(monkeypatch):
    monkeypatch.setattr(type(hijax.bp()), "footprint", lambda *_: 1)
    programs, advancing = [], compiling.advancing
    monkeypatch.setattr(
        compiling, "advancing", lambda *given: programs.append(advancing(*given)) or programs[-1]
    )
    small = dataclasses.replace(ACCELERATOR, workspace=2**17)
    result = hijax.run(hijax.bp(), WIDE, 15, 3, hardware=small)
    assert programs[0].peak_bytes > 4 * small.workspace >= programs[-1].peak_bytes
    assert_agree(result, hijax.run(hijax.bp(), WIDE, 15, 3, hardware=CPU))


def test_a_block_is_hardly_padded():
    assert card(60).block_size(1025, hijax.pso(), NARROW, "float32") == 1088


def test_a_block_s_history_counts_towards_its_memory():
    bowl = hijax.Problem.from_function(lambda w: w @ w, dim=2)
    block = card(60).block_size(10**7, hijax.rprop(), bowl, "float64")
    assert 2**30 < block * 257 * 2 * 8 < 60 * 2**30 / 8


def test_a_block_of_hybrids_is_sized_without_the_cpu_s_cache_in_mind():
    fog = hijax.Problem(hijax.MLP((6, 5, 1)), np.ones((18_000, 6)), np.ones(18_000))
    assert card(60).block_size(1000, hijax.ga_bp(), fog, "float64") >= 32


def test_a_card_that_hides_its_memory_is_not_given_the_host_s():
    assert card(None).workspace == card(4).workspace
