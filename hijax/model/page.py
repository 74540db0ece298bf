"""A self-contained web page of tables and figures, in which a user's text stays text."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from hijax.analysis.style import styled

Facts = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Section:
    """A heading and a paragraph, over a figure, a table of text or a bar for each name."""

    title: str
    text: str
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    bars: pd.Series | None = None


def write_page(path: Path, title: str, facts: Facts, sections: Sequence[Section]) -> None:
    """Write the page as one HTML file that loads nothing and runs nothing."""
    templates = jinja2.Environment(loader=jinja2.PackageLoader("hijax.model"), autoescape=True)
    templates.filters["as_image"] = _as_image
    page = templates.get_template("page.html").render(title=title, facts=facts, sections=sections)
    path.write_text(page.strip() + "\n", encoding="utf-8")


def _as_image(figure: Figure) -> str:
    """An SVG whose text the browser draws, with its own fonts for Chinese and other scripts."""
    svg = io.StringIO()
    settings = mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hijax"})
    with styled(), settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    # XML forbids control characters, and one in a label would blank the whole figure.
    text = svg.getvalue().translate(dict.fromkeys(range(32), " "))
    return "data:image/svg+xml;base64," + base64.b64encode(text.encode()).decode()
