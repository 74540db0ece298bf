from dataclasses import replace

import numpy as np
import pytest

from hijax.model import scores
from hijax.model.linear import constant, fit_linear
from hijax.tables.samples import Roles, Samples, select_samples
from hijax.tables.table import Table

INPUTS = Table.from_data(np.arange(4.0)[:, None])


def test_regression_scores_match_hand_worked_values():
    samples = Samples(INPUTS, np.array([[1.0], [3], [5], [7]]), ("y",))
    found = scores.scores(samples, np.array([[1.0], [3], [5], [9]]))
    assert found == pytest.approx(
        {"rmse": 1, "mae": 0.5, "r2": 0.8, "mean_bias": 0.5, "mape": 50 / 7}
    )
    assert np.isnan(scores.scores(replace(samples, y=samples.y - 1), samples.y)["mape"])


def test_classification_scores_match_hand_worked_values():
    samples = Samples(INPUTS, np.array([0, 1, 1, 1]), ("y",), ("rare", "common"))
    rare = np.array([0.6, 0.8, 0.2, 0.2])
    assert scores.scores(samples, np.c_[rare, 1 - rare]) == pytest.approx(
        {
            "accuracy": 3 / 4,
            "balanced_accuracy": 5 / 6,
            "average_precision": 1 / 2,
            "log_loss": -np.log(0.6 * 0.2 * 0.8 * 0.8) / 4,
        }
    )


def test_baselines_are_the_mean_and_the_line():
    x = np.arange(4.0)[:, None]
    samples = Samples(INPUTS, 2 * x + 1, ("y",))
    ((slope, offset),) = fit_linear(samples, x).layers
    found = constant(samples).item(), slope.item(), offset.item()
    assert found == pytest.approx((4, 2, 1), rel=1e-4)


def test_importance_finds_the_columns_that_make_the_target(models, frame):
    samples = select_samples(Table.from_data(frame), Roles(["a", "b"], ignore=["label"]))
    found = scores.importance(models["regressor"], samples, samples, seed=0)
    # Shuffling a column with a share s of the variance gives an error of √(2s).
    share = np.var(frame["气温"] / 8) / np.var(frame["a"])
    assert found["气温"] == pytest.approx(np.sqrt(2 * share), rel=0.15)
    assert found["=1+1"] > 0.4 > 0.05 > max(found["<script>"], found["$x_$"])


@pytest.mark.parametrize("kind", ["regressor", "classifier"])
def test_the_shortcut_for_a_shuffled_column_equals_a_whole_prediction(models, frame, kind):
    model = models[kind]
    features = 1.5 * model.encoder.features(Table.from_data(frame))  # some lie beyond the range
    masks = [model.encoder.sources == column for column in range(len(model.encoder.names))]
    expected = [model.outputs(np.where(mask, features[::-1], features)) for mask in masks]
    found = list(model.outputs_swapping(features, features[::-1], masks))
    np.testing.assert_allclose(found, expected, atol=1e-9)
