"""Tell a table from the notes beside it, and from other tables on the same sheet."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hijax.core.errors import InputError
from hijax.tables.numbers import parse_grid
from hijax.tables.sheet import Sheet

LEAST_ROWS = 3  # of numbers, for a block to be a table
SAMPLE_ROWS = 50
MOST_GAPS = 100  # more blank rows than this are a file's spacing


def only_table(sheet: Sheet, decimal: str) -> tuple[Sheet, list[str]]:
    """The sheet without its side notes, and a word on each. Several tables are refused."""
    main, others = _side_by_side(sheet)
    tables = _stacked(main, decimal) + [each for each in others if _is_table(each, decimal)]
    if len(tables) > 1:
        raise InputError(
            f"The file seems to hold several tables, in {', '.join(t.range for t in tables[:10])}. "
            f"Choose one as in --range {tables[0].range}, or read them as one with "
            f"--range {sheet.range}."
        )
    return main, [f"cells {other.range}: notes beside the table" for other in others]


def _side_by_side(sheet: Sheet) -> tuple[Sheet, list[Sheet]]:
    """The tall columns, and the short blocks that an empty column parts from them."""
    is_filled = sheet.cells != ""
    edges = np.flatnonzero(np.diff(is_filled.any(axis=0), prepend=False, append=False))
    spans = edges.reshape(-1, 2).tolist()
    heights = [is_filled[:, start:stop].any(axis=1).sum() for start, stop in spans]
    tall = [span for span, height in zip(spans, heights, strict=True) if 2 * height > max(heights)]
    first, last = tall[0][0], tall[-1][1]
    top = is_filled[:, last - 1].argmax()
    aside = [span for span in spans if not first <= span[0] < last]
    # A single column that has a heading is a sparse or an empty one of the table.
    if any(stop - start > 1 or not is_filled[top, start] for start, stop in aside):
        return sheet.between(first, last), [sheet.between(*span) for span in aside]
    headings = [tuple(sheet.cells[top, start:stop]) for start, stop in tall]
    if len(tall) > 1 and len(set(headings)) == 1 and len(set(headings[0])) > 1:
        return sheet.between(*tall[0]), [sheet.between(*span) for span in tall[1:]]
    return sheet, []


def _stacked(sheet: Sheet, decimal: str) -> list[Sheet]:
    """The sheet, cut at the blank rows after which another table begins."""
    gaps = np.flatnonzero(np.diff(sheet.rows) > 1) + 1
    if not 0 < len(gaps) <= MOST_GAPS:
        return [sheet]
    pieces = {a: sheet.take(slice(a, b)) for a, b in pairwise([0, *gaps, len(sheet.rows)])}
    widths = {a: (p.cells[:SAMPLE_ROWS] != "").sum(axis=1).max() for a, p in pieces.items()}
    starts = [
        start
        for start, piece in pieces.items()
        if 2 * widths[start] > max(widths.values()) and _is_table(piece, decimal)
    ]
    cuts = [b for a, b in pairwise(starts) if _differ(pieces[a], pieces[b], decimal)]
    return [sheet.take(slice(*ends)) for ends in pairwise([0, *cuts, None])]


def _is_table(block: Sheet, decimal: str) -> bool:
    values, _ = parse_grid(block.cells[:SAMPLE_ROWS], decimal)
    return int(np.sum(np.isfinite(values).sum(axis=1) > 1)) >= LEAST_ROWS


def _differ(upper: Sheet, lower: Sheet, decimal: str) -> bool:
    """Whether the lower block has a header, or numbers of another size in every column."""
    above, _ = parse_grid(upper.cells[-SAMPLE_ROWS:], decimal)
    below, is_word = parse_grid(lower.cells[:SAMPLE_ROWS], decimal)
    shared = np.isfinite(above).any(axis=0) & np.isfinite(below).any(axis=0)
    if is_word[0, shared].any() and not np.isfinite(below[0]).any():
        return True
    (low, high), (other_low, other_high) = _ends(above[:, shared]), _ends(below[:, shared])
    gap = np.maximum(low, other_low) - np.minimum(high, other_high)
    return bool((gap > 10 * np.minimum(high - low, other_high - other_low)).all())


def _ends(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.nanmin(values, axis=0), np.nanmax(values, axis=0)
