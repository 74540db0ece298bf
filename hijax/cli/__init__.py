"""The `hijax` command. Each subcommand has a file here, and loads its libraries when it runs."""

import sys

import typer

from hijax.cli.bench import bench
from hijax.cli.cache import use_compilation_cache
from hijax.cli.compare import compare
from hijax.cli.export import export
from hijax.cli.fit import fit
from hijax.cli.predict import predict
from hijax.cli.printing import print_utf8
from hijax.cli.report import report
from hijax.cli.reproduce import reproduce
from hijax.cli.sweep import sweep
from hijax.core.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for command in (reproduce, sweep, report, fit, predict, compare, export, bench):
    app.command()(command)


@app.callback()
def hijax() -> None:
    """Train small neural networks with genetic algorithms, swarms and backpropagation."""


def main() -> None:
    """Run the command line. A user's mistake exits with status 2 and one message."""
    use_compilation_cache()
    print_utf8()
    try:
        app(prog_name="hijax")
    except (InputError, OSError) as error:
        print(f"hijax: {error}", file=sys.stderr)
        sys.exit(2)
