from dataclasses import replace

import numpy as np
import pytest

from hijax.core.errors import InputError
from hijax.model import method as planning
from hijax.model import training
from hijax.model.fitting import fit
from hijax.model.method import Method, make_plan
from hijax.model.training import train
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
    reported = trained.runs["loss"].values[0, -1]
    assert rmse(trained.model, samples) ** 2 / samples.y.var() == pytest.approx(reported)


def test_changing_test_rows_never_changes_the_weights():
    samples = noisy(60)
    before = fit(samples, QUICK)
    cells, y = samples.inputs.cells.copy(), samples.y.copy()
    cells[before.part > 0], y[before.part > 0] = 1e3, -1e3
    after = fit(replace(samples, inputs=Table(cells), y=y), QUICK)
    np.testing.assert_array_equal(after.trained.runs["weights"], before.trained.runs["weights"])
    np.testing.assert_array_equal(after.trained.data.features, before.trained.data.features)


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
    assert trained.searched[trained.model.sizes[1]] == min(trained.searched.values()) < 0.5


def test_adam_takes_over_where_lm_would_be_slow_and_chooses_its_decay(monkeypatch):
    monkeypatch.setattr(planning, "LM_MAX_WORK", 0)
    monkeypatch.setattr(planning, "DECAYS", (50.0, 0.01))
    trained = train(noisy(250), replace(QUICK, steps=60), seed=0)
    assert (trained.plan.name, trained.plan.algorithm.hyperparameters["weight_decay"]) == (
        "adam",
        0.01,
    )
    assert rmse(trained.model, noisy(1000, seed=1)) < 0.2


@pytest.mark.parametrize(
    ("rows", "features", "name", "hidden"),
    [
        (50, 5, "bayesian_lm", (16,)),
        (50, 100, "bayesian_lm", (4,)),
        (1000, 8, "bayesian_lm", (16, 8)),
        (1000, 100, "adam", (64, 64)),
        (100_000, 20, "adam", (64, 64)),
    ],
)
def test_the_plan_follows_the_size_of_the_table(rows, features, name, hidden):
    plan = make_plan(Method(), noisy(rows), features)
    assert (plan.name, plan.hidden) == (name, hidden)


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
