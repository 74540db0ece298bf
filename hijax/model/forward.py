"""From features to outputs, in NumPy. A model that is exported to NumPy carries this code."""

from typing import Any

import numpy as np


def blend(model: Any, features: np.ndarray) -> np.ndarray:
    """The targets `(rows, targets)`, or the probabilities `(rows, classes)`."""
    inside = np.clip(features, model.low, model.high)
    sums = [first_sums(committee, inside) for committee in model.committees]
    return from_sums(model, sums, (features - inside) @ model.slopes)


def first_sums(committee: Any, features: np.ndarray) -> np.ndarray:
    """What the features and their waves add to each member's first layer."""
    weights, count = committee.layers[0][0], features.shape[1]
    sums = features @ weights[:, :count]
    if committee.waved.size:
        turns = features[:, committee.waved] * committee.frequency + committee.phase
        sums += wave(turns) @ weights[:, count:]
    return sums


def from_sums(model: Any, sums: list[np.ndarray], beyond: np.ndarray) -> np.ndarray:
    """The outputs, from each committee's `first_sums` and what lies beyond the training range."""
    outputs = beyond
    for committee, values in zip(model.committees, sums, strict=True):
        values = values + committee.layers[0][1]
        for weights, biases in committee.layers[1:]:
            values = np.tanh(values) if committee.activation == "tanh" else silu(values)
            values = values @ weights + biases
        if model.classes:
            values = np.exp(values - values.max(axis=-1, keepdims=True))
            values = values / values.sum(axis=-1, keepdims=True)
        outputs = outputs + committee.share * values.mean(axis=0)
    return np.maximum(outputs, model.floor)


def wave(turns: Any) -> Any:
    """Parabolic arcs within 0.06 of sin(2π turns), at a fraction of its cost. It suits JAX too."""
    offset = turns - turns.round()
    return offset * (8 - 16 * abs(offset))


def silu(values: np.ndarray) -> np.ndarray:
    """x / (1 + exp(−x)), in a form that cannot overflow."""
    half = values / 2
    return half + half * np.tanh(half)
