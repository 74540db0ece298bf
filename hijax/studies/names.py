"""The names that a sweep file may use."""

from collections.abc import Callable
from typing import Any

import optax

from hijax.algorithms import ALGORITHMS
from hijax.algorithms.hybrids.chain import chain
from hijax.algorithms.hybrids.early_stopping import early_stopping
from hijax.algorithms.hybrids.hi import with_local_search
from hijax.algorithms.hybrids.restart import restart
from hijax.algorithms.hybrids.then_train import then_train
from hijax.papers import fog_data
from hijax.problems.named import PROBLEMS

NAMED_ALGORITHMS: dict[str, Callable[..., Any]] = {
    **ALGORITHMS,
    "chain": lambda stages, lengths: chain(*stages, lengths=lengths),
    "restart": restart,
    "early_stopping": early_stopping,
    "then_train": then_train,
    "with_local_search": with_local_search,
}
NAMED_PROBLEMS: dict[str, Callable[..., Any]] = {**PROBLEMS, "fog": fog_data.problem}
OPTIMIZERS = [k for k, v in vars(optax).items() if getattr(v, "__module__", "").endswith(".alias")]

HOLD_ALGORITHMS = ("algorithm", "search", "stages", "trainer")
"""The settings whose values are algorithms themselves."""
