"""A user's table as the problem of a study."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hijax.core import checks
from hijax.model.encoded import Encoded
from hijax.model.method import default_hidden, network
from hijax.problems.per_seed import PerSeed
from hijax.problems.problem import Problem
from hijax.tables.encoding import relearnt
from hijax.tables.reading import ReadOptions, read_table
from hijax.tables.samples import Roles, Samples, select_samples
from hijax.tables.scaling import min_max
from hijax.tables.splitting import Part, Split, count_units, units, validation_rows

Columns = str | int | Sequence[str | int]


def table_splits(
    file: str | Path,
    hidden: int | Sequence[int] | None = None,
    *,
    target: Columns = (),
    inputs: Columns = (),
    ignore: Columns = (),
    text: Columns = (),
    group: str | None = None,
    time: str | None = None,
    shuffle: bool = False,
    task: str | None = None,
    test_fraction: float = 0.2,
    validation_fraction: float = 0.0,
    penalty: float | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    sheet: str | Sequence[str] = (),
    cell_range: str | None = None,
    date_order: str | None = None,
) -> PerSeed:
    """A table as a problem for `run` or `sweep`, with a new split for each seed.

    Rows are held out as by `hijax fit`, so all seeds test on the latest if the rows have a time.
    What is left out, and any split but a plain random one, is logged to standard error.
    Inputs and targets are scaled to [-1, 1] by each split's training rows. The loss is the mean
    squared error on that scale, or the cross-entropy, and `test_loss` is the same on the test
    rows. The options that are not described here are those of `hijax fit`.

    Args:
        file: Any file that `hijax fit` reads.
        inputs: The columns of `--input`; `cell_range` is `--range`.
        hidden: The units of each hidden layer of tanh units.
        validation_fraction: The share of training rows that choose each run's weights instead.
        penalty: λ in the objective `loss + λ Σw²`.
    """
    checks.number("validation_fraction", validation_fraction, 0, 0.5)
    checks.positive("test_fraction", test_fraction)
    if penalty is not None:
        checks.number("penalty", penalty, low=0)
    written = header_row, decimal, delimiter, encoding, _names(sheet)
    table = read_table(file, ReadOptions(*written, cell_range=cell_range, date_order=date_order))
    roles = _names(target), _names(ignore), _names(text), group, task, _names(inputs)
    samples = select_samples(table, Roles(*roles, time, shuffle))
    # The whole table names the features, so that every split has the same network.
    layout, split = Encoded.learn(samples, min_max).encoder, Split(test_fraction)

    is_plain = samples.times is None and samples.groups is None
    held_out = [] if is_plain else ["held out: " + "; ".join(split.in_words(samples))]
    for line in (*samples.notes, *held_out):
        logging.getLogger("hijax").warning("%s: %s", Path(file).name, line)

    def parts(seed: int) -> tuple[Samples, Part, Samples]:
        training, test = map(samples.take, split.rows(samples, seed)[0])
        return training, validation_rows(training, validation_fraction, seed), test

    # Rows that stay together make splits differ in size, so each is padded to the most possible.
    training, part, test = parts(0)
    each = [*map(training.take, part), test]
    largest = np.sort(np.bincount(units(samples)))[::-1]
    sizes = [int(largest[: count_units(rows)].sum()) for rows in each]

    def of_seed(seed: int) -> Problem:
        training, part, test = parts(seed)
        encoder = relearnt(layout, training.inputs, min_max)
        data = Encoded(training, encoder, encoder.features(training.inputs), [], min_max)
        layers = default_hidden(samples, data.width) if hidden is None else hidden
        net = network(samples, data.width, layers)  # type: ignore[arg-type]
        test_rows = data.padded(net, test, encoder.features(test.inputs), sizes[2])
        return data.problem(net, part, sizes[:2]).replace(test=test_rows, penalty=penalty)

    return PerSeed(of_seed)


def _names(columns: Any) -> list[str]:
    return list(map(str, [columns] if isinstance(columns, str | int) else columns))
