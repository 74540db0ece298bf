"""The four papers' experiments: their set-up, claims and figures.

Each paper's module has `run(seeds)`, which returns its runs by name, and `findings(runs)`, which
draws the figures named in `FIGURES`.
"""

import importlib
from types import ModuleType

from hijax.core.errors import unknown_name

NAMES = ("xor", "learning-rate", "function-fit", "fog")


def paper(name: str) -> ModuleType:
    """The module of the paper with one of the `NAMES`."""
    if name not in NAMES:
        raise unknown_name("paper", name, NAMES)
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
