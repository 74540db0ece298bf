from dataclasses import replace

import numpy as np
import pytest

from hijax.core.errors import InputError
from hijax.model import training
from hijax.model.blending import find_shares
from hijax.model.fitting import fit
from hijax.model.intervals import calibrate
from hijax.model.method import Method, make_plans
from hijax.model.storage import as_arrays
from hijax.model.training import train
from hijax.tables.encoding import learn_encoder
from hijax.tables.samples import Samples
from hijax.tables.splitting import Split
from hijax.tables.table import Table

QUICK = Method(hidden=4, members=2, steps=20)


def noisy(rows, seed=0, signal=1.0):
    x = np.random.default_rng(seed).normal(size=(rows, 4))
    return Samples(Table.from_data(x[:, :3]), signal * np.sin(x[:, :1]) + 0.1 * x[:, 3:], ("y",))


def rmse(model, samples):
    return np.sqrt(np.mean((model.outputs_for(samples.inputs) - samples.y) ** 2))


@pytest.mark.parametrize(("signal", "most"), [(0, 0.11), (1, 0.2)])
def test_the_default_does_not_overfit_fifty_rows(signal, most):
    """The noise is 0.1, and the signal, where there is one, 0.66."""
    model = train(noisy(50, signal=signal), Method(), seed=0).model
    assert rmse(model, noisy(1000, seed=1, signal=signal)) < most


def test_the_model_has_the_loss_that_its_padded_run_reported():
    samples = noisy(37)
    trained = train(samples, replace(QUICK, members=1), seed=0)
    alone = trained.data.model(trained.model.committees[-1]._replace(share=1))
    reported = trained.loss_curves[0, -1]
    assert rmse(alone, samples) ** 2 / samples.y.var() == pytest.approx(reported)


def test_changing_test_rows_never_changes_the_weights():
    samples = noisy(60)
    before = fit(samples, QUICK)
    cells = np.column_stack([column.values for column in samples.inputs.columns.values()])
    y = samples.y.copy()
    cells[before.part > 0], y[before.part > 0] = 1e3, -1e3
    after = fit(replace(samples, inputs=Table.from_data(cells), y=y), QUICK)
    np.testing.assert_equal(as_arrays(after.trained.model), as_arrays(before.trained.model))


def test_folds_score_each_row_by_a_model_that_did_not_see_it():
    samples = noisy(60)
    result = fit(samples, QUICK, Split(folds=3))
    unseen = train(samples.take(np.flatnonzero(result.part != 2)), QUICK, seed=0).model
    held_out = samples.inputs.take(result.part == 2)
    np.testing.assert_allclose(
        result.outputs["model"][result.part == 2], unseen.outputs_for(held_out)
    )
    assert len(result.trained.data.samples) == 60


def test_the_search_keeps_the_hidden_size_with_the_least_validation_error(monkeypatch):
    monkeypatch.setattr(training, "hidden_sizes", lambda inputs, outputs: [4, 16])
    trained = train(noisy(60), replace(QUICK, hidden="search"), seed=0)
    assert list(trained.searched) == [4, 16]
    assert trained.searched[trained.plans[0].hidden[0]] == min(trained.searched.values()) < 0.5


@pytest.mark.parametrize(
    ("rows", "features", "tanh"),
    [(50, 5, [(16,)]), (50, 100, [(4,)]), (1000, 8, [(16, 8)]), (1000, 100, []), (20_000, 20, [])],
)
def test_lm_is_tried_where_it_is_quick(rows, features, tanh):
    encoder, _ = learn_encoder(Table.from_data(np.random.default_rng(0).random((9, features))))
    plans = make_plans(Method(), noisy(rows), encoder)
    assert [plan.hidden for plan in plans if plan.name == "bayesian_lm"] == tanh
    assert any(plan.name == "adam" for plan in plans)


def test_shares_recover_the_mixture_that_made_the_target():
    kinds = np.random.default_rng(0).normal(size=(3, 500, 1))
    samples = replace(noisy(500), y=0.75 * kinds[0] + 0.25 * kinds[2])
    np.testing.assert_allclose(find_shares(samples, kinds), [0.75, 0, 0.25])


def test_waves_learn_steps_that_a_line_and_few_tanh_units_miss():
    def stairs(rows, seed):
        samples = noisy(rows, seed)
        return replace(samples, y=np.floor(3 * samples.inputs.numbers("column 1"))[:, None] % 2)

    trained = train(stairs(250, 0), Method(), seed=0)
    assert trained.shares["long fine wave"] > 0.5
    assert rmse(trained.model, stairs(1000, 1)) < 0.3  # a constant has 0.5


def test_intervals_cover_their_share_and_are_wider_where_the_noise_is():
    x = np.random.default_rng(0).uniform(-1, 1, (6000, 2))
    noise = (0.1 + abs(x[:, :1])) * np.random.default_rng(1).normal(size=(6000, 1))
    outputs = x[:, 1:]
    intervals = calibrate(x[:2000], outputs[:2000], (outputs + noise)[:2000])
    half = intervals.half_widths(x[2000:], outputs[2000:], 0.9)
    is_quiet = abs(x[2000:, 0]) < 0.3
    for rows in (is_quiet, ~is_quiet):
        assert np.mean(abs(noise[2000:][rows]) < half[rows]) == pytest.approx(0.9, abs=0.04)
    assert half[~is_quiet].mean() > 2 * half[is_quiet].mean()
    with pytest.raises(InputError, match="9 held-out errors, too few"):
        calibrate(x[:9], outputs[:9], noise[:9]).half_widths(x, outputs, 0.95)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "gabp"}, "Did you mean 'ga_bp'"),
        ({"hidden": 0}, "at least 1"),
        ({"hidden": (2000, 2000)}, "the limit is"),
        ({"algorithm": "lm", "hidden": 500}, "at most 2,000"),
        ({"algorithm": "hi", "settings": {"popluation": 3}}, "Did you mean 'population'"),
    ],
)
def test_a_bad_method_is_refused_before_training(settings, message):
    with pytest.raises(InputError, match=message):
        train(noisy(20), Method(**settings), seed=0)
