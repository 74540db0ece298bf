"""`hijax predict`."""

import sys
from typing import Annotated

import typer

from hijax.cli import table_options as options


@options.with_groups
def predict(
    model: options.ModelPath,
    table: options.TablePath,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add each class's probability.")
    ] = False,
    interval: Annotated[
        float | None, typer.Option(help="Add lower and upper, at a level such as 0.9.")
    ] = None,
    by_position: Annotated[
        bool, typer.Option("--by-position", help="Match columns by their order, not their names.")
    ] = False,
    *,
    file: options.File,
) -> None:
    """Print a table's rows as CSV, with a prediction for each."""
    from hijax.model.matching import layouts, match_columns
    from hijax.model.predictor import OUTSIDE
    from hijax.model.storage import load_model
    from hijax.tables.writing import write_csv

    fitted = load_model(model)
    cells = file.read(table, widths=set(map(len, layouts(fitted))))
    inputs = match_columns(fitted, cells, by_position=by_position)
    features = fitted.encoder.features(inputs)
    added = fitted.predictions(features, probabilities, interval)
    if (marks := fitted.outside(features)).any():
        added[OUTSIDE] = marks
    for note in (*cells.notes, *fitted.surprises(inputs, features)):
        print(f"hijax: {note}", file=sys.stderr)
    write_csv(cells, added, sys.stdout)
