"""BERT's layers as an ONNX graph."""

from collections.abc import Sequence

import numpy as np
from onnx import ModelProto

from netlift.bert.graph_builder import FUSED, INPUT, GraphBuilder
from netlift.bert.weights import Weights

_ATTENTION_HEADS = 12
_EPSILON = 1e-12


def build_graph(weights: Weights, layers: Sequence[int] = (-1,), *, quantized: bool) -> ModelProto:
    """A graph with the output of each of these layers, which count from 1. -1 is the last."""
    builder = _Bert(weights, quantized)
    hidden = [builder.normalized("embeddings", INPUT)]
    for index in range(sum(name.endswith("query.weight") for name in weights)):
        hidden.append(builder.layer(f"encoder.layer.{index}", hidden[-1]))
    return builder.model([hidden[n] for n in layers], len(weights["embeddings.LayerNorm.bias"]))


class _Bert(GraphBuilder):
    def layer(self, name: str, hidden: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        projected = self.products(parts, hidden)
        biases = self.constant(np.concatenate([self.weights[f"{part}.bias"] for part in parts]))
        attended = self.node(
            "MultiHeadAttention", [*projected, biases], FUSED, num_heads=_ATTENTION_HEADS
        )
        hidden = self.residual(f"{name}.attention.output", attended, hidden)
        widen = f"{name}.intermediate.dense"
        wide = self.node("BiasGelu", [*self.products([widen], hidden), self.bias(widen)], FUSED)
        return self.residual(f"{name}.output", wide, hidden)

    def residual(self, name: str, branch: str, skipped: str) -> str:
        # Three plain nodes run several times faster than the fused SkipLayerNormalization.
        (product,) = self.products([f"{name}.dense"], branch)
        biased = self.node("Add", [product, self.bias(f"{name}.dense")])
        return self.normalized(name, self.node("Add", [biased, skipped]))

    def normalized(self, name: str, rows: str) -> str:
        scale = self.constant(self.weights[f"{name}.LayerNorm.weight"])
        inputs = [rows, scale, self.bias(f"{name}.LayerNorm")]
        return self.node("LayerNormalization", inputs, epsilon=_EPSILON)

    def bias(self, name: str) -> str:
        return self.constant(self.weights[f"{name}.bias"])
