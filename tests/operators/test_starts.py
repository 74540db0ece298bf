import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, stats

import hijax
from hijax.kernels.ordering import order, ranks
from hijax.operators import crossover, mutation, starts

pytestmark = pytest.mark.usefixtures("float64")
KEY = jax.random.key(0, impl="philox4x32")


def test_a_latin_hypercube_has_a_point_in_every_stretch():
    points = np.array(starts.latin_hypercube(KEY, 200, 2))
    assert (np.sort(np.floor(200 * points), axis=0) == np.arange(200)[:, None]).all()
    assert abs(np.corrcoef(points.T)[0, 1]) < 0.2


@pytest.mark.parametrize(
    ("name", "rule", "law"),
    [
        ("tent", lambda x: np.minimum(x / 0.7, (1 - x) / 0.3), stats.uniform()),
        ("logistic", lambda x: 4 * x * (1 - x), stats.arcsine()),
    ],
)
def test_a_chaotic_start_follows_its_map_and_does_not_die_out(name, rule, law):
    points = np.array(starts.STARTS[name](KEY, 300, 1000))
    np.testing.assert_allclose(points[1:], rule(points[:-1]), atol=1e-6)
    assert stats.kstest(points[-1], law.cdf).pvalue > 0.001


def test_opposition_pays_for_the_mirror_images_and_keeps_the_better_half():
    problem = hijax.Problem.from_function(jnp.sum, dim=1, bounds=(2, 10))
    state, _ = hijax.solve(hijax.de(population=50, initializer="opposition"), problem, KEY, 0)
    assert (state.cost, state.population.shape) == (100, (50, 1))
    assert 2 <= state.population.min() < 5 < state.population.max() <= 6


def test_the_walks_have_their_laws():
    def levy_cdf(x):
        def given(v):
            return 2 * stats.norm.pdf(v) * stats.norm.cdf(x * v ** (2 / 3) / 0.6966)

        return integrate.quad(given, 0, 10)[0]

    steps, places = np.array(hijax.levy(KEY, (100_000,))), [-10, -1, 0.3, 3]
    np.testing.assert_allclose(
        [(steps < x).mean() for x in places], list(map(levy_cdf, places)), atol=0.004
    )
    assert stats.kstest(hijax.cauchy(KEY, (100_000,)), stats.cauchy.cdf).pvalue > 0.001


@pytest.mark.parametrize(("name", "quartile"), [("cauchy", 1.0), ("levy", 0.63)])
def test_a_walk_mutates_genes_at_their_rate(name, quartile):
    moves = (
        np.array(getattr(mutation, name)(KEY, np.ones((2, 50_000)), np.array([0, 0.2]), scale=3))
        - 1
    )
    np.testing.assert_allclose((moves != 0).mean(axis=1), [0, 0.2], atol=0.005)
    assert np.median(abs(moves[moves != 0])) == pytest.approx(3 * quartile, rel=0.05)


@pytest.mark.parametrize("rate", [0, 0.5])
def test_binomial_crossover_takes_one_gene_for_sure(rate):
    taken = np.array(crossover.binomial(KEY, np.zeros((20_000, 4)), np.ones((20_000, 4)), rate))
    assert taken.sum(axis=1).min() == 1
    np.testing.assert_allclose(taken.mean(axis=0), 0.25 + 0.75 * rate, atol=0.012)


@pytest.mark.parametrize("count", [1, 40, 2000])
def test_ranks_and_order_are_numpy_s(count):
    values = np.append(np.random.default_rng(0).integers(9, size=count - 1), np.inf)
    np.testing.assert_array_equal(order(jnp.array(values)), np.argsort(values, kind="stable"))
    np.testing.assert_array_equal(ranks(jnp.array(values)), stats.rankdata(values, "ordinal") - 1)
