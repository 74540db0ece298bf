"""Networks of one's own: Flax, Equinox and plain dictionaries."""

import equinox as eqx
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hijax

X = np.linspace(-1, 1, 30)[:, None]
Y = np.exp(X)

pytestmark = pytest.mark.usefixtures("hasty")


def flax_network():
    model = nn.Sequential([nn.Dense(4), nn.tanh, nn.Dense(1)])
    return hijax.Network(lambda key: model.init(key, X), model.apply)


def equinox_network():
    return hijax.Network(
        lambda key: eqx.nn.MLP(1, "scalar", 4, 1, jnp.tanh, key=key),
        lambda model, x: jax.vmap(model)(x),
    )


def radial_network():
    def init(key):
        centres = jax.random.uniform(key, (4,), minval=-1, maxval=1)
        return {"centres": centres, "widths": jnp.ones(4), "heights": jnp.zeros(4)}

    return hijax.Network(
        init, lambda p, x: jnp.exp(-((p["widths"] * (x - p["centres"])) ** 2)) @ p["heights"]
    )


@pytest.fixture(scope="module", params=[flax_network, equinox_network, radial_network])
def net(request):
    return request.param()


@pytest.mark.parametrize("make", [hijax.pso, hijax.hi, hijax.adam, hijax.lm])
def test_it_trains(net, make):
    result = hijax.run(make(), hijax.Problem(net, X, Y), steps=100 if make is hijax.lm else 500)
    outputs = np.array(net.apply(net.unflatten(result.weights[0]), X)).reshape(Y.shape)
    assert result.loss[0, -1] == pytest.approx(np.mean((outputs - Y) ** 2), rel=1e-2, abs=1e-9)
    assert result.loss[0, -1] < Y.var() / 10
    np.testing.assert_allclose(net.predict(result.weights[0], X), outputs, atol=1e-4)


def test_parameters_flatten_to_a_start(net):
    parameters = net.init(jax.random.key(5))
    with pytest.raises(hijax.InputError, match=r"net\.flatten"):
        hijax.Problem(net, X, Y, start=parameters)
    again = net.unflatten(hijax.Problem(net, X, Y, start=net.flatten(parameters)).start)
    np.testing.assert_allclose(net.apply(again, X), net.apply(parameters, X), atol=1e-6)


def as_network(mlp):
    def apply(layers, x):
        for matrix, biases in layers[:-1]:
            x = jnp.tanh(x @ matrix + biases)
        return x @ layers[-1][0] + layers[-1][1]

    return hijax.Network(lambda key: mlp.layers(jax.random.normal(key, (mlp.dim,))), apply)


@pytest.mark.parametrize(("loss", "rows"), [("mse", 5), ("cross_entropy", 40)])
def test_an_mlp_written_as_a_network_is_the_built_in_one(loss, rows, float64):
    mlp, random = hijax.MLP((3, 4, 2, 2)), np.random.default_rng(0)
    x, y = random.normal(size=(rows, 3)), np.eye(2)[random.integers(2, size=rows)]
    population = random.normal(size=(3, mlp.dim))

    def evaluate(net):
        problem, weights = hijax.Problem(net, x, y, loss, penalty=0.1), population[0]
        jacobian = net.jacobian(weights, x.T, jnp.ones((2, 2, rows)) * jnp.eye(2)[..., None])
        derivatives = problem.loss_and_gradient(weights), problem.normal_equations(weights)
        return jax.tree.leaves((problem.losses(jnp.asarray(population)), jacobian, derivatives))

    for ours, theirs in zip(
        *(jax.jit(lambda n=n: evaluate(n))() for n in (mlp, as_network(mlp))), strict=True
    ):
        np.testing.assert_allclose(theirs, ours, rtol=1e-11, atol=1e-12)


def test_what_needs_an_mlp_says_so_or_does_without():
    problem = hijax.Problem(radial_network(), X, Y)
    for algorithm in (
        hijax.lm(initializer="nguyen_widrow"),
        hijax.corrected_lm(solve_outputs=True),
    ):
        with pytest.raises(hijax.InputError, match="MLP"):
            hijax.run(algorithm, problem)
    with pytest.raises(hijax.InputError, match="MLP"):
        hijax.sweep(hijax.lm(), problem, {"hidden": [3]})
    assert hijax.run(hijax.memetic_lm(), problem, steps=100).loss[0, -1] < 1e-3


def test_an_apply_for_one_row_is_named():
    net = hijax.Network(lambda key: jnp.ones(1), lambda w, x: (w * x).sum())
    with pytest.raises(hijax.InputError, match=r"jax\.vmap"):
        hijax.Problem(net, X, Y)


def test_a_network_is_read_afresh():
    net = hijax.Network(lambda key: jnp.ones(1), lambda w, x: gain * w * x)
    for gain in (1.0, 4.0):
        weights = hijax.run(hijax.lm(), hijax.Problem(net, X, X), steps=9).weights
        assert weights.item() == pytest.approx(1 / gain)
