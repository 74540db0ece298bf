import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from hijax import InputError
from hijax.sklearn import Classifier, Regressor

QUICK = {"hidden": 4, "members": 2, "steps": 20, "random_state": 0}
X = np.random.default_rng(0).normal(size=(90, 3))

pytestmark = pytest.mark.usefixtures("brisk")


@pytest.mark.parametrize("estimator", [Regressor, Classifier])
def test_scikit_learn_accepts_the_estimator(estimator):
    reason = "a weight does not move a row's copies into other folds"
    expected = {"check_sample_weight_equivalence_on_dense_data": reason}
    checks = check_estimator(estimator(**QUICK), on_skip=None, expected_failed_checks=expected)
    assert sum(check["status"] == "passed" for check in checks) > 45


@pytest.mark.parametrize(
    ("estimator", "y"), [(Regressor, np.sin(X[:, 0])), (Classifier, X[:, 0] ** 2 > 0.5)]
)
def test_a_grid_search_over_a_pipeline_finds_the_better_setting(estimator, y):
    key = f"{estimator.__name__.lower()}__steps"
    search = GridSearchCV(make_pipeline(PCA(), estimator(**QUICK)), {key: [1, 40]}, cv=3).fit(X, y)
    assert search.best_params_ == {key: 40}
    assert search.best_score_ > 0.85


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [-1, 1], [0, 1]])
def test_labels_come_back_as_given(labels):
    y = np.array(labels)[(X[:, 0] > 0).astype(int)]
    predicted = Classifier(**QUICK).fit(X, y).predict([[-2, 0, 0], [2, 0, 0]])
    assert (predicted.tolist(), predicted.dtype) == (labels, y.dtype)


def test_a_data_frame_may_have_text_and_gaps():
    frame = pd.DataFrame({"site": np.where(X[:, 0] > 0, "hill", "bay"), "rain": X[:, 1]})
    model = Regressor(**QUICK).fit(frame, 10.0 * (X[:, 0] > 0))
    with pytest.warns(UserWarning, match="'rain': 1 missing"):
        predicted = model.predict(pd.DataFrame({"site": ["bay", "hill"], "rain": [0, None]}))
    np.testing.assert_allclose(predicted, [0, 10], atol=0.1)


def test_a_constant_target_is_predicted_as_it_is():
    np.testing.assert_allclose(Regressor(**QUICK).fit(X, np.full(90, 4.0)).predict(X), 4, atol=1e-3)


def test_a_row_counts_by_its_weight():
    x, y = np.vstack([X, X]), np.repeat([0.0, 1.0], 90)
    model = Regressor(**QUICK).fit(x, y, sample_weight=np.repeat([1, 3], 90))
    np.testing.assert_allclose(model.predict(X), 0.75, atol=0.03)


def test_intervals_hold_most_new_targets():
    x, noise = np.split(np.random.default_rng(1).normal(size=(1250, 4)), [3], axis=1)
    y = np.sin(x[:, 0]) + 0.3 * noise[:, 0]
    model = Regressor(**QUICK).fit(x[:250], y[:250])
    lower, upper = model.predict_interval(x[250:].clip(-2.5, 2.5), level=0.8).T
    assert np.mean((lower < y[250:]) & (y[250:] < upper)) == pytest.approx(0.8, abs=0.06)
    with pytest.warns(UserWarning, match="outside the training range"):
        model.predict_interval([[9, 0, 0]])


def test_a_column_of_dates_gives_the_hour():
    frame = pd.DataFrame({"t": pd.date_range("2031-01-01", periods=120, freq="h")})
    y = np.cos(2 * np.pi * frame["t"].dt.hour / 24)
    assert Regressor(**QUICK).fit(frame[:96], y[:96]).score(frame[96:], y[96:]) > 0.99


def test_labels_of_two_types_are_refused():
    with pytest.raises(InputError, match=r"mixes text, such as '0', with .* 1"):
        Classifier().fit(X, np.array(["0", 0, 1] * 30, object))


def test_a_trend_goes_on_with_intervals_as_narrow_as_its_noise():
    frame, y = pd.DataFrame({"t": pd.date_range("2031-01-01", periods=90)}), np.arange(90) + X[:, 0]
    model = Regressor(**QUICK).fit(frame[:60], y[:60])
    np.testing.assert_allclose(model.predict(frame[60:]), np.arange(60, 90), atol=2)
    assert np.diff(model.predict_interval(frame[60:])).max() < 10
