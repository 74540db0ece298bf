"""CMA-ES, the evolution strategy that adapts a covariance matrix."""

import math
from functools import partial
from typing import Any, Self

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.protocol import Status
from hijax.algorithms.search.base import Search, SearchState
from hijax.core import checks
from hijax.core.pytree import static
from hijax.kernels import linalg
from hijax.kernels.branches import choose, when
from hijax.kernels.draws import normal, uniform
from hijax.kernels.ordering import ranks
from hijax.operators.covariance import Gaussian
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population

MARGIN = 0.03
"""Within this share of a bound, a coordinate is bent so that it meets the bound smoothly."""


class CMAState(SearchState):
    """The distribution is in units of the bounds' width, from their lower end."""

    gaussian: Gaussian
    recent_bests: Array
    restarts_done: Array
    asked: Any = None  # what `tell` needs of `ask`


class CMAES(Search):
    """Samples from a normal distribution, whose mean, scale and shape follow the fitter samples.

    It starts from the best of a first, random population, and uses the active update. It has
    converged once the distribution degenerates or the fitness stops changing. It takes every
    argument of `Search`, and:

    Args:
        population: λ: by default `4 + 3 ln(dimension)`.
        sigma: The first standard deviation, as a share of the bounds' width.
        restarts: How often to start afresh on converging, each time with twice the population.
        tolerance: TolFun. It has converged once recent generations' fitness spans less than this.

    Examples:
        >>> sphere = hijax.problems.bbob(1, dim=5)
        >>> bool(hijax.run(hijax.cma_es(), sphere, budget=2000).loss[0, -1] < 1e-10)
        True

    References:
        Hansen (2016), The CMA evolution strategy: a tutorial; Krause, Arbonès and Igel (2016),
        CMA-ES with optimal covariance update and storage complexity, for the Cholesky factor.
    """

    population: Any = None
    sigma: float = 0.2
    restarts: int = static(default=0)
    tolerance: float = 1e-12

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("sigma", self.sigma)
        checks.count("restarts", self.restarts, least=0)
        checks.number("restarts", self.restarts, 0, 12)
        checks.number("tolerance", self.tolerance, low=0)

    @property
    def has_schedule(self) -> bool:
        return False

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        population = self.population or 4 + int(3 * math.log(problem.dim))
        return super().prepare(problem, steps).replace(population=population)

    def footprint(self, problem: Problem) -> int:
        return super().footprint(problem) + 3 * problem.dim**2

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> CMAState:
        low, high = problem.box
        return CMAState(
            **vars(state),
            gaussian=Gaussian.around((state.best - low) / (high - low), self.sigma),
            recent_bests=jnp.full(
                10 + math.ceil(30 * problem.dim / self.population), jnp.inf, float
            ),
            restarts_done=jnp.int32(0),
        )

    def step(self, key: PRNGKeyArray, state: CMAState, problem: Problem) -> CMAState:  # type: ignore[override]
        """Each restart has a size of its own, and so a branch of its own."""
        done = state.restarts_done
        for restart in range(self.restarts + 1):
            grown = self._with(population=self.population << restart)
            step = partial(Search.step, grown, key, problem=problem)
            state = when(done == restart, step, state) if self.restarts else step(state)  # type: ignore[assignment, arg-type]
        return state

    def ask(self, key: PRNGKeyArray, state: CMAState, problem: Problem) -> tuple[Any, ...]:
        gaussian, (low, high) = state.gaussian, problem.box
        z = normal(key, self.population, problem.dim)
        y = z @ gaussian.factor.T
        shares = gaussian.mean + gaussian.sigma * y
        population = low + (high - low) * (shares if problem.bounds is None else _bent(shares))
        return population, state.replace(asked=(z, y, problem.clip(population), high - low))

    def tell(
        self, key: PRNGKeyArray, state: CMAState, population: Population, fitness: PerIndividual
    ) -> CMAState:
        z, y, proposed, width = state.asked
        if self._local_search is not None or self.fitness.keep_trained:
            z, y = _injected(
                state.gaussian, y + (population - proposed) / width / state.gaussian.sigma
            )
        gaussian = state.gaussian.updated(z, y, ranks(fitness))
        recent = jnp.append(state.recent_bests[1:], fitness.min())
        is_flat = jnp.maximum(recent.max(), fitness.max()) - recent.min() <= self.tolerance
        converged = is_flat | (recent.max() == recent.min()) & jnp.isfinite(recent[0])
        converged |= gaussian.has_degenerated(self.sigma)

        shown = len(state.population)
        state = state.replace(population=population[:shown], fitness=fitness[:shown], asked=None)
        state = state.replace(gaussian=gaussian, recent_bests=recent)
        state = state.stop_if(converged & (state.restarts_done == self.restarts), Status.CONVERGED)
        if not self.restarts:
            return state
        afresh = state.replace(
            gaussian=Gaussian.around(uniform(key, population.shape[1]), self.sigma),
            recent_bests=jnp.full_like(recent, jnp.inf),
            restarts_done=state.restarts_done + 1,
        )
        return choose(converged & state.running, afresh, state)


def _bent(shares: Population) -> Population:
    """Any numbers, mirrored into [0, 1] without a corner, so that a bound can hold a minimum."""
    period = 2 * (1 + 2 * MARGIN)
    shares = abs(shares + MARGIN - period * jnp.round((shares + MARGIN) / period)) - MARGIN
    near_low, near_high = (shares + MARGIN) ** 2, (1 + MARGIN - shares) ** 2
    shares = jnp.where(shares < MARGIN, near_low / (4 * MARGIN), shares)
    return jnp.where(shares > 1 - MARGIN, 1 - near_high / (4 * MARGIN), shares)


def _injected(gaussian: Gaussian, y: Population) -> tuple[Population, Population]:
    """Steps that training has changed, cut to a length that the distribution could have drawn."""
    y, n = jnp.nan_to_num(y), y.shape[1]
    z = linalg.cholesky_solve(gaussian.factor, y.T).T @ gaussian.factor
    share = jnp.fmin((n**0.5 + 2 * n / (n + 2)) / jnp.linalg.norm(z, axis=1, keepdims=True), 1)
    return share * z, share * y


cma_es = CMAES
