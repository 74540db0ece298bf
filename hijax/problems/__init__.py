"""Problems: what an algorithm minimises. The names here make the usual test beds."""

from hijax.problems.named import (
    function_fit,
    learning_rate,
    paraboloid,
    parity,
    sine,
    spirals,
    teacher,
    xor,
)
from hijax.problems.per_seed import PerSeed
from hijax.problems.suites import bbob, bbob_suite, classic, classic_suite

__all__ = [
    "PerSeed",
    "bbob",
    "bbob_suite",
    "classic",
    "classic_suite",
    "function_fit",
    "learning_rate",
    "paraboloid",
    "parity",
    "sine",
    "spirals",
    "teacher",
    "xor",
]
