"""Results on disk: netCDF-4 files, written atomically and stamped with a format version."""

import io
import os
from pathlib import Path
from typing import Any

import xarray as xr

from hijax.core.errors import InputError
from hijax.core.files import write_atomically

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


def check_version(version: Any, path: Path) -> None:
    """Refuse a format that this version of hijax does not know."""
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} is in format {version}, and this hijax reads format {FORMAT_VERSION}. "
            "Upgrade hijax."
        )
