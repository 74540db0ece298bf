"""The compiled loop: start a block of runs, and advance it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from hijax.algorithms.control import judged, started, status_under_limits, stepped
from hijax.algorithms.protocol import Algorithm, State, Status
from hijax.engine.own_code import Code
from hijax.engine.steps import Limits, curves_of, stacked, step_key
from hijax.kernels.branches import choose
from hijax.kernels.device import on_cpu, operations
from hijax.problems.problem import Problem

RECORDS = 256
"""The most records that one call of `advance` makes."""

STRIDE = 32
"""The steps that an accelerator takes before its host looks whether any run is left."""

Leaves = list[Any]


class Outcome(NamedTuple):
    """What a run reports. Once it stops this is frozen, while its block's states move on."""

    weights: Array
    status: Array
    stopped_at: Array
    curves: dict[str, Array]


class Block(NamedTuple):
    """A block of runs: every array has a first axis over them.

    Pytrees are held as their leaves, so that one program serves every copy of a user's code.
    """

    algorithm: Leaves
    own_problem: Leaves | None
    seed: Array
    state: Any = None
    outcome: Any = None


Carry = tuple[Array, Block, Array]


class Loop:
    """The functions of a block, for one algorithm's and problem's code."""

    def __init__(self, code: Code, workspace: int) -> None:
        self._code, self._workspace = code, workspace
        self._state: Any = None
        self.stride = 1
        # One trace gives the state's shapes, and then serves `advance`.
        self.start = jax.jit(lambda block, *shared: self._each(self._start_one, block, *shared))

    def advance(
        self, block: Block, problem: Leaves | None, limits: Limits, taken: Array, until: Array
    ) -> tuple[Block, Float[Array, "record curve run"]]:
        """Take the steps after `taken` up to `until`, and return the curves, sorted by name.

        The curves at `taken` come first, then record `taken // every + 1`. Records after a run's
        last step are meaningless. If `taken` is 0 the runs are started first. One program does
        both, because most of their kernels are the same and XLA then compiles those once.

        Steps are taken `stride` at a time, so only a run's last call may ask for another number.
        """
        step_all = jax.jit(lambda block, *shared: self._each(self._step_one, block, *shared))
        if not on_cpu() and _needs_no_host(step_all.trace(block, problem, limits, taken).jaxpr):
            self.stride = STRIDE

        def unfinished(carry: Carry) -> Array:
            step, block, _ = carry
            return (step < until) & (block.outcome.status == Status.RUNNING.value).any()

        def take_step(carry: Carry) -> Carry:
            step, block, history = carry
            block = step_all(block, problem, limits, step + 1)
            record = 1 + jax.lax.div(step, limits.every) - jax.lax.div(taken, limits.every)
            return step + 1, block, history.at[record].set(stacked(block.outcome.curves))

        def take_stride(carry: Carry) -> Carry:
            return jax.lax.fori_loop(0, self.stride, lambda _, carry: take_step(carry), carry)

        def start() -> Block:
            return self.start(block._replace(state=None, outcome=None), problem, limits)

        block = jax.lax.cond(taken == 0, start, lambda: block)
        history = jax.lax.broadcast(stacked(block.outcome.curves), [1 + RECORDS])
        body = take_step if self.stride == 1 else take_stride
        return jax.lax.while_loop(unfinished, body, (taken, block, history))[1:]

    def test_losses(self, weights: Array, problem: Leaves) -> Array:
        """The test loss of each of `(run, weight)`."""
        whole = self._code.problem.unflatten(problem).replace(workspace=self._workspace)
        with jax.default_matmul_precision("highest"):
            return jax.lax.map(whole.test_loss, weights)

    def _each(self, function: Callable[..., Block], block: Block, *shared: Any) -> Block:
        with jax.default_matmul_precision("highest"):
            if len(block.seed) > 1:
                return jax.vmap(lambda run: function(run, *shared))(block)
            # Without vmap, a lone run's branches are real ones.
            run = function(jax.tree.map(lambda leaf: leaf[0], block), *shared)
            return jax.tree.map(lambda leaf: leaf[None], run)

    def _parts(self, run: Block, shared: Any, limits: Limits) -> tuple[Algorithm, Problem]:
        problem = self._code.problem.unflatten(
            shared if run.own_problem is None else run.own_problem
        )
        problem = problem.replace(test=None, workspace=self._workspace)
        return self._code.algorithm.unflatten(run.algorithm), problem.allowing(limits.allowance)

    def _start_one(self, run: Block, shared: Leaves | None, limits: Limits) -> Block:
        algorithm, problem = self._parts(run, shared, limits)
        state = started(algorithm, step_key(run.seed, 0), problem)
        leaves, self._state = jax.tree.flatten(state)
        status = status_under_limits(state, problem, limits.target)
        return run._replace(state=leaves, outcome=_outcome(state, status))

    def _step_one(self, run: Block, shared: Leaves | None, limits: Limits, step: Array) -> Block:
        algorithm, problem = self._parts(run, shared, limits)
        # All runs of a block are at one step, so what depends on that alone is computed once.
        old = self._state.unflatten(run.state).replace(steps_taken=step - 1)
        new = stepped(algorithm, step_key(run.seed, step), old, problem)
        stands, status = judged(old, new, problem, limits.target)
        was_running = run.outcome.status == Status.RUNNING.value
        outcome = choose(was_running & stands, _outcome(new, status), run.outcome)
        outcome = outcome._replace(status=jnp.where(was_running, status, outcome.status))
        return run._replace(state=jax.tree.leaves(new), outcome=outcome)


def _needs_no_host(step: Any) -> bool:
    """A branch, an open loop or a call to Python waits for the host whatever the stride."""
    names = {operation.primitive.name for operation in operations(step.jaxpr)}
    return not names & {"cond", "while", "io_callback", "pure_callback"}


def _outcome(state: State, status: Array) -> Outcome:
    rest = {"cost_rest": state.cost_rest} if state.cost.dtype == jnp.float32 else {}
    return Outcome(state.weights, status, jnp.int32(state.steps_taken), curves_of(state) | rest)
