"""The encoder's layers as an ONNX graph, built from NumPy weights without torch.

The graph maps a batch of equally long, embedded inputs to a vector a token. With no padding,
and with activations quantized row by row, a result cannot depend on the rest of its batch.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from netlift.bert.weights import Weights, quantize_rows

_ATTENTION_HEADS = 12
_EPSILON = 1e-12
# Seven bits: with eight, sums of products overflow on processors that lack VNNI.
_TOP_WEIGHT = 63
_FUSED = "com.microsoft"


def build_graph(weights: Weights, layers: Sequence[int] = (-1,), *, quantized: bool) -> ModelProto:
    """A graph with the output of each of these layers, which count from 1. -1 is the last."""
    builder = _Builder(weights, quantized)
    hidden = [builder.normalized("embeddings", "embedded")]
    for index in range(sum(name.endswith("query.weight") for name in weights)):
        hidden.append(builder.layer(f"encoder.layer.{index}", hidden[-1]))
    shape: list[str | int] = ["batch", "tokens", len(weights["embeddings.LayerNorm.bias"])]
    graph = helper.make_graph(
        builder.nodes,
        "encoder",
        [helper.make_tensor_value_info("embedded", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(hidden[n], TensorProto.FLOAT, shape) for n in layers],
        builder.constants,
    )
    operators = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
    return helper.make_model(graph, opset_imports=operators, ir_version=10)


class _Builder:
    def __init__(self, weights: Weights, quantized: bool) -> None:
        self.weights = weights
        self.quantized = quantized
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def layer(self, name: str, hidden: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        projected = self.products(parts, hidden)
        biases = self.constant(np.concatenate([self.weights[f"{part}.bias"] for part in parts]))
        attended = self.node(
            "MultiHeadAttention", [*projected, biases], _FUSED, num_heads=_ATTENTION_HEADS
        )
        hidden = self.residual(f"{name}.attention.output", attended, hidden)
        widen = f"{name}.intermediate.dense"
        wide = self.node("BiasGelu", [*self.products([widen], hidden), self.bias(widen)], _FUSED)
        return self.residual(f"{name}.output", wide, hidden)

    def residual(self, name: str, branch: str, skipped: str) -> str:
        # Three plain nodes run several times faster than the fused SkipLayerNormalization.
        (product,) = self.products([f"{name}.dense"], branch)
        biased = self.node("Add", [product, self.bias(f"{name}.dense")])
        return self.normalized(name, self.node("Add", [biased, skipped]))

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
            product = self.node("MatMulIntegerToFloat", inputs, _FUSED)
            products.append(self.node("Mul", [product, peaks]))
        return products

    def normalized(self, name: str, rows: str) -> str:
        scale = self.constant(self.weights[f"{name}.LayerNorm.weight"])
        inputs = [rows, scale, self.bias(f"{name}.LayerNorm")]
        return self.node("LayerNormalization", inputs, epsilon=_EPSILON)

    def bias(self, name: str) -> str:
        return self.constant(self.weights[f"{name}.bias"])

    def constant(self, value: NDArray[np.generic]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, inputs: list[str], domain: str = "", **attributes: Any) -> str:
        output = f"value_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output
