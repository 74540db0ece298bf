"""A benchmark's record: the machine and versions, a line for each workload, and a figure."""

import contextlib
import datetime
import importlib.metadata
import platform
import re
from pathlib import Path
from typing import Any

import jax
from matplotlib.figure import Figure

from hijax.analysis import style
from hijax.bench.peers import PEERS
from hijax.core import machine

FORMAT_VERSION = 1
HEADER = ("Workload", "Peer", "Time", "Ratio", "Compile (s)")


def setting() -> dict[str, Any]:
    """Where and with what the times were taken."""
    versions = {"python": platform.python_version()}
    for name in ("hi-jax", "jax", "jaxlib", "flax", *(package for package, _ in PEERS.values())):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return {
        "hijax_bench_version": FORMAT_VERSION,
        "date": datetime.date.today().isoformat(),
        "device": jax.local_devices()[0].device_kind,
        "processor": _processor(),
        "cores": machine.cores(),
        "versions": versions,
    }


def _processor() -> str:
    with contextlib.suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.processor() or platform.machine()


def mistakes(row: dict[str, Any]) -> list[str]:
    """What the checks on a workload found wrong."""
    sides = filter(None, (row["hijax"], row["peer"]))
    found = [
        f"{s['side']}'s loss is not that of its weights" for s in sides if not s["loss_is_right"]
    ]
    return found + ["hijax's losses differ from those on the CPU"] * (
        row["agrees_with_cpu"] is False
    )


def cells(row: dict[str, Any]) -> list[str]:
    """A workload's cells under `HEADER`. Paired cells are hijax / peer."""
    sides = list(filter(None, (row["hijax"], row["peer"])))
    ratio = "{:.3g} ({:.3g}–{:.3g})".format(row["ratio"], *row["range"]) if row["peer"] else ""
    return [
        row["workload"],
        row["peer"]["side"] if row["peer"] else "not installed",
        " / ".join(_duration(side["seconds_per_unit"]) for side in sides),
        ratio,
        " / ".join(f"{side['compile_seconds']:.1f}" for side in sides),
    ]


def _duration(seconds: float) -> str:
    size, unit = next(
        each for each in ((1e-3, "ms"), (1e-6, "µs"), (0, "ns")) if seconds >= each[0]
    )
    return f"{seconds / (size or 1e-9):.3g} {unit}"


@style.styled()
def figure(record: dict[str, Any]) -> Figure:
    """Each ratio with its range, or where no peer is installed, hijax's own times."""
    rows = [row for row in record["rows"] if row["peer"]]
    drawn, (axes,) = style.panels()
    style.log_scale(axes, "x")
    for place, row in enumerate(rows or record["rows"]):
        value = row["ratio"] if rows else row["hijax"]["seconds_per_unit"] * 1e6
        axes.plot(row.get("range", [value] * 2), [place] * 2, color=style.COLOURS[0])
        axes.plot(value, place, "o", color=style.COLOURS[0], ms=5)
        axes.annotate(
            f"{value:.3g}", (value, place), (0, 4), textcoords="offset points", size=7, ha="center"
        )
    names = [f"{r['workload']}: {r['peer']['side']}" for r in rows] or [
        r["workload"] for r in record["rows"]
    ]
    if rows:
        axes.axvline(1, color="black", lw=0.8)
    axes.set_yticks(range(len(names)), names, size=7.5)
    axes.set(ylim=(len(names) - 0.5, -0.9), xlabel="The peer's time over hijax's" if rows else "µs")
    where = (
        record["device"]
        if record["device"] != "cpu"
        else f"{record['cores']} cores of {record['processor']}"
    )
    drawn.suptitle(f"{where}, JAX {record['versions']['jax']}", size=9.5)
    drawn.set_size_inches(8, 1.1 + 0.27 * len(names))
    return drawn
