"""BBOB against COCO's own code, and the classic functions against their published minima."""

import cocoex
import jax
import numpy as np
import pytest
from scipy.optimize import minimize

import hijax
from hijax.problems import bbob, classic

pytestmark = pytest.mark.usefixtures("float64")
losses = jax.jit(lambda problem, population: problem.losses(population))
loss = jax.jit(lambda problem, x: problem.loss(x))


@pytest.mark.parametrize("dim", [2, 10, 45])
def test_bbob_is_coco_s(dim):
    random = np.random.default_rng(dim)
    for function in range(1, 25):
        for instance in (1, 15, 77):
            theirs = cocoex.BareProblem("bbob", function, dim, instance)
            near = theirs.best_parameter() + random.normal(size=(3, dim)) * [[0.1], [0.01], [0]]
            x = np.vstack([random.uniform(-6, 6, (6, dim)), near])
            expected = np.array(list(map(theirs, x))) - theirs.best_value()
            found = losses(bbob(function, dim, instance), x)
            np.testing.assert_allclose(found, expected, 1e-7, 1e-10, err_msg=f"f{function}")


def test_a_list_of_functions_runs_as_one_batch_and_has_gradients():
    problems = [bbob(function, 2) for function in range(1, 25)]
    result = hijax.run(hijax.adam(), problems, steps=20)
    assert (result.loss[..., -1] <= result.loss[..., 0]).all()
    assert (result.status == hijax.Status.MAX_STEPS).all()
    for function, weights, found in zip(range(1, 25), result.weights, result.loss, strict=True):
        theirs = cocoex.BareProblem("bbob", function, 2, 1)
        assert found[0, -1] == pytest.approx(theirs(weights[0].values) - theirs.best_value())


# Yao, Liu and Lin's (1999) table, with a point near each minimum.
PUBLISHED = {
    **dict.fromkeys([1, 2, 3, 4, 9, 10, 11], (0, 0)),
    **{5: (1, 0), 6: (-0.5, 0), 8: (420.9687, -12569.5), 12: (-1, 0), 13: (1, 0)},
    **{14: (-32, 0.998), 15: ([0.1928, 0.1908, 0.1231, 0.1358], 3.075e-4)},
    **{16: ([-0.08983, 0.7126], -1.0316285), 17: ([-3.142, 12.275], 0.398), 18: ([0, -1], 3)},
    **{19: ([0.114, 0.556, 0.852], -3.86), 20: ([0.201, 0.15, 0.477, 0.275, 0.311, 0.657], -3.32)},
    **{21: (4, -10.1532), 22: (4, -10.4029), 23: (4, -10.5364)},
}


@pytest.mark.parametrize("shift", [0, 0.1])
@pytest.mark.parametrize("function", PUBLISHED)
def test_a_classic_function_has_its_published_minimum(function, shift):
    problem, (place, published) = classic(function, shift=shift), PUBLISHED[function]
    low, high = problem.bounds
    start = place - shift * (high - low)
    assert loss(problem, start) == pytest.approx(published, rel=1e-3, abs=1e-12)
    if problem.dim < 30:
        options = {"xatol": 1e-9, "fatol": 1e-13}
        found = minimize(
            lambda x: float(loss(problem, x)), start, method="Nelder-Mead", options=options
        )
        assert found.fun == pytest.approx(problem.minimum, abs=1e-9)
    points = np.random.default_rng(0).uniform(low, high, (200, problem.dim))
    assert losses(problem, points).min() > problem.minimum


@pytest.mark.parametrize(
    ("function", "value"),
    [
        *{1: 5, 2: 5, 3: 2, 4: 2, 5: 900, 6: 4.5, 8: 2 * np.sin(2**0.5) - np.sin(1), 9: 5}.items(),
        (10, 20 - 20 * np.exp(-0.2 * 2.5**0.5)),
        (11, 5 / 4000 + 1 - np.cos(1) * np.cos(2**0.5)),
        (12, np.pi / 2 * (10 + 0.25 * 6 + 0.0625)),
        (13, 0.9),
    ],
)
def test_the_scalable_functions_by_hand(function, value):
    assert loss(classic(function, 2), np.array([1.0, -2])) == pytest.approx(value)


@pytest.mark.parametrize("shift", [-0.05, 0.1, 0.5, 0.9])
def test_no_shift_brings_a_lower_minimum_into_f8_s_box(shift):
    problem, line = classic(8, 2, shift), np.linspace(-500, 500, 20_001)
    assert losses(problem, np.stack([line, line], 1)).min() == pytest.approx(problem.minimum)


def test_f7_adds_uniform_noise_and_a_shift_must_keep_the_optimum():
    noisy = np.array(losses(classic(7, 2).with_key(jax.random.key(0)), np.ones((999, 2)))) - 3
    np.testing.assert_allclose(np.quantile(noisy, [0, 0.5, 1]), [0, 0.5, 1], atol=0.04)
    with pytest.raises(hijax.InputError, match="out of its box"):
        classic(8, shift=-0.1)
    with pytest.raises(hijax.InputError, match="F16 has 2 dimensions"):
        classic(16, dim=30)
