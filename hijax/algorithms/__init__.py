"""The algorithms, one to a file, and their names in sweep files and on the command line."""

from collections.abc import Callable

from hijax.algorithms.gradient import bp, lbfgs, trainers
from hijax.algorithms.hybrids import hi, memetic_lm, then_train
from hijax.algorithms.least_squares import bayesian_lm, corrected_lm, lm
from hijax.algorithms.protocol import Algorithm
from hijax.algorithms.search import (
    annealing,
    cma_es,
    dbo,
    de,
    ga,
    gwo,
    hho,
    lshade,
    pso,
    random_search,
    sparrow,
    woa,
)

SEARCHES: dict[str, Callable[..., Algorithm]] = {
    "ga": ga.ga,
    "pso": pso.pso,
    "hi": hi.hi,
    "cma_es": cma_es.cma_es,
    "de": de.de,
    "lshade": lshade.lshade,
    "gwo": gwo.gwo,
    "woa": woa.woa,
    "sparrow": sparrow.sparrow,
    "dbo": dbo.dbo,
    "hho": hho.hho,
    "annealing": annealing.annealing,
    "random_search": random_search.random_search,
}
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
    **SEARCHES,
    "ga_bp": then_train.ga_bp,
    "pso_bp": then_train.pso_bp,
    "memetic_lm": memetic_lm.memetic_lm,
}
