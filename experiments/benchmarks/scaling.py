"""How time and memory grow with a job's size, and how long a first run waits.

python experiments/benchmarks/scaling.py growth
python experiments/benchmarks/scaling.py waits
"""

import argparse
import json
import multiprocessing
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from command import peak_mib

from hijax.bench.workloads import DOUBLE, FIT, Workload

SWARM = Workload("pso", FIT, 1000, 16, 100, (), 20)
GROWING = {
    "PSO seeds": {n: replace(SWARM, seeds=n) for n in (40, 400, 4000)},
    "PSO steps": {n: replace(SWARM, steps=n) for n in (200, 2000, 20000)},
    "PSO population": {n: replace(SWARM, population=n) for n in (10, 100, 1000)},
    "PSO rows": {n: replace(SWARM, rows=n, seeds=2, steps=40) for n in (10**4, 10**5, 10**6)},
    "BP rows": {n: Workload("bp", FIT, n, 4, 100, ()) for n in (10**4, 10**5, 10**6)},
    "LM rows": {n: Workload("lm", FIT, n, 2, 20, (), 1, DOUBLE) for n in (10**4, 10**5, 10**6)},
}
ON_XOR = ("bp", "ga", "hi", "de", "cma_es", "gwo")
ON_FUNCTION_FIT = ("lm", "pso", "ga_bp", "pso_bp", "memetic_lm")


def warm_time_and_peak(workload: Workload) -> tuple[float, float]:
    from hijax.bench.ours import running

    call = running(workload)
    return statistics.median([seconds(call) for _ in range(4)][1:]), peak_mib()


def first_and_second(name: str) -> tuple[float, float]:
    import hijax

    problem = hijax.problems.xor() if name in ON_XOR else hijax.problems.function_fit()
    run, algorithm = hijax.run, getattr(hijax, name)()
    first, second = (seconds(lambda: run(algorithm, problem, seeds=20, steps=4)) for _ in range(2))
    return first, second


def seconds(call: Callable[[], Any]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def in_a_new_process(function: Callable[[Any], Any], argument: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, (argument,))


def growth(only: str) -> dict[str, Any]:
    print("| Varying | Values | Seconds | Growth | Peak (MiB) |\n|---|---|---|---|---|")
    found = {}
    for name, workloads in GROWING.items():
        if only in name:
            pairs = [in_a_new_process(warm_time_and_peak, each) for each in workloads.values()]
            times, peaks = zip(*pairs, strict=True)
            found[name] = {"values": list(workloads), "seconds": times, "peak_mib": peaks}
            cells = [
                " → ".join(f"{value:,}" for value in workloads),
                " → ".join(f"{value:.2g}" for value in times),
                ", ".join(f"{after / before:.1f}×" for before, after in pairwise(times)),
                " → ".join(f"{value:.0f}" for value in peaks),
            ]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return found


def waits(only: str) -> dict[str, Any]:
    print("| Algorithm | First run (s) | Second run (s) |\n|---|---|---|")
    found = {}
    for name in [name for name in (*ON_XOR, *ON_FUNCTION_FIT) if only in name]:
        pairs = [in_a_new_process(first_and_second, name) for _ in range(3)]
        first, second = found[name] = list(map(statistics.median, zip(*pairs, strict=True)))
        print(f"| `{name}` | {first:.2f} | {second:.3f} |", flush=True)
    return found


if __name__ == "__main__":
    parts = {"growth": growth, "waits": waits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--only", default="", help="only the rows whose name holds this")
    parser.add_argument("--out", type=Path, help="a JSON file for the figures")
    options = parser.parse_args()
    figures = parts[options.part](options.only)
    if options.out:
        options.out.write_text(json.dumps(figures, indent=1))
