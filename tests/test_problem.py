import jax
import numpy as np
import pytest
from scipy.special import xlogy

import hijax
from hijax.engine.hardware import CPU_OPTIONS

SMOOTH = [
    ((3, 4, 1), "linear", "mse"),
    ((2, 3, 4, 2), "logistic", "sse"),
    ((3, 4, 2), "logistic", "cross_entropy"),
    ((2, 4, 3), "softmax", "cross_entropy"),
]


def tuned(function, *arguments):
    return jax.device_get(jax.jit(function, compiler_options=dict(CPU_OPTIONS))(*arguments))


def numpy_loss(outputs, y, loss, output, row_weights):
    if loss == "cross_entropy":
        terms = -xlogy(y, outputs) - (xlogy(1 - y, 1 - outputs) if output == "logistic" else 0)
        return np.average(terms.sum(axis=1), weights=row_weights)
    terms = np.abs(outputs - y) if loss == "sae" else (outputs - y) ** 2
    per_row = terms.mean(axis=1) / row_weights.sum() if loss == "mse" else terms.sum(axis=1)
    return per_row @ row_weights


def central_differences(function, weights):
    steps = 1e-6 * np.eye(len(weights))
    return np.array([(function(weights + h) - function(weights - h)) / 2e-6 for h in steps])


@pytest.mark.parametrize("case", range(36))
def test_every_tuned_path_agrees_with_numpy(case, numpy_forward):
    random = np.random.default_rng(case)
    dtype = ["float32", "float64"][case % 2]
    rows = [random.integers(1, 13), random.integers(13, 257), random.integers(257, 900)][case % 3]
    widest = [4, 33][case // 6 % 2]
    sizes = (*random.integers(1, widest, random.integers(1, 4)), random.integers(2, 4))
    hidden = random.choice(["tanh", "tanh", "logistic", "relu", "linear"])
    output = random.choice(["linear", "tanh", "logistic", "softmax"])
    losses = ["mse", "sse", "sae"] + 2 * ["cross_entropy"] * (output in ("logistic", "softmax"))
    net, loss = hijax.MLP(sizes, hidden, output), random.choice(losses)
    x, y = random.normal(size=(rows, sizes[0])), random.dirichlet(np.ones(sizes[-1]), rows)
    counts = random.integers(1, 4, rows) if random.random() < 0.5 else None
    population = random.uniform(-0.4, 0.4, (6, net.dim))

    problem = hijax.Problem(net, x, y, loss, row_weights=counts)
    problem = problem.replace(workspace=int(random.choice([1, 2**11, 2**24])))
    arguments = jax.tree.map(lambda leaf: leaf.astype(dtype), (problem, population))
    with jax.enable_x64(dtype == "float64"):
        found, (first, _) = tuned(lambda p, w: (p.losses(w), p.loss_and_gradient(w[0])), *arguments)

    counts = np.ones(rows) if counts is None else counts
    expected = [numpy_loss(numpy_forward(net, w, x), y, loss, output, counts) for w in population]
    assert found.dtype == dtype
    np.testing.assert_allclose([*found, first], [*expected, expected[0]], 200 * np.finfo(dtype).eps)


@pytest.mark.parametrize(("sizes", "output", "loss"), SMOOTH)
def test_gradients_and_gauss_newton_agree_with_finite_differences(
    sizes, output, loss, numpy_forward, float64
):
    random, net, rows = np.random.default_rng(1), hijax.MLP(sizes, output=output), 301
    x, y = random.normal(size=(rows, sizes[0])), random.dirichlet(np.ones(sizes[-1]), rows)
    counts, weights = random.integers(0, 3, rows), random.uniform(-1, 1, net.dim)
    problem = hijax.Problem(net, x, y, loss, penalty=0.03, row_weights=counts).replace(workspace=1)
    (_, gradient), (matrix, vector) = tuned(
        lambda p, w: (p.loss_and_gradient(w), p.normal_equations(w)), problem, weights
    )

    def objective(w):
        penalty = 0.03 * (w[~net.is_bias] ** 2).sum()
        return numpy_loss(numpy_forward(net, w, x), y, loss, output, counts) + penalty

    expected = central_differences(objective, weights)
    np.testing.assert_allclose(gradient, expected, rtol=1e-6, atol=1e-7)
    scale = {"sse": 0.5, "mse": counts.sum() / 2, "cross_entropy": counts.sum()}[loss]
    np.testing.assert_allclose(vector, scale * expected, rtol=1e-6, atol=1e-6)

    # Gauss–Newton, or for cross-entropy the Fisher information, from the outputs' Jacobian.
    jacobian = central_differences(lambda w: numpy_forward(net, w, x), weights)
    p = numpy_forward(net, weights, x)
    variance = 1 if loss != "cross_entropy" else p if output == "softmax" else p * (1 - p)
    expected = np.einsum("iro,jro,r->ij", jacobian / variance, jacobian, counts)
    expected += np.diag(2 * 0.03 * scale * ~net.is_bias)
    np.testing.assert_allclose(matrix, expected, rtol=1e-6, atol=1e-6)


def test_a_narrow_float32_network_s_own_derivative_agrees_with_float64():
    problem, weights = hijax.problems.function_fit(), np.random.default_rng(0).normal(size=21)

    def derivatives(dtype):
        with jax.enable_x64(dtype == "float64"):
            arguments = jax.tree.map(lambda leaf: leaf.astype(dtype), (problem, weights))
            return tuned(lambda p, w: (p.loss_and_gradient(w), p.normal_equations(w)), *arguments)

    pairs = zip(*(jax.tree.leaves(derivatives(d)) for d in ("float32", "float64")), strict=True)
    for single, double in pairs:
        np.testing.assert_allclose(single, double, atol=1e-5 * np.abs(double).max())


def test_a_large_jacobian_s_product_is_the_plain_one(float64):
    matrix = np.random.default_rng(0).normal(size=(30, 201))
    problem = hijax.Problem.from_function(residuals=lambda w: matrix @ w - 1, dim=201)
    gram, gradient = tuned(problem.normal_equations, np.zeros(201))
    np.testing.assert_allclose(gram, matrix.T @ matrix, atol=1e-12)
    np.testing.assert_allclose(gradient, -matrix.sum(axis=0), atol=1e-12)


@pytest.mark.parametrize(("loss", "combine"), [("sse", np.sum), ("mse", np.mean)])
def test_the_gradients_of_batches_make_up_the_whole(loss, combine, float64):
    random, net = np.random.default_rng(0), hijax.MLP((2, 3, 1))
    problem = hijax.Problem(net, random.normal(size=(6, 2)), random.normal(size=6), loss, penalty=2)
    weights = random.normal(size=net.dim)

    def gradients(p, w):
        parts = jax.vmap(lambda rows: p.batch(rows).loss_and_gradient(w)[1])
        return p.loss_and_gradient(w)[1], parts(np.arange(6).reshape(3, 2))

    whole, parts = tuned(gradients, problem, weights)
    np.testing.assert_allclose(combine(parts, axis=0), whole)


def test_cross_entropy_does_not_overflow(float64):
    problem = hijax.Problem(hijax.MLP((1, 1), output="logistic"), [1.0], [0], "cross_entropy")
    assert tuned(problem.loss, np.array([1e4, 0])) == 1e4


def test_a_vector_and_a_column_are_the_same_data():
    net, values = hijax.MLP((1, 2, 1)), np.arange(5.0)
    flat, column = (hijax.Problem(net, data, data) for data in (values, values[:, None]))
    jax.tree.map(np.testing.assert_array_equal, flat, column)


def test_a_problem_keeps_its_own_copy_of_the_data():
    x = np.ones((3, 1))
    problem = hijax.Problem(hijax.MLP((1, 1)), x, x)
    x[:] = np.nan
    assert (problem.train.x == 1).all()
