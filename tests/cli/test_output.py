"""No command replaces a file that hijax did not write, and none leaves half of one."""

import errno
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hijax import InputError
from hijax.cli import app

TESTS = Path(__file__).parents[1]
CLEAN, MODEL = TESTS / "tables/forms/clean.csv", TESTS / "model/format-1"
COMMANDS = {
    "fit": ["fit", CLEAN, "--hidden", 4, "--members", 2, "--steps", 20, "--out", "fit"],
    "compare": [
        "compare",
        CLEAN,
        "--method",
        "bp",
        "--seeds",
        2,
        "--budget",
        50,
        "--out",
        "compare",
    ],
    "report": ["report", TESTS / "released/bits", "--out", "report"],
    "reproduce": ["reproduce", "learning-rate", "--seeds", 2, "--out", "reproduce"],
    "numpy": ["export", MODEL, "--to", "numpy", "--out", "fit/model.py"],
    "onnx": ["export", MODEL, "--to", "onnx", "--out", "fit/model.onnx"],
    "mat": ["export", MODEL, "--to", "mat", "--out", "fit/model.mat"],
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hijax(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def process(*arguments, **variables):
    command = [
        sys.executable,
        "-m",
        "hijax",
        *(a if isinstance(a, bytes) else str(a) for a in arguments),
    ]
    return subprocess.run(command, capture_output=True, env=os.environ | variables)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", COMMANDS)
def test_it_replaces_its_own_files_and_the_release_s_but_none_of_the_user_s(name, compiles):
    with zipfile.ZipFile(TESTS / "released/outputs.zip") as released:
        released.extractall()
    written_before = {path: path.stat().st_mtime_ns for path in contents()}
    hijax(*COMMANDS[name])
    written = [p for p in contents() if p.stat().st_mtime_ns != written_before.get(p)]
    written = [path for path in written if not path.name.startswith(".")]
    assert written

    compiles.clear()
    for path in written:
        ours = path.read_bytes()
        path.write_bytes(b"mine" if path.suffix in (".onnx", ".mat") else ours + b"# my note")
        before = contents()
        with pytest.raises(InputError, match=f"{path.name}.*--overwrite"):
            hijax(*COMMANDS[name])
        assert contents() == before
        path.write_bytes(ours)
    assert not compiles
    hijax(*COMMANDS[name])


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("fit", "fit/report.html"),
        ("compare", "compare/summary.csv"),
        ("compare", "compare/convergence.png"),
        ("report", "report/problem-2/summary.csv"),
        ("reproduce", "reproduce/learning-rate/report.md"),
        ("numpy", "fit/model.py"),
        ("mat", "fit/hijax_predict.m"),
    ],
)
def test_a_user_s_file_is_refused_before_any_work(name, file, compiles):
    Path(file).parent.mkdir(parents=True)
    Path(file).write_text("Method, made with Matplotlib")
    before = contents()
    with pytest.raises(InputError, match="not hijax's"):
        hijax(*COMMANDS[name])
    assert (contents(), compiles) == (before, [])


def test_overwrite_replaces_a_user_s_file():
    Path("data.csv").write_text("1,2")
    with pytest.raises(InputError, match="--overwrite"):
        hijax("export", MODEL, "--to", "numpy", "--out", "data.csv")
    hijax("export", MODEL, "--to", "numpy", "--out", "data.csv", "--overwrite")
    assert "def predict" in Path("data.csv").read_text()


def test_a_full_disk_leaves_the_earlier_report_whole(monkeypatch):
    def full(self, *arguments, **options):
        self.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    saved = TESTS / "released/lm.nc"
    hijax("report", saved, "--out", "report", "--target", 0.5)
    before = contents()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", full)
        with pytest.raises(InputError, match="No space left"):
            hijax("report", saved, "--out", "report")
    assert contents() == before
    hijax("report", saved, "--out", "report")
    assert not Path("report/solved.png").exists()  # it would belong to another target


def test_what_a_killed_command_left_is_cleared_but_not_a_living_one_s():
    from hijax.core.files import staged

    for name in (".unfinished-k3_x9q2m", ".unfinished-thesis"):
        Path("fit", name).mkdir(parents=True)
    with staged(Path("fit")) as living:
        hijax(*COMMANDS["numpy"])
        assert living.exists()
    assert sorted(os.listdir("fit")) == [".unfinished-thesis", "model.py"]


def test_any_encoding_of_the_output_and_any_file_name_work():
    done = process(
        "report", TESTS / "released/lm.nc", "--out", "r", "--target", 0, PYTHONIOENCODING="cp1252"
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert "∞" in done.stdout.decode()

    name = "雾.csv".encode("gbk")
    Path(os.fsdecode(name)).write_bytes(CLEAN.read_bytes())
    done = process("fit", name, *COMMANDS["fit"][2:], PYTHONIOENCODING="gbk")
    assert done.returncode == 0, done.stderr
    assert Path("fit/model.npz").exists()


def test_damaged_entries_of_the_compile_cache_are_cleared(tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR")
    monkeypatch.delenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS")
    Path("bp.toml").write_text('problem = "xor"\nalgorithm = "bp"\nseeds = 1\nsteps = 1')
    cache = tmp_path / "hijax" / "compiled"
    assert not process("sweep", "bp.toml", "--out", "a", XDG_CACHE_HOME=str(tmp_path)).returncode
    for entry in cache.glob("*-cache"):
        os.truncate(entry, 100)
    (cache / "jit_other-0-cache").write_bytes(b"a kill came before its time was written")
    done = process("sweep", "bp.toml", "--out", "b", "--quiet", XDG_CACHE_HOME=str(tmp_path))
    assert (done.returncode, done.stderr) == (0, b"")
    assert all(entry.stat().st_size > 100 for entry in cache.glob("*-cache"))
