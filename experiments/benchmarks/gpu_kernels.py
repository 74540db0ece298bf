"""Compile for a GPU on a machine that has none, and count each step's kernels and memory.

scripts/cuda-compiler
python experiments/benchmarks/gpu_kernels.py CARD.txtpb [--out FILE.json]

CARD.txtpb is XLA's description of a card, from xla/backends/gpu/target_config/specs in its source.
"""

import argparse
import dataclasses
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

COMPILER = Path(__file__).parents[2] / ".cuda"
sys.path.append(str(COMPILER))
os.environ["JAX_PLATFORMS"] = "cpu"
# Polishing each kernel's machine code takes most of the time, and changes no count.
os.environ["XLA_FLAGS"] = (
    f"--xla_gpu_cuda_data_dir={COMPILER}/nvidia/cu13 --xla_gpu_disable_gpuasm_optimizations"
)

import jax
import numpy as np
from jax.experimental.topologies import get_topology_desc

import hijax
from hijax.algorithms import ALGORITHMS
from hijax.bench import ours, peers
from hijax.bench.workloads import BOTH, DOUBLE, EVOSAX, FIT, OPTAX, XOR, Workload
from hijax.engine import own_code
from hijax.engine.request import Stopping
from hijax.engine.schedule import Job, program_of

STEPS = 96
COUNTED = [
    Workload("pso", XOR, 4, 16384, STEPS, EVOSAX, 30),
    Workload("pso", FIT, 900, 4096, STEPS, EVOSAX, 30),
    Workload("pso", FIT, 900, 4096, STEPS, EVOSAX, 30, DOUBLE),
    Workload("ga", XOR, 4, 16384, STEPS, EVOSAX, 30),
    Workload("ga", FIT, 900, 4096, STEPS, EVOSAX, 30),
    Workload("bp", FIT, 900, 4096, STEPS, OPTAX),
    Workload("hi", FIT, 900, 4096, STEPS, BOTH, 20),
]
# Tiny products are what Triton fails on, and it takes only float32.
EVERY_ALGORITHM = [
    Workload("", XOR, 4, 1024, STEPS, ()),
    Workload("", FIT, 900, 64, STEPS, (), 1, DOUBLE),
]
NO_KERNEL = {"parameter", "get-tuple-element", "tuple", "constant", "bitcast", "opt-barrier"}


@dataclasses.dataclass
class Loop:
    """A compiled loop. `turns` is None if the host must be asked after each."""

    turns: int | None
    own: int
    branches: int
    inner: list["Loop"]

    @classmethod
    def within(cls, text: str, name: str = "main", turns: int | None = 1) -> "Loop":
        start = r"ENTRY %main[\w.]*" if name == "main" else "%" + re.escape(name)
        (body,) = re.findall(rf"(?ms)^{start} \(.*?\{{\n(.*?)^\}}", text)
        loop = cls(turns, 0, 0, [])
        for kind, rest in re.findall(r"= (?:\(.*?\)|\S+) ([\w-]+)\((.*)", body):
            if kind == "while":
                known = re.findall(r'known_trip_count":\{"n":"(\d+)', rest)
                (inner,) = re.findall(r"body=%([\w.-]+)", rest)
                loop.inner.append(cls.within(text, inner, int(known[0]) if known else None))
            loop.own += kind not in NO_KERNEL and kind != "while"
            loop.branches += kind == "conditional"
        return loop

    @property
    def kernels(self) -> int:
        """Those of one turn, inner loops included."""
        return self.own + sum(loop.kernels * (loop.turns or 1) for loop in self.inner)

    @property
    def asks_host(self) -> bool:
        return self.turns is None or bool(self.branches) or any(i.asks_host for i in self.inner)


def counts(compiled: Any, rows: int) -> dict[str, Any]:
    step = max(
        Loop.within(compiled.as_text()).inner, key=lambda loop: loop.kernels * (loop.turns or 1)
    )
    step = step.inner[0] if step.turns is None and step.inner else step
    over_rows = sum(loop.kernels * loop.turns for loop in step.inner if (loop.turns or 0) > 100)
    return {
        "kernels": step.kernels - over_rows,
        "kernels_a_row": over_rows / rows,
        "steps_without_host": 1 if step.asks_host else step.turns,
        "temporary_mib": compiled.memory_analysis().temp_size_in_bytes / 2**20,
    }


def by_run(workload: Workload, device: Any) -> Any:
    problem, dtype = ours.problem_of(workload), np.dtype(workload.dtype)
    algorithm = ours.algorithm_of(workload).prepare(problem, STEPS)
    hardware, zeros = hijax.Hardware.accelerator([device]), np.zeros(workload.seeds, np.uint32)
    code, limits = own_code.read(algorithm, problem, dtype), Stopping(STEPS).limits
    job = Job(
        code, [algorithm], [problem], zeros, zeros, zeros, limits, dtype, hardware, len(zeros)
    )
    return program_of(job, device).advance


def by_solve(workload: Workload, device: Any) -> Any:
    algorithm, problem = ours.algorithm_of(workload), ours.problem_of(workload)
    batched = jax.vmap(lambda key: hijax.solve(algorithm, problem, key, STEPS))
    return _compiled(batched, workload, device)


def by_peer(workload: Workload, device: Any) -> Any:
    peer: Any = peers.PEERS[workload.peers[0]][1](workload)
    data = tuple(jax.ShapeDtypeStruct(each.shape, workload.dtype) for each in workload.data())
    return _compiled(peer.batched, workload, device, data)


def _compiled(function: Any, workload: Workload, device: Any, *data: Any) -> Any:
    keys = jax.ShapeDtypeStruct((workload.seeds,), jax.random.key(0).dtype)
    there = jax.sharding.SingleDeviceSharding(device)
    return jax.jit(function, in_shardings=there).lower(keys, *data).compile()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("card", type=Path)
    parser.add_argument("--out", type=Path, help="a JSON file for the counts")
    options = parser.parse_args()
    card = options.card.read_text()
    (device,) = get_topology_desc(platform="cuda", target_config=card, topology="1x1x1").devices
    sides, rows = {"run": by_run, "solve": by_solve, "peer": by_peer}, {}
    print("| Workload | Kernels a step | And a row | Temporary MiB |\n|---|---|---|---|")
    for workload in COUNTED:
        with jax.enable_x64(workload.dtype == DOUBLE):
            row = {name: counts(by(workload, device), workload.rows) for name, by in sides.items()}
        rows[workload.name] = row
        forms = {"kernels": "d", "kernels_a_row": ".2g", "temporary_mib": ",.0f"}
        cells = [
            " / ".join(f"{s[key]:{form}}" for s in row.values()) for key, form in forms.items()
        ]
        print(f"| {workload.name} | {' | '.join(cells)} |", flush=True)
    every = [dataclasses.replace(w, algorithm=name) for name in ALGORITHMS for w in EVERY_ALGORITHM]
    compiled = [workload.name for workload in every if by_run(workload, device).as_text()]
    print(f"Cells are run / solve / peer. {len(compiled)} more programs compiled.")
    if options.out:
        options.out.write_text(json.dumps({"counts": rows, "compiled": compiled}, indent=1))


if __name__ == "__main__":
    main()
