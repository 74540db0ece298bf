import jax
import numpy as np

import hijax
from hijax.operators.units import replace_unit, solve_output_layer

RANDOM = np.random.default_rng(0)
NET = hijax.MLP((2, 3, 2))
X, Y = RANDOM.normal(size=(30, 2)), RANDOM.normal(size=(30, 2))


def test_a_duplicate_unit_is_replaced_most_often_and_without_a_trace(float64, numpy_forward):
    weights, donor = RANDOM.normal(size=(2, NET.dim))
    incoming = weights[:9].reshape(3, 3)
    incoming[:, 2] = -incoming[:, 0]
    fit = hijax.Problem(NET, X, Y).train
    mutate = jax.jit(jax.vmap(lambda key: replace_unit(key, weights, donor, NET, fit)))
    children = np.array(mutate(jax.random.split(jax.random.key(0), 1000)))

    from_donor = (children[:, :9] == donor[:9]).reshape(-1, 3, 3).all(axis=1)
    assert (from_donor.sum(axis=1) == 1).all()
    assert not children[:, 9:15].reshape(-1, 3, 2)[from_donor].any()
    shares = np.array([1, 2, 3]) ** -0.5
    assert abs(from_donor[:, 1].mean() - shares[2] / shares.sum()) < 0.04
    for child in np.unique(children[~from_donor[:, 1]], axis=0):
        outputs = numpy_forward(NET, child, X)
        np.testing.assert_allclose(outputs, numpy_forward(NET, weights, X), atol=1e-3)


def test_the_output_layer_is_that_of_least_squares(float64, numpy_forward):
    weights = RANDOM.normal(size=NET.dim)
    fit = hijax.Problem(NET, X, Y).train
    solved, outputs = jax.jit(solve_output_layer, static_argnums=1)(weights, NET, fit, 0.0, 0.0)

    hidden = np.c_[np.tanh(X @ weights[:6].reshape(2, 3) + weights[6:9]), np.ones(30)]
    np.testing.assert_allclose(solved, np.r_[weights[:9], np.linalg.lstsq(hidden, Y)[0].ravel()])
    np.testing.assert_allclose(outputs.T, numpy_forward(NET, solved, X))
