import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from scipy.io import loadmat, savemat
from scipy.special import expit, softmax

from hijax.core.errors import InputError
from hijax.model.encoded import Encoded
from hijax.model.export import export_model
from hijax.model.linear import fit_linear
from hijax.model.storage import load_model
from hijax.tables.samples import select_samples
from hijax.tables.scaling import standard
from hijax.tables.table import Table

KEPT = Path(__file__).parent / "format-1"


@pytest.fixture(params=["regressor", "classifier", "numbers alone", "text alone", "format 1"])
def case(request, models, frame):
    """A model, raw inputs that hold every surprise, and what it predicts of them."""
    model, new = models.get(request.param), frame[:30].copy()
    new.loc[0, "=1+1"], new.loc[1, "气温"], new.loc[2, "<script>"] = "unseen", np.nan, -5
    new.loc[3:6, "town"] = ["OLD  TOWN", "old\xa0town", "öRBY", "Old"]
    new.loc[7, "气温"], new.loc[8, "when"] = 1000, pd.Timestamp("1969-07-20 20:17")
    if request.param == "format 1":
        model, new = load_model(KEPT), pd.read_csv(KEPT / "predictions.csv")
    elif model is None:
        column = "气温" if request.param == "numbers alone" else "town"
        samples = select_samples(Table.from_data(frame[[column, "a"]]))
        data = Encoded.learn(samples, standard)
        model = data.model(fit_linear(samples, data.features))
    days = new.get("when", frame["when"]) - pd.Timestamp(0)
    numbers = new.assign(when=days / pd.Timedelta(days=1))[model.encoder.numeric.tolist()]
    texts = new[model.encoder.text.tolist()].to_numpy(object)
    return model, numbers.to_numpy(float), texts, model.outputs_for(Table.from_data(new))


def labels(model, outputs):
    return model.as_columns(outputs)["prediction"].tolist()


def test_onnx_equals_predict(case, tmp_path):
    model, numbers, texts, expected = case
    (path,) = export_model(model, "onnx", tmp_path / "m.onnx")
    onnx.checker.check_model(path, full_check=True)
    given = {name: x for name, x in {"numbers": numbers, "texts": texts}.items() if x.size}
    found = onnxruntime.InferenceSession(path).run(None, given)
    np.testing.assert_allclose(found[-1], expected, rtol=1e-10)
    if model.classes:
        assert found[0].tolist() == labels(model, expected)


def test_the_numpy_function_equals_predict_without_hijax(case, tmp_path):
    model, numbers, texts, expected = case
    export_model(model, "numpy", tmp_path / "exported.py")
    script = (
        "import json, sys; sys.modules['hijax'] = sys.modules['jax'] = None; import exported;"
        "x = json.load(sys.stdin);"
        "print(json.dumps([exported.outputs(*x).tolist(), exported.predict(*x).tolist()]))"
    )
    given = json.dumps([x.tolist() if x.size else None for x in (numbers, texts)])
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=given.encode(), cwd=tmp_path
    )
    outputs, predicted = json.loads(printed)
    np.testing.assert_allclose(outputs, expected, rtol=1e-12)
    assert predicted == (labels(model, expected) if model.classes else np.squeeze(outputs).tolist())


def test_the_mat_file_holds_the_whole_model(case, tmp_path):
    """The steps of hijax_predict.m, which the next test runs where Octave is installed."""
    model, numbers, texts, expected = case
    export_model(model, "mat", tmp_path / "m.mat")
    m = loadmat(tmp_path / "m.mat")

    def columns(of, positions):
        return of[:, positions.ravel().astype(int) - 1]

    filled = np.where(np.isnan(numbers), m["fill"].ravel(), numbers)
    distance = (columns(filled, m["skewed"]) - m["origin"].ravel()) / m["width"].ravel()
    turns = columns(filled, m["cyclic"]) / m["period"].ravel() + m["phase"].ravel()
    weekdays = ((columns(filled, m["weekly"]) // 1 + 3) % 7)[..., None] == np.arange(7)
    plain = np.frompyfunc(lambda text: " ".join("".join(text).lower().split()), 1, 1)
    parts = [
        filled,
        np.sign(distance) * np.log1p(abs(distance)),
        np.sin(2 * np.pi * turns),
        weekdays.reshape(len(filled), -1),
        columns(np.isnan(numbers), m["gappy"]),
        plain(columns(texts, m["category_column"])) == plain(m["category"].ravel()),
    ]
    features = (np.hstack(parts) - m["centre"]) / m["spread"]
    inside = features.clip(m["low"], m["high"])
    outputs = (features - inside) @ m["slopes"]
    for i, share in enumerate(m["share"].ravel()):
        turns = columns(inside, m["waved"][0, i]) * m["wave_frequency"][0, i].ravel()
        turns = (turns + m["wave_phase"][0, i].ravel()) % 1
        waves = 16 * np.where(turns < 0.5, turns * (0.5 - turns), (turns - 0.5) * (turns - 1))
        values = np.hstack([inside, waves]) @ m["weights"][0, i] + m["biases"][0, i]
        for w, b in zip(m["weights"][1:, i], m["biases"][1:, i], strict=True):
            if w.size:
                is_tanh = m["activation"][0, i].item() == "tanh"
                values = (np.tanh(values) if is_tanh else values * expit(values)) @ w + b
        outputs += share * (softmax(values, axis=1) if m["classes"].size else values)
    np.testing.assert_allclose(np.maximum(outputs, m["floor"]), expected, rtol=1e-10)


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="Octave is not installed")
def test_the_matlab_function_equals_predict(case, tmp_path):
    model, numbers, texts, expected = case
    export_model(model, "mat", tmp_path / "m.mat")
    utf8 = np.frompyfunc(lambda text: np.frombuffer(text.encode(), np.uint8), 1, 1)
    savemat(tmp_path / "in.mat", {"numbers": numbers, "texts": utf8(texts)})
    script = (
        "load in.mat; texts = cellfun(@char, texts, 'UniformOutput', false);"
        "[p, outputs] = hijax_predict(load('m.mat'), numbers, texts);"
        "save -v7 out.mat outputs"
    )
    subprocess.run(["octave-cli", "-qfH", "--eval", script], cwd=tmp_path, check=True)
    np.testing.assert_allclose(loadmat(tmp_path / "out.mat")["outputs"], expected, rtol=1e-10)


def test_an_unknown_format_is_refused(models, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'onnx'"):
        export_model(models["regressor"], "onx", tmp_path / "m")
