"""Replace a command's output files only once all of them are complete."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hijax.core.errors import InputError


@contextmanager
def staged(folder: Path, keep: Path | None = None) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` if the block ends without an error.

    Entering it first also finds a folder that cannot be written before any long work is done.
    The file `keep`, which the command read, is never replaced.
    """
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
            yield Path(scratch)
            moves = {file: folder / file.name for file in Path(scratch).iterdir()}
            for target in moves.values():
                if target.is_dir() or (keep and target.exists() and target.samefile(keep)):
                    raise InputError(f"Writing would replace {target}. Choose another --out.")
            for file, target in moves.items():
                file.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Choose another --out."
        ) from error
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
