"""The algorithms, one to a file, and their names in sweep files and on the command line."""

from collections.abc import Callable

from hijax.algorithms import (
    bayesian_lm,
    bp,
    corrected_lm,
    ga,
    hi,
    hybrids,
    lbfgs,
    lm,
    memetic_lm,
    pso,
    trainers,
)
from hijax.algorithms.protocol import Algorithm

ALGORITHMS: dict[str, Callable[..., Algorithm]] = {
    "bp": bp.bp,
    "momentum": trainers.momentum,
    "adaptive_rate": trainers.adaptive_rate,
    "rprop": trainers.rprop,
    "adam": trainers.adam,
    "lbfgs": lbfgs.lbfgs,
    "lm": lm.lm,
    "bayesian_lm": bayesian_lm.bayesian_lm,
    "corrected_lm": corrected_lm.corrected_lm,
    "ga": ga.ga,
    "pso": pso.pso,
    "hi": hi.hi,
    "ga_bp": hybrids.ga_bp,
    "pso_bp": hybrids.pso_bp,
    "memetic_lm": memetic_lm.memetic_lm,
}
