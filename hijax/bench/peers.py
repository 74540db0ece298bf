"""The peers' side of each comparison, each written as its own documentation shows."""

import importlib.util
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree

from hijax.bench.ours import LSHADE_BUDGET
from hijax.bench.workloads import (
    BOUND,
    LEARNING_RATE,
    Side,
    Work,
    Workload,
    forward,
    mse,
    rastrigin,
    unflatten,
)


class Objective(NamedTuple):
    """A workload as a JAX user would write it, over a pytree of parameters."""

    draw: Callable[[jax.Array], Any]
    loss: Callable[..., jax.Array]
    flat: Callable[[Any], np.ndarray]

    @classmethod
    def of(cls, workload: Workload) -> "Objective":
        def uniform(key: jax.Array, bound: float) -> jax.Array:
            return jax.random.uniform(key, (workload.dim,), minval=-bound, maxval=bound)

        if not workload.rows:
            return cls(lambda key: uniform(key, BOUND), rastrigin, np.asarray)
        if not workload.in_flax:
            return cls(
                lambda key: unflatten(uniform(key, 1), workload.sizes),
                mse,
                lambda layers: np.concatenate(jax.tree.leaves(layers), None),
            )
        from hijax.bench.flax_model import flat_weights, flax_model

        model = flax_model(workload)
        return cls(
            lambda key: model.init(key, jnp.zeros((1, workload.sizes[0]))),
            lambda parameters, x, y: jnp.mean((model.apply(parameters, x) - y) ** 2),
            flat_weights,
        )


class OverSeeds(NamedTuple):
    """`run(key, *data)` gives parameters, their loss and the work done. It is vmapped."""

    run: Callable[..., Any]
    workload: Workload

    @property
    def batched(self) -> Callable[..., Any]:
        return lambda keys, data: jax.vmap(lambda key: self.run(key, *data))(keys)

    def side(self) -> Side:
        keys = jax.random.split(jax.random.key(0), self.workload.seeds)
        data, batched = tuple(map(jnp.asarray, self.workload.data())), jax.jit(self.batched)

        def call() -> Work:
            parameters, losses, units = jax.device_get(batched(keys, data))
            weights = Objective.of(self.workload).flat(jax.tree.map(lambda p: p[0], parameters))
            return Work(int(units.sum()), weights, float(losses[0]))

        return call


def evosax(workload: Workload) -> OverSeeds:
    """For HI, half of SimpleGA's children take a per-sample pass of optax SGD."""
    from evosax.algorithms import CMA_ES, PSO, DifferentialEvolution, SimpleGA

    size, sgd, objective = workload.population, optax.sgd(LEARNING_RATE / 2), Objective.of(workload)
    kinds = {"pso": PSO, "de": DifferentialEvolution, "cma_es": CMA_ES}
    strategy = kinds.get(workload.algorithm, SimpleGA)(size, objective.draw(jax.random.key(0)))
    params = strategy.default_params

    def local_search(key: jax.Array, layers: Any, x: jax.Array, y: jax.Array) -> Any:
        def update(carry: Any, row: Any) -> Any:
            layers, state = carry
            updates, state = sgd.update(jax.grad(objective.loss)(layers, *row), state)
            return (optax.apply_updates(layers, updates), state), None

        (trained, _), _ = jax.lax.scan(update, (layers, sgd.init(layers)), (x[:, None], y[:, None]))
        return optax.tree.where(jax.random.bernoulli(key), trained, layers)

    def run(key: jax.Array, *data: jax.Array) -> Any:
        losses = jax.vmap(lambda parameters: objective.loss(parameters, *data))

        def step(state: Any, key: jax.Array) -> Any:
            ask_key, search_key, tell_key = jax.random.split(key, 3)
            population, state = strategy.ask(ask_key, state, params)
            if workload.algorithm == "hi":
                search = jax.vmap(local_search, in_axes=(0, 0, None, None))
                population = search(jax.random.split(search_key, size), population, *data)
            return strategy.tell(tell_key, population, losses(population), state, params)[0], None

        draw_key, init_key, key = jax.random.split(key, 3)
        if workload.algorithm == "cma_es":
            state = strategy.init(init_key, objective.draw(draw_key), params)
        else:
            population = jax.vmap(objective.draw)(jax.random.split(draw_key, size))
            state = strategy.init(init_key, population, losses(population), params)
        state, _ = jax.lax.scan(step, state, jax.random.split(key, workload.steps))
        return unravel(state.best_solution), state.best_fitness, size * workload.steps

    _, unravel = ravel_pytree(strategy.solution)
    return OverSeeds(run, workload)


def optax_sgd(workload: Workload) -> OverSeeds:
    sgd, objective = optax.sgd(LEARNING_RATE), Objective.of(workload)

    def run(key: jax.Array, x: jax.Array, y: jax.Array) -> Any:
        def step(carry: Any, _: None) -> Any:
            layers, state = carry
            updates, state = sgd.update(jax.grad(objective.loss)(layers, x, y), state)
            return (optax.apply_updates(layers, updates), state), None

        layers = objective.draw(key)
        (layers, _), _ = jax.lax.scan(step, (layers, sgd.init(layers)), length=workload.steps)
        return layers, objective.loss(layers, x, y), workload.steps

    return OverSeeds(run, workload)


def optimistix(workload: Workload) -> OverSeeds:
    """With the normal equations and Cholesky, which is faster here than its default QR."""
    import lineax
    import optimistix as optx

    cholesky = lineax.Normal(lineax.Cholesky())
    solver: Any = optx.LevenbergMarquardt(0.0, 0.0, linear_solver=cholesky)

    def run(key: jax.Array, x: jax.Array, y: jax.Array) -> Any:
        solution: Any = optx.least_squares(
            lambda layers, _: forward(layers, x) - y,
            solver,
            Objective.of(workload).draw(key),
            max_steps=workload.steps,
            throw=False,
        )
        return solution.value, mse(solution.value, x, y), solution.stats["num_steps"]

    return OverSeeds(run, workload)


def minpack(workload: Workload) -> Side:
    """SciPy's `least_squares(method="lm")`, with jitted residuals and an exact Jacobian."""
    from scipy.optimize import least_squares

    x, y = workload.data()

    def predict(weights: jax.Array, x: Any) -> jax.Array:
        return forward(unflatten(weights, workload.sizes), x)

    residuals = jax.jit(lambda w: (predict(w, x) - y).ravel())
    by_row = jax.vmap(jax.jacrev(predict), in_axes=(None, 0))
    jacobian = jax.jit(lambda w: by_row(w, x[:, None]).reshape(y.size, -1))
    starts = np.random.default_rng(0).uniform(-1, 1, (workload.seeds, workload.dim))

    def call() -> Work:
        fits = [
            least_squares(residuals, start, jacobian, method="lm", max_nfev=workload.steps)
            for start in starts
        ]
        return Work(sum(fit.nfev for fit in fits), fits[0].x, 2 * fits[0].cost / y.size)

    return call


def pygad(workload: Workload) -> Side:
    """With a NumPy fitness over the whole population. It has no batch of seeds, so it runs one."""
    import pygad

    x, y = (array.astype(workload.dtype) for array in workload.data())

    def fitness(_: Any, population: np.ndarray, __: Any) -> np.ndarray:
        return -workload.loss(population.astype(x.dtype), (x, y)).astype(float)

    def call() -> Work:
        search = pygad.GA(
            num_generations=workload.steps,
            sol_per_pop=workload.population,
            num_parents_mating=workload.population // 2,
            num_genes=workload.dim,
            fitness_func=fitness,
            fitness_batch_size=workload.population,
            init_range_low=-1,
            init_range_high=1,
            random_seed=0,
        )
        search.run()
        weights, best, _ = search.best_solution(search.last_generation_fitness)
        return Work(workload.population * workload.steps, weights, -best)

    return call


def cma(workload: Workload) -> Side:
    """With a NumPy function of the whole population, on one seed."""
    import cma

    (centre,) = workload.data()
    options = {"popsize": workload.population, "bounds": [-BOUND, BOUND], "seed": 1, "verbose": -9}

    def call() -> Work:
        strategy = cma.CMAEvolutionStrategy(np.zeros(workload.dim), 2.0, options)
        for _ in range(workload.steps):
            population = strategy.ask()
            strategy.tell(population, rastrigin(np.array(population), centre).tolist())
        return Work(strategy.result.evaluations, strategy.result.xbest, strategy.result.fbest)

    return call


def minionpy(workload: Workload) -> Side:
    """With a NumPy function of the whole population, on one seed."""
    import minionpy

    (centre,), options = workload.data(), {"population_size": workload.population, "x_tol": 0.0}

    def call() -> Work:
        found = minionpy.LSHADE(
            lambda population: rastrigin(np.array(population), centre),
            [(-BOUND, BOUND)] * workload.dim,
            maxevals=LSHADE_BUDGET,
            seed=1,
            options=options,
        ).optimize()
        return Work(found.nfev, np.array(found.x), found.fun)

    return call


# By name: the package that it needs, and its side of a workload.
PEERS: dict[str, tuple[str, Callable[[Workload], Side | OverSeeds]]] = {
    "evosax": ("evosax", evosax),
    "evosax+optax": ("evosax", evosax),
    "optax": ("optax", optax_sgd),
    "optimistix": ("optimistix", optimistix),
    "minpack": ("scipy", minpack),
    "pygad": ("pygad", pygad),
    "cma": ("cma", cma),
    "minionpy": ("minionpy", minionpy),
}


def is_installed(peer: str) -> bool:
    return importlib.util.find_spec(PEERS[peer][0]) is not None


def side_of(peer: str, workload: Workload) -> Side:
    made = PEERS[peer][1](workload)
    return made.side() if isinstance(made, OverSeeds) else made
