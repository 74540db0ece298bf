import numpy as np
import pytest

from hijax.model import scores
from hijax.tables.samples import Roles, Samples, select_samples
from hijax.tables.table import Table

INPUTS = Table.from_data(np.arange(4.0)[:, None])


def test_regression_scores_match_hand_worked_values():
    samples = Samples(INPUTS, np.array([[1.0], [3], [5], [7]]), ("y",))
    found = scores.scores(samples, np.array([[1.0], [3], [5], [9]]))
    assert found == pytest.approx({"rmse": 1, "mae": 0.5, "r2": 0.8})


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
    found = scores.baselines(Samples(INPUTS, 2 * x + 1, ("y",)), x, np.array([[10.0]]))
    assert (found["constant"].item(), found["linear"].item()) == pytest.approx((4, 21), rel=1e-4)


def test_importance_finds_the_columns_that_make_the_target(models, frame):
    samples = select_samples(Table.from_data(frame), Roles(["a", "b"], ignore=["label"]))
    found = scores.importance(models["regressor"], samples, samples, seed=0)
    # Shuffling a column with a share s of the variance gives an error of √(2s).
    share = np.var(frame["气温"] / 8) / np.var(frame["a"])
    assert found["气温"] == pytest.approx(np.sqrt(2 * share), rel=0.1)
    assert found["=1+1"] > 0.4 > 0.05 > max(found["<script>"], found["$x_$"])
