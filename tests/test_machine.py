import pytest

import hijax
from hijax.core import machine

MIB = 2**20
VERSIONS = {
    "0::/job/task": ("job", "memory.max", "memory.current", "inactive_file"),
    "4:memory:/job/task": (
        "memory/job",
        *("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
    ),
}


@pytest.mark.parametrize("membership", VERSIONS)
def test_a_job_s_memory_limit_counts(membership, tmp_path, monkeypatch):
    job, limit, used, cached = VERSIONS[membership]
    for folder, most in ((tmp_path / job, 100 * MIB), (tmp_path / job / "task", "max")):
        folder.mkdir(parents=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / used).write_text(f"{70 * MIB}\n")
        (folder / "memory.stat").write_text(f"anon 1\n{cached} {10 * MIB}\n")
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n{membership}\n")
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "cgroup")
    with pytest.raises(hijax.InputError, match=r"about \d+\.\d MiB of memory, and 40\.0 MiB is"):
        hijax.run(hijax.bp(), hijax.problems.xor(), seeds=10_000)


@pytest.mark.parametrize("variable", ["SLURM_CPUS_PER_TASK", "LOKY_MAX_CPU_COUNT"])
def test_a_limit_on_cores_counts(variable, monkeypatch):
    monkeypatch.setenv(variable, "1")  # joblib reads the second where it reads a container's quota
    assert hijax.Hardware.find().threads == 1


def test_limits_are_written_as_whole_numbers():
    with pytest.raises(hijax.InputError, match=r"\[0, 2147483647\]"):
        hijax.run(hijax.bp(), hijax.problems.xor(), steps=2**31)
