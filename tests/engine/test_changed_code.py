"""A user's code is run as it is now, and leaves their arrays and JAX as they were."""

import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hijax

OFFSET = np.ones(3)

pytestmark = pytest.mark.usefixtures("hasty")


def offset_bowl(w):
    return ((w - OFFSET) ** 2).sum()


def found(function, dtype="float64", **options):
    problem = hijax.Problem.from_function(function, dim=3, **options)
    return hijax.run(hijax.bp(0.5), problem, steps=1, dtype=dtype).weights.values[0]


class Bowl:
    centre = 1.0

    def loss(self, w):
        return ((w - self.centre) ** 2).sum()


def test_a_closure_a_method_and_a_global_are_read_afresh(monkeypatch):
    centre, bowl = 1.0, Bowl()

    def closure(w):
        return ((w - centre) ** 2).sum()

    def looped(w):
        return jax.lax.map(closure, w[None])[0]  # JAX keeps its trace of a loop's body

    for centre in (1.0, -3.0):
        bowl.centre = centre
        monkeypatch.setitem(globals(), "OFFSET", np.full(3, centre))
        for function in (closure, looped, bowl.loss, offset_bowl):
            np.testing.assert_allclose(found(function), centre)


def test_an_array_changed_in_place_is_read_afresh_in_a_sweep(tmp_path):
    centre = np.ones(3)
    problem = hijax.Problem.from_function(lambda w: ((w - centre) ** 2).sum(), dim=3)
    hijax.sweep(hijax.bp(0.5), problem, steps=1, out=tmp_path / "first")
    centre *= -2
    with pytest.raises(hijax.InputError, match="what it reads"):
        hijax.sweep(hijax.bp(0.5), problem, steps=1, out=tmp_path / "first")
    np.testing.assert_allclose(hijax.sweep(hijax.bp(0.5), problem, steps=1).weights, -2)


def test_an_operator_is_read_afresh():
    def everything_becomes(key, population, probability, bounds, progress):
        return jnp.full_like(population, value)

    problem = hijax.Problem.from_function(lambda w: -w.sum(), dim=1)
    for value in (5.0, 7.0):
        assert hijax.run(hijax.ga(mutation=everything_becomes), problem, steps=1).weights == value


def test_only_a_gradient_s_rule_changes():
    @jax.custom_jvp
    def bowl(w):
        return w @ w

    bowl.defjvps(lambda tangent, _, w: slope * w @ tangent)
    for slope in (2.0, 1.0):
        np.testing.assert_allclose(found(bowl, start=np.ones(3)), 1 - slope / 2)


def test_equal_programs_share_a_compile(compiles):
    found(lambda w: ((w - 0.125) ** 2).sum())
    compiles.clear()
    found(lambda v: ((v - 0.125) ** 2).sum())
    assert not compiles


@pytest.mark.parametrize("where", ["closure", "module"])
def test_a_numpy_array_serves_in_every_dtype_and_order(where):
    y = np.ones(3) if where == "closure" else OFFSET
    function = (lambda w: ((w - y) ** 2).sum()) if where == "closure" else offset_bowl
    np.testing.assert_allclose(found(function), 1)
    assert (jnp.ones(3) - y).dtype == np.float32
    users = jax.jit(function)
    assert users(jnp.ones(3)) == 0
    for dtype in ("float64", "float32", "float64"):
        np.testing.assert_allclose(found(function, dtype), 1, rtol=1e-6)
    assert users(jnp.zeros(3)) == 3


def test_code_that_cannot_be_copied_works_or_names_the_remedy():
    y, lock = np.ones(3), threading.Lock()

    def function(w):
        with lock:
            return ((w - y) ** 2).sum()

    np.testing.assert_allclose(found(function), 1)
    assert (jnp.ones(3) - y).dtype == np.float32
    users = jax.jit(function)
    users(jnp.ones(3))
    with pytest.raises(hijax.InputError, match="through args="):
        found(function)
