"""`hijax compare`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hijax.cli import table_options as options


def compare(
    table: options.TablePath,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("comparison"),
    method: Annotated[
        list[str] | None,
        typer.Option(
            help="An algorithm; repeatable.", show_default="bp, lm, ga_bp, pso_bp, hi, memetic_lm"
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs of each method, each on its own split.")] = 20,
    hidden: Annotated[str | None, typer.Option(help="Hidden units, such as 10 or 16,8.")] = None,
    budget: Annotated[float | None, typer.Option(help="Forward passes a run may spend.")] = None,
    validation_fraction: Annotated[
        float, typer.Option(help="The share of training rows that choose each run's weights.")
    ] = 0.15,
    target: options.Target = None,
    ignore: options.Ignore = None,
    text: options.Text = None,
    task: options.Task = None,
    test_fraction: options.TestFraction = 0.2,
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
    """Compare BP, LM, GA-BP, PSO-BP, HI and memetic LM on a table, at equal cost."""
    from hijax.tables.reading import ReadOptions, read_table
    from hijax.tables.samples import Roles, select_samples

    layers = options.hidden_layers(hidden)
    reading = ReadOptions(header_row, decimal, delimiter, encoding, sheet, variable or (), samples)
    roles = Roles(target or (), ignore or (), text or (), group, task)
    rows = select_samples(read_table(table, reading), roles)
    options.print_facts(rows.facts())

    from hijax.analysis.tables import as_text
    from hijax.model.contest import METHODS, run_contest
    from hijax.model.contest_report import write_contest
    from hijax.model.files import staged
    from hijax.tables.splitting import Split

    with staged(out, keep=table) as folder:
        contest = run_contest(
            rows,
            method or METHODS,
            seeds=seeds,
            hidden=layers,
            budget=budget,
            split=Split(test_fraction, ordered=ordered),
            validation_fraction=validation_fraction,
            on_start=lambda name: print(f"Running {name}", file=sys.stderr),
        )
        write_contest(contest, table.name, folder)
    options.print_facts(contest.facts)
    options.print_table(as_text(contest.summary()))
    print(f"Wrote report.html, the figures and the tables to {out}")
