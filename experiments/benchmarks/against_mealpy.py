"""Time the animal searches beside mealpy's, which needs NumPy 1 and so a Python of its own.

python experiments/benchmarks/against_mealpy.py PYTHON
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np

from hijax.bench.measure import time_in_turn
from hijax.bench.ours import ours
from hijax.bench.workloads import BOUND, DOUBLE, Side, Work, Workload

THEIRS = {"gwo": "GWO.OriginalGWO", "woa": "WOA.OriginalWOA", "sparrow": "SSA.OriginalSSA"}
SERVER = """
import json, operator, sys
import mealpy, numpy as np

for line in sys.stdin:
    name, steps, population, bound, centre = json.loads(line)
    centre, calls = np.array(centre), []

    def rastrigin(x):
        calls.append(1)
        z = x - centre
        return np.sum(z**2 + 10 - 10 * np.cos(2 * np.pi * z))

    bounds = mealpy.FloatVar(lb=[-bound] * len(centre), ub=[bound] * len(centre))
    problem = {"obj_func": rastrigin, "bounds": bounds, "minmax": "min", "log_to": None}
    best = operator.attrgetter(name)(mealpy)(steps, population).solve(problem, seed=0)
    print(json.dumps([len(calls), best.solution.tolist(), best.target.fitness]), flush=True)
"""


def mealpy(server: subprocess.Popen, workload: Workload) -> Side:
    """On one seed, since it has no batch of them."""
    sizes = workload.steps, workload.population
    request = json.dumps([THEIRS[workload.algorithm], *sizes, BOUND, workload.data()[0].tolist()])

    def call() -> Work:
        print(request, file=server.stdin, flush=True)
        return Work(*json.loads(server.stdout.readline()))

    return call


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="an interpreter that has mealpy")
    command, pipe = [parser.parse_args().python, "-c", SERVER], subprocess.PIPE
    print("| Workload | µs an evaluation | Ratio |\n|---|---|---|")
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        for name in THEIRS:
            workload = Workload(name, (30,), 0, 64, 300, (), 30, DOUBLE)
            sides = {"hijax": ours(workload), "mealpy": mealpy(server, workload)}
            found = mine, theirs = time_in_turn(sides, workload, repeats=5)
            assert all(side["loss_is_right"] for side in found)
            times = " / ".join(f"{1e6 * side['seconds_per_unit']:.3g}" for side in found)
            ratio = np.median(np.divide(theirs["turns"], mine["turns"]))
            print(f"| {workload.name} | {times} | {ratio:.0f} |", flush=True)
