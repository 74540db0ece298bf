"""`hijax fit`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from hijax.cli import table_options as options
from hijax.errors import InputError


def fit(
    table: options.TablePath,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("model"),
    method: Annotated[str, typer.Option(help="auto, or an algorithm such as ga_bp.")] = "auto",
    hidden: Annotated[
        str | None, typer.Option(help="Hidden units, such as 10 or 16,8; or 'search'.")
    ] = None,
    members: Annotated[int | None, typer.Option(help="How many networks to average.")] = None,
    steps: Annotated[int | None, typer.Option(help="The most steps that each takes.")] = None,
    setting: Annotated[
        list[str] | None, typer.Option("--set", help="A setting, such as population=30.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="Decides the split and the weights.")
    ] = 0,
    target: options.Target = None,
    ignore: options.Ignore = None,
    text: options.Text = None,
    task: options.Task = None,
    test_fraction: options.TestFraction = 0.2,
    folds: options.Folds = None,
    group: options.Group = None,
    ordered: options.Ordered = False,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    variable: options.Variable = None,
    samples: options.SampleAxis = None,
) -> None:
    """Fit a model to a table, and report how well it predicts."""
    from hijax.tables.reading import ReadOptions, read_table
    from hijax.tables.samples import Roles, select_samples

    layers = hidden if hidden == "search" else options.hidden_layers(hidden)
    reading = ReadOptions(header_row, decimal, delimiter, encoding, sheet, variable or (), samples)
    cells = read_table(table, reading)
    rows = select_samples(cells, Roles(target or (), ignore or (), text or (), group, task))
    options.print_facts(rows.facts())

    # These take seconds to load, so a mistake in the table is reported first.
    from hijax.model import fitting, report
    from hijax.model.files import staged
    from hijax.model.method import Method
    from hijax.tables.splitting import Split

    chosen = Method(method, layers, members, steps, dict(map(_setting, setting or ())))
    with staged(out, keep=table) as folder:
        result = fitting.fit(rows, chosen, Split(test_fraction, folds, ordered), seed, None)
        fitting.write_fit(result, cells, folder)
        report.write_report(result, table.name, folder / "report.html")
    options.print_facts(report.fit_facts(result) | {"Scored on": [result.scored_on]})
    options.print_table(report.score_text(result))
    print(f"Wrote model.npz, metrics.json, predictions.csv and report.html to {out}")


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set must be like population=30, not {text!r}.")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name, value  # a bare word, such as roulette
