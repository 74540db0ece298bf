"""Run the scripts that the docs' console blocks name, at reduced size."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

ROOT = Path(__file__).parents[2]
SMALLER = {
    "experiments/benchmarks/shapes.py": "--shapes 1",
    "experiments/benchmarks/sweep.py grid": "--runs 200",
    "experiments/benchmarks/sweep.py scale": "--runs 20",
    "experiments/benchmarks/interfaces.py commands": "--size Small --only fit",
    "experiments/benchmarks/interfaces.py functions": "--size Small --only run(lm)",
    "experiments/benchmarks/scaling.py growth": "--only population",
    "experiments/benchmarks/scaling.py waits": "--only gwo",
}
TESTED_ELSEWHERE = (
    "pip install",  # by scripts/check itself, as are the other scripts/ commands
    "scripts/",
    "hijax sweep xor.toml --out /shared/xor --shard",  # on loopback, in test_processes.py
    "hijax bench",  # in test_bench.py
    "python experiments/benchmarks/gpu_kernels.py",  # in test_gpu_compiles.py
    "python experiments/suite/",  # in test_suite.py
    "python experiments/hybrids_on_tables.py",  # below
    "python experiments/benchmarks/against_mealpy.py",  # by hand, since mealpy needs NumPy 1
)


def test_no_console_command_is_left_out():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    lines = [
        line for page in pages for line in re.findall(r"(?m)^\$ (.+)", page.read_text("utf-8"))
    ]
    here = ("sbatch", *(f"python {script}" for script in SMALLER))
    assert len(lines) > len(here)
    assert [line for line in lines if not line.startswith(here + TESTED_ELSEWHERE)] == []


@pytest.mark.parametrize(("command", "options"), SMALLER.items())
def test_a_benchmark_prints_its_figures(command, options, tmp_path, capfd):
    script, *arguments = f"{command} {options}".split()
    done = subprocess.run([sys.executable, ROOT / script, *arguments], cwd=tmp_path)
    printed = capfd.readouterr()
    assert done.returncode == 0, printed.err
    assert re.search(r"\d\.\d", printed.out)


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ({"SLURM_ARRAY_TASK_ID": "3", "SLURM_ARRAY_TASK_COUNT": "8"}, "--shard 3/8"),
        ({}, "--scheduler slurm"),
    ],
)
def test_the_slurm_script_starts_its_share(task, options, tmp_path):
    for program in ("hijax", "srun"):
        (tmp_path / program).write_text('#!/bin/sh\necho "$@"\n')
        (tmp_path / program).chmod(0o755)
    command = ["bash", ROOT / "scripts/sweep.slurm", "xor.toml", "runs"]
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", **task}
    printed = subprocess.check_output(command, env=env, text=True)
    assert printed.endswith(f"sweep xor.toml --out runs {options}\n")


def test_the_study_of_hybrids_counts_a_table_s_win_only_where_the_pairs_show_it():
    study = runpy.run_path(str(ROOT / "experiments/hybrids_on_tables.py"))
    names, random = [*study["HYBRIDS"], "control"], np.random.default_rng(0)
    # Splits differ far more than methods do, so only a paired test can see the methods.
    rmse = np.exp(random.normal(0, 1, (3, 1, 30)) + random.normal(0, 1e-4, (3, len(names), 30)))
    rmse[:, 0] *= [[0.9], [0.9], [1 / 0.9]]
    rmse = xr.DataArray(rmse, {"algorithm": names}, ("problem", "algorithm", "seed"))
    first, *others = study["against"](rmse, "control")
    assert first == f"{0.9 ** (1 / 3):.3f} (2–1)"
    assert set(others) == {"1.000 (0–0)"}
