import numpy as np
import pytest
import xarray as xr

import hijax


@pytest.fixture
def result():
    """Makes a result from rows of losses, with a fixed cost for each step."""

    def make(loss, step_cost=10, status=hijax.Status.MAX_STEPS, **attrs):
        loss = np.asarray(loss, float)
        seeds, records = loss.shape
        cost = np.broadcast_to(step_cost * np.arange(1.0, records + 1), loss.shape)
        variables = {
            "loss": (("seed", "step"), loss),
            "cost": (("seed", "step"), cost),
            "stopped_at": ("seed", np.full(seeds, records - 1)),
            "status": ("seed", np.full(seeds, status, np.int8)),
        }
        return xr.Dataset(variables, {"seed": range(seeds), "step": range(records)}, attrs)

    return make
