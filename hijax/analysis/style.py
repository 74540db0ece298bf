"""The look of every figure: colours safe for colour-blind readers, and text that stays text."""

import io
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

# Okabe and Ito's palette, then four of Tol's. Dashes tell the lines apart in grey print as well.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777"),
    *("#882255", "#999933", "#332288", "#44AA99"),
)
DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1)), (0, (3, 1, 1, 1, 1, 1)))
SETTINGS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.use_mathtext": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "lines.linewidth": 1.6,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "image.cmap": "viridis",
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@contextmanager
def styled() -> Iterator[None]:
    """Apply the style within a `with` block or a decorated function, and nowhere else."""
    with mpl.rc_context(SETTINGS):
        yield


def panels(columns: int = 1, rows: int = 1, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """A figure of a page's width or less, and its axes in reading order. Call it `styled`."""
    size = (5.2 if columns == 1 else 7.2, 0.6 + 2.7 * rows)
    figure = Figure(figsize=size, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def line_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The colour and dashes of each name, by its position."""
    styles = zip(names, itertools.cycle(COLOURS), itertools.cycle(DASHES))
    return {name: {"color": colour, "linestyle": dashes} for name, colour, dashes in styles}


def legend(figure: Figure) -> None:
    """One legend under the figure, naming each labelled line once."""
    lines = {
        str(line.get_label()): line
        for axes in figure.axes
        for line in axes.lines
        if not str(line.get_label()).startswith("_child")  # Matplotlib's name for no label.
    }
    characters = max(map(len, lines)) + 9
    most = max(1, int(15.5 * figure.get_figwidth() / characters))
    rows = math.ceil(len(lines) / most)
    figure.set_figheight(figure.get_figheight() + 0.19 * (rows - 1))
    figure.legend(
        lines.values(), lines, loc="outside lower center", ncols=math.ceil(len(lines) / rows)
    )


def log_scale(axes: Axes, which: str, ticks: int = 8) -> None:
    """Make the "x" or "y" axis logarithmic, with ticks in plain text."""
    axes.set(**{f"{which}scale": "log"})
    plain_log_ticks(getattr(axes, f"{which}axis"), ticks)


def plain_log_ticks(axis: Axis, ticks: int = 8) -> None:
    """Label a logarithmic axis without Matplotlib's mathematical text."""
    axis.set_major_locator(_LogLocator(numticks=ticks))
    axis.set_major_formatter(_LogFormatter())
    axis.set_minor_locator(ticker.NullLocator())


def save_figures(figures: Mapping[str, Figure], folder: Path) -> None:
    """Write each figure into `folder` as NAME.png and NAME.pdf."""
    folder.mkdir(parents=True, exist_ok=True)
    with styled():
        for name, figure in figures.items():
            # Through memory, since Matplotlib does not recover from a write that fails.
            png, pdf = io.BytesIO(), io.BytesIO()
            figure.savefig(png, format="png")
            figure.set_layout_engine("none")  # The layout is settled, and is slow to redo.
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
            (folder / f"{name}.png").write_bytes(png.getbuffer())
            (folder / f"{name}.pdf").write_bytes(pdf.getbuffer())


class _LogLocator(ticker.LogLocator):
    """Powers of ten, or round numbers where the axis spans too few of them."""

    def __call__(self) -> Any:
        low, high = _limits(self)
        if high < 6 * low:
            return [tick for tick in ticker.MaxNLocator(5).tick_values(low, high) if tick > 0]
        multiples = (1, 2, 5) if high < 100 * low else (1,)
        powers = ticker.LogLocator(subs=multiples, numticks=self.numticks)  # type: ignore[attr-defined]
        with np.errstate(over="ignore"):  # the tick beyond each end may be no float
            return [tick for tick in powers.tick_values(low, high) if 0 < tick < np.inf]


class _LogFormatter(ticker.Formatter):
    """Powers of ten with Unicode exponents, or plain numbers where the axis is short."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        low, high = _limits(self)
        if high < 100 * low:
            return f"{x:g}"
        return "10" + str(round(np.log10(x))).translate(_SUPERSCRIPTS)


def _limits(helper: Any) -> list[float]:
    return sorted(helper.axis.get_view_interval())
