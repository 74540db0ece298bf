"""Time a `hijax` command in a process of its own."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path


def timed_command(*arguments: object, cache: Path) -> tuple[float, float]:
    """Its seconds and peak MiB, with compiled programs kept in `cache`."""
    # Through this small script, since a process's peak starts from that of the one that forked it.
    printed = subprocess.check_output(
        [sys.executable, __file__, *map(str, arguments)],
        env=os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)},
    )
    seconds, peak = map(float, printed.split())
    return seconds, peak


def peak_mib(whose: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(whose).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    began = time.perf_counter()
    command = [sys.executable, "-m", "hijax", *sys.argv[1:]]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    print(time.perf_counter() - began, peak_mib(resource.RUSAGE_CHILDREN))
