import dataclasses
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import hijax
from hijax.engine.hardware import Hardware
from hijax.studies.sweep_file import read_sweep

FILE = Path(__file__).with_name("walk.toml")


@pytest.fixture(scope="session")
def arguments():
    """Those of `hijax.sweep` for walk.toml. Every test shares their compile."""
    return read_sweep(FILE)


@pytest.fixture(scope="session")
def walk(arguments):
    return arguments["algorithm"].function


@pytest.fixture(scope="session")
def uninterrupted(arguments):
    return hijax.sweep(**arguments)


@pytest.fixture
def begun(arguments, tmp_path):
    """A folder that plans many small chunks, of which a twelfth are done."""
    two_cores = dataclasses.replace(Hardware.find(), threads=2)
    hijax.sweep(**arguments, out=tmp_path / "out", shard="0/12", hardware=two_cores)
    return tmp_path / "out"


@pytest.fixture
def files():
    """What tells whether a chunk was written again."""
    return lambda out: {p.name: (p.stat().st_ino, p.stat().st_mtime_ns) for p in out.glob("*.nc")}


@pytest.fixture
def launch():
    """Starts `hijax sweep walk.toml` as a process."""
    started = []

    def start(out, *options, env=None):
        inherited = {k: v for k, v in os.environ.items() if "proxy" not in k.lower()}
        command = [sys.executable, "-m", "hijax", "sweep", FILE, "--out", out, *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        # A shell's background job ignores Ctrl-C, and a child inherits that, but not a handler.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        started.append(subprocess.Popen(command, env=inherited | (env or {}), **pipes))
        signal.signal(signal.SIGINT, before)
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
