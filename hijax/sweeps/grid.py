"""Expand algorithms × problems × settings into cells, and group those that share a compile."""

import collections
import dataclasses
import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from hijax.algorithms.protocol import Algorithm
from hijax.core.errors import InputError
from hijax.core.pytree import form
from hijax.core.settings import describe, to_json
from hijax.problems.per_seed import PerSeed
from hijax.problems.problem import Problem
from hijax.sweeps.factories import AlgorithmFactory, ProblemFactory, check_names

MAX_CELLS = 100_000


class Group(NamedTuple):
    """Algorithms that differ only in their numbers, on one problem.

    Attributes:
        per_seed: Each seed's own problem, if it has one. `problem` is then that of seed 0.
    """

    problem: Problem
    per_seed: PerSeed | None
    algorithms: list[Algorithm]
    labels: list[str]


@dataclasses.dataclass(frozen=True)
class Grid:
    """What a sweep runs for each seed.

    Attributes:
        axes: The coordinates of each dimension.
        places: In row-major order, each cell's group and its place there. Cells that differ only
            in a setting that their algorithm lacks have the same place, and run once.
    """

    axes: dict[str, list[Any]]
    places: list[tuple[int, int]]
    groups: list[Group]

    def along(self, axis: str, show: Callable[[Algorithm, Problem], Any]) -> Any:
        """`show` of the first cell; or where there is such an `axis`, by name along it."""

        def cell(index: int) -> Any:
            group, member = self.places[index]
            return show(self.groups[group].algorithms[member], self.groups[group].problem)

        if axis not in self.axes:
            return cell(0)
        stride = math.prod(map(len, list(self.axes.values())[list(self.axes).index(axis) + 1 :]))
        return {str(name): cell(i * stride) for i, name in enumerate(self.axes[axis])}


def expand(algorithm: Any, problem: Any, grid: Mapping[str, Any] | None, steps: int | None) -> Grid:
    """The cells of the arguments of `hijax.sweep`, each checked and prepared."""
    if not isinstance(grid, Mapping | None):
        raise InputError(f"grid must be like {{'population': [10, 20]}}, not {grid!r}.")
    settings = {str(key): _labelled(key, values) for key, values in (grid or {}).items()}
    algorithms = _alternatives("algorithm", algorithm, AlgorithmFactory)
    problems = _alternatives("problem", problem, ProblemFactory)
    count = math.prod(map(len, [algorithms, problems, *settings.values()]))
    if count > MAX_CELLS:
        raise InputError(f"The grid has {count:,} cells. Use at most {MAX_CELLS:,} in one sweep.")
    algorithm_keys, problem_keys = _share_keys(algorithms, problems, settings)

    made: dict[Any, tuple[Problem, PerSeed | None]] = {}
    groups: dict[Any, tuple[int, Group]] = {}
    places: dict[Any, tuple[int, int]] = {}
    cells = []
    for name, problem_name, *labels in itertools.product(algorithms, problems, *settings.values()):
        cell = dict(zip(settings, labels, strict=True))
        own = tuple((key, cell[key]) for key in algorithm_keys[name])
        options = tuple((key, cell[key]) for key in problem_keys[problem_name])
        on = problem_name, options
        if on not in made:
            found = problems[problem_name].make({_bare(k): settings[k][v] for k, v in options})
            made[on] = (found.make(0), found) if isinstance(found, PerSeed) else (found, None)
        if (name, own, on) not in places:
            built = algorithms[name].make({_bare(k): settings[k][v] for k, v in own})
            built = built.prepare(made[on][0], steps)
            new = len(groups), Group(*made[on], [], [])
            index, group = groups.setdefault((on, form(built)), new)
            places[name, own, on] = index, len(group.algorithms)
            group.algorithms.append(built)
            group.labels.append(_label(name, problem_name, (*own, *options)) or _name(built))
        cells.append(places[name, own, on])

    axes = {"algorithm": algorithms, "problem": problems}
    axes = {key: each for key, each in axes.items() if None not in each}
    # A setting may be called what a dimension of every result is called.
    taken = ("algorithm", "problem", "seed", "step", "weight", "label")
    axes |= {f"{key}_setting" if key in taken else key: each for key, each in settings.items()}
    return Grid({k: list(each) for k, each in axes.items()}, cells, [g for _, g in groups.values()])


def _alternatives(what: str, given: Any, factory: Any) -> dict[Any, Any]:
    """Factories by name. A lone one adds no dimension, and has the name None."""
    if not isinstance(given, Mapping | list | tuple):
        return {None: factory.of(given)}
    if not given:
        raise InputError(f"{what} is empty. Give at least one.")
    if isinstance(given, Mapping):
        return {str(name): factory.of(each) for name, each in given.items()}
    names = range(len(given)) if what == "problem" else numbered(map(_name, given))
    return dict(zip(names, map(factory.of, given), strict=True))


def _name(algorithm: Any) -> str:
    return getattr(algorithm, "__name__", type(algorithm).__name__).lower()


def numbered(names: Iterable[str]) -> list[str]:
    """`names`, with a number after each that occurs more than once."""
    names = list(names)
    totals, counters = collections.Counter(names), {name: itertools.count(1) for name in names}
    return [f"{name} {next(counters[name])}" if totals[name] > 1 else name for name in names]


def _labelled(key: str, values: Any) -> dict[Any, Any]:
    """A grid key's values by their coordinates: numbers where all are numbers, else text."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"The grid's {key} must be a list of values, not {values!r}.")
    labels = list(itertools.islice(values, MAX_CELLS + 1))
    if not labels:
        raise InputError(f"The grid's {key} is empty. Give at least one value.")
    labels = [label.tolist() if hasattr(label, "tolist") else label for label in labels]
    values = list(values.values()) if isinstance(values, Mapping) else labels
    if not all(isinstance(label, numbers.Real) for label in labels):
        labels = [each if isinstance(each, str) else to_json(each) for each in describe(labels)]
    if len(set(labels)) < len(labels):
        raise InputError(
            f"The grid's {key} repeats a value. If they differ, name them: {{'name': value, ...}}."
        )
    return dict(zip(labels, values, strict=False))


def _bare(key: str) -> str:
    return key.removeprefix("problem.").removeprefix("algorithm.")


def _share_keys(
    algorithms: Mapping[Any, AlgorithmFactory],
    problems: Mapping[Any, ProblemFactory],
    settings: Mapping[str, Mapping[Any, Any]],
) -> list[dict[Any, list[str]]]:
    """The grid keys that each algorithm takes, and those that each problem takes."""
    first = {_bare(key): next(iter(values.values())) for key, values in settings.items()}
    offers = {
        "algorithm": {name: factory.names(first) for name, factory in algorithms.items()},
        "problem": {name: factory.arguments for name, factory in problems.items()},
    }
    shares = []
    valid: list[str] = []
    for side, offer in offers.items():
        offer = {name: [*own, *(f"{side}.{n}" for n in own)] for name, own in offer.items()}
        shares.append({name: [k for k in settings if k in own] for name, own in offer.items()})
        valid += itertools.chain(*offer.values())
    check_names("grid key", settings, valid)
    for key in settings:
        if all(key in itertools.chain(*share.values()) for share in shares):
            raise InputError(
                f"The grid's {key} is ambiguous. Use algorithm.{key} or problem.{key}."
            )
    return shares


def _label(algorithm: str | None, problem: Any, settings: Iterable[tuple[str, Any]]) -> str:
    parts = [] if algorithm is None else [algorithm]
    parts += [] if problem is None else [f"problem={problem}"]
    return ", ".join([*parts, *(f"{key}={value}" for key, value in settings)])
