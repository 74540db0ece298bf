"""Keep compiled programs between commands."""

import contextlib
import os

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
