import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from scipy.io import loadmat, savemat

from hijax.core.errors import InputError
from hijax.model.export import export_model
from hijax.tables.encoding import learn_encoder
from hijax.tables.table import Table


@pytest.fixture(params=["regressor", "classifier", "numbers alone", "text alone"])
def case(request, models, frame):
    """A model, raw inputs with an unseen category and new gaps, and what it predicts of them."""
    model = models.get(request.param)
    if model is None:
        column = "气温" if request.param == "numbers alone" else "=1+1"
        encoder, _ = learn_encoder(Table.from_data(frame[[column]]))
        (weights, biases), *rest = models["regressor"].layers
        layers = ((weights[:, : len(encoder.sources)], biases), *rest)
        model = replace(models["regressor"], encoder=encoder, layers=layers)
    new = frame[:30].copy()
    new.loc[0, "=1+1"], new.loc[1, "气温"], new.loc[2, "<script>"] = "unseen", np.nan, -5
    numbers = new[model.encoder.numeric.tolist()].to_numpy(float)
    texts = new[model.encoder.text.tolist()].to_numpy(object)
    return model, numbers, texts, model.outputs_for(Table.from_data(new))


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
    assert predicted == (labels(model, expected) if model.classes else outputs)


def test_the_mat_file_holds_the_whole_model(case, tmp_path):
    """The steps of hijax_predict.m, which the next test runs where Octave is installed."""
    model, numbers, texts, expected = case
    export_model(model, "mat", tmp_path / "m.mat")
    m = loadmat(tmp_path / "m.mat")
    skewed, gappy, column = (
        m[k].ravel().astype(int) - 1 for k in ("skewed", "gappy", "category_column")
    )
    filled = np.where(np.isnan(numbers), m["fill"].ravel(), numbers)
    distance = (filled[:, skewed] - m["origin"].ravel()) / m["width"].ravel()
    categories = texts[:, column] == np.array(["".join(c) for c in m["category"].ravel()], object)
    parts = [
        filled,
        np.sign(distance) * np.log1p(abs(distance)),
        np.isnan(numbers)[:, gappy],
        categories,
    ]
    members = []
    for weights, biases in zip(m["weights"].T, m["biases"].T, strict=True):
        values = (np.hstack(parts) - m["centre"]) / m["spread"] @ weights[0] + biases[0]
        for w, b in zip(weights[1:], biases[1:], strict=True):
            values = np.tanh(values) @ w + b
        members.append(
            np.exp(values) / np.exp(values).sum(1, keepdims=True) if m["classes"].size else values
        )
    np.testing.assert_allclose(np.mean(members, axis=0), expected, rtol=1e-10)


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="Octave is not installed")
def test_the_matlab_function_equals_predict(case, tmp_path):
    model, numbers, texts, expected = case
    export_model(model, "mat", tmp_path / "m.mat")
    savemat(tmp_path / "in.mat", {"numbers": numbers, "texts": texts})
    script = (
        "load in.mat; [p, outputs] = hijax_predict(load('m.mat'), numbers, texts);"
        "save -v7 out.mat outputs"
    )
    subprocess.run(["octave-cli", "-qfH", "--eval", script], cwd=tmp_path, check=True)
    np.testing.assert_allclose(loadmat(tmp_path / "out.mat")["outputs"], expected, rtol=1e-10)


def test_an_unknown_format_is_refused(models, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'onnx'"):
        export_model(models["regressor"], "onx", tmp_path / "m")
