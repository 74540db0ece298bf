"""`hijax fit`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from hijax.cli import table_options as options
from hijax.cli.output import Output, Overwrite, figures
from hijax.cli.printing import print_facts, print_table, readable
from hijax.core.errors import InputError

FILES = ("model.npz", "metrics.json", "predictions.csv", "report.html")
FIGURES = figures(
    "predicted-observed", "row-order", "residuals", "precision-recall", "importance", "convergence"
)


@options.with_groups
def fit(
    table: options.TablePath,
    outputs: options.OutputsPath = None,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("model"),
    method: Annotated[
        str, typer.Option(help="auto, an algorithm such as gwo_bp, or FILE.py:NAME.")
    ] = "auto",
    hidden: Annotated[
        str | None, typer.Option(help="Hidden units, such as 10 or 16,8; or 'search'.")
    ] = None,
    members: Annotated[int | None, typer.Option(help="The most networks of one kind.")] = None,
    steps: Annotated[int | None, typer.Option(help="The most steps that each takes.")] = None,
    setting: Annotated[
        list[str] | None, typer.Option("--set", help="A setting, such as population=30.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="Decides the split and the weights.")
    ] = 0,
    validation_fraction: Annotated[
        float, typer.Option(help="The share of training rows that choose a --method's weights.")
    ] = 0.15,
    test_fraction: options.TestFraction = 0.2,
    folds: options.Folds = None,
    ordered: options.Ordered = False,
    overwrite: Overwrite = False,
    *,
    columns: options.Columns,
    file: options.File,
) -> None:
    """Fit a model to a table, and report how well it predicts."""
    layers = hidden if hidden == "search" else options.hidden_layers(hidden)
    output = Output(out, [*FILES, *FIGURES], overwrite, source=table)
    cells = file.read(table, outputs)
    rows = columns.select(cells)

    from hijax.tables.facts import facts

    print_facts(facts(rows))

    # These take seconds to load, so a mistake in the table is reported first.
    from hijax.model import fitting, report
    from hijax.model.method import Method
    from hijax.tables.splitting import Split

    settings = dict(map(_setting, setting or ()))
    chosen = Method(method, layers, members, steps, settings, validation_fraction)
    split = Split(test_fraction, folds, ordered)
    print_facts({"Held out": split.in_words(rows)})
    with output.staged() as folder:
        result = fitting.fit(rows, chosen, split, seed, None)
        fitting.write_fit(result, cells, folder)
        report.write_report(result, readable(table), folder)
    print_facts(report.fit_facts(result))
    print_table(report.score_text(result))
    print(f"Wrote model.npz, metrics.json, predictions.csv, report.html and figures to {out}")


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set must be like population=30, not {text!r}.")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name, value  # a bare word, such as roulette
