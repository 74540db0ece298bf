"""`hijax predict`."""

import sys
from typing import Annotated

import typer

from hijax.cli import table_options as options


def predict(
    model: options.ModelPath,
    table: options.TablePath,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add each class's probability.")
    ] = False,
    by_position: Annotated[
        bool, typer.Option("--by-position", help="Match columns by their order, not their names.")
    ] = False,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    variable: options.Variable = None,
    samples: options.SampleAxis = None,
) -> None:
    """Print a table's rows as CSV, with a prediction for each."""
    from hijax.model.matching import layouts, match_columns
    from hijax.model.storage import load_model
    from hijax.tables.reading import ReadOptions, read_table
    from hijax.tables.writing import write_csv

    fitted = load_model(model)
    reading = ReadOptions(header_row, decimal, delimiter, encoding, sheet, variable or (), samples)
    cells = read_table(table, reading, widths=set(map(len, layouts(fitted))))
    inputs = match_columns(fitted, cells, by_position=by_position)
    added = fitted.as_columns(fitted.predict(inputs), probabilities)
    for note in (*cells.notes, *fitted.encoder.surprises(inputs)):
        print(f"hijax: {note}", file=sys.stderr)
    options.print_utf8()
    write_csv(cells, added, sys.stdout)
