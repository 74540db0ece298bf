"""What must hold before methods can be compared, and the cost at which they then are."""

import itertools
from collections.abc import Mapping

import numpy as np

from hijax.algorithms.protocol import Status
from hijax.analysis.runs import Runs
from hijax.analysis.statistics import format_number
from hijax.core.errors import InputError

Methods = Mapping[str, Runs]


def check_same_problem(methods: Methods) -> None:
    """Refuse methods whose losses mean different things."""
    known = [(name, runs.origin) for name, runs in methods.items() if runs.origin]
    for (first, origin), (second, other) in itertools.pairwise(known):
        if what := origin.difference(other):
            raise InputError(
                f"{first!r} and {second!r} were run on different problems (the {what} differ), so "
                "their losses cannot be ranked. If it is one problem written in two ways, pass "
                "same_problem=True."
            )


def check_same_plans(methods: Methods) -> None:
    """Refuse to rank schedules that were stretched over runs of different lengths."""
    planners = [(name, runs) for name, runs in methods.items() if runs.follows_limits]
    limits = {(runs.steps, runs.budget) for _, runs in planners}
    for (first, one), (second, other) in itertools.combinations(planners * (len(limits) > 1), 2):
        is_same_method = one.algorithm == other.algorithm
        steps_differ = is_same_method and (one.steps, one.budget) != (other.steps, other.budget)
        if steps_differ or (one.budget and other.budget and one.budget != other.budget):
            raise InputError(
                f"{first!r} and {second!r} plan their steps by the run's length, and were given "
                "different limits. Run them again with one budget."
            )


def common_target(methods: Methods, target: float | None) -> float | None:
    """`target` if every run was followed that far; by default the loosest that any stopped at."""
    if target is None:
        return max((r.target for r in methods.values() if r.target is not None), default=None)
    for name, runs in methods.items():
        if ((runs.status == Status.TARGET) & (runs.final_loss > target)).any():
            raise InputError(
                f"The runs of {name!r} were stopped at a loss of {runs.target:g}, so whether they "
                f"would reach {target:g} is unknown. Run it again with target={target:g}."
            )
    return target


def common_cost(methods: Methods, cost: float | None) -> float:
    """`cost` if every method was allowed that much; by default the most that all were.

    A method whose runs all ended by themselves would gain nothing from more, so it sets no limit.
    """
    name = min(methods, key=lambda name: methods[name].allowed)
    allowed = methods[name].allowed
    if cost is not None and cost > allowed:
        raise InputError(
            f"Runs of {name!r} were cut off at a cost of {format_number(allowed)}, so their loss "
            f"at {format_number(cost)} is unknown. Run it again with budget={cost:.12g} and no "
            "limit on steps, or compare at a lower cost."
        )
    if cost is not None or np.isfinite(allowed):
        return float(cost or allowed)
    budget = min(runs.budget or 0 for runs in methods.values())
    return float(max(budget, *(runs.spent().max() for runs in methods.values())))


def have_equal_tests(methods: Methods, cost: float) -> bool:
    """Whether test losses can be ranked. They belong to the final weights, on shared rows."""
    tests = {runs.origin and runs.origin.test for runs in methods.values()}
    return len(tests) == 1 and all(
        runs.test_loss is not None and runs.spent().max() <= cost for runs in methods.values()
    )
