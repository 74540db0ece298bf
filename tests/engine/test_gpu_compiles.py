"""What XLA makes of our programs for a GPU. HIJAX_CARD names the file that describes the card."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hijax.algorithms import ALGORITHMS

SCRIPT = Path(__file__).parents[2] / "experiments/benchmarks/gpu_kernels.py"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    if "HIJAX_CARD" not in os.environ:
        pytest.skip("run scripts/cuda-compiler, and set HIJAX_CARD")
    out = tmp_path_factory.mktemp("gpu") / "counts.json"
    env = os.environ | {"JAX_ENABLE_COMPILATION_CACHE": "false"}
    subprocess.run(
        [sys.executable, SCRIPT, os.environ["HIJAX_CARD"], "--out", out], check=True, env=env
    )
    return json.loads(out.read_text())


@pytest.fixture(params=["run", "solve"])
def pairs(request, found):
    """By workload, our counts and the peer's."""
    return {name: (row[request.param], row["peer"]) for name, row in found["counts"].items()}


def test_every_algorithm_compiles_in_both_dtypes(found):
    for dtype in ("float32", "float64"):
        assert sum(name.endswith(dtype) for name in found["compiled"]) == len(ALGORITHMS)


def test_a_step_has_no_more_kernels_than_the_peer_s(pairs):
    assert {name.split(",")[0] for name in pairs} == {"GA", "PSO", "BP", "HI"}
    for name, (ours, peer) in pairs.items():
        assert name.startswith("HI") or 0 < ours["kernels"] <= peer["kernels"], name


def test_the_bp_operator_takes_at_most_a_kernel_a_row(pairs):
    ((ours, peer),) = (pair for name, pair in pairs.items() if name.startswith("HI"))
    assert 0 < ours["kernels_a_row"] <= 1 < peer["kernels_a_row"]


def test_the_host_is_asked_at_most_once_in_32_steps(pairs):
    assert min(ours["steps_without_host"] for ours, _ in pairs.values()) >= 32


def test_temporaries_are_small(pairs):
    for name, (ours, peer) in pairs.items():
        assert ours["temporary_mib"] <= min(peer["temporary_mib"], 256), name
