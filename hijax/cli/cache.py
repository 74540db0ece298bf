"""Keep compiled programs between commands."""

import contextlib
import os
import re
import warnings
from pathlib import Path
from typing import Any

import filelock
import platformdirs

MAX_BYTES = 2**29


def use_compilation_cache() -> None:
    """Point JAX, before it is imported, at the user's own cache folder, unless they chose one."""
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    folder = platformdirs.user_cache_path("hijax") / "compiled"
    with contextlib.suppress(OSError):  # with a read-only home, commands compile each time
        # Whoever can write here can run code as the user.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(MAX_BYTES))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        _clear_unfinished(folder)
        _clear_when_unreadable(folder)


def _clear_unfinished(folder: Path) -> None:
    """JAX writes an entry and then its time. An entry without its time stops all later writes."""
    with filelock.FileLock(folder / ".lockfile", timeout=1):
        names = set(os.listdir(folder))
        for name in names:
            if name.endswith("-cache") and f"{name.removesuffix('-cache')}-atime" not in names:
                (folder / name).unlink()


def _clear_when_unreadable(folder: Path) -> None:
    """JAX never replaces a damaged entry, and warns at each use. It names only the function."""
    show = warnings.showwarning

    def show_or_clear(message: Any, *details: Any, **more: Any) -> None:
        damaged = re.match(r"Error reading persistent .* entry for '(\w+)'", str(message))
        if not damaged:
            return show(message, *details, **more)
        with contextlib.suppress(OSError), filelock.FileLock(folder / ".lockfile", timeout=10):
            for file in folder.glob(f"{damaged[1]}-*"):
                file.unlink()

    warnings.showwarning = show_or_clear
