"""Set training methods against one another on a table: shared splits, one network, equal cost."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hijax import analysis
from hijax.algorithms.hybrids.chain import GENERATIONS
from hijax.algorithms.least_squares.lm import lm
from hijax.algorithms.protocol import Algorithm
from hijax.algorithms.search.fitness import Fitness
from hijax.core import checks
from hijax.core.errors import InputError
from hijax.core.own_files import OwnFiles
from hijax.engine.hardware import Hardware
from hijax.engine.run import run
from hijax.model import scores
from hijax.model.encoded import Encoded
from hijax.model.linear import fit_linear
from hijax.model.method import default_hidden, named_algorithm, network
from hijax.networks.mlp import MLP
from hijax.problems.problem import Problem
from hijax.tables.samples import Samples
from hijax.tables.scaling import min_max
from hijax.tables.splitting import Split, validation_rows

METHODS = ("bp", "lm", "ga_bp", "pso_bp", "hi", "memetic_lm")
HYBRIDS = ("ga_bp", "pso_bp")
UNTRAINED = "the search's own defaults, ranking untrained weights; then LM"
LINEAR = "linear baseline"
LEAST_GENERATIONS = 5
WORK, LEAST_BUDGET = 1e9, 2000  # the default budget × rows × weights stays under WORK if it can
MAX_CELLS = 200_000_000  # seeds × rows × features, all held at once
RECORDS = 10_000


@dataclass(frozen=True)
class Contest:
    """What `run_contest` found.

    Attributes:
        facts: The set-up, in words.
        runs: Each method's result from `hijax.run`.
        scores: The held-out scores, a row for each method and seed.
        measure: The score that ranks the methods; lower is better.
    """

    samples: Samples
    facts: dict[str, list[str]]
    runs: dict[str, xr.Dataset]
    scores: pd.DataFrame
    measure: str

    @property
    def errors(self) -> dict[str, np.ndarray]:
        """Each method's `measure` for each seed."""
        groups = self.scores.groupby("method", sort=False)[self.measure]
        return {str(name): values.to_numpy() for name, values in groups}

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The test of each pair of methods."""
        return analysis.compare_samples(self.errors)

    @property
    def verdict(self) -> str:
        """In one sentence, which method did best, and which it clearly beat."""
        (best, error, _), *_ = ranked = self.summary().to_numpy()
        won = self.pairs[self.pairs["Better"] == best]
        beaten = [name for name in ranked[1:, 0] if name in {*won["First"], *won["Second"]}]
        close = [name for name in ranked[1:, 0] if name not in beaten]
        title = scores.score_title(self.measure)
        claims = [f"clearly better than {_joined(beaten, 'and')}"] * bool(beaten)
        claims += [f"not clearly better than {_joined(close, 'or')}"] * bool(close)
        return (
            f"{best} has the lowest median test error ({title} {error.value:.4g}): it is "
            f"{', but '.join(claims)}."
        )

    def summary(self) -> pd.DataFrame:
        """A row of held-out estimates for each method, best first."""
        title = scores.score_title(self.measure)
        rows = [
            (k, analysis.median(v), analysis.interquartile_mean(v)) for k, v in self.errors.items()
        ]
        rows.sort(key=lambda row: row[1].value)
        return pd.DataFrame(rows, columns=["Method", f"Median {title}", f"IQM {title}"])


def run_contest(
    samples: Samples,
    methods: Sequence[str] = METHODS,
    *,
    seeds: int = 20,
    hidden: Sequence[int] | None = None,
    budget: float | None = None,
    split: Split | None = None,
    validation_fraction: float = 0.15,
    on_start: Callable[[str], object] = lambda method: None,
) -> Contest:
    """Run each method once a seed. Seed i of every method gets the same rows.

    Args:
        samples: The table.
        methods: Names of algorithms.
        seeds: How many runs, each on its own split, unless the rows have a time.
        hidden: The units of each hidden layer.
        budget: The forward passes that each run may spend.
        split: How to hold out the test rows.
        validation_fraction: The share of training rows that choose each run's weights.
        on_start: Called with each method's name as it starts.
    """
    split = split or Split()
    files = OwnFiles(Path())
    for name in methods:  # a misspelt one is refused before the rows are encoded
        named_algorithm(name, {}, files)
    _check(samples, seeds, split, validation_fraction)
    parts = [split.rows(samples, seed)[0] for seed in range(seeds)]
    data = [Encoded.learn(split.training(samples, fitting), min_max) for fitting, _ in parts]
    width = max(each.width for each in data)
    net = network(samples, width, hidden or default_hidden(samples, width))
    inner = [validation_rows(d.samples, validation_fraction, seed) for seed, d in enumerate(data)]
    sizes = [max(map(len, rows)) for rows in zip(*inner, strict=True)]
    problems = [each.problem(net, part, sizes) for each, part in zip(data, inner, strict=True)]
    budget = _default_budget(problems[0]) if budget is None else budget
    checks.positive("budget", budget)
    hybrid_settings, hybrid_text = _fit_search_to(budget, problems[0])
    algorithms = {
        name: named_algorithm(name, hybrid_settings if name in HYBRIDS else {}, files)
        for name in methods
    }
    for algorithm in algorithms.values():
        algorithm.prepare(problems[0], None)  # any refusal comes before the long work

    runs = _run_each(algorithms, problems, budget, on_start)

    found = [
        {"method": name, "seed": seed, **row}
        for seed, (each, (_, held_out)) in enumerate(zip(data, parts, strict=True))
        for name, row in _test_scores(each, samples.take(held_out), net, runs, seed).items()
    ]
    measure = "log_loss" if samples.classes else "scaled_rmse" if samples.targets[1:] else "rmse"
    is_same = split.ordered or samples.times is not None
    caution = "every seed has the same test rows, so the verdict holds for those rows alone"
    widest = max(data, key=lambda each: each.width)
    facts = {"Held out": split.in_words(samples) + [caution] * is_same} | widest.facts()
    facts |= {
        "Network": ["-".join(map(str, net.sizes))],
        "Runs": [
            f"{seeds} a method, on shared splits of about {len(inner[0][0]):,} training, "
            f"{len(inner[0][1]):,} validation and {len(parts[0][1]):,} test rows"
        ],
        "Budget": [f"{budget:,.0f} forward passes a run"],
        "Hybrids": _hybrids_in_words(methods, hybrid_text),
    }
    return Contest(samples, facts, runs, pd.DataFrame(found), measure)


def _joined(names: Sequence[str], word: str) -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]])) if names else ""


def _check(samples: Samples, seeds: int, split: Split, validation_fraction: float) -> None:
    checks.count("seeds", seeds, least=2)
    checks.number("--validation-fraction", validation_fraction, 0, 0.5)
    if not split.test_fraction:
        raise InputError("A comparison needs test rows. Raise --test-fraction above 0.")
    if (cells := seeds * len(samples) * len(samples.inputs.names)) > MAX_CELLS:
        raise InputError(
            f"{seeds:,} splits of this table hold {cells:,} cells, and the limit is "
            f"{MAX_CELLS:,}. Lower --seeds, or keep a sample of the rows."
        )


def _generation_cost(problem: Problem) -> float:
    """Ten individuals, each trained for 20 epochs of LM, which take about 41 trials."""
    trial = 1 + problem.solve_cost + problem.validation_cost
    return 10 * (20 * problem.normal_equations_cost + 41 * trial)


def _default_budget(problem: Problem) -> float:
    """Twice what the papers' search costs, or less on a table where that would take minutes."""
    in_full = 2 * (GENERATIONS + 1) * _generation_cost(problem)
    affordable = max(WORK / (problem.rows * problem.dim), LEAST_BUDGET)
    return float(np.ceil(min(in_full, affordable) / 1000) * 1000)


def _fit_search_to(budget: float, problem: Problem) -> tuple[dict[str, object], str]:
    """Settings under which GA-BP and PSO-BP can search within their share, and those in words."""
    settings: dict[str, object] = {"trainer": lm()}
    fitness = "after 20 LM epochs"
    if budget / 2 < (LEAST_GENERATIONS + 1) * _generation_cost(problem):
        settings["fitness"], fitness = Fitness(loss="sae"), "without training"
    search = f"{GENERATIONS} generations or half the budget"
    return settings, f"{search}, with fitness {fitness}; then LM"


def _hybrids_in_words(methods: Sequence[str], of_the_papers: str) -> list[str]:
    papers = [name for name in methods if name in HYBRIDS]
    others = [name for name in methods if name.endswith("_bp") and name not in HYBRIDS]
    kinds = [(papers, f"the papers' search for {of_the_papers}"), (others, UNTRAINED)]
    return [f"{', '.join(names)}: {text}" for names, text in kinds if names]


def _run_each(
    algorithms: Mapping[str, Algorithm],
    problems: list[Problem],
    budget: float,
    on_start: Callable[[str], object],
) -> dict[str, xr.Dataset]:
    """Run to the budget. A first step tells how thinly each history must be recorded."""
    on_splits = partial(run, problem=problems, seeds=len(problems), paired=True)
    with ThreadPoolExecutor(Hardware.find().threads) as pool:  # so that they compile side by side
        firsts = list(pool.map(partial(on_splits, steps=1, progress=False), algorithms.values()))
    runs = {}
    for (name, algorithm), first in zip(algorithms.items(), firsts, strict=True):
        on_start(name)
        step_cost = max(float(first["cost"].diff("step").mean()), 1)
        runs[name] = on_splits(
            algorithm, budget=budget, every=int(budget / step_cost / RECORDS) + 1
        )
    return runs


def _test_scores(
    data: Encoded, test: Samples, net: MLP, runs: Mapping[str, xr.Dataset], seed: int
) -> dict[str, dict[str, float]]:
    """The scores on one split's test rows of each method's run, and of a linear model."""
    features = data.encoder.features(test.inputs)
    committees = {
        name: data.committee(net, result["weights"].values[[seed]]) for name, result in runs.items()
    }
    committees[LINEAR] = fit_linear(data.samples, data.features)
    outputs = {name: data.model(each).outputs(features) for name, each in committees.items()}
    found = {name: scores.scores(test, values) for name, values in outputs.items()}
    if len(test.targets) > 1:
        for name, values in outputs.items():
            found[name]["scaled_rmse"] = scores.error_measure(test, data.samples)(values)
    return found
