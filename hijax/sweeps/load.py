"""`hijax.load`: a saved result, or a sweep's chunks as one dataset."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from hijax.core.errors import InputError
from hijax.core.machine import check_memory
from hijax.core.settings import to_json
from hijax.engine import results
from hijax.engine.records import recorded_steps
from hijax.engine.request import VERSIONS, Stopping
from hijax.sweeps import store
from hijax.sweeps.folder import MANIFEST, Chunk, Folder

READ_AT_ONCE = 2**26
"""The bytes up to which a sweep's variable is read at once, and not as it is indexed."""


def load(path: str | os.PathLike[str], *, weights: bool = True, warn: bool = True) -> xr.Dataset:
    """Read the folder of a sweep, finished or not, or a file from `hijax.save`.

    A sweep's variables of over 64 MiB are read only as far as they are indexed. Runs that are
    missing or damaged have the status `Status.RUNNING` and NaN for their curves and weights. The
    attribute `missing_runs` counts them, and `missing` says which they are.

    Args:
        path: The folder or file.
        weights: Whether to include the weights.
        warn: Whether to warn of missing runs.

    Examples:
        >>> _ = hijax.sweep(hijax.lm(), hijax.problems.xor(), seeds=8, steps=10, out="runs/lm")
        >>> hijax.load("runs/lm").attrs["missing_runs"]
        0
    """
    path, unwanted = Path(path), [] if weights else ["weights"]
    if path.is_file():
        return _load_file(path, unwanted)
    folder = Folder.open(path)
    if folder is None:
        raise InputError(f"There is no sweep in {path}: it has no {MANIFEST}. Check the path.")
    result = assemble(folder, folder.chunks).drop_vars(unwanted)
    if warn and result.attrs["missing"]:
        warnings.warn(f"{path}: {result.attrs['missing']}", stacklevel=2)
    return read_small(result)


def _load_file(path: Path, unwanted: list[str]) -> xr.Dataset:
    try:
        with path.open("rb") as file:  # by its path, HDF5 would refuse a file that is open
            result = xr.load_dataset(file, engine="h5netcdf", drop_variables=unwanted)
        store.check_version(result.attrs["format_version"], path)
    except InputError:
        raise
    except (OSError, KeyError, ValueError) as error:
        raise InputError(
            f"{path} is not a whole result of hijax ({error}). Give a sweep's folder, or a file "
            "from hijax.save."
        ) from None
    return result


def read_small(result: xr.Dataset) -> xr.Dataset:
    """`result` with its small variables in memory, so that they outlive the folder."""
    for variable in result.variables.values():
        if variable.nbytes <= READ_AT_ONCE:
            variable.load()
    return result


def assemble(folder: Folder, planned: list[Chunk]) -> xr.Dataset:
    """A dataset of those `planned` chunks that are intact, with none of its variables read."""
    identity = folder.identity
    chunks, dim, longest = [], 0, 0
    dtypes = {"loss": identity["dtype"], "cost": "float64"}
    tested, seconds, compile_seconds = False, np.zeros(len(folder.labels)), 0.0
    provenance: dict[str, set[str]] = {name: set() for name in ("device", *VERSIONS)}
    for chunk in planned:
        if content := chunk.read():
            arrays, attributes = content
            chunks.append(chunk)
            dtypes |= {k: v.dtype.name for k, v in arrays.items() if v.ndim == 2 and k != "weights"}
            tested |= "test_loss" in arrays
            dim = max(dim, arrays["weights"].shape[1])
            longest = max(longest, int(arrays["step"][-1]))
            seconds[chunk.group] += np.ravel(attributes.get("seconds", np.nan))[0]
            compile_seconds += np.ravel(attributes.get("compile_seconds", np.nan))[0]
            for name, seen in provenance.items():
                seen.add(attributes[name])

    stopping = Stopping(*(identity[name] for name in ("steps", "target", "budget", "every")))
    last = longest if stopping.steps is None else stopping.steps
    steps = recorded_steps(last, stopping.limits.every)
    layout = {name: (dtype, {"step": len(steps)}) for name, dtype in dtypes.items()} | {
        "weights": (identity["dtype"], {"weight": dim}),
        "status": ("int8", {}),
        "stopped_at": ("int32", {}),
        **({"test_loss": (identity["dtype"], {})} if tested else {}),
    }
    axes = {f"{key}_setting" if key in layout else key: values for key, values in identity["grid"]}
    shape = tuple(map(len, axes.values()))
    cells = np.reshape(folder.cells, (*shape, 2))
    variables = {}
    for name, (dtype, inner) in layout.items():
        array = _Stored(name, chunks, cells, (len(folder.seeds), *inner.values()), dtype)
        variables[name] = xr.Variable((*axes, "seed", *inner), indexing.LazilyIndexedArray(array))
    variables["status"].attrs.update(results.STATUS_FLAGS)

    labels = np.reshape([folder.labels[group][place] for group, place in folder.cells], shape)
    seeds = folder.seeds.astype(np.int64)
    attributes = {
        "algorithm": to_json(identity["algorithm"]),
        "problem": to_json(identity["problem"]),
        **{name: value for name, value in vars(stopping).items() if value is not None},
        "dtype": identity["dtype"],
        **{name: ", ".join(sorted(seen)) for name, seen in provenance.items()},
        **shortfall(folder, planned, chunks),
        **_times(folder, chunks, seconds, compile_seconds),
    }
    coordinates = {**axes, "label": (tuple(axes), labels), "seed": seeds, "step": steps}
    result = xr.Dataset(variables, coordinates, attributes)
    if folder.facts:
        facts = [folder.facts[group] for group, _ in folder.cells]
        result = results.with_facts(result, facts, tuple(axes))
    return result if result.indexes["seed"].is_monotonic_increasing else result.sortby("seed")


def _times(
    folder: Folder, chunks: list[Chunk], seconds: np.ndarray, compile_seconds: float
) -> dict[str, Any]:
    """The attributes on time, from each group's `seconds`. Chunks of 0.1.0 recorded none."""
    if np.isnan(compile_seconds):
        return {}
    runs = np.bincount([c.group for c in chunks], [c.runs for c in chunks], len(seconds))
    groups = zip(folder.labels, seconds, runs, strict=True)
    each = {label: time / count for labels, time, count in groups if count for label in labels}
    return {
        "seconds": float(seconds.sum()),
        "compile_seconds": float(compile_seconds),
        "seconds_per_run": to_json(each),
    }


def shortfall(folder: Folder, planned: list[Chunk], finished: list[Chunk]) -> dict[str, Any]:
    """How many runs are `planned` and not `finished`, and a sentence on which they are."""
    lacking = set(planned) - set(finished)
    if not lacking:
        return {"missing_runs": 0, "missing": ""}
    places = np.zeros(len(folder.seeds), bool)
    for chunk in lacking:
        places[chunk.seed_places] = True
    seeds = np.sort(folder.seeds[places])
    breaks = np.flatnonzero(np.diff(seeds) != 1)
    spans = zip(seeds[np.append(0, breaks + 1)], seeds[np.append(breaks, -1)], strict=True)
    named = [f"{low}" if low == high else f"{low} to {high}" for low, high in spans]
    listed = ", ".join(named[:5]) + (" and others" if len(named) > 5 else "")
    runs, total = (sum(chunk.runs for chunk in each) for each in (lacking, planned))
    sentence = (
        f"{runs:,} of {total:,} runs ({len(lacking):,} of {len(planned):,} chunks) are "
        f"missing, among seeds {listed}. Run the sweep again, or its other shards, to finish it."
    )
    return {"missing_runs": runs, "missing": sentence}


class _Stored(BackendArray):
    """One variable as `(*cell, seed)` or `(*cell, seed, step or weight)`, read on demand."""

    def __init__(
        self, name: str, chunks: list[Chunk], cells: np.ndarray, inner: tuple[int, ...], dtype: str
    ) -> None:
        self.name, self.cells = name, cells
        self.chunks = [chunk._replace(path=chunk.path.absolute()) for chunk in chunks]
        self.shape, self.dtype = (*cells.shape[:-1], *inner), np.dtype(dtype)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> np.ndarray:
        """xarray gives each axis a number, a slice or an array, always in ascending order."""
        picks = [np.arange(size)[each] for size, each in zip(self.shape, key, strict=True)]
        shape = tuple(len(pick) for pick in picks if np.ndim(pick))
        check_memory(
            int(np.prod(shape)) * self.dtype.itemsize,
            f"The sweep's {self.name}",
            "Read a part at a time, with .sel or .isel.",
        )
        picks, axes = [np.atleast_1d(pick) for pick in picks], self.cells.ndim - 1
        groups, members = self.cells[np.ix_(*picks[:axes])].reshape(-1, 2).T
        seeds, *inner = picks[axes:]
        blank = np.nan if self.dtype.kind == "f" else 0
        out = np.full((len(groups), len(seeds), *map(len, inner)), blank, self.dtype)
        for chunk in self.chunks:
            rows = np.flatnonzero(groups == chunk.group)
            low, high = seeds.searchsorted([chunk.seed_places.start, chunk.seed_places.stop])
            runs = members[rows, None] + seeds[low:high] * chunk.width - chunk.first
            row, column = np.nonzero((runs >= 0) & (runs < chunk.runs))
            if len(row):
                out[rows[row], low + column] = self._values(chunk, runs[row, column], *inner)
        return out.reshape(shape)

    def _values(self, chunk: Chunk, runs: np.ndarray, inner: np.ndarray | None = None) -> Any:
        with chunk.open() as file:
            if self.name not in file:  # another algorithm's curve
                return np.nan
            values = file[self.name][()][runs]
        if inner is None:
            return values
        if self.name == "weights":  # past the end of a smaller network
            values = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
        # A chunk's curves end with its longest run, and hold their values from there.
        return values.take(inner, axis=1, mode="clip")
