"""What a user's own Python file defines, named as "file.py:name"."""

import functools
import re
import runpy
import sys
from pathlib import Path
from typing import Any

from hijax.core.errors import InputError, unknown_name

REFERENCE = re.compile(r"(.+\.py):(\w+)")


class OwnFiles:
    """Files relative to `folder`. Each runs once, when it is first named."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._run = folder, functools.cache(runpy.run_path)

    def names(self, file: str) -> dict[str, Any]:
        """All that a file defines."""
        path = (self.folder / file).resolve()
        if not path.is_file():
            raise InputError(f"There is no {path}. Give its path from {self.folder.resolve()}.")
        if str(path.parent) not in sys.path:  # so that it can import the files beside it
            sys.path.append(str(path.parent))
        return {name: each for name, each in self._run(str(path)).items() if name[:2] != "__"}

    def __getitem__(self, reference: str) -> Any:
        file, _, name = reference.rpartition(":")
        if name not in (defined := self.names(file)):
            raise unknown_name(f"name in {file}", name, defined)
        return defined[name]

    def find(self, what: str, name: str, built_in: Any) -> Any:
        """The `what` that is `built_in` under this name, or that the name refers to."""
        if name in built_in:
            return built_in[name]
        if name.endswith(".py"):
            raise InputError(f'Say what to take from {name}, as in "{name}:{what}".')
        if not REFERENCE.fullmatch(name):
            raise InputError(
                f'{unknown_name(what, name, built_in)} Or name your own: "file.py:name".'
            )
        return self[name]
