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

__all__ = [
    "function_fit",
    "learning_rate",
    "paraboloid",
    "parity",
    "sine",
    "spirals",
    "teacher",
    "xor",
]
