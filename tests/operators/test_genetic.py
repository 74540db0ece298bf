import jax
import numpy as np
import pytest
from scipy import stats

from hijax.kernels import draws
from hijax.operators import adaptive, crossover, mutation, selection

pytestmark = pytest.mark.usefixtures("float64")
N = 60_000


def call(operator, *arguments, **fixed):
    key = jax.random.key(0, impl="philox4x32")
    return np.asarray(jax.jit(lambda *a: operator(*a, **fixed))(key, *arguments))


def follows(sample, distribution):
    return stats.kstest(np.ravel(sample), distribution.cdf).pvalue > 1e-3


def shares(indices, count):
    return np.bincount(indices, minlength=count) / len(indices)


@pytest.mark.parametrize("draw", [draws.uniform, draws.coarse_uniform])
def test_draws_are_uniform_independent_and_the_same_in_both_dtypes(draw):
    sample = call(lambda key: draw(key, N + 1))
    assert follows(sample, stats.uniform())
    assert abs(np.corrcoef(sample[1:], sample[:-1])[0, 1]) < 0.015
    with jax.enable_x64(False):
        np.testing.assert_array_equal(call(lambda key: draw(key, N + 1)), sample)


def test_a_tournament_of_two_picks_by_rank():
    chosen = call(selection.tournament, np.array([3, 1, np.inf, 2]), count=N)
    np.testing.assert_allclose(shares(chosen, 4), np.array([3, 7, 1, 5]) / 16, atol=0.007)


@pytest.mark.parametrize(
    ("fitness", "expected"),
    [
        ([1, 2, 4], [4 / 7, 2 / 7, 1 / 7]),
        ([5, 5, 5], [1 / 3] * 3),
        ([1, 1, 1.01], [1 / 3] * 3),
        ([3, 0, 1], [0, 1, 0]),
        ([0, 1, 0], [0.5, 0, 0.5]),
        ([np.inf, 1e-300, 1e-300], [0, 0.5, 0.5]),
        ([np.inf] * 3, [1 / 3] * 3),
    ],
)
def test_roulette_favours_the_inverse_of_the_fitness(fitness, expected):
    found = shares(call(selection.roulette, np.array(fitness, float), count=N), 3)
    np.testing.assert_allclose(found, expected, atol=0.008)
    assert (found[np.equal(expected, 0)] == 0).all()


@pytest.mark.parametrize(
    ("fitness", "expected"),
    [
        ([-100, 1e6, 0], [3, 1, 2]),
        ([1e6 + 1, 1e6 + 1, 1e6 + 2], [2.5, 2.5, 1]),
        ([np.inf, 1, 2], [0, 3, 2]),
        ([np.inf] * 3, [1, 1, 1]),
    ],
)
def test_the_rank_wheel_sees_only_the_order(fitness, expected):
    found = shares(call(selection.rank, np.array(fitness, float), count=N), 3)
    np.testing.assert_allclose(found, np.divide(expected, sum(expected)), atol=0.008)


def test_a_tournament_of_three_picks_by_rank():
    chosen = call(selection.tournament, np.array([3.0, 1, 2]), count=N, size=3)
    np.testing.assert_allclose(shares(chosen, 3), np.array([1, 19, 7]) / 27, atol=0.007)


def test_the_best_parent_replaces_the_worst_child():
    parents, children = np.array([[1.0], [2], [3]]), np.array([[4.0], [5], [6]])
    kept = selection.elitism(parents, np.array([9, 0.5, 7]), children, np.array([1, 8, np.inf]))
    assert [part.ravel().tolist() for part in kept] == [[4, 5, 2], [1, 8, 0.5]]


@pytest.mark.parametrize(("name", "sign"), [("intermediate", 1), ("intermediate_outward", -1)])
def test_intermediate_crossover_draws_a_coefficient_for_each_gene(name, sign):
    pairs = np.stack([np.full((5000, 2), 1.0), np.full((5000, 2), 3.0)])
    a = sign * (call(crossover.CROSSOVERS[name], pairs) - pairs) / (pairs[::-1] - pairs)
    assert follows(a, stats.uniform(-0.25, 1.5))
    assert abs(np.corrcoef(a[0].T)[0, 1]) < 0.05


def test_single_gene_crossover_blends_one_gene_from_the_old_values():
    first, second = call(crossover.single_gene, np.stack([np.zeros((N, 4)), np.ones((N, 4))]))
    np.testing.assert_allclose(first + second, 1)
    assert ((first != 0).sum(axis=1) == 1).all()
    assert follows(first.sum(axis=1), stats.uniform())
    np.testing.assert_allclose(shares(first.argmax(axis=1), 4), 0.25, atol=0.007)


def test_gaussian_mutation_adds_a_normal_at_each_individual_s_rate():
    rates = np.array([0, 0.001, 0.1, 1])
    noise = call(mutation.gaussian, np.full((4, 500_000), 7.0), rates, scale=2.0) - 7
    assert np.isfinite(noise).all()
    np.testing.assert_allclose((noise != 0).mean(axis=1), rates, rtol=0.15)
    assert all(follows(row[row != 0], stats.norm(0, 2)) for row in noise[1:])


def test_non_uniform_mutation_moves_one_gene_a_shrinking_share_towards_a_bound():
    genes, rates = np.ones((N, 3)), np.full(N, 0.2)
    moves = call(mutation.non_uniform, genes, rates, (-3.0, 3.0), 0.5) - 1
    assert (moves != 0).sum(axis=1).max() == 1
    np.testing.assert_allclose([(moves < 0).sum() / N, (moves > 0).sum() / N], 0.1, atol=0.005)
    assert follows(moves[moves > 0], stats.uniform(0, 2 / 4))
    assert follows(moves[moves < 0], stats.uniform(-4 / 4, 1))
    assert (call(mutation.non_uniform, genes, rates, (-3.0, 3.0), 1.0) == 1).all()


def test_redraw_replaces_one_gene_within_the_bounds():
    genes = call(mutation.redraw, np.full((N, 3), 9.0), np.full(N, 0.05), (-5.0, 5.0))
    assert (genes != 9).sum(axis=1).max() == 1
    assert (genes != 9).sum() / N == pytest.approx(0.05, abs=0.003)
    assert follows(genes[genes != 9], stats.uniform(-5, 10))


@pytest.mark.parametrize(
    ("fitness", "expected"),
    [
        ([1, 2, 3, 6], [0.6, 0.75, 0.9, 0.9]),
        ([1, 2, 6, np.inf], [0.6, 0.75, 0.9, 0.9]),
        ([0.1] * 4, [0.9] * 4),
        ([np.inf] * 4, [0.9] * 4),
    ],
)
def test_adaptive_rates_protect_the_best(fitness, expected):
    merit = jax.jit(adaptive.merit)(np.array(fitness, float))
    np.testing.assert_allclose(adaptive.adaptive_probability((0.9, 0.6), merit), expected)
