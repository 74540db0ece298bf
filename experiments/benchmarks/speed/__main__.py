"""hijax beside its peers, on whatever device JAX finds. Needs the `bench` extra.

python experiments/benchmarks/speed [peers] [random] [scaling] [startup] --out results/speed
"""

import argparse
import importlib.metadata
import json
import os
import secrets
from pathlib import Path

import parts
from figures import draw

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=["peers", "random", "scaling", "startup"])
parser.add_argument("--out", type=Path, default=Path("results/speed"))
parser.add_argument("--repeats", type=int, default=7)
parser.add_argument("--only", default="", help="time only the workloads whose name holds this")
parser.add_argument("--shapes", type=int, default=10, help="how many random shapes to draw")
parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="of those shapes")
options = parser.parse_args()

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the sides share one card
options.out.mkdir(parents=True, exist_ok=True)
packages = ("hi-jax", "jax", "optax", "evosax", "optimistix", "scipy", "pygad")
setup = {"cores": os.cpu_count(), **{name: importlib.metadata.version(name) for name in packages}}
for name in options.parts:
    if name not in parts.PARTS:
        parser.error(f"choose parts from {', '.join(parts.PARTS)}")
    record = {**setup, "seed": options.seed, "rows": parts.PARTS[name](options)}
    (options.out / f"{name}.json").write_text(json.dumps(record, indent=1))
draw(options.out)
