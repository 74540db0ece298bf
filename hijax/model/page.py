"""A self-contained web page of tables and figures, in which a user's text stays text."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib import font_manager
from matplotlib.figure import Figure

from hijax.analysis.style import save_figures, styled

Facts = Mapping[str, Sequence[str]]
CHINESE_FONTS = ("Microsoft YaHei", "PingFang SC", "Hiragino Sans GB", "Noto Sans CJK SC", "SimHei")


@dataclass(frozen=True)
class Section:
    """A heading and a paragraph, over a figure, whose files are named `stem`, or a table."""

    title: str
    text: str
    figure: Figure | None = None
    stem: str = ""
    table: pd.DataFrame | None = None


@contextmanager
def drawing() -> Iterator[None]:
    """The style of every figure, with any font for Chinese names that is installed."""
    installed = set(font_manager.get_font_names()).intersection(CHINESE_FONTS)
    fonts = mpl.rc_context({"font.family": ["sans-serif", *sorted(installed)]})
    with styled(), fonts, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def write_page(
    folder: Path, title: str, facts: Facts, sections: Sequence[Section], verdict: str = ""
) -> None:
    """Write report.html, which loads nothing and runs nothing, and each figure as PNG and PDF."""
    save_figures({each.stem: each.figure for each in sections if each.figure}, folder)
    templates = jinja2.Environment(loader=jinja2.PackageLoader("hijax.model"), autoescape=True)
    templates.filters["as_image"] = _as_image
    parts = {"title": title, "verdict": verdict, "facts": facts, "sections": sections}
    page = templates.get_template("page.html").render(parts)
    (folder / "report.html").write_text(page.strip() + "\n", encoding="utf-8")


def _as_image(figure: Figure) -> str:
    """An SVG whose text the browser draws, with its own fonts for Chinese and other scripts."""
    svg = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hijax"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    # XML forbids control characters, and one in a label would blank the whole figure.
    text = svg.getvalue().translate(dict.fromkeys(range(32), " "))
    return "data:image/svg+xml;base64," + base64.b64encode(text.encode()).decode()
