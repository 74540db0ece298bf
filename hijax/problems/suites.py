"""The benchmark functions on which searches are ranked."""

from functools import partial

import numpy as np

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.problems import classic_functions
from hijax.problems.bbob_functions import bbob_loss
from hijax.problems.classic_functions import CLASSIC
from hijax.problems.coco import instance_of
from hijax.problems.functions import Function
from hijax.problems.per_seed import PerSeed
from hijax.problems.problem import Problem

BBOB_COUNT, INSTANCES, MOST_DIMENSIONS = 24, 15, 1000
SCALABLE, NOISY, DEFAULT_DIM = 13, 7, 30


def bbob(function: int, dim: int, instance: int = 1) -> Problem:
    """One of the 24 BBOB functions on [-5, 5], as COCO computes it, less its optimal value.

    Args:
        function: From 1 to 24.
        dim: From 2 to 1,000.
        instance: COCO's number for the optimum's place and the rotations, from 1.

    Examples:
        >>> result = hijax.run(hijax.cma_es(), bbob(10, dim=5), target=1e-8)
        >>> hijax.Status(result.status.item()).name
        'TARGET'
    """
    _check("function", function, 1, BBOB_COUNT)
    _check("dim", dim, 2, MOST_DIMENSIONS)
    _check("instance", instance, 1, 100_000)
    args = np.array(function), instance_of(int(function), int(dim), int(instance))
    return Problem.of_task(
        Function(function=bbob_loss, length=dim, args=args), (-5, 5), minimum=0.0
    )


def bbob_instances(function: int, dim: int, instance: int | None = None) -> Problem | PerSeed:
    """`bbob` with the seeds going round instances 1 to 15, unless an `instance` is given."""
    first = bbob(function, dim, 1 if instance is None else instance)
    return first if instance else PerSeed(partial(_bbob_of_seed, function, dim), INSTANCES)


def _bbob_of_seed(function: int, dim: int, seed: int) -> Problem:
    return bbob(function, dim, seed % INSTANCES + 1)


def bbob_suite(dim: int) -> dict[str, Problem | PerSeed]:
    """All 24 functions by name, for `hijax.sweep`. The seeds go round 15 instances."""
    return {f"f{number}": bbob_instances(number, dim) for number in range(1, BBOB_COUNT + 1)}


def classic(function: int, dim: int | None = None, shift: float = 0.0) -> Problem:
    """One of F1 to F23 of Yao, Liu and Lin (1999). The loss is the function's own value.

    Args:
        function: From 1 to 23.
        dim: For F1 to F13, by default 30. The others have their own.
        shift: Moves the optimum down in every coordinate, by this share of the box's width.

    Examples:
        >>> round(hijax.run(hijax.de(), classic(17), steps=100).loss[0, -1].item(), 4)
        0.3979
    """
    _check("function", function, 1, len(CLASSIC))
    checks.number("shift", shift)
    entry = CLASSIC[function - 1]
    if entry.dim and dim not in (None, entry.dim):
        raise InputError(f"F{function} has {entry.dim} dimensions, not {dim}. Leave out dim.")
    dim = entry.dim or (DEFAULT_DIM if dim is None else dim)
    checks.count("dim", dim, least=2)
    low, high, optimum = (np.broadcast_to(each, dim) for each in entry[1:4])
    offset = float(shift) * (high - low)
    if ((optimum - offset < low) | (optimum - offset > high)).any():
        raise InputError(f"A shift of {shift} moves F{function}'s optimum out of its box.")
    loss = classic_functions.fixed_loss if entry.dim else classic_functions.scalable_loss
    task = Function(
        function=classic_functions.noisy_loss if function == NOISY else loss,
        length=dim,
        noisy=function == NOISY,
        args=(np.array(function), offset),
    )
    return Problem.of_task(task, (low, high), entry.minimum * (1 if entry.dim else dim))


def classic_in_suite(function: int, dim: int | None = None, shift: float = 0.0) -> Problem:
    """`classic`, where `dim` is only for the functions that can take it."""
    return classic(function, dim if function in range(SCALABLE + 1) else None, shift)


def classic_suite(dim: int | None = None, shift: float = 0.0) -> dict[str, Problem]:
    """F1 to F23 by name, for `hijax.sweep`. `dim` is that of the first 13."""
    return {f"F{n}": classic_in_suite(n, dim, shift) for n in range(1, len(CLASSIC) + 1)}


def _check(argument: str, value: int, least: int, most: int) -> None:
    checks.count(argument, value, least)
    checks.number(argument, value, least, most)
