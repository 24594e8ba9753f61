"""A model and its preprocessing as one ONNX graph. It repeats features.py and model.py step for step."""

from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from steering.features import NOISE_FLOOR, TIE_BREAK, FeatureSpec, area_weights
from steering.model import Model, bin_centres

OPSET, IR_VERSION = 17, 8  # old enough for the runtimes on small boards
GRAY_WEIGHTS = (0.299, 0.587, 0.114)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._names = (f"v{number}" for number in count())

    def __call__(self, operator: str, *inputs: Any, name: str | None = None, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input is such a name, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        name = name or next(self._names)
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self.constants.append(numpy_helper.from_array(array, next(self._names)))
        return self.constants[-1].name


def to_onnx(model: Model) -> onnx.ModelProto:
    """Takes `frame` (height x width x RGB, uint8) and perhaps `speed`; gives `steering` and any pace."""
    node, wiring = _Graph(), model.wiring
    width, height = model.spec.camera
    inputs = [helper.make_tensor_value_info("frame", TensorProto.UINT8, [height, width, 3])]
    values = node("Sub", _vector(node, model.spec), model.mean)
    if wiring.uses_speed:
        inputs.append(helper.make_tensor_value_info("speed", TensorProto.FLOAT, [1]))
        values = node(
            "Concat", values, node("Div", node("Sub", "speed", wiring.speed_zero), wiring.speed_unit), axis=0
        )
    for index, (weights, biases) in enumerate(model.layers):
        values = node(wiring.activation.capitalize(), values) if index else values
        values = node("Add", node("MatMul", values, weights), biases)

    angle = node("Slice", values, [0], [max(wiring.bins, 1)])
    if wiring.bins:
        angle = node("MatMul", node("Softmax", angle), bin_centres(wiring.bins)[:, None])
    outputs = [node("Clip", angle, -1.0, 1.0, name="steering")]
    if wiring.pace:
        pace = node("Add", node("Mul", node("Gather", values, [-1]), wiring.pace_unit), wiring.pace_zero)
        if wiring.pace == "speed":
            outputs.append(node("Relu", pace, name="target_speed"))
        else:
            outputs.append(node("Clip", pace, -1.0, 1.0, name="throttle"))

    results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in outputs]
    graph = helper.make_graph(node.nodes, f"steering-{model.id}", inputs, results, node.constants)
    exported = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
    onnx.checker.check_model(exported, full_check=True)
    return exported


def _vector(node: _Graph, spec: FeatureSpec) -> str:
    (top, bottom), (columns, rows) = spec.crop, spec.size
    crop = node("Cast", node("Slice", "frame", [top], [bottom]), to=TensorProto.FLOAT)
    gray = node("Round", node("MatMul", crop, GRAY_WEIGHTS))
    narrow = node("MatMul", gray, area_weights(spec.camera[0], columns))
    reduced = node(
        "Round", node("Add", node("MatMul", area_weights(bottom - top, rows).T, narrow), TIE_BREAK)
    )
    planes = []
    for name in spec.planes:
        plane = node("Reshape", reduced if name == "gray" else _edges(node, reduced), [-1])
        if spec.standardise:
            plane = node("Sub", plane, node("ReduceMean", plane))
            variance = node("ReduceMean", node("Mul", plane, plane))
            planes.append(node("Div", plane, node("Sqrt", node("Add", variance, NOISE_FLOOR**2))))
        else:
            planes.append(node("Div", plane, 255.0))
    return node("Concat", *planes, axis=0)


def _edges(node: _Graph, reduced: str) -> str:
    def corner(down: int, right: int) -> str:
        end = 2**31  # past any size
        return node("Slice", reduced, [down, right], [end if down else -1, end if right else -1])

    slants = node("Sub", corner(1, 1), corner(0, 0)), node("Sub", corner(1, 0), corner(0, 1))
    return node(
        "Sqrt", node("Abs", node("Concat", *(node("Pad", slant, [0, 0, 1, 1]) for slant in slants), axis=0))
    )
