"""Recombination. A crossover maps `(key, pairs)` to two children for each pair of parents."""

from typing import Any

import jax
import jax.numpy as jnp
from jax.tree_util import Partial
from jaxtyping import Array, Float, PRNGKeyArray

from hijax.kernels.draws import coarse_uniform, to_one_hot, uniform
from hijax.problems.task import Population

Pairs = Float[Array, "2 pair weight"]


def intermediate(key: PRNGKeyArray, pairs: Pairs, spread: float = 0.25) -> Pairs:
    """The textbook's `p₁ + a (p₂ − p₁)`, with `a ~ U[−spread, 1 + spread]` for each gene."""
    a = (1 + 2 * spread) * coarse_uniform(key, *pairs.shape) - spread
    return pairs + a * (pairs[::-1] - pairs)


def intermediate_outward(key: PRNGKeyArray, pairs: Pairs, spread: float = 0.25) -> Pairs:
    """`p₁ + a (p₁ − p₂)`, as Li and Zhao print it: a step away from the other parent."""
    return 2 * pairs - intermediate(key, pairs, spread)


def single_gene(key: PRNGKeyArray, pairs: Pairs) -> Pairs:
    """Blend one random gene: `p₁ (1 − b) + p₂ b` and `p₂ (1 − b) + p₁ b`, `b ~ U(0, 1)`."""
    _, count, dim = pairs.shape
    gene, b = uniform(key, 2, count)
    return jnp.where(to_one_hot(gene, dim), pairs + b[:, None] * (pairs[::-1] - pairs), pairs)


def binomial(key: PRNGKeyArray, parents: Population, mutants: Population, rate: Any) -> Population:
    """Differential evolution's: each gene is the mutant's with chance `rate`, and one for sure."""
    count, dim = parents.shape
    genes_key, sure_key = jax.random.split(key)
    drawn = coarse_uniform(genes_key, count, dim) < rate
    return jnp.where(drawn | to_one_hot(uniform(sure_key, count), dim), mutants, parents)


CROSSOVERS = {
    "intermediate": Partial(intermediate, spread=0.25),
    "intermediate_outward": Partial(intermediate_outward, spread=0.25),
    "single_gene": single_gene,
}
