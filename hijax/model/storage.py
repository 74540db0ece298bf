"""The model file: a versioned NumPy archive of plain arrays, with no pickle in it."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from hijax.core.errors import InputError
from hijax.core.files import staged
from hijax.model.intervals import Intervals
from hijax.model.predictor import Committee, Model
from hijax.tables.encoding import Encoder, encode

FORMAT_VERSION = 2
FILE_NAME = "model.npz"
MAX_BYTES = 256 * 2**20
_NAME_LISTS = ("targets", "classes", "columns", "inputs")
LIMITS = ("low", "high", "slopes", "floor")


def as_arrays(model: Model) -> dict[str, Any]:
    """Everything in a model, under the names that the file uses."""
    arrays = {"hijax_model_version": np.array(FORMAT_VERSION), **model.encoder._asdict()}
    arrays |= {name: np.array(getattr(model, name), str) for name in _NAME_LISTS}
    arrays["has_header"] = np.array(model.has_header)
    arrays |= {name: getattr(model, name) for name in LIMITS}
    for number, committee in enumerate(model.committees, 1):
        parts = committee._asdict()
        for depth, (weights, biases) in enumerate(parts.pop("layers"), 1):
            parts |= {f"weights_{depth}": weights, f"biases_{depth}": biases}
        arrays |= {f"committee_{number}_{name}": part for name, part in parts.items()}
    if model.intervals is not None:
        arrays |= {f"intervals_{name}": part for name, part in model.intervals._asdict().items()}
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
            if version == 1:
                return _checked(_from_arrays(_from_format_1(dict(archive))))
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
        f"{path} is in model format {version}, and this hijax reads up to {FORMAT_VERSION}. "
        "Upgrade hijax, or fit again."
    )


def _from_format_1(arrays: dict[str, Any]) -> dict[str, Any]:
    """That held one committee of tanh networks, and had no dates, limits or intervals."""
    features, outputs = len(arrays["centre"]), len(arrays["classes"]) or len(arrays["targets"])
    layers = {name: arrays[name] for name in arrays if name.startswith(("weights_", "biases_"))}
    committee = {f"committee_1_{k}": v for k, v in (Committee._field_defaults | layers).items()}
    limits = {
        "low": np.full(features, -np.inf),
        "high": np.full(features, np.inf),
        "slopes": np.zeros((features, outputs)),
        "floor": np.full(outputs, -np.inf),
    }
    return Encoder._field_defaults | arrays | committee | limits


def _from_arrays(arrays: dict[str, Any]) -> Model:
    def under(prefix: str) -> dict[str, Any]:
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    def committee(parts: dict[str, Any]) -> Committee:
        depths = range(1, 1 + sum(name.startswith("weights_") for name in parts))
        layers = tuple((parts[f"weights_{n}"], parts[f"biases_{n}"]) for n in depths)
        waves = (parts[name] for name in ("waved", "frequency", "phase"))
        return Committee(layers, float(parts["share"]), str(parts["activation"]), *waves)

    numbers = range(1, 1 + sum(name.endswith("_share") for name in arrays))
    names: dict[str, Any] = {name: tuple(map(str, arrays[name])) for name in _NAME_LISTS}
    return Model(
        encoder=Encoder(*(arrays[name] for name in Encoder._fields)),
        committees=tuple(committee(under(f"committee_{number}_")) for number in numbers),
        has_header=bool(arrays["has_header"]),
        intervals=Intervals(**under("intervals_")) if under("intervals_") else None,
        **names,
        **{name: arrays[name] for name in LIMITS},
    )


def _checked(model: Model) -> Model:
    """The model, once a trial prediction has shown that its parts fit together."""
    encoder = model.encoder
    numbers, texts = np.full((1, len(encoder.numeric)), np.nan), np.full((1, len(encoder.text)), "")
    with np.errstate(all="ignore"):
        features = encode(encoder, numbers, texts)
        outputs = model.outputs(features)
        if model.intervals is not None:
            model.bounds(features, outputs, 0.5)
    if not np.isclose(sum(committee.share for committee in model.committees), 1):
        raise ValueError("the shares of its committees do not add up to 1")
    if not {committee.activation for committee in model.committees} <= {"tanh", "silu"}:
        raise ValueError("it has an unknown activation")
    if outputs.shape != (1, len(model.classes or model.targets)) or not np.isfinite(outputs).all():
        raise ValueError("its weights do not give a finite value for each output")
    if not set(encoder.names) <= set(model.inputs) <= set(model.columns) - set(model.targets):
        raise ValueError("its lists of columns disagree")
    return model
