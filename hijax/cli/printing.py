"""How the commands print facts and tables."""

import io
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def print_utf8() -> None:
    """Let standard output carry any text, whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")


def readable(path: Path) -> str:
    """A file's name as text that can be written, even where the locale could not decode it."""
    return path.name.encode(errors="surrogateescape").decode(errors="replace")


def print_facts(facts: Mapping[str, Sequence[str]]) -> None:
    """Print each label beside its lines."""
    for label, lines in facts.items():
        for number, line in enumerate(lines):
            print(f"{'' if number else label:<9} {line}", flush=True)


def print_table(table: "pd.DataFrame") -> None:
    """Print a table of text, aligned for any script."""
    from rich.console import Console
    from rich.table import Table

    shown = Table(*table.columns, box=None, pad_edge=False)
    for row in table.to_numpy():
        shown.add_row(*row)
    Console(file=sys.stdout, markup=False, emoji=False, highlight=False, width=200).print(shown)
