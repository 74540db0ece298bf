"""What every search is: it proposes a population, and learns from that population's fitness."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, PRNGKeyArray

from hijax.algorithms.protocol import Algorithm, State
from hijax.algorithms.search.fitness import Fitness
from hijax.algorithms.search.local import LocalSearch
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.pytree import static
from hijax.kernels.branches import choose
from hijax.kernels.device import stored
from hijax.kernels.ordering import lowest
from hijax.networks.mlp import INITIALIZERS
from hijax.operators.starts import STARTS
from hijax.problems.problem import Bounds, Problem
from hijax.problems.task import PerIndividual, Population, Scalar, Weights

Round = tuple[Callable[..., Any], Callable[..., Any]]


class SearchState(State):
    """What a search's state carries. A subclass adds its own fields in `Search.start`.

    Attributes:
        population: The individuals. After the start only `ask` and `tell` change it.
        fitness: Their fitness, likewise. It is infinite for one that failed.
        best: The fittest individual that has been evaluated.
        best_fitness: Its fitness.
    """

    population: Population
    fitness: PerIndividual
    best: Weights
    best_fitness: Scalar
    separate_fitness: bool = static()

    @property
    def diversity(self) -> Scalar:
        """The individuals' root-mean-square distance from their mean."""
        population = stored(self.population)
        deviations = population - population.mean(axis=0)
        return jnp.sqrt(jnp.sum(deviations**2) / len(deviations))

    def curves(self) -> dict[str, Scalar]:
        fitness = {"fitness": self.best_fitness} if self.separate_fitness else {}
        return {**fitness, "diversity": self.diversity}


class Asked(NamedTuple):
    """What `ask` returns. A plain pair will do where every individual is wanted."""

    population: Population
    state: Any
    wanted: Bool[Array, " individual"] | None = None


class Search(Algorithm):
    """The base of every search. A subclass defines `ask` and `tell`, and its own settings.

    This class draws the first population, keeps proposals within the bounds, evaluates them,
    counts their cost and keeps the best.

    Args:
        population: The number of individuals.
        bounds: `(low, high)` for the individuals, which also start within them.
        initializer: How the first population is drawn: "uniform", "nguyen_widrow",
            "latin_hypercube", "opposition", "tent" or "logistic".
        fitness: What to select on, if not the loss.
        horizon: The step at which a schedule is complete. By default it follows the run's steps
            or its budget, whichever ends it.
        local_search: Set by `with_local_search`.
    """

    LEAST_POPULATION = 2

    population: int = static(default=20)
    bounds: Bounds | None = None
    initializer: str = static(default="uniform")
    fitness: Fitness = Fitness()
    horizon: int | None = None
    local_search: LocalSearch | None = None

    def __post_init__(self) -> None:
        if self.population is not None or type(self).population is not None:
            checks.count("population", self.population, least=self.LEAST_POPULATION)
        checks.choice("initializer", self.initializer, [*INITIALIZERS, *STARTS])
        if not isinstance(self.fitness, Fitness):
            raise InputError(f"fitness must be a hijax.Fitness, not {self.fitness!r}.")
        if self.horizon is not None:
            checks.count("horizon", self.horizon, least=0)
        self._set(bounds=checks.bounds(self.bounds))

    # What a subclass defines

    def start(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> SearchState:
        """The state with any fields of its own, once the first population has been evaluated."""
        return state

    def ask(self, key: PRNGKeyArray, state: Any, problem: Problem) -> tuple[Any, ...]:
        """`(population, state)`: the individuals to evaluate, and the state to give `tell`.

        A third item may say which of them are wanted. The others cost nothing, and their fitness
        is infinite.
        """
        raise InputError(f"{type(self).__name__} must define ask(self, key, state, problem).")

    def tell(
        self, key: PRNGKeyArray, state: Any, population: Population, fitness: PerIndividual
    ) -> SearchState:
        """The state after learning the fitness of `population`, as it was evaluated.

        By default that population replaces the state's.
        """
        return state.replace(population=population, fitness=fitness)

    @property
    def rounds(self) -> Sequence[Round]:
        """The `(ask, tell)` pairs of one step, for a method that evaluates more than once."""
        return [(self.ask, self.tell)]

    @property
    def has_schedule(self) -> bool:
        """Whether it reads `progress` or `horizon`. Unless it says no, comparisons assume so."""
        return True

    # What it gets

    @property
    def steps_in_all(self) -> Any:
        """The steps that the run will take, under whichever limit ends it."""
        if self.horizon is None:
            raise InputError(
                f"{type(self).__name__} follows a schedule, so outside run and solve it needs "
                "horizon=, the steps that you will take."
            )
        return self.horizon

    def progress(self, state: State) -> Scalar:
        """How far the run has come, from 0 to 1."""
        return jnp.fmin(state.steps_taken.astype(float) / self.steps_in_all, 1)

    @property
    def plans_ahead(self) -> bool:
        trains = self.fitness.trainer or (self.local_search and self.local_search.trainer)
        return bool(trains) or (self.has_schedule and super().plans_ahead)

    def prepare(self, problem: Problem, steps: int | None) -> Self:
        problem.check_bounds(self.bounds)
        local_search = self.local_search and self.local_search.prepare(problem)
        return self.replace(fitness=self.fitness.prepare(problem), local_search=local_search)

    def footprint(self, problem: Problem) -> int:
        local = self.local_search and self.local_search.trainer
        each = max(self.fitness.footprint(problem), local.footprint(problem) if local else 0)
        return self.population * each

    def init(self, key: PRNGKeyArray, problem: Problem) -> SearchState:
        draw_key, fitness_key, start_key = jax.random.split(key, 3)
        space = problem.within(self.bounds)
        population, wanted = self._first_population(draw_key, space)
        state = SearchState.empty(
            problem,
            population=population,
            fitness=jnp.full(len(population), jnp.inf, float),
            best=population[0],
            best_fitness=jnp.array(jnp.inf, float),
            separate_fitness=not self.fitness.is_objective,
        )
        asked = Asked(population, state, wanted)
        state, population, fitness = self._evaluate(
            fitness_key, asked, problem, problem.allowed.begun
        )
        if len(population) > self.population:
            kept = jnp.argsort(fitness)[: self.population]
            population, fitness = population[kept], fitness[kept]
        state = state.replace(population=population, fitness=fitness)
        return self.paced(problem).start(start_key, state, space)

    def step(self, key: PRNGKeyArray, state: SearchState, problem: Problem) -> SearchState:
        paced, steps_taken = self.paced(problem, state), state.steps_taken + 1
        for number, (ask, tell) in enumerate(paced.rounds):
            round_key = jax.random.fold_in(key, number) if number else key
            state = paced._round(round_key, state, problem, ask, tell, is_first=not number)
        return state.replace(steps_taken=steps_taken)

    def _first_population(self, key: PRNGKeyArray, space: Problem) -> tuple[Population, Any]:
        """The individuals to start from, and which of them are wanted, if not all."""
        if self.initializer not in STARTS:
            return space.sample(key, self.population, self.initializer), None
        low, high = space.box
        shares = STARTS[self.initializer](key, self.population, space.dim)
        points = space.clip(low + (high - low) * shares)
        return (points if space.start is None else points.at[0].set(space.start)), None

    @property
    def _local_search(self) -> LocalSearch | None:
        return self.local_search

    def _round(
        self,
        key: PRNGKeyArray,
        state: SearchState,
        problem: Problem,
        ask: Callable[..., Any],
        tell: Callable[..., Any],
        is_first: bool,
    ) -> SearchState:
        ask_key, fitness_key, local_key, tell_key = jax.random.split(key, 4)
        space = problem.within(self.bounds)
        population, state, wanted = self._checked(ask(ask_key, state, space), problem)
        population = space.clip(population)
        if not is_first:
            # Skipping it saves the step, whose earlier rounds have been paid for.
            wanted = jnp.ones(len(population), bool) if wanted is None else wanted
            wanted &= ~state.overspends(problem, more=wanted.sum())
        if self._local_search is not None:
            population, costs, status = self._local_search(local_key, population, space)
            state = state.spend(jnp.sum(costs, where=wanted)).sharing_mistake(status)
        asked = Asked(population, state, wanted)
        return tell(tell_key, *self._evaluate(fitness_key, asked, problem, may_skip=True))

    def _evaluate(
        self, key: PRNGKeyArray, asked: Asked, problem: Problem, may_skip: Any
    ) -> tuple[SearchState, Population, PerIndividual]:
        population, state, wanted = asked
        called = wanted
        if problem.calls_python:  # a step that overspends is discarded, so it need not call it
            called = jnp.ones(len(population), bool) if wanted is None else wanted
            called &= ~(may_skip & state.overspends(problem, more=called.sum()))
        population, losses, fitness, costs, status = self.fitness(
            key, population, problem.with_key(key), called
        )
        if wanted is not None:
            fitness, costs = jnp.where(wanted, fitness, jnp.inf), costs * wanted
        cost = jnp.sum(costs) if jnp.ndim(costs) else costs * len(population)

        best_fitness, leader, loss = lowest(fitness, losses)
        best = population[leader]
        state = state.offer(problem, best, loss, best_fitness)
        best, best_fitness = choose(
            best_fitness < state.best_fitness,
            (best, best_fitness),
            (state.best, state.best_fitness),
        )
        state = state.replace(best=best, best_fitness=best_fitness)
        return state.spend(cost).sharing_mistake(status), population, fitness

    def _checked(self, returned: Any, problem: Problem) -> Asked:
        name = f"{type(self).__name__}.ask"
        is_pair = isinstance(returned, tuple) and len(returned) in (2, 3)
        if not is_pair or not isinstance(returned[1], SearchState):
            raise InputError(f"{name} must return (population, state).")
        population, state, wanted = Asked(*returned)
        count = len(population) if jnp.ndim(population) == 2 else self.population
        checks.shaped(f"The population from {name}", population, (count, problem.dim))
        if wanted is not None:
            wanted = checks.shaped(f"The third item from {name}", wanted, (count,)).astype(bool)
        return Asked(jnp.asarray(population, float), state, wanted)
