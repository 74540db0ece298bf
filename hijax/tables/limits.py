"""The largest table that is read. Each limit is checked before the work that it bounds."""

from hijax.core.errors import InputError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
MAX_EMPTY_CELLS = 5_000_000  # within the rectangle of a sheet that is nearly empty


def check_bytes(size: int) -> None:
    """Refuse a file that holds more than `MAX_BYTES`."""
    _check(size, MAX_BYTES, "bytes")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    _check(rows, MAX_ROWS, "rows")
    _check(columns, MAX_COLUMNS, "columns")
    _check(rows * columns, MAX_CELLS, "cells")


def check_features(rows: int, features: int) -> None:
    """Refuse a table that its categories would widen past the same limits."""
    _check(features, MAX_COLUMNS, "features once encoded")
    _check(rows * features, MAX_CELLS, "cells once encoded")


def _check(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(
            f"The table has {count:,} {unit}, and the limit is {limit:,}. "
            "Keep a sample of its rows, or fewer columns."
        )
