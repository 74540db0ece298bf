"""A problem that changes with the seed."""

import dataclasses
from collections.abc import Callable

import numpy as np

from hijax.problems.problem import Problem


@dataclasses.dataclass(frozen=True)
class PerSeed:
    """Problems of one shape, of which each seed has its own. All algorithms meet the same ones.

    `run` and `sweep` take it in a problem's place.

    Attributes:
        make: From a seed to its problem.
        period: After how many seeds the problems come round again, if they do.
    """

    make: Callable[[int], Problem]
    period: int | None = None

    def of_seeds(self, seeds: np.ndarray) -> tuple[list[Problem], np.ndarray]:
        """The distinct problems of these seeds, and each seed's place among them."""
        distinct, places = np.unique(
            seeds % self.period if self.period else seeds, return_inverse=True
        )
        return [self.make(int(seed)) for seed in distinct], places
