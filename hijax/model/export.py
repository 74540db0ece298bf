"""Write a model in a form that runs without hijax.

Every form takes the numeric columns as one matrix, with NaN for a missing value, and the text
columns as another, and includes the scaling.
"""

import hashlib
import inspect
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from hijax.core.errors import InputError, unknown_name
from hijax.core.files import staged
from hijax.model.predictor import Model, average
from hijax.model.storage import FORMAT_VERSION
from hijax.tables.encoding import encode

SUFFIXES = {"onnx": ".onnx", "mat": ".mat", "numpy": ".py"}
MATLAB_FUNCTION = "hijax_predict.m"


def suffix(form: str) -> str:
    """The file extension of a format."""
    if form not in SUFFIXES:
        raise unknown_name("format", form, SUFFIXES)
    return SUFFIXES[form]


def file_names(form: str, name: str) -> list[str]:
    """The files that an export under this `name` writes."""
    return [name, MATLAB_FUNCTION] if suffix(form) == ".mat" else [name]


def export_model(model: Any, form: str, path: str | Path) -> list[Path]:
    """Write a model, or a fitted estimator's, as "onnx", "mat" or "numpy".

    It returns the files that were written.
    """
    path = Path(path)
    write = {".onnx": _write_onnx, ".mat": _write_mat, ".py": _write_numpy}[suffix(form)]
    with staged(path.parent) as scratch:
        write(Model.of(model), scratch / path.name)
        return sorted(path.parent / file.name for file in scratch.iterdir())


def _write_onnx(model: Model, path: Path) -> None:
    try:
        from hijax.model.onnx_graph import as_onnx
    except ModuleNotFoundError as error:
        raise InputError("ONNX export needs the onnx package: run `pip install onnx`.") from error
    path.write_bytes(as_onnx(model).SerializeToString())


def _write_mat(model: Model, path: Path) -> None:
    from scipy.io import savemat

    def cell_array(items: Iterable[object]) -> np.ndarray:
        return np.fromiter(items, object)[None]

    variables: dict[str, object] = {"hijax_model_version": float(FORMAT_VERSION)}
    named = {**model.encoder._asdict(), "targets": model.targets, "classes": model.classes}
    for name, values in named.items():
        array = np.asarray(values)
        if array.dtype.kind == "f" and name != "classes":
            variables[name] = array[None]
        elif array.dtype.kind == "i":
            variables[name] = array[None] + 1.0  # MATLAB counts from 1
        else:
            variables[name] = cell_array(array.tolist())
    for name, arrays in zip(("weights", "biases"), zip(*model.layers, strict=True), strict=True):
        variables[name] = np.concatenate([cell_array(layer) for layer in arrays])
    savemat(path, variables, appendmat=False)
    path.with_name(MATLAB_FUNCTION).write_text(_template(MATLAB_FUNCTION), encoding="utf-8")


def _write_numpy(model: Model, path: Path) -> None:
    """The package's own two functions, and the model as literals: names never become code."""

    def literal(array: np.ndarray) -> str:
        kind = {"f": "float", "i": "int", "U": "str"}[array.dtype.kind]
        return f"np.array({array.tolist()!r}, {kind}).reshape({array.shape})"

    fields = model.encoder._asdict().items()
    source = Template(_template("predict.py.txt")).substitute(
        functions=f"{inspect.getsource(encode)}\n\n{inspect.getsource(average)}",
        targets=repr(list(model.targets)),
        classes=repr(list(model.classes)),
        encoder="".join(f"    {name}={literal(array)},\n" for name, array in fields),
        layers="".join(f"    ({literal(w)},\n     {literal(b)}),\n" for w, b in model.layers),
    )
    # The seal lets a later export tell whether the file has been edited.
    seal = f"# Written by hijax. SHA-256 of the rest: {hashlib.sha256(source.encode()).hexdigest()}"
    path.write_bytes(f"{seal}\n{source}".encode())


def _template(name: str) -> str:
    return (resources.files("hijax.model") / "templates" / name).read_text(encoding="utf-8")
