"""Real processes: killed, side by side, on several devices, and joined over loopback."""

import contextlib
import functools
import random
import signal
import socket
import time

import psutil
import pytest
import xarray as xr

import hijax
from hijax.sweeps.folder import Folder, locked


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.005)


def finish(*processes):
    outputs = [process.communicate(timeout=600)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes), outputs
    return outputs


def assert_same_runs(result, expected):
    xr.testing.assert_equal(result.draw, expected.draw)
    xr.testing.assert_allclose(result, expected, rtol=1e-12)


def test_a_killed_sweep_resumes_to_the_same_bits(
    assert_same, arguments, uninterrupted, begun, launch, files
):
    moments, chunks = random.Random(0), Folder.open(begun).chunks
    for turn, stop in enumerate((signal.SIGKILL, signal.SIGINT, signal.SIGKILL)):
        with contextlib.ExitStack() as held:
            # As if another command had the later chunks, so this one cannot finish unkilled.
            for chunk in chunks[7 * (turn + 1) :]:
                held.enter_context(locked(chunk.path, wait=True))
            before, process = files(begun), launch(begun)
            wait_until(functools.partial(lambda old: files(begun) != old, before), process)
            time.sleep(moments.uniform(0, 0.05))
            process.send_signal(stop)
            output = process.communicate(timeout=600)[0]
        assert "Traceback" not in output
        assert ("same command resumes" in output) == (stop == signal.SIGINT)
        assert before.items() < files(begun).items()
    before = files(begun)
    assert_same(hijax.sweep(**arguments, out=begun), uninterrupted)
    assert before.items() < files(begun).items()
    assert not list(begun.glob("*.partial"))


def test_two_commands_fill_one_new_folder(assert_same, uninterrupted, tmp_path, launch):
    whole, fewer = finish(launch(tmp_path), launch(tmp_path, "--seeds", "70", "--quiet"))
    assert "240 of 240 runs" in whole
    assert " of 140 runs" not in fewer
    assert_same(hijax.load(tmp_path), uninterrupted)


def test_three_devices_give_each_seed_its_stream(uninterrupted, tmp_path, launch):
    finish(launch(tmp_path, "--devices", "3"))
    assert {xr.load_dataset(path).attrs["devices"] for path in tmp_path.glob("*.nc")} == {3}
    assert_same_runs(hijax.load(tmp_path), uninterrupted)


@pytest.mark.parametrize("scheduler", [None, "slurm"])
def test_two_joined_processes_share_a_sweep(uninterrupted, tmp_path, launch, scheduler):
    for port in range(61440, 65536):  # those that Slurm's job number chooses among
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            break

    def start(rank):
        options = ["--scheduler", scheduler] if scheduler else ["--shard", f"{rank}/2"]
        task = {
            "JOB_ID": port - 61440,
            "STEP_NODELIST": "127.0.0.1",
            "NTASKS": 2,
            "PROCID": rank,
            "LOCALID": 0,
        }
        env = {f"SLURM_{name}": str(value) for name, value in task.items() if scheduler}
        options += [] if scheduler else ["--coordinator", f"127.0.0.1:{port}"]
        return launch(tmp_path, *options, env=env)

    processes = [start(0), start(1)]
    wait_until((tmp_path / "sweep.json").exists, processes[0])
    sockets = [each for p in processes for each in psutil.Process(p.pid).net_connections()]
    listening = [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]
    assert [(ip.removeprefix("::ffff:"), at) for ip, at in listening] == [("127.0.0.1", port)]
    assert all("holds 240 runs" in output for output in finish(*processes))
    assert_same_runs(hijax.load(tmp_path), uninterrupted)
