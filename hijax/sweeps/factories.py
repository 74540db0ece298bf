"""Algorithms and problems with settings left open, for a grid to fill."""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from hijax.algorithms import ALGORITHMS, SEARCHES
from hijax.algorithms.hybrids.then_train import DEFAULT_TRAINER, then_train
from hijax.algorithms.protocol import Algorithm, check_algorithm
from hijax.core import checks
from hijax.core.errors import InputError, unknown_name
from hijax.core.own_files import REFERENCE, OwnFiles
from hijax.core.settings import setting_paths, with_settings
from hijax.networks.mlp import MLP, layer_sizes
from hijax.problems.per_seed import PerSeed
from hijax.problems.problem import Problem


@dataclasses.dataclass(frozen=True)
class Factory:
    """A function that makes an algorithm or a problem, and the settings fixed so far."""

    function: Callable[..., Any]
    fixed: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(
                f"Expected an algorithm or a problem, not {self.function!r:.40}. "
                "For your own data, make a hijax.Problem(net, x, y)."
            )

    @property
    def arguments(self) -> list[str]:
        parameters = inspect.signature(self.function).parameters.values()
        return [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]

    def _call(self, arguments: Mapping[str, Any]) -> Any:
        try:
            inspect.signature(self.function).bind(**arguments)
        except TypeError as error:
            raise InputError(f"The settings {dict(arguments)} do not fit: {error}.") from None
        try:
            return self.function(**arguments)
        except InputError:
            raise
        except (TypeError, ValueError, MemoryError) as error:
            # A user's own function keeps its traceback. Ours can only have had a bad argument.
            if not str(getattr(self.function, "__module__", "")).startswith("hijax."):
                raise
            raise InputError(f"The settings {dict(arguments)} do not work: {error}.") from None


class AlgorithmFactory(Factory):
    """A setting is an argument of the function, or a field at any depth of what it makes."""

    @classmethod
    def of(cls, source: Any) -> "AlgorithmFactory":
        if isinstance(source, cls):
            return source
        return cls(lambda: source) if isinstance(source, Algorithm) else cls(source)

    def names(self, settings: Mapping[str, Any]) -> list[str]:
        """Every name that it takes. Those among `settings` may bring more, as a trainer does."""
        settings = {**self.fixed, **settings}
        arguments, _, fields = self._begin(settings)
        others = [name for name in settings if name not in arguments and name not in fields]
        # Only a function with **keywords knows which it takes, as `bp` takes its optimiser's.
        taken = [name for name in others if self._accepts(arguments | {name: settings[name]})]
        return list(dict.fromkeys([*self.arguments, *taken, *fields]))

    def make(self, settings: Mapping[str, Any]) -> Algorithm:
        settings = {**self.fixed, **settings}
        arguments, algorithm, fields = self._begin(settings)
        changes = {k: v for k, v in settings.items() if k in fields and k not in arguments}
        if len(arguments) + len(changes) < len(settings):
            check_names("setting", settings, self.names(settings))
            algorithm = self._call({k: v for k, v in settings.items() if k not in changes})
        return with_settings(algorithm, changes)

    def _begin(self, settings: Mapping[str, Any]) -> tuple[dict[str, Any], Algorithm, list[str]]:
        """The function's arguments, what it makes of them, and every name of a field of that."""
        arguments = {name: settings[name] for name in self.arguments if name in settings}
        algorithm = self._call(arguments)
        check_algorithm("algorithm", algorithm)
        ends = [path[start:] for path in setting_paths(algorithm) for start in range(len(path))]
        return arguments, algorithm, [".".join(end) for end in ends]

    def _accepts(self, arguments: Mapping[str, Any]) -> bool:
        try:
            self._call(arguments)
        except (InputError, TypeError):
            return False
        return True


class ProblemFactory(Factory):
    """A setting is an argument of the function."""

    @classmethod
    def of(cls, source: Any) -> "ProblemFactory":
        if isinstance(source, cls):
            return source
        if isinstance(source, PerSeed):
            return cls(lambda hidden=None, penalty=None: _each_varied(source, hidden, penalty))
        if not isinstance(source, Problem):
            return cls(source)
        return cls(lambda hidden=None, penalty=None: _varied(source, hidden, penalty))

    def make(self, settings: Mapping[str, Any]) -> Problem | PerSeed:
        settings = {**self.fixed, **settings}
        check_names("option of the problem", settings, self.arguments)
        problem = self._call(settings)
        if not isinstance(problem, Problem | PerSeed):
            raise InputError(f"A problem's function must return a hijax.Problem, not {problem!r}.")
        return problem


def check_names(what: str, names: Iterable[str], valid: Iterable[str]) -> None:
    """Refuse the first of `names` that is not `valid`."""
    valid = list(dict.fromkeys(valid))
    for name in names:
        if name not in valid:
            plain = [each for each in valid if not each[0].isdigit()]
            raise unknown_name(what, name, [n for n in plain if "." in name or "." not in n])


def _each_varied(problems: PerSeed, hidden: Any, penalty: Any) -> PerSeed:
    return PerSeed(lambda seed: _varied(problems.make(seed), hidden, penalty), problems.period)


def _varied(problem: Problem, hidden: Any, penalty: Any) -> Problem:
    """`problem` with other hidden sizes or another penalty."""
    if penalty is not None:
        checks.number("penalty", penalty, low=0)
        problem = problem.replace(penalty=penalty)
    if hidden is None:
        return problem
    if not isinstance(problem.net, MLP) or problem.start is not None:
        raise InputError("A grid over hidden needs a problem with a hijax.MLP and no start.")
    inputs, *_, outputs = problem.net.sizes
    net = dataclasses.replace(problem.net, sizes=layer_sizes(inputs, hidden, outputs))
    return problem.replace(
        train=problem.train.replace(net=net),
        validation=problem.validation and problem.validation.replace(net=net),
        test=problem.test and problem.test.replace(net=net),
    )


def find_algorithm(
    name: str, files: OwnFiles, built_in: Mapping[str, Any] = ALGORITHMS, what: str = "algorithm"
) -> Any:
    """What makes the algorithm of this name. Any search's name with `_bp` is `then_train` of it."""
    named = {f"{key}_bp": _then_trained(search) for key, search in SEARCHES.items()} | {**built_in}
    if (own := REFERENCE.fullmatch(name)) and name.endswith("_bp"):
        defined, search = files.names(own[1]), own[2].removesuffix("_bp")
        if own[2] not in defined and search in defined:
            return _then_trained(defined[search])
    return files.find(what, name, named)


def _then_trained(search: Any) -> Callable[..., Algorithm]:
    def hybrid(
        *, generations: int | None = None, trainer: Algorithm = DEFAULT_TRAINER, **settings: Any
    ) -> Algorithm:
        return then_train(AlgorithmFactory.of(search).make(settings), trainer, generations)

    return hybrid
