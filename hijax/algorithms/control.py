"""Control flow: branches, and the one definition of starting, stepping and stopping a run."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.core.errors import InputError
from hijax.kernels.branches import choose, when
from hijax.problems.problem import Problem

__all__ = ["advanced", "judged", "started", "status_under_limits", "stepped", "trained", "when"]


def started(algorithm: Algorithm, key: PRNGKeyArray, problem: Problem) -> Any:
    """The state before the first step."""
    state = algorithm.paced(problem).init(key, problem.with_key(key))
    _check_is_state(algorithm, "init", state)
    return _within_bounds(state, State.empty(problem), problem)


def stepped(algorithm: Algorithm, key: PRNGKeyArray, state: State, problem: Problem) -> Any:
    """The state after one more step, whatever that costs."""
    new = algorithm.paced(problem, state).step(key, state, problem.with_key(key))
    _check_step(algorithm, state, new)
    return _within_bounds(new, state, problem).replace(steps_taken=state.steps_taken + 1)


def status_under_limits(
    state: State, problem: Problem, target: Any = None, out_of_budget: Any = False
) -> Array:
    """The run's status, given what the problem allows and any `target`."""
    state = state.stop_if(out_of_budget | state.overspends(problem), Status.BUDGET)
    status = state.stop_if(state.steps_taken >= problem.allowed.steps, Status.MAX_STEPS).status
    cut_short = (status == Status.BUDGET.value) & state.awaits_a_stage
    status = jnp.where(cut_short, Status.NO_TURN.value, status)
    if target is not None:
        status = jnp.where(state.loss <= target, Status.TARGET.value, status)
    failed = (status != Status.RUNNING.value) & ~jnp.isfinite(state.loss)
    status = jnp.where(failed, Status.DIVERGED.value, status)
    return jnp.where(state.mistaken, state.status, status).astype(jnp.int32)


def judged(old: State, new: State, problem: Problem, target: Any = None) -> tuple[Array, Array]:
    """Whether the step from `old` to `new` stands, and the run's status after that verdict.

    A step that overspends is discarded, so no method gets more than the budget.
    """
    stands = ~new.overspends(problem) | new.mistaken
    return stands, jnp.where(
        stands,
        status_under_limits(new, problem, target),
        status_under_limits(old, problem, target, out_of_budget=True),
    )


def advanced(algorithm: Algorithm, key: PRNGKeyArray, state: State, problem: Problem) -> Any:
    """The state after one more step, or as it was if the budget does not cover that."""
    new = stepped(algorithm, key, state, problem)
    stands, status = judged(state, new, problem)
    return choose(stands, new, state).replace(status=status)


def trained(algorithm: Algorithm, key: PRNGKeyArray, problem: Problem) -> Any:
    """The last state of a whole run inside another's step. The problem must limit its steps."""
    init_key, key = jax.random.split(key)

    def step(state: State) -> State:
        return advanced(algorithm, jax.random.fold_in(key, state.steps_taken), state, problem)

    return jax.lax.while_loop(
        lambda state: state.running, step, started(algorithm, init_key, problem)
    )


def _within_bounds(state: State, before: State, problem: Problem) -> State:
    """Weights that an algorithm sets without `offer` must not leave the bounds either."""
    if problem.bounds is None:
        return state
    fields = ("weights", "loss", "score")
    now, then = ({name: getattr(each, name) for name in fields} for each in (state, before))
    return state.replace(**choose(problem.contains(state.weights), now, then))


def _check_is_state(algorithm: Algorithm, method: str, returned: Any) -> None:
    if not isinstance(returned, State):
        raise InputError(
            f"{type(algorithm).__name__}.{method} must return a hijax.State, not a "
            f"{type(returned).__name__}."
        )


def _check_step(algorithm: Algorithm, old: State, new: Any) -> None:
    _check_is_state(algorithm, "step", new)
    name = type(algorithm).__name__
    for field in [each for each in vars(old) | vars(new) if each not in old.STATIC_FIELDS]:
        before, after = (_types(getattr(each, field, None)) for each in (old, new))
        if before != after:
            raise InputError(
                f"{name}.step turns the state's {field} from {before} into {after}. "
                "It must keep the shapes and dtypes that init gave."
            )
    if new.cost is old.cost:
        raise InputError(f"{name}.step spends nothing. Add its cost with state.spend(passes).")


def _types(tree: Any) -> str:
    types = (jax.typeof(leaf) for leaf in jax.tree.leaves(tree))
    return ", ".join(f"{each.dtype}{list(each.shape)}" for each in types) or "nothing"
