"""HI, the hybrid intelligence algorithm: a search with backpropagation inside it."""

from typing import TypeVar

from hijax.algorithms.protocol import Algorithm
from hijax.algorithms.search.base import Search
from hijax.algorithms.search.ga import GA
from hijax.algorithms.search.local import LocalSearch
from hijax.core.errors import InputError

S = TypeVar("S", bound=Search)


def with_local_search(
    search: S,
    trainer: Algorithm | None = None,
    *,
    bp_probability: float = 0.5,
    learning_rate: float | None = None,
    trainer_steps: int = 1,
) -> S:
    """`search`, with some of the individuals that it proposes trained before they are evaluated.

    The trained weights replace the individual, and the training counts in the cost.

    Args:
        search: Any search, such as `hijax.pso()`.
        trainer: What trains them. By default HI's BP operator: one pass over the rows, with an
            update after each.
        bp_probability: Each individual's chance of being trained.
        learning_rate: The BP operator's step size, as for `hi`.
        trainer_steps: The steps that a `trainer` takes.

    Examples:
        >>> swarm = hijax.with_local_search(hijax.pso(), hijax.lm(), trainer_steps=3)
        >>> bool(hijax.run(swarm, hijax.problems.xor(), steps=20).loss[0, -1] < 1e-10)
        True
    """
    if not isinstance(search, Search):
        raise InputError(f"search must be like hijax.pso(), with its brackets, not {search!r:.80}.")
    local_search = LocalSearch(
        bp_probability=bp_probability,
        learning_rate=learning_rate,
        trainer=trainer,
        trainer_steps=trainer_steps,
    )
    return search.replace(local_search=local_search)


class HI(GA):
    """`with_local_search(ga())`, under the paper's name and with its two settings at hand.

    In a generation, tournaments select parents, pairs cross with probability Pc, genes mutate
    with probability Pm, and each child takes the BP operator with probability P_BP. The children
    are evaluated, and the previous best replaces the worst. It takes every argument of `ga`, and:

    Args:
        bp_probability: P_BP.
        learning_rate: The operator's step size, on ½ error² for one row at a time. By default it
            is 0.5, as on XOR, and is lowered wherever it would overshoot a row's target.

    Examples:
        >>> result = hijax.run(hijax.hi(), hijax.problems.xor(), seeds=8, steps=1000, target=1e-20)
        >>> bool((result.status == hijax.Status.TARGET).all())
        True

    References:
        Li and Zhao (2005), Study on improving the convergence of genetic neural networks.
    """

    bp_probability: float = 0.5
    learning_rate: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.local_search is not None:
            raise InputError("hi has a local search already. Use with_local_search(hijax.ga()).")
        self._local_search  # noqa: B018, since making it checks the two settings

    @property
    def _local_search(self) -> LocalSearch:
        return LocalSearch(bp_probability=self.bp_probability, learning_rate=self.learning_rate)


hi = HI
