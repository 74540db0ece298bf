"""What one paper's experiment found, and the folder that holds it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from hijax.analysis import style, tables
from hijax.core.files import staged
from hijax.papers.claims import Claim
from hijax.sweeps.store import save


@dataclass(frozen=True)
class Chapter:
    """A part of a report: Markdown text, then figures by their file names."""

    heading: str
    text: str
    figures: Mapping[str, Figure] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    """One paper's verdicts, the report that explains them, and the runs that they rest on."""

    title: str
    authors: str
    claims: list[Claim]
    sections: list[Chapter]
    runs: Mapping[str, xr.Dataset]

    def records(self) -> list[dict[str, object]]:
        """The claims as claims.json holds them."""
        return [
            {"claim": claim, "paper": f"{self.authors}: {paper}", **evidence._asdict()}
            | {"estimate": evidence.estimate._asdict()}
            for claim, paper, evidence in self.claims
        ]

    def markdown(self) -> str:
        """The text of report.md."""
        verdicts = pd.DataFrame(
            [(claim, paper, e.measured, e.verdict) for claim, paper, e in self.claims],
            columns=["Claim", "The paper", "Measured", "Verdict"],
        )
        parts = [f"# {self.title}: {self.authors}", tables.as_markdown(verdicts)]
        rules = dict.fromkeys(claim.evidence.rule for claim in self.claims)
        parts.append(" ".join([*rules, "Otherwise a claim is inconclusive."]))
        for section in self.sections:
            parts += [f"## {section.heading}", section.text]
            parts += [f"![{name}]({name}.png)" for name in section.figures]
        return "\n\n".join(parts) + "\n"

    def write(self, folder: str | Path) -> None:
        """Write report.md, claims.json, the figures, and the runs as runs/NAME.nc."""
        claims = json.dumps(self.records(), indent=2, allow_nan=False)
        with staged(Path(folder)) as scratch:
            (scratch / "runs").mkdir()
            for name, result in self.runs.items():
                save(result, scratch / "runs" / f"{re.sub(r'[^a-z0-9]+', '-', name.lower())}.nc")
            for section in self.sections:
                style.save_figures(section.figures, scratch)
            (scratch / "claims.json").write_text(claims + "\n", encoding="utf-8")
            (scratch / "report.md").write_text(self.markdown(), encoding="utf-8")


def group(runs: Mapping[str, xr.Dataset], setting: str) -> dict[str, xr.Dataset]:
    """The runs named "SETTING: METHOD", by method."""
    prefix = f"{setting}: "
    return {name.removeprefix(prefix): r for name, r in runs.items() if name.startswith(prefix)}
