"""A loss of one's own, test rows, and functions with arguments, noise or plain Python."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor

import hijax
from hijax import analysis

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(40, 2)), RANDOM.normal(size=(40, 2))
NET = hijax.MLP((2, 3, 2))

pytestmark = pytest.mark.usefixtures("hasty")


def test_own_squares_are_the_mean_squared_error_also_to_lm():
    counts = RANDOM.integers(0, 3, 40)
    named, own = (
        hijax.run(hijax.lm(), hijax.Problem(NET, X, Y, loss, row_weights=counts), steps=10)
        for loss in ("mse", lambda outputs, y: (outputs - y) ** 2)
    )
    np.testing.assert_allclose(own.weights, named.weights, rtol=1e-7)
    np.testing.assert_allclose(own.loss, named.loss, rtol=1e-9)


@pytest.mark.parametrize("algorithm", [hijax.pso(), hijax.lm()], ids=["pso", "lm"])
def test_a_pinball_loss_finds_the_quantile(algorithm):
    def pinball(outputs, y):
        return jnp.maximum(0.75 * (y - outputs), 0.25 * (outputs - y))

    problem = hijax.Problem(hijax.MLP((1, 1)), np.zeros(9), np.arange(9), pinball)
    assert hijax.run(algorithm, problem, steps=300).weights[0, 1] == pytest.approx(6, abs=1e-3)


def test_own_targets_need_not_match_the_outputs():
    def surprise(logits, labels):
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels[:, 0].astype(int))

    labels, weights = RANDOM.integers(2, size=40), RANDOM.normal(size=NET.dim)
    named = float(hijax.Problem(NET, X, np.eye(2)[labels], "cross_entropy").loss(weights))
    assert float(hijax.Problem(NET, X, labels, surprise).loss(weights)) == pytest.approx(
        named, rel=1e-5
    )


def test_a_loss_that_takes_its_own_mean_is_refused():
    with pytest.raises(hijax.InputError, match="Leave out the mean"):
        hijax.run(hijax.bp(), hijax.Problem(NET, X, Y, lambda out, y: jnp.mean((out - y) ** 2)))


def test_test_rows_give_their_loss_and_never_steer(tmp_path, numpy_forward):
    tests = [None, (X[30:], Y[30:]), (X[33:], 100 * Y[33:])]
    problems = [hijax.Problem(NET, X[:30], Y[:30], test=test) for test in tests]
    untested, *tested = (hijax.run(hijax.adam(), problem, 20, 30) for problem in problems)
    assert "test_loss" not in untested
    for result, (x, y) in zip(tested, tests[1:], strict=True):
        assert (result.weights == untested.weights).all()
        errors = [numpy_forward(NET, weights, x) - y for weights in result.weights.values]
        np.testing.assert_allclose(result.test_loss, np.mean(np.square(errors), axis=(1, 2)))

    swept = hijax.sweep(hijax.adam(), problems[1], {"learning_rate": [0.01, 1e-5]}, 20, 30)
    np.testing.assert_allclose(swept.test_loss[0], tested[0].test_loss)
    comparison = analysis.compare(swept)
    assert comparison.summary["Median test loss"][0].value == pytest.approx(
        swept.test_loss[0].median()
    )
    assert comparison.test_pairs["Better"].tolist() == ["learning_rate=0.01"]
    comparison.write(tmp_path)
    assert (tmp_path / "test-pairs.csv").exists()
    assert analysis.compare(swept, cost=30).test_pairs is None
    assert analysis.compare(dict(enumerate(tested))).test_pairs is None


def chosen_distance(w, centre, order):
    return ((w[order] - centre) ** 2).sum()


def test_a_thousand_values_of_args_compile_once(compiles):
    centres, order = RANDOM.normal(size=(1000, 2)), np.array([1, 0])
    problems = [
        hijax.Problem.from_function(chosen_distance, dim=2, args=(c, order)) for c in centres
    ]
    together = hijax.run(hijax.bp(0.5), problems, steps=1)
    np.testing.assert_allclose(together.weights[:, 0], centres[:, order])
    assert len(compiles) == 1
    for problem, centre in zip(problems[:5], centres, strict=False):
        np.testing.assert_allclose(
            hijax.run(hijax.bp(0.5), problem, steps=1).weights[0], centre[order]
        )
    assert len(compiles) == 2


def test_noise_is_new_for_each_individual_step_and_seed_and_repeats():
    class Still(hijax.Search):
        def ask(self, key, state, problem):
            return jnp.zeros_like(state.population), state

    problem = hijax.Problem.from_function(
        lambda w, key, scale: scale * jax.random.normal(key), dim=1, args=(3.0,), noisy=True
    )
    watched = hijax.watch(
        Still(population=2), a=lambda s, _: s.fitness[0], b=lambda s, _: s.fitness[1]
    )
    first, again = (hijax.run(watched, problem, 10, 99)[["a", "b"]].to_array() for _ in range(2))
    assert len(np.unique(first)) == first.size
    assert first.std() == pytest.approx(3, rel=0.05)
    assert (first == again).all()


@pytest.mark.parametrize(
    ("call", "algorithm", "limits"),
    [
        (hijax.run, hijax.pso(population=7), {"budget": 300}),
        (hijax.run, hijax.pso(population=7), {"steps": 50, "target": -0.999}),
        (hijax.run, hijax.restart(hijax.pso(population=7), 20), {"budget": 296}),
        (hijax.sweep, hijax.pso(population=7), {"budget": 300, "dtype": "float32"}),
    ],
)
def test_a_fitted_model_is_called_exactly_as_often_as_the_cost_says(call, algorithm, limits):
    x = np.random.default_rng(0).uniform(-1, 1, (60, 2))
    model, calls = GaussianProcessRegressor(optimizer=None).fit(x, ((x - 0.3) ** 2).sum(1) - 1), []

    def predicted(w):
        calls.append(w)
        return model.predict(w[None])

    problem = hijax.Problem.from_function(predicted, dim=2, python=True, bounds=(-1, 1))
    result = call(algorithm, problem, seeds=3, **limits)
    assert len(calls) == result.cost[:, -1].sum()
    assert {(type(w), w.dtype.name) for w in calls} == {
        (np.ndarray, limits.get("dtype", "float64"))
    }
    np.testing.assert_allclose(result.weights, 0.3, atol=0.05)
    np.testing.assert_allclose(result.loss[:, -1], model.predict(result.weights), rtol=1e-6)


def test_a_python_function_s_exception_arrives_as_itself(capfd):
    error, calls = KeyError("the simulator's own"), []

    def simulator(w, most):
        calls.append(w)
        if len(calls) == most:
            raise error
        return 1.0

    problem = hijax.Problem.from_function(simulator, dim=2, args=(50,), python=True)
    with pytest.raises(KeyError) as raised:
        hijax.run(hijax.pso(), problem, seeds=2)
    assert (raised.value, len(calls), capfd.readouterr().err) == (error, 50, "")
    assert hijax.run(hijax.pso(), problem, steps=1).loss[0, -1] == 1


@pytest.mark.parametrize(
    ("algorithm", "returned", "message"),
    [
        (hijax.hi(), 1.0, "no gradient"),
        (hijax.adam(), 1.0, "no gradient"),
        (hijax.pso(), None, "one number"),
    ],
)
def test_a_python_function_s_limits_are_named(algorithm, returned, message):
    with pytest.raises(hijax.InputError, match=message):
        hijax.run(algorithm, hijax.Problem.from_function(lambda w: returned, dim=2, python=True))
