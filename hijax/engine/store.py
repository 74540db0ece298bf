"""Results on disk: netCDF-4 files, written atomically and stamped with a format version."""

import os
from pathlib import Path

import xarray as xr

FORMAT_VERSION = 1


def save(result: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a result to `path`, whole or not at all."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        result.assign_attrs(format_version=FORMAT_VERSION).to_netcdf(partial, engine="h5netcdf")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
