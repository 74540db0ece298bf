"""How much worse searches do once the optimum is moved away from the centre of the box."""

import numpy as np
import pandas as pd
import xarray as xr

from hijax.analysis.provenance import fact, problem_dims
from hijax.analysis.runs import method_name

LEAST_ERROR = 1e-8
"""Smaller errors count as this, as in Kudela's test."""

BIASED = 10.0


def has_shifts(result: xr.Dataset) -> bool:
    """Whether a sweep ran problems of known minimum without a `shift`, and with one."""
    shifts = result["shift"].values.tolist() if "shift" in problem_dims(result) else []
    minima = np.asarray(fact(result, "problem_minimum"), float)
    return len(shifts) == 2 and 0 in shifts and bool(np.isfinite(minima).all())


def bias_table(result: xr.Dataset) -> pd.DataFrame:
    """For each method of such a sweep, its ratios of shifted to unshifted mean errors."""
    minimum = result.coords.get("problem_minimum", fact(result, "problem_minimum"))
    errors = (result["loss"].isel(step=-1) - minimum).mean("seed").clip(min=LEAST_ERROR)
    centred = errors.sel(shift=0)
    ratios = errors.drop_sel(shift=0).squeeze("shift", drop=True) / centred
    dims, found = problem_dims(result), {}
    for index in np.ndindex(ratios.shape):
        cell = centred[index]
        problem = ", ".join(str(cell[dim].item()) for dim in dims if dim != "shift") or "Ratio"
        method = method_name(cell["label"].item(), cell, dims)  # type: ignore[arg-type]
        found[method, problem] = float(ratios[index])
    table = pd.Series(found).unstack(sort=False)
    means = np.exp(np.log(table).mean(axis=1))
    verdicts = {"Geometric mean": means, "Biased": means > BIASED}
    return pd.DataFrame(verdicts).join(table).reset_index(names="Method")
