"""The encoder's layers as an ONNX graph, built from NumPy weights without torch.

The graph maps a batch of equally long, embedded inputs to a vector a token. With no padding,
and with activations quantized row by row, a result cannot depend on the rest of its batch.
"""

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from netlift.intent.adapter import Weights, quantize_rows

_ATTENTION_HEADS = 12
_EPSILON = 1e-12
_BLOCK = 128
_INT8_COMPUTE = 4
_FUSED = "com.microsoft"


def build_graph(weights: Weights, *, quantized: bool) -> ModelProto:
    builder = _Builder(weights, quantized)
    hidden = builder.node(
        "LayerNormalization", ["embedded", *builder.norm("embeddings")], epsilon=_EPSILON
    )
    for index in range(sum(name.endswith("query.weight") for name in weights)):
        hidden = builder.layer(f"encoder.layer.{index}", hidden)
    shape = ["batch", "tokens", len(weights["embeddings.LayerNorm.bias"])]
    graph = helper.make_graph(
        builder.nodes,
        "encoder",
        [helper.make_tensor_value_info("embedded", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, shape)],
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
        projected = [self.product(part, hidden) for part in parts]
        biases = self.constant(np.concatenate([self.weights[f"{part}.bias"] for part in parts]))
        attended = self.node(
            "MultiHeadAttention", [*projected, biases], _FUSED, num_heads=_ATTENTION_HEADS
        )
        hidden = self.residual(f"{name}.attention.output", attended, hidden)
        widen = f"{name}.intermediate.dense"
        wide = self.node("BiasGelu", [self.product(widen, hidden), self.bias(widen)], _FUSED)
        return self.residual(f"{name}.output", wide, hidden)

    def residual(self, name: str, branch: str, skipped: str) -> str:
        dense = f"{name}.dense"
        inputs = [self.product(dense, branch), skipped, *self.norm(name), self.bias(dense)]
        return self.node("SkipLayerNormalization", inputs, _FUSED, epsilon=_EPSILON)

    def product(self, name: str, rows: str) -> str:
        weight = self.weights[f"{name}.weight"]
        if not self.quantized:
            return self.node("MatMul", [rows, self.constant(weight.T)])
        outputs, inputs = weight.shape
        levels, scales = quantize_rows(weight.reshape(outputs, -1, _BLOCK))
        unsigned = (levels.astype(np.int16) + 128).astype(np.uint8)
        return self.node(
            "MatMulNBits",
            [rows, self.constant(unsigned), self.constant(scales[..., 0])],
            _FUSED,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=_INT8_COMPUTE,
        )

    def norm(self, name: str) -> list[str]:
        scale = self.constant(self.weights[f"{name}.LayerNorm.weight"])
        return [scale, self.bias(f"{name}.LayerNorm")]

    def bias(self, name: str) -> str:
        return self.constant(self.weights[f"{name}.bias"])

    def constant(self, value: NDArray[np.generic]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, inputs: list[str], domain: str = "", **attributes: float) -> str:
        output = f"value_{len(self.nodes)}"
        node = helper.make_node(operator, inputs, [output], domain=domain)
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self.nodes.append(node)
        return output
