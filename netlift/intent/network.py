"""Runs the encoder, plain or with an adapter merged in, on ONNX Runtime."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from netlift.bert.encoder import Encoder
from netlift.bert.files import cached_folder
from netlift.bert.runtime import Runtime, embeddings_and_heads, has_gpu, run_batches
from netlift.bert.weights import Floats
from netlift.intent.adapter import Adapter
from netlift.intent.batches import unpadded_batches
from netlift.intent.vectors import LAYERS, WIDTH, last_layer

# Few enough for the activations to stay in a core's cache.
_TOKENS_PER_BATCH = 256
_GRAPH, _WEIGHTS = "layers.onnx", "ends.safetensors"


class Network:
    """The encoder and heads. The merged graph is built once for each `version`, and cached."""

    def __init__(self, encoder: Encoder, adapter: Adapter, version: str) -> None:
        on_gpu = has_gpu()
        build = partial(_build, encoder, adapter, quantized=not on_gpu)
        folder = cached_folder(f"model-{version}-{'float32' if on_gpu else 'int8'}", build)
        self._weights = load_file(folder / _WEIGHTS)
        self._runtime = Runtime(folder / _GRAPH, self._weights, on_gpu=on_gpu, threads=1)
        self._encoder = encoder
        self._truncation = adapter.truncation

    def vectors(self, texts: Sequence[str]) -> Floats:
        """The mean of each prepared text's token vectors in each of `LAYERS`, side by side."""
        inputs = [self._truncation.apply(ids) for ids in self._encoder.tokenize(texts)]
        pooled = np.empty((len(inputs), len(LAYERS) * WIDTH), np.float32)

        def pool(rows: list[int]) -> None:
            words = self._encoder.word_vectors(np.array([inputs[row] for row in rows]))
            pooled[rows] = np.hstack([h.mean(axis=1) for h in self._runtime.hidden_states(words)])

        run_batches(pool, unpadded_batches(inputs, _TOKENS_PER_BATCH))
        return pooled

    def scores(self, texts: Sequence[str]) -> Floats:
        """The logits of the adapter's own heads."""
        vectors = last_layer(self.vectors(texts))
        # Unlike a matrix product, einsum sums in the same order whatever the number of rows.
        scores = np.einsum("rw,sw->rs", vectors, self._weights["head.weight"])
        return np.asarray(scores + self._weights["head.bias"])


def _build(encoder: Encoder, adapter: Adapter, into: Path, *, quantized: bool) -> None:
    from netlift.bert.graph import build_graph

    weights = adapter.merged(encoder.layers())
    graph = build_graph(weights, LAYERS, quantized=quantized)
    (into / _GRAPH).write_bytes(graph.SerializeToString())
    save_file(embeddings_and_heads(weights), into / _WEIGHTS)
