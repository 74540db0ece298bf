"""A model as an ONNX graph in float64, step for step as in `encode` and `average`."""

import json
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from hijax.model.predictor import Model
from hijax.tables.encoding import Encoder

OPSET = 19  # the first whose Equal compares strings
IR_VERSION = 9

_Port = tuple[str, int, list[str | int]]  # a name, a type and a shape


class _Graph:
    """Collects nodes. An argument is the name of an earlier value, or a constant array."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *arguments: Any, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator}_{len(self.nodes)}"
        inputs = [a if isinstance(a, str) else self._constant(a) for a in arguments]
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def as_onnx(model: Model) -> ModelProto:
    """The graph from `numbers` and `texts` to `prediction` and, for classes, `probabilities`."""
    node, encoder = _Graph(), model.encoder
    values = _features(node, encoder)
    for number, (weights, biases) in enumerate(model.layers, 1):
        values = node("Add", node("MatMul", values, weights), biases)
        if number < len(model.layers):
            values = node("Tanh", values)

    outputs: list[_Port]
    if model.classes:
        values = node("Softmax", values, axis=-1)
        values = node("ReduceMean", values, [0], keepdims=0, name="probabilities")
        best = node("ArgMax", values, axis=1, keepdims=0)
        node("Gather", np.array(model.classes, object), best, name="prediction")
        outputs = [
            ("prediction", TensorProto.STRING, ["rows"]),
            ("probabilities", TensorProto.DOUBLE, ["rows", len(model.classes)]),
        ]
    else:
        node("ReduceMean", values, [0], keepdims=0, name="prediction")
        outputs = [("prediction", TensorProto.DOUBLE, ["rows", len(model.targets)])]

    inputs: list[_Port] = [
        ("numbers", TensorProto.DOUBLE, ["rows", len(encoder.numeric)]),
        ("texts", TensorProto.STRING, ["rows", len(encoder.text)]),
    ]
    graph = helper.make_graph(
        node.nodes,
        "hijax",
        [helper.make_tensor_value_info(*spec) for spec in inputs if spec[2][1]],
        [helper.make_tensor_value_info(*spec) for spec in outputs],
        node.constants,
    )
    opsets = [helper.make_opsetid("", OPSET)]
    proto = helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="hijax"
    )
    names = {"numbers": encoder.numeric.tolist(), "texts": encoder.text.tolist()}
    names |= {"targets": model.targets, "classes": model.classes}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in names.items()})
    return proto


def _features(node: _Graph, encoder: Encoder) -> str:
    parts = []
    if encoder.numeric.size:
        missing = node("IsNaN", "numbers")
        numbers = node("Where", missing, encoder.fill, "numbers")
        parts.append(numbers)
    if encoder.skewed.size:
        skewed = node("Gather", numbers, encoder.skewed, axis=1)
        distance = node("Div", node("Sub", skewed, encoder.origin), encoder.width)
        logarithm = node("Log", node("Add", node("Abs", distance), 1.0))
        parts.append(node("Mul", node("Sign", distance), logarithm))
    if encoder.gappy.size:
        gaps = node("Gather", missing, encoder.gappy, axis=1)
        parts.append(node("Cast", gaps, to=TensorProto.DOUBLE))
    if encoder.text.size:
        texts = node("Gather", "texts", encoder.category_column, axis=1)
        matches = node("Equal", texts, encoder.category.astype(object))
        parts.append(node("Cast", matches, to=TensorProto.DOUBLE))
    return node("Div", node("Sub", node("Concat", *parts, axis=1), encoder.centre), encoder.spread)
