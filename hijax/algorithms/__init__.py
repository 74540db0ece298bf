"""The algorithms, one to a file, and their names in sweep files and on the command line."""

from collections.abc import Callable

from hijax.algorithms import bp, ga, hi, hybrids, lm, pso
from hijax.algorithms.protocol import Algorithm

ALGORITHMS: dict[str, Callable[..., Algorithm]] = {
    "bp": bp.bp,
    "lm": lm.lm,
    "ga": ga.ga,
    "pso": pso.pso,
    "hi": hi.hi,
    "ga_bp": hybrids.ga_bp,
    "pso_bp": hybrids.pso_bp,
}
