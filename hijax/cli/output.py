"""A command's output folder, in which it replaces only what hijax itself wrote."""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from hijax.cli.recognition import wrote
from hijax.core.errors import InputError

LEDGER, LEDGER_VERSION = ".hijax-files.json", 1

Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace files there that hijax did not write.")
]


def figures(*stems: str) -> list[str]:
    """The files of figures with these names."""
    return [f"{stem}.{kind}" for stem in stems for kind in ("png", "pdf")]


class Output:
    """The files that a command will write. Making one refuses, so do that before any work.

    Args:
        folder: Where they go.
        patterns: Their names within it, as for `Path.glob`.
        overwrite: Whether to replace files that hijax did not write, or that were edited since.
        source: The file that the command reads, which is never replaced.
    """

    def __init__(
        self, folder: Path, patterns: Iterable[str], overwrite: bool, source: Path | None = None
    ) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give a folder for --out.")
        self.folder, self.patterns = folder, list(patterns)
        self.overwrite, self.source = overwrite, source
        self._refuse_foreign(self._present())

    @contextlib.contextmanager
    def staged(self, listed: bool = True) -> Iterator[Path]:
        """A scratch folder, whose files replace the command's earlier ones once all are whole.

        Unless they are `listed` in the folder's ledger, a later command knows them by content.
        """
        from hijax.core.files import files_in, staged

        with staged(self.folder) as scratch:
            yield scratch
            new = {f.relative_to(scratch).as_posix(): _checksum(f) for f in files_in(scratch)}
            self._refuse_foreign(new)
            ledger = self._ledger()
            outdated = [n for n in self._present() if n not in new and self._is_ours(n, ledger)]
            # The old checksums stay, in case a kill comes between the ledger's move and a file's.
            ledger |= {name: [*ledger.get(name, [])[-1:], mark] for name, mark in new.items()}
            content = {"format_version": LEDGER_VERSION, "sha256": ledger}
            if listed:
                (scratch / LEDGER).write_text(json.dumps(content, indent=1) + "\n")
        for name in outdated:
            (self.folder / name).unlink()

    def _present(self) -> list[str]:
        found = (path for pattern in self.patterns for path in self.folder.glob(pattern))
        return sorted({path.relative_to(self.folder).as_posix() for path in found})

    def _ledger(self) -> dict[str, list[str]]:
        path = self.folder / LEDGER
        try:
            return dict(json.loads(path.read_bytes())["sha256"])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            if self.overwrite:
                return {}
            raise InputError(f"{path} is damaged. Delete it, or pass --overwrite.") from None

    def _is_ours(self, name: str, ledger: dict[str, list[str]]) -> bool:
        path = self.folder / name
        if not path.is_file():
            return False
        return _checksum(path) in ledger[name] if name in ledger else wrote(self.folder, name)

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        ledger = self._ledger()
        for name, path in ((name, self.folder / name) for name in names):
            if not path.exists():
                continue
            is_source = self.source and self.source.exists() and path.samefile(self.source)
            if path.is_dir() or is_source:
                raise InputError(f"Writing would replace {path}. Choose another --out.")
            if not self.overwrite and not self._is_ours(name, ledger):
                whose = (
                    "has been changed since hijax wrote it" if name in ledger else "is not hijax's"
                )
                raise InputError(
                    f"Writing would replace {path}, which {whose}. Choose another --out, or pass "
                    "--overwrite."
                )


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
