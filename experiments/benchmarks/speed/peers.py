"""The peers' side of each comparison, each written as its own documentation shows."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from workloads import LEARNING_RATE, Outcome, Side, Workload

Layers = list[tuple[Any, Any]]


def unflatten(weights: Any, sizes: tuple[int, ...]) -> Layers:
    """Layers from flat weights, or from a batch of them."""
    layers, batch = [], weights.shape[:-1]
    for inputs, outputs in pairwise(sizes):
        end = inputs * outputs
        matrix = weights[..., :end].reshape(*batch, inputs, outputs)
        layers.append((matrix, weights[..., None, end : end + outputs]))
        weights = weights[..., end + outputs :]
    return layers


def forward(layers: Layers, x: Any, xp: Any = jnp) -> Any:
    for matrix, biases in layers[:-1]:
        x = xp.tanh(x @ matrix + biases)
    return x @ layers[-1][0] + layers[-1][1]


def mse(layers: Layers, x: Any, y: Any, xp: Any = jnp) -> Any:
    return xp.mean((forward(layers, x, xp) - y) ** 2, axis=(-2, -1))


def _flatten(layers: Layers) -> jax.Array:
    return jnp.concatenate([part.ravel() for part in jax.tree.leaves(layers)])


def _random_layers(key: jax.Array, workload: Workload, *batch: int) -> Layers:
    weights = jax.random.uniform(key, (*batch, workload.dim), minval=-1, maxval=1)
    return unflatten(weights, workload.sizes)


def _over_seeds(run: Callable[..., Any], workload: Workload) -> Side:
    """`run(key, x, y)` gives weights, their loss and the work done. It is jitted and vmapped."""
    jax.config.update("jax_enable_x64", workload.dtype == "float64")
    jax.config.update("jax_default_matmul_precision", "highest")
    keys = jax.random.split(jax.random.key(0), workload.seeds)
    x, y = map(jnp.asarray, workload.data())
    batched = jax.jit(jax.vmap(run, in_axes=(0, None, None)))

    def call() -> Outcome:
        weights, losses, work = jax.device_get(batched(keys, x, y))
        return Outcome(int(work.sum()), weights[0], float(losses[0]))

    return call


def evosax(workload: Workload) -> Side:
    """SimpleGA or PSO. For HI, half of SimpleGA's children take a per-sample pass of optax SGD."""
    from evosax.algorithms import PSO, SimpleGA

    size, sgd = workload.population, optax.sgd(LEARNING_RATE / 2)
    solution = _random_layers(jax.random.key(0), workload)
    strategy = (PSO if workload.algorithm == "pso" else SimpleGA)(size, solution)
    params = strategy.default_params
    losses = jax.vmap(mse, in_axes=(0, None, None))

    def local_search(key: jax.Array, layers: Layers, x: jax.Array, y: jax.Array) -> Layers:
        def update(carry: Any, row: Any) -> Any:
            layers, state = carry
            updates, state = sgd.update(jax.grad(mse)(layers, *row), state)
            return (optax.apply_updates(layers, updates), state), None

        (trained, _), _ = jax.lax.scan(update, (layers, sgd.init(layers)), (x[:, None], y[:, None]))
        return optax.tree.where(jax.random.bernoulli(key), trained, layers)

    def run(key: jax.Array, x: jax.Array, y: jax.Array) -> Any:
        def step(state: Any, key: jax.Array) -> Any:
            ask_key, search_key, tell_key = jax.random.split(key, 3)
            population, state = strategy.ask(ask_key, state, params)
            if workload.algorithm == "hi":
                search = jax.vmap(local_search, in_axes=(0, 0, None, None))
                population = search(jax.random.split(search_key, size), population, x, y)
            return strategy.tell(tell_key, population, losses(population, x, y), state, params)[
                0
            ], None

        draw_key, init_key, key = jax.random.split(key, 3)
        population = _random_layers(draw_key, workload, size)
        state = strategy.init(init_key, population, losses(population, x, y), params)
        state, _ = jax.lax.scan(step, state, jax.random.split(key, workload.steps))
        return state.best_solution, state.best_fitness, size * workload.steps

    return _over_seeds(run, workload)


def optax_sgd(workload: Workload) -> Side:
    sgd = optax.sgd(LEARNING_RATE)

    def run(key: jax.Array, x: jax.Array, y: jax.Array) -> Any:
        def step(carry: Any, _: None) -> Any:
            layers, state = carry
            updates, state = sgd.update(jax.grad(mse)(layers, x, y), state)
            return (optax.apply_updates(layers, updates), state), None

        layers = _random_layers(key, workload)
        (layers, _), _ = jax.lax.scan(step, (layers, sgd.init(layers)), length=workload.steps)
        return _flatten(layers), mse(layers, x, y), workload.steps

    return _over_seeds(run, workload)


def optimistix(workload: Workload) -> Side:
    """With the normal equations and Cholesky, which is faster here than its default QR."""
    import lineax
    import optimistix as optx

    solver = optx.LevenbergMarquardt(0.0, 0.0, linear_solver=lineax.Normal(lineax.Cholesky()))

    def run(key: jax.Array, x: jax.Array, y: jax.Array) -> Any:
        solution = optx.least_squares(
            lambda layers, _: forward(layers, x) - y,
            solver,
            _random_layers(key, workload),
            max_steps=workload.steps,
            throw=False,
        )
        return _flatten(solution.value), mse(solution.value, x, y), solution.stats["num_steps"]

    return _over_seeds(run, workload)


def minpack(workload: Workload) -> Side:
    """SciPy's `least_squares(method="lm")`, with jitted residuals and an exact Jacobian."""
    from scipy.optimize import least_squares

    jax.config.update("jax_enable_x64", True)
    x, y = workload.data()

    def predict(weights: jax.Array, x: jax.Array) -> jax.Array:
        return forward(unflatten(weights, workload.sizes), x)

    residuals = jax.jit(lambda w: (predict(w, x) - y).ravel())
    by_row = jax.vmap(jax.jacrev(predict), in_axes=(None, 0))
    jacobian = jax.jit(lambda w: by_row(w, x[:, None]).reshape(y.size, -1))
    starts = np.random.default_rng(0).uniform(-1, 1, (workload.seeds, workload.dim))

    def call() -> Outcome:
        fits = [
            least_squares(residuals, start, jacobian, method="lm", max_nfev=workload.steps)
            for start in starts
        ]
        return Outcome(sum(fit.nfev for fit in fits), fits[0].x, 2 * fits[0].cost / y.size)

    return call


def pygad(workload: Workload) -> Side:
    """With a NumPy fitness over the whole population. It has no batch of seeds, so it runs one."""
    import pygad

    x, y = (array.astype(workload.dtype) for array in workload.data())

    def fitness(_: Any, population: np.ndarray, __: Any) -> np.ndarray:
        return -mse(unflatten(population.astype(x.dtype), workload.sizes), x, y, np).astype(float)

    def call() -> Outcome:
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
        return Outcome(workload.population * workload.steps, weights, -best)

    return call


PEERS = {
    "evosax": evosax,
    "evosax+optax": evosax,
    "optax": optax_sgd,
    "optimistix": optimistix,
    "minpack": minpack,
    "pygad": pygad,
}
