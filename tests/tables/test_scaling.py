import numpy as np
import pytest

from hijax.tables.scaling import min_max, standard


def test_min_max_maps_the_training_range_to_the_unit_interval():
    scaling = min_max([[2.0, -10.0], [6.0, 30.0]])
    np.testing.assert_allclose(scaling.apply([[2, 30], [5, 50]]), [[-1, 1], [0.5, 2]])


@pytest.mark.parametrize("size", [1e-300, 1e-12, 1.0, 1e300])
def test_a_feature_of_any_size_survives(size):
    column = size * np.array([1.0, 2.0, 6.0])
    np.testing.assert_allclose(standard(column).apply(column), np.array([-2, -1, 3]) / 2.160246899)
    np.testing.assert_allclose(min_max(column).apply(column), [-1, -0.6, 1])


@pytest.mark.parametrize("learn", [min_max, standard])
def test_a_constant_column_scales_to_zero(learn):
    column = np.full((1000, 1), 14.62)
    assert not learn(column).apply(column).any()


@pytest.mark.parametrize("learn", [min_max, standard])
def test_invert_undoes_apply_on_new_rows(learn):
    train, test = np.random.default_rng(0).normal(50, 9, (2, 30, 4))
    scaling = learn(train)
    np.testing.assert_allclose(scaling.invert(scaling.apply(test)), test)
