"""`hijax reproduce`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hijax.cli.output import Output, Overwrite, figures

FILES = ("report.md", "claims.json", "runs/*.nc")


def reproduce(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PAPER]...",
            help="Any of xor, learning-rate, function-fit and fog.",
            show_default="all four",
        ),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(min=1, help="Runs of each method.", show_default="256, 1,024, 20 and 20"),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("results"),
    overwrite: Overwrite = False,
) -> None:
    """Run the papers' experiments, draw their figures and judge their claims."""
    from hijax import papers

    chosen = {name: papers.paper(name) for name in names or papers.NAMES}
    outputs = {
        name: Output(out / name, [*FILES, *figures(*paper.FIGURES)], overwrite)
        for name, paper in chosen.items()
    }
    for name in chosen:  # An unwritable folder should fail before the runs, not after.
        (out / name).mkdir(parents=True, exist_ok=True)
    for name, paper in chosen.items():
        print(f"Running {name} with {seeds or paper.SEEDS:,} seeds", file=sys.stderr)
        with outputs[name].staged() as folder:
            findings = paper.findings(paper.run(seeds or paper.SEEDS))
            findings.write(folder)
        print(f"{findings.title}: {findings.authors}")
        for claim, _, evidence in findings.claims:
            print(f"  {evidence.verdict:<13}{claim}\n{'':<15}{evidence.measured}")
        print(f"  Figures and report: {out / name / 'report.md'}\n", flush=True)
