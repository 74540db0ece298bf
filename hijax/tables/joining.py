"""Make one table of inputs and outputs that came apart: two arrays, sheets or files."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hijax.core.errors import InputError
from hijax.tables.column import Column
from hijax.tables.limits import check_shape
from hijax.tables.table import Table, column_names


def joined(parts: list[tuple[str, Table]]) -> Table:
    """One table as it is, or the inputs beside the outputs. Each comes after its name."""
    if len(parts) == 1:
        return parts[0][1]
    (first, inputs), (second, outputs) = parts
    if len(inputs) != len(outputs):
        if inputs.has_header or outputs.has_header or len(inputs.names) != len(outputs.names):
            raise InputError(
                f"{first} has {len(inputs):,} rows and {second} has {len(outputs):,}, so they do "
                "not hold the same samples. Give each a row for every sample."
            )
        inputs, outputs = (Table.from_data(_matrix(each).T) for each in (inputs, outputs))
    inputs, outputs = named_after(first, inputs), named_after(second, outputs)
    if classes := _one_hot_classes(outputs):
        outputs = replace(outputs, columns={second: classes})
    names = column_names([*inputs.names, *outputs.names])
    check_shape(len(inputs), len(names))
    columns = [*inputs.columns.values(), *outputs.columns.values()]
    return replace(
        inputs,
        columns=dict(zip(names, columns, strict=True)),
        outputs=tuple(names[len(inputs.names) :]),
        notes=(*inputs.notes, *(f"{second}, {note}" for note in outputs.notes)),
    )


def named_after(source: str, table: Table) -> Table:
    """The table, with its columns named after their source unless it has a header."""
    if table.has_header:
        return table
    count = len(table.names)
    names = [source] if count == 1 else [f"{source} {i}" for i in range(1, count + 1)]
    return table.renamed(dict(zip(names, table.names, strict=True)))


def _one_hot_classes(outputs: Table) -> Column | None:
    """Each row's class, if the outputs mark one a row, as MATLAB's classifiers want them."""
    if len(outputs.names) < 2 or any(c.is_word.any() for c in outputs.columns.values()):
        return None
    marks = np.column_stack([column.values for column in outputs.columns.values()])
    if not (np.isin(marks, (0, 1)).all() and (marks.sum(axis=1) == 1).all()):
        return None
    if outputs.has_header:
        return Column.of_cells(np.array(outputs.names, object)[marks.argmax(axis=1)])
    return Column.of_values(marks.argmax(axis=1) + 1.0)


def _matrix(table: Table) -> NDArray[np.float64]:
    return np.column_stack([table.numbers(name) for name in table.names])
