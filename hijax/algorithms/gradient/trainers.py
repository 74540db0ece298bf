"""Named gradient trainers. Each is `bp` with an update rule, and a step is one pass."""

from typing import Any

import optax

from hijax.algorithms.gradient.bp import BP, bp
from hijax.core import checks
from hijax.operators.update_rules import averaged_descent, guarded_descent, resilient_descent


def momentum(learning_rate: float = 0.01, momentum: float = 0.9, **settings: Any) -> BP:
    """Gradient descent with momentum, MATLAB's `traingdm`: `d ← m d − (1 − m) η ∇E`.

    Args:
        learning_rate: η.
        momentum: m.
        **settings: `batch_size`, `shuffle` or `initializer`, as for `bp`.

    Examples:
        >>> algorithm = hijax.momentum(0.1, momentum=0.95)
    """
    checks.probability("momentum", momentum)
    return bp(learning_rate, averaged_descent, momentum=momentum, **settings)


def adaptive_rate(
    learning_rate: float = 0.01,
    momentum: float = 0.9,
    *,
    increase: float = 1.05,
    decrease: float = 0.7,
    max_rise: float = 1.04,
    initializer: str = "uniform",
) -> BP:
    """Momentum with a guarded rate: MATLAB's `traingdx`, or with no momentum `traingda`.

    A step that multiplies the objective by more than `max_rise` is undone. A plain gradient step
    at a lower rate replaces it.

    Args:
        learning_rate: The first η.
        momentum: m in `d ← m d − (1 − m) η ∇E`.
        increase: What η is multiplied by when the objective falls.
        decrease: What η is multiplied by when a step is undone.
        max_rise: The largest ratio of new to old objective that is accepted.
        initializer: "uniform" or "nguyen_widrow".

    Examples:
        >>> traingdx, traingda = hijax.adaptive_rate(), hijax.adaptive_rate(momentum=0)

    References:
        Vogl et al. (1988), Accelerating the convergence of the back-propagation method.
    """
    checks.probability("momentum", momentum)
    checks.number("max_rise", max_rise, low=1)
    checks.factors(increase, decrease)
    rule: dict[str, Any] = {
        "momentum": momentum,
        "max_rise": max_rise,
        "increase": increase,
        "decrease": decrease,
    }
    return bp(learning_rate, guarded_descent, initializer=initializer, **rule)


def rprop(
    learning_rate: float = 0.07,
    *,
    increase: float = 1.2,
    decrease: float = 0.5,
    max_step: float = 50.0,
    initializer: str = "uniform",
) -> BP:
    """Resilient backpropagation, MATLAB's `trainrp`: `w ← w − Δ sign(∇E)`, with a Δ per weight.

    Args:
        learning_rate: The first Δ.
        increase: What Δ is multiplied by while its gradient keeps its sign.
        decrease: What Δ is multiplied by when the sign changes.
        max_step: The largest Δ.
        initializer: "uniform" or "nguyen_widrow".

    Examples:
        >>> algorithm = hijax.early_stopping(hijax.rprop())

    References:
        Riedmiller (1994), Advanced supervised learning in multi-layer perceptrons.
    """
    checks.positive("max_step", max_step)
    checks.factors(increase, decrease)
    rule: dict[str, Any] = {"max_step": max_step, "increase": increase, "decrease": decrease}
    return bp(learning_rate, resilient_descent, initializer=initializer, **rule)


def adam(learning_rate: float = 0.01, **settings: Any) -> BP:
    """Adam, from optax.

    Args:
        learning_rate: η. The default suits small networks trained on all rows at once.
        **settings: Any argument of `bp`, or a number for `optax.adam`, such as `b1`.

    Examples:
        >>> algorithm = hijax.adam(0.003, batch_size=32)

    References:
        Kingma and Ba (2015), Adam: a method for stochastic optimization.
    """
    return bp(learning_rate, optax.adam, **settings)
