"""`hijax compare`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hijax.cli import table_options as options
from hijax.cli.output import Output, Overwrite, figures
from hijax.cli.printing import print_facts, print_table, readable

TABLES = ("summary.csv", "pairs.csv", "scores.csv", "training.csv")
FILES = ("report.html", *TABLES, *figures("test-error", "convergence"))


@options.with_groups
def compare(
    table: options.TablePath,
    outputs: options.OutputsPath = None,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("comparison"),
    method: Annotated[
        list[str] | None,
        typer.Option(
            help="An algorithm such as gwo_bp, or FILE.py:NAME; repeatable.",
            show_default="bp, lm, ga_bp, pso_bp, hi, memetic_lm",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs of each method, each on its own split.")] = 20,
    hidden: Annotated[str | None, typer.Option(help="Hidden units, such as 10 or 16,8.")] = None,
    budget: Annotated[float | None, typer.Option(help="Forward passes a run may spend.")] = None,
    validation_fraction: Annotated[
        float, typer.Option(help="The share of training rows that choose each run's weights.")
    ] = 0.15,
    test_fraction: options.TestFraction = 0.2,
    ordered: options.Ordered = False,
    overwrite: Overwrite = False,
    *,
    columns: options.Columns,
    file: options.File,
) -> None:
    """Compare BP, LM, GA-BP, PSO-BP, HI and memetic LM on a table, at equal cost."""
    layers = options.hidden_layers(hidden)
    output = Output(out, FILES, overwrite, source=table)
    rows = columns.select(file.read(table, outputs))

    from hijax.tables.facts import facts

    print_facts(facts(rows))

    from hijax.analysis.tables import as_text
    from hijax.model.contest import METHODS, run_contest
    from hijax.model.contest_report import write_contest
    from hijax.tables.splitting import Split

    with output.staged() as folder:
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
        write_contest(contest, readable(table), folder)
    print_facts(contest.facts)
    print_table(as_text(contest.summary()))
    print(contest.verdict)
    print(f"Wrote report.html, the figures and the tables to {out}")
