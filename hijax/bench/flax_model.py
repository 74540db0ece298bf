"""A workload's network in Flax, for both sides of a comparison."""

from typing import Any

import flax.linen as nn
import numpy as np

from hijax.bench.workloads import Workload


def flax_model(workload: Workload) -> nn.Sequential:
    layers = [part for size in workload.sizes[1:] for part in (nn.Dense(size), nn.tanh)]
    return nn.Sequential(layers[:-1])


def flat_weights(parameters: Any) -> np.ndarray:
    """In the layout of `hijax.MLP`."""
    layers = [layer for _, layer in sorted(parameters["params"].items())]
    return np.concatenate([layer[part] for layer in layers for part in ("kernel", "bias")], None)
