"""A model as an ONNX graph in float64, step for step as in `encode` and `blend`."""

import json
import re
import unicodedata
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from hijax.model.predictor import Committee, Model
from hijax.tables import spelling
from hijax.tables.encoding import WEEKDAYS, Encoder

OPSET = 20  # the first that matches strings with a pattern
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
    features = _features(node, encoder)
    inside = node("Min", node("Max", features, model.low), model.high)
    beyond = node("MatMul", node("Sub", features, inside), model.slopes)
    parts = [_share(node, each, inside, bool(model.classes)) for each in model.committees]
    name = "probabilities" if model.classes else "prediction"
    values = node("Max", node("Sum", beyond, *parts), model.floor, name=name)

    outputs: list[_Port]
    if model.classes:
        best = node("ArgMax", values, axis=1, keepdims=0)
        node("Gather", np.array(model.classes, object), best, name="prediction")
        outputs = [
            ("prediction", TensorProto.STRING, ["rows"]),
            ("probabilities", TensorProto.DOUBLE, ["rows", len(model.classes)]),
        ]
    else:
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
    names["dates"] = encoder.numeric[encoder.dated].tolist()
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in names.items()})
    return proto


def _share(node: _Graph, committee: Committee, features: str, is_classifier: bool) -> str:
    """What a committee adds to the outputs."""
    (weights, biases), *later = committee.layers
    count = weights.shape[1] - len(committee.waved)
    values = node("Add", node("MatMul", features, weights[:, :count]), biases)
    if committee.waved.size:
        waved = node("Gather", features, committee.waved, axis=1)
        turns = node("Add", node("Mul", waved, committee.frequency), committee.phase)
        offset = node("Sub", turns, node("Round", turns))
        waves = node("Mul", offset, node("Sub", 8.0, node("Mul", 16.0, node("Abs", offset))))
        values = node("Add", values, node("MatMul", waves, weights[:, count:]))
    for weights, biases in later:
        if committee.activation == "tanh":
            values = node("Tanh", values)
        else:
            half = node("Mul", values, 0.5)
            values = node("Add", half, node("Mul", half, node("Tanh", half)))
        values = node("Add", node("MatMul", values, weights), biases)
    if is_classifier:
        values = node("Softmax", values, axis=-1)
    return node("Mul", node("ReduceMean", values, [0], keepdims=0), committee.share)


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
    if encoder.cyclic.size:
        days = node("Gather", numbers, encoder.cyclic, axis=1)
        turns = node("Add", node("Div", days, encoder.period), encoder.phase)
        parts.append(node("Sin", node("Mul", node("Sub", turns, node("Floor", turns)), 2 * np.pi)))
    if encoder.weekly.size:
        days = node("Floor", node("Gather", numbers, encoder.weekly.repeat(WEEKDAYS), axis=1))
        since_monday = node("Cast", node("Add", days, 3.0), to=TensorProto.INT64)
        each = np.tile(np.arange(WEEKDAYS), len(encoder.weekly))
        matches = node("Equal", node("Mod", since_monday, WEEKDAYS), each)
        parts.append(node("Cast", matches, to=TensorProto.DOUBLE))
    if encoder.gappy.size:
        gaps = node("Gather", missing, encoder.gappy, axis=1)
        parts.append(node("Cast", gaps, to=TensorProto.DOUBLE))
    for column in range(len(encoder.text)):
        cells, categories = node("Gather", "texts", [column], axis=1), encoder.categories(column)
        for pattern in _patterns(categories):
            matches = node("RegexFullMatch", cells, pattern=pattern)
            parts.append(node("Cast", matches, to=TensorProto.DOUBLE))
    return node("Div", node("Sub", node("Concat", *parts, axis=1), encoder.centre), encoder.spread)


def _patterns(categories: list[str]) -> list[str]:
    """For each category, the spellings that `respell` would take for it, in RE2's syntax."""
    way, space = spelling.loosest(categories), r"[\s\pZ\x00]"

    def literal(text: str) -> str:
        return re.sub(r"[^A-Za-z0-9]", lambda match: f"\\x{{{ord(match[0]):X}}}", text)

    def pattern(category: str) -> str:
        forms = dict.fromkeys([category, way(category), unicodedata.normalize("NFD", category)])
        words = "|".join(f"{space}+".join(map(literal, form.split())) for form in forms)
        return "(?i)" * (way is spelling.fold) + f"{space}*(?:{words}){space}*"

    return [f"(?:{literal(each)})" if way is str else pattern(each) for each in categories]
