import numpy as np
import pytest

import hijax
from hijax import problems


def test_parity_has_every_pattern_once_with_its_sign():
    fit = problems.parity(3).train
    assert len(np.unique(fit.x, axis=1).T) == 8
    assert ((fit.x < 0).sum(axis=0) % 2 == (fit.y[0] < 0)).all()


def test_the_spirals_start_and_end_where_lang_and_witbrock_s_do():
    fit = problems.spirals().train
    np.testing.assert_allclose(
        6.5 * fit.x.T[[0, 96, 97]], [[0, 6.5], [0, 0.5], [0, -6.5]], atol=1e-9
    )
    assert fit.y[0, [0, 96, 97]].tolist() == [1, 1, -1]


def test_the_function_fit_is_the_scaled_paraboloid():
    fit = problems.function_fit().train
    assert fit.rows == 900
    np.testing.assert_allclose(fit.y[0], (fit.x**2).sum(axis=0) - 1, atol=1e-12)


@pytest.mark.parametrize("name", ["xor", "function_fit", "parity", "spirals", "sine"])
def test_hidden_may_be_one_layer_or_several(name):
    make = getattr(hijax.problems, name)
    assert make(hidden=3).net.sizes[1:] == (3, 1)
    assert make(hidden=[4, 3]).net.sizes[1:] == (4, 3, 1)
    with pytest.raises(hijax.InputError, match="each of sizes"):
        make(hidden=[4, [3, 2]])
