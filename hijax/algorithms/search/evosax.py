"""evosax's strategies as searches."""

import inspect
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from hijax.algorithms.search.base import Search, SearchState
from hijax.core import checks
from hijax.core.errors import InputError, unknown_name
from hijax.core.pytree import static
from hijax.problems.problem import Problem
from hijax.problems.task import PerIndividual, Population


class EvosaxState(SearchState):
    inner: Any


class Evosax(Search):
    """Made by `from_evosax`."""

    strategy: type = static()
    options: tuple[tuple[str, Any], ...] = static()
    parameters: dict[str, Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in self.parameters.items():
            checks.number(name, value)

    @property
    def has_schedule(self) -> bool:
        return False

    def footprint(self, problem: Problem) -> int:
        return super().footprint(problem) + 2 * problem.dim**2

    def _built(self, dim: int) -> tuple[Any, Any]:
        """The strategy and its parameters. Its constructor needs real values, so is not traced."""
        with jax.ensure_compile_time_eval():
            try:
                strategy = self.strategy(self.population, jnp.zeros(dim), **dict(self.options))
            except (AssertionError, ValueError) as error:
                raise InputError(f"{self.strategy.__name__} refuses that: {error}") from None
            defaults = strategy.default_params
        if unknown := self.parameters.keys() - vars(defaults).keys():
            raise unknown_name("setting", min(unknown), vars(defaults))
        return strategy, defaults.replace(**self.parameters)

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> EvosaxState:
        strategy, parameters = self._built(problem.dim)
        if "mean" in inspect.signature(strategy.init).parameters:
            inner = strategy.init(key, state.best, parameters)
        else:
            inner = strategy.init(key, state.population, _finite(state.fitness), parameters)
        # Some strategies start with a Python number where their steps leave an array.
        told = jax.eval_shape(
            strategy.tell, key, state.population, state.fitness, inner, parameters
        )
        inner = jax.tree.map(lambda leaf, like: jnp.asarray(leaf, like.dtype), inner, told[0])
        return EvosaxState(**vars(state), inner=inner)

    def ask(
        self, key: PRNGKeyArray, state: EvosaxState, problem: Problem
    ) -> tuple[Population, EvosaxState]:
        strategy, parameters = self._built(problem.dim)
        population, inner = strategy.ask(key, state.inner, parameters)
        return population, state.replace(inner=inner)

    def tell(
        self, key: PRNGKeyArray, state: EvosaxState, population: Population, fitness: PerIndividual
    ) -> EvosaxState:
        strategy, parameters = self._built(population.shape[1])
        inner, _ = strategy.tell(key, population, _finite(fitness), state.inner, parameters)
        return state.replace(population=population, fitness=fitness, inner=inner)


def _finite(fitness: PerIndividual) -> PerIndividual:
    """A failure counts as the worst success, since some strategies average the fitness."""
    finite = jnp.isfinite(fitness)
    worst = jnp.max(fitness, where=finite, initial=-jnp.inf)
    return jnp.where(finite, fitness, jnp.where(finite.any(), worst + abs(worst) * 1e-6, 0))


def from_evosax(strategy: type, **settings: Any) -> Evosax:
    """One of evosax's strategies, with hijax's bounds, cost and statistics.

    A strategy that keeps a distribution is centred on the best of a first, random population.

    Args:
        strategy: A class from `evosax.algorithms`.
        **settings: Any argument of `Search`, of the class, or of its `Params`, such as `std_init`.

    Examples:
        >>> from evosax.algorithms import SNES
        >>> bowl = hijax.Problem.from_function(lambda w: w @ w, dim=5)
        >>> result = hijax.run(hijax.from_evosax(SNES, population=20), bowl, steps=200)
        >>> bool(result.loss[0, -1] < 1e-12)
        True
    """
    if not isinstance(strategy, type) or not hasattr(strategy, "default_params"):
        raise InputError(f"strategy must be a class like evosax's SNES, not {strategy!r:.80}.")
    ours = {name: settings.pop(name) for name in Search.__dataclass_fields__ if name in settings}
    arguments = inspect.signature(strategy).parameters.keys() - {"population_size", "solution"}
    options = tuple((name, settings.pop(name)) for name in sorted(arguments) if name in settings)
    return Evosax(strategy=strategy, options=options, parameters=settings, **ours)
