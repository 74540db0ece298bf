"""Write a model in a form that runs without hijax.

Every form takes the numeric columns as one matrix, with NaN for a missing value and days since
1970 for a date, and the text columns as another. It includes the scaling.
"""

import hashlib
import inspect
from collections.abc import Iterable
from importlib import resources
from itertools import zip_longest
from pathlib import Path
from string import Template
from types import ModuleType
from typing import Any

import numpy as np

from hijax.core.errors import InputError, unknown_name
from hijax.core.files import staged
from hijax.model import forward
from hijax.model.predictor import Model
from hijax.model.storage import FORMAT_VERSION, LIMITS
from hijax.tables import spelling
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

    def converted(values: Any) -> np.ndarray:
        array = np.atleast_1d(values)
        if array.dtype.kind == "U":
            return cell_array(array.tolist())
        return np.atleast_2d(array + float(array.dtype.kind == "i"))  # MATLAB counts from 1

    encoder = model.encoder
    ways = [spelling.loosest(encoder.categories(i)).__name__ for i in range(len(encoder.text))]
    named = {name: np.array(getattr(model, name), str) for name in ("targets", "classes")}
    named |= {name: getattr(model, name) for name in LIMITS}
    named |= {**encoder._asdict(), "matching": np.array(ways, str)}
    variables: dict[str, object] = {"hijax_model_version": float(FORMAT_VERSION)}
    variables |= {name: converted(values) for name, values in named.items()}
    for name in ("category", "classes"):  # Octave cuts short any text here that is not ASCII
        encoded = (np.frombuffer(text.encode(), np.uint8) for text in named[name])
        variables[f"{name}_utf8"] = cell_array(encoded)

    members = [member for committee in model.committees for member in committee.apart()]
    shares = [each.share / each.members for each in model.committees for _ in range(each.members)]
    variables["share"] = converted(shares)
    variables["activation"] = converted([each.activation for each in members])
    variables["waved"] = cell_array(converted(each.waved) for each in members)
    variables["wave_frequency"] = cell_array(each.frequency[0] for each in members)
    variables["wave_phase"] = cell_array(each.phase[0] for each in members)
    absent = (np.zeros((1, 0, 0)),) * 2  # the layers that a shallower member lacks
    layers = list(zip_longest(*(each.layers for each in members), fillvalue=absent))
    for part, name in enumerate(("weights", "biases")):
        variables[name] = np.vstack([cell_array(each[part][0] for each in row) for row in layers])
    savemat(path, variables, appendmat=False)
    path.with_name(MATLAB_FUNCTION).write_text(_template(MATLAB_FUNCTION), encoding="utf-8")


def _write_numpy(model: Model, path: Path) -> None:
    """The package's own functions, and the model as literals: names never become code."""

    def literal(value: Any) -> str:
        if isinstance(value, np.ndarray):
            kind = {"f": "float", "i": "int", "U": "str"}[value.dtype.kind]
            return f"np.array({value.tolist()!r}, {kind}).reshape({value.shape})"
        if hasattr(value, "_asdict"):
            return namespace(value._asdict())
        if isinstance(value, tuple):
            return "[" + ",\n    ".join(map(literal, value)) + "]"
        return repr(value)

    def namespace(fields: dict[str, Any]) -> str:
        lines = "".join(f"    {name}={literal(value)},\n" for name, value in fields.items())
        return f"SimpleNamespace(\n{lines})"

    functions = [encode, *_functions_of(spelling), *_functions_of(forward)]
    source = Template(_template("predict.py.txt")).substitute(
        functions="\n\n".join(map(inspect.getsource, functions)),
        targets=repr(list(model.targets)),
        classes=repr(list(model.classes)),
        encoder=literal(model.encoder),
        model=namespace(
            {name: getattr(model, name) for name in ("classes", *LIMITS, "committees")}
        ),
    )
    # The seal lets a later export tell whether the file has been edited.
    seal = f"# Written by hijax. SHA-256 of the rest: {hashlib.sha256(source.encode()).hexdigest()}"
    path.write_bytes(f"{seal}\n{source}".encode())


def _functions_of(module: ModuleType) -> list[Any]:
    return [each for each in vars(module).values() if inspect.isfunction(each)]


def _template(name: str) -> str:
    return (resources.files("hijax.model") / "templates" / name).read_text(encoding="utf-8")
