"""The algorithms, one to a file, and their names in sweep files and on the command line."""

from collections.abc import Callable

from hijax.algorithms.gradient import bp, lbfgs, trainers
from hijax.algorithms.hybrids import hi, memetic_lm, then_train
from hijax.algorithms.least_squares import bayesian_lm, corrected_lm, lm
from hijax.algorithms.protocol import Algorithm
from hijax.algorithms.search import ga, pso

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
    "ga_bp": then_train.ga_bp,
    "pso_bp": then_train.pso_bp,
    "memetic_lm": memetic_lm.memetic_lm,
}
