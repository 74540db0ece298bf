"""Read a sweep file: TOML that names algorithms and problems, built in or the user's own."""

import difflib
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import optax
from jax.tree_util import Partial

from hijax.core import checks
from hijax.core.errors import InputError, unknown_name
from hijax.core.own_files import REFERENCE, OwnFiles
from hijax.studies.names import (
    HOLD_ALGORITHMS,
    NAMED_ALGORITHMS,
    OPTIMIZERS,
    SUITES,
    named_problems,
)
from hijax.sweeps.factories import AlgorithmFactory, ProblemFactory, check_names, find_algorithm
from hijax.sweeps.grid import numbered

KEYS = ("problem", "algorithm", "grid", "seeds", "steps", "target", "budget", "every", "dtype")
MAX_BYTES = 2**24


def read_sweep(path: Path) -> dict[str, Any]:
    """The arguments of `hijax.sweep` that a file stands for. It runs the Python files it names."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MiB, so it is not a sweep file.")
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    check_names("key", document, KEYS)
    if not isinstance(document.get("grid", {}), dict):
        raise InputError("grid must be a table: a line [grid], then a list for each setting.")
    grid = _flat(document.get("grid", {}))
    for key in ("problem", "algorithm", "seeds"):
        if key not in document:
            raise InputError(f"{path} must give {key}, above its first [table].")
    if misplaced := [key for key in grid if key in KEYS and not isinstance(grid[key], list)]:
        raise InputError(f"{misplaced[0]} is not part of the grid. Move it above [grid].")
    reader = _Reader(path.parent)
    return document | {
        "algorithm": reader.alternatives(document["algorithm"], reader.algorithm),
        "problem": reader.alternatives(_with_suites(document["problem"], grid), reader.problem),
        "grid": {key: reader.axis(key, values) for key, values in grid.items()},
    }


def _with_suites(problems: Any, grid: Mapping[str, Any]) -> Any:
    """The entries, with one for each function of any suite that is not given a single one."""
    entries, found = problems if isinstance(problems, list) else [problems], []
    for entry in entries:
        name, settings = _parts(entry)
        chosen = settings.get("function")
        is_gridded = not grid.keys().isdisjoint(["function", "problem.function"])
        if name not in SUITES or is_gridded or not isinstance(chosen, list | None):
            found.append(entry)
            continue
        letter, count = SUITES[name]
        given = entry if isinstance(entry, dict) else {"name": name}
        rest = {key: value for key, value in given.items() if key != "function"}
        suffix = f" of {_label(rest)}" if len(entries) > 1 or "label" in rest else ""
        numbers = range(1, count + 1) if chosen is None else chosen
        found += [rest | {"function": n, "label": f"{letter}{n}{suffix}"} for n in numbers]
    return problems if found == entries else found


def _flat(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `fitness.loss` as a table in a table. Here it is one key again."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict) and "name" not in value:
            flat |= {f"{key}.{inner}": each for inner, each in _flat(value).items()}
        else:
            flat[key] = value
    return flat


def _parts(entry: Any) -> tuple[str, dict[str, Any]]:
    """The name and the settings of an algorithm or a problem."""
    table = entry if isinstance(entry, dict) else {"name": entry}
    if "name" not in table and (near := difflib.get_close_matches("name", table, n=1)):
        raise unknown_name("key", near[0], ["name"])
    if not isinstance(table.get("name"), str):
        raise InputError(f'Expected a name, or a table with name = "...", not {entry!r}.')
    return table["name"], _flat({k: v for k, v in table.items() if k not in ("name", "label")})


def _label(value: Any) -> str:
    """What a result calls an entry: its label, or else its name and settings."""
    if isinstance(value, list):
        return f"[{', '.join(map(_label, value))}]"
    if not isinstance(value, dict):
        return str(value).rpartition(".py:")[2]
    name, settings = _parts(value)
    listed = ", ".join(f"{key}={_label(each)}" for key, each in settings.items())
    return str(value.get("label", f"{_label(name)}({listed})" if listed else _label(name)))


class _Reader:
    """Turns names into objects. Python files are relative to `folder`, and each runs once."""

    def __init__(self, folder: Path) -> None:
        self.files = OwnFiles(folder)
        self.problems = named_problems(folder)

    def alternatives(self, entries: Any, read: Callable[[Any], Any]) -> Any:
        if not isinstance(entries, list):
            return read(entries)
        return dict(zip(numbered(map(_label, entries)), map(read, entries), strict=True))

    def algorithm(self, entry: Any) -> AlgorithmFactory:
        source = find_algorithm(_parts(entry)[0], self.files, NAMED_ALGORITHMS)
        return AlgorithmFactory(AlgorithmFactory.of(source).function, self._settings(entry))

    def problem(self, entry: Any) -> ProblemFactory:
        source = self.files.find("problem", _parts(entry)[0], self.problems)
        return ProblemFactory(ProblemFactory.of(source).function, self._settings(entry))

    def axis(self, key: str, values: Any) -> Any:
        """A grid key's values, under their names where they stand for objects."""
        if not isinstance(values, list):
            return values
        objects = [self._value(key, value) for value in values]
        if objects == values:
            return values
        return dict(zip(numbered(map(_label, values)), objects, strict=True))

    def _settings(self, entry: Any) -> dict[str, Any]:
        return {key: self._value(key, value) for key, value in _parts(entry)[1].items()}

    def _value(self, key: str, value: Any) -> Any:
        setting = key.rpartition(".")[2]
        if isinstance(value, list):
            return [self._value(key, each) for each in value]
        if value == "none":  # TOML has no word for it
            return None
        if setting in HOLD_ALGORITHMS:
            return self.algorithm(value).make({})
        if isinstance(value, str) and REFERENCE.fullmatch(value):
            return self.files[value]
        if isinstance(value, dict) and REFERENCE.fullmatch(_parts(value)[0]):
            return Partial(self.files[value["name"]], **_parts(value)[1])
        if setting == "optimizer":
            checks.choice("optimizer", value, OPTIMIZERS)
            return getattr(optax, value)
        return value
