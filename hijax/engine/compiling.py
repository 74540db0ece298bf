"""Compile the loop for one device, or find it already compiled."""

import contextlib
import dataclasses
import functools
from typing import Any

import jax
import numpy as np

from hijax.core import checks, programs
from hijax.core.machine import check_memory
from hijax.engine.arrays import shapes_of
from hijax.engine.hardware import Hardware, free_memory
from hijax.engine.lapack import turns
from hijax.engine.loop import Block, Loop
from hijax.engine.own_code import Code
from hijax.kernels.device import tracing_for

STATE_COPIES = 6
"""A step's temporaries, with its input and output, are about this many times its state."""


@dataclasses.dataclass(frozen=True)
class Program:
    """`Loop.advance`, compiled.

    Attributes:
        block: The shapes of a block that has started.
        stride: It takes a multiple of this many steps.
        turn: What to hold while it runs.
    """

    advance: Any
    block: Block
    stride: int
    turn: Any

    @functools.cached_property
    def held_bytes(self) -> int:
        """Those of a block between calls, with its history."""
        return bytes_of(self.advance.out_info)

    @functools.cached_property
    def peak_bytes(self) -> int:
        """Those of a call, by the compiler's own count."""
        memory = self.advance.memory_analysis()
        return 2 * self.held_bytes + (memory.temp_size_in_bytes if memory else 0)


def advancing(
    code: Code, block: Block, shared: Any, dtype: np.dtype, device: Any, hardware: Hardware
) -> Program:
    """The program for a `block` that is yet to start, and the problem and limits that it shares."""
    given = shapes_of((block, *shared))

    def make() -> Program:
        loop = Loop(code, hardware.floats(dtype))
        with checks.traceable(), tracing_for(hardware.platform):
            begun = loop.start.eval_shape(*given)
            check_memory(
                STATE_COPIES * bytes_of(begun.state) * hardware.threads // len(hardware.devices),
                "The algorithm's state",
                "Use a smaller population or network.",
                free_memory(device),
            )
            begun = shapes_of(begun)
            span = shapes_of((np.int32(0), np.int32(0)))
            traced = _traced(loop.advance, device, hardware, begun, *given[1:], *span)
        turn = turns(traced.jaxpr.jaxpr) if device.platform == "cpu" else contextlib.nullcontext()
        return Program(traced.lower().compile(), begun, loop.stride, turn)

    return programs.kept(_key("advance", code, given, device, hardware), make)


def testing(code: Code, weights: np.ndarray, problem: Any, hardware: Hardware) -> Any:
    """`Loop.test_losses`, compiled."""
    given, device = shapes_of((weights, problem)), hardware.devices[0]

    def make() -> Any:
        loop = Loop(code, hardware.floats(weights.dtype))
        with tracing_for(hardware.platform):
            return _traced(loop.test_losses, device, hardware, *given).lower().compile()

    return programs.kept(_key("test", code, given, device, hardware), make)


def _key(name: str, code: Code, given: Any, device: Any, hardware: Hardware) -> Any:
    leaves, structure = jax.tree.flatten(given)
    tuning = hardware.workspace, hardware.options, hardware.platform
    return name, code.key, structure, *leaves, device, tuning


def _traced(function: Any, device: Any, hardware: Hardware, *shapes: Any) -> Any:
    here = jax.sharding.SingleDeviceSharding(device)
    jitted = jax.jit(function, in_shardings=here, compiler_options=dict(hardware.options))
    return jitted.trace(*shapes)


def bytes_of(shapes: Any) -> int:
    """The size of the arrays that have these shapes."""
    return sum(each.size * each.dtype.itemsize for each in jax.tree.leaves(shapes))
