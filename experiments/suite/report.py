"""The suite's results as Markdown tables and a figure."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from measure import OURS
from rivals import BASELINES, HYBRIDS, LM
from scipy.stats import gmean, norm

from hijax.analysis import style
from hijax.analysis.statistics import TAILS, Estimate, format_number
from hijax.analysis.tables import as_markdown

Records = dict[str, dict[str, Any]]
GROUPS = {"Gain on LM": [LM], "Gain on baselines": BASELINES, "Gain on hybrids": HYBRIDS}


def write(records: Records, out: Path) -> str:
    """Write report.md and the figure for the stages that have run, and return the report."""
    timed, ablated = ({n: r for n, r in records.items() if s in r} for s in ("timings", "ablation"))
    tables = {"Rivals' settings and restart periods": _plans(records)}
    if timed:
        tables["Expected wall time to target (ms)"] = _race(timed, "seconds", 1e3)
        tables["Expected cost to target (thousands of forward passes)"] = _race(timed, "cost", 1e-3)
        tables["Runs that reached the target"] = _solved(timed)
        style.save_figures({"suite": _figure(timed)}, out)
    if ablated:
        tables["Ablation: expected cost, relative to the whole method"] = _ablation(ablated)
    text = "\n\n".join(f"## {title}\n\n{as_markdown(table)}" for title, table in tables.items())
    if timed:
        text += f"\n\n{_sampling_error(timed)}"
    (out / "report.md").write_text(text + "\n", encoding="utf-8")
    return text


def _cell(value: float, is_bound: bool) -> str:
    return "≥ " * is_bound + format_number(value)


def _label(name: str, record: dict[str, Any]) -> str:
    return name + " †" * record["developed_on"]


def _halves(records: Records) -> dict[str, list[str]]:
    developed = [name for name, record in records.items() if record["developed_on"]]
    held_out = [name for name in records if name not in developed]
    halves = {"Development (†)": developed, "Held out": held_out, "All": list(records)}
    return halves if developed and held_out else {"All": list(records)}


def _mean_cell(ratios: list[tuple[float, bool]]) -> str:
    values, bounds = zip(*ratios, strict=True)
    return _cell(float(gmean(values)), any(bounds))


def _best(timings: Records, group: Any, unit: str) -> dict[str, Any]:
    return min((timings[name] for name in group), key=lambda measured: measured[unit])


def _gain(timings: Records, group: Any, unit: str) -> tuple[float, bool]:
    """The best of `group` over ours, and whether that is only a lower bound."""
    best = _best(timings, group, unit)
    return best[unit] / timings[OURS][unit], best["is_bound"]


def _sampling_error(records: Records) -> str:
    """The interval that the luck of seeds leaves on the overall gain in time."""
    timings = [record["timings"] for record in records.values()]
    gain = gmean([_gain(each, BASELINES, "seconds")[0] for each in timings])
    sides = [side for each in timings for side in (each[OURS], _best(each, BASELINES, "seconds"))]
    error = np.linalg.norm([side["relative_error"] for side in sides]) / len(timings)
    estimate = Estimate(gain, *gain * np.exp(norm.ppf(TAILS) * error))
    return f"The overall gain in time on the baselines, with its 95 % interval: {estimate}."


def _race(records: Records, unit: str, scale: float) -> pd.DataFrame:
    rows = [
        {"Problem": _label(name, record)}
        | {who: _cell(m[unit] * scale, m["is_bound"]) for who, m in record["timings"].items()}
        | {title: _cell(*_gain(record["timings"], g, unit)) for title, g in GROUPS.items()}
        for name, record in records.items()
    ]
    for half, names in _halves(records).items():
        means = {
            title: _mean_cell([_gain(records[name]["timings"], group, unit) for name in names])
            for title, group in GROUPS.items()
        }
        rows.append({"Problem": f"{half}, geometric mean", **means})
    return pd.DataFrame(rows).fillna("")


def _solved(records: Records) -> pd.DataFrame:
    return pd.DataFrame(
        {"Problem": _label(name, record)}
        | {who: f"{m['solved']}/{m['seeds']}" for who, m in record["timings"].items()}
        for name, record in records.items()
    )


def _plans(records: Records) -> pd.DataFrame:
    def described(plan: dict[str, Any]) -> str:
        return ", ".join(map(str, [*plan["settings"].values(), plan["period"] or "no period"]))

    return pd.DataFrame(
        {"Problem": _label(name, r), "Network": r["network"], "Target": r["target"]}
        | {who: described(r["plan"][who]) for who in BASELINES}
        for name, r in records.items()
    )


def _ablation(records: Records) -> pd.DataFrame:
    def ratio(name: str, variant: str) -> tuple[float, bool]:
        measured = records[name]["ablation"]
        whole = next(iter(measured.values()))
        return measured[variant]["cost"] / whole["cost"], measured[variant]["is_bound"]

    _, *variants = next(iter(records.values()))["ablation"]
    rows = [
        {"Problem": _label(name, record)} | {each: _cell(*ratio(name, each)) for each in variants}
        for name, record in records.items()
    ]
    for half, names in _halves(records).items():
        means = {each: _mean_cell([ratio(name, each) for name in names]) for each in variants}
        rows.append({"Problem": f"{half}, geometric mean", **means})
    return pd.DataFrame(rows)


@style.styled()
def _figure(records: Records) -> Figure:
    figure = Figure(figsize=(7.2, 1.3 + 0.3 * len(records)), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(records))
    groups = {name: [name] for name in BASELINES} | {"best of HI, GA-BP, PSO-BP": list(HYBRIDS)}
    marks = zip(groups.items(), style.COLOURS, "osD^v", np.linspace(-0.24, 0.24, 5), strict=False)
    for (label, group), colour, marker, shift in marks:
        gains, bounds = np.array(
            [_gain(r["timings"], group, "seconds") for r in records.values()]
        ).T
        axes.plot([], [], marker, color=colour, label=label)
        faces = np.where(bounds, "white", colour)
        axes.scatter(gains, places + shift, 22, faces, marker=marker, edgecolors=colour)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(places, [_label(name, record) for name, record in records.items()])
    axes.invert_yaxis()
    style.log_scale(axes, "x")
    dagger = "; †: developed on" * any(record["developed_on"] for record in records.values())
    axes.set_xlabel(f"Wall time to target over {OURS}'s (hollow: a lower bound{dagger})")
    style.legend(figure)
    return figure
