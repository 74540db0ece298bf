"""The names that a sweep file may use."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import optax

from hijax.algorithms import ALGORITHMS
from hijax.algorithms.hybrids.chain import chain
from hijax.algorithms.hybrids.early_stopping import early_stopping
from hijax.algorithms.hybrids.hi import with_local_search
from hijax.algorithms.hybrids.restart import restart
from hijax.algorithms.hybrids.then_train import then_train
from hijax.papers import fog_data
from hijax.problems import suites
from hijax.problems.named import PROBLEMS
from hijax.studies.table import table_splits

NAMED_ALGORITHMS: dict[str, Callable[..., Any]] = {
    **ALGORITHMS,
    "chain": lambda stages, lengths: chain(*stages, lengths=lengths),
    "restart": restart,
    "early_stopping": early_stopping,
    "then_train": then_train,
    "with_local_search": with_local_search,
}
SUITES = {"bbob": ("f", suites.BBOB_COUNT), "classic": ("F", len(suites.CLASSIC))}
"""The letter before each function's number, and how many there are."""

OPTIMIZERS = [k for k, v in vars(optax).items() if getattr(v, "__module__", "").endswith(".alias")]

HOLD_ALGORITHMS = ("algorithm", "search", "stages", "trainer")
"""The settings whose values are algorithms themselves."""


def named_problems(folder: Path) -> dict[str, Callable[..., Any]]:
    """The problems, for a sweep file in `folder`."""

    @functools.wraps(table_splits)
    def table(file: str, **options: Any) -> Any:
        return table_splits(folder / file, **options)

    benchmarks = {"bbob": suites.bbob_instances, "classic": suites.classic_in_suite}
    return {**PROBLEMS, "fog": fog_data.problem, **benchmarks, "table": table}  # type: ignore[dict-item]
