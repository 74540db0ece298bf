from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hijax.core.errors import InputError
from hijax.model.storage import as_arrays, load_model, save_model
from hijax.tables.table import Table

KEPT = Path(__file__).parent / "format-1"


def test_the_kept_model_file_still_opens_and_predicts_the_same():
    rows = pd.read_csv(KEPT / "predictions.csv")
    predicted = load_model(KEPT).outputs_for(Table.from_data(rows))
    np.testing.assert_allclose(predicted[:, 0], rows["prediction"], rtol=1e-10)


@pytest.mark.parametrize("kind", ["regressor", "classifier"])
def test_a_saved_model_predicts_the_same(models, frame, tmp_path, kind):
    save_model(models[kind], tmp_path / "model.npz")
    loaded, table = load_model(tmp_path), Table.from_data(frame)
    np.testing.assert_array_equal(loaded.outputs_for(table), models[kind].outputs_for(table))
    assert (loaded.classes, loaded.columns) == (models[kind].classes, tuple(frame))


def test_a_saved_model_gives_the_same_intervals_and_the_first_format_says_it_has_none(
    models, frame, tmp_path
):
    save_model(models["regressor"], tmp_path / "model.npz")
    found = load_model(tmp_path).predict(frame, interval=0.8)
    assert found.equals(models["regressor"].predict(frame, interval=0.8))
    assert list(found)[2:] == ["lower_a", "upper_a", "lower_b", "upper_b"]
    with pytest.raises(InputError, match="Fit it again"):
        load_model(KEPT).predict(pd.read_csv(KEPT / "predictions.csv"), interval=0.9)


def test_damaged_bytes_are_refused_or_change_nothing(tmp_path):
    original, random = (KEPT / "model.npz").read_bytes(), np.random.default_rng(0)
    table = Table.from_data(pd.read_csv(KEPT / "predictions.csv"))
    expected, refused = load_model(KEPT).outputs_for(table), 0
    for trial, place in enumerate(random.integers(len(original), size=200)):
        rest = bytes([original[place] ^ 0x55]) + original[place + 1 :] if trial % 4 else b""
        (tmp_path / "model.npz").write_bytes(original[:place] + rest)
        try:
            np.testing.assert_array_equal(load_model(tmp_path).outputs_for(table), expected)
        except InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hijax_model_version": 3}, "format 3"),
        ({"fill": np.array([{}])}, "damaged"),  # only a pickle can hold this
        ({"committee_1_weights_1": np.zeros((2, 3, 4))}, "damaged"),
        ({"committee_2_biases_2": np.full((2, 1, 3), np.nan)}, "damaged"),
        ({"committee_1_share": 0.1}, "damaged"),
        ({"gappy": [9]}, "damaged"),
        ({"inputs": ["other"]}, "damaged"),
    ],
)
def test_a_model_whose_parts_do_not_fit_is_refused(models, tmp_path, change, message):
    np.savez(tmp_path / "model.npz", **as_arrays(models["classifier"]) | change)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path)
