"""`hijax report`."""

from pathlib import Path
from typing import Annotated

import typer

from hijax.cli.output import Output, Overwrite, figures
from hijax.cli.printing import print_table

MOST_PRINTED = 20
PRINTED = [
    *("Method", "Runs", "Median loss at equal cost", "Median test loss"),
    *("Solved (%)", "Expected cost to solve"),
]
GRIDS = [f"grid-{name}{end}" for name in ("loss", "solved", "cost") for end in ("", "-[0-9]*")]
OF_A_PROBLEM = [
    "summary.csv",
    "pairs.csv",
    "test-pairs.csv",
    *figures("convergence", "solved", *GRIDS),
]
OF_A_STUDY = [
    *("table.tex", "ranks.csv", "rank-pairs.csv", "medians.csv", "centre-bias.csv"),
    *figures("critical-difference", "boxes", "targets"),
]
FILES = [
    "report.md",
    *OF_A_STUDY,
    *OF_A_PROBLEM,
    *(f"problem-[0-9]*/{name}" for name in OF_A_PROBLEM),
]


def report(
    sweep: Annotated[Path, typer.Argument(help="A sweep's folder, or a saved result.")],
    out: Annotated[
        Path | None, typer.Option(help="The folder to write to.", show_default="SWEEP/report")
    ] = None,
    target: Annotated[
        float | None,
        typer.Option(help="The loss that counts as a success.", show_default="the sweep's"),
    ] = None,
    cost: Annotated[
        float | None,
        typer.Option(help="The cost to compare at.", show_default="the most that all were allowed"),
    ] = None,
    reference: Annotated[
        str | None,
        typer.Option(help="The method whose wins and losses are counted.", show_default="the best"),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Make tables and figures from a stored sweep, finished or not."""
    out = out or (sweep / "report" if sweep.is_dir() else sweep.with_name(f"{sweep.stem}-report"))
    output = Output(out, FILES, overwrite, source=sweep)

    from hijax.analysis.report import write_report
    from hijax.analysis.tables import as_text
    from hijax.sweeps.load import load

    result = load(sweep, weights=False, warn=False)
    with output.staged() as folder:
        parts = write_report(result, folder, target=target, cost=cost, reference=reference)
    if result.attrs.get("missing"):
        print(f"Unfinished: {result.attrs['missing']}\n")
    overall = [part for part in parts if part.problem is None]
    for problem, summary, notes in overall or parts:
        print(*filter(None, [problem, *notes]), sep="\n")
        if summary is not None:
            shown = summary.filter(PRINTED) if "Runs" in summary else summary
            print_table(as_text(shown.head(MOST_PRINTED)))
            hidden = len(summary) - MOST_PRINTED
            print(f"{hidden:,} more are in the report.\n" if hidden > 0 else "")
    print(f"Figures, tests and report: {out / 'report.md'}")
