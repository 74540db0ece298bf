import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from hijax.sklearn import Classifier, Regressor

QUICK = {"hidden": 4, "members": 2, "steps": 20, "random_state": 0}
X = np.random.default_rng(0).normal(size=(90, 3))


@pytest.mark.parametrize("estimator", [Regressor, Classifier])
def test_scikit_learn_accepts_the_estimator(estimator):
    checks = check_estimator(estimator(**QUICK), on_skip=None)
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
