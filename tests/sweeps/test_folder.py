import errno
import json
import os
import shutil
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import optax
import pytest
import xarray as xr

import hijax
from hijax.sweeps.identity import refusal
from hijax.sweeps.sweep import Sweep

XOR = hijax.problems.xor()
STORED = Path(__file__).with_name("stored")


def test_an_unfinished_sweep_says_what_is_missing(begun, uninterrupted):
    with pytest.warns(UserWarning, match=r"of 240 runs .* are missing, among seeds \d+ to"):
        partial = hijax.load(begun)
    missing = partial.status == hijax.Status.RUNNING
    assert 0 < partial.attrs["missing_runs"] == missing.sum() < 240
    xr.testing.assert_equal(partial.loss, uninterrupted.loss.where(~missing))
    for chunk in begun.glob("*.nc"):
        chunk.unlink()
    assert "among seeds 0 to 119." in hijax.load(begun, warn=False).attrs["missing"]


def test_three_shards_share_the_work(assert_same, arguments, uninterrupted, tmp_path, files):
    done = {}
    for shard in ("1/3", "2/3", "3/3"):
        result = hijax.sweep(**arguments, out=tmp_path, shard=shard)
        assert done.items() < files(tmp_path).items()
        assert bool(result.attrs["missing_runs"]) == (shard != "3/3")
        done = files(tmp_path)
    assert_same(result, uninterrupted)


def test_only_damaged_chunks_are_redone(assert_same, arguments, uninterrupted, begun, files):
    hijax.sweep(**arguments, out=begun)
    cut, emptied, flipped, swapped, deleted, other, *_ = sorted(begun.glob("*.nc"))
    cut.write_bytes(cut.read_bytes()[:-1])
    emptied.write_bytes(b"")
    weights = xr.load_dataset(flipped).weights.values.tobytes()
    flipped.write_bytes(flipped.read_bytes().replace(weights, bytes(8) + weights[8:]))
    shutil.copy(other, swapped)
    deleted.unlink()
    damaged = {path.name for path in (cut, emptied, flipped, swapped, deleted)}
    assert "(5 of " in hijax.load(begun, warn=False).attrs["missing"]
    before = files(begun)
    assert_same(hijax.sweep(**arguments, out=begun), uninterrupted)
    assert {name for name, _ in files(begun).items() - before.items()} == damaged


def test_a_failed_write_loses_nothing(
    assert_same, arguments, uninterrupted, begun, files, monkeypatch
):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files(begun)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(OSError, match=r"No space left.*chunk-"):
            hijax.sweep(**arguments, out=begun)
    assert files(begun) == before
    assert not list(begun.glob("*.partial"))
    assert_same(hijax.sweep(**arguments, out=begun), uninterrupted)


def test_more_seeds_extend_a_sweep_to_the_same_bits(assert_same, tmp_path, files):
    # With a target, runs finish early and the others move between blocks.
    hi = {"algorithm": hijax.hi(), "problem": XOR, "grid": {"bp_probability": [0.0, 1.0]}}
    hi |= {"steps": 60, "target": 1e-3, "dtype": "float32"}
    few = hijax.sweep(**hi, seeds=3, out=tmp_path)
    before = files(tmp_path)
    more = hijax.sweep(**hi, seeds=300, out=tmp_path)
    assert before.items() < files(tmp_path).items()
    assert len(np.unique(more.stopped_at)) > 10
    assert_same(more, hijax.sweep(**hi, seeds=300))
    assert_same(few, hijax.sweep(**hi, seeds=3, out=tmp_path))
    assert_same(more, hijax.load(tmp_path))


def test_other_settings_are_refused_and_nothing_changes(arguments, walk, begun):
    before = {path: path.read_bytes() for path in begun.iterdir() if path.is_file()}
    for change, message in [
        ({"steps": 31}, "steps is 30 there and 31 here"),
        ({"target": None}, "target is 0.9 there and null here"),
        ({"dtype": "float32"}, "dtype"),
        ({"grid": {"scale": [0.5, 3.0]}}, "grid is"),
        ({"algorithm": walk(drift=0.1)}, "drift is 0.0 there and 0.1 here"),
        ({"problem": hijax.Problem(XOR.net, XOR.train.x.T, [0, 1, 1, 1], "sse")}, "other data"),
    ]:
        with pytest.raises(hijax.InputError, match=f"holds another sweep: .*{message}"):
            hijax.sweep(**arguments | change, out=begun)
    assert before == {path: path.read_bytes() for path in begun.iterdir() if path.is_file()}


def bowl(centre):
    return hijax.Problem.from_function(lambda w: ((w - jnp.array(centre)) ** 2).sum(), dim=2)


@pytest.mark.parametrize(
    "make",
    [
        lambda number: (hijax.bp(), bowl([0, number])),
        lambda number: (hijax.bp(optax.sgd(number)), XOR),
        lambda number: ([hijax.lm(), hijax.bp(number)], XOR),
        lambda number: (hijax.bp(), [XOR, XOR.starting_at(np.full(25, number))]),
    ],
    ids=["a closure's data", "a built optimiser", "a second algorithm", "a second problem"],
)
def test_identity_covers(make):
    first, again, other = (Sweep(*make(number), None, 1, 5).identity for number in (0.1, 0.1, 0.2))
    assert refusal(first, again) is None
    assert refusal(first, other)


def test_a_folder_of_another_version_loads_and_is_never_extended(arguments, begun, tmp_path):
    first_release = shutil.copytree(STORED, tmp_path / "stored")
    with pytest.raises(hijax.InputError, match=r"begun with hijax 0\.1\.0.*still loads"):
        hijax.sweep(**arguments, out=first_release)
    assert hijax.load(first_release).attrs["missing_runs"] == 0

    manifest = json.loads((begun / "sweep.json").read_text())
    manifest["identity"]["computed_by"] = manifest["identity"]["computed_by"][:-9] + "00000000)"
    (begun / "sweep.json").write_text(json.dumps(manifest))
    with pytest.raises(hijax.InputError, match="whose runs may differ"):
        hijax.sweep(**arguments, out=begun)


def test_files_that_are_open_elsewhere_are_read(assert_same, uninterrupted, arguments, tmp_path):
    hijax.sweep(**arguments, out=tmp_path)
    hijax.save(uninterrupted, tmp_path / "saved.nc")
    with xr.open_dataset(min(tmp_path.glob("chunk-*"))), xr.open_dataset(tmp_path / "saved.nc"):
        assert_same(hijax.load(tmp_path), uninterrupted)
        xr.testing.assert_equal(hijax.load(tmp_path / "saved.nc"), uninterrupted)


def test_a_users_files_are_left_alone(arguments, tmp_path):
    names = ["notes.txt", "chunk-000-0000000000-00000000.nc", "mine.nc", ".x.partial", "sweep.json"]
    for name in names:
        (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(hijax.InputError, match="not the manifest of a sweep"):
        hijax.sweep(**arguments, out=tmp_path)
    (tmp_path / "sweep.json").rename(tmp_path / "moved.json")
    assert hijax.sweep(**arguments, out=tmp_path).attrs["missing_runs"] == 0
    assert all((tmp_path / n).read_text() == '{"mine": 1}' for n in [*names[:-1], "moved.json"])
    with pytest.raises(hijax.InputError, match="is a file"):
        hijax.sweep(**arguments, out=tmp_path / "notes.txt")


def test_a_saved_result_loads_as_it_was(assert_same, uninterrupted, tmp_path):
    hijax.save(uninterrupted, tmp_path / "walk.nc")
    expected = uninterrupted.assign_attrs(format_version=1)
    assert_same(hijax.load(tmp_path / "walk.nc"), expected)
    os.truncate(tmp_path / "walk.nc", 1000)
    for path, message in [(tmp_path / "walk.nc", "not a whole result"), (tmp_path, "no sweep")]:
        with pytest.raises(hijax.InputError, match=message):
            hijax.load(path)


def test_the_stored_folder_opens():
    result = hijax.load(STORED)
    assert result.attrs["missing_runs"] == 0
    assert dict(result.loss.sizes) == {"learning_rate": 2, "seed": 3, "step": 3}
    outputs = XOR.net.predict(result.weights, XOR.train.x.T)[..., 0]
    np.testing.assert_allclose(((outputs - [0, 1, 1, 0]) ** 2).sum(-1), result.loss[..., -1])
    chunk = xr.load_dataset(min(STORED.glob("*.nc")))
    assert {"format_version", "hijax_version", "jax_version", "device"} <= chunk.attrs.keys()


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(hijax.InputError, match=r"format 2.*Upgrade"):
        hijax.load(tmp_path)
