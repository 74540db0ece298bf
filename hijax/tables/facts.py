"""Say what was read, and what in it the user should look at again."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hijax.tables.samples import Samples, listed
from hijax.tables.scaling import standard
from hijax.tables.spelling import fold, tidy

FORMULA_ROWS, FORMULA_COLUMNS = 2000, 200
EXACT = 1e-3  # of the target's deviation, which allows for the rounding of a file's digits


def facts(samples: Samples) -> dict[str, list[str]]:
    """What was read, as lines of text under their labels."""
    table = samples.inputs
    kinds = {name: table.kind(name) for name in table.names}
    inputs = [name if kind == "number" else f"{name} ({kind})" for name, kind in kinds.items()]
    read = f"{len(samples):,} rows and {len(samples.columns):,} columns, with "
    read += "a header" if table.has_header else "no header"
    classes = f" into {listed(samples.classes)}" if samples.classes else ""
    texts = {name: table.texts(name) for name, kind in kinds.items() if kind == "text"}
    texts[samples.targets[0]] = np.array(samples.classes, object)
    doubts = [
        *(_spelt_twice(*item) for item in texts.items()),
        _codes(samples),
        *_formulas(samples),
    ]
    return {
        "Read": [f"{read}, in {table.encoding}" if table.encoding else read],
        "Target": [listed(samples.targets)],
        "Task": [samples.task + classes],
        "Inputs": [listed(inputs)],
        "Dropped": list(samples.notes),
        "Check": list(filter(None, doubts)),
    }


def _spelt_twice(name: str, cells: NDArray[np.object_]) -> str | None:
    """A note on two values that may be one, typed in two ways. They may also be Aa and AA."""
    first: dict[str, str] = {}
    for cell in map(tidy, pd.unique(cells)[:1000]):
        if (other := first.setdefault(fold(cell), cell)) != cell:
            return f"column {name!r}: {other!r} and {cell!r} count as different values"
    return None


def _codes(samples: Samples) -> str | None:
    if len(samples.classes) < 3 or not all(c.lstrip("-").isdecimal() for c in samples.classes):
        return None
    return "the target's few numbers are taken as classes. For amounts, pass --task regression"


def _formulas(samples: Samples) -> list[str]:
    """A note on each target that is a weighted sum or a product of inputs, as a formula's is."""
    table = samples.inputs
    names = np.array([name for name in table.names if table.kind(name) == "number"], object)
    if samples.classes or not 0 < len(names) <= FORMULA_COLUMNS:
        return []
    rows = slice(None, None, len(samples) // FORMULA_ROWS + 1)
    x = np.column_stack([table.numbers(name)[rows] for name in names])
    is_whole = np.isfinite(x).all(axis=1)
    x, notes = x[is_whole], []
    for target, y in zip(samples.targets, samples.y[rows][is_whole].T, strict=True):
        form, terms = "a weighted sum", names[_exact_terms(x, y)]
        if not terms.size and (y > 0).all():
            positive = (x > 0).all(axis=0)
            form = "a product of powers"
            terms = names[positive][_exact_terms(np.log(x[:, positive]), np.log(y))]
        if terms.size:
            notes.append(
                f"{target!r} is exactly {form} of {listed(list(map(repr, terms)))}. If a formula "
                "made one of these columns from the others, the scores mean nothing"
            )
    return notes


def _exact_terms(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.intp]:
    """The columns of which `y` is a linear function; none if it is not one."""
    if not x.size or len(x) < x.shape[1] + 5:
        return np.zeros(0, np.intp)
    x, y = standard(x).apply(x), standard(y).apply(y)
    slopes = np.linalg.lstsq(x, y)[0]
    return np.flatnonzero((abs(slopes) > 10 * EXACT) & (np.std(y - x @ slopes) < EXACT))
