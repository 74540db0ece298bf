"""The options that the commands on a user's table share."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hijax.core.errors import InputError

if TYPE_CHECKING:
    from hijax.tables.samples import Samples
    from hijax.tables.table import Table

_file = functools.partial(typer.Option, rich_help_panel="Reading the file")
_columns = functools.partial(
    typer.Option, rich_help_panel="Columns, by name, number or range such as 4-40"
)
_split = functools.partial(typer.Option, rich_help_panel="Test rows")

TablePath = Annotated[Path, typer.Argument(help="CSV, TSV, whitespace text, Excel or .mat.")]
OutputsPath = Annotated[
    Path | None, typer.Argument(help="A second file that holds the targets.", show_default=False)
]
ModelPath = Annotated[Path, typer.Argument(help="A model.npz, or the folder that holds it.")]

TestFraction = Annotated[float, _split(help="The share of rows to hold out.")]
Folds = Annotated[int | None, _split(help="Cross-validate, then train on every row.")]
Ordered = Annotated[bool, _split("--ordered", help="Hold out in row order, not at random.")]


@dataclass(frozen=True)
class File:
    """The options of `ReadOptions`."""

    header_row: Annotated[int | None, _file(help="The header's row, or 0 for none.", min=0)] = None
    decimal: Annotated[str | None, _file(help="The decimal mark: . or ,")] = None
    delimiter: Annotated[str | None, _file(help="One of , ; | tab space")] = None
    encoding: Annotated[str | None, _file(help="A text file's encoding, such as big5.")] = None
    sheets: Annotated[
        list[str] | None,
        _file("--sheet", help="The sheet of a workbook; twice for inputs and outputs."),
    ] = None
    cell_range: Annotated[str | None, _file("--range", help="The table's cells: A1:C21.")] = None
    date_order: Annotated[str | None, _file(help="For 01/02/03: dmy, mdy or ymd.")] = None
    variables: Annotated[
        list[str] | None,
        _file("--variable", help="A .mat file's array; twice for inputs and outputs."),
    ] = None
    samples: Annotated[str | None, _file(help="A .mat file's samples: rows or columns.")] = None

    def read(
        self, path: Path, outputs: Path | None = None, widths: Collection[int] = ()
    ) -> "Table":
        from hijax.tables.reading import ReadOptions, read_table

        return read_table(path, ReadOptions(**_given(self)), outputs=outputs, widths=widths)


@dataclass(frozen=True)
class Columns:
    """The options of `Roles`."""

    targets: Annotated[
        list[str] | None,
        _columns("--target", help="The column to predict; repeatable.", show_default="last"),
    ] = None
    inputs: Annotated[
        list[str] | None,
        _columns("--input", help="A column to learn from; repeatable.", show_default="the others"),
    ] = None
    ignore: Annotated[list[str] | None, _columns(help="A column to leave out; repeatable.")] = None
    text: Annotated[list[str] | None, _columns(help="A column of categories; repeatable.")] = None
    task: Annotated[str | None, _columns(help="regression or classification.")] = None
    group: Annotated[str | None, _split(help="Keep rows together that agree in this column.")] = (
        None
    )
    time: Annotated[str | None, _split(help="Hold out the rows that are last in this column.")] = (
        None
    )
    shuffle: Annotated[bool, _split("--shuffle", help="Hold out at random, whatever the time.")] = (
        False
    )

    def select(self, table: "Table") -> "Samples":
        from hijax.tables.samples import Roles, select_samples

        return select_samples(table, Roles(**_given(self)))


def _given(options: File | Columns) -> dict[str, Any]:
    return {name: value for name, value in vars(options).items() if value is not None}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with its `File` and `Columns` spelt out as options, since typer has no groups."""
    parameters = dict(inspect.signature(command).parameters)
    groups = {
        name: p.annotation for name, p in parameters.items() if p.annotation in (File, Columns)
    }
    for name, group in groups.items():
        del parameters[name]
        parameters |= inspect.signature(group).parameters

    @functools.wraps(command)
    def spelt_out(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(*map(given.pop, inspect.signature(group).parameters))
        command(**given)

    spelt_out.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    return spelt_out


def hidden_layers(text: str | None) -> tuple[int, ...] | None:
    """The units of each layer, from text such as "16,8"."""
    try:
        return None if text is None else tuple(map(int, text.split(",")))
    except ValueError:
        raise InputError(
            f"--hidden must be like 10, or 16,8 for two layers, not {text!r}."
        ) from None
