import jax
import numpy as np
import pytest

import hijax
from hijax.kernels.tanh import tanh


def test_weights_lie_layer_by_layer_with_matrices_in_row_major_order():
    net = hijax.MLP((2, 2, 1), hidden="relu")
    # Hidden sums: 1·1 + 10·3 + 0.5 = 31.5 and 1·2 + 10·4 − 100 = −58.
    weights = [1, 2, 3, 4, 0.5, -100, 2, 7, -1]
    assert net.predict(weights, [[1, 10]]).tolist() == [[62.0]]
    assert net.is_bias.tolist() == [0, 0, 0, 0, 1, 1, 0, 0, 1]


def test_predict_keeps_the_leading_axes_of_the_weights(numpy_forward):
    net, random = hijax.MLP((3, 4, 2), output="softmax"), np.random.default_rng(0)
    weights, x = random.normal(size=(2, 5, net.dim)), random.normal(size=(7, 3))
    predicted = net.predict(weights, x)
    assert predicted.shape == (2, 5, 7, 2)
    np.testing.assert_allclose(predicted[1, 3], numpy_forward(net, weights[1, 3], x), rtol=1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_tanh_is_right_to_rounding(dtype, float64):
    sizes = np.concatenate([np.linspace(0, 25, 100_001), np.logspace(-30, 30, 601), [np.inf]])
    x = np.concatenate([sizes, -sizes]).astype(dtype)
    exact = np.tanh(x.astype(np.longdouble))
    np.testing.assert_allclose(tanh(x), exact, rtol=5 * np.finfo(dtype).eps)
    assert np.isnan(tanh(np.array(np.nan, dtype)))


@pytest.mark.parametrize(("hidden", "norm"), [("tanh", 2.424871), ("logistic", 4.849742)])
def test_nguyen_widrow_gives_the_toolbox_s_norms_and_biases(hidden, norm):
    net = hijax.MLP((4, 9, 1), hidden=hidden)
    weights = np.asarray(jax.jit(net.nguyen_widrow)(jax.random.key(0)))
    (matrix, biases), (last, _) = net.layers(weights)
    np.testing.assert_allclose(np.linalg.norm(matrix, axis=0), norm, rtol=1e-6)
    expected = norm * np.linspace(-1, 1, 9) * np.sign(matrix[0])
    np.testing.assert_allclose(biases, expected, atol=1e-5)
    assert np.abs(last).max() <= 1


def test_the_hidden_size_rule_offers_the_fog_paper_s_five():
    assert list(hijax.hidden_sizes(6, 1)) == list(range(4, 14))
    assert list(hijax.hidden_sizes(3, 1)) == list(range(3, 13))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("hidden", ["tanh", "logistic"])
def test_a_saturated_unit_has_no_slope(hidden, dtype):
    problem = hijax.Problem(hijax.MLP((1, 1, 1), hidden), [1.7e9, -1.7e9, 100], [5, 5, 5])
    with jax.enable_x64(dtype == "float64"):
        _, gradient = jax.jit(problem.loss_and_gradient)(np.array([1, 0, 1, 0], dtype))
    assert gradient[:2].tolist() == [0, 0]
