"""`hijax sweep`."""

from pathlib import Path
from typing import Annotated

import typer


def sweep(
    file: Annotated[Path, typer.Argument(help="The sweep file, in TOML.")],
    out: Annotated[Path, typer.Option(help="The folder to fill, resume or extend.")],
    seeds: Annotated[
        int | None, typer.Option(help="How many seeds.", show_default="as in the file")
    ] = None,
    devices: Annotated[
        int | None,
        typer.Option(min=1, max=1024, help="How many local devices.", show_default="all"),
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Do share I of N, counted from 0 or from 1.")
    ] = None,
    coordinator: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Join the shards by jax.distributed, at shard 0."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Join a job's tasks by jax.distributed: slurm or ompi.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no progress.")] = False,
) -> None:
    """Run algorithms × settings × seeds into a folder. The same command resumes."""
    from hijax.studies.sweep_file import read_sweep
    from hijax.sweeps.cluster import start_devices
    from hijax.sweeps.load import shortfall
    from hijax.sweeps.sweep import Sweep

    # First, since a user's Python file may start JAX's back end.
    hardware, share = start_devices(devices, shard, coordinator, scheduler)
    arguments = read_sweep(file)
    if seeds is not None:
        arguments["seeds"] = seeds
    try:
        folder = Sweep(**arguments, shard=share, hardware=hardware).fill(out, progress=not quiet)
    except KeyboardInterrupt:
        typer.echo("hijax: Interrupted. The same command resumes.", err=True)
        raise
    finished = [chunk for chunk in folder.chunks if chunk.path.exists()]
    print(f"{out} holds {sum(chunk.runs for chunk in finished):,} runs.")
    missing = shortfall(folder, folder.chunks, finished)["missing"]
    print(missing or f"Compare them with: hijax report {out}")
