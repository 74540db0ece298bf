"""Race `memetic_lm` against its rivals on every problem, and write the tables and the figure.

python experiments/suite/run.py --data DIR --out runs/suite
"""

import json
from pathlib import Path
from typing import Annotated, Any

import measure
import report
import rivals
import typer
from cases import Case, cases

from hijax.core.errors import unknown_name

STAGES = ("plan", "timings", "ablation")


def _stage(stage: str, case: Case, record: dict[str, Any], seeds: int) -> Any:
    if stage == "plan":
        return rivals.plan(case)
    if stage == "timings":
        return measure.timings(case, record["plan"], seeds)
    return measure.ablation(case, seeds)


def main(
    out: Annotated[Path, typer.Option(help="Results already here are kept.")] = Path("runs/suite"),
    data: Annotated[Path | None, typer.Option(help="A folder with uci/NAME.csv.")] = None,
    seeds: Annotated[int, typer.Option(min=2)] = 100,
    developed: Annotated[bool, typer.Option(help="Add those it was developed on.")] = False,
    only: Annotated[list[str] | None, typer.Option(help="A problem's name.")] = None,
    stage: Annotated[list[str] | None, typer.Option(help=" or ".join(STAGES))] = None,
) -> None:
    suite, file = cases(data), out / "results.json"
    for kind, given, valid in [("problem", only, suite), ("stage", stage, STAGES)]:
        if unknown := set(given or ()) - set(valid):
            raise typer.BadParameter(str(unknown_name(kind, min(unknown), valid)))
    out.mkdir(parents=True, exist_ok=True)
    results = json.loads(file.read_text()) if file.exists() else {"version": 1, "problems": {}}
    for name in only or [name for name in suite if developed or not suite[name].developed_on]:
        case = suite[name]
        sizes = "-".join(map(str, case.problem.net.sizes))
        facts = {"network": sizes, "target": case.target, "developed_on": case.developed_on}
        record = results["problems"].setdefault(name, facts)
        for each in ("plan", *(stage or STAGES)):
            if each not in record:
                typer.echo(f"{name}: {each}", err=True)
                record[each] = _stage(each, case, record, seeds)
                file.write_text(json.dumps(results, indent=1))
    typer.echo(report.write(results["problems"], out))


if __name__ == "__main__":
    typer.run(main)
