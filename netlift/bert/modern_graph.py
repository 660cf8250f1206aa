"""ModernBERT's layers as an ONNX graph."""

import numpy as np
from onnx import ModelProto

from netlift.bert.graph_builder import FUSED, INPUT, GraphBuilder
from netlift.bert.weights import Weights

_ATTENTION_HEADS = 16
_EPSILON = 1e-5
# Every third layer attends to all tokens, and the others to those this near.
_GLOBAL_EVERY, _LOCAL_REACH = 3, 64
_GLOBAL_THETA, _LOCAL_THETA = 160_000, 10_000


def build_modern_graph(weights: Weights, max_tokens: int, *, quantized: bool) -> ModelProto:
    """A graph with the last layer's output, for inputs of at most `max_tokens`."""
    width = len(weights["final_norm.weight"])
    builder = _ModernBert(_with_separate_projections(weights), quantized)
    near = builder.local_mask(max_tokens)
    local, whole = (
        builder.rotations(theta, width // _ATTENTION_HEADS, max_tokens)
        for theta in (_LOCAL_THETA, _GLOBAL_THETA)
    )
    hidden = builder.normalized("embeddings.norm", INPUT)
    for index in range(sum(name.endswith("Wqkv.weight") for name in weights)):
        name = f"layers.{index}"
        rows = builder.normalized(f"{name}.attn_norm", hidden) if index else hidden
        rotations, mask = (local, near) if index % _GLOBAL_EVERY else (whole, "")
        hidden = builder.node("Add", [hidden, builder.attention(name, rows, rotations, mask)])
        hidden = builder.node("Add", [hidden, builder.feed_forward(name, hidden)])
    return builder.model([builder.normalized("final_norm", hidden)], width)


def _with_separate_projections(weights: Weights) -> Weights:
    parts = {"Wqkv": ("query", "key", "value"), "Wi": ("wide", "gate")}
    return weights | {
        name.replace(joint, part): matrix
        for name, whole in weights.items()
        for joint, names in parts.items()
        if name.endswith(f".{joint}.weight")
        for part, matrix in zip(names, np.split(whole, len(names)), strict=True)
    }


class _ModernBert(GraphBuilder):
    def attention(self, name: str, rows: str, rotations: list[str], mask: str) -> str:
        parts = [f"{name}.attn.{part}" for part in ("query", "key", "value")]
        *unrotated, value = self.products(parts, rows)
        query, key = (self.node("RotaryEmbedding", [each, *rotations], FUSED) for each in unrotated)
        inputs = [query, key, value, "", "", mask]
        attended = self.node("MultiHeadAttention", inputs, FUSED, num_heads=_ATTENTION_HEADS)
        return self.products([f"{name}.attn.Wo"], attended)[0]

    def feed_forward(self, name: str, hidden: str) -> str:
        rows = self.normalized(f"{name}.mlp_norm", hidden)
        wide, gate = self.products([f"{name}.mlp.wide", f"{name}.mlp.gate"], rows)
        gated = self.node("Mul", [self.node("Gelu", [wide]), gate])
        return self.products([f"{name}.mlp.Wo"], gated)[0]

    def normalized(self, name: str, rows: str) -> str:
        scale = self.constant(self.weights[f"{name}.weight"])
        return self.node("LayerNormalization", [rows, scale], epsilon=_EPSILON)

    def rotations(self, theta: float, head_width: int, max_tokens: int) -> list[str]:
        """The first position, and the cosines and sines for each position."""
        angles = np.outer(np.arange(max_tokens), theta ** -np.arange(0, 1, 2 / head_width))
        tables = [self.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        return [self.constant(np.zeros(1, np.int64)), *tables]

    def local_mask(self, max_tokens: int) -> str:
        """What to add to the attention logits, so that no token sees a distant one."""
        places = np.arange(max_tokens)
        mask = np.where(abs(places[:, None] - places) > _LOCAL_REACH, -1e4, 0).astype(np.float32)
        tokens = self.node("Shape", [INPUT], start=1, end=2)
        starts, axes = self.constant(np.array([0, 0])), self.constant(np.array([2, 3]))
        ends = self.node("Concat", [tokens, tokens], axis=0)
        return self.node("Slice", [self.constant(mask[None, None]), starts, ends, axes])
