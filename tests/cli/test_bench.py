import dataclasses
import json

import jax
import numpy as np
import pytest

import hijax
from hijax.bench import measure, peers, record, workloads
from hijax.bench.workloads import STANDARD, Work, Workload
from hijax.cli import main

TINY = Workload("bp", (2, 3, 1), 20, 2, 3, ("optax",))

pytestmark = pytest.mark.usefixtures("hasty")


@pytest.fixture
def bench(monkeypatch, tmp_path):
    """The command on one tiny workload. It returns the exit status."""
    monkeypatch.setattr(workloads, "STANDARD", [TINY])
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr("sys.argv", ["hijax", "bench", "--repeats", "2", *arguments])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code

    yield command
    jax.config.update("jax_enable_compilation_cache", True)


def test_it_writes_the_ratios_the_setting_and_a_figure(bench, tmp_path, capsys):
    assert bench() == 0
    found = json.loads((tmp_path / "bench.json").read_text())
    (row,) = found["rows"]
    assert row["ratio"] == pytest.approx(
        np.median(np.divide(row["peer"]["turns"], row["hijax"]["turns"]))
    )
    assert found["versions"]["jax"] == jax.__version__
    assert (tmp_path / "bench.png").exists()
    assert TINY.name in capsys.readouterr().out
    assert bench() == 0  # its own files are replaced


def test_without_its_peer_a_workload_is_still_timed(bench, monkeypatch, capsys):
    monkeypatch.setitem(peers.PEERS, "optax", ("absent_package", None))
    assert bench() == 0
    assert "not installed" in capsys.readouterr().out


def test_a_wrong_loss_fails_the_command(bench, monkeypatch, capsys):
    monkeypatch.setattr(peers, "side_of", lambda *_: lambda: Work(1, np.zeros(TINY.dim), 7.0))
    assert bench() == 1
    assert "optax's loss is not that of its weights" in capsys.readouterr().err


def test_it_keeps_a_file_of_the_user_s_and_names_an_unknown_workload(bench, tmp_path, capsys):
    assert bench("--only", "nothing") == 2
    (tmp_path / "bench.json").write_text("{}")
    assert bench() == 2
    assert (tmp_path / "bench.json").read_text() == "{}"
    assert "--overwrite" in capsys.readouterr().err


PAIRS = {(peer, w.algorithm, w.in_flax): w for w in STANDARD for peer in w.peers}


@pytest.mark.parametrize(("key", "workload"), PAIRS.items(), ids=map(str, PAIRS))
def test_each_peer_reports_the_loss_of_its_weights(key, workload):
    small = dataclasses.replace(workload, seeds=1, steps=2, rows=min(workload.rows, 30))
    with jax.enable_x64(small.dtype == "float64"):
        work = peers.side_of(key[0], small)()
    assert work.loss == pytest.approx(small.loss(work.weights, small.data()), rel=1e-4)


def test_the_check_against_the_cpu_sees_a_kernel_that_is_wrong(monkeypatch):
    accelerator = dataclasses.replace(hijax.Hardware.accelerator(jax.devices()), workspace=2**27)
    assert measure.agrees_with_cpu(TINY, accelerator)
    monkeypatch.setattr("hijax.problems.rows.sum_and_gradient", lambda _, w, rows: (w.sum(), w))
    assert not measure.agrees_with_cpu(TINY, dataclasses.replace(accelerator, workspace=2**26))
    row = {"hijax": {"loss_is_right": True}, "peer": None, "agrees_with_cpu": False}
    assert record.mistakes(row) == ["hijax's losses differ from those on the CPU"]
