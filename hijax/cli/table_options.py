"""What the commands on a user's table share: their options, and how they print."""

import io
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hijax.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def _option(panel: str, text: str, *names: str, **details: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **details)


_FILE, _COLUMNS, _SPLIT = "Reading the file", "Columns, by name or number", "Test rows"

TablePath = Annotated[Path, typer.Argument(help="CSV, TSV, whitespace text, Excel or .mat.")]
ModelPath = Annotated[Path, typer.Argument(help="A model.npz, or the folder that holds it.")]

HeaderRow = Annotated[int | None, _option(_FILE, "The header's row; 0 if there is none.", min=0)]
Decimal = Annotated[str | None, _option(_FILE, "The decimal mark: . or ,")]
Delimiter = Annotated[str | None, _option(_FILE, "One of , ; | tab space")]
Encoding = Annotated[str | None, _option(_FILE, "A text file's encoding, such as big5.")]
Sheet = Annotated[str | None, _option(_FILE, "The sheet of a workbook.")]
Variable = Annotated[
    list[str] | None, _option(_FILE, "A .mat file's array; twice for inputs and outputs.")
]
SampleAxis = Annotated[str | None, _option(_FILE, "A .mat file's samples: rows or columns.")]

Target = Annotated[
    list[str] | None, _option(_COLUMNS, "The column to predict; repeatable.", show_default="last")
]
Ignore = Annotated[list[str] | None, _option(_COLUMNS, "A column to leave out; repeatable.")]
Text = Annotated[list[str] | None, _option(_COLUMNS, "A column of categories; repeatable.")]
Task = Annotated[str | None, _option(_COLUMNS, "regression or classification.")]

TestFraction = Annotated[float, _option(_SPLIT, "The share of rows to hold out.")]
Folds = Annotated[int | None, _option(_SPLIT, "Cross-validate, then train on every row.")]
Group = Annotated[str | None, _option(_SPLIT, "Keep rows together that agree in this column.")]
Ordered = Annotated[bool, _option(_SPLIT, "Hold out in row order, not at random.", "--ordered")]


def hidden_layers(text: str | None) -> tuple[int, ...] | None:
    """The units of each layer, from text such as "16,8"."""
    try:
        return None if text is None else tuple(map(int, text.split(",")))
    except ValueError:
        raise InputError(
            f"--hidden must be like 10, or 16,8 for two layers, not {text!r}."
        ) from None


def print_utf8() -> None:
    """Let standard output carry any column name, whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")


def print_facts(facts: Mapping[str, Sequence[str]]) -> None:
    """Print each label beside its lines."""
    print_utf8()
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
