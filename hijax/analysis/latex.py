"""A study's results as a LaTeX table that needs no package, and in which a name stays text."""

import math

import numpy as np

from hijax.analysis.study import Study

MOST_COLUMNS, MOST_ROWS = 4, 24  # what fits on a page

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"*": "{*}", "-": "{-}"}
)

# Before \begin{document} it opens a document of its own, and ends that after the tables.
_FRAME = r"""% Written by hijax. Use \input{table} in a paper, or compile this file alone.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\hijaxend{}
\else
  \documentclass{article}\def\hijaxend{\end{document}}
  \AtBeginDocument{\pagestyle{empty}}\begin{document}
\fi
TABLES
\hijaxend
"""


def escape(text: object) -> str:
    """`text` on one line, with nothing in it that LaTeX would obey."""
    return " ".join(str(text).split()).translate(_ESCAPES)


def as_latex(study: Study) -> str:
    """Each problem's medians and interquartile ranges, in as many tables as a page's size needs."""
    methods = [study.leader, *(name for name in study.methods if name != study.leader)]
    problems = [each.problem for each in study.standings]
    cells = _cells(study)
    tables = [
        _table(study, names, {problem: [cells[problem, n] for n in names] for problem in rows})
        for names in _evenly(methods, MOST_COLUMNS)
        for rows in _evenly(problems, MOST_ROWS)
    ]
    return _FRAME.replace("TABLES", "\n".join(tables))


def _evenly(names: list[str], most: int) -> list[list[str]]:
    size = math.ceil(len(names) / math.ceil(len(names) / most))
    return [names[first : first + size] for first in range(0, len(names), size)]


def _cells(study: Study) -> dict[tuple[str, str], str]:
    medians, spreads = study.quantile(0.5), study.quantile(0.75) - study.quantile(0.25)
    cells = {}
    for (problem, name), median in medians.stack().items():
        text = _number(median, 2)
        text = rf"\textbf{{{text}}}" if median == medians.loc[problem].min() else text
        mark = (
            ""
            if name == study.leader
            else r" $" + ("=", "+", "-")[study.outcomes.loc[problem, name]] + "$"
        )
        cells[problem, name] = f"{text} ({_number(spreads.loc[problem, name], 0)}){mark}"
    return cells


def _number(value: float, decimals: int) -> str:
    return f"{value:.{decimals}e}".replace("-", "--") if np.isfinite(value) else r"$\infty$"


def _table(study: Study, names: list[str], rows: dict[str, list[str]]) -> str:
    def line(first: str, cells: list[str]) -> str:
        return " & ".join([first, *cells]) + r" \\"

    tallies = ["" if n == study.leader else "/".join(map(str, study.tally(n))) for n in names]
    heads = [rf"\parbox[b]{{2.4cm}}{{\raggedright {escape(name)}}}" for name in names]
    caption = (
        f"Median {study.measure} at equal cost, with its interquartile range; the lowest is bold. "
        f"A $+$ or $-$ says that {escape(study.leader)} is better or worse, by a rank-sum test at "
        r"the 5\,\% level with Holm's correction."
    )
    lines = [
        r"\begin{table}[p]\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption}}}\smallskip",
        rf"\makebox[\linewidth]{{\begin{{tabular}}{{{'l' * (1 + len(names))}}}\hline",
        line("Problem", heads) + r"\hline",
        *(line(escape(problem), cells) for problem, cells in rows.items()),
        r"\hline",
        line("$+$/$=$/$-$", tallies),
        line("Mean rank", [f"{study.ranks.mean[name]:.2f}" for name in names]) + r"\hline",
        r"\end{tabular}}\end{table}",
    ]
    return "\n".join(lines)
