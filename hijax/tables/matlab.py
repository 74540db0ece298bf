"""Read a table from a MATLAB file's arrays."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pymatreader import read_mat

from hijax.core.errors import InputError, unknown_name
from hijax.tables.limits import check_shape
from hijax.tables.table import Table

PAIRS = [("input", "output"), ("inputs", "outputs"), ("inputs", "targets"), ("x", "y")]
PAIRS += [("p", "t"), ("x", "t")]


def read_matlab(
    path: Path, variables: Sequence[str], samples: str | None, widths: Collection[int]
) -> Table:
    """The table in one array, or in an input array and an output array.

    Args:
        path: A `.mat` file of any version.
        variables: One array, or the inputs and then the outputs; empty to find them.
        samples: "rows" or "columns", or None to find where the samples lie.
        widths: The numbers of columns that the caller expects, if it knows.
    """
    try:
        stored = read_mat(path)
    except Exception as error:  # the parsers raise many types on a damaged file
        raise InputError(f"{path} is not a readable MATLAB file: {error}") from error
    arrays = {name: np.asarray(value) for name, value in stored.items() if _is_table(name, value)}
    names = _choose(arrays, variables)
    blocks = _samples_in_rows([arrays[name] for name in names], samples, widths)
    if len(blocks) == 2 and _is_one_hot(blocks[1]):
        blocks[1] = blocks[1].argmax(axis=1, keepdims=True) + 1
    check_shape(len(blocks[0]), sum(block.shape[1] for block in blocks))

    frames = [
        pd.DataFrame(block, columns=_column_names(name, block.shape[1]))
        for name, block in zip(names, blocks, strict=True)
    ]
    outputs = tuple(frames[1].columns) if len(frames) == 2 else ()
    return replace(Table.from_data(pd.concat(frames, axis=1)), has_header=False, outputs=outputs)


def _is_table(name: str, value: Any) -> bool:
    if isinstance(value, list) and not name.startswith("__"):  # a cell array of labels
        return len(value) > 1 and all(isinstance(item, str) for item in value)
    is_real = isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
    return is_real and value.ndim <= 2 and value.size > 1


def _choose(arrays: dict[str, NDArray[Any]], variables: Sequence[str]) -> list[str]:
    if not arrays:
        raise InputError(
            "The MATLAB file holds no real matrix. Save the inputs and outputs as plain arrays, "
            "or write a MATLAB table to CSV with writetable."
        )
    for name in variables:
        if name not in arrays:
            raise unknown_name("variable", name, arrays)
    if len(set(variables)) in (1, 2):
        return list(dict.fromkeys(variables))
    pairs = [[a, b] for a in arrays for b in arrays if (a.lower(), b.lower()) in PAIRS]
    if not variables and (len(pairs) == 1 or len(arrays) == 1):
        return pairs[0] if pairs else list(arrays)
    listed = ", ".join(f"{name} ({_size(array)})" for name, array in arrays.items())
    raise InputError(
        f"The MATLAB file holds {listed}. Choose with --variable INPUTS --variable OUTPUTS, "
        "or with one --variable for an array that holds the whole table."
    )


def _samples_in_rows(
    arrays: list[NDArray[Any]], samples: str | None, widths: Collection[int]
) -> list[NDArray[Any]]:
    """The arrays, turned so that the length that they share runs down the rows."""
    sizes = " and ".join(map(_size, arrays))
    arrays = [array.reshape(len(array), -1) for array in arrays]  # vectors come squeezed
    first = arrays[0]
    if samples and 1 not in first.shape:
        turns = [first if samples == "rows" else first.T]
    elif len(arrays) == 2:
        turns = [
            turn for turn in (first, first.T) if len(turn) in arrays[1].shape and len(turn) > 1
        ]
    else:
        turns = [turn for turn in (first, first.T) if turn.shape[1] in widths]
        turns = turns or ([first] if len(first) > first.shape[1] else [first, first.T])
    if len(turns) > 1:
        raise InputError(
            f"The samples of {sizes} could lie either way. "
            "Choose with --samples rows or --samples columns."
        )
    if not turns or len(turns[0]) not in arrays[-1].shape:
        raise InputError(f"The arrays are {sizes}, so they do not hold the same samples.")
    inputs = turns[0]

    def turned_alike(outputs: NDArray[Any]) -> NDArray[Any]:
        alike = outputs if inputs is first else outputs.T
        return alike if len(alike) == len(inputs) else alike.T

    return [inputs, *map(turned_alike, arrays[1:])]


def _is_one_hot(block: NDArray[Any]) -> bool:
    """Whether the outputs mark one class a sample, as MATLAB's classifiers want them."""
    if block.shape[1] < 2 or block.dtype.kind not in "biuf":
        return False
    return bool(np.isin(block, (0, 1)).all() and (block.sum(axis=1) == 1).all())


def _column_names(variable: str, count: int) -> list[str]:
    return [variable] if count == 1 else [f"{variable} {i}" for i in range(1, count + 1)]


def _size(array: NDArray[Any]) -> str:
    return "×".join(map(str, array.shape))
