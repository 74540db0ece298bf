"""Tables of estimates as text, Markdown and CSV, in which a user's label stays text."""

import re
from pathlib import Path

import pandas as pd

from hijax.analysis.statistics import Estimate, format_number
from hijax.core.spreadsheets import as_plain_text


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with every cell as a reader should see it. A column named "... (%)" holds shares."""
    return table.apply(lambda column: column.map(lambda cell: _text(cell, str(column.name))))


def as_markdown(table: pd.DataFrame) -> str:
    """`table` in Markdown, without its index."""
    rows = [list(table.columns), *as_text(table).to_numpy().tolist()]
    lines = [f"| {' | '.join(escape(cell) for cell in row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * table.shape[1] + "|", *lines[1:]])


def escape(text: object) -> str:
    """`text` on one line, with nothing in it that Markdown would read as a tag, link or cell."""
    line = " ".join(str(text).split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*|$]|(?<=\])[(\[]|(?<!\w)_", lambda match: f"&#{ord(match[0])};", line)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` at full precision, with three columns for each estimate."""
    columns = {}
    for name, column in table.items():
        if len(column) and isinstance(column.iloc[0], Estimate):
            scale = 100 if str(name).endswith("(%)") else 1
            for field, suffix in enumerate(("", ", low", ", high")):
                columns[f"{name}{suffix}"] = [scale * estimate[field] for estimate in column]
        else:
            columns[as_plain_text(str(name))] = [
                as_plain_text(c) if isinstance(c, str) else c for c in column
            ]
    pd.DataFrame(columns).to_csv(path, index=False)


def _text(cell: object, column: str) -> str:
    if isinstance(cell, Estimate) and column.endswith("(%)"):
        return f"{Estimate(*(100 * share for share in cell)):.1f}"
    if isinstance(cell, float):
        return format_number(cell)
    return f"{cell:,}" if type(cell) is int else f"{cell}"
