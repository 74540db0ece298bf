"""Read a sweep file: TOML that names algorithms and problems, built in or the user's own."""

import difflib
import functools
import re
import runpy
import sys
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import optax
from jax.tree_util import Partial

from hijax.core import checks
from hijax.core.errors import InputError, unknown_name
from hijax.studies.names import HOLD_ALGORITHMS, NAMED_ALGORITHMS, NAMED_PROBLEMS, OPTIMIZERS
from hijax.sweeps.factories import AlgorithmFactory, ProblemFactory, check_names
from hijax.sweeps.grid import numbered

KEYS = ("problem", "algorithm", "grid", "seeds", "steps", "target", "budget", "every", "dtype")
MAX_BYTES = 2**24

OWN_CODE = re.compile(r"(.+\.py):(\w+)")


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
        "problem": reader.alternatives(document["problem"], reader.problem),
        "grid": {key: reader.axis(key, values) for key, values in grid.items()},
    }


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
        self.folder, self.run_file = folder, functools.cache(runpy.run_path)

    def alternatives(self, entries: Any, read: Callable[[Any], Any]) -> Any:
        if not isinstance(entries, list):
            return read(entries)
        return dict(zip(numbered(map(_label, entries)), map(read, entries), strict=True))

    def algorithm(self, entry: Any) -> AlgorithmFactory:
        source, settings = self._entry("algorithm", entry, NAMED_ALGORITHMS)
        return AlgorithmFactory(AlgorithmFactory.of(source).function, settings)

    def problem(self, entry: Any) -> ProblemFactory:
        source, settings = self._entry("problem", entry, NAMED_PROBLEMS)
        return ProblemFactory(ProblemFactory.of(source).function, settings)

    def axis(self, key: str, values: Any) -> Any:
        """A grid key's values, under their names where they stand for objects."""
        if not isinstance(values, list):
            return values
        objects = [self._value(key, value) for value in values]
        if objects == values:
            return values
        return dict(zip(numbered(map(_label, values)), objects, strict=True))

    def _entry(self, what: str, entry: Any, named: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        name, settings = _parts(entry)
        if name.endswith(".py"):
            raise InputError(f'Say what to take from {name}, as in "{name}:{what}".')
        if name not in named and not OWN_CODE.fullmatch(name):
            raise InputError(f'{unknown_name(what, name, named)} Or name your own: "file.py:name".')
        source = named[name] if name in named else self._own(name)
        return source, {key: self._value(key, value) for key, value in settings.items()}

    def _value(self, key: str, value: Any) -> Any:
        setting = key.rpartition(".")[2]
        if isinstance(value, list):
            return [self._value(key, each) for each in value]
        if value == "none":  # TOML has no word for it
            return None
        if setting in HOLD_ALGORITHMS:
            return self.algorithm(value).make({})
        if isinstance(value, str) and OWN_CODE.fullmatch(value):
            return self._own(value)
        if isinstance(value, dict) and OWN_CODE.fullmatch(_parts(value)[0]):
            return Partial(self._own(value["name"]), **_parts(value)[1])
        if setting == "optimizer":
            checks.choice("optimizer", value, OPTIMIZERS)
            return getattr(optax, value)
        return value

    def _own(self, reference: str) -> Any:
        file, _, name = reference.rpartition(":")
        path = (self.folder / file).resolve()
        if not path.is_file():
            raise InputError(f"There is no {path}. Give its path from the sweep file's folder.")
        if str(path.parent) not in sys.path:  # so that it can import the files beside it
            sys.path.append(str(path.parent))
        defined = self.run_file(str(path))
        check_names(f"name in {file}", [name], (each for each in defined if each[:2] != "__"))
        return defined[name]
