"""The parts of the benchmark. Each prints a Markdown table as it goes, and returns its rows."""

import statistics
import subprocess
import sys
import time
from argparse import Namespace
from dataclasses import replace
from typing import Any

from measure import compare, measure
from workloads import EVOSAX, FIT, FIXED, Workload, random_shapes

Rows = list[dict[str, Any]]

SWARM = Workload("pso", FIT, 1000, 16, 100, 0, EVOSAX, 20)
SCALES = {
    "seeds": [replace(SWARM, seeds=n) for n in (4, 40, 400)],
    "steps": [replace(SWARM, steps=n) for n in (20, 200, 2000)],
    "population": [replace(SWARM, population=n) for n in (10, 100, 1000)],
    "rows": [replace(SWARM, rows=10**n, seeds=2, steps=20) for n in (3, 4, 5, 6)],
    "width": [replace(SWARM, sizes=(2, n, 1), seeds=4) for n in (4, 16, 64, 256)],
    "BP rows": [Workload("bp", FIT, 10**n, 4, 100, 0, ()) for n in (4, 5, 6)],
    "LM rows": [Workload("lm", FIT, 10**n, 2, 20, 0, (), dtype="float64") for n in (4, 5, 6)],
}

FIRST_RUN = """
import time, hijax
run, problem = hijax.run, hijax.problems.{problem}()
for _ in range(2):
    began = time.perf_counter()
    run(hijax.{algorithm}(), problem, seeds=20, steps=0)
    print(time.perf_counter() - began)
"""


def _line(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _header(*cells: str) -> None:
    print()
    _line(*cells)
    _line(*["---"] * len(cells))


def _duration(seconds: float) -> str:
    size, unit = next(
        step for step in ((1e-3, "ms"), (1e-6, "µs"), (0, "ns")) if seconds >= step[0]
    )
    return f"{seconds / (size or 1e-9):.3g} {unit}"


def _ratios(workloads: list[Workload], options: Namespace) -> Rows:
    _header("Workload", "Peer", "Time", "Ratio", "Target", "Compile (s)", "Peak (MiB)")
    rows = []
    for workload in workloads:
        if options.only in workload.name:
            rows.append(row := compare(workload, options.repeats))
            both = row["hijax"], row["peer"]
            _line(
                workload.name,
                row["peer"]["side"],
                " / ".join(_duration(statistics.median(side["per_unit"])) for side in both),
                f"**{row['ratio']:.3g}** ({row['low']:.3g}–{row['high']:.3g})",
                f"{workload.target:g}" + ", missed" * int(row["ratio"] < workload.target),
                " / ".join(f"{side['compile_seconds']:.1f}" for side in both),
                " / ".join(f"{side['peak_mib']:.0f}" for side in both),
            )
    return rows


def peers(options: Namespace) -> Rows:
    return _ratios(FIXED, options)


def random(options: Namespace) -> Rows:
    print(f"\nShapes drawn with --seed {options.seed}")
    return _ratios(random_shapes(options.shapes, options.seed), options)


def scaling(options: Namespace) -> Rows:
    _header("Varying", "Values", "Seconds", "Growth", "Peak (MiB)")
    rows = []
    for axis, workloads in SCALES.items():
        found = measure([("hijax", workload) for workload in workloads], min(options.repeats, 3))
        field = axis.split()[-1]
        values = [w.sizes[1] if field == "width" else getattr(w, field) for w in workloads]
        seconds, peaks = ([side[key] for side in found] for key in ("seconds", "peak_mib"))
        rows.append({"axis": axis, "values": values, "seconds": seconds, "peak_mib": peaks})
        _line(
            axis,
            " → ".join(f"{value:,}" for value in values),
            " → ".join(f"{value:.2g}" for value in seconds),
            ", ".join(f"{seconds[i + 1] / seconds[i]:.1f}×" for i in range(len(seconds) - 1)),
            " → ".join(f"{value:.0f}" for value in peaks),
        )
    return rows


def _python(*arguments: str) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True)
    return time.perf_counter() - began, done.stdout


def startup(options: Namespace) -> Rows:
    """Medians over new processes. A run of no steps compiles the whole loop."""
    _header("Call", "First (s)", "Again (s)")
    first = statistics.median(_python("-m", "hijax", "--help")[0] for _ in range(options.repeats))
    rows = [{"call": "hijax --help", "first": first}]
    _line("`hijax --help`", f"{first:.2f}", "")
    for algorithm in ("bp", "lm", "ga", "pso", "hi", "ga_bp", "pso_bp"):
        problem = "xor" if algorithm in ("bp", "ga", "hi") else "function_fit"
        code = FIRST_RUN.format(algorithm=algorithm, problem=problem)
        times = [map(float, _python("-c", code)[1].split()) for _ in range(3)]
        first, again = map(statistics.median, zip(*times, strict=True))
        rows.append({"call": algorithm, "first": first, "again": again})
        _line(f"`run({algorithm}(), {problem}())`", f"{first:.1f}", f"{again:.3f}")
    return rows


PARTS = {"peers": peers, "random": random, "scaling": scaling, "startup": startup}
