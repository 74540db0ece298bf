"""F1 to F23 of Yao, Liu and Lin (1999), with their boxes and minima."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from hijax.kernels.branches import one_of
from hijax.problems.task import Scalar, Weights


def scalable_loss(x: Weights, function: Array, offset: Weights) -> Scalar:
    """One of F1 to F13, without F7's noise. They share a compile."""
    return one_of(function - 1, [partial(each.function, x + offset) for each in CLASSIC[:13]])


def noisy_loss(x: Weights, key: PRNGKeyArray, function: Array, offset: Weights) -> Scalar:
    """F7."""
    return quartic(x + offset) + jax.random.uniform(key, dtype=jnp.float32)


def fixed_loss(x: Weights, function: Array, offset: Weights) -> Scalar:
    """One of F14 to F23. Those of one dimension share a compile."""
    numbers = [n for n, each in enumerate(CLASSIC, 1) if each.dim == len(x)]
    place = jnp.sum(function > np.array(numbers))
    return one_of(place, [partial(CLASSIC[n - 1].function, x + offset) for n in numbers])


def _counts(x: Array) -> Array:
    return jnp.arange(1.0, len(x) + 1)


def _wall(x: Array, bound: float) -> Scalar:
    """Σ u(x, bound, 100, 4)."""
    return 100 * jnp.sum(jnp.maximum(abs(x) - bound, 0) ** 4)


def rosenbrock(x: Weights) -> Scalar:
    return jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2)


def quartic(x: Weights) -> Scalar:
    return jnp.sum(_counts(x) * x**4)


def schwefel(x: Weights) -> Scalar:
    """Beyond ±500 it rises as a parabola, so that no shift brings a lower minimum into the box."""
    inside = jnp.clip(x, -500, 500)
    return jnp.sum(-inside * jnp.sin(jnp.sqrt(abs(inside))) + (x - inside) ** 2 / 1e4)


def rastrigin(x: Weights) -> Scalar:
    return jnp.sum(x**2 + 20 * jnp.sin(jnp.pi * x) ** 2)


def ackley(x: Weights) -> Scalar:
    funnel = -20 * jnp.expm1(-0.2 * jnp.sqrt(jnp.mean(x**2)))
    return funnel - jnp.e * jnp.expm1(-2 * jnp.mean(jnp.sin(jnp.pi * x) ** 2))


def griewank(x: Weights) -> Scalar:
    return jnp.sum(x**2) / 4000 + (1 - jnp.prod(jnp.cos(x / jnp.sqrt(_counts(x)))))


def first_penalised(x: Weights) -> Scalar:
    y = (x + 1) / 4  # the paper's y, less 1
    waves = 10 * jnp.sin(jnp.pi * y) ** 2
    total = waves[0] + jnp.sum(y[:-1] ** 2 * (1 + waves[1:])) + y[-1] ** 2
    return jnp.pi / len(x) * total + _wall(x, 10)


def second_penalised(x: Weights) -> Scalar:
    y = x - 1
    waves, last = jnp.sin(3 * jnp.pi * y) ** 2, 1 + jnp.sin(2 * jnp.pi * y[-1]) ** 2
    return 0.1 * (waves[0] + jnp.sum(y[:-1] ** 2 * (1 + waves[1:])) + y[-1] ** 2 * last) + _wall(
        x, 5
    )


def foxholes(x: Weights) -> Scalar:
    holes = 16.0 * (jnp.stack([jnp.arange(25) % 5, jnp.arange(25) // 5], axis=1) - 2)
    return 1 / (1 / 500 + jnp.sum(1 / (_counts(holes) + jnp.sum((x - holes) ** 6, axis=1))))


def kowalik(x: Weights) -> Scalar:
    a = jnp.array([1957, 1947, 1735, 1600, 844, 627, 456, 342, 323, 235, 246]) / 1e4
    b = 1 / jnp.array([0.25, 0.5, 1, 2, 4, 6, 8, 10, 12, 14, 16])
    return jnp.sum((a - x[0] * (b**2 + b * x[1]) / (b**2 + b * x[2] + x[3])) ** 2)


def camel(x: Weights) -> Scalar:
    a, b = x
    return 4 * a**2 - 2.1 * a**4 + a**6 / 3 + a * b - 4 * b**2 + 4 * b**4


def branin(x: Weights) -> Scalar:
    a, b = x
    valley = b - 5.1 / (4 * jnp.pi**2) * a**2 + 5 / jnp.pi * a - 6
    return valley**2 + 10 * (1 - 1 / (8 * jnp.pi)) * jnp.cos(a) + 10


def goldstein_price(x: Weights) -> Scalar:
    a, b = x
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    second = 30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2)
    return first * second


# By dimension, each well's steepness, and its centre in ten-thousandths.
HARTMANN = {
    3: (
        [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
        [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381.5, 5743, 8828]],
    ),
    6: (
        [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14],
         [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]],
        [[1312, 1696, 5569, 124, 8283, 5886], [2329, 4135, 8307, 3736, 1004, 9991],
         [2348, 1451, 3522, 2883, 3047, 6650], [4047, 8828, 8732, 5743, 1091, 381]],
    ),
}  # fmt: skip

# Each well's centre, then the inverse of its depth.
SHEKEL = [
    [4, 4, 4, 4, 0.1], [1, 1, 1, 1, 0.2], [8, 8, 8, 8, 0.2], [6, 6, 6, 6, 0.4], [3, 7, 3, 7, 0.4],
    [2, 9, 2, 9, 0.6], [5, 5, 3, 3, 0.3], [8, 1, 8, 1, 0.7], [6, 2, 6, 2, 0.5],
    [7, 3.6, 7, 3.6, 0.5],
]  # fmt: skip


def hartmann(x: Weights) -> Scalar:
    steepness, centres = (jnp.array(table, float) for table in HARTMANN[len(x)])
    wells = jnp.exp(-jnp.sum(steepness * (x - centres / 1e4) ** 2, axis=1))
    return -jnp.sum(jnp.array([1, 1.2, 3, 3.2]) * wells)


def shekel(count: int, x: Weights) -> Scalar:
    wells = jnp.array(SHEKEL[:count])
    return -jnp.sum(1 / (jnp.sum((x - wells[:, :4]) ** 2, axis=1) + wells[:, 4]))


class Classic(NamedTuple):
    """A function, its box, and a point where it is least. F8's `minimum` is for each coordinate."""

    function: Callable[[Weights], Scalar]
    low: Any
    high: Any
    optimum: Any = 0.0
    minimum: float = 0.0
    dim: int | None = None


CLASSIC = (
    Classic(lambda x: jnp.sum(x**2), -100, 100),
    Classic(lambda x: jnp.sum(abs(x)) + jnp.prod(abs(x)), -10, 10),
    Classic(lambda x: jnp.sum(jnp.cumsum(x) ** 2), -100, 100),
    Classic(lambda x: jnp.max(abs(x)), -100, 100),
    Classic(rosenbrock, -30, 30, 1),
    Classic(lambda x: jnp.sum((x + 0.5) ** 2), -100, 100, -0.5),  # later papers drop the floor
    Classic(quartic, -1.28, 1.28),
    Classic(schwefel, -500, 500, 420.968746, -418.9828872724337),
    Classic(rastrigin, -5.12, 5.12),
    Classic(ackley, -32, 32),
    Classic(griewank, -600, 600),
    Classic(first_penalised, -50, 50, -1),
    Classic(second_penalised, -50, 50, 1),
    Classic(foxholes, -65.536, 65.536, -31.97833, 0.99800383779445, 2),
    Classic(kowalik, -5, 5, (0.192833, 0.190836, 0.123117, 0.135766), 3.0748598780560e-4, 4),
    Classic(camel, -5, 5, (0.089842, -0.712656), -1.031628453489877, 2),
    Classic(branin, (-5, 0), (10, 15), (np.pi, 2.275), 0.397887357729738, 2),
    Classic(goldstein_price, -2, 2, (0, -1), 3, 2),
    Classic(hartmann, 0, 1, (0.114614, 0.555649, 0.852547), -3.862782147820755, 3),
    Classic(
        hartmann, 0, 1, (0.20169, 0.15001, 0.47687, 0.27533, 0.31165, 0.6573), -3.322368011415515, 6
    ),
    Classic(partial(shekel, 5), 0, 10, 4, -10.15319967905823, 4),
    Classic(partial(shekel, 7), 0, 10, 4, -10.40294056681866, 4),
    Classic(partial(shekel, 10), 0, 10, 4, -10.53640981669205, 4),
)
