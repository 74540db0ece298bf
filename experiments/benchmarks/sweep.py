"""How sweeps scale: HI on XOR for 50 generations, population 20, float32, every tenth step kept.

python experiments/benchmarks/sweep.py grid     a 10 × 10 grid against as many plain seeds
python experiments/benchmarks/sweep.py scale    time and peak memory of the commands
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from command import timed_command

SETTINGS = {"steps": 50, "every": 10, "dtype": "float32"}


def scale(runs: int) -> None:
    columns = ["Runs", "Sweep (s)", "Sweep (MiB)", "Report (s)", "Report (MiB)", "Disk (MiB)"]
    print(*(f"{name:>14}" for name in columns))
    rows = []
    for count in (runs // 10, runs):
        with tempfile.TemporaryDirectory() as scratch:
            file, out, cache = (Path(scratch, name) for name in ("hi.toml", "out", "cache"))
            keys = {"problem": "xor", "algorithm": "hi", "seeds": count, **SETTINGS}
            file.write_text("".join(f"{key} = {value!r}\n" for key, value in keys.items()))
            swept = timed_command("sweep", file, "--out", out, "--quiet", cache=cache)
            disk = sum(path.stat().st_size for path in out.glob("*.nc")) / 2**20
            rows.append((count, *swept, *timed_command("report", out, cache=cache), disk))
        print(f"{count:14,}", *(f"{value:14,.1f}" for value in rows[-1][1:]), flush=True)
    print(
        f"{'Ratio':>14}",
        *(f"{large / small:14.2f}" for small, large in [*zip(*rows, strict=True)][1:]),
    )


def grid(runs: int, repeats: int = 3) -> None:
    import jax
    import numpy as np

    import hijax

    events: list[str] = []
    jax.monitoring.register_event_duration_secs_listener(lambda name, *_, **__: events.append(name))
    hi, xor = hijax.hi(), hijax.problems.xor()
    settings = {"bp_probability": np.linspace(0, 1, 10), "learning_rate": np.geomspace(0.1, 10, 10)}
    common = {**SETTINGS, "progress": False}
    cases = {
        "hijax.sweep, 10 × 10 grid": lambda n: hijax.sweep(hi, xor, settings, n // 100, **common),
        "hijax.sweep, plain seeds": lambda n: hijax.sweep(hi, xor, None, n, **common),
        "hijax.run, plain seeds": lambda n: hijax.run(hi, xor, n, **common),
    }
    seconds: dict[str, list[float]] = {name: [] for name in cases}
    for case in cases.values():
        case(1000)
    for _ in range(repeats):  # in turn, so that a slow spell of the machine hits all alike
        for name, case in cases.items():
            began = time.perf_counter()
            case(runs)
            seconds[name].append(time.perf_counter() - began)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        ratio = medians["hijax.sweep, 10 × 10 grid"] / median
        print(f"{name:28}{runs:10,} runs{median:8.2f} s   the grid takes {ratio:.2f} times this")
    print("Compiles in all:", sum(name.endswith("backend_compile_duration") for name in events))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["grid", "scale"])
    parser.add_argument("--runs", type=int, help="by default 20,000 for grid, 1,000,000 for scale")
    options = parser.parse_args()
    if options.what == "grid":
        grid(options.runs or 20_000)
    else:
        scale(options.runs or 1_000_000)
