"""The model file: a versioned NumPy archive of plain arrays, with no pickle in it."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from hijax.core.errors import InputError
from hijax.core.files import staged
from hijax.model.predictor import Model
from hijax.tables.encoding import Encoder, encode

FORMAT_VERSION = 1
FILE_NAME = "model.npz"
MAX_BYTES = 256 * 2**20
_NAME_LISTS = ("targets", "classes", "columns", "inputs")


def as_arrays(model: Model) -> dict[str, Any]:
    """Everything in a model, under the names that the file uses."""
    arrays = {"hijax_model_version": np.array(FORMAT_VERSION), **model.encoder._asdict()}
    arrays |= {name: np.array(getattr(model, name), str) for name in _NAME_LISTS}
    arrays["has_header"] = np.array(model.has_header)
    for number, (weights, biases) in enumerate(model.layers, 1):
        arrays |= {f"weights_{number}": weights, f"biases_{number}": biases}
    return arrays


def save_model(model: Any, path: str | Path) -> None:
    """Write a model, or a fitted estimator's, to one file, whole or not at all."""
    arrays, path = as_arrays(Model.of(model)), Path(path)
    with staged(path.parent) as scratch, open(scratch / path.name, "wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def model_file(path: str | Path) -> Path:
    """The path itself, or the model in it if it is a folder."""
    return Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)


def load_model(path: str | Path) -> Model:
    """Read a model from its file, or from the folder that `hijax fit` wrote."""
    path = model_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to over {MAX_BYTES:,} bytes")
        with np.load(path, allow_pickle=False) as archive:
            version = int(archive["hijax_model_version"])
            if version == FORMAT_VERSION:
                return _checked(_from_arrays(dict(archive)))
    except FileNotFoundError as error:
        raise InputError(f"There is no model at {path}. Make one with `hijax fit`.") from error
    except (
        *(OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, MemoryError),
        *(LookupError, TypeError, ValueError),
    ) as error:
        raise InputError(
            f"{path} is damaged, or is not a hijax model ({error}). Restore it, or fit again."
        ) from error
    raise InputError(
        f"{path} is in model format {version}, and this hijax reads format {FORMAT_VERSION}. "
        "Upgrade hijax, or fit again."
    )


def _from_arrays(arrays: dict[str, Any]) -> Model:
    numbers = range(1, 1 + sum(name.startswith("weights_") for name in arrays))
    return Model(
        encoder=Encoder(*(arrays[name] for name in Encoder._fields)),
        layers=tuple((arrays[f"weights_{n}"], arrays[f"biases_{n}"]) for n in numbers),
        has_header=bool(arrays["has_header"]),
        **{name: tuple(map(str, arrays[name])) for name in _NAME_LISTS},
    )


def _checked(model: Model) -> Model:
    """The model, once a trial prediction has shown that its parts fit together."""
    encoder = model.encoder
    numbers, texts = np.full((1, len(encoder.numeric)), np.nan), np.full((1, len(encoder.text)), "")
    with np.errstate(all="ignore"):
        outputs = model.outputs(encode(encoder, numbers, texts))
    if outputs.shape != (1, len(model.classes or model.targets)) or not np.isfinite(outputs).all():
        raise ValueError("its weights do not give a finite value for each output")
    if not set(encoder.names) <= set(model.inputs) <= set(model.columns) - set(model.targets):
        raise ValueError("its lists of columns disagree")
    return model
