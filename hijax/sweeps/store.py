"""Results on disk: netCDF-4 files, written atomically and stamped with a format version."""

import io
import os
import uuid
from pathlib import Path
from typing import Any

import xarray as xr

from hijax.core.errors import InputError

FORMAT_VERSION = 1


def save(result: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a result to one netCDF-4 file, whole or not at all. `hijax.load` reads it.

    Examples:
        >>> hijax.save(hijax.run(hijax.lm(), hijax.problems.xor(), steps=10), "xor.nc")
    """
    # Through memory, since HDF5 does not recover from a write that fails.
    buffer = io.BytesIO()
    result.assign_attrs(format_version=FORMAT_VERSION).to_netcdf(buffer, engine="h5netcdf")
    write_atomically(Path(path), buffer.getbuffer())


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    """Whatever happens meanwhile, `path` holds what it held before or all of `content`."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(path: Path) -> None:
    """Remove what killed writers of `path` left. The caller must be its only writer."""
    for partial in path.parent.glob(f".{path.name}.*.partial"):
        partial.unlink(missing_ok=True)


def check_version(version: Any, path: Path) -> None:
    """Refuse a format that this version of hijax does not know."""
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} is in format {version}, and this hijax reads format {FORMAT_VERSION}. "
            "Upgrade hijax."
        )
