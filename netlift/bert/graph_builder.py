"""Puts an ONNX graph together from NumPy weights, without torch.

A graph maps a batch of equally long, embedded inputs to a vector a token. With no padding,
and with activations quantized row by row, a result cannot depend on the rest of its batch.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from netlift.bert.weights import Weights, quantize_rows

INPUT = "embedded"
FUSED = "com.microsoft"

# Seven bits: with eight, sums of products overflow on processors that lack VNNI.
_TOP_WEIGHT = 63


class GraphBuilder:
    """Collects nodes and constants. Each method returns the names of the values that it adds."""

    def __init__(self, weights: Weights, quantized: bool) -> None:
        self.weights = weights
        self.quantized = quantized
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def model(self, outputs: Sequence[str], width: int) -> ModelProto:
        shape: list[str | int] = ["batch", "tokens", width]
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in outputs],
            self.constants,
        )
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=10)

    def products(self, names: list[str], rows: str) -> list[str]:
        """The rows times each named matrix."""
        matrices = [self.weights[f"{name}.weight"] for name in names]
        if not self.quantized:
            return [self.node("MatMul", [rows, self.constant(matrix.T)]) for matrix in matrices]
        step = self.constant(np.array(1 / 127, np.float32))
        zero = self.constant(np.array(128, np.uint8))
        last_axis = self.constant(np.array([-1], np.int64))
        peaks = self.node("ReduceMax", [self.node("Abs", [rows]), last_axis])
        levels = self.node("QuantizeLinear", [self.node("Div", [rows, peaks]), step, zero])
        products = []
        for matrix, scales in (quantize_rows(matrix, _TOP_WEIGHT) for matrix in matrices):
            inputs = [levels, self.constant(matrix.T), step, self.constant(scales[:, 0]), zero]
            product = self.node("MatMulIntegerToFloat", inputs, FUSED)
            products.append(self.node("Mul", [product, peaks]))
        return products

    def constant(self, value: NDArray[np.generic]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, inputs: list[str], domain: str = "", **attributes: Any) -> str:
        output = f"value_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output
