"""hijax's side of each comparison, through `run` as a user calls it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from hijax.algorithms import ALGORITHMS
from hijax.algorithms.protocol import Algorithm
from hijax.bench.workloads import BOUND, LEARNING_RATE, Side, Work, Workload, rastrigin
from hijax.engine.run import run
from hijax.networks.mlp import MLP
from hijax.networks.network import Network
from hijax.problems.problem import Problem

# Both swarms draw one random pair for each particle.
SETTINGS: dict[str, dict[str, Any]] = {
    "pso": {"per_dimension": False},
    "hi": {"learning_rate": LEARNING_RATE},
    "bp": {"learning_rate": LEARNING_RATE},
}
LSHADE_BUDGET = 60_000


def algorithm_of(workload: Workload) -> Algorithm:
    population = {"population": workload.population} if workload.population > 1 else {}
    return ALGORITHMS[workload.algorithm](**population, **SETTINGS.get(workload.algorithm, {}))


def problem_of(workload: Workload) -> Problem:
    data = workload.data()
    if not workload.rows:
        return Problem.from_function(rastrigin, dim=workload.dim, args=data, bounds=(-BOUND, BOUND))
    x, y = data
    if not workload.in_flax:
        return Problem(MLP(workload.sizes), x, y)
    from hijax.bench.flax_model import flax_model

    model, row = flax_model(workload), x[:1]
    return Problem(Network(lambda key: model.init(key, row), model.apply), x, y)


def running(workload: Workload) -> Callable[..., xr.Dataset]:
    """`run`, with the workload's arguments unless others are given."""
    algorithm, problem = algorithm_of(workload), problem_of(workload)
    limit = (
        {"budget": LSHADE_BUDGET} if workload.algorithm == "lshade" else {"steps": workload.steps}
    )
    given = {"seeds": workload.seeds, **limit, "dtype": workload.dtype, "progress": False}
    return lambda **changes: run(algorithm, problem, **given | changes)  # type: ignore[arg-type]


def ours(workload: Workload) -> Side:
    """A unit of work is one network for one step, or one evaluation of a function."""
    whole, net = running(workload), problem_of(workload).net

    def call() -> Work:
        result = whole()
        units = result.stopped_at.values.sum() * workload.population
        units = units if workload.rows else result.cost.values[:, -1].sum()
        weights: np.ndarray = result.weights.values[0]
        if isinstance(net, Network):
            from hijax.bench.flax_model import flat_weights

            weights = flat_weights(net.unflatten(weights))
        return Work(int(units), weights, float(result.loss.values[0, -1]))

    return call
