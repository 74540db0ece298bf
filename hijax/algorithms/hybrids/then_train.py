"""GA-BP, PSO-BP and their like: a search picks the starting weights, then a trainer takes over."""

from typing import Any

from hijax.algorithms.hybrids.chain import Chain
from hijax.algorithms.least_squares.lm import lm
from hijax.algorithms.protocol import Algorithm, check_algorithm
from hijax.algorithms.search.fitness import Fitness
from hijax.algorithms.search.ga import ga
from hijax.algorithms.search.pso import pso
from hijax.core import checks

TRAINED_FITNESS = Fitness(loss="sae", trainer=lm(epochs=20, goal=1e-5))
"""Σ|error| after 20 LM epochs, whose weights are then dropped."""

DEFAULT_TRAINER = lm()

TOOLBOX_BP = lm(epochs=100)
"""What MATLAB's toolbox runs when a paper says "BP"."""


def then_train(
    search: Algorithm, trainer: Algorithm = DEFAULT_TRAINER, generations: int | None = None
) -> Chain:
    """A search, then training from its fittest individual: the X-BP of any search X.

    Args:
        search: Such as `hijax.pso()`. It ranks untrained weights, unless it has a `fitness=`.
        trainer: What takes the run's remaining steps and budget.
        generations: The steps that the search takes. By default 50, or half of the run's steps
            or budget if that is less.

    Examples:
        >>> result = hijax.run(hijax.then_train(hijax.pso()), hijax.problems.sine(), budget=5000)
        >>> bool(result.loss[0, -1] < 0.01)
        True
    """
    check_algorithm("search", search)
    check_algorithm("trainer", trainer)
    if generations is not None:
        checks.count("generations", generations, least=0)
    return Chain(stages=(search, trainer), lengths=(generations,))


def ga_bp(
    *, generations: int | None = None, trainer: Algorithm = TOOLBOX_BP, **settings: Any
) -> Chain:
    """A genetic algorithm, then training from its fittest individual.

    The GA has 10 individuals with genes in [-3, 3], roulette selection, single-gene crossover
    (Pc 0.4), non-uniform mutation (Pm 0.2), and as fitness Σ|error| after 20 LM epochs.

    Args:
        generations: The steps that the GA takes, as for `then_train`.
        trainer: The second stage: by default 100 epochs of LM, which take about 200 steps.
        **settings: Any argument of `ga`.

    Examples:
        >>> untrained_fitness = hijax.ga_bp(fitness=hijax.Fitness(loss="sae"))
        >>> gradient_descent = hijax.ga_bp(trainer=hijax.bp(0.1))

    References:
        Chen, Fu and Guo (2015); Yu and Sun.
    """
    search = ga(
        population=10,
        bounds=(-3, 3),
        selection="roulette",
        crossover="single_gene",
        crossover_probability=0.4,
        mutation="non_uniform",
        mutation_probability=0.2,
        fitness=TRAINED_FITNESS,
    )
    return then_train(search.replace(**settings), trainer, generations)


def pso_bp(
    *, generations: int | None = None, trainer: Algorithm = TOOLBOX_BP, **settings: Any
) -> Chain:
    """A particle swarm, then training from its best position.

    The swarm has 10 particles in [-5, 5], inertia 1, c₁ = c₂ = 1.49445, one random pair per
    particle, velocities within ±1, `x += 0.2 v`, a 5 % chance of a redrawn weight, and the
    fitness of `ga_bp`.

    Args:
        generations: The steps that the swarm takes, as for `then_train`.
        trainer: The second stage: by default 100 epochs of LM, which take about 200 steps.
        **settings: Any argument of `pso`.

    Examples:
        >>> algorithm = hijax.pso_bp(population=20, generations=25)

    References:
        Chen, Fu and Guo (2015).
    """
    search = pso(
        population=10,
        bounds=(-5, 5),
        inertia=1.0,
        cognitive=1.49445,
        social=1.49445,
        time_step=0.2,
        per_dimension=False,
        max_velocity=1.0,
        mutation_probability=0.05,
        rebound=1.0,
        fitness=TRAINED_FITNESS,
    )
    return then_train(search.replace(**settings), trainer, generations)
