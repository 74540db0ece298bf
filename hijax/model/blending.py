"""Weigh several models by how they do, together, on rows that they did not train on."""

import numpy as np

from hijax.model.predictor import Array
from hijax.tables.samples import Samples
from hijax.tables.scaling import standard

PICKS = 20


def find_shares(held_out: Samples, outputs: Array) -> Array:
    """The share of each model, from their outputs as `(model, row, output)`.

    Each pick adds the model that helps the mean of those picked so far the most.
    """
    counts, total = np.zeros(len(outputs)), np.zeros(outputs.shape[1:])
    for picked in range(1, PICKS + 1):
        best = np.argmin([loss(held_out, (total + each) / picked) for each in outputs])
        counts[best] += 1
        total += outputs[best]
    return counts / PICKS


def loss(samples: Samples, outputs: Array) -> float:
    """The log loss, or the mean squared error in standard deviations, by the rows' weights."""
    if samples.classes:
        each = -np.log(outputs[np.arange(len(samples)), samples.y].clip(1e-15))
    else:
        each = np.mean(((samples.y - outputs) / standard(samples.y).spread) ** 2, axis=1)
    return float(np.average(each, weights=samples.weights))
