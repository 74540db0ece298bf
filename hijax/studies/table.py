"""A user's table as the problem of a study."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hijax.core import checks
from hijax.core.errors import InputError
from hijax.model.method import default_hidden, network
from hijax.model.training import Encoded
from hijax.problems.per_seed import PerSeed
from hijax.problems.problem import Problem
from hijax.problems.rows import Rows
from hijax.tables.encoding import relearnt
from hijax.tables.reading import ReadOptions, read_table
from hijax.tables.samples import Roles, select_samples
from hijax.tables.scaling import min_max
from hijax.tables.splitting import Split

Columns = str | int | Sequence[str | int]


def table_splits(
    file: str | Path,
    hidden: int | Sequence[int] | None = None,
    *,
    target: Columns = (),
    ignore: Columns = (),
    text: Columns = (),
    group: str | None = None,
    task: str | None = None,
    test_fraction: float = 0.2,
    validation_fraction: float = 0.0,
    penalty: float | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> PerSeed:
    """A table as a problem for `run` or `sweep`, with a new random split for each seed.

    Inputs and targets are scaled to [-1, 1] by each split's training rows. The loss is the mean
    squared error on that scale, or the cross-entropy, and `test_loss` is the same on the test
    rows. The options that are not described here are those of `hijax fit`.

    Args:
        file: Any file that `hijax fit` reads.
        hidden: The units of each hidden layer of tanh units.
        validation_fraction: The share of training rows that choose each run's weights instead.
        penalty: λ in the objective `loss + λ Σw²`.
    """
    checks.number("validation_fraction", validation_fraction, 0, 0.5)
    checks.positive("test_fraction", test_fraction)
    if penalty is not None:
        checks.number("penalty", penalty, low=0)
    table = read_table(file, ReadOptions(header_row, decimal, delimiter, encoding, sheet))
    samples = select_samples(
        table, Roles(_names(target), _names(ignore), _names(text), group, task)
    )
    # The whole table names the features, so that every split has the same network.
    layout, split = Encoded.learn(samples, min_max).encoder, Split(test_fraction)
    # Splits by groups differ in size, so they are padded with rows that count for nothing.
    sizes = [len(samples) if group else len(rows) for rows in split.rows(samples, 0)[0]]
    set_aside = int(validation_fraction * len(split.rows(samples, 0)[0][0]))

    def of_seed(seed: int) -> Problem:
        training, test = map(samples.take, split.rows(samples, seed)[0])
        if set_aside >= len(training):
            raise InputError(f"Seed {seed} leaves no row to train on. Lower validation_fraction.")
        encoder = relearnt(layout, training.inputs, min_max)
        data = Encoded(training, encoder, encoder.features(training.inputs), [], min_max)
        layers = default_hidden(samples, data.width) if hidden is None else hidden
        net = network(samples, data.width, layers)  # type: ignore[arg-type]
        problem = data.problem(net, sizes[0] - set_aside, set_aside, np.random.default_rng(seed))

        padded = test.take(np.arange(sizes[1]) % len(test))
        x, y = encoder.features(padded.inputs), data.targets(padded)
        loss = problem.summary()["loss"]
        test_rows = Rows.checked(net, x, y, loss, np.arange(sizes[1]) < len(test))
        return problem.replace(test=test_rows, penalty=penalty)

    return PerSeed(of_seed)


def _names(columns: Any) -> list[str]:
    return list(map(str, [columns] if isinstance(columns, str | int) else columns))
