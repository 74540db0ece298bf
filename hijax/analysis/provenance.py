"""Which problem a result was run on, as far as it says."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

WAYS_TO_SOLVE = ("algorithm", "hidden", "penalty", "output", "generations")
"""Grid keys that change no problem, beside those that an algorithm's description holds."""


class Origin(NamedTuple):
    """The problem of some runs. Results of hijax 0.1.0 have no digests, only the `outline`."""

    training: frozenset[str] | None
    test: frozenset[str] | None
    outline: dict[str, Any]

    @classmethod
    def of(cls, result: xr.Dataset) -> "Origin":
        digests = fact(result, "problem_digest")
        if digests is None:
            return cls(None, None, _outline(result))
        training, _, test = zip(*(str(d).partition("/") for d in np.unique(digests)), strict=True)
        return cls(frozenset(training), frozenset(test), _outline(result))

    def difference(self, other: "Origin") -> str | None:
        """How two problems differ, in words, if they do."""
        shared = [key for key in self.outline if key in other.outline]
        if self.training and other.training:
            return "function, data, loss or bounds" if self.training != other.training else None
        return next((key for key in shared if self.outline[key] != other.outline[key]), None)


def fact(result: xr.Dataset, name: str) -> Any:
    """A value that is a coordinate where it varies within the result, and else an attribute."""
    return result[name].values if name in result.coords else result.attrs.get(name)


def problem_dims(result: xr.Dataset) -> list[str]:
    """The dimensions along which the problem changes, so that losses cannot be ranked."""
    dims = [str(dim) for dim in result["status"].dims if dim != "seed"]
    if "problem_digest" in result.coords:
        digests = result["problem_digest"]
        varying = [dim for dim in digests.dims if (digests != digests.isel({dim: 0})).any()]
    else:
        varying = list(_problem_keys(result))
    return [dim for dim in dims if dim == "problem" or dim in varying]


def _problem_keys(result: xr.Dataset) -> Iterator[str]:
    """In a sweep without digests, the grid keys that are not known to leave the problem alone."""
    if "problem_digest" in result.attrs or "label" not in result.coords:
        return
    described = result.attrs.get("algorithm", "")
    for key in map(str, result.coords if described else ()):
        name = key.rpartition(".")[2].removesuffix("_setting")
        is_setting = key.startswith("algorithm.") or name in WAYS_TO_SOLVE
        is_setting |= not key.startswith("problem.") and f'"{name}":' in described
        if not is_setting and key not in ("seed", "step", "label", "follows_limits"):
            yield key


def _outline(result: xr.Dataset) -> dict[str, Any]:
    outline = {key: result[key].values.tolist() for key in _problem_keys(result)}
    summary = json.loads(result.attrs.get("problem", "{}"))
    # A sweep describes only its first problem.
    if "weights" not in summary or outline or "problem_digest" in result.coords:
        return outline
    sizes = summary.get("sizes")
    shape = {"inputs and outputs": (sizes[0], sizes[-1])} if sizes else {}
    shape |= {"dimension": summary["weights"]} if "function" in summary else {}
    name = summary.get("function", summary.get("loss"))
    return {"function or loss": name, "rows": summary["rows"], **shape}
