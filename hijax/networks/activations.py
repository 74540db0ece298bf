"""Activation functions, over arrays whose first axis is the unit."""

from functools import partial

import jax

from hijax.kernels.layers import Activation
from hijax.kernels.tanh import tanh

ACTIVATIONS: dict[str, Activation] = {
    "tanh": tanh,
    "logistic": jax.nn.sigmoid,
    "relu": jax.nn.relu,
    "linear": lambda x: x,
    "softmax": partial(jax.nn.softmax, axis=0),
}

# This logistic is several times faster, and as exact in absolute terms, which is all that the
# next layer's sum keeps. An output needs its tail exact in relative terms.
_HIDDEN = ACTIVATIONS | {"logistic": lambda x: 0.5 + 0.5 * tanh(0.5 * x)}
HIDDEN_ACTIVATIONS = {name: function for name, function in _HIDDEN.items() if name != "softmax"}
