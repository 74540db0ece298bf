"""Operators on a network's units, which use least squares on the training rows."""

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from hijax.kernels import linalg
from hijax.kernels.draws import to_index, uniform
from hijax.networks.mlp import MLP
from hijax.problems.rows import Rows
from hijax.problems.task import Weights

Values = Float[Array, "unit row"]


def replace_unit(
    key: PRNGKeyArray, weights: Weights, donor: Weights, net: MLP, fit: Rows
) -> Weights:
    """Free one hidden unit, and give it the incoming weights that it has in `donor`.

    The other units of its layer take over its work as well as they can, so replacing a dead or
    duplicate unit leaves the outputs as they were. The new unit has no outgoing weights yet. The
    layer is drawn evenly, and its k-th least needed unit with probability proportional to 1 / √k.

    References:
        Hassibi and Stork (1993), Second order derivatives for network pruning.
    """
    layer_draw, unit_draw = uniform(key, 2)
    values = net.forward(weights, fit.x)
    children = []
    for depth, size in enumerate(net.sizes[1:-1]):
        layers = net.layers(weights)
        outgoing = jnp.vstack(layers[depth + 1])
        inverse = _regular_inverse(_products(fit, values[depth + 1]))
        need = jnp.sum(outgoing**2, axis=1) / jnp.diag(inverse)
        edges = jnp.cumsum(jnp.arange(1.0, size + 1) ** -0.5)
        unit = jnp.argsort(need[:size])[jnp.sum(edges < unit_draw * edges[-1])]

        outgoing -= jnp.outer(inverse[unit] / inverse[unit, unit], outgoing[unit])
        chosen = jnp.arange(size) == unit
        (matrix, biases), (new_matrix, new_biases) = layers[depth], net.layers(donor)[depth]
        layers[depth] = jnp.where(chosen, new_matrix, matrix), jnp.where(chosen, new_biases, biases)
        layers[depth + 1] = outgoing[:-1], outgoing[-1]
        children.append(net.joined(layers))
    return jnp.stack(children)[to_index(layer_draw, len(children))]


def replacement_cost(net: MLP, rows: int) -> float:
    """In forward passes: one, then each hidden layer's symmetric product and its inverse."""
    operations = sum(rows * (size + 1) ** 2 + 3 * (size + 1) ** 3 for size in net.sizes[1:-1])
    return 1 + operations / (2 * rows * net.dim)


def solve_output_layer(
    weights: Weights, net: MLP, fit: Rows, ridge: Array | float, damping: Array
) -> tuple[Weights, Values]:
    """The weights and outputs once a linear last layer has been fitted to the targets.

    It minimises `Σe² + ridge Σw² + damping Σ(change in w)²`, where the ridge spares the biases.
    """
    *_, hidden, outputs = net.forward(weights, fit.x)
    size = len(hidden) + 1
    layer = weights[-size * len(outputs) :].reshape(size, -1)
    ridges = ridge * (jnp.arange(size) < len(hidden))
    products = _products(fit, hidden, outputs - fit.y)
    change = -linalg.solve(
        products[:, :size] + jnp.diag(ridges + damping),
        products[:, size:] + ridges[:, None] * layer,
    )
    weights = weights.at[-layer.size :].add(change.ravel())
    return weights, outputs + change[:-1].T @ hidden + change[-1][:, None]


def output_layer_cost(net: MLP, rows: int) -> float:
    """In forward passes: one, then the products, the solve and the new outputs."""
    size, outputs = net.sizes[-2] + 1, net.sizes[-1]
    operations = rows * size * (size + 4 * outputs) + size**2 * (size / 3 + 2 * outputs)
    return 1 + operations / (2 * rows * net.dim)


def _products(fit: Rows, values: Values, *others: Values) -> Array:
    """Sums over rows of `values` and a constant 1, times themselves and then any `others`."""
    stacked = jnp.vstack([values, jnp.ones(fit.rows), *others])
    weighted = stacked if fit.row_weights is None else stacked * fit.row_weights
    return (stacked @ weighted.T)[: len(values) + 1]


def _regular_inverse(matrix: Array) -> Array:
    ridge = max(1e-6, 1e3 * float(jnp.finfo(matrix.dtype).eps)) * jnp.diag(matrix).max()
    identity = jnp.eye(len(matrix))
    return linalg.solve(matrix + ridge * identity, identity)
