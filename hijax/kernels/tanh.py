"""A tanh that is quicker than XLA's."""

import jax
import jax.numpy as jnp
from jax import Array

from hijax.kernels.device import on_cpu

# tanh(x) ≈ x P(x²) / Q(x²) on [-limit, limit]: minimax fits of the relative error, which is below
# the dtype's rounding. Each entry is (limit, P, Q), with coefficients from the constant term up.
_RATIONAL_TANH = {
    "float32": (
        9.0,
        (1.0, 0.1338398642803087, 0.003499003176374357, 2.0661370472684107e-05,
         1.3419954516675621e-08),
        (1.0, 0.46717307915884254, 0.025890233943806462, 0.00032910496009821576,
         7.804787220892467e-07),
    ),
    "float64": (
        19.0,
        (1.0, 0.1518167338798118, 0.005976413565084943, 9.366700689602429e-05,
         6.839599520333871e-07, 2.4461419153785256e-09, 4.186338216994308e-12,
         3.0807001977658265e-15, 7.473268846244387e-19, 2.5293288461215042e-23),
        (1.0, 0.4851500672131446, 0.034359769302801144, 0.0008285017809964748,
         8.762150497394513e-06, 4.471153476239535e-08, 1.1144134141008999e-10,
         1.2761935527241203e-13, 5.669444104677293e-17, 6.2824572520583495e-21),
    ),
}  # fmt: skip


def _polynomial(coefficients: tuple[float, ...], x: Array) -> Array:
    constant, *rest = coefficients
    return constant + x * (_polynomial(tuple(rest), x) if len(rest) > 1 else rest[0])


@jax.custom_jvp
@jax.jit  # so that its forty operations are traced once, not at every use
def tanh(x: Array) -> Array:
    """tanh to a few units in the last place, in two thirds of the time of XLA's on a CPU.

    Small networks spend most of their time here.
    """
    if not on_cpu():
        return jnp.tanh(x)
    limit, numerator, denominator = _RATIONAL_TANH[x.dtype.name]
    # Each `where` is one instruction that passes NaN on; `clip` takes several.
    x = jnp.where(x > limit, limit, x)
    x = jnp.where(x < -limit, -limit, x)
    return x * _polynomial(numerator, x * x) / _polynomial(denominator, x * x)


@tanh.defjvp
def _derivative(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    y = tanh(*primals)
    slope = 1 - y * y
    # A saturated y may miss ±1 by its rounding, which a huge input would turn into a gradient.
    return y, tangents[0] * jnp.where(slope < 4 * jnp.finfo(y.dtype).eps, 0, slope)
