"""Read a table from a MATLAB file's arrays."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymatreader import read_mat
from scipy import sparse

from hijax.core.errors import InputError, unknown_name
from hijax.tables.joining import joined, named_after
from hijax.tables.limits import check_shape
from hijax.tables.table import Table

PAIRS = [("input", "output"), ("inputs", "outputs"), ("inputs", "targets"), ("x", "y")]
PAIRS += [("p", "t"), ("x", "t")]


def read_matlab(
    path: Path, variables: Sequence[str], samples: str | None, widths: Collection[int]
) -> Table:
    """The table in one array, in an input array and an output array, or in vectors.

    Args:
        path: A `.mat` file of any version.
        variables: One array, the inputs and then the outputs, or vectors; empty to find them.
        samples: "rows" or "columns", or None to find where the samples lie.
        widths: The numbers of columns that the caller expects, if it knows.
    """
    try:
        stored = read_mat(path)
    except Exception as error:  # the parsers raise many types on a damaged file
        raise InputError(f"{path} is not a readable MATLAB file: {error}") from error
    found = {name: _as_array(value) for name, value in stored.items() if name[:2] != "__"}
    arrays = {name: array for name, array in found.items() if array is not None}
    names = _choose(arrays, variables, found.keys() - arrays.keys())
    chosen = [arrays[name] for name in names]
    if len(names) > 2 or (len(names) == 2 and not variables and not _pairs(names)):
        check_shape(len(chosen[0]), len(chosen))
        table = Table.from_data(dict(zip(names, chosen, strict=True)))
    else:
        blocks = _samples_in_rows(chosen, samples, widths)
        check_shape(len(blocks[0]), sum(block.shape[1] for block in blocks))
        parts = list(zip(names, map(Table.from_data, blocks), strict=True))
        table = joined(parts) if len(parts) == 2 else named_after(*parts[0])
    unused = [f"variable {name!r}: not used" for name in found if name not in names]
    return replace(table, notes=tuple(unused))


def _as_array(value: Any) -> NDArray[Any] | None:
    """A matrix or a vector of numbers or labels, however MATLAB stored it."""
    if sparse.issparse(value):
        check_shape(max(value.shape), min(value.shape))
        value = value.toarray().squeeze()
    if isinstance(value, list) and all(isinstance(item, str | int | float) for item in value):
        value = np.array(value)  # a cell array
    is_plain = isinstance(value, np.ndarray) and value.dtype.kind in "biufU"
    return value if is_plain and value.ndim <= 2 and value.size > 1 else None


def _pairs(names: Collection[str]) -> list[list[str]]:
    return [[a, b] for a in names for b in names if (a.lower(), b.lower()) in PAIRS]


def _choose(
    arrays: dict[str, NDArray[Any]], variables: Sequence[str], unreadable: Collection[str]
) -> list[str]:
    if not arrays:
        raise InputError(
            "The MATLAB file holds no real matrix. Save the inputs and outputs as plain arrays, "
            "or write a MATLAB table to CSV with writetable."
        )
    for name in variables:
        if name not in arrays:
            raise unknown_name("variable", name, arrays)
    names, pairs = list(dict.fromkeys(variables or arrays)), _pairs(arrays)
    if variables and len(names) <= 2:
        return names
    if not variables and len(pairs) == 1:
        return pairs[0]
    if len(names) == 1 and (lost := [p for p in _pairs([*names, *unreadable]) if p[0] in names]):
        raise InputError(
            f"The variable {lost[0][1]} is no matrix of numbers or labels. Save it as one, or "
            f"pass --variable {names[0]} if that array holds the whole table."
        )
    shapes = {arrays[name].shape for name in names}
    if len(names) == 1 or (len(shapes) == 1 and len(shapes.pop()) == 1):
        return names
    listed = ", ".join(f"{name} ({_size(array)})" for name, array in arrays.items())
    raise InputError(
        f"The MATLAB file holds {listed}. Choose with --variable INPUTS --variable OUTPUTS, "
        "with one --variable for an array that holds the whole table, or with one for each of "
        "several vectors of one length."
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


def _size(array: NDArray[Any]) -> str:
    return "×".join(map(str, array.shape))
