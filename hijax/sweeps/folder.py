"""A sweep's folder: a manifest that plans the chunks, and a file for each that is finished."""

import contextlib
import dataclasses
import functools
import io
import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import filelock
import h5py
import numpy as np
import xarray as xr

from hijax.core.copies import digest
from hijax.core.errors import InputError
from hijax.core.files import remove_partials, write_atomically
from hijax.sweeps import store

MANIFEST = "sweep.json"
LOCKS = ".sweep-locks"


class Chunk(NamedTuple):
    """The runs of a group from `first` up to `stop`.

    In a group of `width` cells, run r is cell `r % width` on the seed at place `r // width`.
    So more seeds only add runs at the end, and an unfinished sweep has some of every cell.
    """

    path: Path
    group: int
    width: int
    first: int
    stop: int

    @property
    def runs(self) -> int:
        return self.stop - self.first

    @property
    def seed_places(self) -> slice:
        return slice(self.first // self.width, -(-self.stop // self.width))

    def write(self, result: xr.Dataset) -> None:
        remove_partials(self.path)
        arrays = {str(name): array.values for name, array in result.variables.items()}
        store.save(result.assign_attrs(checksum=self._checksum(arrays)), self.path)

    def open(self) -> h5py.File:
        # From memory, since HDF5 refuses a file that this process has open in another mode.
        return h5py.File(io.BytesIO(self.path.read_bytes()))

    def read(self) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None:
        """Its arrays and attributes, or None if its file is missing or damaged."""
        try:
            with self.open() as file:
                # netCDF keeps a placeholder for a dimension without coordinates.
                arrays = {name: file[name][()] for name in file if name != "weight"}
                attributes = dict(file.attrs)
        except PermissionError:
            raise
        except (OSError, KeyError, RuntimeError, ValueError, TypeError):
            return None
        intact = attributes.get("checksum") == self._checksum(arrays)
        return (arrays, attributes) if intact else None

    def _checksum(self, arrays: Mapping[str, np.ndarray]) -> str:
        """It covers the name too, so that no chunk can stand in for another."""
        checksum = zlib.crc32(self.path.name.encode())
        for name in sorted(arrays):
            checksum = zlib.crc32(np.ascontiguousarray(arrays[name]).data, checksum)
        return f"{checksum:08x}"


@contextlib.contextmanager
def locked(path: Path, wait: bool) -> Iterator[None]:
    """Be the only writer of `path`, or raise `filelock.Timeout`. A lock ends with its process."""
    (path.parent / LOCKS).mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.parent / LOCKS / path.name, blocking=wait):
        yield


@dataclasses.dataclass(frozen=True)
class Folder:
    """A folder and its manifest.

    Attributes:
        identity: What `identify` gave.
        cells: The `Grid`'s places.
        labels: For each group, the label of each of its cells.
        batches: For each command that added seeds: `seeds`, as `[start, stop]` ranges, and for
            each group its `chunk_runs`.
        facts: For each group, what comparisons need to know.
    """

    path: Path
    identity: dict[str, Any]
    cells: list[Any]
    labels: list[list[str]]
    batches: list[dict[str, Any]]
    facts: list[dict[str, Any]]

    @classmethod
    def open(cls, path: Path) -> Self | None:
        """The sweep in `path`, or None if there is none."""
        file = path / MANIFEST
        try:
            manifest = json.loads(file.read_bytes())
            store.check_version(manifest["format_version"], file)
            manifest.setdefault("facts", [])  # 0.1.0 recorded none
            names = [field.name for field in dataclasses.fields(cls)[1:]]
            return cls(path, *(manifest[name] for name in names))
        except FileNotFoundError:
            return None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise InputError(
                f"{file} is damaged, or is not the manifest of a sweep. Move it away and run the "
                "sweep again, or use another folder."
            ) from None

    def save(self) -> None:
        """Write the manifest. The caller holds its lock."""
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)[1:]}
        manifest = {"format_version": store.FORMAT_VERSION, **fields}
        lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in manifest.items()]
        remove_partials(self.path / MANIFEST)
        write_atomically(self.path / MANIFEST, ("{\n" + ",\n".join(lines) + "\n}\n").encode())

    @functools.cached_property
    def seeds(self) -> np.ndarray:
        """Every seed, in the order in which they were added."""
        spans = [(0, 0), *(span for batch in self.batches for span in batch["seeds"])]
        return np.concatenate([np.arange(*span, dtype=np.uint32) for span in spans])

    def lacks(self, seeds: np.ndarray) -> np.ndarray:
        """Those of `seeds` that it has not planned."""
        return seeds[~np.isin(seeds, self.seeds)]

    def chunks_with(self, seeds: np.ndarray) -> list[Chunk]:
        """The chunks that hold any of `seeds`."""
        asked = np.isin(self.seeds, seeds)
        return [chunk for chunk in self.chunks if asked[chunk.seed_places].any()]

    def with_batch(self, seeds: np.ndarray, chunk_runs: list[int]) -> Self:
        """The same sweep with more seeds. Its old chunks stay as they are."""
        spans = np.split(seeds, np.flatnonzero(np.diff(seeds.astype(np.int64)) != 1) + 1)
        batch = {"seeds": [[int(s[0]), int(s[-1]) + 1] for s in spans], "chunk_runs": chunk_runs}
        return dataclasses.replace(self, batches=[*self.batches, batch])

    @functools.cached_property
    def chunks(self) -> list[Chunk]:
        """Every planned chunk: by batch, then by group, then by run."""
        sweep = json.dumps(self.identity).encode()
        chunks, begin = [], 0
        for batch in self.batches:
            end = begin + sum(stop - start for start, stop in batch["seeds"])
            for group, size in enumerate(batch["chunk_runs"]):
                width = len(self.labels[group])
                for first in range(begin * width, end * width, size):
                    chunk = Chunk(self.path, group, width, first, min(first + size, end * width))
                    # The name pins the content, so only a damaged file is ever replaced.
                    mark = digest(
                        [sweep, b"%d" % chunk.runs, self.seeds[chunk.seed_places].tobytes()]
                    )
                    name = f"chunk-{group:03d}-{first:010d}-{mark[:8]}.nc"
                    chunks.append(chunk._replace(path=self.path / name))
            begin = end
        return chunks
