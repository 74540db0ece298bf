"""The 24 noiseless BBOB functions (Hansen et al. 2009), less their optimal values."""

from functools import partial

import jax.numpy as jnp
from jaxtyping import Array

from hijax.kernels.branches import one_of
from hijax.kernels.device import stored
from hijax.problems.coco import Instance
from hijax.problems.task import Scalar, Weights


def bbob_loss(x: Weights, function: Array, instance: Instance) -> Scalar:
    """Function 1 to 24. Its number is traced, so that one compile serves them all."""
    return one_of(function - 1, [partial(each, x, instance) for each in FUNCTIONS])


# The transformations


def _ramp(x: Array) -> Array:
    return jnp.linspace(0, 1, len(x))


def _stretched(alpha: float, x: Array) -> Array:
    """Λ^α x."""
    return alpha ** (_ramp(x) / 2) * x


def _oscillated(x: Array) -> Array:
    """T_osz."""
    log = jnp.log(jnp.where(x == 0, 1, abs(x)))
    waves = jnp.sin(jnp.where(x > 0, 10, 5.5) * log) + jnp.sin(jnp.where(x > 0, 7.9, 3.1) * log)
    return stored(x * jnp.exp(0.049 * waves))


def _skewed(beta: float, x: Array) -> Array:
    """T_asy^β."""
    positive = jnp.where(x > 0, x, 1)
    return jnp.where(
        x > 0, x * jnp.exp(beta * _ramp(x) * jnp.sqrt(positive) * jnp.log(positive)), x
    )


def _penalty(x: Array, bound: float = 5) -> Scalar:
    return jnp.sum(jnp.maximum(abs(x) - bound, 0) ** 2)


def _turned(rotation: Array, x: Array) -> Array:
    return stored(jnp.sum(rotation * x, axis=1))


def _rotated(x: Array, i: Instance) -> Array:
    """R (x − x_opt)."""
    return _turned(i.r, x - i.optimum)


def _rastrigin(z: Array) -> Scalar:
    return jnp.sum(20 * jnp.sin(jnp.pi * z) ** 2 + z**2)


def _rosenbrock_terms(z: Array) -> Array:
    """With z measured from the optimum, in the functions' own scale."""
    z = max(1, len(z) ** 0.5 / 8) * z + 1
    return 100 * (z[:-1] ** 2 - z[1:]) ** 2 + (z[:-1] - 1) ** 2


# The functions


def sphere(x: Weights, i: Instance) -> Scalar:
    return jnp.sum((x - i.optimum) ** 2)


def separable_ellipsoid(x: Weights, i: Instance) -> Scalar:
    return jnp.sum(_stretched(1e6, _oscillated(x - i.optimum)) ** 2)


def separable_rastrigin(x: Weights, i: Instance) -> Scalar:
    return _rastrigin(_stretched(10, _skewed(0.2, _oscillated(x - i.optimum))))


def bueche_rastrigin(x: Weights, i: Instance) -> Scalar:
    z = _stretched(10, _oscillated(x - i.optimum))
    is_steeper = (z > 0) & (jnp.arange(len(x)) % 2 == 0)
    return _rastrigin(jnp.where(is_steeper, 10 * z, z)) + 100 * _penalty(x)


def linear_slope(x: Weights, i: Instance) -> Scalar:
    return jnp.sum(_stretched(100, jnp.maximum(5 - jnp.sign(i.optimum) * x, 0)))


def attractive_sector(x: Weights, i: Instance) -> Scalar:
    z = _turned(i.r, _stretched(10, _turned(i.q, x - i.optimum)))
    return _oscillated(jnp.sum(jnp.where(z * i.optimum > 0, 100 * z, z) ** 2)) ** 0.9


def step_ellipsoid(x: Weights, i: Instance) -> Scalar:
    z = _stretched(10, _turned(i.q, x - i.optimum))
    rounded = jnp.where(abs(z) > 0.5, jnp.floor(0.5 + z), jnp.floor(0.5 + 10 * z) / 10)
    total = jnp.sum(_stretched(100, _turned(i.r, rounded)) ** 2)
    return 0.1 * jnp.maximum(abs(z[0]) / 1e4, total) + _penalty(x)


def rosenbrock(x: Weights, i: Instance) -> Scalar:
    return jnp.sum(_rosenbrock_terms(x - i.optimum))


def rotated_rosenbrock(x: Weights, i: Instance) -> Scalar:
    return jnp.sum(_rosenbrock_terms(_turned(i.q, x - i.optimum)))


def ellipsoid(x: Weights, i: Instance) -> Scalar:
    return jnp.sum(_stretched(1e6, _oscillated(_rotated(x, i))) ** 2)


def discus(x: Weights, i: Instance) -> Scalar:
    z = _oscillated(_rotated(x, i))
    return 1e6 * z[0] ** 2 + jnp.sum(z[1:] ** 2)


def bent_cigar(x: Weights, i: Instance) -> Scalar:
    z = _turned(i.r, _skewed(0.5, _rotated(x, i)))
    return z[0] ** 2 + 1e6 * jnp.sum(z[1:] ** 2)


def sharp_ridge(x: Weights, i: Instance) -> Scalar:
    z = _turned(i.r, _stretched(10, _turned(i.q, x - i.optimum)))
    return z[0] ** 2 + 100 * jnp.linalg.norm(z[1:])


def different_powers(x: Weights, i: Instance) -> Scalar:
    return jnp.sqrt(jnp.sum(abs(_rotated(x, i)) ** (2 + 4 * _ramp(x))))


def rastrigin(x: Weights, i: Instance) -> Scalar:
    z = _skewed(0.2, _oscillated(_rotated(x, i)))
    return _rastrigin(_turned(i.r, _stretched(10, _turned(i.q, z))))


def weierstrass(x: Weights, i: Instance) -> Scalar:
    z = _turned(i.r, _stretched(0.01, _turned(i.q, _oscillated(_rotated(x, i)))))
    k = jnp.arange(12.0)[:, None]
    # With 3ᵏ odd, cos 2π 3ᵏ (z + ½) less its value at z = 0 is 2 sin² π 3ᵏ z.
    turns = 3**k * z
    waves = jnp.sum(2 * 0.5**k * jnp.sin(jnp.pi * (turns - jnp.round(turns))) ** 2) / len(x)
    return 10 * waves**3 + 10 / len(x) * _penalty(x)


def schaffer(condition: float, x: Weights, i: Instance) -> Scalar:
    z = _stretched(condition, _turned(i.q, _skewed(0.5, _rotated(x, i))))
    s = jnp.sqrt(z[:-1] ** 2 + z[1:] ** 2)
    return jnp.mean(jnp.sqrt(s) * (1 + jnp.sin(50 * s**0.2) ** 2)) ** 2 + 10 * _penalty(x)


def griewank_rosenbrock(x: Weights, i: Instance) -> Scalar:
    s = _rosenbrock_terms(_turned(i.q, x - i.optimum))
    return 10 * jnp.mean(s / 4000 + 2 * jnp.sin(s / 2) ** 2)


def schwefel(x: Weights, i: Instance) -> Scalar:
    twice = 2 * abs(i.optimum)
    z = 2 * jnp.sign(i.optimum) * x - twice
    z = 100 * (_stretched(10, z.at[1:].add(0.25 * z[:-1])) + twice)
    waves = jnp.mean(z * jnp.sin(jnp.sqrt(abs(z))))
    return 0.01 * (418.9828872724339 - waves + _penalty(z, 500))


def gallagher(x: Weights, i: Instance) -> Scalar:
    distances = jnp.sum(i.scales * (_turned(i.q, x)[:, None] - i.peaks) ** 2, axis=0)
    highest = jnp.exp(jnp.max(i.log_heights - distances / (2 * len(x))))
    return _oscillated(10 - highest) ** 2 + _penalty(x)


def katsuura(x: Weights, i: Instance) -> Scalar:
    z, n = _turned(i.r, _stretched(100, _turned(i.q, x - i.optimum))), len(x)
    powers = 2.0 ** jnp.arange(1, 33)[:, None]
    teeth = jnp.sum(abs(powers * z - jnp.round(powers * z)) / powers, axis=0)
    log_product = 10 / n**1.2 * jnp.sum(jnp.log1p(jnp.arange(1, n + 1) * teeth))
    return 10 / n**2 * jnp.expm1(log_product) + _penalty(x)


def lunacek(x: Weights, i: Instance) -> Scalar:
    n, near = len(x), 2 * jnp.sign(i.optimum) * x - 2.5
    s = 1 - 1 / (2 * (n + 20) ** 0.5 - 8.2)
    far = near + 2.5 + ((2.5**2 - 1) / s) ** 0.5
    z = _turned(i.r, _stretched(100, _turned(i.q, near)))
    funnels = jnp.minimum(jnp.sum(near**2), n + s * jnp.sum(far**2))
    return funnels + 20 * jnp.sum(jnp.sin(jnp.pi * z) ** 2) + 1e4 * _penalty(x)


FUNCTIONS = (
    *(sphere, separable_ellipsoid, separable_rastrigin, bueche_rastrigin, linear_slope),
    *(attractive_sector, step_ellipsoid, rosenbrock, rotated_rosenbrock),
    *(ellipsoid, discus, bent_cigar, sharp_ridge, different_powers),
    *(rastrigin, weierstrass, partial(schaffer, 10), partial(schaffer, 1000), griewank_rosenbrock),
    *(schwefel, gallagher, gallagher, katsuura, lunacek),
)
