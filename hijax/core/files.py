"""Write files whole or not at all."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

import filelock

from hijax.core.errors import InputError

_SCRATCH = ".unfinished-"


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


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` if the block ends without an error.

    Entering it first also finds a folder that cannot be written before any long work is done.
    """
    is_new, scratch = not folder.exists(), folder / f"{_SCRATCH}{uuid.uuid4().hex[:8]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for abandoned in folder.glob(_SCRATCH + "[a-z0-9_]" * 8):
            with contextlib.suppress(filelock.Timeout), _owning(abandoned):
                pass
        with _owning(scratch):
            scratch.mkdir()
            yield scratch
            moves = {file: folder / file.relative_to(scratch) for file in files_in(scratch)}
            for target in moves.values():
                target.parent.mkdir(parents=True, exist_ok=True)
                if target.is_dir():
                    raise InputError(f"Writing would replace the folder {target}.")
            for file, target in moves.items():
                file.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Choose another --out."
        ) from error
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def files_in(folder: Path) -> list[Path]:
    """Every file in `folder` and below it, in order of name."""
    return sorted(path for path in folder.rglob("*") if path.is_file())


@contextlib.contextmanager
def _owning(scratch: Path) -> Iterator[None]:
    """Hold a scratch folder, then remove it. A lock ends with its process, so a kill frees it."""
    lock = scratch.with_name(f"{scratch.name}.lock")
    with filelock.FileLock(lock, blocking=False):
        try:
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            with contextlib.suppress(OSError):  # Windows cannot remove an open file
                lock.unlink()
