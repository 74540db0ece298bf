"""Backpropagation with any optax optimiser: full batch, in mini-batches or per sample."""

import inspect
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.core import checks
from hijax.core.copies import name_of
from hijax.core.errors import InputError, unknown_name
from hijax.core.pytree import Choice, static
from hijax.networks.mlp import INITIALIZERS
from hijax.problems.problem import GRADIENT_COST, Problem
from hijax.problems.task import Scalar, Weights

Optimizer: TypeAlias = Callable[..., optax.GradientTransformation] | optax.GradientTransformation

BLOW_UP = 1e10
"""A run has diverged once its objective is this many times its first."""


class BPState(State):
    current: Weights
    current_loss: Scalar
    gradient: Weights
    optimizer_state: Any
    first_objective: Scalar


class BP(Algorithm):
    """Made by `bp`."""

    optimizer: Any = static()
    learning_rate: Any
    hyperparameters: dict[str, Any]
    batch_size: int | None = static()
    shuffle: bool = static()
    initializer: str = static()

    def __post_init__(self) -> None:
        if self.learning_rate is not None:
            self._set(learning_rate=_setting("learning_rate", self.learning_rate, low=0))
            if not callable(self.optimizer):
                raise InputError(
                    "A built optimiser has its own learning_rate. To set one here, pass the "
                    "function that builds it, as in bp(0.01, optax.adam)."
                )
        self._set(hyperparameters={k: _setting(k, v) for k, v in self.hyperparameters.items()})
        if self.batch_size is not None:
            checks.count("batch_size", self.batch_size)
        checks.choice("initializer", self.initializer, INITIALIZERS)

    @property
    def transformation(self) -> optax.GradientTransformationExtraArgs:
        """The optimiser, built from this algorithm's traced numbers."""
        optimizer = self.optimizer
        if callable(optimizer):
            given = {"learning_rate": self.learning_rate, **self.hyperparameters}
            plain = {k: v.value if isinstance(v, Choice) else v for k, v in given.items()}
            optimizer = optimizer(**plain)
        return optax.with_extra_args_support(optimizer)

    def init(self, key: PRNGKeyArray, problem: Problem) -> BPState:
        (weights,) = problem.sample(key, 1, self.initializer)
        loss, gradient = problem.loss_and_gradient(weights)
        state = BPState.empty(
            problem,
            current=weights,
            current_loss=loss,
            gradient=gradient,
            optimizer_state=self.transformation.init(weights),
            first_objective=problem.objective(weights, loss),
        )
        return state.offer(problem, weights, loss).spend(GRADIENT_COST)

    def step(self, key: PRNGKeyArray, state: BPState, problem: Problem) -> BPState:
        if self.batch_size is None:
            state = self._descend(state, problem)
            loss, gradient = problem.loss_and_gradient(state.current)
            state = state.replace(current_loss=loss, gradient=gradient).spend(GRADIENT_COST)
        else:
            state = self._descend_batches(key, state, problem, min(self.batch_size, problem.rows))
            state = state.replace(current_loss=problem.loss(state.current))
            state = state.spend(GRADIENT_COST + 1)
        state = state.offer(problem, state.current, state.current_loss)
        return state.stop_if(_has_diverged(state, problem), Status.DIVERGED)

    def _descend(self, state: BPState, problem: Problem, share: float = 1.0) -> BPState:
        """One update, on a problem that holds `share` of the training rows."""
        updates, optimizer_state = self.transformation.update(
            state.gradient,
            state.optimizer_state,
            state.current,
            value=problem.objective(state.current, state.current_loss),
            grad=state.gradient,
            value_fn=lambda weights: problem.objective(weights, problem.loss(weights)),
        )
        # A line search evaluates the objective and its gradient at each point that it tries.
        tried = optax.tree.get(optimizer_state, "num_linesearch_steps", default=0)
        return state.replace(
            current=problem.clip(state.current + updates), optimizer_state=optimizer_state
        ).spend(GRADIENT_COST * tried * share)

    def _descend_batches(
        self, key: PRNGKeyArray, state: BPState, problem: Problem, size: int
    ) -> BPState:
        """One pass over the rows. It leaves in `gradient` the sum of the batches' magnitudes."""
        rows = problem.rows
        order = jax.random.permutation(key, rows) if self.shuffle else jnp.arange(rows)
        places = jnp.arange(math.ceil(rows / size) * size).reshape(-1, size)

        def descend(state: BPState, place: Array) -> tuple[BPState, None]:
            batch = problem.batch(order[place % rows], place < rows if rows % size else None)
            loss, gradient = batch.loss_and_gradient(state.current)
            moved = self._descend(
                state.replace(current_loss=loss, gradient=gradient), batch, size / rows
            )
            return moved.replace(gradient=state.gradient + abs(gradient)), None

        return jax.lax.scan(descend, state.replace(gradient=0 * state.current), places)[0]

    def footprint(self, problem: Problem) -> int:
        rows = min(self.batch_size or problem.rows, problem.rows)
        return 2 * rows * problem.train.floats_per_row + 4 * problem.dim


def _setting(name: str, value: Any, low: float = -math.inf) -> Any:
    """A number as it is, to be traced. A schedule, a flag or a mask is held apart from them."""
    if isinstance(value, Choice):
        return value
    if callable(value) and "learning_rate" in inspect.signature(value).parameters:
        raise InputError(f"Give the rate first, as in bp(0.01, {name_of(value)}).")
    if callable(value) or (name != "learning_rate" and isinstance(value, bool | None)):
        return Choice(value=value)
    checks.number(name, value, low=low)
    return value


def _has_diverged(state: BPState, problem: Problem) -> Array:
    """Whether the objective blew up, or a step threw it uphill to where every unit saturates."""
    objective = problem.objective(state.current, state.current_loss)
    blown_up = ~(abs(objective) < BLOW_UP * (1 + abs(state.first_objective)))
    stranded = (state.gradient == 0).all() & (objective > state.first_objective)
    return blown_up | stranded


def bp(
    learning_rate: float | optax.Schedule | Optimizer | None = None,
    optimizer: Optimizer = optax.sgd,
    *,
    batch_size: int | None = None,
    shuffle: bool = True,
    initializer: str = "uniform",
    **hyperparameters: Any,
) -> BP:
    """Backpropagation: `w ← w − η ∇E`, or any optax optimiser's update. A step is one pass.

    Args:
        learning_rate: η; 0.1 by default. It may be an optax schedule, which counts updates. A built
            optimiser may stand here instead.
        optimizer: A function that builds an optax optimiser, such as `optax.adam`. Its numbers
            are traced, so changing them does not recompile. A built optimiser also works, and
            compiles once.
        batch_size: Rows per update, each descending the problem's loss on those rows. By
            default all of them; 1 is per sample.
        shuffle: Whether each pass draws its batches in a new order.
        initializer: "uniform" or "nguyen_widrow".
        **hyperparameters: More arguments for `optimizer`, such as `momentum=0.9` or
            `nesterov=True`.

    Examples:
        >>> import optax
        >>> falling = optax.cosine_decay_schedule(2.0, 2000)
        >>> descent = hijax.bp(falling, momentum=0.9, nesterov=True)
        >>> bool(hijax.run(descent, hijax.problems.xor(), steps=2000).loss[0, -1] < 1e-3)
        True
        >>> adam = hijax.bp(0.01, optax.adam, b1=0.8, batch_size=32)
        >>> own = hijax.bp(optax.chain(optax.clip(1.0), optax.sgd(0.1)))

    References:
        Rumelhart, Hinton and Williams (1986).
    """
    if isinstance(learning_rate, optax.GradientTransformation):
        learning_rate, optimizer = None, learning_rate
    if callable(optimizer):
        learning_rate = 0.1 if learning_rate is None else learning_rate
        accepted = inspect.signature(optimizer).parameters
    elif isinstance(optimizer, optax.GradientTransformation):
        accepted = {}  # type: ignore[assignment]
    else:
        raise InputError(f"optimizer must be from optax, such as optax.adam, not {optimizer!r}.")
    takes_any = any(p.kind is p.VAR_KEYWORD for p in accepted.values())
    if not takes_any and (unknown := hyperparameters.keys() - accepted.keys()):
        own = ["learning_rate", "optimizer", "batch_size", "shuffle", "initializer"]
        raise unknown_name("argument", min(unknown), dict.fromkeys([*own, *accepted]))
    return BP(
        optimizer=optimizer,
        learning_rate=learning_rate,
        hyperparameters=hyperparameters,
        batch_size=batch_size,
        shuffle=shuffle,
        initializer=initializer,
    )
