"""`hijax bench`."""

import glob
import json
import secrets
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from hijax.cli.output import Output, Overwrite, figures
from hijax.core.errors import InputError


def bench(
    out: Annotated[Path, typer.Option(help="The JSON file. The figure goes beside it.")] = Path(
        "bench.json"
    ),
    only: Annotated[str, typer.Option(help="Time only the workloads whose name holds this.")] = "",
    repeats: Annotated[int, typer.Option(min=1, help="Timed calls of each side.")] = 5,
    shapes: Annotated[
        int, typer.Option(min=0, help="Time this many random shapes instead of the standard ones.")
    ] = 0,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Of those shapes.", show_default="random")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Time the standard workloads on this machine's device, beside the peers that are installed."""
    if out.suffix != ".json":
        raise InputError(f"--out must be a file like bench.json, not {out}.")
    output = Output(out.parent, map(glob.escape, [out.name, *figures(out.stem)]), overwrite)

    import jax

    from hijax.analysis.style import save_figures
    from hijax.bench import record
    from hijax.bench.measure import can_run, measure
    from hijax.bench.workloads import STANDARD, random_shapes

    jax.config.update("jax_enable_compilation_cache", False)  # compiling is part of what is timed
    seed = secrets.randbelow(10**6) if seed is None else seed
    workloads = random_shapes(shapes, seed) if shapes else STANDARD
    chosen = [w for w in workloads if only.casefold() in w.name.casefold() and can_run(w)]
    if not chosen:
        raise InputError(f"No workload's name holds {only!r}. One is {workloads[0].name!r}.")
    found: dict[str, Any] = record.setting() | {"shapes_seed": seed if shapes else None, "rows": []}
    with output.staged() as folder:
        print(f"| {' | '.join(record.HEADER)} |\n{'|---' * len(record.HEADER)}|")
        for workload in chosen:
            found["rows"].append(row := measure(workload, repeats))
            print(f"| {' | '.join(record.cells(row))} |", flush=True)
        (folder / out.name).write_text(json.dumps(found, indent=1) + "\n")
        save_figures({out.stem: record.figure(found)}, folder)
    print(f"Wrote {out} and {out.with_suffix('.png')}")
    wrong = [f"{row['workload']}: {each}" for row in found["rows"] for each in record.mistakes(row)]
    if wrong:
        print("hijax: These checks failed.", *wrong, sep="\n", file=sys.stderr)
        raise typer.Exit(1)
